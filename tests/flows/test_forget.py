"""A retracted article leaves every file, and nothing brings it back."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sentopic
from sentopic import SentopicError
from sentopic.flows.stages import Stages
from sentopic.infra import curation
from sentopic.infra.locations import create, filesystem
from sentopic.infra.store import Store
from sentopic.tasks import train

from newsroom import articles, json_lines
from queries import assert_consistent, rows

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("tasks_run_here")]
SECRET = "Quixby took the zloty"


def retracted(number=100):
    [record] = articles(1, start=number)
    return record | {"text": f"{record['text']} {SECRET}."}


def files_with_the_secret(store, secret=SECRET):
    files = filesystem(str(store))
    tables = {
        path: pq.read_table(pa.BufferReader(files.cat_file(path))) for path in files.glob(f"{store}/**/*.parquet")
    }
    return [path for path, table in tables.items() if repr(secret)[1:-1] in str(table.to_pydict())]


def forget_before(monkeypatch, owner, name, store):
    function = getattr(owner, name)

    def overtaken(*arguments):
        monkeypatch.setattr(owner, name, function)
        sentopic.forget(store, "0100")
        return function(*arguments)

    monkeypatch.setattr(owner, name, overtaken)


def sources(store):
    return {source_id for (source_id,) in rows(store, "SELECT source_id FROM documents")}


def test_it_leaves_the_examples_and_a_merge_that_it_overtakes(store, night, monkeypatch):
    night(store, [retracted()])
    sentopic.track(store, "Quixby")
    [(first, quoted)] = rows(store, "SELECT doc_id, text FROM topic_examples WHERE rank = 1 AND topic_id = 0")
    sentopic.forget(store, first)
    assert files_with_the_secret(store, quoted) == []
    sentopic.rollback(store)
    assert_consistent(store)

    forget_before(monkeypatch, curation, "publish", store)
    sentopic.merge(store, 0, 1, 2)
    assert files_with_the_secret(store) == rows(store, "FROM mentions") == []
    assert rows(store, "SELECT DISTINCT topic_id FROM sentences") == [(0,)]


def test_it_leaves_every_file_and_neither_a_night_nor_a_rollback_brings_it_back(run, location):
    store, record = f"{location}/store", retracted()

    def night(name, records):
        create(f"{location}/in/{name}.jsonl", json_lines(records).encode())
        return run(f"{location}/in", store)

    first = night("a", articles(30))
    second = night("b", [record, *articles(2, start=101)])
    assert night("c", [record | {"text": record["text"] + " It was denied."}]).n_corrections == 1
    others = rows(
        store, "FROM sentences SEMI JOIN (FROM documents WHERE source_id != '0100') USING (doc_id) ORDER BY ALL"
    )
    assert files_with_the_secret(store)

    summary = sentopic.forget(store, record["url"])
    assert (summary.n_documents_removed, summary.n_sentences_encoded, files_with_the_secret(store)) == (1, 0, [])
    assert rows(store, "FROM sentences ORDER BY ALL") == others
    assert not sentopic.forget(store, "0100").published

    versions = [
        record,
        record | {"crawled": "later"},
        record | {"text": f"{record['text']} Police said so.", "url": None},
    ]
    summary = night("d", [*versions, articles(1, start=300)[0] | {"id": "0100"}])
    assert (summary.n_documents_added, summary.n_rejects) == (1, 3)
    for target, n_documents in [(second, 32), (first, 30)]:
        sentopic.rollback(store, target.run_id)
        assert len(sources(store)) == n_documents
    assert run(f"{location}/in", store).n_documents_added == 3
    assert files_with_the_secret(store) == []
    assert_consistent(store)
    assert "All are whole" in sentopic.verify(store).outcome


@pytest.mark.parametrize("with_copies", [False, True])
def test_its_copies_are_judged_afresh_or_go_with_it(night, store, with_copies):
    record, before = retracted(), sources(store)
    copy = record | {"id": "wire", "url": None, "date": "2024-03-08"}
    near = copy | {"id": "near", "text": record["text"] + " Zebra wrote this.", "date": "2024-03-09"}
    arrival = night(store, [record, copy, near])
    summary = sentopic.forget(store, "0100", with_copies=with_copies)
    assert ("same story stay" in summary.outcome) != with_copies
    for _ in range(2):
        assert sources(store) - before == (set() if with_copies else {"wire", "near"})
        assert bool(files_with_the_secret(store)) != with_copies
        assert_consistent(store)
        sentopic.rollback(store, arrival.run_id)
    assert night(store, [copy | {"id": "late"}]).n_documents_added == (not with_copies)


def test_its_copies_can_follow_it_later(night, store):
    night(store, [retracted(), retracted() | {"id": "wire", "url": None, "date": "2024-03-08"}])
    sentopic.forget(store, "0100")
    assert sentopic.forget(store, "0100", with_copies=True).n_documents_removed == 1
    assert files_with_the_secret(store) == []


@pytest.mark.parametrize("comes_again", [False, True])
def test_a_version_that_a_rollback_took_out_goes_too(night, store, comes_again):
    record, before = retracted(), sources(store)
    bad = night(store, [record, *articles(1, start=101)])
    sentopic.rollback(store)
    if comes_again:
        night(store, [record | {"text": record["text"] + " It was mended."}])
    assert "Articles forgotten: 1." in sentopic.forget(store, record["url"]).outcome
    assert files_with_the_secret(store) == []
    sentopic.rollback(store, bad.run_id)
    assert sources(store) - before == {"0101"}


def test_its_excerpt_leaves_the_rejects_of_every_run(night, store):
    record = retracted() | {"text": f"{SECRET}. {retracted()['text']}"}
    set_aside = night(store, [record], language="de")
    night(store, [record], language="en")
    assert any("/rejects/" in path for path in files_with_the_secret(store))
    sentopic.forget(store, "0100")
    sentopic.rollback(store, set_aside.run_id)
    assert files_with_the_secret(store) == []
    assert rows(store, "SELECT count(*), count(excerpt) FROM rejects") == [(3, 2)]


def test_an_article_that_waits_in_a_backfill_is_never_published(store, tmp_path, monkeypatch):
    records, before, publish = articles(12, start=100), sources(store), Stages.publish
    (source := tmp_path / "old.jsonl").write_text(json_lines(records))

    def only_the_sample(self, draft, *arguments):
        assert draft.number == 2, "interrupted"
        return publish(self, draft, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Stages, "publish", only_the_sample)
        with pytest.raises(AssertionError, match="interrupted"):
            sentopic.backfill(source, store, slice_size=4)
    sampled, waiting = Store(store).head(), next(record for record in records if record["id"] not in sources(store))
    assert files_with_the_secret(store, waiting["text"])
    sentopic.forget(store, waiting["url"])
    assert files_with_the_secret(store, waiting["text"]) == []
    sentopic.rollback(store, sampled.run_id)
    sentopic.backfill(source, store)
    assert sources(store) - before == {record["id"] for record in records} - {waiting["id"]}


def test_a_backfill_at_work_builds_on_it(night, store, tmp_path, monkeypatch):
    night(store, [retracted()])
    (source := tmp_path / "old.jsonl").write_text(json_lines([retracted(), *articles(12, start=200)]))
    forget_before(monkeypatch, Stages, "publish", store)
    assert sentopic.backfill(source, store, slice_size=4).n_documents_added == 12
    assert files_with_the_secret(store) == []


def test_a_name_must_mean_one_article(night, store):
    night(store, [articles(1, start=100)[0] | {"id": "0007"}])
    for name, message in [("0007", "2 articles answer to '0007'"), ("it's not", "No article has")]:
        with pytest.raises(SentopicError, match=message):
            sentopic.forget(store, ["0008", name])
    assert Store(store).head().number == 2


@pytest.mark.parametrize("moment", [(Stages, "update"), (train, "_keep")], ids=["before", "with it in memory"])
def test_a_night_at_work_builds_on_it(night, store, monkeypatch, moment):
    night(store, [retracted()])
    forget_before(monkeypatch, *moment, store)
    assert night(store, articles(3, start=200)).n_documents_added == 3
    assert files_with_the_secret(store) == []


def test_a_store_with_every_article_forgotten_goes_on(night, tmp_path):
    night(store := tmp_path / "store", articles(6), topics=2)
    sentopic.forget(store, sources(store))
    assert rows(store, "SELECT count(*) FROM sentences") == [(0,)]
    assert night(store, articles(9)).n_documents_added == 3
    assert_consistent(store)
