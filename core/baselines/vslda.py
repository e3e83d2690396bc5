"""vMF Sentence LDA (Kobayashi, Murayama and Izumi, 2026), by variational EM that reads a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from sentopic.core.baselines import von_mises
from sentopic.core.baselines.admixture import Admixture, counted_words, mean_field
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
        model = cls(prior, torch.empty(0), state.directions, state.concentrations)
        posteriors = (model.scores(batch).softmax(dim=1) for batch in sample.batches)
        return replace(model, words=counted_words(sample, len(state.directions), posteriors))

    def evidence(self, batch: Batch) -> Tensor:
        return von_mises.log_density(batch.x, self.directions, self.concentrations)


class Iteration(NamedTuple):
    directions: Tensor
    concentrations: Tensor
    bound: float


def iterations(sample: Sample, rows: Tensor, prior: Tensor) -> Iterator[Iteration]:
    """From a first row for each sentence. The bound never falls."""
    rows = rows.unique(return_inverse=True)[1]
    sums, masses = sums_by(rows, sample.x), torch.bincount(rows).double()
    sizes: dict[int, Tensor] = {}  # by batch; all that is kept of its documents
    while True:
        directions = functional.normalize(sums, dim=1)
        concentrations = von_mises.concentrations(sums.norm(dim=1) / masses.clamp_min(1e-12), sums.shape[1])
        sums, masses, bound = torch.zeros_like(sums), torch.zeros_like(masses), 0.0
        for number, batch in enumerate(sample.batches):
            evidence = von_mises.log_density(batch.x, directions, concentrations)
            field = mean_field(batch, evidence, prior, sizes.get(number), _ROUNDS_PER_ITERATION)
            posteriors, sizes[number] = field.scores.softmax(dim=1), field.sizes
            sums.addmm_(posteriors.float().T, batch.x)
            masses += posteriors.sum(dim=0)
            # With g at its optimum, the terms of E[log θ] cancel.
            bound += float((posteriors * (evidence - field.scores.log_softmax(dim=1))).sum())
            bound += float((_log_beta(field.sizes) - _log_beta(prior.expand_as(field.sizes))).sum())
        yield Iteration(directions, concentrations, bound)


def _log_beta(parameters: Tensor) -> Tensor:
    return parameters.lgamma().sum(dim=1) - parameters.sum(dim=1).lgamma()
