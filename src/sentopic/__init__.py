"""A topic for every sentence of a news archive."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sentopic.core.errors import SentopicError
    from sentopic.core.estimator import SentenceETM
    from sentopic.flows.launch import inspect, relabel, run, sweep
    from sentopic.infra.curation import rename
    from sentopic.infra.results import Results

__all__ = ["Results", "SentenceETM", "SentopicError", "inspect", "relabel", "rename", "run", "sweep"]

# Imported on first use, so that a query does not wait for torch, nor a model for Prefect.
_HOMES = {
    "Results": "sentopic.infra.results",
    "SentenceETM": "sentopic.core.estimator",
    "SentopicError": "sentopic.core.errors",
    "inspect": "sentopic.flows.launch",
    "relabel": "sentopic.flows.launch",
    "rename": "sentopic.infra.curation",
    "run": "sentopic.flows.launch",
    "sweep": "sentopic.flows.launch",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sentopic' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
