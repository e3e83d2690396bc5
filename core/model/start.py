"""The parameters that are set before any topic is known."""

import torch
from torch import Tensor

from sentopic.core.model.corpus import Sample
from sentopic.core.model.proportions import INPUT_DEVIATION, draw_weights
from sentopic.core.model.sentence_model import WORD_VECTOR_SIZE, SentenceModel
from sentopic.core.model.spectrum import spectrum

_TINY = 1e-8


def start(model: SentenceModel, sample: Sample, generator: torch.Generator) -> None:
    model.centre = sample.centre
    variance = sample.covariance.diagonal().mean()
    model.gaussians.variance_floor = (0.01 * variance).clamp_min(_TINY)
    model.gaussians.bases.copy_(spectrum(sample.covariance)[1][:, : model.preset.subspace_size])

    deviation = sample.document_means.std(correction=0)
    # A lone document lies on the centre, and scaling that up would only amplify rounding.
    model.input_scale = INPUT_DEVIATION / deviation.maximum(0.05 * variance.sqrt()).clamp_min(_TINY)
    draw_weights(model.network, generator)

    counts, means = word_means(sample)
    model.word_basis = word_basis(means)
    model.word_vectors = means @ model.word_basis
    model.log_frequencies = (counts / counts.sum()).log()


def word_basis(means: Tensor) -> Tensor:
    """What turns the words' mean embeddings into shorter vectors, whose mean length is 1."""
    # The right singular vectors, by way of a matrix that does not grow with the vocabulary.
    basis = spectrum(means.T @ means)[1][:, :WORD_VECTOR_SIZE]
    scaled: Tensor = basis / (means @ basis).norm(dim=1).mean().clamp_min(_TINY)
    return scaled


def word_means(sample: Sample) -> tuple[Tensor, Tensor]:
    """Each word's count, at least 1, and the mean embedding of its sentences."""
    counts = torch.tensor(sample.corpus.words.sum(axis=0)).to(sample.x).clamp_min(1)
    return counts, sum(batch.sum_over_sentences(batch.x) for batch in sample.batches) / counts[:, None]
