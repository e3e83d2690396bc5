"""senLDA (Balikas, Amini and Clausel, 2016): one topic for all the words of a sentence, by collapsed Gibbs sampling."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from sentopic.core.baselines.admixture import Admixture
from sentopic.core.model.corpus import Batch, Sample
from sentopic.core.model.words import frequencies

_STARTS, _TRIAL_SWEEPS = 8, 40  # the likeliest start goes on
_SWEEPS, _SWEEPS_AVERAGED = 110, 50
_PRIORS_SUM, _WORD_PRIOR = 0.5, 0.3  # Kα and η


@dataclass(frozen=True)
class SenLda(Admixture):
    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        from sentopic.core.baselines.word_sampler import WordSampler  # only a fit should wait for numba

        prior, n_sentences = _PRIORS_SUM / n_topics, len(sample.x)

        def swept(sampler: WordSampler, n_sweeps: int) -> WordSampler:
            for _ in range(n_sweeps):
                sampler.sweep(torch.rand(n_sentences, generator=generator, dtype=torch.float64).numpy())
            return sampler

        firsts = torch.randint(n_topics, (_STARTS, n_sentences), generator=generator).numpy()
        starts = (
            swept(WordSampler(sample.corpus, rows, n_topics, prior, _WORD_PRIOR), _TRIAL_SWEEPS) for rows in firsts
        )
        sampler = swept(max(starts, key=WordSampler.log_joint), _SWEEPS)
        counts = sum(swept(sampler, 1).word_counts / _SWEEPS_AVERAGED for _ in range(_SWEEPS_AVERAGED))
        return cls(torch.tensor(prior), frequencies(torch.tensor(counts).T.float() + _WORD_PRIOR))

    def evidence(self, batch: Batch) -> Tensor:
        return batch.sum_over_words(self.words.log().T)
