"""Which of the records just read are repeats, copies or new text, and how they are dealt into shards.

The work is done in DuckDB, on keys until the last step, so that it spills to disk and not into memory.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.shards import ARTICLES

# Shard sizes depend on the input alone, so that a rerun on any cluster finds the same shards.
_SMALLEST_SHARD, _LARGEST_SHARD = 250_000, 4_000_000  # characters: about 2,000 and 30,000 sentences
_SHARDS_TO_SHARE_OUT = 8

_NEW_ARTICLES = """
CREATE TEMP TABLE new AS
WITH unseen AS (
    SELECT doc_id, text_hash, published_at, source_file, record, length(text) + 100 AS weight
    FROM staged ANTI JOIN stored USING (doc_id)
    QUALIFY row_number() OVER (PARTITION BY doc_id ORDER BY source_file, record) = 1
)
SELECT unseen.*, nullif(coalesce(original.doc_id, first(unseen.doc_id) OVER same_text), unseen.doc_id)
    AS duplicate_of
FROM unseen LEFT JOIN (SELECT doc_id, text_hash FROM stored WHERE duplicate_of IS NULL) AS original
    USING (text_hash)
WINDOW same_text AS (PARTITION BY text_hash ORDER BY published_at NULLS LAST, source_file, record)
"""

_SHARDS = """
WITH placed AS (
    SELECT source_file, record, duplicate_of,
        ((sum(weight) OVER (ORDER BY published_at, source_file, record) - weight) // $size)::BIGINT AS shard
    FROM new WHERE (duplicate_of IS NOT NULL) = $copies
)
SELECT staged.* EXCLUDE (duplicate_of), placed.duplicate_of, shard
FROM staged JOIN placed USING (source_file, record)
ORDER BY published_at, source_file, record
"""


def pack_shards(database: DuckDBPyConnection) -> Iterator[pa.Table]:
    """The articles of the view `staged` that the view `stored` lacks, in date order, shard by shard.

    A shard holds either originals or copies. Copies are never segmented, encoded or trained on.
    """
    database.execute(_NEW_ARTICLES)
    weights = database.sql("SELECT duplicate_of IS NOT NULL, sum(weight) FROM new GROUP BY 1 ORDER BY 1")
    for copies, weight in weights.fetchall():
        rows = database.execute(_SHARDS, {"copies": copies, "size": _shard_size(weight)})
        pieces = (piece for batch in rows.to_arrow_reader(1024) for piece in _split_by_shard(batch))
        for _, shard in groupby(pieces, key=lambda piece: piece["shard"][0].as_py()):
            yield ARTICLES.conform(pa.Table.from_batches(shard)).combine_chunks()


def _shard_size(total: int) -> int:
    largest = min(max(math.ceil(total / _SHARDS_TO_SHARE_OUT), _SMALLEST_SHARD), _LARGEST_SHARD)
    return math.ceil(total / math.ceil(total / largest))


def _split_by_shard(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    _, starts, sizes = np.unique(batch["shard"].to_numpy(), return_index=True, return_counts=True)
    return (batch.slice(start, size) for start, size in zip(starts, sizes, strict=True))
