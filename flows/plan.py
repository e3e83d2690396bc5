"""What a run has to do, settled before any worker starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sentopic.core.encoding.identity import EncoderId, identify_encoder
from sentopic.core.errors import SentopicError
from sentopic.core.records.columns import same_name
from sentopic.core.records.formats import EXTENSIONS
from sentopic.core.tables import SOURCE_FILES
from sentopic.core.topics.recipe import Recipe
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest
from sentopic.infra.settings import DEFAULTS, Settings
from sentopic.infra.sources import SourceFile, list_sources
from sentopic.infra.store import Store
from sentopic.tasks.read import Reading


@dataclass(frozen=True)
class Plan:
    base: Manifest | None  # the run that this one builds on
    settings: Settings  # the given ones over the store's
    encoder: EncoderId
    readings: list[Reading]  # of the files that are new or changed
    other_formats: list[str]
    recipe: Recipe | None  # set when a model is to be trained

    @property
    def has_work(self) -> bool:
        return bool(self.readings or self.recipe)


def make_plan(sources: list[str], store: Store, given: Settings, refit: bool) -> Plan:
    base = store.head()
    if base:
        _refuse_silent_changes(given, base, refit)
    settings = given.over(base.settings if base else DEFAULTS)
    assert settings.encoder

    files, other_formats = list_sources(sources, store)
    readings = list(_readings(files, _ledger(store, base), given, settings))
    if not base and not files:
        raise SentopicError(f"There is no file to read in {', '.join(sources)}. Sources end in {EXTENSIONS}.")

    encoder = base.encoder if base else identify_encoder(settings.encoder)
    recipe = settings.recipe(encoder) if refit or not base else None
    settings = settings.model_copy(update={"encoder": encoder.name})
    return Plan(base, settings, encoder, readings, other_formats, recipe)


def _refuse_silent_changes(given: Settings, base: Manifest, refit: bool) -> None:
    if given.encoder and not base.encoder.answers_to(given.encoder):
        raise SentopicError(
            f"This store's sentences were encoded with {base.encoder.name}, and {given.encoder} would not be "
            "comparable. Leave --encoder out, or use a new store."
        )
    for name in ("topics", "model", "seed"):
        asked, stored = getattr(given, name), getattr(base.settings, name)
        as_fitted = name == "topics" and asked == len(base.model.registry.row_ids)
        if asked not in (None, stored) and not as_fitted and not refit:
            raise SentopicError(
                f"This store's model was fitted with --{name} {stored}. To change that to {asked}, add --refit, "
                "which trains afresh and relabels every sentence."
            )


def _ledger(store: Store, base: Manifest | None) -> list[dict[str, Any]]:
    """The rows of `source_files`, oldest first."""
    with connect(store) as database:
        create_view(database, "ledger", SOURCE_FILES, store, base.files_of(SOURCE_FILES.name) if base else [])
        return list(database.sql("SELECT * EXCLUDE (run_id, modified_at) FROM ledger").to_arrow_table().to_pylist())


def _readings(
    files: list[SourceFile], ledger: list[dict[str, Any]], given: Settings, settings: Settings
) -> Iterator[Reading]:
    seen = {(entry["source_file"], entry["version"]) for entry in ledger}
    last_read = {entry["source_file"]: entry for entry in ledger if entry["status"] == "read"}
    for file in files:
        entry = last_read.get(file.address)
        if entry and (file.address, file.version) in seen:
            _refuse_other_columns(entry, given)
            continue
        # A file that has grown is read as it was before, whatever other sources have taught the store since.
        for_file = given.over(Settings.model_validate_json(entry["settings"])) if entry else settings
        reading = Reading(file, for_file.for_reading, required=tuple(given.columns))
        if (file.address, reading.rejected_version) not in seen:
            yield reading


def _refuse_other_columns(entry: dict[str, Any], given: Settings) -> None:
    for role, column in given.columns.items():
        used = entry[f"{role}_column"]
        if entry["text_column"] and not same_name(used or "", column):
            raise SentopicError(
                f"The articles of {entry['source_file']} are already stored, read with "
                f"{repr(used) if used else 'nothing'} as their {role} column. Leave that file out of this run, "
                f"or use a new store to read it with --{role}-column {column}."
            )
