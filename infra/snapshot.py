"""One published run of a store, as its readers see it."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TypeVar

from duckdb import DuckDBPyConnection

from sentopic.core.tables import TOPICS, Table
from sentopic.core.topics.registry import Registry
from sentopic.infra.database import connect, create_view
from sentopic.infra.locations import create
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.store import Store, missing_file

Outcome = TypeVar("Outcome")

_FIRST_WITH_TODAYS_TABLES = 5  # format version


@dataclass(frozen=True)
class Snapshot:
    store: Store
    manifest: Manifest

    @classmethod
    def of(cls, location: str | PathLike[str]) -> "Snapshot":
        """Of the last run."""
        return cls(store := Store(location), store.published())

    @property
    def registry(self) -> Registry:
        return self.manifest.model.registry

    def files_of(self, table: Table) -> list[StoredFile]:
        return self.manifest.files_of(table.name)

    @cached_property
    def current(self) -> "Snapshot":
        """With every table as declared today. A store of an earlier format is upgraded in a temporary folder."""
        if self.manifest.format_version >= _FIRST_WITH_TODAYS_TABLES:
            return self
        from sentopic.infra.summaries import summarised  # these import the readers of text
        from sentopic.infra.threads import in_threads
        from sentopic.infra.upgrade import upgraded

        store = _Overlay(self.store.location)
        return Snapshot(store, summarised(store, upgraded(store, self.manifest, in_threads, repacks=False)))

    @contextmanager
    def connect(self, *tables: Table) -> Iterator[DuckDBPyConnection]:
        """DuckDB with a view of each of `tables`."""
        source = self if all(map(self.files_of, tables)) else self.current
        with connect(source.store) as database:
            for table in tables:
                if table is TOPICS:  # with every column, whatever the format
                    database.register(table.name, source.registry.topics_table())
                else:
                    create_view(database, table.name, table, source.store, source.files_of(table))
            yield database


def from_last_run(store: str | PathLike[str], work: Callable[[Snapshot], Outcome]) -> Outcome:
    """`forget` removes files at once, so `work` may have to start again on the run that it published."""
    while True:
        snapshot = Snapshot.of(store)
        try:
            return work(snapshot)
        except FileNotFoundError as error:
            if snapshot.store.head_number() == snapshot.manifest.number:
                raise missing_file(error) from error


class _Overlay(Store):
    """Reads a store, and keeps what it writes to itself."""

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self._folder, self._own = tempfile.TemporaryDirectory(prefix="sentopic-"), set[str]()

    def address(self, path: str) -> str:
        return f"{self._folder.name}/{path}" if path in self._own else super().address(path)

    def hold(self, path: str) -> None:
        pass

    def _create(self, path: str, data: bytes) -> bool:
        is_new = create(f"{self._folder.name}/{path}", data)
        self._own.add(path)
        return is_new
