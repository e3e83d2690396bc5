import os
import shutil
import sys
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

import sentopic
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.locations import filesystem

import newsroom
from processes import free_port, program, running

# Set before any library reads them, and inherited by every server and worker. No test sees a user's services.
HOME = Path(tempfile.mkdtemp(prefix="sentopic-tests-"))
S3_PORT, PREFECT_PORT = free_port(), free_port()
for name in list(os.environ):
    if name.startswith(("AWS_", "PREFECT_", "MLFLOW_", "SENTOPIC_", "DASK_")):
        del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="dummy-key",
    AWS_SECRET_ACCESS_KEY="dummy-secret",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL=f"http://127.0.0.1:{S3_PORT}",
    PREFECT_API_URL=f"http://127.0.0.1:{PREFECT_PORT}/api",
    PREFECT_HOME=str(HOME / "prefect"),
    SENTOPIC_HOME=str(HOME / "sentopic"),
)
disable_telemetry()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with running(tmp_path_factory.mktemp("s3"), program("moto_server"), "-H", "127.0.0.1", "-p", S3_PORT, port=S3_PORT):
        yield


@pytest.fixture
def bucket(s3_server):
    address = f"s3://test-{uuid.uuid4().hex}"
    filesystem(address).mkdir(address)
    return address


@pytest.fixture(params=["local", "s3"])
def location(request, tmp_path):
    return str(tmp_path) if request.param == "local" else request.getfixturevalue("bucket")


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    server = ["-m", "uvicorn", "--factory", "prefect.server.api.server:create_app", "--host", "127.0.0.1"]
    with running(
        tmp_path_factory.mktemp("prefect"), sys.executable, *server, "--port", PREFECT_PORT, port=PREFECT_PORT
    ):
        yield
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        APILogWorker.drain_all()
        EventsWorker.drain_all()


@pytest.fixture(scope="session")
def scheduler(tmp_path_factory):
    """Two workers in processes and folders of their own. One claims a GPU, to show where such tasks go."""
    from distributed import Client

    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("scheduler")
        stack.enter_context(running(folder, program("dask"), "scheduler", *loopback, "--port", port, port=port))
        for name, resources in {"cpu": [], "gpu": ["--resources", "GPU=1"]}.items():
            worker = ["worker", address, *loopback, "--name", name, "--nthreads", 1, "--memory-limit", 0, *resources]
            stack.enter_context(running(tmp_path_factory.mktemp("worker"), program("dask"), *worker))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=180)
        yield address


@pytest.fixture(scope="session")
def run(prefect_server, scheduler):
    return lambda sources, store, **options: sentopic.run(sources, store, scheduler=scheduler, **options)


@pytest.fixture(scope="session")
def first_night(run, tmp_path_factory):
    """A store that tests only read: 60 articles, a copy, an undated and mixed one, a repeat and two rejects."""
    import random

    folder = tmp_path_factory.mktemp("first-night")
    rng = random.Random(0)
    records = newsroom.articles(60)
    for record in records[:20]:
        record["text"] += "\n\nSubscribe to our newsletter."
    mixed = f"{newsroom.story('football', rng, 6)} {newsroom.story('finance', rng, 4)}"
    records += [
        records[0] | {"id": "copy", "date": "2024-03-09"},
        {"id": "mixed", "text": mixed, "title": "=1+1 [bold]"},
        records[1],
        {"id": "blank", "text": " "},
    ]
    (folder / "news.jsonl").write_text(newsroom.json_lines(records) + "{broken\n")
    summary = run(folder / "news.jsonl", folder / "store", topics=3)
    return folder, summary


@pytest.fixture
def store(first_night, tmp_path):
    """A copy of the first night's store, for tests that change it."""
    return shutil.copytree(first_night[0] / "store", tmp_path / "store")
