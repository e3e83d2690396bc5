"""DuckDB over a store's Parquet files."""

import glob
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.query import literal
from sentopic.core.tables import Table
from sentopic.infra.locations import Outage, is_s3
from sentopic.infra.manifest import StoredFile
from sentopic.infra.store import Store


@contextmanager
def connect(store: Store, memory_limit: str | None = None) -> Iterator[DuckDBPyConnection]:
    """A connection in UTC that spills to a temporary folder and never downloads an extension."""
    with (
        tempfile.TemporaryDirectory(prefix="sentopic-") as spill,
        duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": spill}) as database,
        ExitStack() as stack,
    ):
        database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        database.execute("SET python_enable_replacements = false")
        if memory_limit:
            database.execute(f"SET memory_limit = {literal(memory_limit)}")
        if is_s3(store.location):
            from sentopic.infra.s3_snapshot import S3Snapshot  # local stores never pay for this import

            database.register_filesystem(stack.enter_context(S3Snapshot().to_blame()))
        try:
            yield database
        except duckdb.IOException as error:
            if re.search("No files found|No such file", str(error)):  # DuckDB has one type for all
                raise FileNotFoundError(str(error).splitlines()[0]) from error
            raise Outage(f"{error}. Mend that, then run the same command: finished shards are kept.") from error


def scan(store: Store, files: Sequence[StoredFile]) -> str:
    """SQL for the rows of `files`, which also offers each row's `filename`."""
    paths = ", ".join(literal(glob.escape(store.address(file.path))) for file in files)
    return f"read_parquet([{paths}], hive_partitioning = false)"


def create_view(
    database: DuckDBPyConnection,
    name: str,
    table: Table,
    store: Store,
    files: Sequence[StoredFile],
    with_filename: bool = False,
) -> None:
    if files:
        database.execute(f"CREATE VIEW {name} AS SELECT *{', filename' * with_filename} FROM {scan(store, files)}")
    else:
        schema = table.schema.append(pa.field("filename", pa.string())) if with_filename else table.schema
        database.register(name, schema.empty_table())
