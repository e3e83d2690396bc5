"""What becomes of the records just read: repeats, corrections, copies, new text, or rejects for their language.

The work is done in DuckDB, on keys until the last step, so that it spills to disk and not into memory.
The connection offers the views staged_articles, staged_rejects, staged_files, stored_articles (with each
row's filename), stored_rejects, stored_sightings and stored_forgotten. A record is known by its record_hash
throughout.
"""

from dataclasses import dataclass

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.records.near_copies import find_near_copies
from sentopic.core.records.retraction import bar_forgotten
from sentopic.core.records.similarity import BANDS
from sentopic.core.records.versions import settle_versions
from sentopic.core.shards import SIGHTINGS
from sentopic.core.tables import REJECTS

_KEYS = """record_hash, doc_id, source_id, url, outlet, title, published_at, text_hash, source_file, record,
    sketch, language, duplicate_of, copy_of"""

# The files are scanned once, since they may lie on S3. What a source yielded before it failed is dropped.
_SOUND_FILES = "CREATE TEMP TABLE sound_files AS SELECT source_file FROM staged_files WHERE status = 'read'"
_INPUTS = f"""
CREATE TEMP TABLE staged AS
SELECT {_KEYS}, updated_at, file_time, position, length(text) AS length
FROM staged_articles SEMI JOIN sound_files USING (source_file);
CREATE TEMP TABLE sound_rejects AS FROM staged_rejects WHERE record IS NULL OR source_file IN (FROM sound_files);
CREATE TEMP TABLE sightings AS FROM stored_sightings;
CREATE TEMP TABLE forgotten AS FROM stored_forgotten
"""

# An article that may be corrected brings in those like it too, since its copies would be placed afresh.
# So are those of an article that is forgotten or lost.
_RELATED = f"""
CREATE TEMP TABLE all_stored AS SELECT {_KEYS}, updated_at, file_time, filename FROM stored_articles;
CREATE TEMP VIEW remembered AS SELECT doc_id FROM all_stored ANTI JOIN forgotten USING (doc_id);
CREATE TEMP TABLE unsettled AS
SELECT doc_id FROM all_stored SEMI JOIN forgotten USING (doc_id)
UNION SELECT doc_id FROM (SELECT doc_id, unnest([copy_of, duplicate_of]) AS first FROM all_stored
    WHERE duplicate_of IS NOT NULL) ANTI JOIN remembered ON first = remembered.doc_id WHERE first IS NOT NULL;
CREATE TEMP TABLE probes AS
SELECT record_hash, text_hash, sketch FROM staged
UNION ALL SELECT record_hash, text_hash, sketch FROM all_stored
WHERE doc_id IN (SELECT doc_id FROM staged) OR source_id IN (SELECT source_id FROM staged)
    OR url IN (SELECT url FROM staged) OR doc_id IN (FROM unsettled);
CREATE TEMP TABLE banding AS
SELECT DISTINCT place FROM (SELECT rowid AS place, unnest({BANDS}) AS band FROM all_stored)
SEMI JOIN (SELECT unnest({BANDS}) AS band FROM probes WHERE EXISTS (FROM all_stored)) USING (band);
CREATE TEMP TABLE stored AS FROM all_stored
WHERE record_hash IN (SELECT record_hash FROM probes) OR text_hash IN (SELECT text_hash FROM probes)
    OR rowid IN (FROM banding);
DROP TABLE all_stored
"""

# A record that has been seen before is a repeat even if its article has since been corrected. Otherwise a file
# that grows or moves would undo the correction.
_UNSEEN = """
CREATE TEMP TABLE unseen AS
SELECT * REPLACE (coalesce(language, $main) AS language, max(file_time) OVER (PARTITION BY record_hash) AS file_time),
    $covered IS NULL OR coalesce(language, $main) IN $covered AS is_covered
FROM staged ANTI JOIN stored USING (record_hash) ANTI JOIN sightings USING (record_hash)
    ANTI JOIN barred USING (record_hash)
QUALIFY row_number() OVER (PARTITION BY record_hash ORDER BY source_file, position) = 1
"""

