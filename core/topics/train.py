"""From encoded shards to a model with named topics. The flow and the Python class both come through here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sentopic.core.errors import SentopicError
from sentopic.core.hardware import best_device
from sentopic.core.model.corpus import Sample
from sentopic.core.model.fit import fit
from sentopic.core.model.partition import choose_topics, most_topics
from sentopic.core.model.presets import preset
from sentopic.core.model.sentence_model import SentenceModel
from sentopic.core.model.trainer import Step
from sentopic.core.shards import EncodedShard, document_numbers
from sentopic.core.topics.describe import Describer
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Event, Registry
from sentopic.core.topics.terms import Terms
from sentopic.core.topics.topic_model import TopicModel

_SAMPLE_SENTENCES = 100_000
_SAMPLE_SENTENCES_PER_TOPIC = 1000
_MOST_SHARDS_SAMPLED = 256


class Training(NamedTuple):
    topic_model: TopicModel
    events: list[Event]
    history: list[Step]


def train(shards: Sequence[EncodedShard], recipe: Recipe, previous: TopicModel | None = None) -> Training:
    """Fit a new model, whose topics keep the ids of those in `previous` that they resemble."""
    sampled = draw_sample(shards, [recipe.n_topics], recipe.seed)
    lexicon = Lexicon.learn(sampled)
    sample = Sample(lexicon.training_corpus(sampled), best_device())
    model, history = fit_recipe(sample, recipe, sum(shard.n_sentences for shard in shards))

    n_topics = model.shape.n_topics
    fitted = TopicModel(recipe, lexicon, model, previous.registry if previous else Registry())
    overlap = np.zeros((len(fitted.registry.row_ids), n_topics), np.int64)
    if previous:
        np.add.at(overlap, (previous.rows(sampled)[0], fitted.rows(sampled)[0]), 1)
    terms = Terms(lexicon.subject_matter(sampled), lexicon)
    profiles = Describer(sample, terms).profiles(model.best_rows(sample.batches)[0], n_topics)
    registry, events = fitted.registry.succeed(profiles, overlap)
    return Training(replace(fitted, registry=registry), events, history)


def fit_recipe(sample: Sample, recipe: Recipe, n_sentences: int) -> tuple[SentenceModel, list[Step]]:
    """`n_sentences` counts the whole corpus that `sample` stands for."""
    n_topics = recipe.n_topics or choose_topics(sample, n_sentences, recipe.seed)
    if n_topics > len(sample.x):
        raise SentopicError(
            f"There are more topics ({n_topics}) than sentences to learn them from ({len(sample.x)}). "
            "Ask for fewer topics, or add articles."
        )
    return fit(sample, n_topics, preset(recipe.name, sample.x.shape[1]), recipe.seed)


def draw_sample(shards: Sequence[EncodedShard], topic_counts: Sequence[int | None], seed: int) -> pa.Table:
    """Enough whole documents for any of `topic_counts`, drawn evenly from the shards; all of them if they are few."""
    n_sentences = sum(shard.n_sentences for shard in shards)
    if not n_sentences:
        raise SentopicError("There is no sentence to learn topics from: every text is empty.")
    n_topics = max(count or most_topics(n_sentences) for count in topic_counts)
    size = max(_SAMPLE_SENTENCES, _SAMPLE_SENTENCES_PER_TOPIC * n_topics)
    if n_sentences <= size:
        return pa.concat_tables(shard.read() for shard in shards)

    random = np.random.default_rng(seed)
    if len(shards) > _MOST_SHARDS_SAMPLED:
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
