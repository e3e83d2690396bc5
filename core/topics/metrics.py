"""Scores for topics. docs/evaluate.md defines them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_WINDOW = 110
_EPSILON = 1e-12


def coherence(words: Sequence[int], documents: sparse.csc_array) -> float:
    """Mean NPMI over the pairs of `words`, which are columns of the (documents, vocabulary) counts.

    A pair that shares no document scores -1, a pair that is in every one 1, and fewer than two words 0.
    """
    if len(words) < 2:
        return 0.0
    present = (documents[:, words] > 0).astype(np.float64)
    shares = (present.T @ present).toarray() / documents.shape[0]
    one, other = np.triu_indices(len(words), k=1)
    both = shares[one, other]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(both / (shares[one, one] * shares[other, other])) / -np.log(both)
    return float(np.select([both == 0, both == 1], [-1.0, 1.0], npmi).mean())


def window_coherence(words: Sequence[int], tokens: NDArray[np.int64], lengths: NDArray[np.int64]) -> float:
    """c_v, over texts that are given as one run of `tokens` and their `lengths`.

    Words that the texts lack are left out, and fewer than two score 0.
    """
    places = [found for word in words if len(found := np.flatnonzero(tokens == word))]
    if len(places) < 2:
        return 0.0
    place, word = np.concatenate(places), np.repeat(np.arange(len(places)), [len(found) for found in places])
    text = np.searchsorted(lengths.cumsum(), place, side="right")
    position = place - (lengths.cumsum() - lengths)[text]
    n_windows = np.maximum(lengths - _WINDOW + 1, 1)
    first_window = (n_windows.cumsum() - n_windows)[text]

    # An occurrence is in a range of windows. Between the ends of those ranges, no window differs from the next.
    enters = first_window + np.maximum(position - _WINDOW + 1, 0)
    leaves = first_window + np.minimum(position + 1, n_windows[text])
    ends = np.unique([enters, leaves])
    changes = np.zeros((len(ends), len(places)))
    np.add.at(changes, (np.searchsorted(ends, enters), word), 1)
    np.add.at(changes, (np.searchsorted(ends, leaves), word), -1)
    present = changes.cumsum(axis=0)[:-1] > 0
    shares = (present.T * (np.diff(ends) / n_windows.sum())) @ present

    npmi = np.log((shares + _EPSILON) / np.outer(shares.diagonal(), shares.diagonal())) / -np.log(shares + _EPSILON)
    total = npmi.sum(axis=0)
    return float(np.mean(npmi @ total / np.maximum(np.linalg.norm(npmi, axis=1) * np.linalg.norm(total), _EPSILON)))


def diversity(top_words: Sequence[Sequence[object]]) -> float:
    """Distinct words as a share of all the topics' top words."""
    listed = [word for words in top_words for word in words]
    return len(set(listed)) / max(len(listed), 1)


def perplexity(proportions: NDArray[np.float32], words: NDArray[np.float32], counts: sparse.csr_array) -> float:
    """Per token of the (documents, vocabulary) `counts`, given θ (documents, topics) and β (topics, vocabulary)."""
    log_likelihood = sum(
        counts.data[start:end] @ np.log(theta.astype(np.float64) @ words[:, counts.indices[start:end]])
        for theta, start, end in zip(proportions, counts.indptr[:-1], counts.indptr[1:], strict=True)
    )
    return float(np.exp(-log_likelihood / counts.sum()))


def steadiness(rows: NDArray[np.int64], other_rows: NDArray[np.int64]) -> float:
    """The share of sentences on which two models agree, once their topics are matched one to one."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and a nightly run does not need it

    overlap = sparse.coo_array((np.ones(len(rows)), (rows, other_rows))).toarray()
    return float(overlap[linear_sum_assignment(overlap, maximize=True)].sum() / len(rows))
