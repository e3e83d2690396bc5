"""The embedded topic model (Dieng, Ruiz and Blei, 2020), on SentenceETM's word vectors and inference network."""

from dataclasses import dataclass
from typing import Self

import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from sentopic.core.baselines.centres import centres_of
from sentopic.core.baselines.protocol import Baseline
from sentopic.core.model.adam import Adam
from sentopic.core.model.base import WordMixture
from sentopic.core.model.corpus import Batch, Sample
from sentopic.core.model.k_means import k_means
from sentopic.core.model.proportions import INPUT_DEVIATION, draw_proportions, draw_weights, proportion_network
from sentopic.core.model.start import word_basis, word_means

_STEPS, _DOCUMENTS_PER_STEP = 400, 128
_FIRST_LENGTH = 2  # of the topic vectors
_RATE = 0.01
_TINY = 1e-8


@dataclass(frozen=True)
class Etm(Baseline):
    word_vectors: Tensor  # ρ, (vocabulary, size), scaled for the network
    words: Tensor  # β, (topics, vocabulary)
    network: Tensor  # its parameters, end to end

    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        counts, means = word_means(sample)
        means -= counts @ means / counts.sum()
        word_vectors = means @ word_basis(means)
        documents = sample.corpus.document_words()
        inputs = _mean_vectors(documents, word_vectors)
        scale = INPUT_DEVIATION / inputs.std(correction=0).clamp_min(1e-3)

        directions = functional.normalize(inputs, dim=1)
        topic_vectors = _FIRST_LENGTH * centres_of(k_means(directions, n_topics, generator), directions)
        network = proportion_network(word_vectors.shape[1], len(topic_vectors))
        draw_weights(network, generator)
        optimiser = Adam([*network.parameters(), topic_vectors.requires_grad_()], _RATE)

        def words() -> Tensor:
            return torch.addmm(counts.log(), topic_vectors, word_vectors.T).softmax(dim=1)

        for _ in range(_STEPS):
            chosen = torch.randperm(len(inputs), generator=generator)[:_DOCUMENTS_PER_STEP]
            with torch.enable_grad():
                mean, log_variance = network(scale * inputs[chosen]).chunk(2, dim=1)
                log_proportions, divergence = draw_proportions(mean, log_variance, generator)
                likelihood = log_likelihood(documents[chosen.numpy()], log_proportions.exp(), words())
                optimiser.descend((divergence - likelihood) / len(chosen))
        return cls(scale * word_vectors, words(), torch.nn.utils.parameters_to_vector(network.parameters()))

    def scores(self, batch: Batch) -> Tensor:
        return self.word_mixture(batch).sentence_scores(batch)

    def word_mixture(self, batch: Batch) -> WordMixture:
        network = proportion_network(self.word_vectors.shape[1], len(self.words))
        torch.nn.utils.vector_to_parameters(self.network, network.parameters())
        mean, _ = network(_mean_vectors(batch.corpus.document_words(), self.word_vectors)).chunk(2, dim=1)
        return WordMixture(mean.softmax(dim=1), self.words)


def log_likelihood(documents: sparse.csr_array, proportions: Tensor, words: Tensor) -> Tensor:
    """Σ c log θβ, for (documents, vocabulary) counts. Only the words that occur are worked out."""
    counts = documents.tocoo()
    present, column = torch.from_numpy(counts.col).long().unique(return_inverse=True)
    mixed = (proportions @ words.index_select(1, present))[torch.from_numpy(counts.row).long(), column]
    return torch.from_numpy(counts.data) @ (mixed + _TINY).log()


def _mean_vectors(documents: sparse.csr_array, word_vectors: Tensor) -> Tensor:
    return torch.from_numpy(documents @ word_vectors.numpy() / documents.sum(axis=1).clip(min=1)[:, None])
