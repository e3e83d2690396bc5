"""The review of a store that has doubled: topics found in few articles may be too few, or the wrong ones."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import torch

from sentopic.core.model.clustering import sums_by
from sentopic.core.model.corpus import Sample
from sentopic.core.shards import EncodedShard
from sentopic.core.topics.continuation import Continuation
from sentopic.core.topics.memory import joined, without
from sentopic.core.topics.succession import lasting_ids
from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.train import Training, draw_sample, train_on

_LOOK_AHEAD = 1.4  # the number of topics must last until the store has doubled again, so it is chosen for halfway
_LEAST_GAIN = 1.03  # in cohesion


def review(tonight: Training, pool: pa.Table, shards: Sequence[EncodedShard]) -> Iterator[Training]:
    """Improvements on tonight's model, each on the one before. `pool` is the memory with tonight's articles."""
    best, recipe = tonight, tonight.topic_model.recipe
    n_sentences = sum(shard.n_sentences for shard in shards)
    is_whole = len(pool) >= n_sentences
    if recipe.n_topics is None:
        sentences = best.sentences
        if not is_whole:
            sentences = joined(without(draw_sample(shards, [None], recipe.seed), pool["doc_id"]), sentences)
        if grown := Continuation(best.topic_model, sentences, recipe.seed).grown(int(_LOOK_AHEAD * n_sentences)):
            yield (best := grown._replace(events=best.events + grown.events))
    # Only a young store has its topics put in question. Later, that is for a refit that a user asks for.
    if is_whole and (fresh := _clearly_better(best, n_sentences)):
        yield fresh._replace(events=best.events + fresh.events)


def _clearly_better(current: Training, n_sentences: int) -> Training | None:
    """A fresh fit, if it gives up a topic for one that holds its sentences much closer together."""
    topic_model, sentences = current.topic_model, current.sentences
    n_topics, corpus = topic_model.model.shape.n_topics, topic_model.lexicon.training_corpus(sentences)
    if len(corpus) < n_topics:
        return None
    lasting = {event.topic_id for event in current.events} | lasting_ids(topic_model, sentences)
    fresh = train_on(sentences, topic_model.recipe, n_sentences, topic_model, lasting, n_topics)
    x = Sample(corpus, topic_model.model.centre.device).x

    def cohesion(fitted: TopicModel) -> float:
        rows = fitted.rows(sentences)[0][~topic_model.lexicon.is_boilerplate(sentences)]
        return float(sums_by(torch.from_numpy(rows).to(x.device), x).norm(dim=1).sum())

    has_birth = any(event.event == "birth" for event in fresh.events)
    return fresh if has_birth and cohesion(fresh.topic_model) >= _LEAST_GAIN * cohesion(topic_model) else None
