"""One stage's tasks on a cluster whose workers come and go."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

import dask
from distributed import Future
from prefect import Task
from prefect.states import State
from prefect_dask import DaskTaskRunner

from sentopic.infra import workers

Receipt = TypeVar("Receipt")

_TASKS_PER_THREAD = 2  # one runs and one waits, so that no thread is idle between two looks at the cluster
_MOST_TRIES = 3


class Stranded(Exception):
    """A task has outlived all its workers, again and again."""


@dataclass(frozen=True)
class _Job:
    call: Mapping[str, Any]
    future: "Future[State[Any]]"
    addresses: list[str]  # of the workers that may run it
    n_tries: int


class Dispatch(Generic[Receipt]):
    """Hands tasks out a few at a time, each to the best workers of the moment.

    Dask alone would keep a task waiting for ever once the last worker with what it asks for has left.
    """

    def __init__(
        self, runner: DaskTaskRunner, task: Task[..., Receipt], calls: Sequence[Mapping[str, Any]], prefer_gpu: bool
    ) -> None:
        self._runner, self._task, self._prefer_gpu = runner, task, prefer_gpu
        self._calls = iter(calls)
        self._jobs: deque[_Job] = deque()

    def next_state(self) -> State[Receipt]:
        """Wait for the next call to end, well or badly."""
        while True:
            self._hand_out(workers.muster(self._runner.client, self._prefer_gpu))
            future = self._jobs[0].future
            # Even a finished task needs a limit: its worker may die before the receipt is fetched.
            seconds = workers.SECONDS_TO_ANSWER if future.done() else workers.SECONDS_BETWEEN_LOOKS
            with suppress(TimeoutError):
                state: State[Receipt] = future.result(seconds)
                self._jobs.popleft()
                return state

    def _hand_out(self, crew: workers.Crew) -> None:
        unfinished = [(place, job) for place, job in enumerate(self._jobs) if not job.future.done()]
        for place, job in unfinished:
            if crew.fit.isdisjoint(job.addresses):
                if job.n_tries == _MOST_TRIES:
                    raise Stranded
                job.future.release()
                self._jobs[place] = self._submit(job.call, crew, job.n_tries + 1)
        room = max(0, _TASKS_PER_THREAD * crew.n_threads - len(unfinished))
        self._jobs.extend(self._submit(call, crew, n_tries=1) for call in islice(self._calls, room))

    def _submit(self, call: Mapping[str, Any], crew: workers.Crew, n_tries: int) -> _Job:
        with dask.annotate(workers=crew.chosen, resources=crew.needs):
            return _Job(call, self._runner.submit(self._task, dict(call)).wrapped_future, crew.chosen, n_tries)
