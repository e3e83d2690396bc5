"""senLDA (Balikas, Amini and Clausel, 2016): one topic for all the words of a sentence, by collapsed Gibbs sampling."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from sentopic.core.baselines.admixture import Admixture
from sentopic.core.model.corpus import Batch, Sample
from sentopic.core.model.words import frequencies

_SWEEPS, _SWEEPS_AVERAGED = 200, 50
_PRIORS_SUM, _WORD_PRIOR = 0.5, 0.3  # Kα and η


@dataclass(frozen=True)
class SenLda(Admixture):
    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        from sentopic.core.baselines.word_sampler import WordSampler  # only a fit should wait for numba

        prior = _PRIORS_SUM / n_topics
        rows = torch.randint(n_topics, (len(sample.x),), generator=generator)
        sampler = WordSampler(sample.corpus, rows.numpy(), n_topics, prior, _WORD_PRIOR)
        counts = torch.zeros(sampler.word_counts.shape)
        for remaining in reversed(range(_SWEEPS)):
            sampler.sweep(torch.rand(len(rows), generator=generator, dtype=torch.float64).numpy())
            if remaining < _SWEEPS_AVERAGED:
                counts += torch.from_numpy(sampler.word_counts)
        return cls(torch.tensor(prior), frequencies(counts.T / _SWEEPS_AVERAGED + _WORD_PRIOR))

    def evidence(self, batch: Batch) -> Tensor:
        return batch.sum_over_words(self.words.log().T)
