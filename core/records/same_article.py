"""Whether two records that share an id or a URL are versions of one article. In doubt they are two."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from sentopic.core.records.files import stem
from sentopic.core.records.similarity import containment, differ_in_figures, likeness, words

_LEAST_LIKENESS, _LEAST_LIKENESS_ON_A_WEAK_KEY, _LIKENESS_FOR_A_NEW_TITLE = 0.5, 0.65, 0.8
_FEWEST_WORDS_ON_A_WEAK_KEY = 30
_LONGEST_SNIPPET = 0.6  # of its article
_LEAST_CONTAINMENT, _SHORTEST_STUB = 0.8, 12  # words: a first report that has grown into the article
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Version:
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

    def differs(self, other: "Version", name: str) -> bool:
        values = getattr(self, name), getattr(other, name)
        return None not in values and values[0] != values[1]

    def corrects(self, other: "Version") -> bool:
        """A crawler sends an article again with a new date each time, so a new date alone is no correction."""
        if self.text_hash != other.text_hash or self.differs(other, "title"):
            return True
        if other.published_at is None:
            return self.published_at is not None
        return self.updated_at != other.updated_at and self.differs(other, "published_at")


def likeness_as_versions(one: Version, other: Version, text: str, other_text: str, trusted: list[str]) -> float:
    """0 for two articles. `trusted` names the shared keys that their other holders give no reason to doubt."""
    ids_differ, urls_differ = one.differs(other, "source_id"), one.differs(other, "url")
    outlets_differ = one.differs(other, "outlet") and (one.url is None or one.url != other.url)
    days = {version.published_at.date() for version in (one, other) if version.published_at}
    titles_differ, same_title = one.differs(other, "title"), one.title is not None and one.title == other.title
    by_url = "url" in trusted and _has_a_path(one.url or "")
    by_id = "source_id" in trusted and not _ids_say_little(one, other)

    if one.doc_id == other.doc_id or one.text_hash == other.text_hash:
        if one.doc_id != other.doc_id and (ids_differ or urls_differ or outlets_differ):
            return 0  # a copy
        is_told_apart = len(days) > 1 or (titles_differ and not (one.source_id and days))
        return 2 if by_url or by_id or not is_told_apart else 0
    if outlets_differ:
        return 0

    texts = words(text), words(other_text)
    alike, n_words = likeness(*texts), min(map(len, texts))
    # Each day's market report may have the same id or address, and differ from the last in its figures alone.
    other_figures = differ_in_figures(text, other_text)
    is_another_issue = len(days) > 1 and (other_figures or not other.updated_at)
    if by_id or (by_url and not (is_another_issue and (ids_differ or other_figures))):
        has_grown = n_words >= _SHORTEST_STUB and containment(*texts) >= _LEAST_CONTAINMENT
        has_gained_a_body = same_title and one.title in (text, other_text)
        return max(alike, 0.01) if alike >= _LEAST_LIKENESS or has_grown or has_gained_a_body else 0

    if one.source_id is None or one.source_id != other.source_id or urls_differ or is_another_issue:
        return 0
    if n_words < _FEWEST_WORDS_ON_A_WEAK_KEY and not (same_title and days):
        return 0
    if other_figures and (titles_differ or not days):
        return 0
    return alike if alike >= (_LIKENESS_FOR_A_NEW_TITLE if titles_differ else _LEAST_LIKENESS_ON_A_WEAK_KEY) else 0


def _ids_say_little(one: Version, other: Version) -> bool:
    if one.id_is_a_file_name or other.id_is_a_file_name:
        return one.source_file != other.source_file
    return one.id_is_a_row_number and other.id_is_a_row_number


def is_snippet(text: str, full_text: str, version: Version) -> bool:
    """As feeds and APIs send: only the headline, or only the opening."""
    return len(text) < _LONGEST_SNIPPET * len(full_text) and (text == version.title or full_text.startswith(text[:-3]))


def _has_a_path(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return bool(parts.path.strip("/") or parts.query)
