"""Starting a flow from a program or the command line, with whatever it needs embedded."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pydantic import ValidationError

from sentopic.core.errors import SentopicError
from sentopic.core.topics import scores
from sentopic.flows.summary import RunSummary
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.locations import absolute
from sentopic.infra.settings import Settings
from sentopic.infra.store import Store

if TYPE_CHECKING:
    from sentopic.flows.inspection import Inspection

Location = str | PathLike[str]

_PICTURES = (".png", ".svg", ".pdf")


def run(
    sources: Location | Iterable[Location],
    store: Location,
    *,
    refit: bool = False,
    scheduler: str | None = None,
    **settings: Any,
) -> RunSummary:
    """What `sentopic run` does. `settings` are its options, such as `topics=20` or `text_column="body"`."""
    given = _validated(settings)
    # Checked before Prefect sees them, because it keeps parameters for ever.
    locations, target = _absolute(sources), absolute(store)

    with _prefect_for("sentopic.flows.run"):
        from sentopic.flows.run import run_flow

        return run_flow(locations, target, given, refit, scheduler)


def relabel(store: Location, *, scheduler: str | None = None) -> RunSummary:
    """What `sentopic relabel` does: label all stored sentences with the current model. Nothing is encoded."""
    target = absolute(store)
    Store(target).published()  # a mistyped store should not wait for Prefect

    with _prefect_for("sentopic.flows.run"):
        from sentopic.flows.run import relabel_flow

        return relabel_flow(target, scheduler)


def inspect(
    sources: Location | Iterable[Location], store: Location | None = None, *, everything: bool = False, **settings: Any
) -> "Inspection":
    """What `sentopic inspect` does: a report on what `run` would read. `everything` is its --all."""
    from sentopic.flows.inspection import inspect_plan  # a run should not wait for this before it starts Prefect
    from sentopic.flows.plan import make_plan

    disable_telemetry()
    plan = make_plan(_absolute(sources), Store(store) if store else None, _validated(settings), refit=False)
    return inspect_plan(plan, everything)


def sweep(
    store: Location,
    topics: Iterable[int | str] = (),
    *,
    model: str | None = None,
    seed: int | str | None = None,
    scheduler: str | None = None,
    plot: Location | None = None,
) -> pa.Table:
    """What `sentopic sweep` does: a row of scores for each of `topics`, and their picture in the file `plot`."""
    if isinstance(topics, str | int):
        raise SentopicError('Give the numbers of topics as a list, such as [10, 20, "auto"].')
    counts = [count for asked in topics if (count := _validated({"topics": asked}).topics)]
    given = _validated({"model": model, "seed": seed})
    if plot is not None and not (Path(plot).suffix in _PICTURES and Path(plot).parent.is_dir()):
        raise SentopicError(f"The plot needs a file in an existing folder, ending in {', '.join(_PICTURES)}.")
    source = absolute(store)
    Store(source).published()  # a mistyped store should not wait for Prefect

    with _prefect_for("sentopic.flows.sweep"):
        from sentopic.flows.sweep import sweep_flow

        results = sweep_flow(source, counts, given.model, given.seed, scheduler)
    if plot is not None:
        scores.plot(results).savefig(Path(plot))
    return pa.Table.from_pylist([asdict(result) for result in results])


def _absolute(sources: Location | Iterable[Location]) -> list[str]:
    return [absolute(source) for source in ([sources] if isinstance(sources, str | PathLike) else sources)]


def _prefect_for(flow_module: str) -> AbstractContextManager[object]:
    disable_telemetry()  # Prefect reads this as it is imported
    from sentopic.infra.prefect_server import prefect_server

    return prefect_server(meanwhile=lambda: import_module(flow_module))


def _validated(settings: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(settings)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        if name not in Settings.model_fields:
            raise SentopicError(f"There is no setting {name}; there are {', '.join(Settings.model_fields)}.") from None
        advice = Settings.model_fields[name].description
        raise SentopicError(f"{settings[name]!r} is not a value for {name}. {advice}") from None
