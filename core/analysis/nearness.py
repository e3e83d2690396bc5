"""How near a shard's sentences, passages, articles or topics are to a query. A group counts as its mean embedding."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

Unit = Literal["sentence", "passage", "article", "topic"]

_BLOCK = 1024  # sentences, so that their floats stay in the cache


def cosines(
    vectors: NDArray[Any], query: NDArray[np.float32], rows: NDArray[np.int64] | None = None
) -> NDArray[np.float32]:
    """Of these rows, or all. `query` has unit length."""
    blocks = _blocks(vectors, np.arange(len(vectors)) if rows is None else rows)
    return np.concatenate([np.empty(0, np.float32), *(np.vecdot(x, query) / lengths for _, x, lengths in blocks)])


def sums(codes: NDArray[Any], rows: NDArray[np.int64], groups: NDArray[np.int64], n_groups: int) -> NDArray[np.float32]:
    """(groups, dimensions): the embeddings of `rows` at unit length, summed by their `groups`."""
    found = np.zeros((n_groups, codes.shape[1]), np.float32)
    for block, x, lengths in _blocks(codes, rows):
        first, end = groups[block].min(), groups[block].max() + 1
        weights = 1 / lengths, groups[block] - first, np.arange(len(x) + 1)
        found[first:end] += sparse.csc_array(weights, (end - first, len(x))) @ x
    return found


def nearest(
    sentences: pa.Table,
    codes: NDArray[Any],
    is_wanted: NDArray[np.bool_],
    query: NDArray[np.float32],
    unit: Unit,
    most: int,
) -> pa.Table:
    """Up to `most`, as doc_id, first_sentence, last_sentence, topic_id and similarity. Not for topics."""
    index, topic_of = sentences["sentence_index"].to_numpy(), sentences["topic_id"].to_numpy()
    rows = np.flatnonzero(is_wanted)
    if unit == "sentence":
        firsts, lasts, similarity = rows, rows, cosines(codes, query, rows)
    else:
        opens = index == 0
        if unit == "passage":
            opens[1:] |= topic_of[1:] != topic_of[:-1]
        present, groups = np.unique(np.cumsum(opens)[rows] - 1, return_inverse=True)
        bounds = np.append(np.flatnonzero(opens), len(index))
        firsts, lasts, similarity = (
            bounds[present],
            bounds[present + 1] - 1,
            cosines(sums(codes, rows, groups, len(present)), query),
        )
    best = np.argpartition(-similarity, most)[:most] if len(similarity) > most else np.arange(len(similarity))
    return pa.table({
        "doc_id": sentences["doc_id"].take(firsts[best]),
        "first_sentence": index[firsts[best]],
        "last_sentence": index[lasts[best]],
        "topic_id": topic_of[firsts[best]],
        "similarity": similarity[best].astype(float).round(5),
    })  # fmt: skip


def _blocks(
    vectors: NDArray[Any], rows: NDArray[np.int64]
) -> Iterator[tuple[slice, NDArray[np.float32], NDArray[np.float32]]]:
    """A part of `rows`, their vectors, and the lengths of those."""
    for start in range(0, len(rows), _BLOCK):
        x = vectors.take(rows[block := slice(start, start + _BLOCK)], axis=0).astype(np.float32)
        yield block, x, np.sqrt(np.vecdot(x, x)).clip(min=1e-12)
