import json
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from sentopic import SentenceETM, SentopicError
from sentopic.core.tables import TOPICS

import newsroom

ARTICLES = newsroom.articles(45)
TEXTS = [article["text"] for article in ARTICLES]


@pytest.fixture(scope="module")
def model():
    return SentenceETM(n_topics=3, seed=0).fit(TEXTS)


def vectors(count, dimensions=8):
    return np.random.default_rng(0).normal(size=(count, dimensions))


def test_it_finds_the_subjects_in_articles_that_it_has_not_seen(model):
    unseen = newsroom.articles(12, start=100)
    result = model.transform(pd.Series([article["text"] for article in unseen]))
    assert result.column_names == ["document", "sentence_index", "text", "topic_id", "probability"]
    subjects = [unseen[number]["subject"] for number in result["document"].to_pylist()]
    assert adjusted_rand_score(subjects, result["topic_id"]) == 1


def test_topics_have_the_stores_columns_and_count_every_sentence(model):
    topics = model.topics()
    assert topics.schema == TOPICS.schema
    assert (topics["n_sentences"].to_pylist(), topics["n_documents"].to_pylist()) == ([120] * 3, [15] * 3)
    assert sum("patient" in words for words in topics["top_words"].to_pylist()) == 1


def test_the_number_of_topics_follows_the_subjects():
    for subjects in (("football", "finance"), tuple(newsroom.SUBJECTS)):
        texts = [article["text"] for article in newsroom.articles(20, subjects=subjects)]
        assert len(SentenceETM().fit(texts).topics()) == len(subjects)


def test_top_words_hold_phrases_and_labels_are_short(model):
    topics = model.topics().to_pylist()
    assert any("interest rates" in topic["top_words"].split(", ") for topic in topics)
    assert all(1 <= len(topic["label"].split()) <= 6 and topic["label"][0].isupper() for topic in topics)


def test_filler_becomes_a_background_topic_and_comes_last():
    texts = [article["text"] for article in newsroom.articles_with_filler(90)]
    model = SentenceETM(4)
    sentences = model.fit_transform(texts).to_pylist()
    assert model.topics()["status"].to_pylist() == ["active"] * 3 + ["background"]
    gathered = [row["text"] for row in sentences if row["topic_id"] == 3]
    assert len(gathered) > 80
    assert all(text.startswith("Photo") for text in gathered)


def test_long_bylines_are_background_too():
    rng, names = random.Random(0), ["Ann Lund", "Bo Rossi", "Cy Perez", "Di Novak", "Ed Weiss", "Flo Silva", "Gil Khan"]
    byline = "Reporting by {} in Oslo and {} in Lima; Writing by {}; Editing by {} and {}."
    model = SentenceETM(4).fit([f"{text} {byline.format(*rng.sample(names, 5))}" for text in TEXTS])
    assert model.topics()["status"].to_pylist() == ["active"] * 3 + ["background"]


def test_a_topic_that_nothing_can_fill_is_left_out():
    texts = [["Markets fell."] * 5, ["Goals came."] * 5]
    embeddings = vectors(2).repeat(5, axis=0)
    model = SentenceETM(4).fit(texts, embeddings=embeddings)
    assert model.topics()["n_sentences"].to_pylist() == [5, 5]
    assert model.posteriors(texts, embeddings=embeddings).shape == (10, 2)


def test_a_mixed_article_is_shared_between_its_subjects(model):
    rng = random.Random(0)
    texts = ["", f"{newsroom.story('football', rng, 6)} {newsroom.story('finance', rng, 4)}"]
    blank, mixed = model.proportions(texts)
    np.testing.assert_allclose(sorted(mixed), [0, 0.4, 0.6], atol=0.02)
    assert not blank.any()
    assert model.posteriors(texts).argmax(axis=1).tolist() == model.transform(texts)["topic_id"].to_pylist()


def test_a_sentence_with_no_known_word_is_assigned_from_its_embedding(model):
    unknown, known = model.transform(["Oncologists administer chemotherapy.", TEXTS[2]])["topic_id"][:2]
    assert unknown == known


