"""The Prefect server that a run reports to: the configured one, or else a temporary one on loopback."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import httpx
from filelock import FileLock
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from sentopic.core.errors import SentopicError
from sentopic.infra.environment import home

_SECONDS_TO_STOP = 10


@contextmanager
def prefect_server(meanwhile: Callable[[], object]) -> Iterator[None]:
    """`meanwhile` is called while a temporary server starts, which takes seconds."""
    if PREFECT_API_URL.value():
        _require_answer("The Prefect server of PREFECT_API_URL", "Start it, or unset that to use a temporary one.")
        with _blaming("The Prefect server of PREFECT_API_URL", "Check its log"):
            yield
        return
    with ExitStack() as stack:
        with FileLock(home() / "prefect.lock"):  # two first starts would both create Prefect's tables
            url = stack.enter_context(_temporary_server())
            # Without the address in the settings that tasks inherit, each worker would start its own server.
            stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
            meanwhile()
            _require_answer("The temporary Prefect server", "Check that PREFECT_HOME can be written to.")
        stack.callback(_send_what_is_queued)
        with _blaming("The temporary Prefect server", "Check that PREFECT_HOME has room"):
            yield


@contextmanager
def _blaming(server: str, advice: str) -> Iterator[None]:
    try:
        yield
    except (httpx.TransportError, httpx.HTTPStatusError) as error:
        if error.request.url.netloc != httpx.URL(PREFECT_API_URL.value()).netloc:
            raise
        kind = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
        raise SentopicError(
            f"{server} failed during the run ({kind}). {advice}, then run the same command: finished shards are kept."
        ) from error


@contextmanager
def _temporary_server() -> Iterator[str]:
    """Prefect's own would die first on Ctrl-C, leaving the run to wait for it, and would outlive a killed run."""
    settings = get_current_settings().to_environment_variables(exclude_unset=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:  # requests wait here until the server is up
        port = listener.getsockname()[1]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sentopic.infra.temporary_server", str(listener.fileno())],
            env=os.environ | settings | {"PREFECT_UI_ENABLED": "false"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    try:
        yield f"http://127.0.0.1:{port}/api"
    finally:
        try:
            process.communicate(timeout=_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()


def _require_answer(server: str, advice: str) -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise SentopicError(f"{server} does not answer ({type(error).__name__}). {advice}")


def _send_what_is_queued() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    EventsWorker.drain_all()
