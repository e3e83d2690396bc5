"""SentenceETM's parameters, and what they say about a batch of sentences."""

from collections.abc import Iterator

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from sentopic.core.model.chain import Posterior, forward_backward
from sentopic.core.model.corpus import Batch, Corpus
from sentopic.core.model.gaussians import SubspaceGaussians
from sentopic.core.model.presets import Preset

_HIDDEN_UNITS = 128
_WORD_VECTOR_SIZE = 128


class Shape(BaseModel, frozen=True):
    n_topics: int
    dimensions: int
    n_words: int


class SentenceModel(nn.Module):
    def __init__(self, shape: Shape, preset: Preset) -> None:
        super().__init__()
        self.shape, self.preset = shape, preset
        n_topics, dimensions, n_words = shape.n_topics, shape.dimensions, shape.n_words
        vector_size = min(_WORD_VECTOR_SIZE, dimensions)

        self.centre: Tensor = nn.Buffer(torch.zeros(dimensions))
        self.gaussians = SubspaceGaussians(n_topics, dimensions, preset.subspace_size)
        self.stay: Tensor = nn.Buffer(torch.zeros(()))  # λ

        self.word_basis: Tensor = nn.Buffer(torch.zeros(dimensions, vector_size))  # mean embedding -> ρ
        self.word_vectors: Tensor = nn.Buffer(torch.zeros(n_words, vector_size))  # ρ
        self.log_frequencies: Tensor = nn.Buffer(torch.zeros(n_words))  # f
        self.word_counts: Tensor = nn.Buffer(torch.zeros(n_topics, n_words))  # N
        self.topic_vectors = nn.Parameter(torch.zeros(n_topics, vector_size))  # α

        self.input_scale: Tensor = nn.Buffer(torch.ones(()))
        self.network = nn.Sequential(
            nn.utils.skip_init(nn.Linear, dimensions, _HIDDEN_UNITS),
            nn.ReLU(),
            nn.utils.skip_init(nn.Linear, _HIDDEN_UNITS, 2 * n_topics),
        )

    def log_word_prior(self) -> Tensor:
        """log β̃, (topics, vocabulary)"""
        return torch.addmm(self.log_frequencies, self.topic_vectors, self.word_vectors.T).log_softmax(dim=1)

    def log_words(self, log_prior: Tensor) -> Tensor:
        """log β, (topics, vocabulary)"""
        if self.preset.word_prior is None:
            return log_prior
        counts = self.word_counts + self.preset.word_prior * self.shape.n_words * log_prior.exp()
        return (counts / counts.sum(dim=1, keepdim=True)).clamp_min(1e-30).log()

    def proportion_logits(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The mean and log-variance of q(δ), each (documents, topics)."""
        mean, log_variance = self.network(batch.document_means() * self.input_scale).chunk(2, dim=1)
        return mean, log_variance

    def evidence(self, batch: Batch, log_words: Tensor) -> Tensor:
        """ℓ, (sentences, topics)"""
        embeddings = self.preset.embedding_weight * self.gaussians.log_density(batch.x)
        return (batch.sum_over_words(log_words.T) + embeddings) / self.preset.temperature

    @torch.no_grad()
    def infer(self, corpus: Corpus) -> Iterator[tuple[Batch, Posterior]]:
        """The corpus in order, a bounded batch at a time, with its posterior at the mean of q(δ)."""
        log_words = self.log_words(self.log_word_prior())
        for chunk in corpus.chunks():
            batch = Batch(chunk, self.centre)
            proportions = self.proportion_logits(batch)[0].softmax(dim=1)
            evidence = self.evidence(batch, log_words)
            yield batch, forward_backward(evidence, proportions, batch.lengths, float(self.stay))
