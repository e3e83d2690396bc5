import itertools

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sentopic.core.topics.metrics import coherence, diversity, perplexity, steadiness, window_coherence


def by_gensim(words, texts, **options):
    texts, topic = [list(map(str, text)) for text in texts], list(map(str, words))
    model = CoherenceModel(topics=[topic], texts=texts, dictionary=Dictionary(texts), processes=1, **options)
    return pytest.approx(model.get_coherence(), abs=1e-6)


def c_v(words, texts):
    return window_coherence(words, np.concatenate(texts), np.array([len(text) for text in texts]))


def test_coherence_by_hand():
    documents = sparse.csc_array([[1, 2, 0, 0, 0], [1, 1, 0, 0, 0], [1, 0, 1, 0, 0], [0, 0, 0, 1, 0]])
    assert coherence([0, 1, 2], documents) == pytest.approx((0.41504 + 0.20752 - 1) / 3, abs=1e-5)
    assert coherence([0, 4], documents) == -1
    assert coherence([0, 1], documents[:2]) == 1


def test_coherence_matches_gensim_where_every_pair_occurs():
    texts = np.random.default_rng(0).integers(30, size=(80, 20))
    documents = sparse.csc_array([np.bincount(text, minlength=30) for text in texts])
    assert coherence(range(10), documents) == by_gensim(range(10), texts, coherence="c_npmi", topn=10, window_size=99)


def test_c_v_matches_gensim_on_short_texts_and_on_long_ones_without_repeats():
    rng = np.random.default_rng(0)
    short = [rng.integers(200, size=size) for size in rng.integers(1, 111, size=40)]
    texts = short + [rng.permutation(400)[:size] for size in (111, 150, 300)]
    assert c_v(range(20), texts) == by_gensim(range(20), texts, coherence="c_v")


@given(st.lists(st.integers(1, 260), min_size=1, max_size=3), st.integers(0, 99))
def test_c_v_matches_a_count_of_every_window(lengths, seed):
    rng = np.random.default_rng(seed)
    texts = [np.arange(4), np.array([99]), *(rng.integers(80, size=size) for size in lengths)]
    windows = [set(text[start : start + 110]) for text in texts for start in range(max(len(text) - 109, 1))]
    p = np.array([[np.mean([{a, b} <= window for window in windows]) for a in range(4)] for b in range(4)])
    npmi = np.log((p + 1e-12) / np.outer(p.diagonal(), p.diagonal())) / -np.log(p + 1e-12)
    cosines = [row @ npmi.sum(0) / np.linalg.norm(row) / np.linalg.norm(npmi.sum(0)) for row in npmi]
    assert c_v([0, 1, 2, 3, 1000], texts) == pytest.approx(np.mean(cosines))


def test_diversity_by_hand():
    assert diversity([["a", "b"], ["c", "d"]]) == 1
    assert diversity([["a", "b"]] * 4) == 0.25


def test_perplexity_by_hand():
    counts = sparse.csr_array([[2, 1, 0, 0], [0, 0, 1, 0]])
    assert perplexity(np.array([[0.3, 0.7], [1, 0]]), np.full((2, 4), 0.25), counts) == pytest.approx(4)
    assert perplexity(np.ones((2, 1)), np.array([[0.5, 0.25, 0.25, 0]]), counts) == pytest.approx(2**1.5)
    mixed = perplexity(np.array([[0.5, 0.5], [0, 1]]), np.array([[1, 0, 0, 0], [0, 0.5, 0.5, 0]]), counts)
    assert mixed == pytest.approx((0.5 * 0.5 * 0.25 * 0.5) ** -0.25)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=20))
def test_steadiness_is_the_best_of_all_matchings(pairs):
    one, other = np.array(pairs).T
    assert steadiness(one, other) == max(np.mean(np.array(to)[one] == other) for to in itertools.permutations(range(4)))
