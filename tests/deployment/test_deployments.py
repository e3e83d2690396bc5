"""`prefect deploy --all` in a clone, and a run of each deployment on a Prefect worker."""

import os
from pathlib import Path

import pytest

from sentopic import Results

from databases import assert_holds
from newsroom import articles, json_lines
from processes import command, program, running
from served import Prefect

NAMES = {
    "nightly",
    "backfill",
    "refit",
    "relabel",
    "reencode",
    "sweep",
    "evaluate",
    "rollback",
    "verify",
    "forget",
    "load",
}


@pytest.fixture
def prefect(prefect_server):
    command("prefect", "work-pool", "create", "sentopic", "--type", "process", "--overwrite")
    return Prefect(os.environ["PREFECT_API_URL"].removesuffix("/api"))


def deploy(**variables):
    result = command(
        "prefect", "--no-prompt", "deploy", "--all", cwd=Path(__file__).parents[2], env=os.environ | variables
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_nights_are_scheduled_only_while_they_have_sources_and_a_store(prefect):
    deploy(
        SENTOPIC_SOURCE="s3://news/incoming/{date:%Y/%m/%d}", SENTOPIC_STORE="s3://news/topics", SENTOPIC_LOAD="true"
    )
    deployments = prefect.deployments()
    assert {name for name, deployment in deployments.items() if deployment["schedules"]} == {"nightly"}
    [night] = deployments["nightly"]["schedules"]
    assert (night["active"], night["schedule"]["cron"]) == (True, "0 2 * * *")
    assert deployments["nightly"]["global_concurrency_limit"]["limit"] == 1
    assert deployments["backfill"]["parameters"]["sources"] == ["s3://news/incoming"]
    assert deployments["nightly"]["parameters"]["load"] is True

    deploy()
    nightly = prefect.deployments()["nightly"]
    assert [night["active"] for night in nightly["schedules"]] == [False]
    assert not nightly["parameters"].keys() & {"sources", "store"}
    assert nightly["parameters"]["load"] is False


def test_every_deployment_runs_on_a_worker(prefect, scheduler, store, tmp_path):
    news, archive = tmp_path / "news.jsonl", tmp_path / "archive.jsonl"
    news.write_text(json_lines(articles(2, start=100)))
    archive.write_text(json_lines(articles(3, start=200)))
    deploy(SENTOPIC_SOURCE=str(news), SENTOPIC_STORE=str(store), SENTOPIC_SCHEDULER=scheduler, SENTOPIC_LOAD="true")
    prefect.request("POST", f"deployments/{prefect.deployments()['nightly']['id']}/pause_deployment")  # it may be 02:00
    steps = [  # with the numbers of articles and of published runs after each
        ("nightly", {}, 64, 2),
        ("rollback", {}, 62, 3),
        ("backfill", {"sources": [str(archive)]}, 65, 4),
        ("forget", {"articles": ["mixed"]}, 64, 5),
        ("refit", {"settings": {"topics": 4}}, 64, 6),
        ("relabel", {}, 64, 7),
        ("reencode", {}, 64, 7),
        ("verify", {}, 64, 7),
        ("sweep", {"topics": [2]}, 64, 7),
        ("evaluate", {"models": ["lsa", "senclu"], "label_column": "subject"}, 64, 7),
        ("load", {}, 64, 7),
    ]
    assert {name for name, *_ in steps} == prefect.deployments().keys() == NAMES

    database, loading = tmp_path / "news.duckdb", NAMES - {"verify", "sweep", "evaluate"}
    variables = "PREFECT_WORKER_QUERY_SECONDS=1", f"SENTOPIC_DATABASE_URL={database}"
    worker = ["env", *variables, program("prefect"), "worker", "start", "--pool", "sentopic"]
    with running(tmp_path, *worker):
        for name, parameters, *expected in steps:
            run_id = prefect.start(name, **parameters).raise_for_status().json()["id"]
            assert prefect.outcome(run_id) == ("Completed", None), name
            assert [len(Results(store).sql(f"FROM {table}")) for table in ("documents", "runs")] == expected, name
            keys = {artifact["key"] for artifact in prefect.find("artifacts", flow_runs={"id": {"any_": [run_id]}})}
            shown = {"sentopic-progress", f"sentopic-{name}" if name in ("sweep", "evaluate") else "sentopic-summary"}
            assert keys - {"sentopic-load"} == (set() if name == "load" else shown), name
            assert ("sentopic-load" in keys) == (name in loading), name
            if name in loading:
                assert_holds(database, store)
