"""A schema in a database, and the SQL that DuckDB and PostgreSQL have in common."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sentopic.core.query import literal
from sentopic.core.tables import SQL_TYPES, TEXT, Column, Table


@dataclass(frozen=True)
class Relation:
    """Whatever holds a table's name in the schema."""

    comment: str | None
    columns: list[str]


class Target(ABC):
    """In a transaction, and with other loads shut out. Its opener commits."""

    schema: str
    ROW_ID: str  # the hidden column that tells equal rows apart

    @abstractmethod
    def fetch(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def execute(self, sql: str) -> int:
        """Returns the number of rows written."""

    @abstractmethod
    def copy(self, into: str, rows: pa.Table) -> None:
        """Append by the database's bulk path."""

    @abstractmethod
    def relations(self) -> dict[str, Relation]:
        """By name."""

    @abstractmethod
    def start_writing(self) -> None:
        """Called before the first change, and not at all by a load that has none. Makes the schema."""

    @abstractmethod
    def alter(self, statements: Sequence[str]) -> None:
        """Commit statements that shut readers out, in a short transaction of their own. Another load may come next."""

    @abstractmethod
    def analyse(self, name: str, columns: Iterable[str]) -> None:
        """Bring the planner's statistics up to date."""

    def name_of(self, table: Table) -> str:
        return f"{quoted(self.schema)}.{quoted(table.name)}"

    def create(self, table: Table, with_key: bool = True) -> None:
        key = [f"PRIMARY KEY ({listed(table.key)})"] if table.key and with_key else []
        columns = [definition(column) + " NOT NULL" * (not column.nullable) for column in table.columns]
        self.execute(f"CREATE TABLE {self.name_of(table)} ({', '.join(columns + key)})")
        self.describe(table)

    def add_key(self, table: Table) -> None:
        if table.key:
            self.execute(f"ALTER TABLE {self.name_of(table)} ADD PRIMARY KEY ({listed(table.key)})")

    def describe(self, table: Table) -> None:
        name = self.name_of(table)
        comments = [f"TABLE {name} IS {literal(f'{table.meaning} {_mark(table)}')}"]
        comments += [f"COLUMN {name}.{quoted(column.name)} IS {literal(column.meaning)}" for column in table.columns]
        self.execute("; ".join(f"COMMENT ON {comment}" for comment in comments))

    def index(self, table: Table, columns: Sequence[str]) -> None:
        name = "_".join([table.name, *columns, uuid.uuid4().hex[:6]])  # a plainer one might be the user's
        self.execute(f"CREATE INDEX {quoted(name)} ON {self.name_of(table)} ({listed(columns)})")

    @contextmanager
    def staged(self, name: str, columns: Sequence[Column], parts: Iterable[pa.Table]) -> Iterator[None]:
        """A temporary table of `parts`. After an error, it goes with the transaction."""
        self.execute(f"CREATE TEMPORARY TABLE {name} ({', '.join(map(definition, columns))})")
        for rows in parts:
            self.copy(name, rows)
        self.analyse(name, (column.name for column in columns if not column.is_prose))
        yield
        self.execute(f"DROP TABLE {name}")


def planned_on(table: Table) -> list[str]:
    """The columns whose statistics a query needs at once. Free text is slow to analyse, and left to the server."""
    indexed = {name for index in (table.key, *table.indexes) for name in index}
    return [column.name for column in table.columns if column.type != TEXT or column.name in indexed]


def is_ours(relation: Relation, table: Table) -> bool:
    """A comment lasts through a dump and a restore, and does not pass to a table that is made from this one."""
    return _mark(table) in (relation.comment or "")


def _mark(table: Table) -> str:
    return f"Kept by `sentopic load` as {table.name}."


def definition(column: Column) -> str:
    return f"{quoted(column.name)} {SQL_TYPES[column.type]}"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))
