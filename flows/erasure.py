"""Forgotten articles out of the files that are no longer live, such that earlier runs can still be restored."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from sentopic.core.shards import ARTICLES, CANDIDATES, FORGOTTEN, SEGMENTS
from sentopic.core.tables import DOCUMENTS, MENTIONS, REJECTS, SENTENCES, TOPIC_EXAMPLES
from sentopic.flows.stages import Stages
from sentopic.infra.cleanup import GRACE
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.redactions import Redactions
from sentopic.infra.store import FILES, MANIFESTS, STAGING, Store, manifest_path
from sentopic.infra.upgrade import repacked_paths
from sentopic.tasks.forget import find_traces, redact_file
from sentopic.tasks.slices import BACKLOG
from sentopic.tasks.trim import trim_shard

_TABLES_WITH_TEXT = ARTICLES, SEGMENTS, DOCUMENTS, SENTENCES, REJECTS, CANDIDATES, TOPIC_EXAMPLES, MENTIONS
_WITH_TEXT = *(table.name for table in _TABLES_WITH_TEXT), BACKLOG, "memory"
_FILES_PER_TASK = 50


def restorable(store: Store) -> list[Manifest]:
    """Newest first. Before version 3 a shard lacks what trimming needs, so a rollback cannot go there."""
    return [old for old in store.manifests_since(datetime.now(UTC) - GRACE) if old.format_version > 2]


def traces_among(stages: Stages, paths: Iterable[str], tombstones: StoredFile) -> set[str]:
    suspects = sorted(paths)
    batches = (suspects[start : start + _FILES_PER_TASK] for start in range(0, len(suspects), _FILES_PER_TASK))
    calls = [{"store": stages.store, "paths": batch, "tombstones": tombstones} for batch in batches]
    return {path for found in stages.run("erase", find_traces, calls) for path in found}


def redacted(stages: Stages, files: Collection[StoredFile], tombstones: StoredFile) -> dict[StoredFile, StoredFile]:
    calls = [{"store": stages.store, "file": file, "tombstones": tombstones} for file in files]
    return dict(zip(files, stages.run("erase", redact_file, calls), strict=True))


def erase(stages: Stages) -> int:
    """Remove the files that are not live and hold a forgotten article. Returns their number."""
    store, (head, *earlier) = stages.store, restorable(stages.store)
    [tombstones], live = head.files_of(FORGOTTEN.name), head.paths
    # A later file is of a run that may be at work. If that began before `forget`, it erases too.
    published_at = store.times(MANIFESTS)[manifest_path(head.number)]
    suspects = (
        path
        for folder in (STAGING, *(f"{FILES}/{kind}" for kind in _WITH_TEXT))
        for path, time in store.times(folder).items()
        if path not in live and time <= published_at
    )
    traces = traces_among(stages, suspects, tombstones)

    redactions, existing = Redactions(store), set(store.times(FILES) | store.times(STAGING))
    shards = {frozenset(shard.paths): shard for old in earlier for shard in old.shards}
    present = {frozenset(s.paths): s for shard in shards.values() if (s := redactions.lineage(shard)[1])}
    tainted = [shard for shard in present.values() if shard.files[ARTICLES.name].path in traces]
    due = [shard for shard in tainted if shard.paths <= existing]
    calls = [{"store": store, "shard": shard, "leaving": tombstones} for shard in due]
    loose = {file for old in earlier for file in redactions.applied(old).loose_files if file.path in traces}
    for shard, successor in zip(due, stages.run("erase", trim_shard, calls), strict=True):
        redactions.add(shard, successor)
    for file, rest in redacted(stages, loose, tombstones).items():
        redactions.add(file, rest)

    superseded = (old for shard in shards.values() for old in redactions.lineage(shard)[0])
    doomed = traces.union(*(shard.paths | repacked_paths(shard) for shard in (*tainted, *superseded))) & (
        existing - live
    )
    for path in doomed:
        store.remove(path)
    return len(doomed)
