"""A store of many sentences without encoding them: a real one's shards over again, under other ids."""

import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.digest import digest
from sentopic.core.records.resolve import Tally
from sentopic.core.shards import ARTICLES, EMBEDDINGS, SEGMENTS
from sentopic.core.tables import SENTENCES
from sentopic.infra.manifest import Shard
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.publication import publish
from sentopic.infra.shard_files import with_tables
from sentopic.infra.store import Store, to_parquet


def enlarge(folder: Path, n_sentences: int) -> int:
    """Until it has so many sentences with embeddings. Returns their number."""
    store = Store(folder)
    base = store.published()
    originals, shards = [shard for shard in base.shards if shard.is_trained_on], list(base.shards)
    while (n_encoded := sum(shard.n_sentences for shard in shards if not shard.copies_of)) < n_sentences:
        shards.append(_twin(store, originals[len(shards) % len(originals)], len(shards)))
    changes = {"number": base.number + 1, "run_id": str(uuid.uuid4()), "shards": shards}
    publish(store, base.model_copy(update=changes), [], Tally())
    repair_mirror(store)
    return n_encoded


def _twin(store: Store, shard: Shard, number: int) -> Shard:
    def marked(kind: str, **suffixes: str) -> bytes:
        rows = store.read(shard.files[kind])
        for name, suffix in ({"doc_id": f"-{number}"} | suffixes).items():
            column = pc.binary_join_element_wise(rows[name], suffix, "")
            rows = rows.set_column(rows.column_names.index(name), rows.schema.field(name), column)
        return to_parquet(rows)

    def embeddings() -> pa.Table:
        return store.read(shard.files[EMBEDDINGS])

    files = {kind: store.keep(kind, marked(kind)) for kind in (ARTICLES.name, SEGMENTS.name)}
    files[EMBEDDINGS] = store.make(EMBEDDINGS, digest(number), embeddings)  # a file of its own, to be read anew
    sentences = store.keep(SENTENCES.name, marked(SENTENCES.name, text=f" ({number})"))
    return with_tables(store, shard.with_files(files), sentences)
