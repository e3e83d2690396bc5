"""A shard's sentences to embeddings."""

from typing import NamedTuple

import pyarrow as pa

from sentopic.core.digest import digest
from sentopic.core.encoding.identity import EncoderId
from sentopic.core.encoding.storage import quantise
from sentopic.core.shards import EMBEDDINGS, SEGMENTS
from sentopic.infra.cluster import share_cores
from sentopic.infra.manifest import Shard
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task


class EncodeReceipt(NamedTuple):
    shard: Shard
    n_encoded: int


@stage_task
def encode_shard(store: Store, shard: Shard, encoder: EncoderId, n_tasks: int) -> EncodeReceipt:
    segments = shard.files[SEGMENTS.name]
    n_encoded = 0

    def compute() -> pa.Table:
        share_cores(n_tasks)
        from sentopic.core.encoding.encoder import load_encoder

        nonlocal n_encoded
        sentences = store.read(segments, ["text"])["text"].to_pylist()
        n_encoded = len(set(sentences))
        return quantise(load_encoder(encoder).encode(sentences))

    file = store.make(EMBEDDINGS, digest(segments.path, encoder.model_dump()), compute)
    return EncodeReceipt(shard.with_files({EMBEDDINGS: file}, shard.n_sentences), n_encoded)
