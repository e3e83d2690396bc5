import os
from pathlib import Path

import pytest

from sentopic import Results, SentopicError
from sentopic.flows.run import run_flow

from newsroom import articles, json_lines
from processes import command


@pytest.mark.usefixtures("prefect_server")
def test_the_deployment_registers_and_runs_on_a_prefect_worker(scheduler, store, tmp_path):
    (tmp_path / "a.jsonl").write_text(json_lines(articles(2, start=100)))
    environment = os.environ | {"SENTOPIC_SOURCE": str(tmp_path / "a.jsonl"), "SENTOPIC_STORE": str(store)}
    for folder, *arguments in [
        (tmp_path, "work-pool", "create", "sentopic", "--type", "process"),
        (Path(__file__).parents[2], "--no-prompt", "deploy", "--all"),
        (tmp_path, "deployment", "run", "sentopic/nightly", "--param", f"scheduler={scheduler}"),
        (tmp_path, "worker", "start", "--pool", "sentopic", "--run-once"),
    ]:
        result = command("prefect", *arguments, cwd=folder, env=environment)
        assert result.returncode == 0, result.stdout + result.stderr
    assert len(Results(store).sql("FROM documents")) == 64, result.stdout + result.stderr


@pytest.mark.usefixtures("prefect_server")
def test_a_relative_store_is_refused_because_it_would_vanish(tmp_path):
    with pytest.raises(SentopicError, match="'out' is a relative path"):
        run_flow([str(tmp_path)], "out")
