"""What the tables, the topic words and the scores ask of a fitted model, whichever it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from torch import Tensor

from sentopic.core.model.corpus import Batch, Sample


class Shape(BaseModel, frozen=True):
    n_topics: int
    dimensions: int
    n_words: int
    vocabularies: tuple[int, ...] = ()  # as in `Corpus`

    @classmethod
    def of(cls, sample: Sample, n_topics: int) -> "Shape":
        corpus = sample.corpus
        sizes = {"dimensions": corpus.embeddings.shape[1], "n_words": corpus.words.shape[1]}
        return cls(n_topics=n_topics, vocabularies=corpus.vocabularies, **sizes)


class WordMixture(NamedTuple):
    """The words that a model expects more of each document to have."""

    proportions: Tensor  # θ, (documents, components)
    words: Tensor  # β, (components, vocabulary)

    def sentence_scores(self, batch: Batch) -> Tensor:
        """The sentence rule, for a model whose topics are those of single words: log θ + Σ log β."""
        log_proportions, log_words = (own.clamp_min(1e-30).log() for own in self)
        return batch.for_each_sentence(log_proportions) + batch.sum_over_words(log_words.T)


class Model(ABC):
    shape: Shape
    centre: Tensor  # that its batches are centred on, on its device
    outlier_row: int | None = None

    @abstractmethod
    def probabilities(self, batches: Iterable[Batch]) -> Iterator[Tensor]:
        """For each batch (sentences, topics)."""

    @abstractmethod
    def word_mixture(self, batch: Batch) -> WordMixture | None:
        """None for a model that gives words no probability."""

    @abstractmethod
    def tensors(self) -> dict[str, Tensor]:
        """All that is saved of it."""

    def best_rows(self, batches: Iterable[Batch]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each sentence's most probable row, and its probability."""
        rows, probabilities = [np.empty(0, np.int64)], [np.empty(0)]
        for topics in self.probabilities(batches):
            probability, row = topics.max(dim=1)
            rows.append(row.cpu().numpy())
            probabilities.append(probability.cpu().numpy())
        return np.concatenate(rows), np.concatenate(probabilities)

    def rows_of(self, sample: Sample) -> NDArray[np.int64]:
        is_centred_alike = sample.centre.device == self.centre.device and sample.centre.equal(self.centre)
        return self.best_rows(sample.batches if is_centred_alike else sample.corpus.batches(self.centre))[0]
