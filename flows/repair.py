"""A store's damaged files made anew: from its other files where that can be done, or else from the sources."""

from contextlib import suppress
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.errors import SentopicError
from sentopic.core.shards import ARTICLES, EMBEDDINGS, SEGMENTS, SIGHTINGS
from sentopic.core.tables import DOCUMENTS, MENTIONS, SENTENCES, SUMMARIES
from sentopic.flows.plan import Lost, Plan
from sentopic.flows.stages import Stages
from sentopic.infra.ledger import readings_again
from sentopic.infra.manifest import NEVER_UNDONE, Manifest, Shard, replaced
from sentopic.infra.store import STAGING, Store, to_parquet
from sentopic.tasks.assign import tabulate_shard

# Without sightings, versions of an article still go by their times.
_DISPENSABLE = [table.name for table in (*SUMMARIES, MENTIONS, SIGHTINGS)]


def plan_repair(stages: Stages, damaged: set[str], drop_lost: bool) -> Plan | None:
    store, base = stages.store, stages.store.published()
    if not (damaged := damaged & base.paths):
        return None
    tables = {
        name: [file for file in files if file.path not in damaged or name not in _DISPENSABLE]
        for name, files in base.tables.items()
    }
    memory = None if base.memory and base.memory.file.path in damaged else base.memory
    base = base.model_copy(update={"tables": tables, "memory": memory})
    if beyond_repair := damaged & base.model_copy(update={"shards": []}).paths:
        is_undone = PurePosixPath(path := min(beyond_repair)).parent.name not in NEVER_UNDONE
        advice = ", or go back to a run before it was written with `sentopic rollback`" * is_undone
        raise SentopicError(f"{store.address(path)} cannot be made anew. Restore it from a copy{advice}.")
    for path in damaged:
        set_aside(store, path)

    names = {shard.name for shard in base.shards if shard.files[ARTICLES.name].path in damaged}
    lost = [s for s in base.shards if s.name in names or (s.paths & damaged and names.intersection(s.copies_of))]
    shards = _rebuilt(stages, base, replaced(base.shards, dict.fromkeys(shard.name for shard in lost)), damaged)
    base = base.model_copy(update={"shards": shards})
    if not lost:
        return Plan.changing(base, "repair")
    documents = [shard.files[DOCUMENTS.name] for shard in lost if shard.files[DOCUMENTS.name].path not in damaged]
    doc_ids = {doc_id for file in documents for doc_id in store.read(file, ["doc_id"])["doc_id"].to_pylist()}
    wanted = None if drop_lost else Lost(sum(shard.n_documents for shard in lost), doc_ids)
    return Plan.changing(_unseen(store, base), "repair", readings=readings_again(store, base), lost=wanted)


def set_aside(store: Store, path: str) -> None:
    """Make room for a sound file of the same name."""
    with suppress(FileNotFoundError):
        store.write(f"{STAGING}/damaged/{'/'.join(PurePosixPath(path).parts[1:])}", store.read_bytes(path))
        store.remove(path)


def _rebuilt(stages: Stages, base: Manifest, shards: list[Shard], damaged: set[str]) -> list[Shard]:
    """Each file follows from those before it. Labels change only where the sentences themselves are lost."""
    faulty = {shard.name: {kind for kind, file in shard.files.items() if file.path in damaged} for shard in shards}

    def lacking(kind: str) -> list[Shard]:
        return [shard for shard in shards if kind in faulty[shard.name]]

    for old, new in zip(due := lacking(SEGMENTS.name), stages.segment(due), strict=True):
        if new.n_sentences != old.n_sentences:  # an earlier release split it
            faulty[old.name] |= {EMBEDDINGS, SENTENCES.name}
        shards = replaced(shards, {old.name: new})
    shards = replaced(shards, {shard.name: shard for shard in stages.encode(lacking(EMBEDDINGS), base.encoding).shards})
    shards = stages.assign(shards, base.model, dict.fromkeys(shard.name for shard in lacking(SENTENCES.name)))
    calls = [{"store": stages.store, "shard": s} for s in shards if faulty[s.name] - {SEGMENTS.name, EMBEDDINGS}]
    return replaced(shards, {shard.name: shard for shard in stages.run("assign", tabulate_shard, calls)})


def _unseen(store: Store, base: Manifest) -> Manifest:
    """Without the earlier versions of lost articles. Read again, the first gives each the doc_id that it had."""
    sightings = pa.concat_tables([SIGHTINGS.schema.empty_table(), *map(store.read, base.files_of(SIGHTINGS.name))])
    doc_ids = (store.read(file, ["doc_id"])["doc_id"] for file in base.files_of(ARTICLES.name))
    kept = [sightings[:0], *(sightings.filter(pc.is_in(sightings["doc_id"], own.combine_chunks())) for own in doc_ids)]
    file = store.keep(SIGHTINGS.name, to_parquet(pa.concat_tables(kept)))
    return base.model_copy(update={"tables": base.tables | {SIGHTINGS.name: [file]}})
