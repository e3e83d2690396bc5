"""SentenceETM's parameters, and what they say about a batch of sentences."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sentopic.core.model.base import Model, Shape, WordMixture
from sentopic.core.model.chain import Posterior, forward_backward
from sentopic.core.model.corpus import Batch
from sentopic.core.model.gaussians import SubspaceGaussians
from sentopic.core.model.presets import Preset
from sentopic.core.model.proportions import proportion_network
from sentopic.core.model.words import by_language, frequencies

WORD_VECTOR_SIZE = 128
_BY_TOPIC = (
    *(f"gaussians.{name}" for name in ("mass", "means", "bases", "inside", "outside")),
    *("correction", "word_counts", "topic_vectors"),
)
_BY_WORD = {"word_vectors": 0, "log_frequencies": 0, "word_counts": 1}  # with the axis of the words


class SentenceModel(nn.Module, Model):
    def __init__(self, shape: Shape, preset: Preset) -> None:
        super().__init__()
        self.shape, self.preset = shape, preset
        n_topics, dimensions, n_words = shape.n_topics, shape.dimensions, shape.n_words
        vector_size = min(WORD_VECTOR_SIZE, dimensions)

        self.centre: Tensor = nn.Buffer(torch.zeros(dimensions))
        self.gaussians = SubspaceGaussians(n_topics, dimensions, preset.subspace_size)
        self.correction: Tensor = nn.Buffer(torch.zeros(n_topics, dimensions))  # W
        self.stay: Tensor = nn.Buffer(torch.zeros(()))  # λ

        self.word_basis: Tensor = nn.Buffer(torch.zeros(dimensions, vector_size))  # mean embedding -> ρ
        self.word_vectors: Tensor = nn.Buffer(torch.zeros(n_words, vector_size))  # ρ
        self.log_frequencies: Tensor = nn.Buffer(torch.zeros(n_words))  # f
        self.word_counts: Tensor = nn.Buffer(torch.zeros(n_topics, n_words))  # N
        self.topic_vectors = nn.Parameter(torch.zeros(n_topics, vector_size))  # α

        self.input_scale: Tensor = nn.Buffer(torch.ones(()))
        self.network = proportion_network(dimensions, n_topics)

    def log_word_prior(self) -> Tensor:
        """log β̃, (topics, vocabulary)"""
        logits = torch.addmm(self.log_frequencies, self.topic_vectors, self.word_vectors.T)
        return by_language(lambda own: own.log_softmax(dim=1), logits, self.shape.vocabularies)

    def log_words(self, discount: float = 0) -> Tensor:
        """log β, (topics, vocabulary), with `discount` taken off every count."""
        log_prior = self.log_word_prior()
        if self.preset.word_prior is None:
            return log_prior
        vocabularies = self.shape.vocabularies
        prior = self.preset.word_prior * by_language(lambda own: own.shape[1] * own.exp(), log_prior, vocabularies)
        counts = (self.word_counts - discount).clamp_min(0) + prior
        return frequencies(counts, vocabularies).clamp_min(1e-30).log()

    def proportion_logits(self, document_means: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log-variance of q(δ), each (documents, topics)."""
        mean, log_variance = self.network(document_means * self.input_scale).chunk(2, dim=1)
        return mean, log_variance

    def evidence(self, batch: Batch, log_words: Tensor) -> Tensor:
        """ℓ, (sentences, topics)"""
        words = self.preset.word_weight * batch.sum_over_words(log_words.T)
        embeddings = self.preset.embedding_weight * self.gaussians.log_density(batch.x)
        return torch.addmm((words + embeddings) / self.preset.temperature, batch.x, self.correction.T)

    def posterior(self, batch: Batch, evidence: Tensor) -> Posterior:
        """At the mean of q(δ)."""
        proportions = self.proportion_logits(batch.document_means)[0].softmax(dim=1)
        return forward_backward(evidence, proportions, batch.lengths, float(self.stay))

    @torch.no_grad()
    def probabilities(self, batches: Iterable[Batch]) -> Iterator[Tensor]:
        """For each batch (sentences, topics), calibrated."""
        log_words = self.log_words()
        for batch in batches:
            tempered = self.posterior(batch, self.evidence(batch, log_words)).topics.pow(self.preset.confidence)
            yield tempered / tempered.sum(dim=1, keepdim=True)

    @torch.no_grad()
    def word_mixture(self, batch: Batch) -> WordMixture:
        [topics] = self.probabilities([batch])
        return WordMixture(batch.mean_by_document(topics), self.log_words().exp())

    def tensors(self) -> dict[str, Tensor]:
        return self.state_dict()

    def keeping(self, rows: list[int]) -> "SentenceModel":
        """A copy, no longer trainable, with these topics. One that is named twice is there twice."""
        state = self.state_dict()
        for name in _BY_TOPIC:
            state[name] = state[name][rows]
        for name in ("network.2.weight", "network.2.bias"):
            state[name] = torch.cat([half[rows] for half in state[name].chunk(2)])
        return self._with(state, n_topics=len(rows))

    def with_words(self, columns: NDArray[np.int64], vocabularies: tuple[int, ...]) -> "SentenceModel":
        """A copy with another vocabulary, given the present column of each word. A new word has -1, and zeros."""
        state = self.state_dict()
        for name, axis in _BY_WORD.items():
            by_word = state[name].movedim(axis, 0)
            state[name] = torch.cat([by_word, torch.zeros_like(by_word[:1])])[columns].movedim(0, axis)
        return self._with(state, n_words=len(columns), vocabularies=vocabularies)

    def _with(self, state: dict[str, Tensor], **shape: object) -> "SentenceModel":
        model = SentenceModel(self.shape.model_copy(update=shape), self.preset)
        model.load_state_dict(state)
        return model.to(self.centre.device).requires_grad_(False)
