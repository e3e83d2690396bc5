"""A store's embeddings to its next model: a first one, a refit, or a night's update."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from sentopic.core.digest import digest
from sentopic.core.model.catalogue import KINDS
from sentopic.core.shards import EMBEDDINGS
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Event
from sentopic.core.topics.verdict import Verdict
from sentopic.infra.cluster import share_cores
from sentopic.infra.manifest import Manifest, Shard, StoredFile, StoredMemory, StoredModel
from sentopic.infra.shard_files import encoded_shards
from sentopic.infra.staging import Staging
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import stage_task

if TYPE_CHECKING:
    from sentopic.core.model.trainer import Step
    from sentopic.core.topics.memory import Memory
    from sentopic.core.topics.topic_model import TopicModel


@dataclass(frozen=True)
class TrainReceipt:
    model: StoredModel
    memory: StoredMemory | None
    events: list[Event] = field(default_factory=list)
    history: StoredFile | None = None  # staged, a row per step: the flow logs it, since workers may not reach MLflow
    sample_size: int | None = None  # in sentences, if a fit did not take them all
    verdict: Verdict | None = None  # this and the rest are those of an `Update`
    model_drift: float | None = None
    reshaped: list[int] = field(default_factory=list)


@stage_task
def train_model(
    staging: Staging,
    shards: list[Shard],
    recipe: Recipe,
    base: Manifest | None,
    leaving: StoredFile,
    n_elsewhere: int,
    reencodes: bool,
) -> TrainReceipt:
    """`shards` stand for `n_elsewhere` more sentences. If the run `reencodes`, `base` has them as they were."""
    from sentopic.core.topics.guiding import with_guides_encoded
    from sentopic.core.topics.memory import first_memory
    from sentopic.core.topics.train import refit, train
    from sentopic.core.topics.transfer import transfer
    from sentopic.infra.models import StoredCheckpoints, load_model, save_model

    store, encoded = staging.store, encoded_shards(staging.store, shards)
    share_cores(n_tasks=1)
    past = base and base.model_dump(mode="json", include={"model": {"files"}, "memory": True})
    embeddings = [shard.files[EMBEDDINGS].path for shard in shards if shard.is_trained_on]
    checkpoints = StoredCheckpoints(store, digest(embeddings, recipe.model_dump(), past, leaving.name))
    recipe = with_guides_encoded(recipe)
    if base:
        previous = load_model(store, base.model)
        remembered = _recall(store, base, previous, leaving).sentences
        if reencodes:
            former = encoded_shards(store, base.shards)
            training = transfer(encoded, former, recipe, previous, remembered, checkpoints)
        else:
            training = refit(encoded, recipe, previous, remembered, n_elsewhere, checkpoints)
    else:
        training = train(encoded, recipe, n_elsewhere, checkpoints)
    memory, kind = None, KINDS[recipe.name]
    if kind.learns_nightly:
        first = first_memory(training.topic_model, training.sentences, encoded)
        memory = _keep(store, first._replace(n_sentences_reviewed=first.n_sentences_reviewed + n_elsewhere))
    n_fitted = kind.n_fitted(len(training.sentences))
    return TrainReceipt(
        model=save_model(store, training.topic_model, version=base.next_model_version if base else 1),
        memory=memory,
        events=training.events,
        history=_stage(staging, training.history),
        sample_size=n_fitted if n_fitted < sum(shard.n_sentences for shard in encoded) + n_elsewhere else None,
    )


@stage_task
def update_model(
    staging: Staging, stored: list[Shard], new: list[Shard], recipe: Recipe, base: Manifest, leaving: StoredFile
) -> TrainReceipt:
    from sentopic.core.topics.update import update
    from sentopic.infra.models import load_model, save_model

    store = staging.store
    share_cores(n_tasks=1)
    current = load_model(store, base.model)
    if recipe.n_topics and not current.recipe.n_topics:  # the user has since asked for the number that auto chose
        current = replace(current, recipe=current.recipe.model_copy(update={"n_topics": recipe.n_topics}))
    memory = _recall(store, base, current, leaving)
    if not any(shard.is_trained_on for shard in new):
        return TrainReceipt(base.model, _keep(store, memory))
    night = update(current, memory, encoded_shards(store, stored), encoded_shards(store, new))
    return TrainReceipt(
        model=save_model(store, night.topic_model, base.next_model_version) if night.verdict.promotes else base.model,
        memory=_keep(store, night.memory),
        events=night.events,
        history=_stage(staging, night.history),
        verdict=night.verdict,
        model_drift=night.model_drift,
        reshaped=night.reshaped,
    )


def _recall(store: Store, base: Manifest, model: "TopicModel", leaving: StoredFile) -> "Memory":
    """Without the articles that leave the store."""
    from sentopic.core.topics.memory import Memory, first_memory, without
    from sentopic.core.topics.train import draw_sample

    if base.memory:
        memory = Memory(store.read(base.memory.file), base.memory.n_sentences_reviewed, base.memory.first_nights)
    else:
        shards = encoded_shards(store, base.shards)
        memory = first_memory(model, draw_sample(shards, [model.recipe.n_topics], model.recipe.seed), shards)
    return memory._replace(sentences=without(memory.sentences, store.read(leaving)["doc_id"]))


def _keep(store: Store, memory: "Memory") -> StoredMemory:
    file = store.keep("memory", to_parquet(memory.sentences))
    return StoredMemory(file=file, n_sentences_reviewed=memory.n_sentences_reviewed, first_nights=memory.first_nights)


def _stage(staging: Staging, history: list["Step"]) -> StoredFile | None:
    return staging.put(pa.Table.from_pylist([step._asdict() for step in history])) if history else None
