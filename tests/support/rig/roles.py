"""What the rig's processes run."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import ExitStack, closing
from pkgutil import resolve_name

from distributed import Scheduler, Worker
from prefect.settings import temporary_settings

from rig.steps import report_steps
from sentopic import cli

_FOR_LIFE = ExitStack()
_LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def play(role, arguments, output, store, address, environment, constants, prepare):
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    for stream, suffix in [(sys.stdout, ".out"), (sys.stderr, ".err")]:
        os.dup2(os.open(output.with_suffix(suffix), os.O_WRONLY | os.O_CREAT), stream.fileno())
    os.environ |= environment
    for name, value in constants.items():
        owner, _, attribute = name.rpartition(".")
        getattr(resolve_name(owner), attribute)  # a renamed constant must fail the test
        setattr(resolve_name(owner), attribute, value)
    if prepare:
        prepare()
    threading.Thread(target=_end_with_the_tests, daemon=True).start()
    report_steps(store, address)
    sys.exit(role(*arguments))


def command(*arguments):
    return cli.main(arguments)


def scheduler(port):
    asyncio.run(_serve(lambda: Scheduler(port=port, **_LOOPBACK)))


def worker(address, name, resources, folder):
    options = {"name": name, "nthreads": 1, "memory_limit": 0, "resources": resources, "local_directory": folder}
    asyncio.run(_serve(lambda: Worker(address, **options, **_LOOPBACK)))


def mlflow(port, folder):
    """What `mlflow server` runs, without the seconds that it takes to import."""
    database = f"sqlite:///{folder / 'mlflow.db'}"
    os.environ |= {"_MLFLOW_SERVER_FILE_STORE": database, "_MLFLOW_SERVER_ARTIFACT_ROOT": str(folder / "artifacts")}
    from mlflow.server import app, handlers

    handlers.initialize_backend_stores()
    app.run("127.0.0.1", port)


def relay(port, target):
    """Stands in for the shared server on the port `target`, so that one test can lose it."""

    async def copy(reader, writer):
        with closing(writer):
            while data := await reader.read(2**16):
                writer.write(data)

    async def connect(asking, answered):
        answering, asked = await asyncio.open_connection("127.0.0.1", target)
        await asyncio.gather(copy(asking, asked), copy(answering, answered))

    async def serve():
        await (await asyncio.start_server(connect, "127.0.0.1", port)).serve_forever()

    asyncio.run(serve())


def use_prefect(settings):
    """For `Bench.prepare`: Prefect has read the environment long before."""
    _FOR_LIFE.enter_context(temporary_settings(settings))


def _end_with_the_tests():
    multiprocessing.parent_process().join()
    os._exit(1)


async def _serve(make):
    async with make() as server:
        await server.finished()
