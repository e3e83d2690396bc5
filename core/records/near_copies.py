"""Near-copies: one wire story, as each outlet has trimmed, datelined and signed it."""

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.records.similarity import BANDS, differ_in_figures, likeness, sketch, words

_LEAST_LIKENESS = 0.8
_FEWEST_WORDS = 30  # two short notices may differ in nothing but a name and a figure

# Each text is compared only with the first of those that share a band with it, so the work stays linear.
_CANDIDATES = f"""
WITH banded AS (
    SELECT record_hash, rank, may_be_a_copy, unnest({BANDS}) AS band FROM contenders
), pairs AS MATERIALIZED (
    SELECT DISTINCT record_hash, rank, earlier FROM (
        SELECT *, arg_min(record_hash, rank) OVER (PARTITION BY band) AS earlier
        FROM banded SEMI JOIN (SELECT band FROM banded WHERE may_be_a_copy) USING (band)
    ) WHERE may_be_a_copy AND earlier != record_hash
), involved AS MATERIALIZED (
    FROM texts WHERE record_hash IN (SELECT record_hash FROM pairs UNION SELECT earlier FROM pairs)
)
SELECT pairs.record_hash, earlier, own.text, other.text AS earlier_text
FROM pairs JOIN involved AS own USING (record_hash) JOIN involved AS other ON other.record_hash = earlier
"""


def find_near_copies(database: DuckDBPyConnection) -> dict[str, str]:
    """Near-copy -> the first text of its story, both by record_hash.

    The connection offers contenders(record_hash, rank, may_be_a_copy, sketch) and texts(record_hash, text).
    """
    best: dict[str, tuple[float, str]] = {}
    for batch in database.sql(_CANDIDATES).to_arrow_reader(256):
        for later, earlier, *texts in zip(*batch.to_pydict().values(), strict=True):
            one, other = map(words, texts)
            alike = likeness(one, other) if min(len(one), len(other)) >= _FEWEST_WORDS else 0
            if alike >= _LEAST_LIKENESS and not differ_in_figures(*texts):
                best[later] = max(best.get(later, (0, "")), (alike, earlier))

    def first_of(text: str) -> str:
        while text in best:
            text = best[text][1]
        return text

    return {later: first_of(later) for later in best}


def near_copies_among(texts: list[str]) -> set[int]:
    """The places of those that nearly repeat an earlier one."""
    places = pa.array(range(len(texts)), pa.int64())
    rows = {
        "record_hash": places.cast(pa.string()),
        "rank": places,
        "may_be_a_copy": pa.repeat(True, len(texts)),
        "sketch": pa.array(map(sketch, texts), pa.list_(pa.uint32())),
        "text": pa.array(texts, pa.large_string()),
    }
    with duckdb.connect() as database:
        database.register("contenders", pa.table(rows))
        database.execute("CREATE VIEW texts AS SELECT record_hash, text FROM contenders")
        return set(map(int, find_near_copies(database)))
