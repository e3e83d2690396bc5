"""A first topic for each sentence, when some topics are described beforehand.

A description does not say how broad it is meant to be. So each one gathers clusters for as long as the whole still
points its way, as Sport takes tennis and rugby. If single articles fit it much better than that whole, it is narrower
than the clusters, and starts one of its own, as Cocoa does beside coffee.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.clustering import sums_by
from sentopic.core.model.corpus import Sample
from sentopic.core.model.partition import partition_documents

# All are cosines with a guide, about the sample's mean.
LEAST_FIT = 0.3  # of a subject that it describes
_LEAST_FIT_OF_A_SEED = 0.45
_LEAD_OF_A_SEED = 1.25  # over the fit of the gathered clusters
_KEPT_BY_CHOICE, _KEPT_IN_NEED = 0.85, 0.65  # of the best fit so far, when a topic takes another cluster
_FIT_OF_A_PART = 0.4  # of the same, for that cluster alone

_LEAST_KINSHIP = 0.1  # a cosine between clusters. Unrelated ones can add up to a good fit too

_SEEDS, _FEWEST_SEEDS = 10, 5  # articles
_SEED_ROUNDS = 3
_AS_NEAR = 0.7  # as a topic's own articles are to it


class Guided(NamedTuple):
    rows: Tensor  # of each sentence
    guides: list[int]  # that the first rows answer to. The others describe nothing in the sample
    barred: Tensor  # as for `Trainer`


def partition_guided(
    sample: Sample, guides: Tensor, n_clusters: int, n_topics: int | None, generator: torch.Generator
) -> Guided:
    """From `n_clusters` down to `n_topics`, or else to as many as the guides leave."""
    guides = bearings(guides, sample.centre)
    fine = partition_documents(sample, n_clusters, generator)
    to_beat = torch.from_numpy(_LEAD_OF_A_SEED * _Gathering(sums_by(fine, sample.x), guides, 1).best_fits).to(guides)
    clusters = _with_seeds(sample, fine, guides, to_beat.clamp_min(_LEAST_FIT_OF_A_SEED)).unique(return_inverse=True)[1]
    gathering = _Gathering(sums_by(clusters, sample.x), guides, fewest=n_topics or 1)
    while n_topics and len(gathering.remaining) > max(n_topics, len(gathering.homes)):
        gathering.merge_cheapest()
    order = list(dict.fromkeys([*gathering.homes.values(), *gathering.remaining]))
    rows = torch.tensor([order.index(owner) for owner in gathering.owners.tolist()], device=clusters.device)
    return Guided(rows[clusters], list(gathering.homes), _barred(sample, rows[clusters], len(gathering.homes)))


def bearings(guides: Tensor, centre: Tensor) -> Tensor:
    """Across the sample's mean. Merely less the mean, a guide would resemble whatever is unlike the archive."""
    axis = functional.normalize(centre, dim=0)
    return functional.normalize(guides - (guides @ axis)[:, None] * axis, dim=1)


def _barred(sample: Sample, rows: Tensor, n_guided: int) -> Tensor:
    """A guided topic may gain only articles that are near it. Training would send a small one to relieve a large."""
    centres = functional.normalize(sums_by(rows, sample.x), dim=1)
    article = sample.corpus.document_numbers()
    cosines, nearest = (functional.normalize(sample.document_means, dim=1) @ centres.T).max(dim=1)
    usual = sums_by(rows, cosines[article, None])[:, 0] / torch.bincount(rows)
    by_article = torch.where(cosines >= _AS_NEAR * usual[nearest], nearest, -1)[article]
    own = torch.arange(len(centres), device=rows.device)
    barred = (own < n_guided).expand(len(rows), -1)
    for allowed in (rows, by_article):
        barred = barred & (allowed[:, None] != own)
    return barred


