"""The Dask cluster that tasks run on: the one at a given address, or else a local one on loopback."""

import logging
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from multiprocessing import resource_tracker
from types import ModuleType
from typing import Any, TypeVar

import dask
from dask.system import CPU_COUNT
from distributed import KilledWorker, LocalCluster, get_client, get_worker
from distributed.system import MEMORY_LIMIT
from prefect import Task
from prefect_dask import DaskTaskRunner

from sentopic.core.errors import SentopicError
from sentopic.infra.dispatch import Dispatch, Stranded
from sentopic.infra.workers import require_own_version

Receipt = TypeVar("Receipt")

_MOST_LOCAL_WORKERS = 8  # beyond that, more threads each are cheaper than more copies of the encoder
_MEMORY_PER_WORKER = 2 * 2**30
_SECONDS_TO_CONNECT = 15


class Cluster:
    """Connects on the first task, so that a run with nothing to do starts nothing."""

    def __init__(self, scheduler: str | None) -> None:
        self._scheduler = scheduler
        self._resources = ExitStack()

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_error: object) -> None:
        with suppress(OSError):  # a scheduler that is lost takes no goodbye
            self._resources.close()

    def map(
        self, task: Task[..., Receipt], calls: Sequence[Mapping[str, Any]], *, prefer_gpu: bool = False
    ) -> Iterator[Receipt]:
        """Run `task` once per call, and yield the receipts in order. The first failure is raised."""
        dispatch = Dispatch(self._runner, task, calls, prefer_gpu)
        for _ in calls:
            try:
                state = dispatch.next_state()
            except (KilledWorker, Stranded) as error:
                raise SentopicError(
                    f"Workers kept dying in the task {task.name}, most likely for lack of memory. "
                    "Run the same command on larger workers: finished shards are kept."
                ) from error
            except (OSError, CancelledError) as error:
                raise SentopicError(
                    f"The Dask scheduler at {self._runner.address} stopped answering. "
                    "Start it again, then run the same command: finished shards are kept."
                ) from error
            yield state.result()

    @cached_property
    def _runner(self) -> DaskTaskRunner:
        address = self._scheduler or self._resources.enter_context(_local_cluster())
        runner: DaskTaskRunner = self._resources.enter_context(
            DaskTaskRunner(address=address, client_kwargs={"timeout": _SECONDS_TO_CONNECT})
        )
        try:
            require_own_version(runner.client)
        except (OSError, ValueError) as error:
            raise SentopicError(f"No Dask scheduler answers at {address}. Check --scheduler.") from error
        return runner


@contextmanager
def _local_cluster() -> Iterator[str]:
    n_workers = max(1, min(CPU_COUNT, _MOST_LOCAL_WORKERS, MEMORY_LIMIT // _MEMORY_PER_WORKER))
    with _caller_shielded(), ExitStack() as stack:
        with _deaf_to_ctrl_c():
            cluster = LocalCluster(
                n_workers=n_workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                memory_limit=0,  # Dask holds only receipts, so it has nothing to spill and no reason to pause
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
        yield cluster.scheduler_address


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Processes started in here never get the terminal's SIGINT, and are stopped in good order by this one."""
    resource_tracker.ensure_running()  # starting it later would unblock the signal
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _caller_shielded() -> Iterator[None]:
    """Keeps two side effects of spawning workers away from the calling program.

    A worker would import the caller's script, and so run it again unless it has a main guard. And Dask
    leaves the workers' OMP_NUM_THREADS=1 in this process's environment.
    """
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    for_workers = {*dask.config.get("distributed.nanny.pre-spawn-environ"), "PYTHONHASHSEED"} - set(os.environ)
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        for name in for_workers:
            os.environ.pop(name, None)


def share_cores(n_tasks: int) -> None:
    """Give torch this task's share of its machine, when `n_tasks` like it are spread over the cluster."""
    from sentopic.core.hardware import claim_process  # only workers need torch

    claim_process(threads=max(1, CPU_COUNT // min(_task_slots_on_this_machine(), n_tasks)))


def _task_slots_on_this_machine() -> int:
    try:
        worker = get_worker()
    except ValueError:
        return 1
    workers = get_client().scheduler_info(n_workers=-1)["workers"].values()
    return max(1, sum(other["nthreads"] for other in workers if other["host"] == worker.ip))
