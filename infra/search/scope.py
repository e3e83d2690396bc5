"""The sentences that a search looks at."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentopic.core.analysis.nearness import sums
from sentopic.core.analysis.selection import Fields, Selection
from sentopic.core.errors import SentopicError
from sentopic.core.tables import SENTENCES
from sentopic.infra.manifest import Shard
from sentopic.infra.search.spaces import Space
from sentopic.infra.selection import articles_for
from sentopic.infra.shard_files import aligned
from sentopic.infra.snapshot import Snapshot

_EVERYTHING = Selection(None, None, {})


class Scope:
    """An exact copy has no embeddings. Where only a copy is selected, its original is searched in its place."""

    def __init__(self, snapshot: Snapshot, space: Space, selection: Selection, topics: Iterable[int] | None) -> None:
        self._store, self._space = snapshot.store, space
        self._topic_ids = [topic.topic_id for topic in snapshot.registry.chosen(topics)]
        self.shards = [shard for shard in snapshot.manifest.shards if not shard.copies_of]
        self._selected: pa.Table | None = None
        self._encoded: dict[str, list[pa.Array]] = defaultdict(list)  # by shard, doc_ids among which its own are
        if selection:
            self._selected = _selected(snapshot, selection)
            by_shard = self._selected.group_by("shard").aggregate([("encoded", "list")])
            originals = {shard.name: shard.copies_of or [shard.name] for shard in snapshot.manifest.shards}
            for name, doc_ids in zip(by_shard["shard"].to_pylist(), by_shard["encoded_list"], strict=True):
                for original in originals[name]:
                    self._encoded[original].append(doc_ids.values)
            self.shards = [shard for shard in self.shards if shard.name in self._encoded]

    def read(self, shard: Shard) -> tuple[pa.Table, NDArray[Any], NDArray[np.bool_]]:
        """Its sentences without their text, their vectors, and which of them are in scope."""
        columns = ["doc_id", "sentence_index", "topic_id", "is_boilerplate"]
        sentences = aligned(self._store, shard, self._store.peek(shard.files[SENTENCES.name], columns))
        is_wanted = np.isin(sentences["topic_id"], self._topic_ids) & ~np.asarray(sentences["is_boilerplate"])
        if self._selected is not None:
            firsts = np.asarray(sentences["sentence_index"]) == 0
            is_selected = pc.is_in(sentences["doc_id"].filter(firsts), pa.concat_arrays(self._encoded[shard.name]))
            is_wanted &= np.asarray(is_selected)[np.cumsum(firsts) - 1]
        return sentences, self._space.of_shard(shard), is_wanted

    def shown(self, hits: pa.Table) -> pa.Table:
        """With the selected copy, and its shard, in place of each original that stood in for one."""
        if self._selected is None:
            return hits
        rows = pc.index_in(hits["doc_id"], self._selected["encoded"].combine_chunks())
        for name in ("doc_id", "shard"):
            hits = hits.drop_columns(name).append_column(name, self._selected[name].take(rows))
        return hits


class Article(NamedTuple):
    story: str  # the doc_id of its first article
    vector: NDArray[np.float32]


def find_article(snapshot: Snapshot, space: Space, name: str) -> Article:
    with articles_for(snapshot, _EVERYTHING) as database:
        query = (
            "SELECT doc_id, coalesce(duplicate_of, doc_id) FROM articles WHERE ? IN (doc_id, source_id, url) ORDER BY 1"
        )
        found = database.execute(query, [name]).fetchall()
    if not found:
        raise SentopicError(f"No article has the doc_id, source_id or url {name!r}.")
    if len({story for _, story in found}) > 1:
        examples = ", ".join(doc_id for doc_id, _ in found[:5])
        raise SentopicError(f"{len(found):,} articles answer to {name!r}. Give the doc_id of one, such as {examples}.")
    scope = Scope(
        snapshot, space, Selection.of(None, None, {"doc_id": found[0][0]}), range(len(snapshot.registry.topics))
    )
    codes = np.concatenate([codes[is_wanted] for _, codes, is_wanted in map(scope.read, scope.shards)])
    if not len(codes):
        raise SentopicError(f"The article {name!r} is all boilerplate, so nothing is like it.")
    return Article(found[0][1], sums(codes, np.arange(len(codes)), np.zeros(len(codes), np.int64), 1)[0])


def _selected(snapshot: Snapshot, selection: Selection) -> pa.Table:
    """Each article with the one that has its embeddings. Copies come last, since the first is shown."""
    with articles_for(snapshot, selection) as database:
        return database.sql(f"""
            SELECT coalesce(copy_of, doc_id) AS encoded, doc_id, shard FROM articles
            WHERE {selection.condition(Fields(database))}
            ORDER BY CASE WHEN copy_of IS NOT NULL THEN doc_id END NULLS FIRST
        """).to_arrow_table()
