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
from pathlib import Path

from sklearn.metrics import adjusted_rand_score

from sentopic import Results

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
        # A first run on a new machine: Prefect and MLflow have their databases to create.
        os.environ.update(SENTOPIC_HOME=f"{folder}/home", PREFECT_HOME=f"{folder}/prefect", SENTOPIC_STORE=str(store))

        print(f"{options.corpus}, {count:,} articles")
        first_run, output = timed("-m", "sentopic", "run", str(source), "--topics", options.topics)
        query = "SELECT (metadata ->> 'number')::INT, topic_id FROM sentences JOIN documents USING (doc_id)"
        report("sentopic run", first_run, list(zip(*Results(store).sql(query).to_pydict().values(), strict=True)))
        print(*(f"  {line}" for line in output.splitlines() if line.startswith("Seconds")))
        for name, arguments in {
            "the same command again": ["run", str(source)],
            "sentopic topics": ["topics"],
            "sentopic sql": ["sql", "SELECT topic_id, count(*) FROM sentences GROUP BY 1"],
            "sentopic --help": ["--help"],
        }.items():
            print(f"{name:22} {timed('-m', 'sentopic', *arguments)[0]:6.1f} s")

        for name, script in SCRIPTS.items():
            if "BERTopic" not in name or importlib.util.find_spec("bertopic"):
                seconds, output = timed("-c", _READ + script, str(source), options.topics)
                report(name, seconds, json.loads(output))


def timed(*arguments: str) -> tuple[float, str]:
    started = time.perf_counter()
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    return time.perf_counter() - started, result.stdout


if __name__ == "__main__":
    main()
