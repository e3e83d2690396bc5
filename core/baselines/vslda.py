"""vMF Sentence LDA (Kobayashi, Murayama and Izumi, 2026), by variational EM that reads a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from sentopic.core.baselines import von_mises
from sentopic.core.baselines.admixture import Admixture, MeanField, counted_words, mean_field
from sentopic.core.baselines.start import first_rows
from sentopic.core.model.clustering import sums_by
from sentopic.core.model.corpus import Batch, Sample

_MOST_ITERATIONS = 100
_ROUNDS_PER_ITERATION = 2
_LEAST_GAIN = 1e-4  # in the bound, per sentence


@dataclass(frozen=True)
class VsLda(Admixture):
    directions: Tensor  # μ, (topics, dimensions)
    concentrations: Tensor  # κ

    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        prior, bound = torch.tensor(1 / n_topics), -torch.inf
        for state in islice(iterations(sample, first_rows(sample, n_topics, generator), prior), _MOST_ITERATIONS):
            gain, bound = state.bound - bound, state.bound
            if gain < _LEAST_GAIN * len(sample.x):
                break
        words = counted_words(sample, (field.scores.softmax(dim=1) for field in state.fields))
        return cls(prior, words, state.directions, state.concentrations)

    def evidence(self, batch: Batch) -> Tensor:
        return von_mises.log_density(batch.x, self.directions, self.concentrations)


class Iteration(NamedTuple):
    directions: Tensor
    concentrations: Tensor
    fields: list[MeanField]  # for each batch
    bound: float


def iterations(sample: Sample, rows: Tensor, prior: Tensor) -> Iterator[Iteration]:
    """From a first row for each sentence. The bound never falls."""
    rows = rows.unique(return_inverse=True)[1]
    sums, masses = sums_by(rows, sample.x), torch.bincount(rows).double()
    sizes: list[Tensor | None] = [None] * len(sample.batches)
    while True:
        directions = functional.normalize(sums, dim=1)
        concentrations = von_mises.concentrations(sums.norm(dim=1) / masses.clamp_min(1e-12), sums.shape[1])
        sums, masses, fields, bound = torch.zeros_like(sums), torch.zeros_like(masses), [], 0.0
        for batch, own in zip(sample.batches, sizes, strict=True):
            evidence = von_mises.log_density(batch.x, directions, concentrations)
            fields.append(field := mean_field(batch, evidence, prior, own, _ROUNDS_PER_ITERATION))
            posteriors = field.scores.softmax(dim=1)
            sums.addmm_(posteriors.float().T, batch.x)
            masses += posteriors.sum(dim=0)
            # With g at its optimum, the terms of E[log θ] cancel.
            bound += float((posteriors * (evidence - field.scores.log_softmax(dim=1))).sum())
            bound += float((_log_beta(field.sizes) - _log_beta(prior.expand_as(field.sizes))).sum())
        sizes = [field.sizes for field in fields]
        yield Iteration(directions, concentrations, fields, bound)


def _log_beta(parameters: Tensor) -> Tensor:
    return parameters.lgamma().sum(dim=1) - parameters.sum(dim=1).lgamma()
