"""`sentopic serve`: the Prefect UI with the deployments, a worker and the MLflow UI, all on loopback."""

import os
import signal
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from sentopic.core.errors import SentopicError
from sentopic.flows import prefill
from sentopic.infra.environment import disable_telemetry, home
from sentopic.infra.locations import absolute
from sentopic.infra.services import Services

DEPLOYMENTS = Path(__file__).with_name("prefect.yaml")
_HOST = "127.0.0.1"
_POOL = "sentopic"


def serve(
    sources: Sequence[str] = (),
    store: str | None = None,
    *,
    port: int = 4200,
    mlflow_port: int = 5000,
    scheduler: str | None = None,
    load: bool = False,
) -> None:
    """Serve until Ctrl-C or SIGTERM. Nights are scheduled only if there are sources and a store."""
    disable_telemetry()
    given = {
        prefill.SOURCE: "\n".join(map(absolute, sources)),
        prefill.STORE: store and absolute(store),
        prefill.SCHEDULER: scheduler,
        prefill.LOAD: "true" if load else None,
    }
    prefect, mlflow = f"http://{_HOST}:{port}", f"http://{_HOST}:{mlflow_port}"
    environment = os.environ | _settings(prefect, mlflow) | {name: value for name, value in given.items() if value}
    has_nights = prefill.from_environment(environment)["has_nights"]
    _require_free({"--port": port, "--mlflow-port": mlflow_port})

    logs = home() / "logs"
    with _alone(), _until_stopped(), Services(logs, environment) as services:
        print(f"Starting. The logs are in {logs}", file=sys.stderr)
        _start_servers(services, port, mlflow_port)
        with httpx.Client(base_url=f"{prefect}/api", trust_env=False, timeout=60) as api:
            _close_interrupted_runs(api)
            _deploy(services, api)
        nights = "every night at 02:00 UTC" if has_nights else "none; give sources and --store to run every night"
        print(f"Prefect:  {prefect}\nMLflow:   {mlflow}\nSchedule: {nights}", flush=True)
        print("Ready. Ctrl-C stops everything.", file=sys.stderr)
        services.watch()


def _settings(prefect: str, mlflow: str) -> dict[str, str]:
    return {
        "SENTOPIC_HOME": str(home()),  # absolute, since each run works in a folder of its own
        "MLFLOW_TRACKING_URI": mlflow,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # several more processes, which serve only LLM features
        "PREFECT_API_URL": f"{prefect}/api",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": prefect,  # by default any open web page could start runs
        "PREFECT_SERVER_UI_API_URL": "/api",  # so that the UI also works as localhost, or through a tunnel
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "prefect-ui"),  # site-packages may be read-only
        "PREFECT_WORKER_QUERY_SECONDS": "2",
    }


def _start_servers(services: Services, port: int, mlflow_port: int) -> None:
    """They use the databases of the embedded services, so each kind of run sees the other's records."""
    storage = {
        "--backend-store-uri": f"sqlite:///{home() / 'mlflow.db'}",
        "--default-artifact-root": (home() / "artifacts").as_uri(),
    }
    mlflow = [f"{option}={value}" for option, value in storage.items()] + ["--no-serve-artifacts", "--workers=1"]
    with FileLock(home() / "prefect.lock"), FileLock(home() / "mlflow.lock"):  # a first run would create tables too
        services.start("Prefect server", "prefect", "server", "start", "--host", _HOST, "--port", port)
        services.start("MLflow server", "mlflow", "server", "--host", _HOST, "--port", mlflow_port, *mlflow)
        services.watch(until=lambda: _answers(port, "/api/health") and _answers(mlflow_port, "/health"))


def _close_interrupted_runs(api: httpx.Client) -> None:
    """A run that ended with the last worker would show as running for ever, and keep later nights waiting."""
    in_pool = {"work_pools": {"name": {"any_": [_POOL]}}}
    unfinished = {"flow_runs": {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}}
    crashed = {"type": "CRASHED", "message": "`sentopic serve` stopped during this run. Start it again to go on."}
    for run in api.post("/flow_runs/filter", json=in_pool | unfinished).json():
        api.post(f"/flow_runs/{run['id']}/set_state", json={"state": crashed, "force": True})
    for deployment in api.post("/deployments/filter", json=in_pool).json():
        if limit := deployment["global_concurrency_limit"]:  # the leases that would free it were in the server's memory
            api.patch(f"/v2/concurrency_limits/{limit['id']}", json={"active_slots": 0})


def _deploy(services: Services, api: httpx.Client) -> None:
    # `prefect work-pool create` would ask the internet for the types of pool. One that exists stays as it is.
    api.post("/work_pools/", json={"name": _POOL, "type": "process"})
    services.run("registration", "prefect", "--no-prompt", "deploy", "--all", "--prefect-file", DEPLOYMENTS)
    services.start("Prefect worker", "prefect", "worker", "start", "--pool", _POOL, "--type", "process")


def _answers(port: int, path: str) -> bool:
    try:
        return httpx.get(f"http://{_HOST}:{port}{path}", trust_env=False).is_success
    except httpx.TransportError:
        return False


def _require_free(ports: dict[str, int]) -> None:
    if len(set(ports.values())) < len(ports):
        raise SentopicError(f"{' and '.join(ports)} must differ.")
    for option, port in ports.items():
        if not 0 < port < 2**16:
            raise SentopicError(f"{option} takes a number from 1 to 65535.")
        try:
            socket.create_server((_HOST, port)).close()
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
            raise SentopicError(f"Cannot listen on port {port}: {reason}. Choose another with {option}.") from None


@contextmanager
def _alone() -> Iterator[None]:
    try:
        lock = FileLock(home() / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise SentopicError(
            f"Another `sentopic serve` is using {home()}. Stop it, or set another SENTOPIC_HOME and PREFECT_HOME."
        ) from None
    with lock:
        yield


@contextmanager
def _until_stopped() -> Iterator[None]:
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, previous)
