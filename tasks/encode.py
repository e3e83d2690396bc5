"""A shard's sentences to embeddings."""

from typing import NamedTuple

import pyarrow as pa

from sentopic.core.digest import digest
from sentopic.core.encoding.identity import EncoderId, Encoding
from sentopic.core.encoding.storage import quantise
from sentopic.core.shards import EMBEDDINGS, SEGMENTS
from sentopic.infra.cluster import share_cores
from sentopic.infra.manifest import Shard
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task


class EncodeReceipt(NamedTuple):
    shard: Shard
    n_encoded: int
    probe: list[float] | None  # unless the shard was finished already


@stage_task
def encode_shard(store: Store, shard: Shard, encoding: Encoding, n_tasks: int) -> EncodeReceipt:
    segments = shard.files[SEGMENTS.name]
    n_encoded, probe = 0, None

    def compute() -> pa.Table:
        share_cores(n_tasks)
        from sentopic.core.encoding.encoder import faithful_encoder

        nonlocal n_encoded, probe
        encoder, probe = faithful_encoder(encoding), _probe(encoding.encoder)
        sentences = store.read(segments, ["text"])["text"].to_pylist()
        n_encoded = len(set(sentences))
        return quantise(encoder.encode(sentences))

    file = store.make(EMBEDDINGS, digest(segments.path, encoding.model_dump(exclude={"probe"})), compute)
    return EncodeReceipt(shard.with_files({EMBEDDINGS: file}, shard.n_sentences), n_encoded, probe)


@stage_task
def probe_encoder(encoder: EncoderId) -> list[float]:
    return _probe(encoder)


def _probe(encoder: EncoderId) -> list[float]:
    from sentopic.core.encoding.encoder import load_encoder

    return [float(f"{value:.4g}") for value in load_encoder(encoder).encode([Encoding.PROBE])[0]]
