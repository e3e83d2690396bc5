"""Finding a retracted article: in the store's tables, and in the files that are no longer live."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sentopic.core.records.retraction import retract
from sentopic.core.shards import ARTICLES, FORGOTTEN, SIGHTINGS
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import stage_task

_KEYS = ["doc_id", "record_hash"]


class RetractReceipt(NamedTuple):
    tombstones: StoredFile
    going: list[str]  # this and the next are those of a `Retraction`
    copies_staying: list[str]


@stage_task
def find_articles(store: Store, base: Manifest, names: list[str], with_copies: bool) -> RetractReceipt:
    with connect(store, memory_limit="1GB") as database:
        for table in (ARTICLES, SIGHTINGS, FORGOTTEN):
            create_view(database, table.name, table, store, base.files_of(table.name))
        tombstones, going, copies_staying = retract(database, names, with_copies)
    return RetractReceipt(store.keep(FORGOTTEN.name, to_parquet(tombstones)), going, copies_staying)


@stage_task
def find_traces(store: Store, paths: list[str], tombstones: StoredFile) -> list[str]:
    """Those of `paths` that hold a forgotten article, or are too damaged to tell."""
    forgotten = store.read(tombstones, _KEYS)

    def has_trace(path: str) -> bool:
        try:
            file = pq.ParquetFile(pa.BufferReader(store.read_bytes(path)))
            keys = file.read([key for key in _KEYS if key in file.schema_arrow.names])
        except FileNotFoundError:
            return False
        except pa.ArrowException:
            return True
        return any(pc.any(pc.is_in(keys[key], forgotten[key])).as_py() for key in keys.column_names)

    return list(filter(has_trace, paths))
