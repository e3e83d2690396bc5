"""BERTopic (Grootendorst, 2022) on sentences, with each dense cluster kept as a centre and a reach.

UMAP's own way to place new text needs every training embedding, in a pickle, which no article could be forgotten from.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import torch
from torch import Tensor
from torch.nn import functional

from sentopic.core.baselines.centres import SHARPNESS
from sentopic.core.baselines.density import NOISE, dense_clusters, merged
from sentopic.core.baselines.protocol import Baseline
from sentopic.core.model.clustering import sums_by
from sentopic.core.model.corpus import Batch, Sample

_SMALLEST_CLUSTER = 10
_MARGIN = 1e-3  # so that rounding cannot put a cluster's last member out of reach


@dataclass(frozen=True)
class BerTopic(Baseline):
    ends_with_outliers: ClassVar[bool] = True

    centres: Tensor  # (clusters, dimensions)
    reaches: Tensor  # the least cosine at which each takes a sentence
    topics: Tensor  # of each cluster

    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        return cls.of_clusters(sample, dense_clusters(sample.x, _SMALLEST_CLUSTER, generator), n_topics)

    @classmethod
    def of_clusters(cls, sample: Sample, clusters: Tensor, n_topics: int) -> Self:
        """Of the sentences nearest to a centre, it reaches as many as are no noise."""
        is_member = clusters != NOISE
        sums, sizes = sums_by(clusters[is_member], sample.x[is_member]), torch.bincount(clusters[is_member])
        centres = functional.normalize(sums, dim=1)
        best = [(batch.x @ centres.T).max(dim=1) for batch in sample.batches]
        cosines, nearest = map(torch.cat, zip(*best, strict=True))
        reaches = torch.ones(len(centres))
        for cluster in nearest[is_member].unique().tolist():
            own = nearest == cluster
            reaches[cluster] = cosines[own].topk(int(is_member[own].sum())).values[-1] - _MARGIN
        return cls(centres, reaches, merged(sums, sizes, n_topics))

    def scores(self, batch: Batch) -> Tensor:
        cosines = batch.x @ self.centres.T
        by_topic = torch.full((len(cosines), int(self.topics.max()) + 1), -1.0)
        by_topic.scatter_reduce_(1, self.topics.expand_as(cosines), cosines, "amax")
        return SHARPNESS * torch.column_stack([by_topic, self.reaches[cosines.argmax(dim=1)]])
