"""A store moved to another encoder, and kept safe from one that has changed."""

import shutil

import pytest

import sentopic
from sentopic import SentopicError
from sentopic.core.encoding.encoder import Encoder
from sentopic.core.encoding.identity import MULTILINGUAL_ENCODER
from sentopic.infra.store import Store

from newsroom import articles, articles_abroad
from queries import assert_consistent, rows

pytestmark = pytest.mark.slow
SUBJECTS = """SELECT DISTINCT metadata ->> 'subject', topic_id FROM sentences JOIN documents USING (doc_id)
    WHERE metadata LIKE '%subject%' ORDER BY ALL"""


def test_topics_keep_their_ids_and_names_and_set_aside_languages_come_in(night, store, scheduler):
    assert night(store, articles_abroad("de")[:1]).n_rejects == 1
    sentopic.rename(store, 1, "Mine")
    before = rows(store, SUBJECTS)
    summary = sentopic.reencode(store, MULTILINGUAL_ENCODER, scheduler=scheduler)
    assert (summary.encoder, summary.n_documents_added, summary.new_topics) == (MULTILINGUAL_ENCODER, 1, {})
    assert not sentopic.reencode(store, MULTILINGUAL_ENCODER, scheduler=scheduler).published
    assert night(store, articles(6, start=100)).encoder == MULTILINGUAL_ENCODER
    assert (rows(store, SUBJECTS), rows(store, "SELECT label FROM topics WHERE topic_id = 1")) == (before, [("Mine",)])
    assert_consistent(store)


@pytest.mark.usefixtures("tasks_run_here")
def test_a_first_run_that_finds_its_shards_finished_still_keeps_a_probe(run, first_night, store):
    probe = Store(store).head().probe
    shutil.rmtree(store / "manifests")
    assert run(first_night[0] / "news.jsonl", store, topics=3).n_sentences_encoded == 0
    assert Store(store).head().probe == pytest.approx(probe, abs=0.005)


@pytest.mark.usefixtures("tasks_run_here")
def test_libraries_that_encode_differently_are_refused_until_the_store_is_encoded_afresh(night, store, monkeypatch):
    before, encode = rows(store, SUBJECTS), Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: encode(self, texts)[:, ::-1])
    with pytest.raises(SentopicError, match=r"gives other embeddings.*sentopic reencode"):
        night(store, articles(3, start=100))
    assert sentopic.reencode(store).n_sentences_encoded > 400
    assert night(store, articles(3, start=100)).n_documents_added == 3
    assert rows(store, SUBJECTS) == before
