"""What a run has to do, settled before any worker starts."""

from dataclasses import dataclass

from sentopic.core.encoding.identity import EncoderId, identify_encoder
from sentopic.core.errors import SentopicError
from sentopic.core.records.articles import ReadOptions
from sentopic.core.records.columns import same_name
from sentopic.core.records.formats import EXTENSIONS
from sentopic.core.tables import SOURCE_FILES
from sentopic.core.topics.recipe import Recipe
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import Manifest
from sentopic.infra.settings import DEFAULTS, Settings
from sentopic.infra.sources import SourceFile, list_sources
from sentopic.infra.store import Store
from sentopic.tasks.read import rejected_version


@dataclass(frozen=True)
class Plan:
    base: Manifest | None  # the run that this one builds on
    settings: Settings  # the given ones over the store's
    encoder: EncoderId
    read_options: ReadOptions
    files: list[SourceFile]  # new or changed
    other_formats: list[str]
    recipe: Recipe | None  # set when a model is to be trained

    @property
    def has_work(self) -> bool:
        return bool(self.files or self.recipe)


def make_plan(sources: list[str], store: Store, given: Settings, refit: bool) -> Plan:
    base = store.head()
    if base:
        _refuse_silent_changes(given, base, refit)
    settings = given.over(base.settings if base else DEFAULTS)
    assert settings.encoder and settings.language and settings.model and settings.seed is not None  # noqa: PT018
    options = ReadOptions(settings.language, settings.date_order, settings.columns, tuple(given.columns))

    files, other_formats = list_sources(sources, store)
    if base:
        files = _unread(files, store, base, options)
    elif not files:
        raise SentopicError(f"There is no file to read in {', '.join(sources)}. Sources end in {EXTENSIONS}.")

    encoder = base.encoder if base else identify_encoder(settings.encoder)
    recipe = Recipe(
        name=settings.model,
        n_topics=None if settings.topics == "auto" else settings.topics,
        seed=settings.seed,
        language=settings.language,
        encoder=encoder,
    )
    settings = settings.model_copy(update={"encoder": encoder.name})
    return Plan(base, settings, encoder, options, files, other_formats, recipe if refit or not base else None)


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


def _unread(files: list[SourceFile], store: Store, base: Manifest, options: ReadOptions) -> list[SourceFile]:
    with connect(store) as database:
        create_view(database, "ledger", SOURCE_FILES, store, base.files_of(SOURCE_FILES.name))
        seen = set(database.sql("SELECT source_file, version FROM ledger").fetchall())
        listed = {file.address for file in files}
        for role in options.required:
            earlier = database.sql(f"SELECT source_file, {role}_column FROM ledger WHERE text_column NOT NULL")
            for address, column in earlier.fetchall():
                if address in listed and not same_name(column or "", options.columns[role]):
                    raise SentopicError(
                        f"The articles of {address} are already stored, read with "
                        f"{repr(column) if column else 'nothing'} as their {role} column. Leave that file out "
                        f"of this run, or use a new store to read it with --{role}-column {options.columns[role]}."
                    )
    return [
        file
        for file in files
        if (file.address, file.version) not in seen and (file.address, rejected_version(file, options)) not in seen
    ]
