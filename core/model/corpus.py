"""What the model sees of a text: embeddings, word counts and where documents begin."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Corpus:
    """Whole documents in main memory, sentence after sentence."""

    embeddings: NDArray[Any]  # (sentences, dimensions); only directions matter, so int8 codes will do
    words: sparse.csr_array  # (sentences, vocabulary) counts
    lengths: NDArray[np.int64]  # (documents,) numbers of sentences, each at least 1
    vocabularies: tuple[int, ...] = ()  # the columns of `words` that each language has, if there are several

    def __len__(self) -> int:
        return len(self.embeddings)

    def take(self, documents: NDArray[np.int64]) -> "Corpus":
        lengths = self.lengths[documents]
        shifts = np.cumsum(self.lengths)[documents] - np.cumsum(lengths)
        rows = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        return Corpus(self.embeddings[rows], self.words[rows], lengths, self.vocabularies)

    def document_numbers(self) -> NDArray[np.int64]:
        """For each sentence."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def document_words(self) -> sparse.csr_array:
        """(documents, vocabulary) counts"""
        return sum_rows(self.document_numbers(), len(self.lengths), self.words)

    def chunks(self, sentences: int = 16_384) -> Iterator["Corpus"]:
        """The documents in order, about `sentences` at a time."""
        chunk = (np.cumsum(self.lengths) - self.lengths) // sentences
        return (self.take(np.flatnonzero(chunk == number)) for number in np.unique(chunk))

    def directions(self, device: torch.device) -> Tensor:
        x = torch.tensor(self.embeddings, device=device).float()
        return functional.normalize(x, dim=1, out=x)

    def batches(self, centre: Tensor) -> Iterator["Batch"]:
        return (Batch(chunk, chunk.directions(centre.device).sub_(centre)) for chunk in self.chunks())


def sum_rows(groups: NDArray[np.int64], n_groups: int, counts: sparse.csr_array) -> sparse.csr_array:
    """(groups, columns): the rows of `counts`, summed by their group."""
    n = len(groups)
    return sparse.csr_array((np.ones(n, np.float32), (groups, np.arange(n))), shape=(n_groups, n)) @ counts


def counts_by(groups: NDArray[np.int64], n_groups: int, counts: sparse.csr_array) -> Tensor:
    """`sum_rows`, dense, for groups as few as topics."""
    return torch.from_numpy(sum_rows(groups, n_groups, counts).toarray())


class Batch:
    """A corpus on a device, with its embeddings scaled to unit length and centred."""

    def __init__(self, corpus: Corpus, x: Tensor) -> None:
        def indices(values: NDArray[Any]) -> Tensor:
            return torch.tensor(values, dtype=torch.int64, device=x.device)

        self.corpus, self.x, self.lengths = corpus, x, corpus.lengths
        self._lengths = indices(corpus.lengths)
        self.document_means = self.mean_by_document(self.x)
        self._by_sentence, self._by_word = (
            (indices(counts.indices), indices(counts.indptr), torch.tensor(counts.data).to(self.x))
            for counts in (corpus.words, corpus.words.tocsc())
        )

    def sum_by_document(self, per_sentence: Tensor) -> Tensor:
        """(sentences, n) -> (documents, n)"""
        return torch.segment_reduce(per_sentence, "sum", lengths=self._lengths)

    def mean_by_document(self, per_sentence: Tensor) -> Tensor:
        return self.sum_by_document(per_sentence) / self._lengths[:, None]

    def for_each_sentence(self, per_document: Tensor) -> Tensor:
        """(documents, n) -> (sentences, n)"""
        return per_document.repeat_interleave(self._lengths, dim=0)

    def sum_over_words(self, per_word: Tensor) -> Tensor:
        """(vocabulary, n) -> (sentences, n): the word counts times `per_word`."""
        return _sparse_product(*self._by_sentence, per_word)

    def sum_over_sentences(self, per_sentence: Tensor) -> Tensor:
        """(sentences, n) -> (vocabulary, n): the transposed word counts times `per_sentence`."""
        return _sparse_product(*self._by_word, per_sentence)


class Sample:
    """The bounded corpus that a model is fitted to, held on a device."""

    def __init__(self, corpus: Corpus, device: torch.device, centre: Tensor | None = None) -> None:
        self.corpus = corpus
        self.x = corpus.directions(device)
        self.centre = self.x.mean(dim=0) if centre is None else centre
        self.x -= self.centre
        chunks = list(corpus.chunks())
        self.batches = list(map(Batch, chunks, self.x.split([len(chunk) for chunk in chunks])))
        self.document_means = torch.cat([batch.document_means for batch in self.batches])

    @cached_property
    def covariance(self) -> Tensor:
        return self.x.T @ self.x / len(self.x)


def _sparse_product(columns: Tensor, row_starts: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    # Unlike scattered additions, this gives the same digits every time on a GPU too.
    return functional.embedding_bag(
        columns,
        dense.contiguous(),
        row_starts,
        mode="sum",
        per_sample_weights=values,
        include_last_offset=True,
    )
