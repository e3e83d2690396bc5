"""All of a store's embeddings to a new model."""

from dataclasses import dataclass

import pyarrow as pa

from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Event
from sentopic.infra.cluster import share_cores
from sentopic.infra.manifest import Shard, StoredFile, StoredModel
from sentopic.infra.staging import Staging
from sentopic.tasks.base import encoded_shards, stage_task


@dataclass(frozen=True)
class TrainReceipt:
    model: StoredModel
    events: list[Event]
    history: StoredFile  # staged, a row per step: the flow logs it, since workers may not reach MLflow


@stage_task
def train_model(staging: Staging, shards: list[Shard], recipe: Recipe, previous: StoredModel | None) -> TrainReceipt:
    from sentopic.core.topics.train import train
    from sentopic.infra.models import load_model, save_model

    store = staging.store
    share_cores(n_tasks=1)
    training = train(encoded_shards(store, shards), recipe, load_model(store, previous) if previous else None)
    return TrainReceipt(
        model=save_model(store, training.topic_model, version=previous.version + 1 if previous else 1),
        events=training.events,
        history=staging.put(pa.Table.from_pylist([step._asdict() for step in training.history])),
    )
