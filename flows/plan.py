"""What a run has to do, settled before any worker starts."""

from collections import Counter
from dataclasses import dataclass

from sentopic.core.encoding.coverage import Coverage, default_encoder
from sentopic.core.encoding.identity import EncoderId, identify_encoder
from sentopic.core.errors import SentopicError
from sentopic.core.records.formats import ENDINGS
from sentopic.core.text.language import language_code
from sentopic.infra.ledger import Reading, readings_due
from sentopic.infra.manifest import Manifest
from sentopic.infra.settings import DEFAULTS, Settings
from sentopic.infra.sources import list_sources
from sentopic.infra.store import Store


@dataclass(frozen=True)
class Plan:
    base: Manifest | None  # the run that this one builds on
    settings: Settings  # the given ones over the store's
    readings: list[Reading]  # of the files that are new or changed
    n_unchanged: int
    other_formats: list[str]
    trains: bool

    @property
    def has_work(self) -> bool:
        return bool(self.readings or self.trains)

    def encoding(self, languages: Counter[str]) -> tuple[EncoderId, Coverage]:
        """The store's, or else those for a first run that has read these numbers of articles by language."""
        if not self.base:
            encoder = identify_encoder(self.settings.encoder or default_encoder(languages))
            return encoder, Coverage.of(encoder, languages)
        assert self.base.coverage
        return self.base.encoder, self.base.coverage


def make_plan(sources: list[str], store: Store | None, given: Settings, refit: bool) -> Plan:
    base = store.head() if store else None
    if base:
        _refuse_silent_changes(given, base, refit)
    elif given.encoder:
        identify_encoder(given.encoder)  # a mistyped name should not wait for the files to be read
    if given.language:
        given = given.model_copy(update={"language": language_code(given.language)})
    settings = given.over(base.settings if base else DEFAULTS)

    files, other_formats = list_sources(sources, store)
    if not base and not files:
        raise SentopicError(f"There is no file to read in {', '.join(sources)}. Sources end in {ENDINGS}.")
    readings = list(readings_due(files, store, base, given, settings))
    return Plan(base, settings, readings, len(files) - len(readings), other_formats, trains=refit or not base)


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
