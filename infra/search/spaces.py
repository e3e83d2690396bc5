"""The two spaces in which a search measures nearness: the encoder's, and that of latent semantic analysis."""

from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from sentopic.core.encoding.storage import as_matrix
from sentopic.core.errors import SentopicError
from sentopic.core.shards import EMBEDDINGS
from sentopic.infra.manifest import Shard
from sentopic.infra.shard_files import encoded_shards, read_words
from sentopic.infra.snapshot import Snapshot

Method = Literal["embedding", "lsa"]


class Space(Protocol):
    def of_text(self, text: str) -> NDArray[np.float32]: ...

    def of_shard(self, shard: Shard) -> NDArray[Any]:
        """A row for each sentence."""


class Embeddings:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def of_text(self, text: str) -> NDArray[np.float32]:
        from sentopic.core.encoding.encoder import faithful_encoder  # --like needs no torch
        from sentopic.core.text.clean import printable

        return np.asarray(faithful_encoder(self._snapshot.manifest.encoding).encode([printable(text)])[0])

    def of_shard(self, shard: Shard) -> NDArray[np.int8]:
        return as_matrix(self._snapshot.store.peek(shard.files[EMBEDDINGS], ["embedding"])["embedding"])


class Lsa:
    """Fitted for the question, on the sample that a model would take, so that it needs nothing stored."""

    def __init__(self, snapshot: Snapshot) -> None:
        from sentopic.core.analysis.latent import LatentSpace  # these import torch
        from sentopic.core.topics.train import draw_sample

        self._store = snapshot.store
        if not (shards := encoded_shards(self._store, snapshot.manifest.shards)):
            raise SentopicError("This store has no article left to search.")
        self._space = LatentSpace.learn(draw_sample(shards, [1], seed=0))

    def of_text(self, text: str) -> NDArray[np.float32]:
        return self._space.query(text)

    def of_shard(self, shard: Shard) -> NDArray[np.float32]:
        return self._space.vectors(read_words(self._store, shard, ["sentence_index", "lemmas"]))


SPACES: dict[Method, type[Embeddings] | type[Lsa]] = {"embedding": Embeddings, "lsa": Lsa}
