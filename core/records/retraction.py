"""Forgotten articles: which ones a user means, and which records would bring one back."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.errors import SentopicError
from sentopic.core.shards import FORGOTTEN

_HASHES = ", ".join(f"md5({name}) AS {name}_hash" for name in ("source_id", "url", "outlet", "title"))
_ALIKE, _NEARLY_THE_SAME = 16, 48  # places of a sketch's 64

_NAMED = """
SELECT name,
    (SELECT list(DISTINCT doc_id ORDER BY doc_id) FROM (
        SELECT doc_id, unnest([doc_id, source_id, url]) AS key FROM keys
    ) WHERE key = name),
    EXISTS (FROM forgotten WHERE doc_id = name OR md5(name) IN (source_id_hash, url_hash))
FROM (SELECT unnest($names) AS name)
"""

_CHOSEN = """
CREATE TEMP TABLE chosen AS
WITH named AS (FROM keys WHERE doc_id IN (SELECT unnest($doc_ids::TEXT[])))
SELECT doc_id, text_hash, doc_id IN (SELECT doc_id FROM named) OR $with_copies AS goes
FROM keys WHERE story IN (SELECT story FROM named)
"""

# The records that were earlier or later versions must stay out too, even after a rollback to before they came.
_TOMBSTONES = f"""
FROM forgotten
UNION ALL BY NAME
SELECT doc_id, record_hash, published_at, text_hash, sketch, {_HASHES},
    text_hash NOT IN (SELECT text_hash FROM chosen WHERE NOT goes) AS was_last_of_its_text
FROM articles WHERE doc_id IN (SELECT doc_id FROM chosen WHERE goes)
UNION ALL BY NAME
SELECT doc_id, record_hash FROM sightings WHERE doc_id IN (SELECT doc_id FROM chosen WHERE goes)
ORDER BY doc_id, record_hash
"""

# A daily report may have the same id or address each day, so on another day little may have changed.
_BARRED = f"""
CREATE TEMP TABLE barred AS
WITH keyed AS (SELECT *, {_HASHES} FROM staged WHERE EXISTS (FROM forgotten)),
namesakes AS (
    SELECT keyed AS own, forgotten AS other FROM keyed JOIN forgotten USING (source_id_hash)
    WHERE (keyed.outlet_hash = forgotten.outlet_hash) IS NOT false
    UNION ALL SELECT keyed, forgotten FROM keyed JOIN forgotten USING (url_hash)
), compared AS (
    SELECT own.record_hash, len(list_intersect(own.sketch, other.sketch)) AS n_shared,
        own.title_hash = other.title_hash AS has_its_title,
        own.updated_at IS NOT NULL OR (own.published_at::DATE = other.published_at::DATE) IS NOT false AS is_of_its_day
    FROM namesakes
)
SELECT record_hash FROM (
    SELECT record_hash FROM compared
    WHERE n_shared >= {_NEARLY_THE_SAME} OR (is_of_its_day AND (n_shared >= {_ALIKE} OR has_its_title))
    UNION SELECT record_hash FROM staged
    WHERE record_hash IN (SELECT record_hash FROM forgotten) OR doc_id IN (SELECT doc_id FROM forgotten)
        OR text_hash IN (SELECT text_hash FROM forgotten WHERE was_last_of_its_text)
) ANTI JOIN stored USING (record_hash)
"""


class Retraction(NamedTuple):
    tombstones: pa.Table  # all of the store's
    going: list[str]  # doc_ids, as are the next
    copies_staying: list[str]


def retract(database: DuckDBPyConnection, names: Sequence[str], with_copies: bool) -> Retraction:
    """Each name is a doc_id, a source's id or a URL. The connection offers articles, sightings and forgotten."""
    database.execute("""CREATE TEMP TABLE keys AS
        SELECT doc_id, source_id, url, text_hash, coalesce(duplicate_of, doc_id) AS story FROM articles""")
    doc_ids: list[str] = []
    for name, found, is_forgotten in database.execute(_NAMED, {"names": names}).fetchall():
        if not found and not is_forgotten:
            raise SentopicError(f"No article has the doc_id, source_id or url {name!r}. Nothing was removed.")
        if len(found or []) > 1:
            raise SentopicError(
                f"{len(found):,} articles answer to {name!r}, such as {' and '.join(found[:2])}. "
                "Give the doc_id of each one that should go. Nothing was removed."
            )
        doc_ids += found or []
    database.execute(_CHOSEN, {"doc_ids": doc_ids, "with_copies": with_copies})
    chosen = database.sql("SELECT doc_id, goes FROM chosen ORDER BY 1").fetchall()
    return Retraction(
        FORGOTTEN.conform(database.sql(_TOMBSTONES).to_arrow_table()),
        going=[doc_id for doc_id, goes in chosen if goes],
        copies_staying=[doc_id for doc_id, goes in chosen if not goes],
    )


def bar_forgotten(database: DuckDBPyConnection) -> None:
    """Creates `barred`, of the records in `staged` that are versions of an article in `forgotten`."""
    database.execute(_BARRED)
