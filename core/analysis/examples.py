"""Typical passages. Each shard puts its best forward, and the store chooses among those."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentopic.core.encoding.storage import as_matrix, quantise
from sentopic.core.shards import CANDIDATES, CENTRES
from sentopic.core.tables import TOPIC_EXAMPLES
from sentopic.core.topics.alignment import directions

_PER_TOPIC = 10
_MOST_SENTENCES = 3
_READABLE = 120, 500  # characters
_SAME_WORDING = 0.9  # a cosine
_PRICE_OF_LIKENESS = 0.25
_MOST_CONSIDERED = 200


def centres(sentences: pa.Table) -> pa.Table:
    """`sentences` have an `embedding`, and no boilerplate."""
    topic_of, x = sentences["topic_id"].to_numpy(), directions(as_matrix(sentences["embedding"]))
    topic_ids, sizes = np.unique(topic_of, return_counts=True)
    return CENTRES.from_rows([
        {"topic_id": topic_id, "n_sentences": size, "vector": x[topic_of == topic_id].sum(axis=0)}
        for topic_id, size in zip(topic_ids, sizes, strict=True)
    ])  # fmt: skip


def summed(parts: pa.Table) -> dict[int, tuple[int, NDArray[np.float32]]]:
    """By topic, the number of sentences and the sum of their embeddings, from the `centres` of any shards."""
    topic_of, sizes, vectors = parts["topic_id"].to_numpy(), parts["n_sentences"].to_numpy(), _vectors(parts)
    return {
        topic_id: (int(sizes[topic_of == topic_id].sum()), vectors[topic_of == topic_id].sum(axis=0))
        for topic_id in np.unique(topic_of).tolist()
    }


def candidates(sentences: pa.Table, own_centres: pa.Table) -> pa.Table:
    """The most typical of the pieces into which the passages of `sentences` are cut."""
    if not len(sentences):
        return CANDIDATES.schema.empty_table()
    starts = _piece_starts(sentences)
    sizes = np.diff(starts, append=len(sentences))
    characters = np.add.reduceat(pc.utf8_length(sentences["text"]).to_numpy(), starts)
    readability = np.minimum(characters / _READABLE[0], _READABLE[1] / np.maximum(characters, 1)).clip(max=1) ** 0.5
    texts = pa.ListArray.from_arrays(np.append(starts, len(sentences)), sentences["text"].combine_chunks())
    first = sentences.select(["topic_id", "doc_id", "sentence_index"]).take(starts)
    sums = np.add.reduceat(directions(as_matrix(sentences["embedding"])), starts)
    pieces = pa.table({
        "topic_id": first["topic_id"],
        "doc_id": first["doc_id"],
        "first_sentence": first["sentence_index"],
        "last_sentence": first["sentence_index"].to_numpy() + sizes - 1,
        "text": pc.binary_join(texts, " "),
        "merit": readability * np.add.reduceat(sentences["probability"].to_numpy(), starts) / sizes,
        "vector": quantise(sums)["embedding"],
    })  # fmt: skip
    return CANDIDATES.conform(_typical(pieces, own_centres))


def topic_examples(put_forward: pa.Table, all_centres: pa.Table, topic_ids: Collection[int]) -> pa.Table:
    wanted = put_forward.filter(np.isin(put_forward["topic_id"].to_numpy(), list(topic_ids)))
    return TOPIC_EXAMPLES.conform(_typical(wanted, all_centres)) if len(wanted) else TOPIC_EXAMPLES.schema.empty_table()


def _piece_starts(sentences: pa.Table) -> NDArray[np.int64]:
    index, topic_of = sentences["sentence_index"].to_numpy(), sentences["topic_id"].to_numpy()
    article = sentences["doc_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    opens = np.append(True, (np.diff(index) != 1) | (np.diff(topic_of) != 0) | (np.diff(article) != 0))
    rows = np.arange(len(sentences))
    return np.flatnonzero((rows - np.maximum.accumulate(rows * opens)) % _MOST_SENTENCES == 0)


def _typical(pieces: pa.Table, of_topics: pa.Table) -> pa.Table:
    """The best for each topic, with their rank and typicality."""
    topic_of, merits, x = pieces["topic_id"].to_numpy(), pieces["merit"].to_numpy(), directions(_vectors(pieces))
    article = pieces["doc_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    typicality = np.zeros(len(pieces))
    rows, ranks = list[int](), list[int]()
    for topic_id, (_, centre) in summed(of_topics).items():
        own = np.flatnonzero(topic_of == topic_id)
        typicality[own] = (x[own] @ directions(centre)).astype(float).round(4)
        own = own[np.argsort(-(typicality * merits)[own], kind="stable")[:_MOST_CONSIDERED]]
        chosen = own[_varied(x[own], typicality[own] * merits[own], article[own])]
        rows += chosen.tolist()
        ranks += range(1, len(chosen) + 1)
    return pieces.append_column("typicality", pa.array(typicality)).take(rows).append_column("rank", pa.array(ranks))


def _varied(x: NDArray[np.float32], scores: NDArray[np.float64], article: NDArray[np.int32]) -> list[int]:
    """Best first, where a piece loses by its likeness to those before it."""
    chosen, likeness = list[int](), np.zeros(len(x))
    while len(chosen) < _PER_TOPIC and (is_left := likeness < _SAME_WORDING).any():
        chosen.append(best := int(np.where(is_left, scores - _PRICE_OF_LIKENESS * likeness, -np.inf).argmax()))
        likeness = np.where(article == article[best], 1, np.maximum(likeness, x @ x[best]))
    return chosen


def _vectors(table: pa.Table) -> NDArray[Any]:
    values: NDArray[Any] = table["vector"].combine_chunks().flatten().to_numpy()
    return values.reshape(len(table), len(values) // max(len(table), 1))
