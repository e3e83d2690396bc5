"""Raw articles to sentence topics through each interface, start-up included, with the time per stage.

Every contender runs in a fresh process. BERTopic takes part where it is installed: pip install '.[peers]'
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.metrics import adjusted_rand_score

from sentopic import Results
from sentopic.infra.environment import disable_telemetry

from corpora import argument_parser, read_corpus

_READ = "import json, sys\ntexts = [json.loads(line)['text'] for line in open(sys.argv[1])]\n"
# Each prints a (document, topic) pair per sentence.
SCRIPTS = {
    "SentenceETM in Python": """
from sentopic import SentenceETM
result = SentenceETM(int(sys.argv[2]) if sys.argv[2].isdigit() else "auto").fit_transform(texts)
print(json.dumps(list(zip(result["document"].to_pylist(), result["topic_id"].to_pylist()))))
""",
    "spaCy and BERTopic": """
import spacy
from bertopic import BERTopic
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
documents, sentences = zip(*((n, s.text) for n, text in enumerate(nlp.pipe(texts)) for s in text.sents))
print(json.dumps(list(zip(documents, BERTopic().fit_transform(list(sentences))[0]))))
""",
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--corpus", default="bbc")
    parser.add_argument("--topics", default="5")
    parser.add_argument("--articles", type=int, help="take this many, spread over the corpus")
    options = parser.parse_args()
    articles = read_corpus(options.data, options.corpus)
    count = min(options.articles or len(articles), len(articles))
    articles = [articles[index * len(articles) // count] | {"number": index} for index in range(count)]

    def report(name: str, seconds: float, pairs: list[tuple[int, int]]) -> None:
        labelled = [(articles[number]["label"], topic) for number, topic in pairs if articles[number].get("label")]
        ari = f"{adjusted_rand_score(*zip(*labelled, strict=True)):.3f}" if labelled else "unknown"
        print(
            f"{name:22} {seconds:6.1f} s, {seconds / first_run:.2f} times the command's; {len(pairs):,} sentences, "
            f"{len({topic for _, topic in pairs})} topics, ARI {ari}"
        )

    with tempfile.TemporaryDirectory() as folder:
        source, store = Path(folder, "articles.jsonl"), Path(folder, "store")
        source.write_text("".join(json.dumps(article) + "\n" for article in articles))
        for service in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI"):  # a benchmark has no business on real ones
            os.environ.pop(service, None)
        # A first run on a new machine: Prefect and MLflow have their databases to create.
        os.environ.update(SENTOPIC_HOME=f"{folder}/home", PREFECT_HOME=f"{folder}/prefect", SENTOPIC_STORE=str(store))

        print(f"{options.corpus}, {count:,} articles")
        first_run, output = timed("-m", "sentopic", "run", str(source), "--topics", options.topics)
        report("sentopic run", first_run, stored_pairs(store))
        print(*(f"  {line}" for line in output.splitlines() if line.startswith("Seconds")))
        for name, arguments in {
            "the same command again": ["run", str(source)],
            "sentopic topics": ["topics"],
            "sentopic sql": ["sql", "SELECT topic_id, count(*) FROM sentences GROUP BY 1"],
            "sentopic --help": ["--help"],
        }.items():
            print(f"{name:22} {timed('-m', 'sentopic', *arguments)[0]:6.1f} s")

        deployed, backfilled = Path(folder, "deployed"), Path(folder, "backfilled")
        slices = "--topics", options.topics, "--slice-size", str(count // 4), "--store", str(backfilled)
        report(
            "sentopic backfill", timed("-m", "sentopic", "backfill", str(source), *slices)[0], stored_pairs(backfilled)
        )
        report("the deployed flow", run_deployed(source, deployed, options.topics), stored_pairs(deployed))
        for name, script in SCRIPTS.items():
            if "BERTopic" not in name or importlib.util.find_spec("bertopic"):
                seconds, output = timed("-c", _READ + script, str(source), options.topics)
                report(name, seconds, json.loads(output))


def stored_pairs(store: Path) -> list[tuple[int, int]]:
    query = "SELECT (metadata ->> 'number')::INT, topic_id FROM sentences JOIN documents USING (doc_id)"
    return list(zip(*Results(store).sql(query).to_pydict().values(), strict=True))


def run_deployed(source: Path, store: Path, topics: str) -> float:
    """Seconds for a Prefect worker to start, take the run and finish it, with the server already up."""
    disable_telemetry()
    from prefect.settings import PREFECT_API_URL

    from sentopic.infra.prefect_server import prefect_server

    settings = {"topics": int(topics) if topics.isdigit() else topics}
    with prefect_server(meanwhile=lambda: None):
        where = {"PREFECT_API_URL": PREFECT_API_URL.value(), "SENTOPIC_SOURCE": source, "SENTOPIC_STORE": store}
        prefect = partial(timed, "-m", "prefect", cwd=Path(__file__).parents[1], env=os.environ | where)
        prefect("work-pool", "create", "sentopic", "--type", "process")
        prefect("--no-prompt", "deploy", "--all")
        prefect("deployment", "run", "sentopic/nightly", "--param", f"settings={json.dumps(settings)}")
        return prefect("worker", "start", "--pool", "sentopic", "--run-once")[0]


def timed(*arguments: str, **options: Any) -> tuple[float, str]:
    started = time.perf_counter()
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False, **options)
    if result.returncode:
        sys.exit(result.stderr)
    return time.perf_counter() - started, result.stdout


if __name__ == "__main__":
    main()
