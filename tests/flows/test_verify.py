"""Damage to a store's files is found, and mended."""

import shutil

import pytest

import sentopic
from sentopic import SentopicError
from sentopic.infra.store import Store

from newsroom import articles
from queries import assert_consistent, rows, snapshot

pytestmark = pytest.mark.usefixtures("tasks_run_here")
LABELS = "SELECT doc_id, sentence_index, text, topic_id FROM sentences ORDER BY ALL"


def flip(path):
    data = bytearray(path.read_bytes())
    data[-30] ^= 1  # in the footer, where decoding would not notice
    path.write_bytes(data)


def test_any_file_is_checked_and_a_night_builds_on_none_that_is_damaged(night, store):
    assert "All are whole" in sentopic.verify(store).outcome
    head = Store(store).head()
    flip(store / head.memory.file.path)
    (store / head.model.files["model.json"].path).unlink()
    flip(mirrored := next(store.glob("tables/sentences/*")))
    with pytest.raises(SentopicError, match="Faults: 3") as error:
        sentopic.verify(store)
    assert f"{mirrored.relative_to(store)} (damaged)" in str(error.value)
    with pytest.raises(SentopicError, match=r"cannot be made anew.*rollback"):
        sentopic.verify(store, repair=True)
    assert Store(store).head() == head


def test_published_files_come_back_from_the_mirror_and_the_mirror_from_them(store):
    before, head = snapshot(store), Store(store).head()
    flip(store / head.files_of("runs")[0].path)
    (store / head.files_of("sentences")[0].path).unlink()
    flip(next(store.glob("tables/documents/*")))
    assert not sentopic.verify(store, repair=True).published
    assert snapshot(store) == before
    sentopic.verify(store)


def test_a_mirror_with_a_file_too_many_and_no_marker_is_mended(store):
    file = next(store.glob("tables/documents/*"))
    stale = shutil.copy(file, file.with_stem("0" * len(file.stem)))
    (store / "tables/_SUCCESS").unlink()
    with pytest.raises(SentopicError, match="Faults: 2"):
        sentopic.verify(store)
    sentopic.verify(store, repair=True)
    assert (stale.exists(), sentopic.status(store).is_mirror_whole) == (False, True)


def test_the_list_of_forgotten_articles_comes_back_from_its_copy(night, store):
    sentopic.forget(store, "0007")
    (store / Store(store).head().files_of("forgotten")[0].path).unlink()
    with pytest.raises(SentopicError, match=r"A file is missing.*verify --repair"):
        night(store, articles(8))
    sentopic.verify(store, repair=True)
    assert night(store, articles(8)).n_documents_added == 0


@pytest.mark.parametrize("kinds", [("segments", "embeddings", "counts"), ("sentences", "documents", "topics")])
def test_what_follows_from_the_articles_is_made_anew(store, kinds):
    head, before = Store(store).head(), rows(store, LABELS)
    shutil.rmtree(store / "tables")
    for file in [head.memory.file, *(file for kind in kinds for file in head.files_of(kind))]:
        flip(store / file.path)
    assert (sentopic.verify(store, repair=True).published, rows(store, LABELS)) == (True, before)
    sentopic.verify(store)
    assert_consistent(store)


@pytest.mark.slow
def test_lost_articles_come_back_from_the_sources_under_their_ids_or_are_dropped_on_request(night, tmp_path):
    store, records = tmp_path / "store", articles(30)
    night(store, [*records, records[1] | {"id": "copy", "url": None, "date": "2024-04-01"}], topics=3)
    night(store, [records[0] | {"text": records[0]["text"] + " It was denied."}, *articles(3, start=100)])
    before = rows(store, LABELS), rows(store, "FROM documents ORDER BY ALL")

    def lose_originals():
        for shard in Store(store).head().shards:
            if not shard.copies_of:
                flip(store / shard.files["articles"].path)

    lose_originals()
    sentopic.verify(store, repair=True)
    assert (rows(store, LABELS), rows(store, "FROM documents ORDER BY ALL")) == before

    lose_originals()
    (tmp_path / "0.jsonl").unlink()
    with pytest.raises(SentopicError, match=r"no longer have 30 of the 33 .*--drop-lost"):
        sentopic.verify(store, repair=True)
    assert "Articles dropped: 29" in sentopic.verify(store, repair=True, drop_lost=True).outcome
    sentopic.verify(store)
    assert_consistent(store)
