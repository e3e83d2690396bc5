"""Which of a cluster's workers may take a task.

A worker declares its sentopic version as a Dask resource, and tasks ask for the run's own. So one that has not
been checked gets no task, and one that is upgraded while it runs still answers for the code that it has loaded.
"""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from distributed import Client, Worker

from sentopic.core.errors import SentopicError

SECONDS_TO_ANSWER = 60
SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_WAIT_FOR_A_WORKER = 120
_SECONDS_TO_DECLARE = 5  # a worker that is slower is asked again, and meanwhile holds up no other

_VERSION, _LABEL, _ABSENT = metadata.version("sentopic"), "sentopic=", "none"
_NEEDS = {_LABEL + _VERSION: 1}


@dataclass(frozen=True)
class Crew:
    """The workers of the moment, for one kind of task."""

    fit: set[str]  # the addresses of all that take tasks
    chosen: list[str]  # and of those that should take the next one
    n_threads: int  # of the chosen
    needs: dict[str, int]  # the resources that the task asks for


def require_own_version(client: Client) -> None:
    """Of the scheduler, which unpacks every task that it passes on."""
    try:
        version = client.run_on_scheduler(metadata.version, "sentopic")
    except metadata.PackageNotFoundError:
        version = _ABSENT
    _refuse_other(version, f"scheduler at {_scheduler(client).address}")


def muster(client: Client, prefer_gpu: bool) -> Crew:
    """Waits a while if there is no worker. Raises `OSError` if the scheduler does not answer."""
    workers = _wait_for_workers(client)
    with_gpu = {address: worker for address, worker in workers.items() if worker["resources"].get("GPU", 0) >= 1}
    chosen, needs = (with_gpu, _NEEDS | {"GPU": 1}) if prefer_gpu and with_gpu else (workers, _NEEDS)
    return Crew(set(workers), list(chosen), sum(worker["nthreads"] for worker in chosen.values()), needs)


def _wait_for_workers(client: Client) -> dict[str, Any]:
    if workers := _fit_workers(client):
        return workers
    logging.getLogger("sentopic").warning("Waiting for a Dask worker.")
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_WORKER
    while not (workers := _fit_workers(client)):
        if time.monotonic() > deadline:
            raise SentopicError(
                f"The Dask scheduler at {_scheduler(client).address} has no workers that take tasks. "
                "Start one, then run the same command: finished shards are kept."
            )
        time.sleep(SECONDS_BETWEEN_LOOKS)
    return workers


def _fit_workers(client: Client) -> dict[str, Any]:
    workers = _listed(client)
    if newcomers := [address for address, worker in workers.items() if not _declared(worker)]:
        _ask_to_declare(client, newcomers)
        workers = _listed(client)
    fit = {}
    for address, worker in workers.items():
        if version := _declared(worker):
            _refuse_other(version, f"worker {worker['name']} on {worker['host']}")
            # Dask pauses a worker that is short of memory, and an idle one may never resume.
            if worker["status"] == "running" or worker["metrics"].get("task_counts", {}).get("executing"):
                fit[address] = worker
    return fit


def _listed(client: Client) -> dict[str, Any]:
    """`Client.scheduler_info` would wait for ever on a frozen scheduler, and repeat an old answer for a dead one."""
    info = client.sync(_scheduler(client).identity, n_workers=-1, callback_timeout=SECONDS_TO_ANSWER)
    return dict(info["workers"])


def _scheduler(client: Client) -> Any:
    if client.status != "running":
        raise ConnectionError
    return client.scheduler


def _declared(worker: dict[str, Any]) -> str | None:
    return next((name.removeprefix(_LABEL) for name in worker["resources"] if name.startswith(_LABEL)), None)


def _ask_to_declare(client: Client, addresses: list[str]) -> None:
    async def declare(dask_worker: Worker) -> None:  # nested, so that it travels whole and imports no sentopic
        try:
            version = metadata.version("sentopic")
        except metadata.PackageNotFoundError:
            version = _ABSENT
        await dask_worker.set_resources(**{_LABEL + version: dask_worker.state.nthreads})

    with suppress(TimeoutError):
        client.run(declare, workers=addresses, on_error="ignore", callback_timeout=_SECONDS_TO_DECLARE)


def _refuse_other(version: str, process: str) -> None:
    if version != _VERSION:
        found = "no sentopic" if version == _ABSENT else f"sentopic {version}"
        raise SentopicError(
            f"The Dask {process} has {found}, and this run has sentopic {_VERSION}. "
            f"Restart it with {_VERSION}, then run the same command: finished shards are kept."
        )
