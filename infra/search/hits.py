"""From the nearest of each shard to the rows that a search returns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentopic.core.analysis.nearness import Unit, cosines
from sentopic.core.report.room import clipped
from sentopic.core.tables import DOCUMENTS, PASSAGES, SENTENCES, TOPICS, Table
from sentopic.core.topics.registry import Registry
from sentopic.infra.search.scope import Scope
from sentopic.infra.snapshot import Snapshot
from sentopic.infra.threads import in_threads

Hit = dict[str, Any]

_ABOUT_THE_ARTICLE = ["doc_id", "source_id", "published_at", "outlet", "title", "url"]
_OPENING = 300  # characters


def topic_hits(
    registry: Registry, shards: list[tuple[NDArray[np.int64], NDArray[np.float32]]], query: NDArray[np.float32]
) -> pa.Table:
    """Given each shard's numbers of sentences and sums of embeddings, by topic."""
    sizes = sum((own for own, _ in shards), np.zeros(len(registry.topics), np.int64))
    similarity = cosines(sum((own for _, own in shards), np.zeros((len(sizes), len(query)))), query)
    topics = registry.topics_table().select(["topic_id", "label", "top_words"])
    topics = topics.add_column(0, "similarity", [similarity.astype(float).round(5)]).append_column(
        "n_sentences", [sizes]
    )
    return topics.filter(sizes > 0).sort_by([("similarity", "descending"), ("topic_id", "ascending")])


def described(
    snapshot: Snapshot, scope: Scope, nearest: list[pa.Table], unit: Unit, limit: int, but: str | None
) -> pa.Table:
    """The best `limit`, with each text or story once, and without the story whose first article is `but`."""
    distinct: dict[str, Hit] = {}
    for hit in _best_first(snapshot, scope, nearest, unit, 2 * limit):
        if (story := hit["duplicate_of"] or hit["doc_id"]) != but:
            distinct.setdefault(story if unit == "article" else hit["text"], hit)
        if len(distinct) == limit:
            break
    fields = [("similarity", pa.float64()), *_fields(SENTENCES, "text")]
    if unit != "article":
        place = (
            _fields(SENTENCES, "sentence_index")
            if unit == "sentence"
            else _fields(PASSAGES, "first_sentence", "last_sentence")
        )
        fields += [*_fields(TOPICS, "topic_id", "label"), *place]
    return pa.Table.from_pylist(list(distinct.values()), pa.schema([*fields, *_fields(DOCUMENTS, *_ABOUT_THE_ARTICLE)]))


def _best_first(snapshot: Snapshot, scope: Scope, nearest: list[pa.Table], unit: Unit, step: int) -> Iterator[Hit]:
    """Texts are fetched for a few hits at a time, and for ever more while they turn out to be repeats."""
    if not nearest:
        return
    shards = {shard.name: shard for shard in snapshot.manifest.shards}

    def fill(name: str, hits: list[Hit]) -> None:
        is_hit = pc.field("doc_id").isin([hit["doc_id"] for hit in hits])

        def rows(table: Table, *columns: str) -> list[Hit]:
            return list(snapshot.store.peek(shards[name].files[table.name], columns).filter(is_hit).to_pylist())

        articles = {row["doc_id"]: row for row in rows(DOCUMENTS, *_ABOUT_THE_ARTICLE, "duplicate_of")}
        texts: dict[str, list[str]] = {}
        for row in rows(SENTENCES, "doc_id", "text"):
            texts.setdefault(row["doc_id"], []).append(row["text"])
        for hit in hits:
            text = " ".join(texts[hit["doc_id"]][hit["first_sentence"] : hit["last_sentence"] + 1])
            hit |= articles[hit["doc_id"]] | {
                "text": clipped(text, _OPENING) if unit == "article" else text,
                "sentence_index": hit["first_sentence"],
                "label": snapshot.registry.topics[hit["topic_id"]].label,
            }

    order = [("similarity", "descending"), ("doc_id", "ascending"), ("first_sentence", "ascending")]
    waiting = pa.concat_tables(nearest).sort_by(order)
    while hits := scope.shown(waiting[:step]).to_pylist():
        names = {hit["shard"] for hit in hits}
        in_threads(fill, [{"name": name, "hits": [hit for hit in hits if hit["shard"] == name]} for name in names])
        yield from hits
        waiting, step = waiting[step:], 4 * step


def _fields(table: Table, *names: str) -> list[Any]:
    return [table.schema.field(name) for name in names]
