"""Starting a flow from a program or the command line, with whatever it needs embedded."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from sentopic.core.errors import SentopicError
from sentopic.flows.summary import RunSummary
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.guides import guides_as_text
from sentopic.infra.locations import absolute
from sentopic.infra.settings import Settings
from sentopic.infra.store import Store

if TYPE_CHECKING:
    from sentopic.flows.inspection import Inspection

Location = str | PathLike[str]


def run(
    sources: Location | Iterable[Location],
    store: Location,
    *,
    refit: bool = False,
    scheduler: str | None = None,
    load: bool = False,
    **settings: Any,
) -> RunSummary:
    """What `sentopic run` does. `settings` are its options, such as `topics=20` or `text_column="body"`."""
    given = validated(settings)
    # Checked before Prefect sees them, because it keeps parameters for ever.
    locations, target = absolute_sources(sources), absolute(store)
    return _start("run", "run_flow", locations, target, given, refit, scheduler, load)


def backfill(
    sources: Location | Iterable[Location],
    store: Location,
    *,
    slice_size: int | None = None,
    scheduler: str | None = None,
    load: bool = False,
    **settings: Any,
) -> RunSummary:
    """What `sentopic backfill` does: fit on a sample across all dates, then publish the rest, newest first."""
    if slice_size is not None and slice_size < 1:
        raise SentopicError("A slice has at least one article.")
    given = validated(settings)
    return _start(
        "backfill", "backfill_flow", absolute_sources(sources), absolute(store), given, slice_size, scheduler, load
    )


def relabel(store: Location, *, scheduler: str | None = None, load: bool = False) -> RunSummary:
    """What `sentopic relabel` does: label all stored sentences with the current model. Nothing is encoded."""
    return _start("run", "relabel_flow", existing(store), scheduler, load)


def reencode(
    store: Location, encoder: str | None = None, *, scheduler: str | None = None, load: bool = False
) -> RunSummary:
    """What `sentopic reencode` does: encode every sentence afresh, and refit. Topics keep their ids and names."""
    return _start("run", "reencode_flow", existing(store), encoder, scheduler, load)


def rollback(
    store: Location, run_id: str | None = None, *, scheduler: str | None = None, load: bool = False
) -> RunSummary:
    """What `sentopic rollback` does: publish the store as it was after that run, or else before the last one."""
    return _start("rollback", "rollback_flow", existing(store), run_id, scheduler, load)


def forget(
    store: Location,
    articles: str | Iterable[str],
    *,
    with_copies: bool = False,
    scheduler: str | None = None,
    load: bool = False,
) -> RunSummary:
    """What `sentopic forget` does: remove articles for good, each named by its doc_id, source_id or url."""
    names = [articles] if isinstance(articles, str) else list(map(str, articles))
    return _start("forget", "forget_flow", existing(store), names, with_copies, scheduler, load)


def verify(
    store: Location, *, repair: bool = False, drop_lost: bool = False, scheduler: str | None = None
) -> RunSummary:
    """What `sentopic verify` does: check every live file. Damage that remains raises `SentopicError`."""
    return _start("verify", "verify_flow", existing(store), repair, drop_lost, scheduler)


def inspect(
    sources: Location | Iterable[Location], store: Location | None = None, *, everything: bool = False, **settings: Any
) -> "Inspection":
    """What `sentopic inspect` does: a report on what `run` would read. `everything` is its --all."""
    from sentopic.flows.inspection import inspect_plan  # a run should not wait for this before it starts Prefect
    from sentopic.flows.plan import make_plan

    disable_telemetry()
    plan = make_plan(absolute_sources(sources), Store(store) if store else None, validated(settings), refit=False)
    return inspect_plan(plan, everything)


def absolute_sources(sources: Location | Iterable[Location]) -> list[str]:
    return [absolute(source) for source in ([sources] if isinstance(sources, str | PathLike) else sources)]


def existing(store: Location) -> str:
    """A mistyped store should not wait for Prefect."""
    (target := Store(store)).published()
    return target.location


def _start(module: str, flow: str, *parameters: object) -> RunSummary:
    with prefect_for(name := f"sentopic.flows.{module}"):
        summary: RunSummary = getattr(import_module(name), flow)(*parameters)
    return summary


def prefect_for(flow_module: str) -> AbstractContextManager[object]:
    disable_telemetry()  # Prefect reads this as it is imported
    from sentopic.infra.prefect_server import prefect_server

    return prefect_server(meanwhile=lambda: import_module(flow_module))


def validated(settings: dict[str, Any]) -> Settings:
    if (guides := settings.get("guides")) is not None:
        settings = settings | {"guides": guides_as_text(guides)}
    try:
        return Settings.model_validate(settings)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        if name not in Settings.model_fields:
            raise SentopicError(f"There is no setting {name}; there are {', '.join(Settings.model_fields)}.") from None
        advice = Settings.model_fields[name].description
        raise SentopicError(f"{settings[name]!r} is not a value for {name}. {advice}") from None
