"""A DuckDB file as a target.

DuckDB admits many readers or one writer. So a load is one more reader of the file, which keeps writers out, makes its
changes in a copy, and puts that in the file's place.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from filelock import FileLock

from sentopic.core.errors import SentopicError
from sentopic.core.query import literal
from sentopic.core.tables import Table
from sentopic.infra.loading.target import Relation, Target, listed, quoted


@contextmanager
def open_duckdb(path: Path, schema: str | None) -> Iterator[Target]:
    if not path.parent.is_dir():
        raise SentopicError(f"There is no folder {path.parent}. Make it first.")
    scratch = path.with_name(f".{path.name}.loading")
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": str(scratch / "spill")}
    try:
        with FileLock(path.with_name(f".{path.name}.lock")), ExitStack() as stack:
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed load has left
            scratch.mkdir(mode=0o700)
            stack.callback(shutil.rmtree, scratch)
            connection = stack.enter_context(duckdb.connect(config=config))
            yield (target := _DuckDB(connection, path, scratch / path.name, schema or "main", stack))
            target.commit()
    except duckdb.Error as error:
        if isinstance(error, duckdb.ResourceInUseException) or "Could not set lock" in str(error):
            raise SentopicError(
                f"{path} is open for writing elsewhere. Close it there, or open it read-only, which no load disturbs."
            ) from error
        raise SentopicError(f"Cannot load into {path}: {str(error).splitlines()[0]}") from error


class _DuckDB(Target):
    ROW_ID = "rowid"

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, path: Path, draft: Path, schema: str, stack: ExitStack
    ) -> None:
        self._connection, self._path, self._draft, self._stack = connection, path, draft, stack
        self.schema, self._catalog, self._is_writing = schema, "sentopic_file", False
        self.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        if _log_of(path).exists() and path.exists():  # a writer has crashed, and its log would not fit the new file
            self._attach(path)
            self.execute(f"CHECKPOINT {self._catalog}; DETACH {self._catalog}")
        self._existed = path.exists()
        if self._existed:
            self._attach(path, ", READ_ONLY")

    def _attach(self, path: Path, options: str = "") -> None:
        self.execute(f"ATTACH {literal(str(path))} AS {self._catalog} (TYPE duckdb{options})")

    def name_of(self, table: Table) -> str:
        return f"{self._catalog}.{super().name_of(table)}"

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def execute(self, sql: str) -> int:
        return sum(count for count, *_ in self.fetch(sql))

    def copy(self, into: str, rows: pa.Table) -> None:
        self._connection.register("sentopic_rows", rows)
        self.execute(f"INSERT INTO {into} ({listed(rows.column_names)}) FROM sentopic_rows")
        self._connection.unregister("sentopic_rows")

    def relations(self) -> dict[str, Relation]:
        found = self.fetch(f"""
            SELECT lower(table_name), any_value(tables.comment), list(column_name)
            FROM duckdb_columns() LEFT JOIN duckdb_tables() AS tables USING (database_name, schema_name, table_name)
            WHERE database_name = '{self._catalog}' AND lower(schema_name) = lower({literal(self.schema)}) GROUP BY 1
        """)
        return {name: Relation(comment, columns) for name, comment, columns in found}

    def start_writing(self) -> None:
        if self._is_writing:
            return
        if self._existed:
            # It stays open to the end: closing any descriptor of a file gives up this process's lock on it.
            # Opening it for writing makes a load respect the file's permissions, as a rename would not.
            original = self._stack.enter_context(self._path.open("r+b"))
            with self._draft.open("wb") as draft:
                shutil.copyfileobj(original, draft, 2**20)
        self._catalog, self._is_writing = "sentopic_draft", True
        self._attach(self._draft)
        self.execute(f"BEGIN; CREATE SCHEMA IF NOT EXISTS {self._catalog}.{quoted(self.schema)}")

    def alter(self, statements: Sequence[str]) -> None:
        self.execute("; ".join([*statements, "COMMIT", "BEGIN"]))

    def analyse(self, name: str, columns: Iterable[str]) -> None:
        """DuckDB keeps its statistics by itself."""

    def commit(self) -> None:
        if not self._is_writing:
            return
        self.execute(f"COMMIT; CHECKPOINT {self._catalog}; DETACH {self._catalog}")
        if self._path.exists() != self._existed or _log_of(self._path).exists():
            raise SentopicError(
                f"{self._path} changed during the load, or has a stray .wal file beside it. Load again."
            )
        if self._existed:
            shutil.copymode(self._path, self._draft)
            before = self._path.stat()
            for owner in (-1, before.st_uid):  # anyone may keep the group, but only root the owner
                with suppress(PermissionError):
                    os.chown(self._draft, owner, before.st_gid)
        self._draft.replace(self._path)


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")
