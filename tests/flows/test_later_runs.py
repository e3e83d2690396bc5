"""Runs on a store that already has a model, and runs that go wrong."""

import gzip
import shutil

import pytest

from sentopic import Results, SentopicError
from sentopic.flows.stages import Stages
from sentopic.infra.locations import create, filesystem
from sentopic.infra.store import Store

from newsroom import articles, json_lines
from processes import free_port
from queries import rows, snapshot


def write(path, records):
    path.write_text(json_lines(records))
    return path


@pytest.mark.slow
def test_only_new_articles_are_encoded(run, location):
    source, store = f"{location}/in", f"{location}/in/it's [a] year=2024"
    first = json_lines(articles(30)) + "{broken\n"
    create(f"{source}/a.jsonl", first.encode())
    run(source, store, topics=3)
    before = snapshot(store)

    again = run(source, store, topics=3)
    assert (again.published, again.n_sentences_encoded) == (False, 0)
    assert snapshot(store) == before

    filesystem(source).pipe_file(f"{source}/a.jsonl", (first + json_lines(articles(1, start=30))).encode())
    appended = run(source, store)
    assert (appended.n_documents_added, appended.n_sentences_encoded) == (1, 8)
    assert (appended.n_repeats, appended.n_rejects) == (31, 0)

    copy = articles(1)[0] | {"id": "wire"}
    create(f"{source}/b.jsonl.gz", gzip.compress(json_lines([*articles(2, start=31), copy]).encode()))
    added = run(source, store)
    assert (added.n_records_read, added.n_copies, added.n_sentences_encoded) == (3, 1, 16)

    after = snapshot(store)
    assert set(before["sentences"]) < set(after["sentences"])
    assert (len(after["sentences"]), len(after["rejects"]), len(after["runs"])) == (34 * 8, 1, 3)
    pairs = "SELECT DISTINCT metadata, topic_id FROM sentences JOIN documents USING (doc_id)"
    assert len(rows(store, pairs)) == 3
    assert len(Store(store).sizes("tables/topics")) == 1
    assert not filesystem(store).find(f"{store}/staging")


def test_a_moved_file_and_an_empty_night_add_nothing(run, first_night, store, tmp_path):
    before = snapshot(store)
    (tmp_path / "empty").mkdir()
    assert not run(tmp_path / "empty", store).published
    moved = run(shutil.copy(first_night[0] / "news.jsonl", tmp_path), store)
    assert (moved.n_documents_added, moved.n_sentences_encoded) == (0, 0)
    assert all(snapshot(store)[name] == before[name] for name in ("documents", "sentences", "topics", "topic_trends"))


