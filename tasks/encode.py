"""A shard's sentences to embeddings."""

from typing import NamedTuple

import pyarrow as pa

from sentopic.core.digest import digest
from sentopic.core.encoding.identity import EncoderId, Encoding
from sentopic.core.encoding.storage import quantise
from sentopic.core.errors import SentopicError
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
        from sentopic.core.encoding.encoder import load_encoder

        nonlocal n_encoded, probe
        if not encoding.agrees_with(probe := _probe(encoding.encoder)):
            raise SentopicError(
                f"{encoding.encoder.name} gives other embeddings than when it filled this store, most likely after an "
                "upgrade of torch, transformers or sentence-transformers. Go back to the earlier versions, or encode "
                "everything afresh with `sentopic reencode`."
            )
        sentences = store.read(segments, ["text"])["text"].to_pylist()
        n_encoded = len(set(sentences))
        return quantise(load_encoder(encoding.encoder).encode(sentences))

    file = store.make(EMBEDDINGS, digest(segments.path, encoding.model_dump(exclude={"probe"})), compute)
    return EncodeReceipt(shard.with_files({EMBEDDINGS: file}, shard.n_sentences), n_encoded, probe)


@stage_task
def probe_encoder(encoder: EncoderId) -> list[float]:
    return _probe(encoder)


def _probe(encoder: EncoderId) -> list[float]:
    from sentopic.core.encoding.encoder import load_encoder

    return [float(f"{value:.4g}") for value in load_encoder(encoder).encode([Encoding.PROBE])[0]]
