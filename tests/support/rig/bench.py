"""One test's processes, around one store."""

import multiprocessing
import os
import shutil
import signal
import threading
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing import forkserver
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psutil
from distributed import Client

from rig import checks, roles
from rig.steps import answering

from processes import free_port, is_listening, wait_until

_FORKS = multiprocessing.get_context("forkserver")


def warm_up():
    """Returns at once, while the parent of all processes loads its libraries."""
    _FORKS.set_forkserver_preload(["rig.warm"])
    paths = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))
    with patch.dict(os.environ, PYTHONPATH=paths):
        forkserver.ensure_running()


class Ending(NamedTuple):
    status: int
    output: str
    errors: str


class Job(NamedTuple):
    """A command, and what it does when nothing disturbs it."""

    arguments: tuple
    before: dict | None
    after: dict
    steps: list
    store: Path  # a copy of the one that it leaves


class Process:
    def __init__(self, process, output):
        self._process, self._output, self.pid = process, output, process.pid
        self._polling = threading.Lock()  # a status can be fetched only once

    @property
    def status(self):
        with self._polling:
            return self._process.exitcode

    def signal(self, number):
        if self.status is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.signal(signal.SIGKILL)
        wait_until(lambda: self.status is not None)

    def wait(self):
        wait_until(lambda: self.status is not None, seconds=900)
        return Ending(self.status, *(self._output.with_suffix(suffix).read_text() for suffix in (".out", ".err")))


class Bench:
    """`on_step` is called before each touch of the store. The other options hold for processes started later."""

    def __init__(self, folder, store):
        self.folder, self.store = folder, store
        self.environment, self.constants, self.prepare = {}, {}, None
        self.steps, self.on_step = [], None
        self.scheduler, self.workers, self.commands = None, {}, []
        self._port, self._processes, self._numbers = free_port(), [], count()
        self.address = f"tcp://127.0.0.1:{self._port}"

    @contextmanager
    def open(self):
        with answering(self._react) as self._listener:
            try:
                yield self
            finally:
                for process in self._processes:
                    process.kill()

    def fork(self, role, *arguments):
        output = self.folder / f"{next(self._numbers)}-{role.__name__}"
        options = self.store, self._listener, self.environment, self.constants, self.prepare
        forked = _FORKS.Process(target=roles.play, args=(role, arguments, output, *options))
        forked.start()
        self._processes.append(process := Process(forked, output))
        return process

    def start_scheduler(self):
        self.scheduler = self.fork(roles.scheduler, self._port)
        wait_until(lambda: is_listening(self._port))

    def start_worker(self, name=None, **resources):
        name = name or f"worker-{next(self._numbers)}"
        worker = self.fork(roles.worker, self.address, name, resources, str(self.folder))
        self.workers[worker.pid] = worker
        return worker

    def kill_worker(self, pid):
        self.workers.pop(pid).kill()

    def wait_for_workers(self, *names):
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: set(names) <= {worker["name"] for worker in client.scheduler_info()["workers"].values()})

    def has_heard_of_a_task(self, name):
        with Client(self.address, set_as_default=False) as client:
            return dict(client.run(lambda dask_worker: (dask_worker.name, bool(dask_worker.state.log))).values())[name]

    def start(self, *arguments, n_workers=1):
        """Start a command, with the cluster brought up to `n_workers` if it needs one."""
        if arguments[0] != "sql":
            arguments += ("--scheduler", self.address)
            if not self.scheduler or self.scheduler.status is not None:
                self.start_scheduler()
            while len(self.workers) < n_workers:
                self.start_worker()
        self.commands.append(self.fork(roles.command, *map(str, [*arguments, "--store", self.store])))
        return self.commands[-1]

    def run(self, *arguments, **options):
        ending = (process := self.start(*arguments, **options)).wait()
        assert not [pid for pid in psutil.pids() if _session(pid) == process.pid], "processes are left"
        return ending

    def rehearse(self, *arguments):
        before = checks.tables(self.store)
        ending = self.run(*arguments)
        assert (ending.status, checks.messages(ending)) == (0, []), ending.errors
        steps, self.steps = self.steps, []
        copy = shutil.copytree(self.store, self.folder / f"{next(self._numbers)}-store")
        return Job(arguments, before, checks.tables(self.store), steps, copy)

    def kill_run(self):
        """The command and its workers, as when their machine goes down."""
        workers, self.workers = self.workers, {}  # first, since the next command may start as soon as this one ends
        for process in (self.commands[-1], *workers.values()):
            process.kill()

    def _react(self, step):
        if self.on_step:
            self.on_step(step)
        if any(process.pid == step.pid and process.status is None for process in self._processes):
            self.steps.append(step)  # those that were let through


def _session(pid):
    with suppress(ProcessLookupError):
        return os.getsid(pid)
