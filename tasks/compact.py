"""Small shards into larger ones, so that a store of many nights reads as fast as one loaded at once."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import partial

import pyarrow as pa

from sentopic.core.digest import digest
from sentopic.core.recency import Latest
from sentopic.core.tables import MENTIONS
from sentopic.infra.manifest import Shard, StoredFile
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task

_FULL = 30_000  # sentences, as in the largest shard that a run packs
_FEWEST_MERGED = 8  # small shards wait for this many, so that an article is rewritten only a few times


def groups_to_merge(shards: list[Shard]) -> Iterator[list[Shard]]:
    """Each of one kind, and near in date."""
    small = defaultdict(list)
    for shard in sorted(shards, key=lambda shard: shard.latest.dated or date.min):
        if shard.n_sentences < _FULL // 2:
            small[bool(shard.copies_of), shard.near_copies].append(shard)
    for alike in small.values():
        groups: list[list[Shard]] = [[]]
        for shard in alike:
            if sum(other.n_sentences for other in groups[-1]) + shard.n_sentences > _FULL:
                groups.append([])
            groups[-1].append(shard)
        yield from (group for group in groups if len(group) > 1 and len(alike) >= _FEWEST_MERGED)


@stage_task
def merge_shards(store: Store, shards: list[Shard]) -> Shard:
    """No row changes. Mentions are found again afterwards."""

    def joined(files: list[StoredFile]) -> pa.Table:
        return pa.concat_tables(map(store.read, files))

    by_kind = {kind: [shard.files[kind] for shard in shards] for kind in shards[0].without(MENTIONS.name).files}
    return Shard(
        files={
            kind: store.make(kind, digest([file.path for file in files]), partial(joined, files))
            for kind, files in by_kind.items()
        },
        n_documents=sum(shard.n_documents for shard in shards),
        n_sentences=sum(shard.n_sentences for shard in shards),
        copies_of=sorted({name for shard in shards for name in shard.copies_of}),
        near_copies=shards[0].near_copies,
        latest=Latest.among([shard.latest for shard in shards]),
    )
