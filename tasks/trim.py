"""A stored shard without the articles that leave it. The others keep their embeddings and their topics."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.digest import digest
from sentopic.core.recency import Latest
from sentopic.core.shards import ARTICLES, EMBEDDINGS, SEGMENTS
from sentopic.core.tables import SENTENCES
from sentopic.infra.manifest import Shard, StoredFile
from sentopic.infra.shard_files import with_tables
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import stage_task


@stage_task
def trim_shard(store: Store, shard: Shard, leaving: StoredFile) -> Shard | None:
    """None if nothing remains."""
    doc_ids = store.read(leaving)["doc_id"].combine_chunks()

    def remaining(kind: str) -> pa.Table:
        owners = store.read(shard.files[SEGMENTS.name if kind == EMBEDDINGS else kind], ["doc_id"])["doc_id"]
        return store.read(shard.files[kind]).filter(pc.invert(pc.is_in(owners, doc_ids)))

    if not len(articles := remaining(ARTICLES.name)):
        return None
    files = {ARTICLES.name: store.keep(ARTICLES.name, to_parquet(articles))}

    def key(kind: str) -> str:
        return digest(shard.files[kind].path, files[ARTICLES.name].path)

    if not shard.copies_of:
        files |= {kind: store.make(kind, key(kind), partial(remaining, kind)) for kind in (SEGMENTS.name, EMBEDDINGS)}
    changes = {"files": shard.files | files, "n_documents": len(articles), "latest": Latest.of(articles)}
    trimmed = shard.model_copy(update=changes)
    sentences = store.make(SENTENCES.name, key(SENTENCES.name), partial(remaining, SENTENCES.name))
    return with_tables(store, trimmed, sentences)
