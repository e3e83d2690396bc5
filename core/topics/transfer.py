"""A model's topics, carried over to the embeddings of another encoder."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentopic.core.model.corpus import Corpus
from sentopic.core.model.fit import Checkpoints
from sentopic.core.shards import EncodedShard
from sentopic.core.topics.memory import joined
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.topic_model import TopicModel
from sentopic.core.topics.train import Training, draw_sample, train_on

_FORMER = "former_embedding"


class _FormerModel(TopicModel):
    """Judges sentences by the embeddings that it was fitted with."""

    def _corpus(self, sentences: pa.Table) -> tuple[Corpus, NDArray[np.int64]]:
        return super()._corpus(sentences.drop_columns("embedding").rename_columns({_FORMER: "embedding"}))


def transfer(
    shards: Sequence[EncodedShard],
    former: Sequence[EncodedShard],
    recipe: Recipe,
    previous: TopicModel,
    remembered: pa.Table,
    checkpoints: Checkpoints | None = None,
) -> Training:
    """A fresh fit that keeps every topic of `previous`, which knows the same shards in their `former` encoding."""
    both = [new._replace(read=partial(_side_by_side, new, old)) for new, old in zip(shards, former, strict=True)]
    doc_ids = pc.unique(remembered["doc_id"])  # they have even the quiet topics
    found = pa.concat_tables(shard.read().filter(pc.field("doc_id").isin(doc_ids)) for shard in both)
    topic_ids, n_sentences = previous.registry.row_ids, sum(shard.n_sentences for shard in shards)
    sentences = joined(draw_sample(both, [len(topic_ids)], recipe.seed), found)
    former_model, n_topics = _FormerModel(**vars(previous)), previous.registry.n_fitted
    training = train_on(sentences, recipe, n_sentences, former_model, topic_ids, n_topics, checkpoints)
    return training._replace(sentences=training.sentences.drop_columns(_FORMER))


def _side_by_side(new: EncodedShard, old: EncodedShard) -> pa.Table:
    return new.read().append_column(_FORMER, old.read()["embedding"])
