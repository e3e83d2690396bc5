"""A load: which tables are due, what each lacks, and whether the schema may be written at all."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from os import PathLike, fspath
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.analysis.period import Day, day_of
from sentopic.core.digest import digest
from sentopic.core.errors import SentopicError
from sentopic.core.handover import TableNames, handed_over, tables_named
from sentopic.core.tables import TEXT, Table
from sentopic.infra.extract import Cut, Extract, Part
from sentopic.infra.loading.changes import Changes, append, indexable, reconcile, unit_of
from sentopic.infra.loading.duckdb_file import open_duckdb
from sentopic.infra.loading.ledger import FILES, TABLES, Entry, Ledger
from sentopic.infra.loading.target import Target, definition, is_ours, planned_on
from sentopic.infra.snapshot import Snapshot, from_last_run

Location = str | PathLike[str]

_DUCKDB_SUFFIXES = ".duckdb", ".ddb", ".db"
_BATCH_SIZE = 2**24  # bytes


@dataclass(frozen=True)
class Loaded:
    run_id: str  # the run that the tables now show
    schema: str
    tables: dict[str, Changes]  # rows added, changed and removed

    def lines(self) -> list[str]:
        changes = [
            f"{name}: {rows.added:,} added, {rows.changed:,} changed, {rows.removed:,} removed."
            for name, rows in self.tables.items()
            if rows
        ]
        return [*(changes or ["No row changed."]), f"The schema {self.schema} holds the run {self.run_id}."]


def load(
    store: Location,
    target: Location,
    *,
    schema: str | None = None,
    tables: TableNames = None,
    since: Day = None,
    text: bool = True,
    replace: bool = False,
) -> Loaded:
    """What `sentopic load` does. `target` is a .duckdb file or a postgresql:// URL, and `text=False` is --no-text.

    Tables that an earlier load made and `tables` leaves out are brought up to date too, with the options they had.
    """
    asked = dict.fromkeys((table.name for table in tables_named(tables)), Cut(day_of(since), text))
    return _load(store, target, schema, asked, replace)


def refresh(store: Location, target: Location, schema: str | None = None) -> Loaded:
    """Bring the loaded tables up to date, with the options they had. A schema that has none gets them all."""
    return _load(store, target, schema, {}, replace=False)


def _load(store: Location, where: Location, schema: str | None, asked: dict[str, Cut], replace: bool) -> Loaded:
    def attempt(snapshot: Snapshot) -> Loaded:
        with opened(fspath(where), schema) as target:
            while True:
                # Only now that it is this load's turn, so that it never follows a load of a later run.
                if snapshot.store.head_number() != snapshot.manifest.number:
                    snapshot = Snapshot(snapshot.store, snapshot.store.published())
                if not (job := _Job(target, snapshot, asked, replace)).widen():
                    return job.run()

    return from_last_run(store, attempt)


def is_file(target: str) -> bool:
    return "://" not in target and target.endswith(_DUCKDB_SUFFIXES)


def opened(where: str, schema: str | None) -> AbstractContextManager[Target]:
    if schema is not None and not (schema and schema.isprintable()):
        raise SentopicError(f"{schema!r} cannot be the name of a schema.")
    if where.startswith(("postgresql://", "postgres://")):
        from sentopic.infra.loading.postgres import open_postgres  # DuckDB's users never pay for this import

        return open_postgres(where, schema)
    if not is_file(where):  # the message must not repeat it: it may hold a password
        raise SentopicError("The target is a local file that ends in .duckdb, or a URL that starts with postgresql://.")
    return open_duckdb(Path(where).expanduser().resolve(), schema)


class _Job:
    """Reads how the schema stands. It writes only if something differs."""

    def __init__(self, target: Target, snapshot: Snapshot, asked: Mapping[str, Cut], replace: bool) -> None:
        self._target, self._snapshot, self._replace = target, snapshot, replace
        self._relations = target.relations()
        known = {table.name: table for table in tables_named(None)}
        ours = [
            table.name
            for table in (*known.values(), TABLES, FILES)
            if table.name in self._relations and is_ours(self._relations[table.name], table)
        ]
        self._ledger = Ledger(target, ours)
        earlier = {name: entry.cut for name, entry in self._ledger.entries.items()}
        self._cuts = earlier | dict(asked) or dict.fromkeys(known, Cut())
        self._tables = [handed_over(table) for name, table in known.items() if name in self._cuts]

        needed = [*self._cuts, TABLES.name, FILES.name]
        if foreign := [name for name in needed if name in self._relations and name not in ours]:
            raise SentopicError(
                f"The schema {target.schema} already has {', '.join(foreign)}, which sentopic did not create, or whose "
                "comment was changed. Nothing was loaded. Choose another --schema, or other --tables."
            )
        if not replace:
            for origin in {(entry.store, entry.run_number, entry.run_id) for entry in self._ledger.entries.values()}:
                self._require_same_store(*origin)

    def _require_same_store(self, location: str, number: int, run_id: str) -> None:
        """A store that has moved still has the loaded run. One that was restored or rebuilt is where it was."""
        store, head = self._snapshot.store, self._snapshot.manifest
        if location != store.location and (number > head.number or store.manifest(number).run_id != run_id):
            raise SentopicError(
                f"The schema {self._target.schema} holds the run {run_id} of {location}, which this store does not "
                "have. Choose another --schema, or add --replace to put this store's rows in its place."
            )

    def widen(self) -> bool:
        """Add the columns that a later release has declared, and say whether there were any."""
        lacking = [
            (table, column)
            for table in self._tables
            for column in table.columns
            if table.name in self._relations and column.name not in self._relations[table.name].columns
        ]
        if lacking:
            self._ledger.start_writing()
            additions = [f"ALTER TABLE {self._target.name_of(t)} ADD COLUMN {definition(c)}" for t, c in lacking]
            self._target.alter([*(self._ledger.forgetting(table) for table, _ in lacking), *additions])
        return bool(lacking)

    def run(self) -> Loaded:
        extract, changes, entries = Extract(self._snapshot), {}, {}
        for table in self._tables:
            if is_new := table.name not in self._relations:
                self._ledger.start_writing()
                self._target.create(table, with_key=False)
            changes[table.name] = self._fill(table, extract)
            entries[table.name] = self._furnish(table, is_new)
            if changes[table.name]:
                self._target.analyse(self._target.name_of(table), planned_on(table))
        if entries != self._ledger.entries:
            self._ledger.start_writing()
            self._ledger.record(entries)
        return Loaded(self._snapshot.manifest.run_id, self._target.schema, changes)

    def _fill(self, table: Table, extract: Extract) -> Changes:
        target, ledger = self._target, self._ledger
        parts = {part.name: part for part in extract.parts(table, self._cuts[table.name])}
        held = ledger.parts[table.name]
        is_empty = not target.fetch(f"SELECT 1 FROM {target.name_of(table)} LIMIT 1")
        is_emptied = is_empty and bool(ledger.covered_by(table, held))  # by a user, who may have dropped it
        is_trusted = table.name in ledger.entries and not (self._replace or is_emptied)
        kept = held & parts.keys() if is_trusted else set()
        if is_trusted and held == parts.keys() and (held or is_empty):
            return Changes()

        ledger.start_writing()
        gone = held - kept
        units = ledger.covered_by(table, gone) if kept else None
        ledger.keep_only(table, kept)
        rows = self._rows(table, extract, [part for name, part in parts.items() if name not in kept])
        return append(target, table, rows) if is_empty or units == [] else reconcile(target, table, rows, units)

    def _rows(self, table: Table, extract: Extract, parts: list[Part]) -> Iterator[pa.Table]:
        """Small files go together, since every statement has its price."""
        batch: list[pa.Table] = []
        covers = {}
        for part, rows in zip(parts, extract.rows(parts), strict=True):
            covers[part.name] = pc.unique(rows[unit_of(table).name]).cast(TEXT).to_pylist()
            batch.append(indexable(rows))
            if part is parts[-1] or sum(own.nbytes for own in batch) >= _BATCH_SIZE:
                self._ledger.add(table, covers)
                yield pa.concat_tables(batch)
                batch, covers = [], {}

    def _furnish(self, table: Table, is_new: bool) -> Entry:
        """Give it its key, and today's comments and indexes. An index is built faster once the rows are there."""
        if is_new:
            self._target.add_key(table)
        before, indexes = self._ledger.entries.get(table.name), list(map(list, table.indexes))
        declaration = digest(table.meaning, [(column.name, column.meaning) for column in table.columns])
        if before and before.declaration != declaration:
            self._ledger.start_writing()
            self._target.describe(table)
        made = json.loads(before.indexes) if before else [] if is_new else indexes
        for columns in (missing := [index for index in indexes if index not in made]):
            self._ledger.start_writing()
            self._target.index(table, columns)
        manifest = self._snapshot.manifest
        return Entry(
            table.name,
            self._snapshot.store.location,
            manifest.run_id,
            manifest.number,
            declaration=declaration,
            indexes=json.dumps(made + missing),
            **asdict(self._cuts[table.name]),
        )