_VIEWS = f"""
CREATE TEMP MACRO stamp(updated_at, file_time) AS
    {{has_update: updated_at IS NOT NULL, updated_at: updated_at, file_time: file_time}};

-- A stored article is as new as the last record that repeated it.
CREATE TEMP VIEW known_and_unseen AS
SELECT {_KEYS}, record AS position, newest.updated_at, newest.file_time, true AS is_stored FROM (
    SELECT *, greatest(stamp(updated_at, file_time), sighted) AS newest FROM stored LEFT JOIN (
        SELECT doc_id, max(stamp(updated_at, file_time)) AS sighted FROM sightings GROUP BY doc_id
    ) USING (doc_id)
)
UNION ALL BY NAME SELECT *, false AS is_stored FROM unseen WHERE is_covered;

CREATE TEMP VIEW whole_records AS
SELECT staged_articles.* EXCLUDE (position) FROM staged_articles SEMI JOIN unseen USING (source_file, position)
UNION ALL BY NAME FROM related_articles;
CREATE TEMP VIEW texts AS SELECT record_hash, text FROM whole_records
"""

# The exact copies of a corrected article lose the text whose sentences they took, and so are placed afresh.
_ARRIVALS = """
CREATE TEMP TABLE replaced AS
SELECT doc_id, record_hash, published_at, duplicate_of IS NULL AS was_first FROM stored
WHERE doc_id IN (SELECT doc_id FROM verdicts WHERE is_kept);

CREATE TEMP TABLE leaving AS
SELECT doc_id, record_hash, filename FROM stored
WHERE doc_id IN (SELECT doc_id FROM replaced) OR copy_of IN (SELECT doc_id FROM replaced) OR doc_id IN (FROM unsettled);

CREATE TEMP TABLE arrivals AS
WITH kept AS (
    SELECT unseen.* REPLACE (coalesce(verdicts.doc_id, unseen.doc_id) AS doc_id)
    FROM unseen LEFT JOIN verdicts USING (record_hash) WHERE is_covered AND is_kept IS NOT false
), all_arrivals AS (
    SELECT kept.* REPLACE (coalesce(kept.published_at, replaced.published_at) AS published_at), was_first,
        was_first IS NULL AS is_added
    FROM kept LEFT JOIN replaced USING (doc_id)
    UNION ALL BY NAME
    SELECT *, record AS position, false AS is_added
    FROM stored SEMI JOIN leaving USING (record_hash) ANTI JOIN replaced USING (record_hash)
    ANTI JOIN forgotten USING (doc_id)
    JOIN (SELECT record_hash, length(text) AS length FROM related_articles) USING (record_hash)
)
SELECT record_hash, doc_id, published_at, language, file_time, text_hash, sketch, length, is_added,
    source_file, position, coalesce(was_first, false) AS was_first,
    row_number() OVER (ORDER BY was_first IS NOT true, published_at NULLS LAST, source_file, position) AS rank
FROM all_arrivals;

CREATE TEMP VIEW staying AS FROM stored ANTI JOIN leaving USING (record_hash);

CREATE TEMP TABLE exact AS
SELECT record_hash, if(was_first, NULL, nullif(coalesce(holder, first(doc_id) OVER same_text), doc_id)) AS copy_of
FROM arrivals LEFT JOIN (
    SELECT text_hash, min(doc_id) AS holder FROM staying SEMI JOIN arrivals USING (text_hash)
    WHERE copy_of IS NULL GROUP BY text_hash
) USING (text_hash)
WINDOW same_text AS (PARTITION BY text_hash ORDER BY rank);

-- A first article stays one when it is corrected, since others may point to it.
CREATE TEMP VIEW contenders AS
SELECT record_hash, doc_id, 0 AS rank, false AS may_be_a_copy, sketch FROM staying WHERE duplicate_of IS NULL
UNION ALL SELECT record_hash, doc_id, rank, NOT was_first, sketch FROM arrivals JOIN exact USING (record_hash)
WHERE copy_of IS NULL
"""

