"""Each baseline's arithmetic, against a slow and obvious version."""

from itertools import islice, product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, sparse, special, stats
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from sentopic.core.baselines import von_mises
from sentopic.core.baselines.admixture import mean_field
from sentopic.core.baselines.bertopic import BerTopic
from sentopic.core.baselines.density import NOISE, merged
from sentopic.core.baselines.etm import log_likelihood
from sentopic.core.baselines.gaussian_sampler import GaussianSampler, extended
from sentopic.core.baselines.lda import Lda
from sentopic.core.baselines.lsa import latent_words
from sentopic.core.baselines.senclu import SenClu
from sentopic.core.baselines.senlda import SenLda
from sentopic.core.baselines.sentence_lda import SentenceLda
from sentopic.core.baselines.top2vec import Top2Vec
from sentopic.core.baselines.vslda import iterations
from sentopic.core.baselines.word_sampler import WordSampler
from sentopic.core.evaluation.agreement import agreement
from sentopic.core.evaluation.meter import metered
from sentopic.core.model.base import WordMixture
from sentopic.core.model.corpus import Corpus, Sample
from sentopic.core.topics.wordings import class_tf_idf, nearness

from synthetic import CPU, planted

SEEDS = st.integers(0, 2**32 - 1)


def uncentred(corpus):
    return Sample(corpus, CPU, torch.zeros(corpus.embeddings.shape[1]))


def fitted(kind, sample, n_topics=4):
    return kind.fit(sample, n_topics, torch.Generator().manual_seed(0))


def slow_sweep(rows, document, n_topics, prior, log_likelihood, uniforms):
    """`log_likelihood` takes a sentence, and a mask of the others that a topic has."""
    for sentence, uniform in enumerate(uniforms):
        rows[sentence] = -1
        scores = [
            np.log(((rows == topic) & (document == document[sentence])).sum() + prior)
            + log_likelihood(sentence, rows == topic)
            for topic in range(n_topics)
        ]
        rows[sentence] = special.softmax(scores).cumsum().searchsorted(uniform)


def student(members, prior_mean):
    dimensions, weight = len(prior_mean), 0.1 + len(members)
    mean = (0.1 * prior_mean + members.sum(axis=0)) / weight
    scatter = 0.1 * (np.eye(dimensions) + np.outer(prior_mean, prior_mean)) + members.T @ members
    scatter -= weight * np.outer(mean, mean)
    freedom = len(members) + 1
    return stats.multivariate_t(mean, scatter * (weight + 1) / (weight * freedom), df=freedom)


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([0.2, 1, 60]))
def test_senlda_draws_the_very_chain_that_its_formula_does(seed, rate):
    """At the highest rate a sentence has 700 words, whose plain product underflows."""
    rng, lengths = np.random.default_rng(seed), np.array([1, 9, 4, 6])
    counts = rng.poisson(rate, (20, 12)).astype(np.float32)
    corpus, rows = Corpus(np.ones((20, 2)), sparse.csr_array(counts), lengths), rng.integers(3, size=20)

    def log_words(sentence, others):
        before = counts[others].sum(axis=0, dtype=float) + 0.3
        after = before + counts[sentence]
        gains = special.gammaln(after) - special.gammaln(before)
        return gains.sum() - special.gammaln(after.sum()) + special.gammaln(before.sum())

    sampler = WordSampler(corpus, rows, 3, 0.2, 0.3)
    for uniforms in rng.random((4, 20)):
        sampler.sweep(uniforms)
        slow_sweep(rows, corpus.document_numbers(), 3, 0.2, log_words, uniforms)
        assert sampler.rows.tolist() == rows.tolist()


def test_senldas_joint_likelihood_gives_the_odds_at_which_it_draws():
    corpus, rows = planted(4)[0], np.arange(48) % 2
    joints = [WordSampler(corpus, np.r_[row, rows[1:]], 2, 0.2, 0.3).log_joint() for row in (0, 1)]
    for offset, row in [(-1e-6, 0), (1e-6, 1)]:
        (sampler := WordSampler(corpus, rows, 2, 0.2, 0.3)).sweep(np.full(48, special.softmax(joints)[0] + offset))
        assert sampler.rows[0] == row


