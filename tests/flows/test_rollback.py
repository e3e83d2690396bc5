"""Going back to an earlier run, and what `status` says on the way."""

import json
from datetime import UTC, datetime, timedelta

import mlflow
import pytest

import sentopic
from sentopic import SentopicError
from sentopic.cli import main
from sentopic.infra import status
from sentopic.infra.store import Store

from newsroom import articles
from queries import assert_consistent, rows, snapshot

pytestmark = pytest.mark.usefixtures("tasks_run_here")
HISTORY = ("runs", "topic_events")


def test_a_rollback_restores_every_table_and_reuses_no_id_or_version(night, tmp_path):
    store, medicine = tmp_path / "store", articles(24, 200, ["medicine"])
    first = night(store, articles(60, 0, ["football", "finance"]), topics=2)
    before = snapshot(store, but=HISTORY)
    assert list((second := night(store, medicine)).new_topics) == [2]
    sentopic.rename(store, 0, "Mine")
    after = snapshot(store, but=HISTORY)

    summary = sentopic.rollback(store, first.run_id[:8])
    assert (summary.n_documents_removed, summary.model_version, list(summary.retired_topics)) == (24, 1, [2])
    assert snapshot(store, but=[*HISTORY, "topics", "topic_words"]).items() <= before.items()
    assert rows(store, "FROM topics WHERE status != 'retired' ORDER BY ALL") == before["topics"]
    with pytest.raises(SentopicError, match="last run was a rollback"):
        sentopic.rollback(store)

    again = sentopic.run(tmp_path / "1.jsonl", store)
    assert (list(again.new_topics), again.model_version, again.n_sentences_encoded) == ([3], 3, 0)
    assert sentopic.rollback(store).model_version == 1
    [(renaming,)] = rows(store, "SELECT run_id FROM runs WHERE action = 'rename'")
    assert sentopic.rollback(store, renaming).n_documents_removed == -24
    assert snapshot(store, but=[*HISTORY, "topics", "topic_words"]).items() <= after.items()
    events = "SELECT event FROM topic_events JOIN runs USING (run_id) WHERE topic_id = 2 ORDER BY finished_at"
    assert rows(store, events) == [("birth",), ("retirement",), ("return",)]
    assert rows(store, f"SELECT action FROM runs WHERE run_id = '{second.run_id}'") == [("run",)]
    assert_consistent(store)


def test_mlflows_champion_goes_back_too(night, store):
    def champion(summary):
        client = mlflow.MlflowClient(summary.mlflow_location, summary.mlflow_location)
        return client.get_model_version_by_alias(*summary.mlflow_model_uri.removeprefix("models:/").split("@")).version

    first, second = (champion(night(store, articles(3, start=start))) for start in (100, 200))
    assert champion(sentopic.rollback(store)) == first != second


def test_a_rollback_that_cannot_be_done_changes_nothing(night, store):
    with pytest.raises(SentopicError, match="only one run"):
        sentopic.rollback(store)
    weights = Store(store).head().model.files["weights.safetensors"]
    night(store, articles(3, start=100))
    (store / weights.path).write_bytes(bytes(weights.size))
    with pytest.raises(SentopicError, match=f"{weights.path} is damaged"):
        sentopic.rollback(store)
    (store / weights.path).unlink()  # as the clean-up does in time
    with pytest.raises(SentopicError, match="No run has an id that starts with 'zz'"):
        sentopic.rollback(store, "zz")
    with pytest.raises(SentopicError, match=f"{weights.path} is missing"):
        sentopic.rollback(store)
    assert Store(store).head().number == 2


def test_only_new_articles_make_a_store_fresh(night, store, monkeypatch, capsys):
    fed_at = sentopic.status(store).fed_at
    night(store, articles(3, start=100))
    assert sentopic.status(store).fed_at > fed_at
    sentopic.rollback(store)
    sentopic.rename(store, 0, "Mine")
    night(store, articles(3))  # repeats

    class Later(datetime):
        now = staticmethod(lambda _: fed_at.astimezone(UTC) + timedelta(hours=27))

    monkeypatch.setattr(status, "datetime", Later)
    assert main(["status", "--store", str(store), "--max-age", "2d"]) == 0
    assert "27.0 h ago" in capsys.readouterr().out
    assert main(["status", "--store", str(store), "--json", "--max-age", "26h"]) == 1
    report, complaint = capsys.readouterr()
    assert (json.loads(report)["n_documents"], "stale" in complaint) == (62, True)
    assert [run["action"] for run in json.loads(report)["runs"]] == ["run", "rename", "rollback", "run", "run"]
    assert main(["status", "--store", str(store), "--max-age", "26"]) == 1
    assert "no duration" in capsys.readouterr().err
