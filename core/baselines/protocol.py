"""All that a baseline has to bring. Vocabulary, saving, topic words, scores and tables are shared."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import torch
from torch import Tensor

from sentopic.core.model.base import WordMixture
from sentopic.core.model.corpus import Batch, Sample


@dataclass(frozen=True)
class Baseline(ABC):
    """Its fields are tensors, saved under their names. It runs on the CPU, on unit embeddings that are not centred."""

    ends_with_outliers: ClassVar[bool] = False  # whether its last topic is the sentences that fit no other

    @classmethod
    @abstractmethod
    def fit(cls, sample: Sample, n_topics: int, generator: torch.Generator) -> Self:
        """With at most `n_topics`, beside any outliers."""

    @abstractmethod
    def scores(self, batch: Batch) -> Tensor:
        """(sentences, topics): finite log-probabilities, up to a constant per sentence.

        They hang on nothing but the sentence's own document, and on no chance.
        """

    def word_mixture(self, batch: Batch) -> WordMixture | None:
        return None
