import json
import os

import mlflow
import pytest

import sentopic
from sentopic import SentopicError
from sentopic.cli import main
from sentopic.core.model import catalogue
from sentopic.core.model.catalogue import KINDS
from sentopic.infra.locations import filesystem

from newsroom import articles


@pytest.mark.usefixtures("prefect_server")
def test_it_scores_models_side_by_side_records_them_and_leaves_the_store_alone(store, scheduler, tmp_path, capsys):
    before = {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    arguments = ["--store", store, "--scheduler", scheduler, "--label-column", "subject", "--format", "json"]
    pictures = ["--plot", tmp_path / "scores.png", "--maps", tmp_path / "maps.svg"]
    assert (
        main(["evaluate", "--models", "sentence-etm,lsa", "--topics", "1", "auto", *map(str, arguments + pictures)])
        == 0
    )
    rows = json.loads(capsys.readouterr().out)
    assert [(row["model"], row["n_topics"], round(row["ari"], 1), row["perplexity"] is None) for row in rows] == [
        ("sentence-etm", 1, 0, False),
        ("sentence-etm", 3, 1, False),
        ("lsa", 1, 0, True),
        ("lsa", 3, 1, True),
    ]
    assert rows[0]["accuracy"] < 0.5 < 0.95 < rows[1]["accuracy"]
    assert {path: path.stat().st_mtime_ns for path in store.rglob("*")} == before
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")
    assert all(title in (tmp_path / "maps.svg").read_text() for title in ("Your labels", "lsa, 1 topics"))

    client = mlflow.MlflowClient(f"sqlite:///{os.environ['SENTOPIC_HOME']}/mlflow.db")
    runs = client.search_runs([own.experiment_id for own in client.search_experiments()], f"params.store = '{store}'")
    [parent] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert {
        (run.data.params["model"], int(run.data.params["n_topics"])): run.data.metrics["ami"] for run in children
    } == {(row["model"], row["n_topics"]): row["ami"] for row in rows}
    assert {artifact.path for artifact in client.list_artifacts(parent.info.run_id)} == {"evaluate.png", "maps.png"}
    assert [artifact.path for artifact in client.list_artifacts(children[0].info.run_id)] == ["topics.json"]


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
def test_by_default_it_takes_every_installed_model_also_on_s3(first_night, bucket, monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda name: None)
    filesystem(bucket).put(str(first_night[0] / "store"), f"{bucket}/store", recursive=True)
    found = sentopic.evaluate(f"{bucket}/store")
    assert found.scores["model"].to_pylist() == [name for name in KINDS if name not in ("bertopic", "top2vec")]
    assert "ari" not in found.scores.column_names
    assert found.topics.group_by("model").aggregate([("share", "sum")])["share_sum"].to_pylist() == pytest.approx(
        [1] * 9
    )
    assert sum(bool(axes.collections) for axes in found.maps().axes) == 9
    assert [axes.get_title() for axes in found.plot().axes][:2] == ["NPMI", "c_v"]


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
def test_labels_may_be_missing_nested_listed_or_odd_and_must_be_labels(night, tmp_path):
    records = articles(60)
    for record in records[:45]:
        record["meta"] = {"it's": [f"$\\{record['subject']}$ 新闻", "other"]}
    night(store := tmp_path / "store", records, topics=3)
    found = sentopic.evaluate(store, "senclu", label_column="meta.it's")
    assert found.scores.select(["ari", "accuracy"]).to_pylist() == [{"ari": 1, "accuracy": 1}]
    found.maps().savefig(tmp_path / "maps.png")
    for column, cause in [
        ("section", "no field 'section'"),
        ("source_id", "60 different"),
        ("language", "1 different"),
    ]:
        with pytest.raises(SentopicError, match=cause):
            sentopic.evaluate(store, "senclu", label_column=column)
