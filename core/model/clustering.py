"""Spherical k-means that depends little on its seed: a consensus of many runs, merged down from too many clusters.

A point's length is its weight, and the objective is the summed length of the clusters' sums.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from scipy.cluster import hierarchy
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.corpus import counts_by, sum_rows
from sentopic.core.model.words import frequencies, merging_costs, near_copies

_RUNS = 32
_MOST_RESULTS_POOLED = 400  # centres
_MOST_CENTRES_POOLED = 3000  # their pairwise distances are held at once
_SHARE_MERGED_PER_STEP = 0.04
_ROUNDS_WITH_WORDS = 6
_WORD_SMOOTHING = 0.1
_COSINE_WEIGHT = 10
_TINY = 1e-12


class Points(NamedTuple):
    vectors: Tensor  # (points, dimensions)
    words: sparse.csr_array | None = None  # (points, vocabulary); given these, they have a say in what is merged
    vocabularies: tuple[int, ...] = ()


def cluster(points: Points, n_clusters: int, generator: torch.Generator) -> Tensor:
    """Each point's cluster. There are fewer than `n_clusters` only if the points allow no more."""
    # The more clusters, the more ways to merge down to them, so those too are pooled while time allows.
    n_descents = max(1, min(n_clusters // 5, _MOST_RESULTS_POOLED // n_clusters))
    n_runs = max(_RUNS // n_descents, _RUNS // 4)
    descents = (coarsenings(points, 2 * n_clusters, n_clusters, generator, n_runs) for _ in range(n_descents))
    results = [deque(descent, maxlen=1).pop() for descent in descents]
    return settle(points, _consensus(points.vectors, results, n_clusters))


def settle(points: Points, labels: Tensor) -> Tensor:
    """The nearest clustering in which no point would rather be elsewhere."""
    labels = _refine(points.vectors, labels, iterations=20)
    return (
        labels
        if points.words is None
        else _refine_with_words(points.vectors, points.words, points.vocabularies, labels)
    )


def coarsenings(
    points: Points, most: int, fewest: int, generator: torch.Generator, n_runs: int = _RUNS
) -> Iterator[Tensor]:
    """Ever coarser clusterings, from about `most` clusters down to `fewest`."""
    vectors, most = points.vectors, min(most, len(points.vectors))
    runs = [_short_run(vectors, most, generator) for _ in range(min(n_runs, max(1, _MOST_CENTRES_POOLED // most)))]
    labels = _refine(vectors, _consensus(vectors, runs, most), iterations=5)
    yield labels
    while (n_clusters := int(labels.max()) + 1) > fewest:
        n_merges = min(max(1, int(_SHARE_MERGED_PER_STEP * n_clusters)), n_clusters - fewest)
        labels = _refine(vectors, _merged(points, labels, n_merges), iterations=2)
        yield labels


def sums_by(labels: Tensor, vectors: Tensor) -> Tensor:
    """(clusters, dimensions). Unlike scattered additions, this gives the same digits every time on a GPU too."""
    sizes = torch.bincount(labels)
    return functional.embedding_bag(labels.argsort(stable=True), vectors, sizes.cumsum(0) - sizes, mode="sum")


def _short_run(vectors: Tensor, n_clusters: int, generator: torch.Generator) -> Tensor:
    seeds = vectors[torch.multinomial(vectors.norm(dim=1).cpu() + _TINY, n_clusters, generator=generator)]
    return _refine(vectors, _nearest(vectors, seeds), iterations=2)


def _consensus(vectors: Tensor, clusterings: list[Tensor], n_clusters: int) -> Tensor:
    """Pool the centres of several clusterings, and keep the places where they gather."""
    if len(clusterings) == 1:
        return clusterings[0]
    centres = functional.normalize(torch.cat([sums_by(labels, vectors) for labels in clusterings]), dim=1)
    if len(centres) <= n_clusters:
        return _nearest(vectors, centres)
    distances = torch.cdist(centres, centres).cpu().numpy()[np.triu_indices(len(centres), k=1)]
    groups = hierarchy.fcluster(hierarchy.ward(distances), n_clusters, "maxclust") - 1
    return _nearest(vectors, sums_by(torch.from_numpy(groups).long().to(vectors.device), centres))


def _merged(points: Points, labels: Tensor, n_merges: int) -> Tensor:
    """With the `n_merges` pairs of clusters joined that lose least by it."""
    sums = sums_by(labels, points.vectors)
    lengths = sums.norm(dim=1)
    costs = (lengths[:, None] + lengths - torch.cdist(sums, -sums)).cpu()
    if points.words is not None:
        counts = counts_by(labels.cpu().numpy(), len(sums), points.words)
        # Formulaic notices lie so close together that embeddings alone would keep them apart at any price.
        if len(points.vocabularies) < 2:  # words would keep languages apart
            costs = (costs.clamp_min(0) * merging_costs(counts)).sqrt()
        costs -= costs.max() * near_copies(counts)
    costs.fill_diagonal_(torch.inf)
    joins = torch.arange(len(sums), device=sums.device)
    for _ in range(n_merges):
        pair = list(divmod(int(costs.argmin()), len(sums)))
        joins[pair[1]] = pair[0]
        costs[pair, :] = costs[:, pair] = torch.inf
    return _without_gaps(joins[labels])


def _refine(vectors: Tensor, labels: Tensor, iterations: int) -> Tensor:
    for _ in range(iterations):
        before, labels = labels, _nearest(vectors, sums_by(labels, vectors))
        if labels.equal(before):
            break
    return labels


def _refine_with_words(
    vectors: Tensor, words: sparse.csr_array, vocabularies: tuple[int, ...], labels: Tensor
) -> Tensor:
    """Let naive Bayes have a say. A point's own words are left out of its cluster's, or it would never move."""
    words, directions = words.log1p().tocoo(), functional.normalize(vectors, dim=1)
    sizes = words.sum(axis=1)[:, None]
    for _ in range(_ROUNDS_WITH_WORDS):
        own = labels.cpu().numpy()
        counts = sum_rows(own, own.max() + 1, words).toarray() + _WORD_SMOOTHING
        scores = words @ frequencies(torch.from_numpy(counts), vocabularies).log().numpy().T
        without_own = words.data * np.log1p(-words.data / counts[own[words.row], words.col])
        scores[np.arange(len(own)), own] += np.bincount(words.row, without_own, len(own))
        cosines = directions @ functional.normalize(sums_by(labels, vectors), dim=1).T
        moved = (_COSINE_WEIGHT * cosines + torch.from_numpy(scores / np.sqrt(1 + sizes)).to(cosines)).argmax(dim=1)
        if not torch.bincount(moved, minlength=len(counts)).all():
            break
        labels = moved
    return labels


def _nearest(vectors: Tensor, sums: Tensor) -> Tensor:
    return _without_gaps((vectors @ functional.normalize(sums, dim=1).T).max(dim=1).indices)


def _without_gaps(labels: Tensor) -> Tensor:
    return (torch.bincount(labels).clamp_max(1).cumsum(0) - 1)[labels]
