"""A first topic for each sentence, for the baselines over embeddings."""

import torch
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.corpus import Sample
from sentopic.core.model.k_means import k_means

_DOCUMENTS_PER_TOPIC = 3


def first_rows(sample: Sample, n_topics: int, generator: torch.Generator) -> Tensor:
    """k-means on documents where there are enough. They end better from there than from sentences, or from chance."""
    if len(sample.document_means) < _DOCUMENTS_PER_TOPIC * n_topics:
        return k_means(sample.x, n_topics, generator)
    clusters = k_means(functional.normalize(sample.document_means, dim=1), n_topics, generator)
    return clusters[sample.corpus.document_numbers()]
