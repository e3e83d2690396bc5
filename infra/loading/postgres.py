"""PostgreSQL as a target. No message from here repeats its URL, which may hold a password."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.csv as csv
from psycopg.conninfo import conninfo_to_dict

from sentopic.core.digest import digest
from sentopic.core.errors import SentopicError
from sentopic.core.query import literal
from sentopic.infra.loading.target import Relation, Target, listed, quoted

_LONGEST_NAME = 63  # bytes; the server would cut a longer one short
_SECONDS_TO_CONNECT = 30
_ROWS_AT_ONCE = 2000
_LONGEST_HOLD_UP = "3s"  # a change of columns that waits for one query makes all later ones wait too
_NUL, _REPLACEMENT = b"\0", "\N{REPLACEMENT CHARACTER}".encode()


@contextmanager
def open_postgres(url: str, schema: str | None) -> Iterator[Target]:
    if schema and len(schema.encode()) > _LONGEST_NAME:
        raise SentopicError(f"In PostgreSQL, the name of a schema has at most {_LONGEST_NAME} bytes.")
    settings = _settings(url)
    try:
        with closing(psycopg.connect(**settings)) as connection:
            connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED  # to see the load that was waited for
            yield _Postgres(connection, schema)
            connection.commit()
        return
    except psycopg.Error as error:
        reason = " ".join((error.diag.message_primary or str(error)).split()).rstrip(".")
    raise SentopicError(f"PostgreSQL: {reason}. Mend that, then load again.")  # out here, it drags no cause along


def _settings(url: str) -> dict[str, Any]:
    # A password with a bare @ or / would be read as part of the host or database, which errors do repeat.
    if url.count("@") == min(url.split("/")[2].count("@"), 1):
        with suppress(psycopg.Error, UnicodeError):
            timeout = os.environ.get("PGCONNECT_TIMEOUT", _SECONDS_TO_CONNECT)
            defaults = {"connect_timeout": timeout, "fallback_application_name": "sentopic"}
            return defaults | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
    raise SentopicError(
        "The database's URL cannot be read. Write it as postgresql://USER@HOST:PORT/DATABASE, and give the password in "
        "PGPASSWORD or ~/.pgpass. Within the URL, @, / and % in a name or password are %40, %2F and %25."
    )


class _Postgres(Target):
    ROW_ID = "ctid"

    def __init__(self, connection: psycopg.Connection[Any], schema: str | None) -> None:
        self._connection = connection
        self.schema = schema or self.fetch("SELECT current_schema()")[0][0] or "public"
        self._begin()

    def _begin(self) -> None:
        self.execute("SET LOCAL standard_conforming_strings = on; SET LOCAL jit = off")
        turn = int(digest("sentopic", self.schema)[:15], 16)
        if self.fetch(f"SELECT pg_try_advisory_xact_lock({turn})") == [(False,)]:
            logging.getLogger("sentopic").info("Waiting for another load into this schema.")
            self.execute(f"SELECT pg_advisory_xact_lock({turn})")

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql.encode(), prepare=False).fetchall()

    def execute(self, sql: str) -> int:
        return self._connection.execute(sql.encode(), prepare=False).rowcount

    def copy(self, into: str, rows: pa.Table) -> None:
        # Arrow quotes every string and leaves nulls bare, which is just how COPY tells them apart.
        statement = f"COPY {into} ({listed(rows.column_names)}) FROM STDIN (FORMAT csv)"
        with self._connection.cursor().copy(statement.encode()) as copy:
            for batch in rows.to_batches(_ROWS_AT_ONCE):  # the server reads one while the next is made
                csv.write_csv(batch, text := pa.BufferOutputStream(), csv.WriteOptions(include_header=False))
                copy.write(text.getvalue().to_pybytes().replace(_NUL, _REPLACEMENT))  # no text type can hold a NUL

    def relations(self) -> dict[str, Relation]:
        found = self.fetch(f"""
            SELECT relname::TEXT, CASE WHEN relkind = 'r' THEN obj_description(pg_class.oid, 'pg_class') END,
                ARRAY(SELECT attname::TEXT FROM pg_attribute WHERE attrelid = pg_class.oid AND NOT attisdropped)
            FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE nspname = {literal(self.schema)}
        """)
        return {name: Relation(comment, columns) for name, comment, columns in found}

    def start_writing(self) -> None:
        # IF NOT EXISTS would need the right to create schemas even where there is nothing to create.
        if not self.fetch(f"SELECT 1 FROM pg_namespace WHERE nspname = {literal(self.schema)}"):
            self.execute(f"CREATE SCHEMA {quoted(self.schema)}")

    def alter(self, statements: Sequence[str]) -> None:
        try:
            self.execute("; ".join([f"SET LOCAL lock_timeout = '{_LONGEST_HOLD_UP}'", *statements]))
        except psycopg.errors.LockNotAvailable:
            raise SentopicError(
                "A table needs a new column, but a query or an open transaction is using it. Load again once that ends."
            ) from None
        self._connection.commit()
        self._begin()

    def analyse(self, name: str, columns: Iterable[str]) -> None:
        self.execute(f"ANALYZE {name} ({listed(columns)})")
