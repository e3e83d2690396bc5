"""What a schema holds, kept in that schema, so that a load needs none of the files that an earlier one read."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import date

from sentopic.core.query import literal
from sentopic.core.tables import BOOLEAN, DATE, INTEGER, TEXT, Column, Table
from sentopic.infra.extract import Cut
from sentopic.infra.loading.target import Target, listed

_TABLE_NAME = Column("table_name", TEXT, "A table in this schema.")

# fmt: off
TABLES = Table("_sentopic_tables", "One row per loaded table.", ("table_name",), (
    _TABLE_NAME,
    Column("store", TEXT, "Where the store was."),
    Column("run_id", TEXT, "The run that the table shows."),
    Column("run_number", INTEGER, "The number of that run's manifest."),
    Column("since", DATE, "The day given as `--since`.", nullable=True),
    Column("with_text", BOOLEAN, "False after `--no-text`."),
    Column("declaration", TEXT, "A hash of its columns and comments."),
    Column("indexes", TEXT, "The columns of each index that sentopic made, as JSON."),
))

FILES = Table("_sentopic_files", "One row per file of the store that a table holds.", ("table_name", "part"), (
    _TABLE_NAME,
    Column("part", TEXT, "A hash of the file's name and checksum, and of the options that bear on it."),
    Column("covers", TEXT, "The articles, days, topics or runs whose rows came from it, as JSON."),
))
# fmt: on


@dataclass(frozen=True)
class Entry:
    table_name: str
    store: str
    run_id: str
    run_number: int
    since: date | None
    with_text: bool
    declaration: str
    indexes: str

    @property
    def cut(self) -> Cut:
        return Cut(self.since, self.with_text)


class Ledger:
    def __init__(self, target: Target, present: Collection[str]) -> None:
        """`present` names the tables that the schema has. What it says of dropped ones no longer counts."""
        self._target = target
        self._missing = [table for table in (TABLES, FILES) if table.name not in present]
        self.entries: dict[str, Entry] = {}
        self.parts: dict[str, set[str]] = defaultdict(set)
        if TABLES.name in present:
            rows = target.fetch(f"SELECT {listed(field.name for field in fields(Entry))} FROM {target.name_of(TABLES)}")
            self.entries = {row[0]: Entry(*row) for row in rows if row[0] in present}
        if not self._missing:
            for name, part in target.fetch(f"SELECT table_name, part FROM {target.name_of(FILES)}"):
                self.parts[name].add(part)

    def start_writing(self) -> None:
        self._target.start_writing()
        while self._missing:
            self._target.create(self._missing.pop())

    def covered_by(self, table: Table, parts: Collection[str]) -> list[str]:
        found = self._target.fetch(f"SELECT covers FROM {self._rows_of(table)} AND {_among('part', parts)}")
        return [value for (covers,) in found for value in json.loads(covers)]

    def forgetting(self, table: Table) -> str:
        """SQL after which the next load compares every row of `table`."""
        return f"DELETE FROM {self._rows_of(table)}"

    def keep_only(self, table: Table, parts: Collection[str]) -> None:
        self._target.execute(f"{self.forgetting(table)} AND NOT {_among('part', parts)}")

    def add(self, table: Table, covers: Mapping[str, Sequence[str]]) -> None:
        rows: list[dict[str, object]] = [
            {"table_name": table.name, "part": part, "covers": json.dumps(units)} for part, units in covers.items()
        ]
        self._target.copy(self._target.name_of(FILES), FILES.from_rows(rows))

    def record(self, entries: Mapping[str, Entry]) -> None:
        self._target.execute(f"DELETE FROM {self._target.name_of(TABLES)}")
        self._target.copy(self._target.name_of(TABLES), TABLES.from_rows(list(map(asdict, entries.values()))))

    def _rows_of(self, table: Table) -> str:
        return f"{self._target.name_of(FILES)} WHERE table_name = {literal(table.name)}"


def _among(column: str, values: Collection[str]) -> str:
    return f"{column} IN ({', '.join(map(literal, values))})" if values else "false"
