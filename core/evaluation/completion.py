"""Held-out perplexity by document completion: a model reads an article's first half, and foretells the rest."""

from typing import NamedTuple

import numpy as np

from sentopic.core.model.base import Model
from sentopic.core.model.corpus import Batch, Corpus
from sentopic.core.model.words import frequencies
from sentopic.core.topics import metrics


class Halves(NamedTuple):
    first: Corpus
    second: Corpus


def halves(corpus: Corpus) -> Halves:
    """Cut between sentences. A document is left out unless it has a first half, and a known word in its second."""
    cut = Corpus(corpus.embeddings, corpus.words, np.c_[corpus.lengths // 2, -(-corpus.lengths // 2)].ravel())
    n_words = np.bincount(cut.document_numbers(), corpus.words.sum(axis=1), len(cut.lengths))
    usable = np.flatnonzero((corpus.lengths > 1) & (n_words[1::2] > 0))
    return Halves(cut.take(2 * usable), cut.take(2 * usable + 1))


def completion_perplexity(model: Model, articles: Halves) -> float | None:
    """None without articles, or for a model that gives words no probability."""
    if not len(first := articles.first):
        return None
    mixture = model.word_mixture(Batch(first, first.directions(model.centre.device) - model.centre))
    if mixture is None:
        return None
    words = frequencies(mixture.words, model.shape.vocabularies)  # every model is told an article's language
    return metrics.perplexity(mixture.proportions.cpu().numpy(), words.cpu().numpy(), articles.second.document_words())
