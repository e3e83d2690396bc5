"""Staged records against the store: only what is new goes on, packed into shards."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.records.resolve import Tally, new_rejects, pack_shards, tally
from sentopic.core.shards import ARTICLES
from sentopic.core.tables import REJECTS, SOURCE_FILES
from sentopic.infra.database import connect, create_view, scan
from sentopic.infra.manifest import Manifest, Shard, StoredFile
from sentopic.infra.staging import Staging
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import stage_task
from sentopic.tasks.read import ReadReceipt


@dataclass(frozen=True)
class ResolveReceipt:
    shards: list[Shard]
    tally: Tally
    rejects: StoredFile  # staged, as is the next
    source_files: StoredFile


@stage_task
def resolve_records(staging: Staging, base: Manifest | None, read: ReadReceipt) -> ResolveReceipt:
    store = staging.store
    with connect(store, memory_limit="1GB") as database:
        for name, table, files in [
            ("staged_articles", ARTICLES, read.articles),
            ("staged_rejects", REJECTS, read.rejects),
            ("staged_files", SOURCE_FILES, read.source_files),
            ("stored_articles", ARTICLES, base.files_of(ARTICLES.name) if base else []),
            ("stored_rejects", REJECTS, base.files_of(REJECTS.name) if base else []),
        ]:
            create_view(database, name, table, store, files)

        originals: list[Shard] = []
        copies: list[Shard] = []
        for articles in pack_shards(database):
            file = store.keep(ARTICLES.name, to_parquet(articles))
            shard = Shard(files={ARTICLES.name: file}, n_documents=len(articles))
            (originals if articles["duplicate_of"].null_count else copies).append(shard)
        linked = _link_copies(database, store, copies, [*(base.shards if base else []), *originals])

        rejects = new_rejects(database)
        ledger: pa.Table = database.sql("FROM staged_files ORDER BY source_file").to_arrow_table()
        return ResolveReceipt(
            shards=originals + linked,
            tally=tally(database, len(rejects)),
            rejects=staging.put(rejects),
            source_files=staging.put(SOURCE_FILES.conform(ledger)),
        )


def _link_copies(database: DuckDBPyConnection, store: Store, copies: list[Shard], others: list[Shard]) -> list[Shard]:
    """The shards of copies, each with the names of the shards that hold its originals."""
    if not copies:
        return []
    copy, original = (scan(store, [shard.files[ARTICLES.name] for shard in shards]) for shards in (copies, others))
    pairs = database.sql(f"""
        SELECT later.filename, list(DISTINCT earlier.filename)
        FROM {copy} AS later JOIN {original} AS earlier ON earlier.doc_id = later.duplicate_of GROUP BY 1
    """).fetchall()
    names = {PurePosixPath(file).stem: sorted(PurePosixPath(f).stem for f in files) for file, files in pairs}
    return [shard.model_copy(update={"copies_of": names[shard.name]}) for shard in copies]
