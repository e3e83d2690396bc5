"""Near-copies: one wire story, as each outlet has trimmed, datelined and signed it."""

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.records.similarity import BANDS, differ_in_figures, likeness, sketch, words

_LEAST_LIKENESS = 0.8
_FEWEST_WORDS = 30  # two short notices may differ in nothing but a name and a figure

# Each text is compared only with the first of those that share a band with it, so the work stays linear.
# There is a row for each band of each text, so those rows are kept narrow, and each step spills on its own.
_PAIRS = f"""
CREATE TEMP TABLE ranked AS
SELECT record_hash, may_be_a_copy, row_number() OVER (ORDER BY rank, record_hash) AS place FROM contenders;
CREATE TEMP TABLE banded AS SELECT place, unnest({BANDS}) AS band FROM contenders JOIN ranked USING (record_hash);
CREATE TEMP TABLE shared AS SELECT band, min(place) AS first FROM banded GROUP BY band HAVING count(*) > 1;
CREATE TEMP TABLE places AS SELECT DISTINCT place, first FROM banded JOIN shared USING (band) WHERE place > first;
CREATE TEMP TABLE pairs AS
SELECT later.record_hash, earlier.record_hash AS earlier
FROM places JOIN ranked AS later USING (place) JOIN ranked AS earlier ON earlier.place = first
WHERE later.may_be_a_copy;
CREATE TEMP TABLE paired_texts AS
FROM texts WHERE record_hash IN (SELECT record_hash FROM pairs UNION SELECT earlier FROM pairs)
"""

_PAIRS_WITH_TEXTS = """
SELECT pairs.record_hash, earlier, own.text, other.text AS earlier_text
FROM pairs JOIN paired_texts AS own USING (record_hash) JOIN paired_texts AS other ON other.record_hash = earlier
"""


def find_near_copies(database: DuckDBPyConnection) -> dict[str, str]:
    """Near-copy -> the first text of its story, both by record_hash.

    The connection offers contenders(record_hash, rank, may_be_a_copy, sketch) and texts(record_hash, text).
    """
    database.execute(_PAIRS)
    best: dict[str, tuple[float, str]] = {}
    for batch in database.sql(_PAIRS_WITH_TEXTS).to_arrow_reader(256):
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
