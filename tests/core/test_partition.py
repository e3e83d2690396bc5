"""Where a fit starts, how many topics it takes, and how it mends bad ones."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from sentopic.core.model.clustering import Points, cluster, sums_by
from sentopic.core.model.corpus import Corpus, Sample
from sentopic.core.model.partition import choose_topics, likeness_to_rest
from sentopic.core.model.repair import repair
from sentopic.core.model.words import frequencies, merging_costs, near_copies
from sentopic.core.topics.metrics import steadiness

from synthetic import CPU, best_rows, drawn, fit_whole, planted


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=20))
def test_sums_and_likenesses_match_plain_loops(groups):
    labels, x = torch.tensor(groups), torch.randn(len(groups), 3, generator=seeded(), dtype=torch.float64)
    torch.testing.assert_close(sums_by(labels, x), torch.stack([x[labels == k].sum(0) for k in range(max(groups) + 1)]))
    others = torch.stack([x[(labels == k) & (torch.arange(len(x)) != m)].sum(0) for m, k in enumerate(groups)])
    torch.testing.assert_close(likeness_to_rest(x, labels), torch.cosine_similarity(x, others))


@given(st.lists(st.integers(0, 5), min_size=1, max_size=20), st.integers(1, 6), st.integers(0, 9))
def test_no_cluster_is_empty_and_equal_points_stay_together(kinds, n_clusters, seed):
    labels = cluster(Points(torch.eye(6)[kinds]), n_clusters, seeded(seed)).tolist()
    assert set(labels) == set(range(max(labels) + 1))
    assert max(labels) < n_clusters
    assert len(set(zip(kinds, labels, strict=True))) == len(set(kinds))


def test_clusters_with_the_same_words_are_merged_before_closer_ones():
    kinds = np.arange(60) % 3
    vectors = torch.tensor([[1.0, 0, 0], [0.5, 1, 0], [0.2, 1, 0.9]])[kinds]
    words = sparse.csr_array(np.kron([[1, 0], [1, 0], [0, 1]], np.ones(10, np.float32))[kinds])
    assert adjusted_rand_score(kinds > 0, cluster(Points(vectors), 2, seeded())) == 1
    assert adjusted_rand_score(kinds > 1, cluster(Points(vectors, words), 2, seeded())) == 1


def test_seeds_agree_on_many_topics_of_unequal_size():
    rng = np.random.default_rng(0)
    topics = rng.choice(24, 600, p=rng.dirichlet(np.full(24, 4))).repeat(6)
    corpus = drawn(topics, length=6, noise=2)
    one, other = (best_rows(fit_whole(corpus, 24, seed=seed)[0], corpus) for seed in (0, 1))
    assert min(steadiness(one, other), steadiness(one, topics)) > 0.95


@pytest.mark.parametrize(("n_documents", "n_topics"), [(20, 3), (400, 2), (400, 5), (400, 12), (4000, 5)])
def test_the_number_of_topics_follows_the_data_and_not_its_size(n_documents, n_topics):
    corpus = drawn(np.arange(n_documents).repeat(10) % n_topics, length=10, noise=2)
    assert choose_topics(Sample(corpus, CPU), len(corpus), seed=0) == n_topics


def test_the_number_of_topics_is_found_among_headlines_and_in_an_archive_of_millions():
    headlines = drawn(np.arange(1000) % 4, length=1)
    assert choose_topics(Sample(headlines, CPU), len(headlines), seed=0) == 4
    corpus, _ = planted(3000, n_topics=8, concentration=0.01)
    assert 8 <= choose_topics(Sample(corpus, CPU), 50_000_000, seed=0) <= 16


def test_near_copies_share_most_of_their_top_words():
    counts = torch.zeros(4, 30)
    counts[0, :10] = counts[1, 4:14] = counts[2, 9:19] = 1
    assert near_copies(counts).nonzero().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("fault", ["empty", "starved", "near-copy"])
def test_a_bad_topic_gives_its_row_to_one_of_two_subjects_that_share_a_topic(fault):
    topics = np.arange(200).repeat(8) % 4
    sample, rows = Sample(drawn(topics, length=8), CPU), np.minimum(topics, 2)
    rows[np.flatnonzero(topics == 0)[: {"empty": 0, "starved": 3, "near-copy": 160}[fault]]] = 3
    assert adjusted_rand_score(topics, repair(sample, torch.tensor(rows), 4, seeded())) == 1
    assert repair(sample, torch.tensor(topics), 4, seeded()) is None


@given(st.lists(st.integers(1, 4), min_size=1, max_size=5), st.integers(1, 4), st.integers(1, 5))
def test_any_small_corpus_gives_topics_that_all_have_sentences(lengths, n_topics, n_distinct):
    rng = np.random.default_rng(0)
    kinds = rng.integers(n_distinct, size=sum(lengths))
    words = sparse.csr_array(np.eye(5, dtype=np.float32)[kinds])
    corpus = Corpus(rng.normal(size=(5, 4))[kinds], words, np.array(lengths))
    model, _ = fit_whole(corpus, min(n_topics, len(corpus)))
    rows, probabilities = model.best_rows(corpus.batches(model.centre))
    assert set(rows) == set(range(model.shape.n_topics))
    assert np.isfinite(probabilities).all()


def test_a_cluster_that_only_its_embeddings_set_apart_is_merged_before_two_with_words_of_their_own():
    rng, groups = np.random.default_rng(0), np.repeat(range(4), [60, 30, 40, 40])
    centres = np.array([[1, 0, 0, 0], [0.4, 0.9, 0, 0], [0, 0, 1, 0], [0, 0, 0.7, 0.7]])
    vectors = torch.tensor(centres[groups] + 0.02 * rng.normal(size=(170, 4))).float()
    # The notices of group 1 share most of their text with group 0, and yet few of their top words.
    rates = np.eye(6)[[0, 0, 1, 2]] + np.array([0.2, 0.2, 0, 0])[:, None] * np.eye(6)[[3, 4, 5, 5]]
    rates[:2] += 1
    words = sparse.csr_array(rng.poisson(rates.repeat(10, axis=1)[groups]).astype(np.float32))
    for points, expected in [(Points(vectors), [0, 1, 2, 2]), (Points(vectors, words), [0, 0, 1, 2])]:
        assert adjusted_rand_score(np.array(expected)[groups], cluster(points, 3, seeded())) == 1


def test_the_cost_of_merging_is_about_a_quarter_of_the_likelihood_lost():
    counts = torch.tensor([[500.0, 300, 200], [120, 100, 80]])
    apart, together = ((own * frequencies(own).log()).sum() for own in (counts, counts.sum(dim=0)))
    assert 4 * merging_costs(counts)[0, 1].item() == pytest.approx((apart - together).item(), rel=0.02)
