"""What a store's size and age cost: a night and the operations on one 100 times larger, and queries after a year."""

import importlib.util
import os
import shutil
import statistics
import time
from argparse import Namespace
from pathlib import Path

import numpy as np

from sentopic import Results
from sentopic.core.text.clean import clean_text
from sentopic.core.text.segment import segment

from corpora import read_corpus
from pipeline import run_deployed, timed
from rehearsal import Articles, Rehearsal, on_day, rehearsal
from trials import argument_parser, print_header, print_row

NIGHT = 500
QUERIES = {
    "Sentences by topic": "SELECT topic_id, count(*) FROM sentences GROUP BY 1",
    "A join of three tables": """SELECT label, published_at::DATE, count(*)
        FROM sentences JOIN documents USING (doc_id) JOIN topics USING (topic_id) GROUP BY ALL""",
    "A search of the text": "SELECT doc_id FROM sentences WHERE text ILIKE '%coffee%'",
    "Trends": "SELECT topic_id, max(share) FROM topic_trends GROUP BY 1",
    "Runs and their files": "SELECT count(*) FROM runs JOIN source_files USING (run_id)",
}
OPERATIONS = ["status", "verify", "forget made-7", "relabel", "rollback"]
BERTOPIC = """
import json, os, sys, spacy
from bertopic import BERTopic
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
texts = [json.loads(line)["text"] for line in open(sys.argv[1])]
split = (text if isinstance(text, list) else [s.text for s in nlp(text).sents] for text in texts)
model = BERTopic().fit([sentence for sentences in split for sentence in sentences])
if os.path.exists(sys.argv[2]):
    model = BERTopic.merge_models([BERTopic.load(sys.argv[2]), model])
model.save(sys.argv[2], serialization="safetensors", save_embedding_model="sentence-transformers/all-MiniLM-L6-v2")
"""


def main() -> None:
    parts = {"size": night_by_size, "year": queries_after_a_year}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--small", type=int, default=1000, help="the articles of the smaller store")
    parser.add_argument("--per-night", type=int, default=10, help="the articles in each night of the year")
    options = parser.parse_args()
    articles = read_corpus(options.data, "reuters")
    articles = [articles[index] for index in np.random.default_rng(0).permutation(len(articles))]
    with rehearsal(options.cache) as stage:
        for name in options.parts:
            parts[name](stage, articles, options)
            print()


def night_by_size(stage: Rehearsal, articles: Articles, options: Namespace) -> None:
    """The timed night is the plain command in a fresh process, with its own servers and the real encoder."""
    source = stage.source(on_day(articles[:NIGHT], 365))
    stores = {size: stage.new_store() for size in (options.small, 100 * options.small)}
    for size, store in stores.items():
        stage.night(store, _made_up(articles[NIGHT:], size))

    seconds: dict[int, list[tuple[float, str]]] = {size: [] for size in stores}
    for _ in range(3):  # in turns
        for size, store in stores.items():
            seconds[size].append(timed("-m", "sentopic", "run", str(source), "--store", str(_copy(stage, store))))
    medians = {size: sorted(own)[1] for size, own in seconds.items()}
    command = medians[options.small][0]
    print_header("Articles stored", "Sentences", "Topics", "Seconds", "Ratio", "By stage")
    for size, store in stores.items():
        (median, output), topics = medians[size], Results(store).topics()
        [stages] = [line.removeprefix("Seconds: ") for line in output.splitlines() if line.startswith("Seconds")]
        n_sentences = topics["n_sentences"].to_numpy().sum()
        print_row(f"{size:,}", f"{n_sentences:,}", len(topics), f"{median:.1f}", f"{median / command:.2f}", stages)
    _other_ways(stage, stores[options.small], _made_up(articles[NIGHT:], options.small), source, command)
    _operations({size: _copy(stage, store) for size, store in stores.items()})


def _other_ways(stage: Rehearsal, store: Path, stored: Articles, source: Path, command: float) -> None:
    in_python = "import sys, sentopic; sentopic.run(*sys.argv[1:])"
    seconds = {
        "`sentopic.run`": timed("-c", in_python, str(source), str(_copy(stage, store)))[0],
        "The deployed flow": run_deployed(source, _copy(stage, store), "auto"),
    }
    if importlib.util.find_spec("bertopic"):
        model = str(stage.folder / "bertopic")
        timed("-c", BERTOPIC, str(stage.source(stored)), model)
        seconds["BERTopic: fit the night, and merge"] = timed("-c", BERTOPIC, str(source), model)[0]
    print()
    print_header("The same night on the smaller store", "Seconds", "Over the command's")
    for name, own in seconds.items():
        print_row(name, f"{own:.1f}", f"{own / command:.2f}")


def _operations(stores: dict[int, Path]) -> None:
    print()
    print_header("Seconds", *(f"{size:,} articles" for size in stores))
    for command in OPERATIONS:
        seconds = [timed("-m", "sentopic", *command.split(), "--store", str(store))[0] for store in stores.values()]
        print_row(f"`{command.split()[0]}`", *(f"{own:.1f}" for own in seconds))


def queries_after_a_year(stage: Rehearsal, articles: Articles, options: Namespace) -> None:
    nights = [on_day(articles[day * options.per_night :][: options.per_night], day) for day in range(366)]
    aged, at_once = stage.new_store(), stage.new_store()
    for night in nights:
        stage.night(aged, night, topics=10)
    stage.night(at_once, [article for night in nights for article in night], topics=10)

    print_header("Query", "After 365 nights, ms", "Loaded at once, ms", "Ratio")
    for name, query in QUERIES.items():
        rounds = [[_milliseconds(store, query) for store in (aged, at_once)] for _ in range(21)]
        one, other = map(statistics.median, zip(*rounds, strict=True))
        print_row(name, f"{one:.0f}", f"{other:.0f}", f"{one / other:.2f}")
    print_row("Files in `tables/`", *(len(list(store.glob("tables/*/*"))) for store in (aged, at_once)), "")


def _made_up(articles: Articles, count: int) -> Articles:
    """Over a year. Each joins the openings of three real articles, so that its embeddings are in the cache."""
    texts = (
        {"doc_id": str(n), "text": clean_text(a["text"])[0], "sentence_lengths": None, "language": "en"}
        for n, a in enumerate(articles)
    )
    split = segment(texts).group_by("doc_id", use_threads=False).aggregate([("text", "list")])["text_list"].to_pylist()
    return [
        on_day(
            [{"id": f"made-{number}", "text": [sentence for part in parts for sentence in split[part][:3]]}],
            number * 365 // count,
        )[0]
        for number, parts in enumerate(np.random.default_rng(0).integers(len(split), size=(count, 3)))
    ]


def _copy(stage: Rehearsal, store: Path) -> Path:
    return shutil.copytree(store, stage.new_store(), copy_function=os.link)


def _milliseconds(store: Path, query: str) -> float:
    started = time.perf_counter()
    Results(store).sql(query)
    return 1000 * (time.perf_counter() - started)


if __name__ == "__main__":
    main()
