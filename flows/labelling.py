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
    model, registry, relabelled = trained.model, trained.model.registry, None
    windows: dict[str, Window | None] = dict.fromkeys(shard.name for shard in new)
    if everything:
        windows |= dict.fromkeys(shard.name for shard in stored)
        registry = registry.comparable_since(None, range(len(registry.topics)))
        relabelled = "all articles" if stored else None
    elif trained.events:
        window = last_days(stored + new)
        windows |= {shard.name: window for shard in stored if window.reaches(shard.latest)}
        leaves_some = registry.first_day is not None and registry.first_day < window.since
        registry = registry.comparable_since(window.since if leaves_some else None, trained.reshaped)
        relabelled = f"the articles since {window.since}"
    shards = stages.assign(stored + new, model, windows)
    model = model.model_copy(update={"registry": registry})
    return Labelled(shards[: len(stored)], shards[len(stored) :], model, relabelled)
