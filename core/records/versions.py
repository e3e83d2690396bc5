"""Which records are versions of one article, and which of them is the newest."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.records.files import stem
from sentopic.core.records.similarity import BANDS, containment, differ_in_figures, likeness, words

_CROWD = 8  # more texts under an id or URL than this are not all compared with each other
_LEAST_LIKENESS, _LEAST_LIKENESS_ON_A_WEAK_KEY, _LIKENESS_FOR_A_NEW_TITLE = 0.5, 0.65, 0.8
_FEWEST_WORDS_ON_A_WEAK_KEY = 30
_LONGEST_SNIPPET = 0.6  # of its article
_LEAST_CONTAINMENT, _SHORTEST_STUB = 0.8, 12  # words: a first report that has grown into the article
_NEVER = datetime.min.replace(tzinfo=UTC)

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


@dataclass(frozen=True, slots=True)
class _Version:
    record_hash: str
    doc_id: str
    is_stored: bool
    source_id: str | None
    url: str | None
    outlet: str | None
    title: str | None
    published_at: datetime | None
    text_hash: str
    updated_at: datetime | None
    file_time: datetime
    source_file: str
    record: int
    position: int

    @property
    def recency(self) -> tuple[Any, ...]:
        return self.updated_at or _NEVER, self.file_time, self.source_file, not self.is_stored, self.position

    @property
    def id_is_a_row_number(self) -> bool:
        number = re.fullmatch(r"(\d{1,12})(?:\.0)?", self.source_id or "")
        return bool(number and int(number[1]) <= self.record)

    @property
    def id_is_a_file_name(self) -> bool:
        return self.source_id == stem(self.source_file)

    def differs(self, other: "_Version", name: str) -> bool:
        values = getattr(self, name), getattr(other, name)
        return None not in values and values[0] != values[1]

    def corrects(self, other: "_Version") -> bool:
        """A crawler sends an article again with a new date each time, so a new date alone is no correction."""
        if self.text_hash != other.text_hash or self.differs(other, "title"):
            return True
        if other.published_at is None:
            return self.published_at is not None
        return self.updated_at != other.updated_at and self.differs(other, "published_at")


class _Match(NamedTuple):
    has_same_id: bool
    likeness: float
    record_hash: str


def settle_versions(database: DuckDBPyConnection) -> None:
    """Creates `verdicts`: for each unseen record that is not alone, its article and whether it is to be stored."""
    database.execute(_PAIRS)
    versions: dict[str, _Version] = {}
    matches: dict[str, list[_Match]] = defaultdict(list)
    snippets = set()
    for batch in database.sql(_PAIRS_WITH_TEXTS).to_arrow_reader(256):
        for pair in batch.to_pylist():
            one, other = _Version(**pair["one"]), _Version(**pair["other"])
            texts = pair["one_text"], pair["other_text"]
            if alike := _likeness_as_versions(one, other, *texts, pair["trusted"] or []):
                if _is_snippet(*texts, one) and one.updated_at == other.updated_at:
                    snippets.add(one.record_hash)
                elif _is_snippet(*texts[::-1], other) and one.updated_at == other.updated_at:
                    snippets.add(other.record_hash)
                versions |= {one.record_hash: one, other.record_hash: other}
                matches[other.record_hash].append(_Match(one.source_id == other.source_id, alike, one.record_hash))
    schema = pa.schema({"record_hash": pa.string(), "doc_id": pa.string(), "is_kept": pa.bool_()})
    database.register("verdicts", pa.Table.from_pylist(list(_verdicts(versions, matches, snippets)), schema))


def _likeness_as_versions(one: _Version, other: _Version, text: str, other_text: str, trusted: list[str]) -> float:
    """0 for two articles."""
    if one.doc_id == other.doc_id:
        return 2
    ids_differ, urls_differ = one.differs(other, "source_id"), one.differs(other, "url")
    same_url = one.url is not None and one.url == other.url
    outlets_differ = one.differs(other, "outlet") and not same_url
    if one.text_hash == other.text_hash:  # under another id, address or outlet, it is a copy
        return not (ids_differ or urls_differ or outlets_differ)
    if outlets_differ:
        return 0

    texts = words(text), words(other_text)
    alike, n_words = likeness(*texts), min(map(len, texts))
    days = {version.published_at.date() for version in (one, other) if version.published_at}
    same_title, other_figures = one.title is not None and one.title == other.title, differ_in_figures(text, other_text)
    # Each day's market report may have the same id or address, and differ from the last in its figures alone.
    is_another_issue = len(days) > 1 and (other_figures or not other.updated_at)
    is_a_section = is_another_issue and (ids_differ or other_figures)
    by_url = "url" in trusted and _has_a_path(one.url or "") and not is_a_section
    if by_url or ("source_id" in trusted and not _ids_say_little(one, other)):
        has_grown = n_words >= _SHORTEST_STUB and containment(*texts) >= _LEAST_CONTAINMENT
        has_gained_a_body = same_title and one.title in (text, other_text)
        return max(alike, 0.01) if alike >= _LEAST_LIKENESS or has_grown or has_gained_a_body else 0

    if one.source_id is None or one.source_id != other.source_id or urls_differ or is_another_issue:
        return 0
    if n_words < _FEWEST_WORDS_ON_A_WEAK_KEY and not (same_title and days):
        return 0
    if other_figures and (not days or one.differs(other, "title")):
        return 0
    least = _LIKENESS_FOR_A_NEW_TITLE if one.differs(other, "title") else _LEAST_LIKENESS_ON_A_WEAK_KEY
    return alike if alike >= least else 0


def _ids_say_little(one: _Version, other: _Version) -> bool:
    if one.id_is_a_file_name or other.id_is_a_file_name:
        return one.source_file != other.source_file
    return one.id_is_a_row_number and other.id_is_a_row_number


def _is_snippet(text: str, full_text: str, version: _Version) -> bool:
    """As feeds and APIs send: only the headline, or only the opening."""
    return len(text) < _LONGEST_SNIPPET * len(full_text) and (text == version.title or full_text.startswith(text[:-3]))


def _has_a_path(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return bool(parts.path.strip("/") or parts.query)


def _verdicts(
    versions: dict[str, _Version], matches: dict[str, list[_Match]], snippets: set[str]
) -> Iterator[dict[str, Any]]:
    """Each record joins the article of the earlier one that it matches best, so that it replaces at most one."""
    articles: dict[str, list[_Version]] = {}
    for version in sorted(versions.values(), key=lambda version: (not version.is_stored, version.recency)):
        earlier = [match for match in matches[version.record_hash] if match.record_hash in articles]
        articles[version.record_hash] = articles[max(earlier).record_hash] if earlier else []
        articles[version.record_hash].append(version)

    for first, *later in {id(history): history for history in articles.values()}.values():
        kept = first
        for version in later:
            is_newer = version.recency > first.recency or first.record_hash in snippets
            if is_newer and version.record_hash not in snippets and version.corrects(kept):
                kept = version
        for version in (first, *later):
            if not version.is_stored:
                yield {"record_hash": version.record_hash, "doc_id": first.doc_id, "is_kept": version is kept}
