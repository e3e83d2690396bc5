"""Which of the records just read are repeats, copies or new text, and how they are dealt into shards.

The work is done in DuckDB, on keys until the last step, so that it spills to disk and not into memory.
The connection offers the views staged_articles, staged_rejects, staged_files, stored_articles and
stored_rejects.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.shards import ARTICLES
from sentopic.core.tables import REJECTS

# Shard sizes depend on the input alone, so that a rerun on any cluster finds the same shards.
_SMALLEST_SHARD, _LARGEST_SHARD = 250_000, 4_000_000  # characters: about 2,000 and 30,000 sentences
_SHARDS_TO_SHARE_OUT = 8

_REJECTED_FILES = "SELECT source_file FROM staged_files WHERE status = 'rejected'"

_NEW_ARTICLES = f"""
CREATE TEMP TABLE new AS
WITH unseen AS (
    SELECT doc_id, text_hash, published_at, source_file, record, length(text) + 100 AS weight
    FROM staged_articles ANTI JOIN stored_articles USING (doc_id)
        ANTI JOIN stored_articles AS same_record USING (record_hash)
    WHERE source_file NOT IN ({_REJECTED_FILES})
    QUALIFY row_number() OVER (PARTITION BY doc_id ORDER BY source_file, record) = 1
)
SELECT unseen.*, nullif(coalesce(original.doc_id, first(unseen.doc_id) OVER same_text), unseen.doc_id)
    AS duplicate_of
FROM unseen LEFT JOIN (SELECT doc_id, text_hash FROM stored_articles WHERE duplicate_of IS NULL) AS original
    USING (text_hash)
WINDOW same_text AS (PARTITION BY text_hash ORDER BY published_at NULLS LAST, source_file, record)
"""

_SHARDS = """
WITH placed AS (
    SELECT source_file, record, duplicate_of,
        ((sum(weight) OVER (ORDER BY published_at, source_file, record) - weight) // $size)::BIGINT AS shard
    FROM new WHERE (duplicate_of IS NOT NULL) = $copies
)
SELECT staged_articles.* EXCLUDE (duplicate_of), placed.duplicate_of, shard
FROM staged_articles JOIN placed USING (source_file, record)
ORDER BY published_at, source_file, record
"""


_NEW_REJECTS = f"""
SELECT staged.* FROM staged_rejects AS staged ANTI JOIN stored_rejects AS stored
    ON (staged.source_file, staged.record, staged.reason, staged.excerpt)
    IS NOT DISTINCT FROM (stored.source_file, stored.record, stored.reason, stored.excerpt)
WHERE staged.record IS NULL OR staged.source_file NOT IN ({_REJECTED_FILES})
ORDER BY staged.source_file, staged.record
"""

_TALLY = """
SELECT (SELECT coalesce(sum(if(status = 'rejected', 1, n_records)), 0) FROM staged_files),
    count(*), count(duplicate_of), count(*) - count(published_at)
FROM new
"""


@dataclass(frozen=True)
class Tally:
    """What became of the records read, under the names of the `runs` table."""

    n_records_read: int
    n_documents_added: int
    n_copies: int
    n_undated: int
    n_repeats: int
    n_rejects: int


def pack_shards(database: DuckDBPyConnection) -> Iterator[pa.Table]:
    """The staged articles that the store lacks, in date order, shard by shard.

    A shard holds either originals or copies. Copies are never segmented, encoded or trained on.
    """
    database.execute(_NEW_ARTICLES)
    weights = database.sql("SELECT duplicate_of IS NOT NULL, sum(weight) FROM new GROUP BY 1 ORDER BY 1")
    for copies, weight in weights.fetchall():
        rows = database.sql(_SHARDS, params={"copies": copies, "size": _shard_size(weight)})
        pieces = (piece for batch in rows.to_arrow_reader(1024) for piece in _split_by_shard(batch))
        for _, shard in groupby(pieces, key=lambda piece: piece["shard"][0].as_py()):
            yield ARTICLES.conform(pa.Table.from_batches(shard)).combine_chunks()


def new_rejects(database: DuckDBPyConnection) -> pa.Table:
    """The staged rejects, less those on record from an earlier reading of the same file."""
    return REJECTS.conform(database.sql(_NEW_REJECTS).to_arrow_table())


def tally(database: DuckDBPyConnection, n_rejects: int) -> Tally:
    """To be called after `pack_shards`."""
    [(n_read, n_added, n_copies, n_undated)] = database.sql(_TALLY).fetchall()
    return Tally(n_read, n_added, n_copies, n_undated, n_read - n_added - n_rejects, n_rejects)


def _shard_size(total: int) -> int:
    largest = min(max(math.ceil(total / _SHARDS_TO_SHARE_OUT), _SMALLEST_SHARD), _LARGEST_SHARD)
    return math.ceil(total / math.ceil(total / largest))


def _split_by_shard(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    _, starts, sizes = np.unique(batch["shard"].to_numpy(), return_index=True, return_counts=True)
    return (batch.slice(start, size) for start, size in zip(starts, sizes, strict=True))