_PLACED = """
CREATE TEMP TABLE placed AS
WITH firsts AS (
    SELECT arrivals.doc_id, contenders.doc_id AS duplicate_of
    FROM near JOIN arrivals USING (record_hash) JOIN contenders ON contenders.record_hash = near.first
    UNION ALL SELECT doc_id, duplicate_of FROM staying WHERE duplicate_of IS NOT NULL AND copy_of IS NULL
)
SELECT arrivals.* EXCLUDE (sketch), copy_of, coalesce(firsts.duplicate_of, copy_of) AS duplicate_of
FROM arrivals JOIN exact USING (record_hash) LEFT JOIN firsts ON firsts.doc_id = coalesce(copy_of, arrivals.doc_id)
"""

_NEW_REJECTS = """
SELECT found.* FROM (
    FROM sound_rejects
    UNION ALL BY NAME
    SELECT $run_id AS run_id, source_file, record, replace($uncovered, '{}', language) AS reason,
        left(text, 200) AS excerpt
    FROM unseen JOIN texts USING (record_hash) WHERE NOT is_covered
    UNION ALL BY NAME
    SELECT $run_id AS run_id, source_file, record, 'its article was removed with `sentopic forget`' AS reason
    FROM staged SEMI JOIN barred USING (record_hash)
) AS found ANTI JOIN stored_rejects AS known
    ON (found.source_file, found.record, found.reason, found.excerpt)
    IS NOT DISTINCT FROM (known.source_file, known.record, known.reason, known.excerpt)
ORDER BY found.source_file, found.record
"""

_SIGHTINGS = """
SELECT verdicts.doc_id, record_hash, updated_at, file_time
FROM unseen JOIN verdicts USING (record_hash) WHERE NOT is_kept
UNION ALL SELECT doc_id, record_hash, updated_at, file_time FROM stored SEMI JOIN replaced USING (record_hash)
ORDER BY record_hash
"""

_TALLY = """
SELECT (SELECT count(*) FROM staged) + (SELECT count(*) FROM sound_rejects), (SELECT count(*) FROM replaced),
    count(*), count(duplicate_of), count(*) - count(published_at)
FROM placed WHERE is_added
"""


@dataclass(frozen=True)
class Tally:
    """What became of the records read, under the names of the `runs` table."""

    n_records_read: int = 0
    n_documents_added: int = 0
    n_copies: int = 0
    n_undated: int = 0
    n_repeats: int = 0
    n_corrections: int = 0
    n_rejects: int = 0
    n_documents_removed: int = 0


@dataclass(frozen=True)
class Resolution:
    tally: Tally
    rejects: pa.Table  # less those on record from an earlier reading of the same file
    sightings: pa.Table


def related_files(database: DuckDBPyConnection, is_vetted: bool) -> list[str]:
    """Those with an article that a staged record could repeat, correct or copy. Only their texts need be read.

    Leaves the keys of these articles in the table `stored`. `is_vetted` says that all staged articles are sound.
    """
    database.execute(_SOUND_FILES + " UNION SELECT source_file FROM staged_articles" * is_vetted)
    database.execute(_INPUTS)
    database.execute(_RELATED)
    return [file for (file,) in database.sql("SELECT DISTINCT filename FROM stored").fetchall()]


def resolve(database: DuckDBPyConnection, coverage: Coverage, run_id: str) -> Resolution:
    """After `related_files`, whose rows the view related_articles must offer.

    Leaves the tables `placed`, of the articles to be stored, and `leaving`, of those to be taken out.
    """
    bar_forgotten(database)
    database.execute(_UNSEEN, {"main": coverage.main, "covered": coverage.languages})
    database.execute(_VIEWS)
    settle_versions(database)
    database.execute(_ARRIVALS)
    near = find_near_copies(database)
    schema = pa.schema({"record_hash": pa.string(), "first": pa.string()})
    database.register("near", pa.table([list(near), list(near.values())], schema=schema))
    database.execute(_PLACED)

    rejects = database.sql(_NEW_REJECTS, params={"run_id": run_id, "uncovered": Coverage.REMEDY}).to_arrow_table()
    [(n_read, n_corrections, n_added, n_copies, n_undated)] = database.sql(_TALLY).fetchall()
    return Resolution(
        Tally(n_read, n_added, n_copies, n_undated, n_read - n_added - len(rejects), n_corrections, len(rejects)),
        REJECTS.conform(rejects),
        SIGHTINGS.conform(database.sql(_SIGHTINGS).to_arrow_table()),
    )
