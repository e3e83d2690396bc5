"""A store's embeddings to the scores of one model with one number of topics. Nothing is written."""

from dataclasses import replace

from sentopic.core.evaluation.scores import Trial
from sentopic.core.topics.recipe import Recipe
from sentopic.infra.cluster import share_cores
from sentopic.infra.labels import labels_of
from sentopic.infra.manifest import Manifest
from sentopic.infra.shard_files import encoded_shards
from sentopic.infra.snapshot import Snapshot
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task


@stage_task
def score_recipe(
    store: Store,
    manifest: Manifest,
    recipe: Recipe,
    rivals: list[int | None],
    twice: bool = False,
    label_column: str | None = None,
    draws_map: bool = False,
) -> Trial:
    """`rivals` are the numbers of topics of all the trials. They share one sample, so that their scores compare."""
    from sentopic.core.evaluation.bench import Bench
    from sentopic.core.topics.train import draw_sample

    share_cores(len(rivals))
    shards = encoded_shards(store, manifest.shards)
    sampled = draw_sample(shards, rivals, recipe.seed)
    labels = labels_of(Snapshot(store, manifest), label_column, sampled["doc_id"]) if label_column else {}
    bench = Bench(sampled, sum(shard.n_sentences for shard in shards), recipe.seed, labels)
    return replace(bench.trial(recipe, twice), map=bench.map() if draws_map else None)
