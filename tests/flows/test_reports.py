"""Each run's report in MLflow."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import mlflow
import pytest

import sentopic
from sentopic.flows import record
from sentopic.infra import logged_reports
from sentopic.infra.logged_reports import LoggedReports

from made_up import contents_of
from newsroom import articles, json_lines
from queries import rows, shown_summary

SECRET = "Quixby took the zloty"


def file_of(summary):
    return Path(unquote(urlsplit(summary.report_url).path))


def fail(*_):
    raise ConnectionError("http://me:hunter2@mlflow")


def test_a_run_logs_its_report_and_both_summaries_say_where(first_night):
    folder, summary = first_night
    [(run_id,)] = rows(folder / "store", "SELECT mlflow_run_id FROM runs")
    assert "report.html" in [file.path for file in mlflow.MlflowClient(summary.mlflow_location).list_artifacts(run_id)]
    assert contents_of(file_of(summary).read_bytes())["facts"]["run_id"] == summary.run_id
    assert f"Report: {summary.report_url}" in summary.lines()
    assert f"[The report](<{summary.report_url}>)" in shown_summary(summary.run_id)


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
def test_only_the_last_reports_stay_and_none_quotes_a_forgotten_article(night, store, monkeypatch, caplog):
    monkeypatch.setattr(logged_reports, "KEPT", 2)
    [retracted] = articles(1, start=100)
    first = night(store, [retracted | {"text": f"{retracted['text']} {SECRET}."}])
    folder = file_of(first).parents[2]

    def quoting():
        return [SECRET in path.read_text() for path in folder.glob("*/artifacts/report.html")]

    _, third = (night(store, articles(1, start=number)) for number in (101, 102))
    assert (file_of(first).exists(), quoting()) == (False, [True, True])
    mlflow.MlflowClient(third.mlflow_location).delete_run(file_of(third).parents[1].name)
    sentopic.forget(store, "0100")
    assert quoting() == [False]
    assert "MLflow" not in caplog.text


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
def test_a_removal_that_fails_is_told_and_made_good_even_by_a_run_without_a_report(night, store, monkeypatch, caplog):
    quoting = file_of(night(store, articles(1, start=100)))
    with monkeypatch.context() as patch:
        patch.setattr(LoggedReports, "__init__", fail)
        assert sentopic.forget(store, "0100").published
    assert "may quote forgotten articles" in caplog.text
    assert quoting.exists()

    monkeypatch.setattr(record, "report_page", fail)
    summary = night(store, articles(1, start=101))
    assert (summary.report_url, bool(summary.mlflow_model_uri), quoting.exists()) == (None, True, False)
    assert "The report could not be logged" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.slow
@pytest.mark.usefixtures("tasks_run_here")
def test_a_backfill_makes_one_report_of_all_its_slices(tmp_path, monkeypatch):
    (tmp_path / "news.jsonl").write_text(json_lines(articles(60)))
    made, make = [], record.report_page
    monkeypatch.setattr(record, "report_page", lambda snapshot: made.append(snapshot) or make(snapshot))
    summary = sentopic.backfill(tmp_path / "news.jsonl", tmp_path / "store", topics=3, slice_size=30)
    assert [snapshot.manifest.number > 1 for snapshot in made] == [True]
    assert contents_of(file_of(summary).read_bytes())["facts"]["n_documents"] == 60
