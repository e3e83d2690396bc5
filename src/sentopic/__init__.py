"""A topic for every sentence of a news archive."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sentopic.core.errors import SentopicError
    from sentopic.core.estimator import SentenceETM
    from sentopic.flows.launch import backfill, forget, inspect, reencode, relabel, rollback, run, sweep, verify
    from sentopic.infra.curation import rename
    from sentopic.infra.results import Results
    from sentopic.infra.status import status

__all__ = [
    "Results",
    "SentenceETM",
    "SentopicError",
    "backfill",
    "forget",
    "inspect",
    "reencode",
    "relabel",
    "rename",
    "rollback",
    "run",
    "status",
    "sweep",
    "verify",
]

# Imported on first use, so that a query does not wait for torch, nor a model for Prefect. The rest start flows.
_HOMES = {
    "Results": "sentopic.infra.results",
    "SentenceETM": "sentopic.core.estimator",
    "SentopicError": "sentopic.core.errors",
    "rename": "sentopic.infra.curation",
    "status": "sentopic.infra.status",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'sentopic' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "sentopic.flows.launch")), name)


def __dir__() -> list[str]:
    return __all__
