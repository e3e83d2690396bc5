"""Each topic's Gaussian over embeddings: free variances in a small subspace, and one variance outside it."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

_NEGLIGIBLE = 1e-3  # a sentence this unlikely in a topic adds nothing to its moments
_LEAST_MASS = 1e-6
_MOST_PROJECTIONS = 2**24  # numbers held at once, however long the document


class Moments(NamedTuple):
    mass: Tensor  # Σγ, (topics,)
    first: Tensor  # Σγx, (topics, dimensions)
    second: Tensor  # Σγxxᵀ, (topics, dimensions, dimensions)

    @classmethod
    def zeros(cls, like: Tensor) -> "Moments":
        """Empty moments for means shaped `like`."""
        n_topics, dimensions = like.shape
        return cls(like.new_zeros(n_topics), torch.zeros_like(like), like.new_zeros(n_topics, dimensions, dimensions))

    def blend(self, x: Tensor, posteriors: Tensor, keep: float, weight: float) -> None:
        """Become `keep` times these moments plus `weight` times those of `x`."""
        posteriors = posteriors.T * (posteriors.T >= _NEGLIGIBLE)
        self.mass.mul_(keep).add_(posteriors.sum(dim=1), alpha=weight)
        self.first.addmm_(posteriors, x, beta=keep, alpha=weight)
        topics, rows = posteriors.nonzero(as_tuple=True)
        sizes = torch.bincount(topics, minlength=len(self.mass)).tolist()
        roots = posteriors[topics, rows].sqrt()[:, None]
        for second, members, root in zip(self.second, rows.split(sizes), roots.split(sizes), strict=True):
            weighted = x.index_select(0, members).mul_(root)
            second.addmm_(weighted.T, weighted, beta=keep, alpha=weight)


class SubspaceGaussians(nn.Module):
    def __init__(self, n_topics: int, dimensions: int, subspace_size: int) -> None:
        super().__init__()
        self.mass: Tensor = nn.Buffer(torch.zeros(n_topics))  # Σγ, in sentences of the corpus
        self.means: Tensor = nn.Buffer(torch.zeros(n_topics, dimensions))  # μ
        self.bases: Tensor = nn.Buffer(torch.zeros(n_topics, dimensions, subspace_size))  # U
        self.inside: Tensor = nn.Buffer(torch.ones(n_topics, subspace_size))  # a
        self.outside: Tensor = nn.Buffer(torch.ones(n_topics))  # b
        self.variance_floor: Tensor = nn.Buffer(torch.zeros(()))

    def log_density(self, x: Tensor) -> Tensor:
        """(sentences, dimensions) -> (sentences, topics)"""
        n_topics, dimensions, size = self.bases.shape
        # Scaled so that the squares of the projections sum to the subspace's whole term, negated.
        scaled = self.bases * (1 / self.outside[:, None] - 1 / self.inside).clamp_min(0).sqrt()[:, None, :]
        projection = scaled.permute(1, 0, 2).reshape(dimensions, n_topics * size)
        shift = -(self.means[:, None, :] @ scaled).flatten()
        explained = torch.cat([
            torch.addmm(shift, rows, projection).square_().view(len(rows), n_topics, size).sum(dim=2)
            for rows in x.split(_MOST_PROJECTIONS // (n_topics * size))
        ])  # fmt: skip
        squared_lengths = x.norm(dim=1, keepdim=True).square() + self.means.square().sum(dim=1)
        squared_distances = torch.addmm(squared_lengths, x, self.means.T, alpha=-2)
        log_determinants = self.inside.log().sum(dim=1) + (dimensions - size) * self.outside.log()
        constants = log_determinants + dimensions * math.log(2 * math.pi)
        return -0.5 * (squared_distances / self.outside - explained + constants)

    def update(self, moments: Moments, iterations: int = 1) -> None:
        """Take the closed-form fit to `moments`, refining the subspaces from where they are."""
        _, dimensions, size = self.bases.shape
        mass = moments.mass.clamp_min(_LEAST_MASS)
        means = moments.first / mass[:, None]

        def covariance_times(bases: Tensor) -> Tensor:
            about_zero = moments.second @ bases / mass[:, None, None]
            return about_zero - means[:, :, None] * (means[:, None, :] @ bases) + self.variance_floor * bases

        bases = self.bases
        for _ in range(iterations):
            bases = torch.linalg.qr(covariance_times(bases)).Q
        inside, rotation = torch.linalg.eigh(bases.mT @ covariance_times(bases))
        spread = moments.second.diagonal(dim1=1, dim2=2).sum(dim=1) / mass - means.square().sum(dim=1)
        outside = (spread + dimensions * self.variance_floor - inside.sum(dim=1)) / (dimensions - size)

        self.mass, self.means = mass, means
        self.bases = bases @ rotation.flip(-1)
        self.outside = outside.maximum(self.variance_floor)
        self.inside = inside.flip(-1).maximum(self.outside[:, None])
