"""The batched mathematics against slow, obvious versions."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from sentopic.core.model.adam import Adam
from sentopic.core.model.chain import forward_backward
from sentopic.core.model.corpus import Sample
from sentopic.core.model.fit import fit
from sentopic.core.model.gaussians import SubspaceGaussians
from sentopic.core.model.presets import preset

from synthetic import CPU, best_rows, drawn, fit_whole, planted


def enumerate_paths(evidence, theta, stay):
    """γ, g and the likelihood of one document, summed over every path of topics and of keeping or drawing."""
    n, n_topics = evidence.shape
    topics, draws, total = torch.zeros_like(evidence), torch.zeros_like(theta), 0
    for path in itertools.product(range(n_topics), repeat=n):
        for kept in itertools.product([False, True], repeat=n - 1):
            weight = theta[path[0]] * evidence[range(n), path].sum().exp()
            for m, keeps in enumerate(kept, start=1):
                weight = weight * (stay * (path[m] == path[m - 1]) if keeps else (1 - stay) * theta[path[m]])
            total = total + weight
            for m, keeps in enumerate([False, *kept]):
                topics[m, path[m]] += weight.detach()
                draws[path[m]] += 0 if keeps else weight.detach()
    return topics / total.detach(), draws / total.detach(), total


@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.integers(1, 3), st.floats(0, 0.8), st.integers(0, 99))
def test_the_chain_matches_enumeration(lengths, n_topics, stay, seed):
    rng = np.random.default_rng(seed)
    evidence = torch.tensor(3 * rng.normal(size=(sum(lengths), n_topics)))
    theta = torch.tensor(rng.dirichlet(np.ones(n_topics), len(lengths)))
    topics, draws = forward_backward(evidence, theta, np.array(lengths), stay)
    expected = [enumerate_paths(*document, stay) for document in zip(evidence.split(lengths), theta, strict=True)]
    torch.testing.assert_close(topics, torch.cat([result[0] for result in expected]))
    torch.testing.assert_close(draws, torch.stack([result[1] for result in expected]))


def test_the_fresh_draws_give_the_gradient_of_the_likelihood():
    rng = np.random.default_rng(0)
    evidence, logits = torch.tensor(rng.normal(size=(4, 3))), torch.tensor(rng.normal(size=3), requires_grad=True)
    [exact] = torch.autograd.grad(enumerate_paths(evidence, logits.softmax(0), 0.6)[2].log(), logits)
    draws = forward_backward(evidence, logits.detach().softmax(0)[None], np.array([4]), 0.6).fresh_draws
    [used] = torch.autograd.grad((draws * logits.log_softmax(0)).sum(), logits)
    torch.testing.assert_close(used, exact)


def test_the_chain_survives_evidence_that_contradicts_certainty():
    evidence = torch.tensor([[0.0, -1e4], [-1e4, 0.0]] * 500)
    topics, _ = forward_backward(evidence, torch.tensor([[1.0, 0.0]]), np.array([1000]), 0.8)
    torch.testing.assert_close(topics, evidence.softmax(1))


@pytest.fixture
def weighted_points():
    rng = np.random.default_rng(0)
    x = torch.tensor(rng.normal(size=(300, 8)) * [5, 4, 3, 1, 1, 0.5, 0.5, 0] + 1, dtype=torch.float32)
    return x, torch.tensor(rng.dirichlet([5, 5], 300), dtype=torch.float32)


def fitted_gaussians(x, posteriors):
    gaussians = SubspaceGaussians(posteriors.shape[1], 8, 3)
    gaussians.bases = torch.linalg.qr(gaussians.bases.normal_(generator=torch.Generator().manual_seed(0))).Q
    gaussians.variance_floor.fill_(0.01)
    for _ in range(20):
        gaussians.update(gaussians.moments(x, posteriors))
    return gaussians


def test_the_gaussians_match_a_full_eigendecomposition(weighted_points):
    x, posteriors = weighted_points
    density = fitted_gaussians(x, posteriors).log_density(x)
    for topic, weights in enumerate(posteriors.T.numpy()):
        variances, axes = np.linalg.eigh(np.cov(x.numpy().T, aweights=weights, bias=True) + 0.01 * np.eye(8))
        variances[:5] = variances[:5].mean()
        expected = stats.multivariate_normal(np.average(x, axis=0, weights=weights), axes * variances @ axes.T)
        np.testing.assert_allclose(density[:, topic], expected.logpdf(x), atol=2e-3)


def test_a_gaussians_own_moments_give_it_back(weighted_points):
    gaussians = fitted_gaussians(*weighted_points)
    before = gaussians.log_density(weighted_points[0])
    gaussians.update(gaussians.own_moments(gaussians.bases))
    torch.testing.assert_close(gaussians.log_density(weighted_points[0]), before, rtol=0, atol=2e-3)


def test_a_topic_with_no_sentence_stays_finite(weighted_points):
    x, posteriors = weighted_points
    assert fitted_gaussians(x, posteriors * torch.tensor([1, 0])).log_density(x).isfinite().all()


def test_moments_match_the_full_second_moment(weighted_points):
    x, posteriors = weighted_points
    gaussians = fitted_gaussians(x, posteriors)
    moments, second = gaussians.moments(x, posteriors), torch.einsum("mk,mi,mj->kij", posteriors, x, x)
    torch.testing.assert_close(moments.along_bases, second @ gaussians.bases, rtol=1e-4, atol=1e-2)
    torch.testing.assert_close(moments.squares, second.diagonal(dim1=1, dim2=2).sum(dim=1))


def test_adam_matches_torchs():
    ours, theirs = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
    optimiser, reference = Adam([ours], rate=0.1), torch.optim.Adam([theirs], lr=0.1)
    for _ in range(5):
        optimiser.descend(ours.pow(4).sum())
        reference.zero_grad()
        theirs.pow(4).sum().backward()
        reference.step()
    torch.testing.assert_close(ours, theirs)


def test_word_products_match_dense_ones():
    corpus, _ = planted(5)
    batch, counts = next(corpus.batches(torch.zeros(48))), torch.tensor(corpus.words.toarray())
    per_word, per_sentence = torch.rand(40, 3), torch.rand(60, 3)
    torch.testing.assert_close(batch.sum_over_words(per_word), counts @ per_word)
    torch.testing.assert_close(batch.sum_over_sentences(per_sentence), counts.T @ per_sentence)


# The paper's c is meant for hundreds of dimensions. On these 48, a few stray words can outvote the embedding.
@pytest.mark.parametrize(("name", "least"), [("sentence-etm", 0.98), ("sentence-etm-paper", 0.85)])
def test_planted_topics_are_recovered(name, least):
    corpus, topics = planted()
    model, history = fit_whole(corpus, name=name)
    assert adjusted_rand_score(topics, best_rows(model, corpus)) > least
    assert history[-1].evidence > history[0].evidence
    assert (model.stay == 0) == (name == "sentence-etm-paper")


def test_training_improves_on_its_start_where_embeddings_alone_are_weak():
    corpus, topics = planted(noise=3.5)
    model, _ = fit_whole(corpus)
    alone = model.gaussians.log_density(Sample(corpus, CPU).x).argmax(dim=1)
    assert adjusted_rand_score(topics, best_rows(model, corpus)) > adjusted_rand_score(topics, alone) + 0.1


def test_context_teaches_the_default_to_read_a_sentence_better():
    corpus, topics = planted(stay=0.8, noise=4)
    model, _ = fit_whole(corpus)
    [batch] = corpus.batches(model.centre)
    pull = batch.x @ model.correction.T
    assert pull[range(len(topics)), model.best_rows([batch])[0]].mean() > pull.mean() + 0.02
    assert not fit_whole(corpus, name="sentence-etm-paper")[0].correction.any()


def test_a_short_passage_on_another_subject_keeps_its_own_topic():
    topics = np.arange(300).repeat(12).reshape(300, 12) % 4
    topics[::5, 5:7] = (topics[::5, 5:7] + 1) % 4
    corpus = drawn(topics.ravel(), length=12, noise=2)
    rows = best_rows(fit_whole(corpus)[0], corpus).reshape(300, 12)
    assert (rows[::5, 5:7] == rows[1::5, :1]).mean() > 0.9


@pytest.mark.parametrize("n_topics", [2, 8])
def test_context_is_ignored_where_it_says_nothing(n_topics):
    topics = np.random.default_rng(0).integers(n_topics, size=3600)
    corpus = drawn(topics, length=12)
    model, _ = fit_whole(corpus, n_topics)
    assert model.stay < 0.1
    assert adjusted_rand_score(topics, best_rows(model, corpus)) > 0.99


def test_calibration_changes_probabilities_and_no_topic():
    corpus, _ = planted(noise=3.5)
    model, _ = fit_whole(corpus)
    rows, calibrated = model.best_rows(corpus.batches(model.centre))
    model.preset = model.preset.model_copy(update={"confidence": 1.0})
    plain_rows, plain = model.best_rows(corpus.batches(model.centre))
    assert (rows == plain_rows).all()
    assert (calibrated < plain).all()


def test_a_model_keeps_any_of_its_topics_in_any_order():
    corpus, _ = planted(60, noise=3)
    model, _ = fit_whole(corpus)
    [whole], [reordered] = (m.probabilities(corpus.batches(m.centre)) for m in (model, model.keeping([2, 0, 3, 1])))
    torch.testing.assert_close(reordered, whole[:, [2, 0, 3, 1]], atol=1e-4, rtol=0)


def test_the_length_of_passages_is_learned():
    choppy, smooth = (float(fit_whole(planted(stay=stay)[0])[0].stay) for stay in (0.0, 0.5))
    assert choppy < smooth - 0.2
    assert smooth == pytest.approx(0.5, abs=0.1)
    assert fit_whole(planted(length=1)[0])[0].stay == 0


def test_the_seed_decides_the_fit_and_leaves_the_global_generator_alone():
    corpus, _ = planted(60)
    before = torch.get_rng_state()
    one, again, other = (fit_whole(corpus, seed=seed)[0].state_dict() for seed in (0, 0, 1))
    torch.testing.assert_close(one, again, rtol=0, atol=0)
    assert not torch.equal(one["network.0.weight"], other["network.0.weight"])
    assert torch.equal(before, torch.get_rng_state())


def test_a_fit_goes_on_from_any_checkpoint_to_the_same_model():
    class InMemory(dict):
        save, load, __bool__ = dict.__setitem__, dict.get, lambda _: True

    sample, everything = Sample(planted(60)[0], CPU), InMemory()
    model, history = fit(sample, 4, preset("sentence-etm", 48), 0, everything)
    for name in everything:
        # Another seed, so that starting afresh would show.
        resumed, own = fit(sample, 4, preset("sentence-etm", 48), 1, InMemory({name: everything[name]}))
        assert own == history
        torch.testing.assert_close(resumed.state_dict(), model.state_dict(), rtol=0, atol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_model_trained_on_a_gpu_gives_the_same_topics_on_a_cpu():
    corpus, topics = planted()
    model, _ = fit_whole(corpus, device=torch.device("cuda"))
    rows = best_rows(model, corpus)
    assert adjusted_rand_score(topics, rows) > 0.98
    assert (best_rows(model.cpu(), corpus) == rows).mean() > 0.999


def test_the_model_and_the_encoder_import_without_spacy():
    code = "import sys; sys.modules['spacy'] = None; import sentopic.core.estimator, sentopic.core.encoding.encoder"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
