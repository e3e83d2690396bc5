"""How good a recipe's topics are, by measures that need no labels. docs/sweep.md defines them."""

import time
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pyarrow as pa
import torch

from sentopic.core.hardware import best_device
from sentopic.core.model.corpus import Corpus, Sample, sum_rows
from sentopic.core.model.fit import fit
from sentopic.core.model.sentence_model import SentenceModel
from sentopic.core.shards import document_numbers
from sentopic.core.topics import metrics
from sentopic.core.topics.describe import Describer
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.scores import Scores
from sentopic.core.topics.terms import Terms
from sentopic.core.topics.train import fit_recipe

_ONE_HELD_OUT_IN = 10
_WINDOW_TERMS = 20


def evaluate(sampled: pa.Table, recipe: Recipe, n_sentences: int) -> Scores:
    """Fit twice on most of `sampled`, which stands for a corpus of `n_sentences`, and score the first fit."""
    article = document_numbers(sampled)
    order = np.random.default_rng(recipe.seed).permutation(article[-1] + 1)
    is_held_out = np.isin(article, order[: len(order) // _ONE_HELD_OUT_IN])
    seen = sampled.filter(~is_held_out)
    lexicon = Lexicon.learn(seen)
    sample = Sample(lexicon.training_corpus(seen), best_device())

    started = time.perf_counter()
    model, *_ = fit_recipe(sample, recipe, n_sentences)
    seconds = time.perf_counter() - started
    rival, _ = fit(sample, recipe.n_topics or model.shape.n_topics, model.preset, recipe.seed + 1)
    rows, rival_rows = (fitted.best_rows(sample.batches)[0] for fitted in (model, rival))

    terms = Terms(lexicon.subject_matter(seen), lexicon)
    describer = Describer(sample, terms)
    lists = describer.top_terms(rows, model.shape.n_topics)
    text_lengths = np.bincount(sample.corpus.document_numbers()[terms.sentence])
    completion = _halves(lexicon.training_corpus(sampled.filter(is_held_out)))
    return Scores(
        n_topics=model.shape.n_topics,
        is_auto=recipe.n_topics is None,
        npmi=fmean(map(describer.coherence, lists)),
        c_v=fmean(
            metrics.window_coherence([top.term for top in tops[:_WINDOW_TERMS]], terms.term, text_lengths)
            for tops in lists
        ),
        diversity=metrics.diversity([[top.spelling.lower for top in tops] for tops in lists]),
        perplexity=_perplexity(model, completion),
        steadiness=metrics.steadiness(rows, rival_rows),
        n_held_out=len(completion.first.lengths),
        seconds=seconds,
    )


@dataclass(frozen=True)
class _Halves:
    first: Corpus
    second: Corpus


def _halves(corpus: Corpus) -> _Halves:
    """Cut between sentences. A document is left out unless it has a first half, and a known word in its second."""
    halves = Corpus(corpus.embeddings, corpus.words, np.c_[corpus.lengths // 2, -(-corpus.lengths // 2)].ravel())
    n_words = np.bincount(halves.document_numbers(), corpus.words.sum(axis=1), len(halves.lengths))
    usable = np.flatnonzero((corpus.lengths > 1) & (n_words[1::2] > 0))
    return _Halves(halves.take(2 * usable), halves.take(2 * usable + 1))


def _perplexity(model: SentenceModel, halves: _Halves) -> float | None:
    if not len(halves.first):
        return None
    batches = list(halves.first.batches(model.centre))
    sizes = torch.cat([
        batch.sum_by_document(topics) for batch, topics in zip(batches, model.probabilities(batches), strict=True)
    ])  # fmt: skip
    proportions = (sizes / sizes.sum(dim=1, keepdim=True)).cpu().numpy()
    counts = sum_rows(halves.second.document_numbers(), len(proportions), halves.second.words)
    return metrics.perplexity(proportions, model.log_words().exp().cpu().numpy(), counts)
