"""An archive in slices: a sample first, then newest first, with nights in between."""

from collections import Counter
from datetime import date, datetime, timedelta

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sentopic
from sentopic import SentopicError
from sentopic.core.digest import digest
from sentopic.core.records.slices import Slicing
from sentopic.flows.stages import Stages
from sentopic.infra.store import Store

from newsroom import articles, json_lines
from queries import assert_consistent, rows

pytestmark = pytest.mark.slow
SUBJECTS = "SELECT DISTINCT metadata ->> 'subject', topic_id FROM sentences JOIN documents USING (doc_id)"


@pytest.fixture
def archive(tmp_path):
    """One file of three years, each with a subject of its own, and a bad record."""
    years = {2020: "football", 2021: "finance", 2022: "medicine"}
    records = [
        record | {"date": f"{year}-{number % 12 + 1:02d}-01"}
        for year, subject in years.items()
        for number, record in enumerate(articles(36, year * 100, [subject]))
    ]
    (tmp_path / "archive").mkdir()
    (tmp_path / "archive/all.jsonl").write_text(json_lines(records) + "{broken\n")
    return tmp_path / "archive"


@pytest.mark.usefixtures("tasks_run_here")
def test_it_fits_on_all_dates_publishes_newest_first_and_resumes_after_a_night(archive, tmp_path, monkeypatch):
    store, publish = tmp_path / "store", Stages.publish

    def fail_in_the_third(self, draft, *arguments):
        assert draft.number < 3, "interrupted"
        return publish(self, draft, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Stages, "publish", fail_in_the_third)
        with pytest.raises(AssertionError, match="interrupted"):
            sentopic.backfill(archive, store, slice_size=30, topics=3)
    by_year = dict(rows(store, "SELECT year(published_at), count(*) FROM documents GROUP BY 1"))
    assert by_year[2022] == 36
    assert 0 < by_year[2020] < 18
    assert sentopic.status(store).n_articles_to_backfill == 108 - sum(by_year.values())

    (archive / "tonight.jsonl").write_text(json_lines(articles(3)))
    assert sentopic.run(archive, store).n_documents_added == 3
    summary = sentopic.backfill(archive, store, slice_size=30, topics=3)
    assert summary.n_documents_added == 108 - sum(by_year.values())
    assert rows(store, "SELECT n_sentences_encoded FROM runs ORDER BY finished_at")[3] == (0,)
    assert rows(store, "SELECT sum(n_records_read), sum(n_rejects), count(DISTINCT run_id) - count(*) FROM runs") == [
        (112, 1, 0)
    ]
    assert len(rows(store, SUBJECTS)) == 3
    assert not sentopic.backfill(archive, store).published
    assert_consistent(store)


def test_a_larger_archive_refits_a_store_and_its_topics_keep_their_ids(archive, night, scheduler, tmp_path):
    night(store := tmp_path / "store", articles(12, subjects=["football", "finance"]), topics=2)
    sentopic.rename(store, 0, "Mine")
    before = set(rows(store, SUBJECTS))
    summary = sentopic.backfill(archive, store, slice_size=60, topics=3, scheduler=scheduler)
    assert (summary.n_documents_added, list(summary.new_topics)) == (108, [2])
    assert set(rows(store, SUBJECTS)) == before | {("medicine", 2)}
    assert Store(store).head().model.registry.topics[0].label == "Mine"


@pytest.mark.usefixtures("tasks_run_here")
def test_a_smaller_archive_leaves_the_model_alone(store, tmp_path):
    (tmp_path / "few.jsonl").write_text(json_lines(articles(5, start=100)))
    summary = sentopic.backfill(tmp_path / "few.jsonl", store)
    assert (summary.n_documents_added, summary.model_version) == (5, 1)
    with pytest.raises(SentopicError, match="reads every day"):
        sentopic.backfill(tmp_path / "{date}", store)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=200), st.integers(1, 60))
def test_every_article_has_a_slice_and_later_slices_are_older(ages, size):
    days = [date(2024, 1, 1) - timedelta(age) for age in ages]
    times = pa.array([datetime(day.year, day.month, day.day, 23) for day in days], pa.timestamp("us", "UTC"))
    table = pa.table({"text_hash": list(map(digest, range(len(ages)))), "published_at": times, "file_time": times})
    slicing = Slicing.of(Counter(days), size)
    for day, number in zip(days, slicing.numbers(table), strict=True):
        assert number == 0 or [*slicing.last_days, date.min][number] < day <= slicing.last_days[number - 1]
