"""The sweep: several numbers of topics tried on a store's embeddings. The store is only read."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Literal

from prefect import flow
from prefect.artifacts import create_table_artifact

from sentopic.core.errors import SentopicError
from sentopic.core.model.presets import ModelName
from sentopic.core.topics.scores import Scores
from sentopic.flows.forms import TABS, Scheduler, StoreAddress, labelled
from sentopic.flows.progress import Progress
from sentopic.flows.record import Record
from sentopic.infra.cluster import Cluster
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.locations import require_absolute
from sentopic.infra.settings import MOST_TOPICS, Settings, TopicCount
from sentopic.infra.store import Store
from sentopic.tasks.sweep import score_recipe


@flow(name="sentopic-sweep", persist_result=False)
def sweep_flow(
    store: StoreAddress,
    topics: Annotated[
        Sequence[Annotated[TopicCount | Literal["auto"], TABS]],
        labelled("Numbers of topics", "If empty: half the store's number, that number, and twice it."),
    ] = (),
    model: Annotated[ModelName | None, TABS, labelled("Model", "The model to fit. Unset, the store's.")] = None,
    seed: Annotated[int | None, TABS, labelled("Seed", "The seed for training. Unset, the store's.")] = None,
    scheduler: Scheduler = None,
) -> list[Scores]:
    """Score several numbers of topics on the sentences of a store."""
    disable_telemetry()
    source, progress = Store(require_absolute(store)), Progress()
    manifest = source.published()
    settings = Settings(model=model, seed=seed).over(manifest.settings)
    fitted = len(manifest.model.registry.row_ids)
    asked = dict.fromkeys(topics or [max(fitted // 2, 1), fitted, min(2 * fitted, MOST_TOPICS)])
    recipes = [Settings(topics=count).over(settings).recipe(manifest.encoder) for count in asked]

    shards = [shard for shard in manifest.shards if shard.is_trained_on]
    most = sum(shard.n_sentences for shard in shards) // 2  # some are held out, and some are boilerplate
    if any((recipe.n_topics or 0) > most for recipe in recipes):
        raise SentopicError(f"This store has sentences for a sweep of at most {most:,} topics. Give smaller --topics.")
    shared = {"store": source, "shards": shards, "rivals": [recipe.n_topics for recipe in recipes]}
    progress.say(f"sweep    {len(recipes)} to score, with two fits each")
    with Cluster(scheduler) as cluster:
        receipts = cluster.map(score_recipe, [shared | {"recipe": recipe} for recipe in recipes], prefer_gpu=True)
        sweep = sorted(progress.follow("sweep", receipts, len(recipes)), key=lambda scores: scores.n_topics)

    with Record(source, progress) as record:
        record.complete_sweep(manifest, settings, sweep)
    create_table_artifact([asdict(scores) for scores in sweep], key="sentopic-sweep")
    return sweep
