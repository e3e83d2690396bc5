"""From encoded shards to a model with named topics. The flow and the Python class both come through here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sentopic.core.errors import SentopicError
from sentopic.core.hardware import best_device
from sentopic.core.model.corpus import Corpus, Part
from sentopic.core.model.fit import Step, fit
from sentopic.core.model.presets import automatic_topics
from sentopic.core.shards import document_numbers
from sentopic.core.topics.describe import describe
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Event, Registry
from sentopic.core.topics.topic_model import TopicModel, best_rows

_SAMPLE_SENTENCES = 100_000
_SAMPLE_SENTENCES_PER_TOPIC = 1000
_MOST_SHARDS_SAMPLED = 256


class EncodedShard(NamedTuple):
    n_sentences: int
    read: Callable[[], pa.Table]  # segments with an `embedding` column


class Training(NamedTuple):
    topic_model: TopicModel
    events: list[Event]
    history: list[Step]


def train(shards: Sequence[EncodedShard], recipe: Recipe, previous: TopicModel | None = None) -> Training:
    """Fit a new model, whose topics keep the ids of those in `previous` that they resemble."""
    n_sentences = sum(shard.n_sentences for shard in shards)
    if not n_sentences:
        raise SentopicError("There is no sentence to learn topics from: every text is empty.")
    n_topics = recipe.n_topics or automatic_topics(n_sentences)
    size = max(_SAMPLE_SENTENCES, _SAMPLE_SENTENCES_PER_TOPIC * n_topics)
    sampled = _sample(shards, size, np.random.default_rng(recipe.seed))
    lexicon = Lexicon.learn(sampled)
    sample = lexicon.training_corpus(sampled)
    if n_topics > len(sample):
        raise SentopicError(
            f"There are more topics ({n_topics}) than sentences to learn them from ({len(sample)}). "
            "Ask for fewer topics, or add articles."
        )

    def read(shard: EncodedShard) -> Corpus:
        return lexicon.training_corpus(shard.read())

    if n_sentences <= size:
        parts = [Part(len(sample), lambda: sample)]
    else:
        parts = [Part(shard.n_sentences, partial(read, shard)) for shard in shards]
    model, history = fit(sample, parts, n_topics, recipe.name, recipe.seed, best_device())

    fitted = TopicModel(recipe, lexicon, model, previous.registry if previous else Registry())
    overlap = np.zeros((len(fitted.registry.row_ids), n_topics), np.int64)
    if previous:
        np.add.at(overlap, (previous.rows(sampled)[0], fitted.rows(sampled)[0]), 1)
    descriptions = describe(sample, best_rows(model, sample)[0], n_topics, lexicon.spellings(sampled))
    registry, events = fitted.registry.succeed(descriptions, overlap)
    return Training(replace(fitted, registry=registry), events, history)


def _sample(shards: Sequence[EncodedShard], size: int, random: np.random.Generator) -> pa.Table:
    """About `size` sentences as whole documents, drawn evenly from the shards; all of them if they fit."""
    if sum(shard.n_sentences for shard in shards) > size and len(shards) > _MOST_SHARDS_SAMPLED:
        shards = [shards[index] for index in random.permutation(len(shards))[:_MOST_SHARDS_SAMPLED]]
    share = size / sum(shard.n_sentences for shard in shards)
    drawn = []
    for shard in shards:
        sentences = shard.read()
        document = document_numbers(sentences)
        order = random.permutation(document[-1] + 1)
        lengths = np.bincount(document)[order]
        chosen = order[np.cumsum(lengths) - lengths < share * len(sentences)]
        drawn.append(sentences.filter(np.isin(document, chosen)))
    return pa.concat_tables(drawn)
