"""The exact collapsed Gibbs sampler of Gaussian LDA, at the speed of matrix products.

With a 1 appended to each centred embedding, a topic's whole normal-inverse-Wishart posterior is one matrix
M = M₀ + Σ x xᵀ, and a sentence's predictive density needs only log det M and its leverage xᵀ M⁻¹ x. So a block of
sentences is sampled on its small Gram matrices X M⁻¹ Xᵀ, and each M⁻¹ catches up afterwards, by Woodbury's identity.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import gammaln
from torch import Tensor

PRIOR_SCATTER = PRIOR_WEIGHT = 0.1  # Ψ₀ and κ₀; ν₀ is the number of dimensions
_BLOCK = 96  # sentences


def extended(x: Tensor, prior_mean: Tensor) -> Tensor:
    return torch.nn.functional.pad(x - prior_mean, (0, 1), value=1)


def factors(x: Tensor, rows: Tensor, n_topics: int) -> Tensor:
    """The Cholesky factor of each topic's M, from extended embeddings."""
    prior = torch.tensor([PRIOR_SCATTER] * (x.shape[1] - 1) + [PRIOR_WEIGHT], dtype=x.dtype).diag()
    members = (x[rows == topic] for topic in range(n_topics))
    return torch.stack([torch.linalg.cholesky(prior.addmm(own.T, own)) for own in members])


def log_determinants(factors: Tensor) -> Tensor:
    return 2 * factors.diagonal(dim1=1, dim2=2).log().sum(dim=1)


class Predictive:
    """The Student density of a sentence under a topic of up to `most` others."""

    def __init__(self, dimensions: int, most: int) -> None:
        freedom, weight = np.arange(most + 1) + 1, np.arange(most + 1) + PRIOR_WEIGHT
        self._exponents = (freedom + dimensions) / 2
        self._constants = gammaln(self._exponents) - gammaln(freedom / 2) - dimensions / 2 * np.log(np.pi)
        self._constants += (np.log(weight) + freedom * np.log1p(1 / weight)) / 2

    def log_density(self, sizes: NDArray[np.int64], log_dets: NDArray[Any], leverages: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self._constants[sizes] - log_dets / 2 - self._exponents[sizes] * np.log1p(leverages))


class GaussianSampler:
    def __init__(self, x: Tensor, document: NDArray[np.int64], rows: Tensor, n_topics: int, prior: float) -> None:
        """`x` is extended, and in double precision."""
        self.rows = rows.clone()
        self._x, self._document, self._prior = x, document, prior
        self._predictive = Predictive(x.shape[1] - 1, len(x))
        self._by_document = np.zeros((document.max() + 1, n_topics))
        np.add.at(self._by_document, (document, rows.numpy()), 1)
        self._sizes = np.bincount(rows, minlength=n_topics)

    def sweep(self, uniforms: NDArray[np.float64]) -> None:
        """Draw each sentence's row anew, in order, by its number from 0 to 1."""
        roots = factors(self._x, self.rows, len(self._sizes))  # afresh, so that rounding cannot build up
        inverses, log_dets = torch.cholesky_inverse(roots).contiguous(), log_determinants(roots).numpy()
        for start in range(0, len(self._x), _BLOCK):
            block = slice(start, start + _BLOCK)
            x, before, after = self._x[block], self.rows[block].clone(), self.rows[block]
            solved = x @ inverses
            self._draw(after.numpy(), self._document[block], uniforms[block], (solved @ x.T).numpy(), log_dets)
            for topic, (inverse, own) in enumerate(zip(inverses, solved, strict=True)):
                signs = (after == topic).double() - (before == topic).double()
                if (moved := signs != 0).any():
                    small = signs[moved].diag().addmm(own[moved], x[moved].T)
                    inverse.addmm_(own[moved].T, torch.linalg.solve(small, own[moved]), alpha=-1)

    def _draw(
        self,
        rows: NDArray[np.int64],
        documents: NDArray[np.int64],
        uniforms: NDArray[np.float64],
        grams: NDArray[np.float64],
        log_dets: NDArray[np.float64],
    ) -> None:
        """One block, with `rows`, `grams` and `log_dets` kept up to date in place."""
        for place, (old, document, uniform) in enumerate(zip(rows.tolist(), documents, uniforms, strict=True)):
            leverages, in_document = grams[:, place, place].copy(), self._by_document[document]
            in_document[old] -= 1
            self._sizes[old] -= 1
            log_dets[old] += np.log1p(-leverages[old])
            leverages[old] /= 1 - leverages[old]

            scores = self._predictive.log_density(self._sizes, log_dets, leverages)
            weights = ((in_document + self._prior) * np.exp(scores - scores.max())).cumsum()
            rows[place] = new = weights.searchsorted(uniform * weights[-1], side="right")

            in_document[new] += 1
            self._sizes[new] += 1
            log_dets[new] += np.log1p(leverages[new])
            if new != old:
                for gram, sign in (grams[old, place:, place:], -1), (grams[new, place:, place:], 1):
                    gram -= np.outer(gram[0], gram[0] / (sign + gram[0, 0]))
