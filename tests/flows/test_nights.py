"""Nights on a real store: what each one changes, and what it reports."""

import shutil
from datetime import date, timedelta

import mlflow
import pytest

import sentopic
from sentopic import Results
from sentopic.cli import main
from sentopic.core.recency import today
from sentopic.core.tables import PUBLISHED
from sentopic.core.topics import update
from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.verdict import Verdict
from sentopic.flows import plan
from sentopic.infra import dated_sources
from sentopic.infra.locations import create
from sentopic.infra.store import Store
from sentopic.infra.tracking import _run_page

from newsroom import articles, json_lines
from queries import rows, shown_summary

SENTENCES = """SELECT source_id, sentence_index, topic_id, probability, model_version
    FROM sentences JOIN documents USING (doc_id)"""
TWO = ("football", "finance")


def dated(records, day, **fields):
    return [record | {"date": day} | fields for record in records]


@pytest.fixture(scope="module")
def birth(run, tmp_path_factory):
    """Football and finance in January and March, named; then a night that also has medicine."""
    folder = tmp_path_factory.mktemp("birth")
    january, march = dated(articles(30, 0, TWO), "2024-01-10"), dated(articles(30, 30, TWO), "2024-03-10")
    strays = dated(articles(1, 60, ["medicine"]), "2024-01-10") + dated(articles(1, 61, ["medicine"]), "2024-03-10")
    copy, undated = strays[1] | {"id": "copy", "url": None}, articles(1, 62, TWO)[0] | {"date": None}
    (folder / "a.jsonl").write_text(json_lines([*january, *march, *strays, copy, undated]))
    run(folder / "a.jsonl", folder / "store", topics=2)
    sentopic.rename(folder / "store", 0, "  My [own] *name* ")
    before = rows(folder / "store", SENTENCES)
    tonight = dated(articles(10, 100, TWO) + articles(24, 200, ["medicine"]), "2024-03-20")
    (folder / "b.jsonl").write_text(json_lines(tonight))
    return folder / "store", before, run(folder / "b.jsonl", folder / "store")


def topics_by_subject(store):
    query = "SELECT DISTINCT metadata ->> 'subject', topic_id FROM sentences JOIN documents USING (doc_id)"
    return set(rows(store, query))


def test_a_birth_relabels_the_last_30_days_and_says_since_when_its_trend_holds(birth):
    store, before, summary = birth
    assert (list(summary.new_topics), Store(store).head().memory.first_nights) == ([2], {2: 1})
    assert summary.n_sentences_encoded <= 34 * 8
    assert "Relabelled: the articles since 2024-02-19." in "\n".join(summary.lines())
    january = rows(store, f"{SENTENCES} WHERE published_at < '2024-02-01'")
    assert len(january) == 31 * 8
    assert set(january) == set(before) & set(rows(store, SENTENCES))
    assert {row[2] for row in rows(store, f"{SENTENCES} WHERE source_id IN ('0061', 'copy')")} == {2}
    assert rows(store, "SELECT comparable_since FROM topics WHERE topic_id = 2") == [(date(2024, 2, 19),)]
    events = "SELECT topic_id, event FROM topic_events JOIN runs USING (run_id) ORDER BY finished_at, topic_id"
    assert rows(store, events) == [(0, "birth"), (1, "birth"), (0, "renaming"), (2, "birth")]
    assert rows(store, "SELECT DISTINCT round(sum(share), 9) FROM topic_trends GROUP BY day") == [(1,)]


def test_prefect_shows_the_night_and_mlflows_champion_is_the_stores_model(birth, monkeypatch):
    store, _, summary = birth
    for expected in (f"New topics: 2 {summary.new_topics[2]}", "was promoted", "Drift:", r"My \[own\] \*name\*"):
        assert expected in shown_summary(summary.run_id)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", summary.mlflow_location)
    text = articles(1, 900, ["medicine"])[0]["text"]
    assert set(mlflow.pyfunc.load_model(summary.mlflow_model_uri).predict([text])["topic_id"]) == {2}
    assert set(Results(store).model().transform([text])["topic_id"].to_pylist()) == {2}


@pytest.mark.parametrize("how", ["relabel", "refit"])
def test_relabelling_and_a_refit_make_all_history_comparable_and_keep_ids_and_names(
    birth, run, scheduler, tmp_path, how
):
    store = shutil.copytree(birth[0], tmp_path / "store")
    expected = topics_by_subject(store) - {("medicine", 0), ("medicine", 1)}
    if how == "relabel":
        summary = sentopic.relabel(store, scheduler=scheduler)
    else:
        summary = run(birth[0].parent / "b.jsonl", store, refit=True, topics=2)
    assert (summary.n_sentences_encoded, summary.model_version) == (0, 2 if how == "relabel" else 3)
    assert topics_by_subject(store) == expected
    assert rows(store, "SELECT DISTINCT model_version FROM sentences") == [(summary.model_version,)]
    assert rows(store, "SELECT DISTINCT comparable_since, status FROM topics") == [(date(2024, 1, 10), "active")]
    assert rows(store, "SELECT label FROM topics WHERE topic_id = 0") == [("My [own] *name*",)]
    assert not run(birth[0].parent / "b.jsonl", store, topics=2).published


