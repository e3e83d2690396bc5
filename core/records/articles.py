"""One source file to articles and rejects."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import IO, Any
from urllib.parse import urlsplit

from sentopic.core.digest import digest, digest_bytes
from sentopic.core.errors import UnreadableFile
from sentopic.core.json_values import to_json
from sentopic.core.records.columns import find_columns, same_name
from sentopic.core.records.dates import DateOrder, parse_date, settle_order
from sentopic.core.records.formats import BadRecord, Record, Records, read_records
from sentopic.core.text.given import MAX_TEXT_CHARACTERS, joined, well_formed

Article = dict[str, Any]  # a row of `shards.ARTICLES`

_RECORDS_TO_FIND_COLUMNS = 10_000
_EXCERPT_CHARACTERS = 200


@dataclass(frozen=True)
class ReadOptions:
    language: str = "en"
    date_order: DateOrder | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> column, used where a file has it
    required: tuple[str, ...] = ()  # the roles whose column every file must have


class ArticleFile:
    """Iterates over a file's articles and bad records, or raises `UnreadableFile` part of the way."""

    def __init__(
        self, name: str, open_file: Callable[[], AbstractContextManager[IO[bytes]]], options: ReadOptions
    ) -> None:
        self._name, self._open, self._options = name, open_file, options
        self._names_seen: dict[str, None] = {}
        self._columns_of = lru_cache(maxsize=256)(self._find_columns)
        self._date_order = cache(self._settle_date_order)

    @property
    def columns(self) -> dict[str, str]:
        """Role -> column, over the records read so far."""
        return find_columns(self._names_seen, self._options.columns)

    def __iter__(self) -> Iterator[Article | BadRecord]:
        for count, record in enumerate(self._records(), start=1):
            result = self._article(record) if isinstance(record, Record) else record
            if isinstance(result, BadRecord):
                excerpt = well_formed(result.content[:_EXCERPT_CHARACTERS]).replace("\0", "").strip()
                result = result._replace(content=excerpt)
            yield result
            if count == _RECORDS_TO_FIND_COLUMNS:
                self._require_columns(("text",))
        self._require_columns(("text", *self._options.required))

    def _records(self) -> Records:
        with self._open() as stream:
            yield from read_records(self._name, stream)

    def _find_columns(self, names: tuple[str, ...]) -> dict[str, str]:
        self._names_seen.update(dict.fromkeys(names))
        columns = find_columns(names, self._options.columns)
        for role in self._options.required:  # no usual column stands in for one that was asked for
            if not same_name(columns.get(role, ""), self._options.columns[role]):
                columns.pop(role, None)
        return columns

    def _require_columns(self, roles: tuple[str, ...]) -> None:
        if not self._names_seen:
            return
        found = self._find_columns(tuple(self._names_seen))
        for role in roles:
            if role not in found:
                asked = role in self._options.required
                missing = f"column {self._options.columns[role]!r}" if asked else f"{role} column"
                names = ", ".join(map(repr, list(self._names_seen)[:50]))
                raise UnreadableFile(
                    f"it has no {missing}. Its columns are {names}; name the right one with --{role}-column"
                )

    def _columns_in(self, fields: dict[str, Any]) -> dict[str, str]:
        """An empty column gives way to the next usual one, unless the options name it."""
        by_name = self._columns_of(tuple(fields))
        empty = {
            column
            for role, column in by_name.items()
            if fields[column] in (None, "") and not same_name(column, self._options.columns.get(role, ""))
        }
        if not empty:
            return by_name
        return by_name | self._columns_in({name: value for name, value in fields.items() if name not in empty})

    def _settle_date_order(self) -> DateOrder:
        records = (record.fields for record in self._records() if isinstance(record, Record))
        dates = (fields[column] for fields in records if (column := self._columns_in(fields).get("date")))
        return settle_order(dates, otherwise=self._options.date_order)

    def _article(self, record: Record) -> Article | BadRecord:
        try:
            as_read = _to_json(record.fields)
        except RecursionError:
            return BadRecord(record.number, "it is nested too deeply", "")
        columns = self._columns_in(record.fields)
        value = {role: record.fields[column] for role, column in columns.items()}
        if problem := _text_problem(value.get("text")):
            return BadRecord(record.number, problem, as_read)

        text, sentence_lengths = joined(value["text"])
        published_at = parse_date(value.get("date"), self._date_order)
        source_id, title, url, outlet = (_label(value.get(role)) for role in ("id", "title", "url", "outlet"))
        # A value that could not be used, or was only partly used, stays in the metadata.
        unused = {role for role, content in value.items() if isinstance(content, dict | list)} - {"text"}
        if published_at is None and value.get("date"):
            unused.add("date")
        taken = {column for role, column in columns.items() if role not in unused}
        metadata = _to_json({name: content for name, content in record.fields.items() if name not in taken})

        text_hash = digest(text, sentence_lengths)
        identity = (source_id, url) if source_id or url else (title, str(published_at), outlet, metadata)
        return {
            "doc_id": digest(text_hash, *identity),
            "source_id": source_id,
            "published_at": published_at,
            "title": title,
            "url": url,
            "outlet": outlet or _domain(url),
            "text": text,
            "language": self._options.language,
            "source_file": self._name,
            "metadata": metadata,
            "record": record.number,
            "record_hash": digest_bytes(as_read.encode()),
            "text_hash": text_hash,
            "sentence_lengths": sentence_lengths,
        }


def _text_problem(text: Any) -> str | None:
    parts = [] if text is None else text if isinstance(text, list) else [text]
    if not all(isinstance(part, str) for part in parts):
        return "its text is neither a string nor a list of strings"
    if sum(map(len, parts)) > MAX_TEXT_CHARACTERS:
        return f"its text is over {MAX_TEXT_CHARACTERS:,} characters"
    if not any(part.strip() for part in parts):
        return "no text"
    return None


def _label(value: object) -> str | None:
    if isinstance(value, dict):  # news APIs nest the outlet: {"id": …, "name": …}
        value = value.get("name")
    if value is None or isinstance(value, dict | list) or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of integers with gaps
        value = int(value)
    return well_formed(str(value)).strip() or None


def _domain(url: str | None) -> str | None:
    try:
        host = urlsplit(url or "").hostname
    except ValueError:
        return None
    return host.removeprefix("www.") if host else None


def _to_json(fields: dict[str, Any]) -> str:
    return well_formed(to_json(fields, sort_keys=True))
