"""The benchmarks' data: a folder of gzipped JSON Lines files. docs/performance.md lists them."""

import argparse
import gzip
import json
import re
from pathlib import Path
from typing import Any


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    return parser


def read_corpus(folder: Path, name: str) -> list[dict[str, Any]]:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def plain_sentences(text: str) -> list[str]:
    """For the benchmarks that must run on a GPU machine without spaCy."""
    return re.split(r"(?<=[.?!]) (?=[A-Z])", " ".join(text.split()))
