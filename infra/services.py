"""Programs that run beside this one, each with its own log, and that never outlive it."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from sentopic.core.errors import SentopicError

_PYTHON = (sys.executable, "-P", "-m")
_SECONDS_BETWEEN_LOOKS = 0.2


class Services:
    """They stop in the reverse order of their start."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        folder.mkdir(exist_ok=True)
        self._folder, self._environment = folder, environment
        self._guards: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Services":
        return self

    def __exit__(self, *_error: object) -> None:
        while self._guards:
            _stop(self._guards.popitem()[1])

    def start(self, name: str, module: str, *arguments: object) -> None:
        with self._log(name).open("w") as log:
            self._guards[name] = subprocess.Popen(
                [*_PYTHON, "sentopic.infra.guard", *_PYTHON, module, *map(str, arguments)],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                # Holding the earlier ones' pipes open keeps the order of stopping if this process is killed.
                pass_fds=[guard.stdin.fileno() for guard in self._guards.values() if guard.stdin],
                start_new_session=True,  # Ctrl-C is for this process alone
            )

    def run(self, name: str, module: str, *arguments: object) -> None:
        """For a program that has an end."""
        self.start(name, module, *arguments)
        self.watch(until=lambda: self._guards[name].poll() == 0, finishing=name)
        _stop(self._guards.pop(name))

    def watch(self, until: Callable[[], bool] = lambda: False, finishing: str | None = None) -> None:
        """Wait, and raise if a program ends meanwhile."""
        while not until():
            for name, guard in self._guards.items():
                if guard.poll() is not None and (guard.returncode or name != finishing):
                    raise SentopicError(f"The {name} stopped unexpectedly. Its log is {self._log(name)}")
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _log(self, name: str) -> Path:
        return self._folder / f"{name.lower().replace(' ', '-')}.log"


def _stop(guard: subprocess.Popen[bytes]) -> None:
    guard.communicate()
    if guard.returncode < 0:  # it was killed, and could not end its command
        with suppress(ProcessLookupError):
            os.killpg(guard.pid, signal.SIGKILL)
