"""Forgotten articles: which ones a user means, and which records would bring one back."""

from collections.abc import Sequence
from hashlib import md5
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from sentopic.core.errors import SentopicError
from sentopic.core.shards import FORGOTTEN

_HASHES = ", ".join(f"md5({name}) AS {name}_hash" for name in ("source_id", "url", "outlet", "title"))
_TELLING = "doc_id, record_hash, source_id, url, outlet, title, published_at, updated_at, text_hash, sketch"
_OPENING = "md5(left(text, 200)) AS opening_hash"  # as `rejects` has it
_ALIKE, _NEARLY_THE_SAME = 16, 48  # places of a sketch's 64

# An article that waits in a backfill, or that a rollback took out, is in no table and yet in the store.
_CANDIDATES = f"""
CREATE TEMP TABLE forgotten AS FROM stored_forgotten;
CREATE TEMP TABLE stored AS
SELECT doc_id, record_hash, source_id, url, text_hash, coalesce(duplicate_of, doc_id) AS story FROM articles;
CREATE TEMP TABLE staged AS
SELECT DISTINCT {_TELLING}, {_OPENING} FROM (FROM earlier UNION ALL BY NAME FROM waiting)
ANTI JOIN stored USING (doc_id) ANTI JOIN forgotten USING (doc_id)
"""

_NAMED = """
WITH keys AS (
    SELECT doc_id, is_unpublished, unnest([doc_id, source_id, url]) AS key FROM (
        SELECT doc_id, source_id, url, false AS is_unpublished FROM stored
        UNION SELECT doc_id, source_id, url, true FROM staged
    )
)
SELECT name, (SELECT list(doc_id ORDER BY is_unpublished, doc_id) FROM (SELECT DISTINCT * FROM keys WHERE key = name)),
    (SELECT list(doc_id) FROM forgotten WHERE doc_id = name OR md5(name) IN (source_id_hash, url_hash))
FROM (SELECT unnest($names) AS name)
"""

_CHOSEN = """
CREATE TEMP TABLE chosen AS
WITH named AS (SELECT unnest($doc_ids::TEXT[]) AS doc_id),
unpublished AS (SELECT DISTINCT doc_id, text_hash FROM staged SEMI JOIN named USING (doc_id)),
stories AS (
    SELECT story FROM stored WHERE doc_id IN (FROM named) OR text_hash IN (SELECT text_hash FROM unpublished)
        OR doc_id IN (SELECT unnest(copies) FROM forgotten SEMI JOIN named USING (doc_id))
)
SELECT doc_id, text_hash, doc_id IN (FROM named) OR $with_copies AS goes FROM stored SEMI JOIN stories USING (story)
UNION ALL SELECT *, true FROM unpublished
"""

# The records that were earlier or later versions must stay out too, even after a rollback to before they came.
_BURY = f"""
INSERT INTO forgotten BY NAME
SELECT doc_id, record_hash, published_at, text_hash, sketch, opening_hash, {_HASHES},
    text_hash NOT IN (SELECT text_hash FROM chosen WHERE NOT goes) AS was_last_of_its_text,
    (SELECT list(doc_id ORDER BY doc_id) FROM chosen WHERE NOT goes) AS copies
FROM (SELECT {_TELLING}, {_OPENING} FROM articles SEMI JOIN going USING (doc_id) UNION ALL FROM staged)
SEMI JOIN going USING (doc_id)
UNION ALL BY NAME SELECT doc_id, record_hash FROM sightings SEMI JOIN going USING (doc_id)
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
    """Each name is a doc_id, a source's id or a URL.

    The connection offers sightings, stored_forgotten, and the live `articles`, `earlier` ones and `waiting` ones.
    """
    database.execute(_CANDIDATES)
    answers: dict[str, list[str]] = {}
    doc_ids: list[str] = []
    for name, found, forgotten in database.execute(_NAMED, {"names": names}).fetchall():
        if not found and not forgotten:
            raise SentopicError(f"No article has the doc_id, source_id or url {name!r}. Nothing was removed.")
        answers[name] = found or []
        doc_ids += found[:1] if found else forgotten
    database.execute(_CHOSEN, {"doc_ids": doc_ids, "with_copies": with_copies})
    database.execute("CREATE TEMP TABLE going AS SELECT doc_id FROM chosen WHERE goes;" + _BURY)

    bar_forgotten(database)  # its other versions, which have doc_ids of their own until they are published beside it
    database.execute(
        """CREATE OR REPLACE TEMP TABLE going AS
        SELECT doc_id FROM staged SEMI JOIN barred USING (record_hash) ANTI JOIN forgotten USING (doc_id);"""
        + _BURY
    )
    tombstones = FORGOTTEN.conform(database.sql("FROM forgotten ORDER BY ALL").to_arrow_table())
    buried = set(tombstones["doc_id"].to_pylist())
    for name, found in answers.items():
        if others := [doc_id for doc_id in found if doc_id not in buried]:
            raise SentopicError(
                f"{len(others) + 1:,} articles answer to {name!r}, such as {found[0]} and {others[0]}. "
                "Give the doc_id of each one that should go. Nothing was removed."
            )
    chosen = database.sql("SELECT DISTINCT doc_id, goes FROM chosen ORDER BY 1").fetchall()
    return Retraction(
        tombstones,
        going=[doc_id for doc_id, goes in chosen if goes],
        copies_staying=[doc_id for doc_id, goes in chosen if not goes],
    )


def without_forgotten(rows: pa.Table, tombstones: pa.Table) -> pa.Table:
    """`rows` less those of forgotten articles. Rejects stay, and lose their excerpts."""
    for key in {"doc_id", "record_hash"}.intersection(rows.column_names):
        rows = rows.filter(pc.invert(pc.is_in(rows[key], tombstones[key])))
    if "excerpt" in rows.column_names:
        openings = set(tombstones["opening_hash"].to_pylist())
        excerpts = [
            None if text and md5(text.encode(), usedforsecurity=False).hexdigest() in openings else text
            for text in rows["excerpt"].to_pylist()
        ]
        place = rows.schema.get_field_index("excerpt")
        rows = rows.set_column(place, rows.field(place), pa.array(excerpts, pa.string()))
    return rows


def bar_forgotten(database: DuckDBPyConnection) -> None:
    """Creates `barred`, of the records in `staged` that are versions of an article in `forgotten`."""
    database.execute(_BARRED)
