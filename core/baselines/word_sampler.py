"""The exact collapsed Gibbs sampler of senLDA, compiled."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from sentopic.core.model.corpus import Corpus, sum_rows

_WORDS_BETWEEN_RESCALINGS = 16  # a product of so many probabilities cannot underflow


class WordSampler:
    def __init__(self, corpus: Corpus, rows: NDArray[np.int64], n_topics: int, prior: float, word_prior: float) -> None:
        self.rows = rows.copy()
        self.word_counts = np.ascontiguousarray(sum_rows(rows, n_topics, corpus.words).toarray().T, np.float64)
        self._priors, self._document = (prior, word_prior), corpus.document_numbers()
        self._sizes = np.zeros((len(corpus.lengths), n_topics))
        np.add.at(self._sizes, (self._document, rows), 1)
        self._tokens = np.repeat(corpus.words.indices, corpus.words.data.astype(int)).astype(np.int64)
        self._starts = np.append(0, np.cumsum(corpus.words.sum(axis=1), dtype=np.int64))

    def sweep(self, uniforms: NDArray[np.float64]) -> None:
        """Draw each sentence's row anew, in order, by its number from 0 to 1."""
        state = self.rows, self._sizes, self.word_counts, self.word_counts.sum(axis=0)
        _sweep(self._tokens, self._starts, self._document, uniforms, *self._priors, *state)

    def log_joint(self) -> float:
        """Of the words and the rows, up to a constant."""
        prior, word_prior = self._priors
        counts = self.word_counts + word_prior
        return float(gammaln(counts).sum() - gammaln(counts.sum(axis=0)).sum() + gammaln(self._sizes + prior).sum())


@numba.njit(nogil=True, error_model="numpy")
def _sweep(
    tokens: NDArray[Any],
    starts: NDArray[Any],
    document: NDArray[Any],
    uniforms: NDArray[Any],
    prior: float,
    word_prior: float,
    rows: NDArray[Any],
    sizes: NDArray[Any],
    word_counts: NDArray[Any],
    totals: NDArray[Any],
) -> None:
    n_words, n_topics = word_counts.shape
    weights = np.empty(n_topics)
    for sentence in range(len(rows)):
        words, own_sizes, row = (
            tokens[starts[sentence] : starts[sentence + 1]],
            sizes[document[sentence]],
            rows[sentence],
        )
        own_sizes[row] -= 1
        totals[row] -= len(words)
        for word in words:
            word_counts[word, row] -= 1

        for topic in range(n_topics):
            weights[topic] = own_sizes[topic] + prior
        repeats = 0  # the copies of a word lie side by side, and each makes the next one likelier
        for place, word in enumerate(words):
            repeats = repeats + 1 if place and word == words[place - 1] else 0
            above, below = word_prior + repeats, n_words * word_prior + place
            for topic in range(n_topics):
                weights[topic] *= (word_counts[word, topic] + above) / (totals[topic] + below)
            if (place + 1) % _WORDS_BETWEEN_RESCALINGS == 0:
                weights /= weights.sum()

        row, remaining = 0, uniforms[sentence] * weights.sum()
        while row < n_topics - 1 and remaining >= weights[row]:
            remaining -= weights[row]
            row += 1

        rows[sentence] = row
        own_sizes[row] += 1
        totals[row] += len(words)
        for word in words:
            word_counts[word, row] += 1
