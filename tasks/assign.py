"""A shard's sentences to topics, and to its part of each published table."""

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.digest import digest
from sentopic.core.recency import DATING_COLUMNS, Window
from sentopic.core.shards import ARTICLES, EMBEDDINGS
from sentopic.core.tables import SENTENCES
from sentopic.core.topics import tabulate
from sentopic.infra.cluster import share_cores
from sentopic.infra.manifest import Shard, StoredModel
from sentopic.infra.shard_files import read_encoded, with_mentions, with_tables
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task


@stage_task
def assign_shard(store: Store, shard: Shard, model: StoredModel, n_tasks: int, window: Window | None) -> Shard:
    """Given a `window`, the articles outside it keep the rows that they have."""

    def labelled(sentences: pa.Table) -> pa.Table:
        from sentopic.infra.models import load_model

        share_cores(n_tasks)
        assigned = load_model(store, model).assign(sentences)
        return SENTENCES.conform(assigned.append_column("model_version", pa.repeat(model.version, len(assigned))))

    def compute() -> pa.Table:
        sentences = read_encoded(store, shard)
        if window is None:
            return labelled(sentences)
        articles = store.read(shard.files[ARTICLES.name], ["doc_id", *DATING_COLUMNS])
        is_due = pc.field("doc_id").isin(articles["doc_id"].filter(window.holds(articles)).combine_chunks())
        kept = store.read(shard.files[SENTENCES.name]).filter(~is_due)
        return pa.concat_tables([kept, labelled(sentences.filter(is_due))])

    model_files = sorted(file.path for file in model.files.values())
    key = digest(shard.files[EMBEDDINGS].path, model_files, model.version, model.registry.published_ids)
    if window:
        key = digest(key, shard.files[SENTENCES.name].path, window.model_dump(mode="json"))
    return with_tables(store, shard, store.make(SENTENCES.name, key, compute))


@stage_task
def assign_copies(store: Store, shard: Shard, originals: list[Shard]) -> Shard:
    """Copies take the rows of their originals, which the shards `originals` have already been given."""
    files = [original.files[SENTENCES.name] for original in originals]

    def compute() -> pa.Table:
        copies = store.read(shard.files[ARTICLES.name], ["doc_id", "copy_of"])
        is_copied = pc.field("doc_id").isin(copies["copy_of"].combine_chunks())
        copied = pa.concat_tables(store.read(file).filter(is_copied) for file in files)
        return tabulate.inherit_sentences(copies, copied)

    key = digest(shard.name, [file.path for file in files])
    return with_tables(store, shard, store.make(SENTENCES.name, key, compute))


@stage_task
def tabulate_shard(store: Store, shard: Shard) -> Shard:
    """Makes anew the tables that follow from its sentences."""
    return with_tables(store, shard, shard.files[SENTENCES.name])


@stage_task
def track_shard(store: Store, shard: Shard, tracked: dict[str, list[str]]) -> Shard:
    return with_mentions(store, shard, tracked)