@settings(max_examples=3)
@given(SEEDS)
def test_sentence_lda_draws_the_very_chain_of_the_plain_exact_sampler(seed):
    rng, document = np.random.default_rng(seed), np.arange(210) // 3
    x, first = rng.normal(size=(210, 5)) + rng.integers(2, size=(210, 1)), rng.integers(3, size=210)
    prior_mean, rows = x.mean(axis=0), first.copy()
    sampler = GaussianSampler(extended(torch.tensor(x), torch.tensor(prior_mean)), document, torch.tensor(rows), 4, 0.1)
    for uniforms in rng.random((2, 210)):
        sampler.sweep(uniforms)
        slow_sweep(rows, document, 4, 0.1, lambda n, others: student(x[others], prior_mean).logpdf(x[n]), uniforms)
        assert sampler.rows.tolist() == rows.tolist()
    assert (rows != first).mean() > 0.2


def test_sentence_lda_judges_by_the_student_density():
    sample = uncentred(planted(20, n_topics=2)[0])
    model, x = fitted(SentenceLda, sample, 1), sample.x.double().numpy()
    expected = student(x, model.prior_mean.double().numpy()).logpdf(x)
    np.testing.assert_allclose(model.evidence(sample.batches[0])[:, 0], expected, atol=1e-3)


@pytest.mark.parametrize(("kind", "noise"), [(SentenceLda, 2.5), (SenLda, 1)])
def test_the_mean_field_assigns_nearly_as_the_exact_posterior_does(kind, noise):
    """That is where a sampler with frozen topics would end. Five sentences have few enough assignments to sum over."""
    corpus, _ = planted(600, length=5, stay=0, noise=noise, n_topics=3, concentration=0.2)
    model = fitted(kind, uncentred(corpus.take(np.arange(0, 600, 2))), 3)
    [batch] = uncentred(corpus.take(np.arange(1, 600, 2))).batches
    evidence, states = model.evidence(batch).numpy().reshape(300, 5, 3), np.eye(3)[list(product(range(3), repeat=5))]
    log_priors = special.gammaln(states.sum(axis=1) + float(model.prior)).sum(axis=1)
    joint = special.softmax(np.einsum("dmk,smk->ds", evidence, states) + log_priors, axis=1)
    exact = np.einsum("ds,smk->dmk", joint, states).argmax(axis=2).ravel()
    agreeing, alone = (
        (model.scores(batch).numpy().argmax(1) == exact).mean(),
        (evidence.argmax(2).ravel() == exact).mean(),
    )
    assert agreeing > max(0.95, alone)


def test_the_mean_field_is_a_fixed_point():
    [batch] = uncentred(planted(10)[0]).batches
    evidence = torch.randn(120, 4, generator=torch.Generator().manual_seed(0)).double()
    scores, sizes = mean_field(batch, evidence, torch.tensor(0.5), rounds=500)
    posteriors = special.softmax(evidence.numpy().reshape(10, 12, 4) + special.digamma(sizes.numpy())[:, None], axis=2)
    np.testing.assert_allclose(scores.softmax(dim=1), posteriors.reshape(120, 4), atol=1e-6)
    np.testing.assert_allclose(sizes, 0.5 + posteriors.sum(axis=1), atol=1e-6)


@settings(max_examples=25)
@given(SEEDS, st.sampled_from([2, 3, 16, 48]), st.floats(5, 40))
def test_von_mises_fisher_is_scipys(seed, dimensions, kappa):
    x = stats.vonmises_fisher(np.eye(dimensions)[0], kappa).rvs(200, random_state=seed)
    direction, expected = stats.vonmises_fisher.fit(x)
    resultant = torch.tensor([np.linalg.norm(x.mean(axis=0))])
    assert von_mises.concentrations(resultant, dimensions).item() == pytest.approx(expected, rel=1e-4)
    found = von_mises.log_density(
        torch.tensor(x), torch.tensor(direction)[None], torch.tensor([expected], dtype=torch.float64)
    )
    np.testing.assert_allclose(found[:, 0], stats.vonmises_fisher(direction, expected).logpdf(x), atol=1e-6)


