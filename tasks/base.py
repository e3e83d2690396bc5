"""What all tasks share.

Any task may run twice, because Dask repeats the work of a worker that dies. Tasks import torch and spaCy
inside their bodies: only workers need them, and they would cost the flow's own process ten seconds.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from sentopic.core.errors import SentopicError
from sentopic.infra.locations import Outage
from sentopic.infra.store import CommitConflict

Arguments = ParamSpec("Arguments")
Receipt = TypeVar("Receipt")

_SECONDS_BEFORE_RETRIES = [1.0, 5.0]


def stage_task(function: Callable[Arguments, Receipt]) -> Task[Arguments, Receipt]:
    """A Prefect task with no cache of its own, since the store is the cache."""
    return Task(
        _with_plain_errors(function),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_SECONDS_BEFORE_RETRIES),
        retry_delay_seconds=_SECONDS_BEFORE_RETRIES,
        retry_condition_fn=_may_pass_next_time,
    )


def _with_plain_errors(function: Callable[Arguments, Receipt]) -> Callable[Arguments, Receipt]:
    """An error travels with its causes, and one that cannot be pickled would take the message's place."""

    @wraps(function)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Receipt:
        try:
            return function(*arguments, **options)
        except SentopicError as error:
            error.__cause__ = error.__context__ = None
            raise

    return run


def _may_pass_next_time(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, Outage) or not isinstance(state.data, SentopicError | CommitConflict)
