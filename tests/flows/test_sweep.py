import json
import os

import mlflow
import pytest

import sentopic
from sentopic.cli import main

from newsroom import articles_with_filler, json_lines


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.usefixtures("prefect_server")
def test_a_sweep_scores_each_number_records_it_and_leaves_the_store_alone(store, scheduler, tmp_path, capsys):
    before, plot = files_in(store), tmp_path / "sweep.png"
    arguments = ["--store", str(store), "--scheduler", scheduler, "--plot", str(plot), "--format", "json"]
    assert main(["sweep", "--topics", "9,1", "auto", *arguments]) == 0
    one, three, nine = rows = json.loads(capsys.readouterr().out)
    assert [(row["n_topics"], row["is_auto"]) for row in rows] == [(1, False), (3, True), (9, False)]
    assert three["perplexity"] < 0.6 * one["perplexity"]
    assert three["npmi"] > one["npmi"]
    assert three["c_v"] > one["c_v"]
    assert three["diversity"] > nine["diversity"]
    assert three["steadiness"] == 1 > nine["steadiness"]
    assert files_in(store) == before
    assert plot.read_bytes().startswith(b"\x89PNG")

    client = mlflow.MlflowClient(f"sqlite:///{os.environ['SENTOPIC_HOME']}/mlflow.db")
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(experiments, f"params.store = '{store}'")
    [parent] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert {int(run.data.params["n_topics"]): run.data.metrics["c_v"] for run in children} == {
        row["n_topics"]: row["c_v"] for row in rows
    }
    assert [artifact.path for artifact in client.list_artifacts(parent.info.run_id)] == ["sweep.png"]


@pytest.mark.slow
def test_a_sweep_of_headlines_on_s3_has_no_perplexity(run, scheduler, bucket, tmp_path):
    headlines = [{"text": article["text"].partition(".")[0]} for article in articles_with_filler(40)]
    (tmp_path / "a.jsonl").write_text(json_lines(headlines))
    run(tmp_path / "a.jsonl", bucket, topics=2)
    scores = sentopic.sweep(bucket, scheduler=scheduler).to_pydict()
    assert (scores["n_topics"], scores["perplexity"], scores["n_held_out"]) == ([1, 2, 4], [None] * 3, [0] * 3)
    with pytest.raises(sentopic.SentopicError, match="at most 20 topics"):
        sentopic.sweep(bucket, [2, 500], scheduler=scheduler)


def test_a_store_lists_its_background_last(run, tmp_path, capsys):
    (tmp_path / "a.jsonl").write_text(json_lines(articles_with_filler(90)))
    run(tmp_path / "a.jsonl", tmp_path / "store", topics=4)
    main(["topics", "--store", str(tmp_path / "store")])
    listed = [line for line in capsys.readouterr().out.splitlines()[2:] if line[:5].strip()]
    assert ["(background)" in line for line in listed] == [False, False, False, True]
