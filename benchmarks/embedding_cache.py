"""Embeddings kept on disk by sentence, so that a benchmark encodes each one once, ever."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sentopic.core.digest import digest
from sentopic.core.encoding.encoder import load_encoder
from sentopic.core.encoding.identity import identify_encoder
from sentopic.core.encoding.storage import quantise


class EmbeddingCache:
    def __init__(self, root: Path, encoder: str) -> None:
        self.encoder = identify_encoder(encoder)
        self._folder = root / f"{Path(self.encoder.name).name}-{self.encoder.revision[:12]}"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._parts = [pq.read_table(file) for file in sorted(self._folder.glob("*.parquet"))]

    def embedded(self, sentences: pa.Table) -> pa.Table:
        """`sentences` with an `embedding` column, as a store holds it."""
        texts = pc.unique(sentences["text"])
        for part in self._parts:
            texts = texts.filter(pc.invert(pc.is_in(texts, part["text"])))
        if missing := texts.to_pylist():
            self._add(missing)
        known = pa.concat_tables(self._parts)
        rows = pc.index_in(sentences["text"], known["text"])
        return sentences.append_column("embedding", known["embedding"].take(rows))

    def _add(self, texts: list[str]) -> None:
        codes = quantise(load_encoder(self.encoder).encode(texts))["embedding"]
        unfinished = self._folder / f"{digest(texts)}.unfinished"
        pq.write_table(pa.table({"text": texts, "embedding": codes}), unfinished)
        self._parts.append(pq.read_table(unfinished.replace(unfinished.with_suffix(".parquet"))))
