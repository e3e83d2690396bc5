"""What a run has to do, settled before any worker starts."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from sentopic.core.encoding.coverage import Coverage, default_encoder
from sentopic.core.encoding.identity import EncoderId, Encoding, identify_encoder
from sentopic.core.errors import SentopicError
from sentopic.core.model.catalogue import DEFAULT_MODEL, require_fit
from sentopic.core.recency import today
from sentopic.core.records.formats import ENDINGS
from sentopic.core.text.language import language_code
from sentopic.core.topics.guides import NO_GUIDES, parse_guides, require_room
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Event
from sentopic.infra.dated_sources import by_day, fixed_folder, is_dated
from sentopic.infra.ledger import Reading, last_read_in, readings_due
from sentopic.infra.manifest import Action, Manifest, Slice
from sentopic.infra.settings import DEFAULTS, Settings
from sentopic.infra.sources import list_sources
from sentopic.infra.store import Store

if TYPE_CHECKING:  # `sentopic inspect` makes a plan too, and should not wait for Prefect
    from sentopic.tasks.read import ReadReceipt


class Lost(NamedTuple):
    """The articles of the shards whose input is damaged."""

    n_documents: int
    doc_ids: set[str]  # as far as any file still tells them


@dataclass(frozen=True)
class Plan:
    base: Manifest | None  # the run that this one builds on
    settings: Settings  # the given ones over the store's
    action: Action = "run"
    readings: list[Reading] = field(default_factory=list)  # of the files that are new or changed
    n_unchanged: int = 0
    other_formats: list[str] = field(default_factory=list)
    trains: bool = False  # afresh
    keeps_topic_count: bool = True
    last_listed: dict[str, date] = field(default_factory=dict)  # by dated source
    day: date = field(default_factory=today)
    read: "ReadReceipt | None" = None  # of articles that have been read already
    share: float = 1  # of their archive, that these articles are
    backlog: list[Slice] | None = None  # in place of the store's
    fresh: tuple[Encoding, Coverage] | None = None  # in place of the store's, for all its sentences
    events: list[Event] = field(default_factory=list)  # those that `base` already shows
    lost: Lost | None = None  # what the readings must bring back

    @classmethod
    def changing(cls, base: Manifest, action: Action, **details: Any) -> Self:
        """For a run that is given no sources."""
        return cls(base, base.settings.over(DEFAULTS), action, **details)

    @property
    def has_work(self) -> bool:
        return bool(self.readings or self.trains) or self.action != "run"

    def recipe(self, encoder: EncoderId) -> Recipe:
        """Unless it is given another number, a refit has room for the topics that were born since the last one."""
        recipe = self.settings.recipe(encoder)
        if self.base and self.keeps_topic_count and recipe.n_topics:
            return recipe.model_copy(update={"n_topics": max(recipe.n_topics, self.base.model.registry.n_fitted)})
        return recipe

    def listed_on(self, was_read: bool) -> dict[str, date]:
        """For the manifest. A file that could not be read must still be listed next time."""
        own = dict.fromkeys(self.last_listed, self.day) if was_read else self.last_listed
        return (self.base.listed_on if self.base else {}) | own

    def encoding(self, languages: Counter[str]) -> tuple[Encoding, Coverage]:
        """The store's, or else those for a first run that has read these numbers of articles by language."""
        if self.fresh:
            return self.fresh
        if not self.base:
            encoder = identify_encoder(self.settings.encoder or default_encoder(languages))
            return Encoding(encoder=encoder), Coverage.of(encoder, languages)
        assert self.base.coverage
        return self.base.encoding, self.base.coverage


def make_plan(sources: list[str], store: Store | None, given: Settings, refit: bool) -> Plan:
    base = store.head() if store else None
    if base:
        _refuse_silent_changes(given, base, refit)
    elif given.encoder:
        identify_encoder(given.encoder)  # a mistyped name should not wait for the files to be read
    if given.language:
        given = given.model_copy(update={"language": language_code(given.language)})
    settings = given.over(base.settings.over(DEFAULTS) if base else DEFAULTS)
    require_room(guides := parse_guides(settings.guides or ""), settings.topics)
    if refit or not base:
        require_fit(settings.model or DEFAULT_MODEL, settings.topics, bool(guides))

    day = today()
    last_listed = {source: _last_listed(source, store, base) for source in sources if is_dated(source)}
    days = {source: by_day(source, last, settings.look_back or 0) for source, last in last_listed.items()}
    files, other_formats = list_sources(sources, store, days)
    if not base and not files:
        advice = f" Only the last {settings.look_back} days were listed: see --look-back." if days else ""
        raise SentopicError(f"There is no file to read in {', '.join(sources)}. Sources end in {ENDINGS}.{advice}")
    readings = list(readings_due(files, store, base, given, settings))
    return Plan(
        base,
        settings,
        "refit" if refit and base else "run",
        readings,
        n_unchanged=len(files) - len(readings),
        other_formats=other_formats,
        trains=refit or not base,
        keeps_topic_count=bool(base and given.topics in (None, base.settings.topics)),
        last_listed=last_listed,
        day=day,
    )


def _last_listed(source: str, store: Store | None, base: Manifest | None) -> date:
    """A source that is new to the store goes on from the last run that read its folder without the date."""
    if not (store and base):
        return today()
    return base.listed_on.get(source) or last_read_in(fixed_folder(source), store, base) or today()


def _refuse_silent_changes(given: Settings, base: Manifest, refit: bool) -> None:
    if given.encoder and not base.encoder.answers_to(given.encoder):
        raise SentopicError(
            f"This store's sentences were encoded with {base.encoder.name}, and {given.encoder} would not be "
            "comparable. Leave --encoder out, or move the store to it with `sentopic reencode`."
        )
    if given.guides not in (None, base.settings.guides or NO_GUIDES) and not refit:
        raise SentopicError(
            "This store's model was not fitted with these guides. To take them in, add --refit, "
            "which trains afresh and relabels every sentence."
        )
    for name in ("topics", "model", "seed"):
        asked, stored = getattr(given, name), getattr(base.settings, name)
        as_fitted = name == "topics" and asked == base.model.registry.n_fitted
        if asked not in (None, stored) and not as_fitted and not refit:
            raise SentopicError(
                f"This store's model was fitted with --{name} {stored}. To change that to {asked}, add --refit, "
                "which trains afresh and relabels every sentence."
                + f" To try it and change nothing: sentopic evaluate --models {stored},{asked}"
                * (name == "model")
            )
