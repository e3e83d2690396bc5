"""What every model promises, SentenceETM included."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
import safetensors.torch
import torch
from sklearn.metrics import adjusted_rand_score

from sentopic import SentenceETM, SentopicError
from sentopic.core.evaluation.bench import Bench
from sentopic.core.model import catalogue
from sentopic.core.model.catalogue import KINDS, Kind
from sentopic.core.shards import EncodedShard
from sentopic.core.tables import TOPICS
from sentopic.core.topics.curation import renamed
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.train import refit, train

from synthetic import encoded

SEEN, UNSEEN = encoded(np.arange(90) % 3), encoded(np.arange(30) % 3, first=1000)
EVERY_MODEL = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * kind.clusters_by_density) for name, kind in KINDS.items()]
)


def recipe(name, n_topics=3, seed=0):
    return Recipe(name=name, n_topics=n_topics, seed=seed, language="en", encoder=None)


def shards(sentences):
    return [EncodedShard(len(sentences), lambda: sentences)]


def fit(name, sentences=SEEN, **options):
    return train(shards(sentences), recipe(name, **options)).topic_model


fitted = cache(fit)


@EVERY_MODEL
def test_it_finds_the_subjects_of_unseen_articles_and_their_words(name):
    model = fitted(name)
    rows, _ = model.rows(UNSEEN)
    is_placed = rows != model.model.outlier_row
    assert is_placed.mean() > 0.9
    assert adjusted_rand_score(UNSEEN["subject"].filter(is_placed), rows[is_placed]) > 0.97
    subjects = [topic for topic in model.registry.by_row if topic.status == "active"]
    assert sorted("".join({word[0] for word in topic.description.words[:5]}) for topic in subjects) == ["a", "b", "c"]


@EVERY_MODEL
def test_an_articles_probabilities_sum_to_one_whatever_it_comes_with(name):
    model = fitted(name)
    together = model.posteriors(UNSEEN)
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(model.posteriors(UNSEEN[16:24]), together[16:24], atol=1e-4)
    np.testing.assert_allclose(model.assign(UNSEEN)["probability"], together.max(axis=1), atol=1e-6)
    assert model.posteriors(UNSEEN[:0]).shape == (0, together.shape[1])


@EVERY_MODEL
def test_a_sentence_or_a_whole_article_of_unknown_words_gets_a_topic(name):
    lemmas = [["zzz"]] * 9 + UNSEEN["lemmas"].to_pylist()[9:16]
    sentences = UNSEEN[:16].drop_columns("lemmas").append_column("lemmas", pa.array(lemmas))
    rows, probabilities = fitted(name).rows(sentences)
    assert ((probabilities > 0.2) & (probabilities <= 1)).all()
    assert rows[8] == fitted(name).rows(UNSEEN[:16])[0][8]


@EVERY_MODEL
def test_a_seed_repeats_itself_and_leaves_the_callers_random_numbers_alone(name):
    before = torch.get_rng_state(), np.random.get_state()[1:3]
    assert fit(name, seed=2**62).to_files() == fit(name, seed=2**62).to_files()
    assert torch.get_rng_state().equal(before[0])
    np.testing.assert_equal(np.random.get_state()[1:3], before[1])


@EVERY_MODEL
def test_it_is_saved_as_json_and_safetensors_and_comes_back_the_same(name, tmp_path):
    SentenceETM.wrap(fitted(name)).save(tmp_path)
    files = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert files.keys() == {"model.json", "topics.json", "weights.safetensors"}
    assert json.loads(files["model.json"])["recipe"]["name"] == SentenceETM.load(tmp_path).model == name
    assert SentenceETM.load(tmp_path).topics().schema == TOPICS.schema
    np.testing.assert_array_equal(TopicModel.from_files(files).posteriors(UNSEEN), fitted(name).posteriors(UNSEEN))

    weights = safetensors.torch.load(files["weights.safetensors"])
    assert all(len(SEEN) not in tensor.shape for tensor in weights.values())  # nothing is kept by the sentence
    weights.popitem()
    with pytest.raises(SentopicError, match=r"weights\.safetensors is damaged"):
        TopicModel.from_files(files | {"weights.safetensors": safetensors.torch.save(weights)})


@EVERY_MODEL
@pytest.mark.parametrize(
    ("sentences", "n_topics"),
    [
        (SEEN, 1),
        (SEEN, None),
        (SEEN[:8], 3),
        (SEEN[:1], 1),
        (encoded(np.arange(60) % 3, length=1), 3),
        (SEEN[:40].take(np.zeros(40, int)), 4),
        (pa.concat_tables([SEEN[:240], encoded(np.arange(30) % 3, first=500, language="fr")]), 3),
    ],
    ids=["one topic", "auto", "one article", "one sentence", "headlines", "all alike", "two languages"],
)
def test_it_fits_odd_corpora(name, sentences, n_topics):
    model = fit(name, sentences, n_topics=n_topics)
    rows = model.rows(sentences)[0]
    subjects = [row for row in range(model.model.shape.n_topics) if row != model.model.outlier_row]
    assert 1 <= len(subjects) <= (n_topics or 10)
    assert set(subjects) <= set(rows)
    assert np.isfinite(model.posteriors(UNSEEN)).all()


@EVERY_MODEL
def test_a_refit_to_it_and_back_keeps_the_ids_of_the_subjects(name):
    def ids(model):
        assigned = model.assign(SEEN)["topic_id"].to_numpy()
        return [np.bincount(assigned[SEEN["subject"].to_numpy() == subject]).argmax() for subject in range(3)]

    first = fitted("sentence-etm")
    there = refit(shards(SEEN), recipe(name, seed=1), first, SEEN).topic_model
    back = refit(shards(SEEN), recipe("sentence-etm"), there, SEEN).topic_model
    assert ids(first) == ids(there) == ids(back)
    assert [topic.status for topic in back.registry.current] == ["active"] * 3


@EVERY_MODEL
def test_it_is_scored_and_foretells_words_if_it_has_a_likelihood(name):
    labels = dict(zip(SEEN["doc_id"].to_pylist(), map(str, SEEN["subject"].to_pylist()), strict=True))
    scores = Bench(SEEN, len(SEEN), 0, labels).trial(recipe(name)).scores
    assert min(scores.ari, scores.ami, scores.article_ari, scores.accuracy, scores.macro_f1, scores.diversity) > 0.9
    if name in ("lsa", "bertopic", "top2vec"):
        assert scores.perplexity is None
    else:
        assert 10 < scores.perplexity < 15  # a subject has ten words, of thirty


def test_a_named_topic_of_bertopic_outlasts_a_refit_to_as_many_topics(monkeypatch):
    old = encoded([0] * 40 + [15] * 40 + [16] * 5)
    clusters = torch.tensor(np.unique(old["subject"], return_inverse=True)[1])
    monkeypatch.setattr("sentopic.core.baselines.bertopic.dense_clusters", lambda *_: clusters)
    first = fit("bertopic", old)
    first = replace(first, registry=renamed(first.registry, 2, "Mine")[0])
    sentences = pa.concat_tables([old, encoded([1] * 80, first=500)])
    later = refit(shards(sentences), recipe("sentence-etm"), first, sentences).topic_model
    assert "Mine" in [topic.label for topic in later.registry.current]


@pytest.mark.slow
def test_umap_leaves_a_worker_its_share_of_the_cores():
    script = "import torch; from sentopic.core.baselines.density import laid_out; torch.set_num_threads(1); "
    script += "laid_out(torch.eye(40), seed=0); print(torch.get_num_threads())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "1"


def test_a_bounded_model_fits_on_whole_articles_up_to_its_bound(monkeypatch):
    monkeypatch.setitem(KINDS, "sentence-lda", Kind("sentence_lda.SentenceLda", most_sentences=205))
    model = fit("sentence-lda")
    assert model.model.baseline.sizes.sum() == 200
    assert adjusted_rand_score(SEEN["subject"], model.rows(SEEN)[0]) > 0.9


def test_a_fit_that_cannot_work_is_refused_before_any_text_is_read(monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda name: None)
    for options, cause in [
        ({"model": "top2vec"}, r"pip install '\.\[bertopic\]'"),
        ({"model": "sentence-lda", "n_topics": 101}, "at most 100 topics"),
        ({"model": "lda", "guides": {"Oil": "crude"}}, "Only SentenceETM takes guides"),
    ]:
        with pytest.raises(SentopicError, match=cause):
            SentenceETM(**options).fit(None)
