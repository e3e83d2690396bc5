"""Plain k-means, as the published models start from it."""

import warnings

import torch
from torch import Tensor

_STARTS = 5


def k_means(points: Tensor, n_clusters: int, generator: torch.Generator) -> Tensor:
    """Each point's cluster. Some stay empty if too few points differ."""
    from sklearn.cluster import KMeans  # slow to import, and the default model does without
    from sklearn.exceptions import ConvergenceWarning

    search = KMeans(min(n_clusters, len(points)), n_init=_STARTS, random_state=library_seed(generator))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return torch.from_numpy(search.fit_predict(points.cpu().numpy())).long().to(points.device)


def library_seed(generator: torch.Generator) -> int:
    """For the libraries that take no more than 32 bits."""
    return int(torch.randint(2**31, (), generator=generator))
