"""Real servers for tests, each on loopback and each ended by the test run that started it."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def program(name):
    return str(Path(sys.executable).with_name(name))


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(folder, *command, port=None, env=None):
    with (folder / "log.txt").open("w") as log:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=env, stdout=log, stderr=log)
        try:
            if port:
                wait_until(lambda: process.poll() is not None or is_listening(port))
                assert process.poll() is None, (folder / "log.txt").read_text()
            yield process
        finally:
            process.terminate()
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def command(name, *arguments, **options):
    return subprocess.run(
        [program(name), *map(str, arguments)], capture_output=True, text=True, timeout=400, check=False, **options
    )
