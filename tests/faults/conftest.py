import shutil

import pytest
from rig.bench import Bench, warm_up

from newsroom import articles, json_lines


@pytest.fixture(scope="session")
def warm_parent():
    warm_up()


@pytest.fixture(scope="session")
def jobs(warm_parent, prefect_server, tmp_path_factory):
    """A first run, and a night with new articles, a correction, a copy and a reject."""
    folder = tmp_path_factory.mktemp("undisturbed")
    old = articles(24)
    corrected = old[0] | {"text": old[0]["text"] + " The referee denied it."}
    (folder / "first.jsonl").write_text(json_lines([*old, old[1] | {"id": "wire"}]))
    (folder / "night.jsonl").write_text(json_lines([*articles(18, start=100), corrected, old[2] | {"id": "copy"}, {}]))

    with Bench(folder, folder / "store").open() as bench:
        return bench.rehearse("run", folder / "first.jsonl", "--topics", 3), bench.rehearse(
            "run", folder / "night.jsonl"
        )


@pytest.fixture
def rival(bench, tmp_path_factory):
    """Other processes, around the same store."""
    with Bench(tmp_path_factory.mktemp("rival"), bench.store).open() as rival:
        yield rival


@pytest.fixture
def bench(jobs, tmp_path):
    with Bench(tmp_path, tmp_path / "store").open() as bench:
        yield bench


@pytest.fixture
def first(jobs):
    return jobs[0]


@pytest.fixture
def night(jobs, bench):
    """Puts the first run in the bench's store."""
    shutil.copytree(jobs[0].store, bench.store)
    return jobs[1]
