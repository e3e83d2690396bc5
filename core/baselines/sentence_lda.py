"""SentenceLDA (Cha and Lee, 2024): LDA with a Gaussian over sentence embeddings for each topic."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from sentopic.core.baselines.admixture import Admixture, words_of_rows
from sentopic.core.baselines.gaussian_sampler import GaussianSampler, Predictive, extended, factors, log_determinants
from sentopic.core.baselines.start import first_rows
from sentopic.core.model.corpus import Batch, Sample

_PRIOR = 0.1
_SWEEPS = 20


@dataclass(frozen=True)
class SentenceLda(Admixture):
    prior_mean: Tensor  # μ₀
    whiteners: Tensor  # the inverse Cholesky factor of each topic's M
    sizes: Tensor  # each topic's sentences

    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        prior_mean = sample.document_means.mean(dim=0)
        x, rows = extended(sample.x, prior_mean).double(), first_rows(sample, n_topics, generator)
        sampler = GaussianSampler(x, sample.corpus.document_numbers(), rows, n_topics, _PRIOR)
        for _ in range(_SWEEPS):
            sampler.sweep(torch.rand(len(x), generator=generator, dtype=torch.float64).numpy())
        rows, identity = sampler.rows, torch.eye(x.shape[1], dtype=x.dtype)
        return cls(
            prior=torch.tensor(_PRIOR),
            words=words_of_rows(sample, n_topics, rows),
            prior_mean=prior_mean,
            whiteners=torch.linalg.solve_triangular(factors(x, rows, n_topics), identity, upper=False).float(),
            sizes=torch.bincount(rows, minlength=n_topics),
        )

    def evidence(self, batch: Batch) -> Tensor:
        x, predictive = extended(batch.x, self.prior_mean), Predictive(len(self.prior_mean), int(self.sizes.max()))
        leverages = torch.stack([(x @ whitener.T).square_().sum(dim=1) for whitener in self.whiteners], dim=1).double()
        log_dets = -log_determinants(self.whiteners.double())
        return torch.from_numpy(predictive.log_density(self.sizes.numpy(), log_dets.numpy(), leverages.numpy()))