@pytest.mark.parametrize("kappa", [0.1, 20, 55, 400])
def test_von_mises_fisher_sums_to_one_also_where_bessel_underflows(kappa):
    cosines = torch.linspace(-0.999, 0.999, 4001, dtype=torch.float64)
    x, pole = cosines[:, None] * torch.eye(768).double()[0], torch.eye(768).double()[:1]
    log_density = von_mises.log_density(x, pole, torch.tensor([kappa], dtype=torch.float64))[:, 0].numpy()
    log_rings = (
        np.log(2) + 767 / 2 * np.log(np.pi) - special.gammaln(767 / 2) + 765 / 2 * np.log1p(-(cosines.numpy() ** 2))
    )
    assert integrate.simpson(np.exp(log_density + log_rings), x=cosines) == pytest.approx(1, abs=1e-5)


def test_vsldas_bound_never_falls_and_batches_change_nothing(monkeypatch):
    corpus, topics = planted(100, noise=2)
    rows = torch.randint(4, (1200,), generator=torch.Generator().manual_seed(0))
    whole = list(islice(iterations(uncentred(corpus), rows, torch.tensor(0.25)), 40))
    bounds = np.array([state.bound for state in whole])
    assert np.diff(bounds).min() > -0.01
    assert adjusted_rand_score(topics, (corpus.directions(CPU) @ whole[-1].directions.T).argmax(dim=1)) > 0.8

    monkeypatch.setattr(Corpus.chunks, "__defaults__", (100,))
    parts = list(islice(iterations(uncentred(corpus), rows, torch.tensor(0.25)), 40))
    assert len(uncentred(corpus).batches) == 12
    np.testing.assert_allclose([state.bound for state in parts], bounds, rtol=1e-5)


def test_lda_counts_every_token_once_and_infers_by_the_variational_updates():
    corpus, _ = planted(60)
    model, documents = fitted(Lda, sample := uncentred(corpus)), corpus.document_words().toarray()
    np.testing.assert_allclose((model.counts - 0.1).sum(dim=0), documents.sum(axis=0), atol=1e-3)
    log_words = special.digamma(model.counts.numpy()) - special.digamma(model.counts.numpy().sum(axis=1, keepdims=True))
    sizes = np.ones((60, 4))
    for _ in range(100):
        shares = special.softmax(special.digamma(sizes)[:, :, None] + log_words, axis=1)
        sizes = float(model.prior) + (shares * documents[:, None]).sum(axis=2)
    np.testing.assert_allclose(model.word_mixture(sample.batches[0]).proportions, normalize(sizes, "l1"), atol=0.01)


def test_the_sentence_rule_and_etms_likelihood():
    corpus, rng = planted(5)[0], np.random.default_rng(0)
    theta, beta = (rng.dirichlet(np.ones(size), n).astype(np.float32) for n, size in [(5, 3), (3, 40)])
    mixture = WordMixture(torch.tensor(theta), torch.tensor(beta))
    products = theta.repeat(12, axis=0) * (beta.astype(float) ** corpus.words.toarray()[:, None]).prod(axis=2)
    np.testing.assert_allclose(mixture.sentence_scores(uncentred(corpus).batches[0]), np.log(products), rtol=1e-5)
    expected = (corpus.document_words().toarray() * np.log(theta @ beta)).sum()
    assert log_likelihood(corpus.document_words(), *mixture).item() == pytest.approx(expected, rel=1e-5)


