"""What the models share in which each sentence draws one topic from its document's Dirichlet proportions."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from sentopic.core.baselines.protocol import Baseline
from sentopic.core.model.base import WordMixture
from sentopic.core.model.corpus import Batch, Sample, counts_by
from sentopic.core.model.words import frequencies

_ROUNDS = 20  # a fixed number, so that no document waits on the others of its batch
_WORD_SMOOTHING = 0.01


@dataclass(frozen=True)
class Admixture(Baseline):
    prior: Tensor  # α
    words: Tensor  # β, (topics, vocabulary)

    @abstractmethod
    def evidence(self, batch: Batch) -> Tensor:
        """(sentences, topics): each sentence's log-likelihood."""

    def scores(self, batch: Batch) -> Tensor:
        return mean_field(batch, self.evidence(batch), self.prior).scores

    def word_mixture(self, batch: Batch) -> WordMixture:
        return WordMixture(frequencies(mean_field(batch, self.evidence(batch), self.prior).sizes), self.words)


class MeanField(NamedTuple):
    scores: Tensor  # log r, up to a constant per sentence
    sizes: Tensor  # g, the parameters of each document's Dirichlet


def mean_field(
    batch: Batch, evidence: Tensor, prior: Tensor, sizes: Tensor | None = None, rounds: int = _ROUNDS
) -> MeanField:
    """Coordinate ascent on q(z) q(θ), from `sizes` or else from what each sentence says alone."""
    if sizes is None:
        sizes = prior + batch.sum_by_document(evidence.softmax(dim=1))
    for _ in range(rounds):
        scores = evidence + batch.for_each_sentence(sizes.digamma())
        sizes = prior + batch.sum_by_document(scores.softmax(dim=1))
    return MeanField(scores, sizes)


def counted_words(sample: Sample, n_topics: int, posteriors: Iterable[Tensor]) -> Tensor:
    """β for a model that reads only embeddings, from the (sentences, topics) posteriors of each batch."""
    counts = torch.full((sample.corpus.words.shape[1], n_topics), _WORD_SMOOTHING)
    for batch, own in zip(sample.batches, posteriors, strict=True):
        counts += batch.sum_over_sentences(own.float())
    return frequencies(counts.T)


def words_of_rows(sample: Sample, n_topics: int, rows: Tensor) -> Tensor:
    """The same, from a row for each sentence."""
    return frequencies(counts_by(rows.numpy(), n_topics, sample.corpus.words) + _WORD_SMOOTHING)
