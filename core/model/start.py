"""Where training starts: the centre, word vectors and a first partition, all from a bounded sample."""

import warnings

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor, nn
from torch.nn import functional

from sentopic.core.model.corpus import Batch, Corpus
from sentopic.core.model.gaussians import Moments
from sentopic.core.model.sentence_model import SentenceModel

_INPUT_DEVIATION = 0.3
_TINY = 1e-8


def start(model: SentenceModel, sample: Corpus, corpus_scale: float, generator: torch.Generator) -> Moments:
    """Set every parameter from `sample`. Returns the first moments, `corpus_scale` times the sample's."""
    with torch.no_grad():
        model.centre = sample.directions(model.centre.device).mean(dim=0)
        batch = Batch(sample, model.centre)
        _start_network(model, batch, generator)
        _start_word_vectors(model, batch, sample)
        seed = int(torch.randint(2**31, (), generator=generator))
        topics = _partition(batch, model.shape.n_topics, model.preset.starts_from_documents, seed)
        posteriors = functional.one_hot(topics, model.shape.n_topics).float()

        gaussians = model.gaussians
        gaussians.variance_floor = (0.01 * batch.x.var(dim=0, correction=0).mean()).clamp_min(_TINY)
        gaussians.bases.copy_(torch.randn(gaussians.bases.shape, generator=generator))
        moments = Moments.zeros(gaussians.means)
        moments.blend(batch.x, posteriors, keep=0, weight=corpus_scale)
        gaussians.update(moments, iterations=8)

        model.word_counts = batch.sum_over_sentences(posteriors).T.contiguous() * corpus_scale
        model.stay.fill_(0.5 if model.preset.learns_passages and sample.lengths.max() > 1 else 0)

    optimiser = torch.optim.Adam([model.topic_vectors], lr=0.1)
    for _ in range(30):
        optimiser.zero_grad()
        (-(model.word_counts * model.log_word_prior()).sum() / model.word_counts.sum()).backward()
        optimiser.step()
    return moments


def _start_network(model: SentenceModel, batch: Batch, generator: torch.Generator) -> None:
    deviation = batch.document_means().std(correction=0)
    # A lone document lies on the centre, and scaling that up would only amplify rounding.
    model.input_scale = _INPUT_DEVIATION / deviation.maximum(0.05 * batch.x.std()).clamp_min(_TINY)
    for layer in model.network:
        if isinstance(layer, nn.Linear):
            for weights in (layer.weight, layer.bias):
                uniform = torch.rand(weights.shape, generator=generator)
                weights.copy_((2 * uniform - 1) / layer.in_features**0.5)


def _start_word_vectors(model: SentenceModel, batch: Batch, sample: Corpus) -> None:
    counts = torch.tensor(sample.words.sum(axis=0)).to(batch.x).clamp_min(1)
    means = batch.sum_over_sentences(batch.x) / counts[:, None]
    # The right singular vectors, by way of a matrix that does not grow with the vocabulary.
    basis = torch.linalg.eigh(means.T @ means).eigenvectors.flip(1)[:, : model.word_basis.shape[1]]
    model.word_basis = basis / (means @ basis).norm(dim=1).mean().clamp_min(_TINY)
    model.word_vectors = means @ model.word_basis
    model.log_frequencies = (counts / counts.sum()).log()


def _partition(batch: Batch, n_topics: int, from_documents: bool, seed: int) -> Tensor:
    """A first topic for each sentence. Documents cluster more cleanly, where there are enough of them."""
    if from_documents and len(batch.lengths) >= 2 * n_topics:
        means = batch.document_means()
        centres = _k_means(functional.normalize(means, dim=1), n_topics, seed) * means.norm(dim=1).mean()
        for _ in range(3):
            members = functional.one_hot(_nearest(batch.x, centres), n_topics).T.float()
            sizes = members.sum(dim=1, keepdim=True)
            centres = torch.where(sizes > 0, members @ batch.x / sizes.clamp_min(1), centres)
    else:
        centres = _k_means(batch.x, n_topics, seed)
    return _nearest(batch.x, centres)


def _k_means(points: Tensor, n_clusters: int, seed: int) -> Tensor:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # too few distinct points
        fitted = KMeans(n_clusters, n_init=5, random_state=seed).fit(points.cpu().numpy())
    return torch.from_numpy(np.asarray(fitted.cluster_centers_)).to(points)


def _nearest(points: Tensor, centres: Tensor) -> Tensor:
    return torch.addmm(centres.square().sum(dim=1), points, centres.T, alpha=-2).argmin(dim=1)
