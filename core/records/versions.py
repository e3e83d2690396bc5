"""Records gathered into the histories of their articles, and the newest of each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.digest import digest
from sentopic.core.records.same_article import Version, is_snippet, likeness_as_versions
from sentopic.core.records.similarity import BANDS

_CROWD = 8  # more texts under an id or URL than this are not all compared with each other

# Pairs that share an id or a URL, with whether that key can be trusted. Ids cannot if two files use several of
# the same ones for unlike texts; a URL cannot if it leads to several, or one file has it under two ids.
_PAIRS = f"""
CREATE TEMP TABLE version_pairs AS
WITH keyed AS (
    UNPIVOT known_and_unseen
    ON doc_id, source_id, url INTO NAME kind VALUE key
), wanted AS (
    SELECT *, count(DISTINCT text_hash) OVER (PARTITION BY kind, key) > {_CROWD} AND kind != 'doc_id' AS is_crowded
    FROM keyed SEMI JOIN (SELECT kind, key FROM keyed WHERE NOT is_stored) USING (kind, key)
    QUALIFY count(*) OVER (PARTITION BY kind, key) > 1
), placed AS (
    SELECT kind, key, band, record_hash, is_stored, is_crowded, row_number() OVER (
        PARTITION BY kind, key, band ORDER BY NOT is_stored, updated_at NULLS FIRST, file_time, source_file, position
    ) AS place
    FROM (SELECT * EXCLUDE (sketch), unnest(if(is_crowded, {BANDS}, [0::UBIGINT])) AS band FROM wanted)
), neighbours AS (
    SELECT DISTINCT kind, key, one.is_crowded, one.record_hash AS one, other.record_hash AS other
    FROM (SELECT *, unnest(range(greatest(place - {_CROWD}, 1), place)) AS before FROM placed WHERE NOT is_stored) other
    JOIN (SELECT * RENAME (place AS before) FROM placed) AS one USING (kind, key, band, before)
), compared AS (
    SELECT neighbours.*, a.source_file AS file, b.source_file AS other_file,
        b.length < 300 OR a.title = b.title OR kind = 'doc_id' AS needs_no_overlap,
        len(list_intersect(a.sketch, b.sketch)) AS n_shared, a.source_id != b.source_id AS ids_differ
    FROM neighbours JOIN known_and_unseen a ON a.record_hash = one JOIN known_and_unseen b ON b.record_hash = other
), judged AS (
    SELECT *, NOT is_crowded AND CASE kind
        WHEN 'source_id' THEN count(*) FILTER (n_shared < 24) OVER files <= greatest(count(*) OVER files / 2, 1)
        ELSE count(*) FILTER (n_shared < 24) OVER holders < 3
            AND NOT coalesce(bool_or(ids_differ AND file = other_file) OVER holders, false)
    END AS is_trusted
    FROM compared WINDOW files AS (PARTITION BY kind, file, other_file), holders AS (PARTITION BY kind, key)
)
SELECT one, other, list(kind) FILTER (is_trusted) AS trusted FROM judged
WHERE n_shared >= 2 OR needs_no_overlap GROUP BY one, other
"""

_PAIRS_WITH_TEXTS = """
WITH involved AS MATERIALIZED (
    SELECT {
        record_hash: record_hash, doc_id: doc_id, is_stored: is_stored, source_id: source_id, url: url,
        outlet: outlet, title: title, published_at: published_at, text_hash: text_hash,
        updated_at: updated_at, file_time: file_time, source_file: source_file, record: record, position: position
    } AS version, record_hash, text
    FROM known_and_unseen JOIN texts USING (record_hash)
    WHERE record_hash IN (SELECT one FROM version_pairs UNION SELECT other FROM version_pairs)
)
SELECT a.version AS one, b.version AS other, a.text AS one_text, b.text AS other_text, trusted
FROM version_pairs JOIN involved a ON a.record_hash = one JOIN involved b ON b.record_hash = other
"""


class _Match(NamedTuple):
    has_same_id: bool
    likeness: float
    record_hash: str


def settle_versions(database: DuckDBPyConnection) -> None:
    """Creates `verdicts`: for each unseen record that is not alone, its article and whether it is to be stored."""
    database.execute(_PAIRS)
    histories = _Histories()
    for batch in database.sql(_PAIRS_WITH_TEXTS).to_arrow_reader(256):
        for one, other, text, other_text, trusted in zip(*batch.to_pydict().values(), strict=True):
            histories.compare(Version(**one), Version(**other), text, other_text, trusted or [])
    schema = pa.schema({"record_hash": pa.string(), "doc_id": pa.string(), "is_kept": pa.bool_()})
    database.register("verdicts", pa.Table.from_pylist(list(histories.verdicts()), schema))


class _Histories:
    def __init__(self) -> None:
        self._versions: dict[str, Version] = {}
        self._matches: dict[str, list[_Match]] = defaultdict(list)  # with earlier records
        self._snippets: set[Version] = set()
        self._namesakes: set[Version] = set()  # whose doc_id another article has

    def compare(self, one: Version, other: Version, text: str, other_text: str, trusted: list[str]) -> None:
        if alike := likeness_as_versions(one, other, text, other_text, trusted):
            self._versions |= {one.record_hash: one, other.record_hash: other}
            self._matches[other.record_hash].append(_Match(one.source_id == other.source_id, alike, one.record_hash))
            if one.updated_at == other.updated_at:
                sides = (text, other_text, one), (other_text, text, other)
                self._snippets.update(side[-1] for side in sides if is_snippet(*side))
        elif one.doc_id == other.doc_id:
            self._versions[other.record_hash] = other
            self._namesakes.add(other)

    def verdicts(self) -> Iterator[dict[str, Any]]:
        for first, *later in self._articles():
            kept = first
            for version in later:
                is_newer = version.recency > first.recency or first in self._snippets
                if is_newer and version not in self._snippets and version.corrects(kept):
                    kept = version
            doc_id = digest(first.doc_id, first.record_hash) if first in self._namesakes else first.doc_id
            for version in (first, *later):
                if not version.is_stored:
                    yield {"record_hash": version.record_hash, "doc_id": doc_id, "is_kept": version is kept}

    def _articles(self) -> Iterable[list[Version]]:
        """Each record joins the article of the earlier one that it matches best, so that it replaces at most one."""
        articles: dict[str, list[Version]] = {}
        for version in sorted(self._versions.values(), key=lambda version: (not version.is_stored, version.recency)):
            earlier = [match for match in self._matches[version.record_hash] if match.record_hash in articles]
            articles[version.record_hash] = articles[max(earlier).record_hash] if earlier else []
            articles[version.record_hash].append(version)
        return {id(history): history for history in articles.values()}.values()
