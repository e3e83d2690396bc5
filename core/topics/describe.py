"""Top words and coherence, from any model's assignment of a sample."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sentopic.core.model.corpus import Corpus
from sentopic.core.topics.metrics import coherence
from sentopic.core.topics.registry import HEADLINE_WORDS, Description

_TOP_WORDS = 25
_LEAST_LOG_RATIO = 0.001  # words that mark no topic, as in a model of one, still rank by frequency


def describe(sample: Corpus, rows: NDArray[np.int64], n_topics: int, words: list[str]) -> list[Description]:
    """One description per row of the model, given the row of each sentence of `sample`."""
    document = np.repeat(np.arange(len(sample.lengths)), sample.lengths)
    by_document = _sum_by(document, len(sample.lengths), sample.words).tocsc()
    by_topic = _sum_by(rows, n_topics, sample.words).toarray()
    overall = by_topic.sum(axis=0) / by_topic.sum()

    descriptions = []
    for counts in by_topic:
        used = np.flatnonzero(counts)
        within = counts[used] / counts.sum()
        weights = within * np.maximum(np.log(within / overall[used]), _LEAST_LOG_RATIO)
        best = np.argsort(-weights, kind="stable")[:_TOP_WORDS]
        descriptions.append(
            Description(
                words=[words[column] for column in used[best]],
                weights=weights[best].tolist(),
                coherence=coherence(used[best[:HEADLINE_WORDS]], by_document),
            )
        )
    return descriptions


def _sum_by(groups: NDArray[np.int64], n_groups: int, counts: sparse.csr_array) -> sparse.csr_array:
    n = len(groups)
    return sparse.csr_array((np.ones(n), (groups, np.arange(n))), shape=(n_groups, n)) @ counts
