"""Top2Vec (Angelov, 2020) on sentences: every sentence takes the nearest centre of a dense cluster."""

from dataclasses import dataclass
from typing import Self

import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from sentopic.core.baselines.centres import SHARPNESS, centres_of
from sentopic.core.baselines.density import NOISE, dense_clusters, merged
from sentopic.core.baselines.protocol import Baseline
from sentopic.core.model.corpus import Batch, Sample

_SMALLEST_CLUSTER = 15
_SAME_TOPIC = 0.9  # in cosine


@dataclass(frozen=True)
class Top2Vec(Baseline):
    centres: Tensor  # (topics, dimensions)

    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        return cls.of_clusters(sample, dense_clusters(sample.x, _SMALLEST_CLUSTER, generator), n_topics)

    @classmethod
    def of_clusters(cls, sample: Sample, clusters: Tensor, n_topics: int) -> Self:
        centres = centres_of(clusters[clusters != NOISE], sample.x[clusters != NOISE])
        _, chains = connected_components((centres @ centres.T >= _SAME_TOPIC).numpy())
        centres = centres_of(torch.from_numpy(chains), centres)
        nearest = torch.cat([(batch.x @ centres.T).argmax(dim=1) for batch in sample.batches])
        sizes = torch.bincount(nearest, minlength=len(centres))
        sums = sizes[:, None] * centres
        return cls(centres_of(merged(sums, sizes, n_topics), sums))

    def scores(self, batch: Batch) -> Tensor:
        return SHARPNESS * batch.x @ self.centres.T
