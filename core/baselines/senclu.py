"""SenClu (Schneider, 2024): hard EM in which a sentence's cosine with a topic is weighed by its document's mix."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from sentopic.core.baselines.admixture import words_of_rows
from sentopic.core.baselines.centres import SHARPNESS, centres_of
from sentopic.core.baselines.protocol import Baseline
from sentopic.core.baselines.start import first_rows
from sentopic.core.model.base import WordMixture
from sentopic.core.model.corpus import Batch, Sample
from sentopic.core.model.words import frequencies

_EPOCHS = 10
_FIRST_SMOOTHING = 8


@dataclass(frozen=True)
class SenClu(Baseline):
    centres: Tensor  # v, (topics, dimensions)
    smoothings: Tensor  # b, for each epoch
    words: Tensor  # β, (topics, vocabulary)

    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        centres = centres_of(first_rows(sample, n_topics, generator), sample.x)
        smoothings = (_FIRST_SMOOTHING * 0.5 ** torch.arange(_EPOCHS)).clamp_min(n_topics**-0.5)
        mixes = [_even_mix(batch, centres) for batch in sample.batches]
        for smoothing in smoothings:
            sums, rows = torch.zeros_like(centres), []
            for batch, mix in zip(sample.batches, mixes, strict=True):
                chosen = _best(batch.x @ centres.T * batch.for_each_sentence(mix + smoothing))
                mix.copy_(batch.mean_by_document(chosen))
                sums.addmm_((chosen * batch.for_each_sentence(mix)).T, batch.x)
                rows.append(chosen.argmax(dim=1))
            centres = functional.normalize(sums, dim=1).where(sums.any(dim=1, keepdim=True), centres)
        return cls(centres, smoothings, words_of_rows(sample, len(centres), torch.cat(rows)))

    def scores(self, batch: Batch) -> Tensor:
        """A document goes through the same epochs as in training, with the topics held still."""
        cosines, mix = batch.x @ self.centres.T, _even_mix(batch, self.centres)
        for smoothing in self.smoothings:
            scores: Tensor = cosines * batch.for_each_sentence(mix + smoothing) / (1 + smoothing)
            mix = batch.mean_by_document(_best(scores))
        return SHARPNESS * scores

    def word_mixture(self, batch: Batch) -> WordMixture:
        sizes = batch.sum_by_document(_best(self.scores(batch)))
        return WordMixture(frequencies(sizes + self.smoothings[-1]), self.words)


def _best(scores: Tensor) -> Tensor:
    return functional.one_hot(scores.argmax(dim=1), scores.shape[1]).float()


def _even_mix(batch: Batch, centres: Tensor) -> Tensor:
    """θ, (documents, topics)"""
    return torch.full((len(batch.lengths), len(centres)), 1 / len(centres))
