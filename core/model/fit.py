"""Minibatched variational training, with streaming sufficient statistics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from sentopic.core.model.chain import forward_backward
from sentopic.core.model.corpus import Batch, Corpus, Part, shuffled_batches
from sentopic.core.model.gaussians import Moments
from sentopic.core.model.presets import ModelName, preset
from sentopic.core.model.sentence_model import SentenceModel, Shape
from sentopic.core.model.start import start

_FEWEST_STEPS = 50
_BLEND_RATE = 0.25


class Step(NamedTuple):
    loss: float  # per document
    kl_divergence: float  # per document
    evidence: float  # the expected ℓ per sentence
    stay_probability: float


@torch.enable_grad()
def fit(
    sample: Corpus, parts: Sequence[Part], n_topics: int, name: ModelName, seed: int, device: torch.device
) -> tuple[SentenceModel, list[Step]]:
    """Train on `parts`, reading them as it goes. `sample` is a bounded random subset of their documents."""
    shape = Shape(n_topics=n_topics, dimensions=sample.embeddings.shape[1], n_words=sample.words.shape[1])
    model = SentenceModel(shape, preset(name, n_topics, shape.dimensions)).to(device)
    trainer = _Trainer(model, sample, sum(part.n_sentences for part in parts), seed)
    random = np.random.default_rng(seed)

    history: list[Step] = []
    passes = 0
    while passes < model.preset.passes or len(history) < _FEWEST_STEPS:
        history += map(trainer.step, shuffled_batches(parts, model.preset.batch_documents, random))
        passes += 1
    trainer.settle(sample)
    return model.requires_grad_(False), history


class _Trainer:
    def __init__(self, model: SentenceModel, sample: Corpus, n_sentences: int, seed: int) -> None:
        self._model, self._n_sentences = model, n_sentences
        self._generator = torch.Generator().manual_seed(seed)  # on the CPU: one seed, one stream, any device
        self._moments = start(model, sample, n_sentences / len(sample), self._generator)
        self._optimiser = torch.optim.Adam(
            [
                {"params": model.network.parameters(), "lr": 0.005},
                {"params": [model.topic_vectors], "lr": 0.02},
            ]
        )

    def step(self, documents: Corpus) -> Step:
        model = self._model
        batch = Batch(documents, model.centre)
        n_documents, n_sentences = len(documents.lengths), len(documents)

        mean, log_variance = model.proportion_logits(batch)
        noise = torch.randn(mean.shape, generator=self._generator).to(mean)
        log_proportions = (mean + (0.5 * log_variance).exp() * noise).log_softmax(dim=1)
        log_prior = model.log_word_prior()
        with torch.no_grad():
            evidence = model.evidence(batch, model.log_words(log_prior))
            topics, draws = forward_backward(evidence, log_proportions.exp(), batch.lengths, float(model.stay))
            word_counts = batch.sum_over_sentences(topics).T

        # By Fisher's identity this has the gradient of the marginal likelihood, with none through the chain.
        divergence = 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).sum()
        loss = (divergence - (draws * log_proportions).sum() - (word_counts * log_prior).sum()) / n_documents
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()

        weight = _BLEND_RATE * self._n_sentences / n_sentences
        self._moments.blend(batch.x, topics, 1 - _BLEND_RATE, weight)
        model.word_counts.mul_(1 - _BLEND_RATE).add_(word_counts, alpha=weight)
        model.gaussians.update(self._moments)
        self._update_stay(float(draws.sum()), n_documents, n_sentences)
        return Step(
            loss=loss.item(),
            kl_divergence=divergence.item() / n_documents,
            evidence=float((topics * evidence).sum()) / n_sentences,
            stay_probability=float(model.stay),
        )

    def settle(self, sample: Corpus) -> None:
        """Replace the running statistics, which remember only the last few batches, with the sample's."""
        model, weight = self._model, self._n_sentences / len(sample)
        moments, word_counts, n_draws = Moments.zeros(model.gaussians.means), 0 * model.word_counts, 0.0
        for batch, (topics, draws) in model.infer(sample):
            moments.blend(batch.x, topics, 1, weight)
            word_counts.add_(batch.sum_over_sentences(topics).T, alpha=weight)
            n_draws += float(draws.sum())
        model.word_counts = word_counts
        model.gaussians.update(moments, iterations=3)
        self._update_stay(n_draws, len(sample.lengths), len(sample))

    def _update_stay(self, n_draws: float, n_documents: int, n_sentences: int) -> None:
        if self._model.preset.learns_passages and n_sentences > n_documents:
            stay = 1 - (n_draws - n_documents) / (n_sentences - n_documents)
            self._model.stay.fill_(min(max(stay, 0.001), 0.8))
