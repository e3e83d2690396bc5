"""How long an analyst waits, on Reuters and on a store of a million sentences made from it."""

import shutil
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import sentopic
from sentopic.core.encoding.encoder import load_encoder
from sentopic.core.encoding.storage import as_matrix
from sentopic.core.shards import EMBEDDINGS
from sentopic.infra.store import Store

from corpora import read_corpus
from large_store import enlarge
from rehearsal import rehearsal
from trials import argument_parser

QUERIES = ["an attack on a tanker", "coffee export quotas", "the dollar fell", "layoffs", "a hostile takeover bid"]


def seconds(question: Callable[[str], object], repeats: int = len(QUERIES)) -> float:
    """The median."""
    times = []
    for query in QUERIES[:repeats]:
        start = time.perf_counter()
        question(query)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peer(folder: Path) -> Callable[[str], object]:
    """sentence-transformers' own search, on embeddings that are in memory already."""
    import torch
    from sentence_transformers.util import semantic_search

    store = Store(folder)
    head = store.published()
    parts = [as_matrix(store.read(file)["embedding"]) for file in head.files_of(EMBEDDINGS)]
    corpus, encoder = torch.from_numpy(np.concatenate(parts)).float(), load_encoder(head.encoder)
    return lambda query: semantic_search(torch.from_numpy(encoder.encode([query])), corpus)


def measure(store: Path) -> dict[str, float]:
    search = partial(sentopic.search, store)
    [article] = search("cocoa", unit="article", limit=1)["doc_id"].to_pylist()
    return {
        "`semantic_search` of sentence-transformers, in memory": seconds(peer(store)),
        **{
            f"`search --unit {unit}`": seconds(partial(search, unit=unit))
            for unit in ("sentence", "passage", "article", "topic")
        },
        "`search --where`, one class": seconds(partial(search, where={"label": "crude"})),
        "`search --since`, every article": seconds(partial(search, since="1987-01-01")),
        "`search --like`": seconds(lambda _: search(like=article)),
        "`compare --by label --within month`": seconds(lambda _: sentopic.compare(store, "label", "month"), 3),
        "`report`": seconds(lambda _: sentopic.report(store, store.with_suffix(".html")), 3),
        "`topics hide`": seconds(lambda _: sentopic.hide(store, 2), 1),
        "`track`": seconds(lambda _: sentopic.track(store, "Texaco"), 1),
        "`topics merge`": seconds(lambda _: sentopic.merge(store, 0, 1), 1),
    }


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    with rehearsal(options.cache) as stage:
        stage.night(small := stage.new_store(), read_corpus(options.data, "reuters"))
        large = shutil.copytree(small, stage.new_store())
        sizes = enlarge(small, 0), enlarge(large, 1_000_000)
        with patch("sentopic.core.encoding.encoder.load_encoder", load_encoder):  # the real one, for the queries
            results = measure(small), measure(large)
    print(f"| Seconds, by encoded sentences | {sizes[0]:,} | {sizes[1]:,} |\n|---|--:|--:|")
    for name in results[0]:
        print(f"| {name} | {results[0][name]:.2f} | {results[1][name]:.2f} |")


if __name__ == "__main__":
    main()
