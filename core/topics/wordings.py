"""The two published ways to weigh a topic's terms that belong to a model: BERTopic's and Top2Vec's."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sentopic.core.model.corpus import sum_rows
from sentopic.core.topics.alignment import directions

_FEWEST_OCCURRENCES, _SENTENCES_PER_OCCURRENCE = 50, 1000  # a small corpus has too few terms with fifty
_LEAST_WEIGHT = 1e-6


def class_tf_idf(counts: NDArray[np.float32]) -> NDArray[np.float64]:
    """From (topics, terms) counts."""
    sizes, totals = counts.sum(axis=1, keepdims=True), counts.sum(axis=0)
    return np.asarray(counts / sizes.clip(min=1) * np.log1p(max(int(sizes.mean()), 1) / totals.clip(min=1)))


def nearness(
    counts: NDArray[np.float32], by_sentence: sparse.csr_array, rows: NDArray[np.int64], x: NDArray[np.float32]
) -> NDArray[np.float64]:
    """The cosine of each topic with each common term that it has. Both lie at the mean of their sentences `x`."""
    is_common = counts.sum(axis=0) >= min(_FEWEST_OCCURRENCES, len(x) / _SENTENCES_PER_OCCURRENCE)
    cosines = directions(sum_rows(rows, len(counts), x)) @ directions(by_sentence.T @ x).T
    return np.where(counts > 0, (cosines * is_common).clip(min=_LEAST_WEIGHT), 0)
