"""Finding a retracted article: in the store's tables, and in the files that are no longer live."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from sentopic.core.records.retraction import retract, without_forgotten
from sentopic.core.shards import ARTICLES, FORGOTTEN, FORGOTTEN_COPY, SIGHTINGS, STAGED
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import stage_task

_TELLING = ["doc_id", "record_hash", "excerpt"]


class RetractReceipt(NamedTuple):
    tables: dict[str, list[StoredFile]]  # the tombstones, and their copy
    going: list[str]  # this and the next are those of a `Retraction`
    copies_staying: list[str]


@stage_task
def find_articles(
    store: Store,
    base: Manifest,
    earlier: list[StoredFile],
    waiting: list[StoredFile],
    names: list[str],
    with_copies: bool,
) -> RetractReceipt:
    with connect(store, memory_limit="1GB") as database:
        for name, table, files in [
            ("articles", ARTICLES, base.files_of(ARTICLES.name)),
            ("earlier", ARTICLES, earlier),
            ("waiting", STAGED, waiting),
            ("sightings", SIGHTINGS, base.files_of(SIGHTINGS.name)),
            ("stored_forgotten", FORGOTTEN, base.files_of(FORGOTTEN.name)),
        ]:
            create_view(database, name, table, store, files)
        tombstones, going, copies_staying = retract(database, names, with_copies)
    data = to_parquet(tombstones)
    return RetractReceipt(
        {kind: [store.keep(kind, data)] for kind in (FORGOTTEN.name, FORGOTTEN_COPY)}, going, copies_staying
    )


@stage_task
def find_traces(store: Store, paths: list[str], tombstones: StoredFile) -> list[str]:
    """Those of `paths` that hold a forgotten article, or are too damaged to tell."""
    forgotten = store.read(tombstones)

    def has_trace(path: str) -> bool:
        try:
            file = pq.ParquetFile(pa.BufferReader(store.read_bytes(path)))
            keys = file.read([key for key in _TELLING if key in file.schema_arrow.names])
        except FileNotFoundError:
            return False
        except pa.ArrowException:
            return True
        return bool(without_forgotten(keys, forgotten) != keys)

    return list(filter(has_trace, paths))


@stage_task
def redact_file(store: Store, file: StoredFile, tombstones: StoredFile) -> StoredFile:
    return store.keep(file.kind, to_parquet(without_forgotten(store.read(file), store.read(tombstones))))
