"""A shard's sentences to topics, and to its part of each published table."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.digest import digest
from sentopic.core.recency import DATING_COLUMNS, Window
from sentopic.core.shards import ARTICLES, COUNTS, EMBEDDINGS
from sentopic.core.tables import DOCUMENT_TOPICS, DOCUMENTS, PASSAGES, SENTENCES
from sentopic.core.topics import tabulate
from sentopic.infra.cluster import share_cores
from sentopic.infra.manifest import Shard, StoredModel
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import read_encoded, stage_task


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
    key = digest(shard.files[EMBEDDINGS].path, model_files, model.version, model.registry.row_ids)
    if window:
        key = digest(key, shard.files[SENTENCES.name].path, window.model_dump(mode="json"))
    return with_tables(store, shard, key, compute)


@stage_task
def assign_copies(store: Store, shard: Shard, originals: list[Shard]) -> Shard:
    """Copies take the rows of their originals, which the shards `originals` have already been given."""
    files = [original.files[SENTENCES.name] for original in originals]

    def compute() -> pa.Table:
        copies = store.read(shard.files[ARTICLES.name], ["doc_id", "copy_of"])
        is_copied = pc.field("doc_id").isin(copies["copy_of"].combine_chunks())
        copied = pa.concat_tables(store.read(file).filter(is_copied) for file in files)
        return tabulate.inherit_sentences(copies, copied)

    return with_tables(store, shard, digest(shard.name, [file.path for file in files]), compute)


@stage_task
def tabulate_shard(store: Store, shard: Shard) -> Shard:
    """Makes anew the tables that follow from its sentences."""
    sentences = shard.files[SENTENCES.name]
    return with_tables(store, shard, digest(sentences.path), lambda: store.read(sentences))


def with_tables(store: Store, shard: Shard, key: str, compute_sentences: Callable[[], pa.Table]) -> Shard:
    """The shard with its sentences, which `key` names, and the tables that follow from them."""
    sentences_file = store.make(SENTENCES.name, key, compute_sentences)
    # Read back, so that the other tables agree with it even if another run wrote it.
    sentences = store.read(sentences_file, ["doc_id", "sentence_index", "topic_id", "is_boilerplate"])
    articles = store.read(shard.files[ARTICLES.name])
    files = {
        SENTENCES.name: sentences_file,
        DOCUMENTS.name: store.keep(DOCUMENTS.name, to_parquet(tabulate.documents(articles, sentences))),
        PASSAGES.name: store.make(PASSAGES.name, key, lambda: tabulate.passages(sentences)),
        DOCUMENT_TOPICS.name: store.make(DOCUMENT_TOPICS.name, key, lambda: tabulate.document_topics(sentences)),
        COUNTS.name: store.make(COUNTS.name, key, lambda: tabulate.counts(articles, sentences)),
    }
    return shard.with_files(files, n_sentences=len(sentences))
