"""Which source files are new or changed, and how each is to be read, from the `source_files` table."""

import re
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.digest import digest
from sentopic.core.encoding.coverage import Coverage
from sentopic.core.errors import SentopicError
from sentopic.core.records.articles import ReadOptions
from sentopic.core.records.column_names import same_name
from sentopic.core.records.formats import has_columns
from sentopic.core.tables import REJECTS, RUNS, SOURCE_FILES
from sentopic.core.text.codes import AUTO
from sentopic.infra.database import connect, create_view
from sentopic.infra.locations import filesystem
from sentopic.infra.manifest import Manifest
from sentopic.infra.settings import Settings
from sentopic.infra.sources import SourceFile, list_sources
from sentopic.infra.store import Store


@dataclass(frozen=True)
class Reading:
    """A file, and how it is to be read."""

    file: SourceFile
    settings: Settings
    required: tuple[str, ...] = ()  # the roles of the columns that this very run named

    @property
    def options(self) -> ReadOptions:
        settings = self.settings
        return ReadOptions(settings.language or AUTO, settings.date_order, settings.columns, self.required)

    @property
    def rejected_version(self) -> str:
        """A rejected file is tried again when it changes, or when the way of reading it does."""
        return digest(self.file.version, asdict(self.options))

    def entry(self, columns: dict[str, str], n_records: int, is_read: bool) -> dict[str, object]:
        """Its row of `source_files`, or that of a member, but for the run and the address."""
        return {
            "version": self.file.version if is_read else self.rejected_version,
            "modified_at": self.file.modified_at,
            "settings": self.settings.model_dump_json(exclude_none=True),
            "status": "read" if is_read else "rejected",
            "n_records": n_records if is_read else 0,
            **{f"{role}_column": column for role, column in columns.items()},
        }


def readings_due(
    files: list[SourceFile], store: Store | None, base: Manifest | None, given: Settings, settings: Settings
) -> Iterator[Reading]:
    """`settings` are the `given` ones over the store's."""
    ledger = _ledger(store, base, files) if store and base else []
    seen = {(entry["source_file"], entry["version"]) for entry in ledger}
    rejected = {entry["source_file"] for entry in ledger if entry["status"] == "rejected"}
    last_read = {entry["source_file"]: entry for entry in ledger if entry["status"] == "read"}
    for_new_files, required = settings.for_reading, tuple(given.columns)
    for file in files:
        entry = last_read.get(file.address)
        if entry and (file.address, file.version) in seen:
            _refuse_other_columns(entry, given)
            continue
        # A file that has grown is read as it was before, whatever other sources have taught the store since.
        for_file = given.over(Settings.model_validate_json(entry["settings"])).for_reading if entry else for_new_files
        reading = Reading(file, for_file, required)
        if file.address not in rejected or (file.address, reading.rejected_version) not in seen:
            yield reading


def readings_again(store: Store, base: Manifest, only: Collection[str] | None = None) -> list[Reading]:
    """Of the files that the store has read and that are still there, or of those among them that hold `only`."""
    parts = (store.read(file, ["source_file", "status", "settings"]) for file in base.files_of(SOURCE_FILES.name))
    entries = (entry for part in parts for entry in part.to_pylist() if entry["status"] == "read")
    settings = {entry["source_file"]: entry["settings"] for entry in entries}
    # A member of a zip archive is no file, but its archive has an entry too.
    archives = {address[: match.end() - 1] for address in only or [] if (match := re.search(r"(?i)\.zip/", address))}
    wanted = settings.keys() & {*only, *archives} if only is not None else settings
    files = list_sources([address for address in wanted if filesystem(address).isfile(address)], store).files
    return [Reading(file, Settings.model_validate_json(settings[file.address])) for file in files]


def files_with_uncovered_languages(store: Store, base: Manifest) -> set[str]:
    is_uncovered = pc.starts_with(pc.field("reason"), Coverage.REMEDY.partition("{}")[0])
    parts = (store.read(file, ["source_file", "reason"]).filter(is_uncovered) for file in base.files_of(REJECTS.name))
    return {address for part in parts for address in part["source_file"].unique().to_pylist()}


def last_read_in(folder: str, store: Store, base: Manifest) -> date | None:
    """The day of the last run that read a file there."""
    with connect(store) as database:
        for table in (SOURCE_FILES, RUNS):
            create_view(database, table.name, table, store, base.files_of(table.name))
        query = "SELECT max(finished_at)::DATE FROM runs JOIN source_files USING (run_id) WHERE source_file ^@ ?"
        day: date | None = database.execute(query, [f"{folder.rstrip('/')}/"]).fetchall()[0][0]
    return day


def _ledger(store: Store, base: Manifest, files: list[SourceFile]) -> list[dict[str, Any]]:
    """The entries for `files`, oldest first."""
    is_listed = pc.field("source_file").isin(pa.array([file.address for file in files], pa.string()))
    columns = [name for name in SOURCE_FILES.schema.names if name not in ("run_id", "modified_at")]
    parts = (store.read(file, columns).filter(is_listed) for file in base.files_of(SOURCE_FILES.name))
    return [entry for part in parts for entry in part.to_pylist()]


def _refuse_other_columns(entry: dict[str, Any], given: Settings) -> None:
    for role, column in given.columns.items():
        used = entry[f"{role}_column"]
        if entry["text_column"] and has_columns(entry["source_file"]) and not same_name(used or "", column):
            raise SentopicError(
                f"The articles of {entry['source_file']} are already stored, read with "
                f"{repr(used) if used else 'nothing'} as their {role} column. Leave that file out of this run, "
                f"or use a new store to read it with --{role}-column {column}."
            )