def _with_seeds(sample: Sample, clusters: Tensor, guides: Tensor, least_fits: Tensor) -> Tensor:
    """With a further cluster for each guide that some articles fit so well, of them and their like."""
    articles = functional.normalize(sample.document_means, dim=1)
    to_beat = (articles @ functional.normalize(sums_by(clusters, sample.x), dim=1).T).amax(dim=1)
    fits, nearest = (articles @ guides.T).topk(min(_SEEDS, len(articles)), dim=0)
    members = torch.zeros(len(articles), len(guides)).to(articles)
    is_seed = fits >= least_fits
    members.scatter_(0, nearest, (is_seed & (is_seed.sum(dim=0) >= _FEWEST_SEEDS)).to(members))
    for _ in range(_SEED_ROUNDS):
        cosines, guide = (articles @ functional.normalize(members.T @ articles, dim=1).T).max(dim=1)
        is_taken = (cosines > to_beat.clamp_min(0)) & ((articles * guides[guide]).sum(dim=1) >= LEAST_FIT)
        members = functional.one_hot(guide, len(guides)).to(members) * is_taken[:, None]
    article = torch.from_numpy(sample.corpus.document_numbers()).to(clusters.device)
    return torch.where(is_taken[article], clusters.max() + 1 + guide[article], clusters)


class _Gathering:
    """Clusters, as the sums of their sentences, on their way into topics."""

    def __init__(self, sums: Tensor, guides: Tensor, fewest: int) -> None:
        self._sums, self._guides = sums.double().cpu().numpy(), guides.double().cpu().numpy()
        self.owners = np.arange(len(sums))  # the cluster into which each has gone
        self.homes: dict[int, int] = {}  # guide -> cluster
        self.best_fits = np.zeros(len(guides))
        self._claim(fewest)

    @property
    def remaining(self) -> list[int]:
        return list(np.unique(self.owners).tolist())

    def _claim(self, fewest: int) -> None:
        fits = _directions(self._sums) @ self._guides.T
        best_first = np.transpose(np.unravel_index(np.argsort(-fits, axis=None, kind="stable"), fits.shape)).tolist()
        for cluster, guide in best_first:
            if fits[cluster, guide] >= LEAST_FIT and guide not in self.homes and cluster not in self.homes.values():
                self.homes[guide], self.best_fits[guide] = cluster, fits[cluster, guide]
        for cluster, guide in best_first:
            if fits[cluster, guide] <= 0 or len(self.remaining) <= fewest:
                return
            is_free = self.owners[cluster] == cluster and cluster not in self.homes.values()
            if is_free and guide in self.homes and self._suits(guide, [cluster], _KEPT_BY_CHOICE)[0]:
                self._join(self.homes[guide], cluster)
                fit = _directions(self._sums[[self.homes[guide]]])[0] @ self._guides[guide]
                self.best_fits[guide] = max(self.best_fits[guide], fit)

    def merge_cheapest(self) -> None:
        """As an unguided clustering would, but a guide's topic takes a stranger only if nothing else can."""
        live = self.remaining
        products = self._sums[live] @ self._sums[live].T
        squares = products.diagonal()
        costs = squares[:, None] ** 0.5 + squares**0.5 - (squares[:, None] + squares + 2 * products).clip(0) ** 0.5
        penalty = costs.max() + 1
        for guide, home in self.homes.items():  # a row takes a column
            costs[live.index(home)] += penalty * ~self._suits(guide, live, _KEPT_IN_NEED)
            costs[:, live.index(home)] = np.inf
        np.fill_diagonal(costs, np.inf)
        taker, taken = divmod(int(costs.argmin()), len(live))
        self._join(live[taker], live[taken])

    def _suits(self, guide: int, clusters: list[int], kept: float) -> NDArray[np.bool_]:
        """Whether each is akin to the guide's topic, and would leave it this share of its best fit."""
        home, others = self._sums[[self.homes[guide]]], self._sums[clusters]
        is_akin = _directions(others) @ _directions(home)[0] >= _LEAST_KINSHIP
        alone, together = (
            _directions(own) @ self._guides[guide] / self.best_fits[guide] for own in (others, home + others)
        )
        return np.asarray(is_akin & (alone >= _FIT_OF_A_PART) & (together >= kept))

    def _join(self, taker: int, taken: int) -> None:
        self._sums[taker] += self._sums[taken]
        self.owners[self.owners == taken] = taker


def _directions(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
