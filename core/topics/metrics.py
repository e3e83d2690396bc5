"""Scores for lists of top words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def coherence(words: NDArray[np.int64], documents: sparse.csc_array) -> float:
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


def diversity(top_words: Sequence[Sequence[str]]) -> float:
    """Distinct words as a share of all the topics' top words."""
    listed = [word for words in top_words for word in words]
    return len(set(listed)) / max(len(listed), 1)
