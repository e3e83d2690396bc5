"""A store's embeddings to the scores of one number of topics. Nothing is written."""

from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.scores import Scores
from sentopic.infra.cluster import share_cores
from sentopic.infra.manifest import Shard
from sentopic.infra.shard_files import encoded_shards
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task


@stage_task
def score_recipe(store: Store, shards: list[Shard], recipe: Recipe, rivals: list[int | None]) -> Scores:
    """`rivals` are all the sweep's numbers of topics. They share one sample, so that their scores compare."""
    from sentopic.core.topics.evaluate import evaluate
    from sentopic.core.topics.train import draw_sample

    share_cores(len(rivals))
    sampled = draw_sample(encoded_shards(store, shards), rivals, recipe.seed)
    return evaluate(sampled, recipe, sum(shard.n_sentences for shard in shards))
