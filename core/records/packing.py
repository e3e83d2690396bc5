"""Resolved articles, dealt into shards."""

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

_KINDS = """
CREATE TEMP VIEW weighed AS
SELECT *, length + 100 AS weight, (duplicate_of IS NOT NULL)::INTEGER + (copy_of IS NOT NULL)::INTEGER AS kind
FROM placed
"""

_SHARDS = """
WITH dealt AS (
    SELECT record_hash, doc_id, published_at, language, file_time, duplicate_of, copy_of, position,
        ((sum(weight) OVER in_order - weight) // $size)::BIGINT AS shard, row_number() OVER in_order AS place
    FROM weighed WHERE kind = $kind WINDOW in_order AS (ORDER BY published_at, source_file, position, record_hash)
)
SELECT dealt.*, whole_records.* EXCLUDE (record_hash, doc_id, published_at, language, file_time, duplicate_of, copy_of)
FROM whole_records JOIN dealt USING (record_hash) ORDER BY place
"""


def pack_shards(database: DuckDBPyConnection) -> Iterator[pa.Table]:
    """After `resolve`: shards of first articles, then of near-copies, then of exact copies, each in date order."""
    database.execute(_KINDS)
    for kind, weight in database.sql("SELECT kind, sum(weight) FROM weighed GROUP BY 1 ORDER BY 1").fetchall():
        rows = database.sql(_SHARDS, params={"kind": kind, "size": _shard_size(weight)})
        pieces = (piece for batch in rows.to_arrow_reader(1024) for piece in _split_by_shard(batch))
        for _, shard in groupby(pieces, key=lambda piece: piece["shard"][0].as_py()):
            yield ARTICLES.conform(pa.Table.from_batches(shard)).combine_chunks()


def _shard_size(total: int) -> int:
    largest = min(max(math.ceil(total / _SHARDS_TO_SHARE_OUT), _SMALLEST_SHARD), _LARGEST_SHARD)
    return math.ceil(total / math.ceil(total / largest))


def _split_by_shard(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    _, starts, sizes = np.unique(batch["shard"].to_numpy(), return_index=True, return_counts=True)
    return (batch.slice(start, size) for start, size in zip(starts, sizes, strict=True))
