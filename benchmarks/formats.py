"""From files to sentences with lemmas, in each format, beside spaCy's bare sentencizer on the same texts in memory.

Both run on one core in a fresh process, with their imports done and their caches empty. Ours lists the files,
reads, cleans, identifies languages, sketches, stages as Parquet, splits and lemmatises.
"""

import bz2
import gzip
import json
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pyarrow as pa
import spacy

from sentopic.core.records.files import zstd
from sentopic.core.text.clean import printable
from sentopic.core.text.segment import segment
from sentopic.infra.ledger import Reading
from sentopic.infra.settings import DEFAULTS
from sentopic.infra.sources import list_sources
from sentopic.infra.staging import staging
from sentopic.infra.store import Store
from sentopic.tasks.read import batches, read_files

import saved_files as saved
from corpora import argument_parser, read_corpus

Records = list[dict[str, str]]
Files = dict[str, str | bytes]


def json_lines(records: Records) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def one_each(ending: str, save: Callable[[dict[str, str]], str]) -> Callable[[Records], Files]:
    return lambda records: {f"{record['id']}{ending}": save(record) for record in records}


FORMATS: dict[str, Callable[[Records], Files]] = {
    "jsonl": lambda records: {"a.jsonl": json_lines(records)},
    "jsonl.gz": lambda records: {"a.jsonl.gz": gzip.compress(json_lines(records))},
    "jsonl.zst": lambda records: {"a.jsonl.zst": zstd.compress(json_lines(records))},
    "jsonl.bz2": lambda records: {"a.jsonl.bz2": bz2.compress(json_lines(records))},
    "zip": lambda records: {"a.zip": saved.as_zip({"a.jsonl": json_lines(records)})},
    "json": lambda records: {"a.json": json.dumps({"articles": records})},
    "csv": lambda records: {"a.csv": saved.as_csv(saved.table(records))},
    "csv-utf16": lambda records: {"a.csv": saved.as_csv(saved.table(records)).encode("utf-16")},
    "parquet": lambda records: {"a.parquet": saved.as_parquet(records)},
    "xlsx": lambda records: {"a.xlsx": saved.as_workbook(saved.table(records))},
    "rss": lambda records: {"a.rss": saved.as_rss(records)},
    "atom": lambda records: {"a.atom": saved.as_atom(records)},
    "warc.gz": lambda records: {"a.warc.gz": gzip.compress(saved.as_warc(records))},
    "wet.gz": lambda records: {"a.wet.gz": gzip.compress(saved.as_wet(records))},
    "json-files": one_each(".json", json.dumps),
    "txt-files": one_each(".txt", lambda record: record["text"]),
    "md-files": one_each(".md", saved.as_markdown),
    "html-files": one_each(".html", saved.as_page),
}


def sentencizer(texts: list[str], language: str) -> float:
    started = time.perf_counter()
    nlp = spacy.blank(language)
    nlp.add_pipe("sentencizer")
    for document in nlp.pipe(texts):
        list(document.sents)
    return time.perf_counter() - started


def ours(folder: str) -> tuple[float, float, int]:
    """The seconds until the articles are staged, those in all, and the number of articles."""
    pa.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as location, staging(store := Store(location), "run") as scratch:
        started = time.perf_counter()
        readings = [Reading(file, DEFAULTS) for file in list_sources([folder], store).files]
        staged = [file for batch in batches(readings) for file in read_files.fn(scratch, batch, "run").articles]
        reading, n_articles = time.perf_counter() - started, 0
        for file in staged:
            articles = store.read(file, ["doc_id", "text", "sentence_lengths", "language"]).to_pylist()
            segment(article | {"language": article["language"] or "en"} for article in articles)
            n_articles += len(articles)
        return reading, time.perf_counter() - started, n_articles


def afresh(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(function, *arguments).result()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--corpus", nargs="+", default=["bbc"], help="several are taken one after the other")
    parser.add_argument("--language", default="en", help="for the sentencizer")
    parser.add_argument("--articles", type=int)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    options = parser.parse_args()
    articles = [article for name in options.corpus for article in read_corpus(options.data, name)][: options.articles]
    records = [
        {
            "id": f"{number:06d}",
            "date": f"2024-03-{number % 28 + 1:02d}T09:{number % 60:02d}:00Z",
            "title": printable(article.get("title") or "News"),
            "url": f"https://example.org/{number}",
            "text": printable(article["text"]),  # XML and Excel can hold no control character
        }
        for number, article in enumerate(articles)
    ]
    print(
        "| Format | Articles | Reading, s | In all, s | Sentencizer, s | Rate against it |\n|---|--:|--:|--:|--:|--:|"
    )
    for name in options.formats:
        with tempfile.TemporaryDirectory() as folder:
            for file, content in FORMATS[name](records).items():
                Path(folder, file).write_bytes(content.encode() if isinstance(content, str) else content)
            bare = afresh(sentencizer, [record["text"] for record in records], options.language)
            reading, in_all, n_articles = afresh(ours, folder)
        print(
            f"| {name} | {n_articles:,} | {reading:.2f} | {in_all:.2f} | {bare:.2f} | {bare / in_all:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
