"""`sentopic serve` as a process, and the API of a Prefect server."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter

import httpx
import psutil

from processes import free_port, wait_until


def unless_busy(send, status_of):
    """Prefect answers 503 while its SQLite is locked, and its own client then tries again too."""
    for _ in range(20):
        if status_of(answer := send()) != 503:
            break
        time.sleep(1)
    return answer


@dataclass
class Prefect:
    url: str

    def request(self, method, path, **options):
        def send():
            return httpx.request(method, f"{self.url}/api/{path}", timeout=60, **options)

        return unless_busy(send, attrgetter("status_code"))

    def find(self, things, **filters):
        return self.request("POST", f"{things}/filter", json=filters).raise_for_status().json()

    def deployments(self):
        return {deployment["name"]: deployment for deployment in self.find("deployments")}

    def start(self, name, **parameters):
        path = f"deployments/{self.deployments()[name]['id']}/create_flow_run"
        return self.request("POST", path, json={"parameters": parameters})

    def outcome(self, run_id):
        """The name and message of the run's last state."""

        def has_ended():
            time.sleep(1)
            return self.request("GET", f"flow_runs/{run_id}").json()["end_time"]

        wait_until(has_ended, seconds=900)
        state = self.request("GET", f"flow_runs/{run_id}").json()["state"]
        return state["name"], state["message"]


@dataclass
class Served:
    process: subprocess.Popen
    prefect: Prefect
    mlflow: str
    environment: dict

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def serving(folder, *arguments, python=sys.executable):
    """In `folder`, which also gets the databases."""
    port, mlflow_port = free_port(), free_port()
    environment = os.environ | {"SENTOPIC_HOME": str(folder / "home"), "PREFECT_HOME": str(folder / "prefect")}
    if python != sys.executable:
        environment.pop("PYTHONPATH", None)
    with subprocess.Popen(
        list(map(str, [python, "-m", "sentopic", "serve", *arguments, "--port", port, "--mlflow-port", mlflow_port])),
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            lines = [process.stdout.readline() for _ in range(2)]
            assert all(lines), process.stderr.read()
            prefect, mlflow = (line.split()[-1] for line in lines)
            yield Served(process, Prefect(prefect), mlflow, environment)
        finally:
            process.terminate()