def test_an_ordinary_night_changes_no_sentence_and_reports_what_rose_and_who_fell_silent(night, store):
    before = rows(store, SENTENCES)
    tonight = dated(articles(24, 100, ["finance"]), "2024-03-10", url=None, outlet="Other")
    summary = night(
        store, [*tonight, tonight[0] | {"id": "late", "date": "2023-12-24", "text": "Shares fell. Banks too."}]
    )
    assert (summary.model_version, summary.new_topics, summary.relabelled) == (2, {}, None)
    assert set(before) < set(rows(store, SENTENCES))
    assert rows(store, "SELECT sum(n_sentences)::INT FROM topic_trends WHERE day = '2023-12-24'") == [(2,)]
    [rise] = summary.rising_topics
    assert ("finance", rise.topic_id) in topics_by_subject(store)
    assert (rise.share, rise.usual_share, summary.mix_drift) == pytest.approx((1, 1 / 3, 2 / 3), abs=0.02)
    assert summary.silent_outlets == ["example.org"]

    usual = night(store, dated(articles(12, 200), "2024-03-11") + dated(articles(6, 300), "2024-03-11", outlet="Other"))
    assert (usual.rising_topics, usual.silent_outlets) == ([], [])


@pytest.mark.usefixtures("tasks_run_here")
def test_a_model_that_is_not_promoted_leaves_the_night_to_the_current_one(night, store, monkeypatch):
    monkeypatch.setattr(update, "judge", lambda *_: Verdict(40, -3, 1))
    before = Store(store).head().model.files
    summary = night(store, articles(6, 100))
    assert "not promoted, and the current one labelled the night: log-likelihood -3.00" in "\n".join(summary.lines())
    assert Store(store).head().model.files == before
    assert rows(store, "SELECT model_version, count(DISTINCT doc_id) FROM sentences GROUP BY 1") == [(1, 68)]


@pytest.mark.usefixtures("tasks_run_here")
@pytest.mark.slow
def test_many_nights_leave_few_files_and_every_row_as_it_was(night, store):
    for number in range(9):
        before, [record] = rows(store, SENTENCES), articles(1, 100 + number)
        night(store, [record, record | {"id": f"copy-{number}", "url": None}])
        assert set(before) < set(rows(store, SENTENCES))
    assert len(Store(store).head().shards) == 6
    assert [len(list(store.glob(f"tables/{name}/*"))) for name in ("runs", "source_files")] == [1, 1]

    [record] = articles(1, 100)
    correction = record | {"text": record["text"] + " It was denied.", "updated": "2024-04-01"}
    assert night(store, [correction]).n_corrections == 1
    remembered = Store(store).read(Store(store).head().memory.file).select(["doc_id", "sentence_index"])
    assert len(remembered) == len(remembered.group_by(remembered.column_names).aggregate([]))
    sentopic.relabel(store)
    assert rows(store, "SELECT count(*), sum(n_sentences) = (SELECT count(*) FROM sentences) FROM documents") == [
        (80, True)
    ]
    for table in PUBLISHED:
        mirrored = rows(store, f"FROM '{store}/tables/{table.name}/*.parquet' ORDER BY ALL")
        assert mirrored == rows(store, f"FROM {table.name} ORDER BY ALL")


@pytest.mark.usefixtures("tasks_run_here")
def test_a_night_of_corrections_is_no_news_even_if_one_is_of_a_near_copy(night, store):
    reprint = {"id": "reprint", "text": articles(1, 7)[0]["text"] + " It was denied."}
    assert night(store, [reprint]).n_copies == 1
    summary = night(store, [reprint | {"text": reprint["text"] + " Twice."}])
    assert (summary.n_corrections, summary.verdict, summary.mix_drift) == (1, None, None)


@pytest.mark.usefixtures("tasks_run_here")
def test_a_trend_breaks_where_relabelling_changes_it_though_tonights_model_does_not(night, tmp_path, monkeypatch):
    store = tmp_path / "store"
    assign = TopicModel.assign

    def drifted(model, sentences):
        assigned = assign(model, sentences)
        return assigned.set_column(assigned.column_names.index("topic_id"), "topic_id", [[0] * len(assigned)])

    night(store, dated(articles(30, 0, TWO), "2024-01-10"), topics=2)
    with monkeypatch.context() as patch:
        patch.setattr(TopicModel, "assign", drifted)
        night(store, dated(articles(20, 30, TWO), "2024-03-10"))
    assert night(store, dated(articles(24, 200, ["medicine"]), "2024-03-20")).new_topics
    assert rows(store, "SELECT DISTINCT comparable_since FROM topics") == [(date(2024, 2, 19),)]


@pytest.mark.slow
def test_a_dated_source_catches_up_on_missed_nights(run, store, tmp_path, monkeypatch):
    def write(days):
        create(f"{tmp_path}/in/{today() - timedelta(days)}/a.jsonl", json_lines(articles(1, 100 + days)).encode())

    def run_on(days):
        for module in (plan, dated_sources):
            monkeypatch.setattr(module, "today", lambda: today() - timedelta(days))
        return run(f"{tmp_path}/in/{{date}}", store, look_back=2).n_documents_added

    write(5)
    assert run(f"{tmp_path}/in", store).n_documents_added == 1
    for days in (3, 2, -4, -10):
        write(days)
    assert run_on(-10) == 3
    for days in (-7, -8, -15, -20):
        write(days)
    assert run_on(-20) == 3


def test_a_topic_is_renamed_from_the_command_line(store, capsys):
    assert main(["topics", "rename", "1", "Oil prices", "--store", str(store)]) == 0
    assert "Oil prices" in capsys.readouterr().out
    assert rows(store, f"SELECT topic_id FROM '{store}/tables/topics/*.parquet' WHERE label = 'Oil prices'") == [(1,)]
    assert main(["topics", "rename", "Oil", "--store", str(store)]) == 1


def test_the_link_to_mlflow_has_no_credentials():
    assert _run_page("https://me:hunter2@host:5/ml/?token=x", "1", "r") == "https://host:5/ml/#/experiments/1/runs/r"
    assert _run_page("postgresql://me:hunter2@host/db", "1", "r") is None