def test_an_articles_topics_do_not_depend_on_its_company(model):
    np.testing.assert_allclose(model.posteriors(TEXTS[:9])[32:40], model.posteriors(TEXTS[4:5]), atol=1e-3)


def test_fit_transform_is_fit_and_then_transform(model):
    assert SentenceETM(3).fit_transform(TEXTS) == model.transform(TEXTS)


def test_no_text_gives_no_row(model):
    assert (len(model.transform([])), model.posteriors([" "]).shape, model.proportions([]).shape) == (0, (0, 3), (0, 3))


def test_copies_count_once_in_training():
    embeddings = vectors(360)
    once = SentenceETM(3).fit(TEXTS, embeddings=embeddings)
    often = SentenceETM(3).fit(TEXTS + TEXTS[:1] * 50, embeddings=np.vstack([embeddings] + [embeddings[:8]] * 50))
    np.testing.assert_array_equal(*(fit.posteriors(TEXTS, embeddings=embeddings) for fit in (once, often)))


def test_given_embeddings_are_never_mixed_with_an_unnamed_encoders():
    fitted = SentenceETM(2).fit(TEXTS, embeddings=vectors(360))
    with pytest.raises(SentopicError, match="needs embeddings="):
        fitted.transform(TEXTS)
    with pytest.raises(SentopicError, match="have 5 dimensions, and the model was fitted on 8"):
        fitted.transform(TEXTS, embeddings=vectors(360, 5))


@pytest.mark.parametrize(
    ("n_topics", "texts", "embeddings"),
    [
        (1, [["Markets fell."]], vectors(1)),
        ("auto", [["Markets fell.", "Goals came."]], vectors(2, 2)),
        (3, [["Markets fell."], ["Goals came."], ["Doctors came."]], vectors(3)),
        (3, [["Markets fell."] * 20], np.ones((20, 8))),
        *((n, [["Markets fell."] * 5], vectors(1, size).repeat(5, 0)) for n in ("auto", 2) for size in (384, 768)),
        (2, [[f"Markets fell {n}." for n in range(600)]], np.zeros((600, 8))),
    ],
)
def test_degenerate_corpora_give_finite_probabilities(n_topics, texts, embeddings):
    posteriors = SentenceETM(n_topics).fit(texts, embeddings=embeddings).posteriors(texts, embeddings=embeddings)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize(
    ("texts", "embeddings", "message"),
    [
        (["It is. So it was. And then."], vectors(3), "only stop words"),
        (["Markets fell."], vectors(1), r"more topics \(2\) than sentences"),
        (["", " "], vectors(0), "every text is empty"),
        (TEXTS, vectors(45), "360 sentences"),
        (["Markets fell."], [[np.nan, 1]], "NaN"),
        (["Markets fell.", None], None, "Text 1 is neither"),
        ([{"text": "Markets fell."}], None, "Text 0 is neither"),
        ("Markets fell.", None, "list of texts"),
    ],
)
def test_bad_input_names_the_cause(texts, embeddings, message):
    with pytest.raises(SentopicError, match=message):
        SentenceETM(2).fit(texts, embeddings=embeddings)


def test_a_saved_model_comes_back_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = SentenceETM.load(tmp_path / "model")
    assert {file.suffix for file in (tmp_path / "model").iterdir()} == {".json", ".safetensors"}
    assert loaded.topics() == model.topics()
    assert loaded.transform(TEXTS[:5]) == model.transform(TEXTS[:5])


@pytest.mark.parametrize("name", ["model.json", "topics.json", "weights.safetensors"])
def test_a_truncated_file_is_named(model, tmp_path, name):
    model.save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-10])
    with pytest.raises(SentopicError, match=f"{name} is damaged"):
        SentenceETM.load(tmp_path)


def test_a_newer_format_is_refused(model, tmp_path):
    model.save(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(SentopicError, match=r"format version 99.*Upgrade"):
        SentenceETM.load(tmp_path)
