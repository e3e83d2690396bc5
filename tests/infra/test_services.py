import os
import subprocess
import sys

import psutil
import pytest

from sentopic import SentopicError
from sentopic.infra.services import Services

from processes import wait_until

# Like Prefect's worker, it has a child outside its process group. It notes when it is told to stop.
PROGRAM = """
import os, signal, subprocess, sys, time
def stop(*_):
    time.sleep(float(sys.argv[2]))
    open("stopped", "a").write(sys.argv[1] + " ")
    sys.exit()
signal.signal(signal.SIGTERM, stop)
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
open(sys.argv[1], "w").write(f"{os.getpid()} {child.pid}")
time.sleep(600)
"""


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}


def processes_of(file):
    wait_until(lambda: file.exists() and file.read_text())
    return [psutil.Process(int(pid)) for pid in file.read_text().split()]


def test_one_that_dies_is_named_and_the_others_are_stopped(tmp_path, environment):
    with Services(tmp_path, environment) as services:
        services.start("good server", "program", "good", 0)
        family = processes_of(tmp_path / "good")
        services.start("bad server", "no_such_module")
        with pytest.raises(SentopicError, match=r"The bad server stopped unexpectedly.*bad-server\.log"):
            services.watch()
    assert not any(process.is_running() for process in family)
    assert "No module named no_such_module" in (tmp_path / "bad-server.log").read_text()


def test_a_program_with_an_end_must_succeed(tmp_path, environment):
    with Services(tmp_path, environment) as services:
        services.run("first job", "platform")
        with pytest.raises(SentopicError, match="The second job stopped"):
            services.run("second job", "no_such_module")


def test_they_stop_in_reverse_order_when_their_owner_is_killed(tmp_path, environment):
    script = """
import os, pathlib
from sentopic.infra.services import Services
services = Services(pathlib.Path.cwd(), os.environ)
services.start("server", "program", "server", 0)
services.start("worker", "program", "worker", 1)
services.watch()
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment) as owner:
        try:
            family = processes_of(tmp_path / "server") + processes_of(tmp_path / "worker")
        finally:
            owner.kill()
    assert not psutil.wait_procs(family, 60)[1]
    assert (tmp_path / "stopped").read_text().split() == ["worker", "server"]
