"""Runs the services of compose.yaml as plain processes, with the file's own commands, variables and health checks.

Only what a container engine would supply is made up: each service runs once, in a folder of its own, and each of its
ports becomes a free one on loopback.
"""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from graphlib import TopologicalSorter
from pathlib import Path

import psutil

from processes import free_port, wait_until
from programs import DEPLOY, PROGRAMS, ROOT, output

CONFIG = ["--file", DEPLOY / "compose.yaml", "--env-file", os.devnull, "--profile", "gpu", "config", "--format", "json"]
# With characters that would break a URL.
PASSWORDS = {f"{name}_PASSWORD": f"{secrets.token_hex(8)}@/#" for name in ("MINIO", "POSTGRES", "PREFECT")}
_SERVICE_VARIABLES = ("AWS_", "MINIO_", "MLFLOW_", "PG", "PREFECT_", "SENTOPIC_")

# What the image `postgres` does with its variables and its scripts. Its server listens on the port given as $1.
_POSTGRES = """
printenv POSTGRES_PASSWORD > password
initdb --pgdata data --username "$POSTGRES_USER" --pwfile password --auth scram-sha-256 --no-sync
cat docker-entrypoint-initdb.d/* | postgres --single -D data postgres
exec postgres -D data -h 127.0.0.1 -p "$1" -k "" -c fsync=off
"""


def resolved():
    return json.loads(output("docker-compose", *CONFIG, env=PASSWORDS))


def image_environment():
    lines = re.findall(r"^ENV (.+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    return dict(pair.split("=") for line in lines for pair in shlex.split(line))


class Stack:
    def __init__(self, folder):
        self.folder = folder
        self.file = resolved()
        self.services = self.file["services"]
        self.ports = {
            name: {int(port): free_port() for port in _ports_of(service)} for name, service in self.services.items()
        }
        self.processes = {}

    @contextmanager
    def up(self):
        order = TopologicalSorter({name: service.get("depends_on", {}) for name, service in self.services.items()})
        order.prepare()
        starting = set()

        def is_up():
            for name in order.get_ready():
                self.processes[name] = started.enter_context(self._running(name))
                starting.add(name)
            for name in list(filter(self._is_ready, starting)):
                starting.remove(name)
                order.done(name)
                print(name, "is ready")  # shown if another never is
            return not order.is_active()

        with ExitStack() as started:
            wait_until(is_up, seconds=900)
            yield self

    def address(self, name, port):
        return f"127.0.0.1:{self.ports[name][port]}"

    def environment(self, name):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(_SERVICE_VARIABLES)}
        own = {key: self._localised(name, value) for key, value in self.services[name].get("environment", {}).items()}
        return inherited | image_environment() | own | _machine(self.folder / name)

    def run(self, name, *command):
        """As `docker compose exec`."""
        return subprocess.run(command, **self._place(name), capture_output=True, text=True, timeout=900, check=False)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def family(self, name):
        """The service's processes."""
        try:
            parent = psutil.Process(self.processes[name].pid)
            return [parent, *parent.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []

    @contextmanager
    def _running(self, name):
        self._furnish(name)
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(self._command(name), **self._place(name), stdout=log, stderr=log)
        try:
            yield process
        finally:
            family = self.family(name) if process.poll() is None else []
            process.terminate()
            for survivor in psutil.wait_procs(family, timeout=5)[1]:
                with suppress(psutil.NoSuchProcess):
                    survivor.kill()
            process.wait()

    def _furnish(self, name):
        home = self.folder / name
        home.mkdir()
        shutil.copy(ROOT / "flows" / "prefect.yaml", home)
        for config in self.services[name].get("configs", []):
            path = home / config["target"].lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.file["configs"][config["source"]]["content"])

    def _command(self, name):
        if name == "postgres":
            # It refuses to run as root. In a user namespace of its own it is not, yet can reach the same files.
            disguise = ["unshare", "--user"] if os.geteuid() == 0 else []
            return [*disguise, "sh", "-ec", _POSTGRES, "sh", str(self.ports[name][5432])]
        return [self._localised(name, word) for word in self.services[name]["command"]]

    def _is_ready(self, name):
        status = self.processes[name].poll()
        if not (check := self.services[name].get("healthcheck")):
            assert status in (None, 0), f"{name} failed:\n{self.log(name)}"
            return status == 0
        assert status is None, f"{name} ended:\n{self.log(name)}"
        return self.run(name, *(self._localised(name, word) for word in check["test"][1:])).returncode == 0

    def _place(self, name):
        return {"cwd": self.folder / name, "env": self.environment(name), "stdin": subprocess.DEVNULL}

    def _localised(self, name, text):
        """`text` with other services' addresses, and this one's ports and volumes, as they are on this machine."""
        if text in (volume["target"] for volume in self.services[name].get("volumes", [])):
            return str(self.folder / name / text.lstrip("/"))
        for other, service in self.services.items():
            for host in [other, *(service["networks"]["default"] or {}).get("aliases", [])]:
                for port in self.ports[other]:
                    text = re.sub(rf"(?<=[/@]){re.escape(host)}:{port}\b", self.address(other, port), text)
        for port, free in self.ports[name].items():
            text = re.sub(rf"\b{port}\b", str(free), text)
        return text.replace("0.0.0.0", "127.0.0.1")


def _machine(home):
    path = [Path(sys.executable).parent, PROGRAMS / "bin", os.environ["PATH"]]
    return {
        "PATH": os.pathsep.join(map(str, path)),
        "PREFECT_HOME": str(home / ".prefect"),
        "SENTOPIC_HOME": str(home / ".sentopic"),
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def _ports_of(service):
    return [*service.get("expose", []), *(port["target"] for port in service.get("ports", []))]
