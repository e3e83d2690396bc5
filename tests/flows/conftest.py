import pytest

from sentopic.infra.cluster import Cluster

from newsroom import json_lines


@pytest.fixture
def night(run, tmp_path):
    def send(store, records, **options):
        file = tmp_path / f"{len(list(tmp_path.glob('*.jsonl')))}.jsonl"
        file.write_text(json_lines(records))
        return run(file, store, **options)

    return send


@pytest.fixture
def tasks_run_here(prefect_server, monkeypatch):
    """So that a test can reach into them, and many nights stay quick."""
    monkeypatch.setattr(Cluster, "map", lambda _, task, calls, **options: (task.fn(**call) for call in calls))
