"""The quality benchmark's corpora and scores are what the docs say they are."""

from collections import Counter

import numpy as np
import pytest

from sentopic.core.shards import document_numbers

import newsroom
from embedding_cache import EmbeddingCache
from labelled import Collection, buried, natural, shuffled, spliced
from trials import MINILM, calibration_error, majority_class_matches, trials


@pytest.fixture(scope="module")
def news():
    articles = [{"text": f"{one['text']} Too short.", "label": one["subject"]} for one in newsroom.articles(900)]
    return Collection([*articles, {"text": "An article without any label is left out."}])


def documents(corpus, values):
    return np.split(values, np.flatnonzero(np.diff(document_numbers(corpus.sentences))) + 1)


def test_a_shuffled_document_has_twelve_sentences_of_one_class_and_eight_of_others(news):
    corpus = shuffled(news, news.classes, np.random.default_rng(0))
    labels = documents(corpus, corpus.labels)
    assert [(len(own), max(Counter(own).values())) for own in labels] == [(20, 12)] * 700
    assert "Too short." not in corpus.sentences["text"].to_pylist()


def test_a_spliced_document_is_four_short_passages(news):
    corpus = spliced(news, news.classes[:2], np.random.default_rng(0))
    sources = documents(corpus, np.array(corpus.sentences["doc_id"]))
    assert (len(sources), set(corpus.labels)) == (700, set(news.classes[:2]))
    assert all(12 <= len(own) <= 32 and len(set(own)) <= 4 for own in sources)


def test_buried_is_natural_with_two_foreign_sentences_in_every_fifth_article(news):
    plain, corpus = (build(news, news.classes, np.random.default_rng(0)) for build in (natural, buried))
    assert corpus.sentences.filter(~corpus.planted)["text"] == plain.sentences["text"]
    assert [own.sum() for own in documents(corpus, corpus.planted)] == [2, 0, 0, 0, 0] * 160
    for labels, planted in zip(documents(corpus, corpus.labels), documents(corpus, corpus.planted), strict=True):
        assert not set(labels[planted]) & set(labels[~planted])


def test_scores_by_hand():
    is_right = majority_class_matches(np.array(list("aabb")), np.array([0, 0, 0, 1]))
    assert is_right.tolist() == [True, True, False, True]
    assert calibration_error(np.array([1, 0.9, 0.5, 0.7]), is_right) == pytest.approx((0.1 + 0.5 + 0.3) / 4)


def test_a_trial_runs_and_encodes_each_sentence_once(news, tmp_path):
    corpus = shuffled(news, news.classes, np.random.default_rng(0), size=600)
    first, again = (corpus.embedded(EmbeddingCache(tmp_path, MINILM)) for _ in range(2))
    assert first.sentences == again.sentences
    assert len(list(tmp_path.rglob("*.parquet"))) == 1
    [scores] = trials(news, first, 3, "sentence-etm", seeds=[0])
    assert min(scores["ARI"], scores["AMI"], scores["Diversity"]) > 0.9
