"""How near a shard's sentences, passages, articles or topics are to a query. A group counts as its mean embedding."""

from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

Unit = Literal["sentence", "passage", "article", "topic"]

_BLOCK = 512  # sentences, so that their floats stay in the cache


def cosines(vectors: NDArray[Any], query: NDArray[np.float32]) -> NDArray[np.float32]:
    """`query` has unit length."""
    found = np.empty(len(vectors), np.float32)
    for start in range(0, len(vectors), _BLOCK):
        block = vectors[start : start + _BLOCK].astype(np.float32)
        found[start : start + _BLOCK] = np.vecdot(block, query) / _lengths(block)
    return found


def sums(codes: NDArray[np.int8], groups: NDArray[np.int64], n_groups: int) -> NDArray[np.float32]:
    """(groups, dimensions), of the embeddings at unit length."""
    x = codes.astype(np.float32)
    return np.asarray(sparse.csc_array((1 / _lengths(x), groups, np.arange(len(x) + 1)), (n_groups, len(x))) @ x)


def nearest(
    sentences: pa.Table,
    codes: NDArray[np.int8],
    is_wanted: NDArray[np.bool_],
    query: NDArray[np.float32],
    unit: Unit,
    most: int,
) -> pa.Table:
    """Up to `most`, as doc_id, first_sentence, last_sentence, topic_id and similarity. Not for topics."""
    index, topic_of = sentences["sentence_index"].to_numpy(), sentences["topic_id"].to_numpy()
    rows = np.flatnonzero(is_wanted)
    codes = codes if len(rows) == len(codes) else codes[rows]
    if unit == "sentence":
        firsts, lasts, similarity = rows, rows, cosines(codes, query)
    else:
        opens = index == 0
        if unit == "passage":
            opens[1:] |= topic_of[1:] != topic_of[:-1]
        present, groups = np.unique(np.cumsum(opens)[rows] - 1, return_inverse=True)
        bounds = np.append(np.flatnonzero(opens), len(index))
        firsts, lasts, similarity = (
            bounds[present],
            bounds[present + 1] - 1,
            cosines(sums(codes, groups, len(present)), query),
        )
    best = np.argpartition(-similarity, most)[:most] if len(similarity) > most else np.arange(len(similarity))
    return pa.table({
        "doc_id": pc.cast(sentences["doc_id"].take(firsts[best]), pa.string()),
        "first_sentence": index[firsts[best]],
        "last_sentence": index[lasts[best]],
        "topic_id": topic_of[firsts[best]],
        "similarity": similarity[best].astype(float).round(5),
    })  # fmt: skip


def _lengths(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)).clip(min=1e-12))
