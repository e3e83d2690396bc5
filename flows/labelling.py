"""Which sentences a run labels: its new ones, after a birth also the last 30 days, or else all."""

from dataclasses import dataclass

from sentopic.core.recency import Window
from sentopic.flows.stages import Stages
from sentopic.infra.manifest import Shard, StoredModel, last_days
from sentopic.tasks.train import TrainReceipt


@dataclass(frozen=True)
class Labelled:
    stored: list[Shard]
    new: list[Shard]
    model: StoredModel  # whose registry says since when each trend holds
    relabelled: str | None  # which of the stored articles, in words


def label(stages: Stages, stored: list[Shard], new: list[Shard], trained: TrainReceipt, everything: bool) -> Labelled:
    model, registry, window = trained.model, trained.model.registry, last_days(stored + new)
    windows: dict[str, Window | None] = dict.fromkeys(shard.name for shard in (stored + new if everything else new))
    if trained.events and not everything:
        windows |= {shard.name: window for shard in stored if window.reaches(shard.latest)}
    shards = stages.assign(stored + new, model, windows)
    relabelled, new = shards[: len(stored)], shards[len(stored) :]

    scope = None
    if everything:
        registry = registry.with_trends_since(None, range(len(registry.topics)))
        scope = "all articles" if stored else None
    elif trained.events:
        changed = [*trained.reshaped, *stages.compare(stored, relabelled, model.version)]
        registry = registry.with_trends_since(window.since, changed + [event.topic_id for event in trained.events])
        scope = f"the articles since {window.since}"
    return Labelled(relabelled, new, model.model_copy(update={"registry": registry}), scope)
