"""A shard's articles to sentences and lemmas."""

import pyarrow as pa

from sentopic.core.digest import digest
from sentopic.core.shards import ARTICLES, SEGMENTS
from sentopic.infra.manifest import Shard
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task

# Raise this when a change to the rules alters their output, so that no run reuses the old.
_RULES_VERSION = 2


@stage_task
def segment_shard(store: Store, shard: Shard) -> Shard:
    def compute() -> pa.Table:
        from sentopic.core.text.segment import segment

        columns = ["doc_id", "text", "sentence_lengths", "language"]
        return SEGMENTS.conform(segment(store.read(shard.files[ARTICLES.name], columns).to_pylist()))

    file = store.make(SEGMENTS.name, digest(shard.name, _RULES_VERSION), compute)
    return shard.with_files({SEGMENTS.name: file}, n_sentences=len(store.read(file, ["sentence_index"])))
