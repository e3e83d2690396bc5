"""Staged records against the store: only what is new or corrected goes on, packed into shards."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.recency import Latest
from sentopic.core.records.packing import pack_shards
from sentopic.core.records.resolve import Tally, related_files, resolve
from sentopic.core.shards import ARTICLES, FORGOTTEN, SIGHTINGS, STAGED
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
    outdated: list[str]  # the names of the stored shards that have articles among the `leaving`
    leaving: StoredFile  # staged, as are the next
    appended: dict[str, StoredFile]  # by table


@stage_task
def resolve_records(
    staging: Staging, base: Manifest | None, read: ReadReceipt, coverage: Coverage, run_id: str
) -> ResolveReceipt:
    store, stored = staging.store, base.shards if base else []
    history = REJECTS, SIGHTINGS, FORGOTTEN
    with connect(store, memory_limit="1GB") as database:
        for name, table, files in [
            ("staged_articles", STAGED, read.articles),
            ("staged_rejects", REJECTS, read.rejects),
            ("staged_files", SOURCE_FILES, read.source_files),
            *((f"stored_{t.name}", t, base.files_of(t.name) if base else []) for t in history),
        ]:
            create_view(database, name, table, store, files)
        create_view(database, "stored_articles", ARTICLES, store, _article_files(stored), with_filename=True)
        names = set(map(_shard_name, related_files(database, read.is_vetted)))
        related = [shard for shard in stored if shard.name in names]
        create_view(database, "related_articles", ARTICLES, store, _article_files(related))
        resolution = resolve(database, coverage, run_id)

        encoded: list[Shard] = []
        copies: list[Shard] = []
        for articles in pack_shards(database):
            shard = Shard(
                files={ARTICLES.name: store.keep(ARTICLES.name, to_parquet(articles))},
                n_documents=len(articles),
                near_copies=articles["copy_of"].null_count > articles["duplicate_of"].null_count,
                latest=Latest.of(articles),
            )
            (encoded if articles["copy_of"].null_count else copies).append(shard)

        leaving: pa.Table = database.sql("SELECT doc_id FROM leaving ORDER BY 1").to_arrow_table()
        ledger: pa.Table = database.sql("FROM staged_files ORDER BY source_file").to_arrow_table()
        appended = {REJECTS: resolution.rejects, SIGHTINGS: resolution.sightings, SOURCE_FILES: ledger}
        return ResolveReceipt(
            shards=encoded + _link_copies(database, store, copies, related + encoded),
            tally=resolution.tally,
            outdated=sorted({_shard_name(file) for (file,) in database.sql("SELECT filename FROM leaving").fetchall()}),
            leaving=staging.put(leaving),
            appended={table.name: staging.put(table.conform(rows)) for table, rows in appended.items()},
        )


def _link_copies(database: DuckDBPyConnection, store: Store, copies: list[Shard], others: list[Shard]) -> list[Shard]:
    """The shards of exact copies, each with the names of the shards that hold their sentences."""
    if not copies:
        return []
    pairs = database.sql(f"""
        SELECT later.filename, list(DISTINCT earlier.filename)
        FROM {scan(store, _article_files(copies))} AS later JOIN {scan(store, _article_files(others))} AS earlier
            ON earlier.doc_id = later.copy_of AND earlier.copy_of IS NULL
        GROUP BY 1
    """).fetchall()
    names = {_shard_name(file): sorted(map(_shard_name, files)) for file, files in pairs}
    return [shard.model_copy(update={"copies_of": names[shard.name]}) for shard in copies]


def _article_files(shards: list[Shard]) -> list[StoredFile]:
    return [shard.files[ARTICLES.name] for shard in shards]


def _shard_name(file: str) -> str:
    return PurePosixPath(file).stem
