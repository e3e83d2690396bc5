"""Each topic's Gaussian over embeddings: free variances in a small subspace, and one variance outside it."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

_NEGLIGIBLE = 0.02  # a sentence this unlikely in a topic is left out of its moments, which makes them cheap
_LEAST_MASS = 1e-6
_MOST_PROJECTIONS = 2**21  # numbers held at once, so that they stay in the cache


class Moments(NamedTuple):
    """Sums over sentences. The second moment is kept only along the bases U, so no D×D matrix is formed."""

    mass: Tensor  # Σγ, (topics,)
    first: Tensor  # Σγx, (topics, dimensions)
    squares: Tensor  # Σγ‖x‖², (topics,)
    along_bases: Tensor  # Σγxxᵀ U, (topics, dimensions, subspace)

    def plus(self, other: "Moments") -> "Moments":
        return Moments(*map(torch.add, self, other))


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
            for rows in x.split(max(256, _MOST_PROJECTIONS // (n_topics * size)))
        ])  # fmt: skip
        squared_lengths = x.norm(dim=1, keepdim=True).square() + self.means.square().sum(dim=1)
        squared_distances = torch.addmm(squared_lengths, x, self.means.T, alpha=-2)
        log_determinants = self.inside.log().sum(dim=1) + (dimensions - size) * self.outside.log()
        constants = log_determinants + dimensions * math.log(2 * math.pi)
        return -0.5 * (squared_distances / self.outside - explained + constants)

    def moments(self, x: Tensor, posteriors: Tensor) -> Moments:
        weights = posteriors.T * (posteriors.T >= _NEGLIGIBLE)
        topics, rows = weights.nonzero(as_tuple=True)
        sizes = torch.bincount(topics, minlength=len(weights)).tolist()
        along_bases = []
        for basis, members, shares in zip(
            self.bases, rows.split(sizes), weights[topics, rows].split(sizes), strict=True
        ):
            own = x.index_select(0, members)
            along_bases.append(own.T @ (own @ basis).mul_(shares[:, None]))
        return Moments(weights.sum(dim=1), weights @ x, weights @ x.norm(dim=1).square(), torch.stack(along_bases))

    def own_moments(self, bases: Tensor) -> Moments:
        """The moments from which `update` would give these Gaussians back, along other `bases`."""
        _, dimensions, size = self.bases.shape
        mass, means, floor = self.mass, self.means, self.variance_floor
        excess = (self.inside - self.outside[:, None])[:, :, None]
        spread = self.bases @ (excess * (self.bases.mT @ bases)) + (self.outside - floor)[:, None, None] * bases
        trace = self.inside.sum(dim=1) + (dimensions - size) * self.outside - dimensions * floor
        return Moments(
            mass,
            mass[:, None] * means,
            mass * (trace + means.square().sum(dim=1)),
            mass[:, None, None] * (spread + means[:, :, None] * (means[:, None, :] @ bases)),
        )

    def log_likelihood(self, x: Tensor) -> Tensor:
        """For each sentence, under the mixture of all topics."""
        return (self.log_density(x) + (self.mass / self.mass.sum()).log()).logsumexp(dim=1)

    def update(self, moments: Moments) -> None:
        """Fit the means and variances to `moments`, and take the subspaces one step towards the best."""
        _, dimensions, size = self.bases.shape
        mass, first, squares, along_bases = (moment.double() for moment in moments)
        mass, bases, floor = mass.clamp_min(_LEAST_MASS), self.bases.double(), self.variance_floor.double()
        means = first / mass[:, None]
        # Z = ΣU. The eigenpairs of Nyström's Z (UᵀZ)⁻¹ Zᵀ ≈ Σ need no second look at the sentences.
        image = along_bases / mass[:, None, None] - means[:, :, None] * (means[:, None, :] @ bases) + floor * bases
        variances, axes = torch.linalg.eigh(bases.mT @ image)
        factor = image @ axes * variances.maximum(floor).rsqrt()[:, None, :]
        bases, deviations, _ = torch.linalg.svd(factor, full_matrices=False)
        inside = deviations.square()
        total = squares / mass - means.square().sum(dim=1) + dimensions * floor
        outside = ((total - inside.sum(dim=1)) / (dimensions - size)).maximum(floor)

        # Contiguous as after loading, since another layout rounds otherwise and a resumed fit would differ.
        self.mass, self.means, self.bases = mass.float(), means.float(), bases.float().contiguous()
        self.inside, self.outside = inside.maximum(outside[:, None]).float(), outside.float()
