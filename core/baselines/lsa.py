"""Latent semantic analysis (Deerwester and others, 1990): TF-IDF and a truncated SVD, then k-means on sentences."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from sentopic.core.baselines.centres import SHARPNESS, centres_of
from sentopic.core.baselines.protocol import Baseline
from sentopic.core.model.corpus import Batch, Sample
from sentopic.core.model.k_means import k_means, library_seed

_AXES_PER_TOPIC, _MOST_AXES = 2, 200


@dataclass(frozen=True)
class Lsa(Baseline):
    word_vectors: Tensor  # (vocabulary, rank)
    centres: Tensor  # (topics, rank)

    @classmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        rank, seed = min(_AXES_PER_TOPIC * n_topics, _MOST_AXES), library_seed(generator)
        word_vectors = torch.from_numpy(latent_words(sample.corpus.document_words(), rank, seed))
        vectors = torch.cat([_vectors(batch, word_vectors) for batch in sample.batches])
        vectors = vectors[vectors.any(dim=1)]
        return cls(word_vectors, centres_of(k_means(vectors, n_topics, generator), vectors))

    def scores(self, batch: Batch) -> Tensor:
        return SHARPNESS * _vectors(batch, self.word_vectors) @ self.centres.T


def latent_words(documents: sparse.csr_array, rank: int, seed: int) -> NDArray[np.float32]:
    """(vocabulary, rank), from (documents, vocabulary) counts. A text's counts times this is its place, up to scale."""
    from sklearn.feature_extraction.text import TfidfTransformer  # slow to import, and only a fit needs them
    from sklearn.utils.extmath import randomized_svd

    weighting = TfidfTransformer().fit(documents)
    *_, axes = randomized_svd(weighting.transform(documents), min(rank, *documents.shape), random_state=seed)
    return np.ascontiguousarray((axes * weighting.idf_).T, np.float32)


def _vectors(batch: Batch, word_vectors: Tensor) -> Tensor:
    """At unit length. A sentence with no known word takes its document's."""
    own = batch.sum_over_words(word_vectors)
    filled = own.where(own.any(dim=1, keepdim=True), batch.for_each_sentence(batch.sum_by_document(own)))
    return functional.normalize(filled, dim=1)
