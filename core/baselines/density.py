"""The clustering that BERTopic and Top2Vec share: UMAP to five dimensions, then HDBSCAN."""

import warnings

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.k_means import library_seed

NOISE = -1
_NEIGHBOURS, _DIMENSIONS = 15, 5
_BLOCK = 512  # sentences whose cosines with all others are held at once


def dense_clusters(x: Tensor, smallest: int, generator: torch.Generator) -> Tensor:
    """Each unit vector's cluster, or `NOISE`. Where no cluster stands out, all form one."""
    from sklearn.cluster import HDBSCAN  # slow to import, and only a fit needs it

    if len(x) >= 2 * smallest:
        # scikit-learn counts a point among its own neighbours, and the hdbscan package does not.
        search = HDBSCAN(min_cluster_size=smallest, min_samples=smallest + 1, copy=False)
        clusters = torch.from_numpy(search.fit_predict(laid_out(x, library_seed(generator)))).long()
        if clusters.max() > NOISE:
            return clusters.clamp_min(NOISE)
    return torch.zeros(len(x), dtype=torch.int64)


def laid_out(x: Tensor, seed: int) -> NDArray[np.float32]:
    """UMAP gets the exact neighbours, which take less time to find than its own search takes to compile."""
    nearest = [(block @ x.T).topk(_NEIGHBOURS, dim=1) for block in x.split(_BLOCK)]
    cosines, neighbours = map(torch.cat, zip(*nearest, strict=True))
    graph = neighbours.int().numpy(), (1 - cosines).clamp_min(0).numpy()
    n_threads = torch.get_num_threads()
    with warnings.catch_warnings(action="ignore"):  # that a seed rules out threads, and the graph rules out transform
        from umap import UMAP

        layout = UMAP(_NEIGHBOURS, _DIMENSIONS, "cosine", min_dist=0, random_state=seed, precomputed_knn=graph)
        places = np.asarray(layout.fit_transform(x.numpy()))
    torch.set_num_threads(n_threads)  # numba shares torch's OpenMP, and leaves it with every core of the machine
    return places


def merged(sums: Tensor, sizes: Tensor, n_groups: int) -> Tensor:
    """Each cluster's group, when the smallest joins the nearest until at most `n_groups` are left."""
    sums, sizes, groups = sums.clone(), sizes.double(), torch.arange(len(sums))
    for _ in range(len(sums) - n_groups):
        small = int(sizes.argmin())
        size, sizes[small] = float(sizes[small]), torch.inf
        cosines = functional.normalize(sums, dim=1) @ sums[small]
        near = int(cosines.masked_fill(sizes.isinf(), -torch.inf).argmax())
        sums[near] += sums[small]
        sizes[near] += size
        groups[groups == small] = near
    numbered: Tensor = groups.unique(return_inverse=True)[1]
    return numbered
