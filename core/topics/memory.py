"""The bounded sample of the past that a night trains on, beside its own articles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentopic.core.digest import digest
from sentopic.core.shards import EncodedShard, document_numbers
from sentopic.core.topics.topic_model import TopicModel

_SENTENCES, _SENTENCES_PER_TOPIC = 40_000, 400
_SHARE_FOR_TOPICS, _SHARE_FOR_THE_NEWEST = 0.4, 0.25
_ONE_HELD_OUT_IN = 10
_SHARDS_TO_HOLD_OUT_FROM = 8


class Memory(NamedTuple):
    sentences: pa.Table  # encoded, whole articles in order of arrival, with the columns `night` and `is_held_out`
    n_sentences_reviewed: int  # the store's size when its topics were last fitted afresh or reviewed
    first_nights: dict[int, int]  # by id, when the subject of each topic born since then came


def first_memory(topic_model: TopicModel, trained_on: pa.Table, shards: Sequence[EncodedShard]) -> Memory:
    """For a model that was fitted to a sample of `shards`. What it has not seen of them can be held out."""
    n_sentences = sum(shard.n_sentences for shard in shards)
    parts = [arriving(trained_on, 0, False)]
    if len(trained_on) < n_sentences:
        for shard in shards[:: -(-len(shards) // _SHARDS_TO_HOLD_OUT_FROM)]:
            unseen = without(shard.read(), trained_on["doc_id"])
            parts.append(arriving(unseen.filter(falls_to_hold_out(unseen)), 0, True))
    pool = pa.concat_tables(parts)
    return Memory(remembered(pool, topic_model.rows(pool)[0], topic_model.model.shape.n_topics), n_sentences, {})


def arriving(sentences: pa.Table, night: int, is_held_out: NDArray[np.bool_] | bool) -> pa.Table:
    """`sentences` with the two further columns."""
    sentences = sentences.append_column("night", pa.array(np.full(len(sentences), night, np.int64)))
    return sentences.append_column("is_held_out", pa.array(np.broadcast_to(is_held_out, len(sentences))))


def falls_to_hold_out(sentences: pa.Table) -> NDArray[np.bool_]:
    return (_lots(sentences, "hold out") < 1 / _ONE_HELD_OUT_IN)[document_numbers(sentences)]


def without(sentences: pa.Table, doc_ids: pa.ChunkedArray) -> pa.Table:
    return sentences.filter(pc.invert(pc.is_in(sentences["doc_id"], doc_ids.combine_chunks())))


def joined(sentences: pa.Table, remembered: pa.Table) -> pa.Table:
    """`sentences`, and the remembered articles that they lack."""
    return pa.concat_tables([sentences, without(remembered, sentences["doc_id"]).select(sentences.column_names)])


def remembered(pool: pa.Table, rows: NDArray[np.int64], n_topics: int) -> pa.Table:
    """As much of `pool` as fits: some articles for each topic, then the newest, then a uniform sample.

    Each article has a lot for life, and the lowest lots stay. That is uniform over all that have ever come.
    """
    room, article = max(_SENTENCES, _SENTENCES_PER_TOPIC * n_topics), document_numbers(pool)
    if len(pool) <= room:
        return pool
    lengths, lots = np.bincount(article), _lots(pool, "remember")
    by_lot = np.argsort(lots, kind="stable")
    first_rows = np.cumsum(lengths) - lengths

    on_topic = np.zeros((n_topics, len(lengths)), np.int64)
    np.add.at(on_topic, (rows, article), ~pool["is_held_out"].to_numpy())
    is_kept = np.zeros(len(lengths), bool)
    for own in on_topic:
        # A topic is best remembered by the articles that are mostly about it.
        order = by_lot[np.argsort(2 * own[by_lot] < lengths[by_lot], kind="stable")]
        is_kept[_first(order[own[order] > 0], lengths, _SHARE_FOR_TOPICS * room / n_topics)] = True
    newest = np.lexsort((lots, -pool["night"].to_numpy()[first_rows]))
    is_kept[_first(newest, lengths, _SHARE_FOR_THE_NEWEST * room)] = True
    is_kept[_first(by_lot[~is_kept[by_lot]], lengths, room - lengths[is_kept].sum())] = True
    return pool.filter(is_kept[article])


def _first(order: NDArray[np.int64], lengths: NDArray[np.int64], n_sentences: float) -> NDArray[np.int64]:
    return order[np.cumsum(lengths[order]) - lengths[order] < n_sentences]


def _lots(sentences: pa.Table, purpose: str) -> NDArray[np.float64]:
    """For each article a number from 0 to 1, which only its id decides."""
    doc_ids = sentences["doc_id"].filter(pc.equal(sentences["sentence_index"], 0)).to_pylist()
    return np.array([int(digest(purpose, doc_id)[:12], 16) / 16**12 for doc_id in doc_ids])
