"""What a sweep and an evaluation share: recipes, each scored by a task, and the record of them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from prefect.artifacts import create_table_artifact

from sentopic.core.errors import SentopicError
from sentopic.core.evaluation.scores import Trial, scores_table
from sentopic.core.model.catalogue import ModelName, require_fit
from sentopic.core.topics.recipe import Recipe
from sentopic.flows.forms import TABS, labelled
from sentopic.flows.progress import Progress
from sentopic.flows.record import Record
from sentopic.infra.cluster import Cluster
from sentopic.infra.settings import Settings, TopicCount
from sentopic.infra.snapshot import Snapshot
from sentopic.tasks.score import score_recipe

Count = TopicCount | Literal["auto"]
Counts = Sequence[Annotated[Count, TABS]]
Seed = Annotated[int | None, TABS, labelled("Seed", "The seed for training. Unset, the store's.")]


def trial_recipes(
    snapshot: Snapshot, asked: Sequence[tuple[ModelName | None, Count]], seed: int | None
) -> list[Recipe]:
    manifest = snapshot.manifest
    settings = (Settings(model=model, topics=count, seed=seed) for model, count in dict.fromkeys(asked))
    recipes = [own.over(manifest.settings).recipe(manifest.encoder) for own in settings]
    most = sum(s.n_sentences for s in manifest.shards if s.is_trained_on) // 2  # some are held out, or boilerplate
    for recipe in recipes:
        require_fit(recipe.name, recipe.n_topics)
        if (recipe.n_topics or 1) > most:
            raise SentopicError(
                f"This store has sentences for a trial of at most {most:,} topics. Give smaller --topics."
            )
    return recipes


def run_trials(
    stage: str,
    snapshot: Snapshot,
    recipes: list[Recipe],
    options: Sequence[Mapping[str, Any]],
    scheduler: str | None,
    progress: Progress,
) -> list[Trial]:
    shared = {"store": snapshot.store, "manifest": snapshot.manifest, "rivals": [own.n_topics for own in recipes]}
    calls = [{**shared, "recipe": recipe, **own} for recipe, own in zip(recipes, options, strict=True)]
    with Cluster(scheduler) as cluster:
        return progress.follow(stage, cluster.map(score_recipe, calls, prefer_gpu=True), len(calls))


def record_trials(
    stage: str,
    snapshot: Snapshot,
    parameters: Mapping[str, object],
    trials: list[Trial],
    columns: Sequence[str],
    progress: Progress,
) -> None:
    manifest, table = snapshot.manifest, scores_table(trials, columns)
    origin = {"store": snapshot.store.location, "run_id": manifest.run_id, "encoder": manifest.settings.encoder}
    with Record(snapshot.store, progress) as record:
        record.complete_trials({**origin, **parameters}, trials, stage)
    create_table_artifact(table.to_pylist(), key=f"sentopic-{stage}")
