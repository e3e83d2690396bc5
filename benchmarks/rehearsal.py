"""The real flow, made quick enough to replay a year: its tasks run in this process, and embeddings are cached."""

import json
import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa

import sentopic
from sentopic.core.encoding.storage import as_matrix
from sentopic.flows.summary import RunSummary
from sentopic.infra.environment import disable_telemetry, quiet_libraries

from corpora import read_corpus
from embedding_cache import EmbeddingCache
from trials import MINILM

FIRST_DAY = date(2024, 1, 1)
Articles = Sequence[Mapping[str, Any]]


class Rehearsal:
    def __init__(self, folder: Path) -> None:
        self.folder, self._numbers = folder, count()

    def new_store(self) -> Path:
        return self.folder / f"store-{next(self._numbers)}"

    def source(self, articles: Articles) -> Path:
        file = self.folder / f"night-{next(self._numbers)}.jsonl"
        file.write_text("".join(json.dumps(article) + "\n" for article in articles))
        return file

    def night(self, store: Path, articles: Articles, **options: Any) -> RunSummary:
        return sentopic.run(self.source(articles), store, language="en", **options)


@contextmanager
def rehearsal(cache_folder: Path) -> Iterator[Rehearsal]:
    cache = EmbeddingCache(cache_folder, MINILM)

    def encode(texts: list[str]) -> np.ndarray:
        """At unit length, as the encoder gives them, or the store's probe would refuse the real one later."""
        codes = as_matrix(cache.embedded(pa.table({"text": texts}))["embedding"]).astype(np.float32)
        return codes / np.linalg.norm(codes, axis=1, keepdims=True)

    def run_here(_cluster: object, task: Any, calls: Sequence[Mapping[str, Any]], **_options: object) -> Iterator[Any]:
        return (task.fn(**call) for call in calls)

    with tempfile.TemporaryDirectory() as folder:
        for service in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI"):  # a benchmark has no business on real ones
            os.environ.pop(service, None)
        os.environ.update(SENTOPIC_HOME=f"{folder}/home", PREFECT_HOME=f"{folder}/prefect")
        disable_telemetry()
        quiet_libraries()
        logging.getLogger("sentopic").setLevel(logging.ERROR)
        from sentopic.infra.prefect_server import prefect_server

        with (
            prefect_server(meanwhile=lambda: None),
            patch("sentopic.infra.cluster.Cluster.map", run_here),
            patch("sentopic.core.encoding.encoder.load_encoder", lambda _: SimpleNamespace(encode=encode)),
        ):
            yield Rehearsal(Path(folder))


def dealt(folder: Path, seed: int) -> list[dict[str, Any]]:
    """BBC in random order, each text once."""
    articles = list({article["text"]: article for article in read_corpus(folder, "bbc")}.values())
    return [articles[index] for index in np.random.default_rng(seed).permutation(len(articles))]


def on_day(articles: Articles, day: int) -> Articles:
    return [{**article, "date": str(FIRST_DAY + timedelta(day))} for article in articles]
