"""One record to one clean article."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from sentopic.core.digest import digest, digest_bytes
from sentopic.core.json_values import to_json
from sentopic.core.records.column_names import FOLDER, Path, plain
from sentopic.core.records.columns import Columns, Fields, NestedTooDeeply, flattened
from sentopic.core.records.dates import DateOrder, date_from_parts, parse_date
from sentopic.core.records.limits import MAX_RECORD_CHARACTERS, TOO_DEEP, TOO_LARGE
from sentopic.core.records.record import BadRecord, Record
from sentopic.core.records.similarity import sketch
from sentopic.core.text.clean import clean_line, clean_text, printable
from sentopic.core.text.given import text_problem, well_formed

Article = dict[str, Any]  # a row of `shards.ARTICLES`, as far as its file alone can tell
Value = TypeVar("Value")

# What exports and APIs write where they have no value.
_PLACEHOLDERS = {"[removed]", "[deleted]", "n/a", "nan", "none", "null", "only available in paid plans"}


class Entry(NamedTuple):
    """A record that is within the limits."""

    number: int
    record: dict[str, Any]
    partitions: dict[str, str]
    fields: Fields  # of both
    as_read: str


class _BadText(Exception):
    pass


def entry_of(record: Record, partitions: dict[str, str]) -> Entry | BadRecord:
    try:
        fields = flattened(record.fields) | flattened(partitions, (FOLDER,))
    except NestedTooDeeply:
        return BadRecord(record.number, TOO_DEEP)
    if len(as_read := _to_json(record.fields)) > MAX_RECORD_CHARACTERS:
        return BadRecord(record.number, TOO_LARGE, as_read)
    return Entry(record.number, record.fields, partitions, fields, as_read)


def to_article(entry: Entry, address: str, columns: Columns, order: Callable[[], DateOrder]) -> Article | BadRecord:
    """Without its language, which depends on the file's other articles."""
    rest = entry.partitions | entry.record

    def take(role: str, convert: Callable[[Path, Any], Value | None]) -> Value | None:
        """The first usable value. Those that are not, or are only part of an object, stay in the metadata."""
        nonlocal rest
        for path in columns.filled(entry.fields, role):
            if value := convert(path, entry.fields[path]):
                columns.note_use(role, path)
                if path[0] == FOLDER and path[-1] not in entry.record:
                    rest = _without(rest, path[1:])
                elif role == "text" or (len(path) == 1 and role != "updated"):
                    rest = _without(rest, path)
                return value
        return None

    def moment(_: Path, value: Any) -> datetime | None:
        return parse_date(value, order)

    source_id, url, outlet = take("id", _label), take("url", _label), take("outlet", _label)
    title = take("title", lambda path, value: clean_line(_label(path, value) or ""))
    try:
        body = take("text", _text)
        text, sentence_lengths = body or _text((), title or "") or ("", None)
    except _BadText as problem:
        return BadRecord(entry.number, f"its text {problem}", entry.as_read)
    if not text:
        return BadRecord(entry.number, "no text", entry.as_read)
    if not body:
        columns.note_use("text", next(columns.filled(entry.fields, "title")))
    published_at = take("date", moment) or date_from_parts(entry.fields)
    updated_at = take("updated", moment)

    metadata = _to_json({name: v.replace("\r\n", "\n") if isinstance(v, str) else v for name, v in rest.items()})
    text_hash, as_read = digest(text, sentence_lengths), entry.as_read
    identity: tuple[str | None, ...]
    if source_id or url:
        identity = (source_id, url, outlet) if outlet and not url else (source_id, url)
    else:
        identity = (title, str(published_at), outlet, metadata)
        as_read += _to_json(entry.partitions) if entry.partitions else ""  # all that tells it from its like
    return {
        "doc_id": digest(text_hash, *identity),
        "source_id": source_id,
        "published_at": published_at,
        "title": title,
        "url": url,
        "outlet": outlet or _domain(url),
        "text": text,
        "source_file": address,
        "metadata": metadata,
        "record": entry.number,
        "record_hash": digest_bytes(as_read.encode()),
        "text_hash": text_hash,
        "sentence_lengths": sentence_lengths,
        "updated_at": updated_at,
        "sketch": sketch(text),
    }


def _text(path: Path, value: Any) -> tuple[str, list[int] | None] | None:
    if isinstance(value, bytes):  # as Impala and early Spark write strings to Parquet
        value = value.decode(errors="replace")
    elif isinstance(value, list) and all(isinstance(block, dict) for block in value):
        value = "\n\n".join(block["text"] for block in value if isinstance(block.get("text"), str))
    if problem := text_problem(value):
        raise _BadText(problem)
    if isinstance(value, list) and "paragraph" in plain(path[-1]):
        value = "\n\n".join(value)
    text, sentence_lengths = clean_text(value)
    return (text, sentence_lengths) if text.strip() and text[:40].lower() not in _PLACEHOLDERS else None


def _label(_: Path, value: object) -> str | None:
    if isinstance(value, dict | list):
        return None
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of integers with gaps
        value = int(value)
    label = printable(str(value)).strip()
    return None if label[:40].lower() in _PLACEHOLDERS else label


def _without(record: dict[str, Any], path: Path) -> dict[str, Any]:
    rest = {name: value for name, value in record.items() if name != path[0]}
    if len(path) > 1 and (inner := _without(record.get(path[0], {}), path[1:])):
        rest[path[0]] = inner
    return rest


def _domain(url: str | None) -> str | None:
    try:
        host = urlsplit(url or "").hostname
    except ValueError:
        return None
    return host.removeprefix("www.") if host else None


def _to_json(fields: dict[str, Any]) -> str:
    return well_formed(to_json(fields, sort_keys=True))
