"""A process's touches of a store, reported through Python's audit hooks. It goes on once the test has answered."""

import os
import sys
import threading
from contextlib import contextmanager, suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from prefect.context import TaskRunContext


class Step(NamedTuple):
    """Something that is about to happen."""

    pid: int
    task: str  # or "flow"
    act: str  # read, write (a draft), create (its final name) or remove
    path: str  # within the store

    @property
    def folder(self):
        return "/".join(PurePosixPath(self.path).parts[:-1][:2]).removeprefix("files/")

    @property
    def is_change(self):
        return self.act in ("create", "remove")


def report_steps(store, address):
    def hear(event, arguments):
        match event, arguments:
            case "open", (path, _, flags):
                act = "write" if flags & (os.O_WRONLY | os.O_RDWR) else "read"
            case "os.link" | "os.rename", (_, path, *_):
                act = "create"
            case "os.remove", (path, _) if not str(path).endswith(".draft"):
                act = "remove"
            case _:
                return
        if str(path).startswith(f"{store}/") and not Path(path).is_dir():
            task = context.task.name if (context := TaskRunContext.get()) else "flow"
            with Client(address) as test:
                test.send(Step(os.getpid(), task, act, str(path).removeprefix(f"{store}/")))
                test.recv()

    sys.addaudithook(hear)


@contextmanager
def answering(react):
    """Yields the address for `report_steps`. Each step gets a thread, so that holding one process holds no other."""
    failures = []

    def answer(process):
        with process, suppress(EOFError, ConnectionError):  # it was killed meanwhile
            step = process.recv()
            try:
                react(step)
            except Exception as failure:
                failures.append(failure)
            process.send(None)

    def serve():
        while (process := listener.accept()) and not is_over.is_set():
            threading.Thread(target=answer, args=[process], daemon=True).start()

    is_over = threading.Event()
    with Listener(backlog=64) as listener:
        server = threading.Thread(target=serve, daemon=True)
        server.start()
        try:
            yield listener.address
        finally:
            is_over.set()
            Client(listener.address).close()
            server.join()
    if failures:
        raise failures[0]
