"""A topic for every sentence of a news archive."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sentopic.core.errors import SentopicError
    from sentopic.core.estimator import SentenceETM
    from sentopic.flows.assignment import assign
    from sentopic.flows.launch import backfill, forget, inspect, reencode, relabel, rollback, run, verify
    from sentopic.flows.launch_trials import evaluate, sweep
    from sentopic.infra.comparison import compare
    from sentopic.infra.curation import hide, merge, rename, show, track, untrack
    from sentopic.infra.export import export
    from sentopic.infra.loading import load
    from sentopic.infra.reporting import Plots, report
    from sentopic.infra.results import Results
    from sentopic.infra.search import search
    from sentopic.infra.status import status

__all__ = [
    "Plots",
    "Results",
    "SentenceETM",
    "SentopicError",
    "assign",
    "backfill",
    "compare",
    "evaluate",
    "export",
    "forget",
    "hide",
    "inspect",
    "load",
    "merge",
    "reencode",
    "relabel",
    "rename",
    "report",
    "rollback",
    "run",
    "search",
    "show",
    "status",
    "sweep",
    "track",
    "untrack",
    "verify",
]

# Imported on first use, so that a query does not wait for torch, nor a model for Prefect. The rest start flows.
_HOMES = {
    "Plots": "sentopic.infra.reporting",
    "Results": "sentopic.infra.results",
    "SentenceETM": "sentopic.core.estimator",
    "SentopicError": "sentopic.core.errors",
    "assign": "sentopic.flows.assignment",
    "compare": "sentopic.infra.comparison",
    "evaluate": "sentopic.flows.launch_trials",
    "export": "sentopic.infra.export",
    "hide": "sentopic.infra.curation",
    "load": "sentopic.infra.loading",
    "merge": "sentopic.infra.curation",
    "rename": "sentopic.infra.curation",
    "report": "sentopic.infra.reporting",
    "search": "sentopic.infra.search",
    "show": "sentopic.infra.curation",
    "status": "sentopic.infra.status",
    "sweep": "sentopic.flows.launch_trials",
    "track": "sentopic.infra.curation",
    "untrack": "sentopic.infra.curation",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'sentopic' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "sentopic.flows.launch")), name)


def __dir__() -> list[str]:
    return __all__
