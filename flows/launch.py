"""Starting the flow from a program or the command line, with whatever it needs embedded."""

from collections.abc import Iterable
from importlib import import_module
from os import PathLike
from typing import Any

from pydantic import ValidationError

from sentopic.core.errors import SentopicError
from sentopic.flows.summary import RunSummary
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.locations import absolute
from sentopic.infra.settings import Settings

Location = str | PathLike[str]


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
    locations = [absolute(source) for source in ([sources] if isinstance(sources, str | PathLike) else sources)]
    target = absolute(store)

    disable_telemetry()  # Prefect reads this as it is imported
    from sentopic.infra.prefect_server import prefect_server

    with prefect_server(meanwhile=lambda: import_module("sentopic.flows.run")):
        from sentopic.flows.run import run_flow

        return run_flow(locations, target, given, refit, scheduler)


def _validated(settings: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(settings)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        if name not in Settings.model_fields:
            raise SentopicError(f"There is no setting {name}; there are {', '.join(Settings.model_fields)}.") from None
        advice = Settings.model_fields[name].description
        raise SentopicError(f"{settings[name]!r} is not a value for {name}. {advice}") from None