def test_lsa_gives_the_cosines_of_tf_idf_and_a_truncated_svd():
    corpus, _ = planted(80, concentration=0.1)
    documents, sentences = corpus.document_words(), corpus.words[:50]
    weighting = TfidfTransformer().fit(documents)
    svd = TruncatedSVD(4, algorithm="arpack", random_state=0).fit(weighting.transform(documents))
    ours, plain = (
        normalize(sentences @ latent_words(documents, 4, 0)),
        normalize(svd.transform(weighting.transform(sentences))),
    )
    np.testing.assert_allclose(ours @ ours.T, plain @ plain.T, atol=1e-3)


def test_senclu_lets_the_article_decide_a_close_call_and_not_a_clear_one():
    x = np.array([[1, 0]] * 4 + [[1, 1.1], [0.1, 1], [1, 1.1]], np.float32)
    [batch] = uncentred(Corpus(x, sparse.csr_array((7, 1), dtype=np.float32), np.array([6, 1]))).batches
    model = SenClu(torch.eye(2), torch.tensor([8, 2, 0.7]), torch.ones(2, 1))
    assert model.scores(batch).argmax(dim=1).tolist() == [0, 0, 0, 0, 0, 1, 1]


def test_bertopic_keeps_noise_apart_and_top2vec_gives_it_the_nearest_topic():
    rng, clusters = np.random.default_rng(0), np.repeat([0, 1, 2, NOISE], 30)
    centres = np.array([[1, 0, 0], [1, 0.3, 0], [0, 0, 1], [0, 1, 0.5]])
    x = centres[clusters] + 0.02 * rng.normal(size=(120, 3))
    sample = uncentred(Corpus(x, sparse.csr_array((120, 1), dtype=np.float32), np.full(12, 10)))
    for kind, n_topics, expected in [
        (BerTopic, 9, [0, 1, 2, 3]),
        (BerTopic, 2, [0, 0, 1, 2]),
        (Top2Vec, 9, [0, 0, 1, 1]),
    ]:
        rows = kind.of_clusters(sample, torch.tensor(clusters), n_topics).scores(sample.batches[0]).argmax(dim=1)
        assert rows.tolist() == np.repeat(expected, 30).tolist()


def test_the_smallest_cluster_joins_the_nearest_first():
    sizes, angles = torch.tensor([50, 40, 2, 3]), torch.tensor([0, 0.1, 1.5, 1.0])
    sums = sizes[:, None] * torch.stack([angles.cos(), angles.sin()], dim=1)
    assert [merged(sums, sizes, n).tolist() for n in (5, 3, 2)] == [[0, 1, 2, 3], [0, 1, 2, 2], [0, 1, 1, 1]]


def test_the_published_wordings_by_hand():
    counts = np.array([[3, 1, 0], [0, 1, 2]], np.float32)
    expected = [[3 / 4 * np.log(2), 1 / 4 * np.log(2.5), 0], [0, 1 / 3 * np.log(2.5), 2 / 3 * np.log(2.5)]]
    np.testing.assert_allclose(class_tf_idf(counts), expected, rtol=1e-6)
    cosines = nearness(counts, sparse.csr_array(counts), np.arange(2), np.eye(2, dtype=np.float32))
    np.testing.assert_allclose(cosines, [[1, 0.5**0.5, 0], [0, 0.5**0.5, 1]], rtol=1e-6)


def test_agreement_by_hand_and_by_chance():
    crossed = agreement(np.array(list("aabb")), np.arange(4), np.array([0, 1, 0, 1]))
    assert crossed == pytest.approx({"ari": -0.5, "ami": -0.5, "article_ari": -0.5})
    assert agreement(np.array(list("aa")), np.arange(2), np.arange(2)) == {}
    # With a topic for each article, a classifier that had seen the article would always be right.
    assert agreement(np.array(list("ab") * 50), np.arange(100), np.arange(100))["accuracy"] <= 0.5


def test_the_meter_sees_memory_that_the_work_holds():
    with metered() as cost:
        held = np.ones(10**7)
    assert cost.n_bytes == pytest.approx(held.nbytes, rel=0.2)
