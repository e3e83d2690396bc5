"""The Prefect server that a run reports to: the configured one, or else a temporary one on loopback."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock
from prefect import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.server.api.server import SubprocessASGIServer
from prefect.settings import PREFECT_API_URL, temporary_settings

from sentopic.core.errors import SentopicError
from sentopic.infra.environment import home

_SECONDS_TO_START = 120


@contextmanager
def prefect_server() -> Iterator[None]:
    if PREFECT_API_URL.value():
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise SentopicError(
                    f"The Prefect server of PREFECT_API_URL does not answer ({type(error).__name__}). "
                    "Start it, or unset the variable to use a temporary one."
                )
        yield
        return

    server = SubprocessASGIServer()
    already_running = server.running
    try:
        with FileLock(home() / "prefect.lock"):  # two first starts would both create Prefect's tables
            server.start(timeout=_SECONDS_TO_START)
        # Without the address in the settings that tasks inherit, every worker would start its own server.
        with temporary_settings({PREFECT_API_URL: server.api_url}):
            yield
    finally:
        if not already_running:
            APILogWorker.drain_all()
            EventsWorker.drain_all()
            server.stop()