def test_a_refit_encodes_nothing_and_keeps_ids(run, first_night, store):
    source, topics = first_night[0] / "news.jsonl", "SELECT doc_id, sentence_index, topic_id FROM sentences"
    before, reader = sorted(rows(store, f"{topics} WHERE NOT is_boilerplate")), Results(store)
    summary = run(source, store, refit=True, seed=5, model="sentence-etm-paper")
    assert (summary.n_sentences_encoded, summary.model_version) == (0, 2)
    assert sorted(rows(store, f"{topics} WHERE NOT is_boilerplate")) == before
    assert rows(store, "SELECT DISTINCT model_version FROM sentences") == [(2,)]
    assert reader.sql("SELECT DISTINCT model_version FROM sentences")[0].to_pylist() == [1]

    run(source, store, refit=True, topics=2)
    assert rows(store, "SELECT status, n_sentences FROM topics WHERE status != 'active'") == [("retired", 0)]
    assert rows(store, "SELECT event FROM topic_events WHERE other_topic_id NOT NULL") == [("retirement",)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topics": 4}, "--topics 3.*--refit"),
        ({"model": "sentence-etm-paper"}, "--refit"),
        ({"encoder": "all-mpnet-base-v2"}, "not be comparable"),
        ({"text_column": "subject"}, "already stored, read with 'text'"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_refused(run, first_night, store, options, message):
    with pytest.raises(SentopicError, match=message):
        run(first_night[0] / "news.jsonl", store, **options)


def test_an_unreadable_file_fails_the_run_once_and_costs_no_other(run, store, tmp_path):
    good = write(tmp_path / "good.jsonl", articles(1, start=100))
    odd = write(tmp_path / "odd.jsonl", [{"prose": ["The striker scored. Twice.", ""]}])
    with pytest.raises(SentopicError, match=r"odd.jsonl: it has no text column.*'prose'.*--text-column"):
        run([good, odd], store)
    assert rows(store, "SELECT count(*) FROM documents") == [(63,)]
    assert rows(store, "SELECT source_file FROM rejects WHERE record IS NULL") == [(str(odd),)]
    assert not run([good, odd], store).published

    assert run(odd, store, text_column="prose").n_documents_added == 1
    assert rows(store, "SELECT n_sentences FROM documents WHERE source_id IS NULL") == [(2,)]
    assert not run([good, odd], store).published


@pytest.mark.slow
def test_a_column_named_for_one_source_does_not_change_how_another_is_read(run, store, tmp_path):
    records = [record | {"summary": "In brief."} for record in articles(3, start=100)]
    run(write(tmp_path / "a.jsonl", records[:2]), store)
    run(write(tmp_path / "b.jsonl", [{"summary": "The bank cut rates."}]), store, text_column="summary")
    grown = run(write(tmp_path / "a.jsonl", records), store)
    assert (grown.n_repeats, grown.n_documents_added, grown.n_sentences_encoded) == (2, 1, 8)
    assert run(write(tmp_path / "moved.jsonl", records), store).n_documents_added == 0


@pytest.mark.parametrize(
    ("records", "message"),
    [([{"text": ""}], r"no usable article: no text \(1\)"), ([{"text": "Markets fell."}], "more topics")],
)
def test_a_first_run_that_cannot_succeed_publishes_nothing(run, tmp_path, records, message):
    with pytest.raises(SentopicError, match=message):
        run(write(tmp_path / "a.jsonl", records), tmp_path / "store", topics=2)
    assert Store(tmp_path / "store").head() is None


def test_a_crash_before_the_commit_shows_nothing_and_loses_nothing(run, store, tmp_path, monkeypatch):
    source, before = write(tmp_path / "a.jsonl", articles(3, start=100)), snapshot(store)
    with monkeypatch.context() as patch:
        patch.setattr(Stages, "publish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(source, store)
    assert snapshot(store) == before
    summary = run(source, store)
    assert (summary.n_documents_added, summary.n_sentences_encoded) == (3, 0)


def test_the_loser_of_a_race_builds_on_the_winner(run, store, tmp_path, monkeypatch):
    ours, theirs = (write(tmp_path / f"{start}.jsonl", articles(3, start=start)) for start in (100, 200))
    publish = Stages.publish

    def overtaken(*arguments):
        monkeypatch.undo()
        run(theirs, store)
        return publish(*arguments)

    monkeypatch.setattr(Stages, "publish", overtaken)
    run(ours, store)
    assert rows(store, "SELECT count(*), count(DISTINCT doc_id) FROM documents") == [(68, 68)]
    assert rows(store, "SELECT n_sentences_encoded FROM runs ORDER BY finished_at")[1:] == [(24,), (0,)]


@pytest.mark.slow
def test_losing_mlflow_loses_no_result_and_leaks_no_password(run, store, tmp_path, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@127.0.0.1:{free_port()}")
        summary = run(write(tmp_path / "a.jsonl", articles(1, start=100)), store)
    assert (summary.n_documents_added, summary.mlflow_model_uri) == (1, None)
    assert "MLflow failed" in caplog.text
    assert "hunter2" not in caplog.text
    assert run(write(tmp_path / "b.jsonl", articles(1, start=101)), store).mlflow_model_uri
