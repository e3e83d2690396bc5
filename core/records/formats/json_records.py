"""JSON and JSON Lines: records on lines, in an array, alone, or under a key of an API's reply."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.column_names import plain, usual_role
from sentopic.core.records.decoding import UNDECODED, decoded, is_decoded, lines, open_text
from sentopic.core.records.files import File, ending
from sentopic.core.records.formats.json_cursor import DECODER, Cursor, Unparsed
from sentopic.core.records.limits import MAX_RECORD_CHARACTERS, TOO_DEEP, TOO_LARGE
from sentopic.core.records.record import BadRecord, Record, Records

_LISTS_OF_RECORDS = "articles data docs documents entries hits items news posts records results rows stories value"
_DEEPEST_ENVELOPE = 4
_OPENING_BYTES = 2**17


def read(file: File) -> Records:
    if _has_a_record_per_line(file):
        yield from _read_lines(file)
        return
    with open_text(file) as text:
        cursor, numbers = Cursor(text), count(1)
        while cursor.peek():
            yield from (_record(next(numbers), value) for value in _values(cursor))


def _has_a_record_per_line(file: File) -> bool:
    """Spark, BigQuery and MongoDB write lines under the name .json, and people save arrays as .jsonl."""
    with file.open() as stream:
        opening = re.split(r"[\r\n]+", decoded(stream.read(_OPENING_BYTES)).strip(), maxsplit=2)[:2]
    if ending(file.address) != ".json":
        return opening[0].rstrip() not in ("[", "{", "[{")
    return (
        len(opening) == 2
        and all(line[:1] == "{" for line in opening)
        and any(line.rstrip()[-1] == "}" for line in opening)
    )


def _read_lines(file: File) -> Records:
    with open_text(file) as text:
        for number, line in enumerate(lines(text), start=1):
            if len(line) == MAX_RECORD_CHARACTERS:
                yield BadRecord(number, TOO_LARGE, line)
            elif not is_decoded(line):
                yield BadRecord(number, UNDECODED, line)
            elif content := line.lstrip("\ufeff").strip(" \t\r\n\0\x1a,"):
                try:
                    values = list(_records_in(DECODER.decode(content)))
                except (ValueError, RecursionError) as error:
                    yield BadRecord(number, TOO_DEEP if isinstance(error, RecursionError) else "not valid JSON", line)
                else:
                    yield from (_record(number, value) for value in values)


def _record(number: int, value: Any) -> Record | BadRecord:
    if isinstance(value, Unparsed):
        return BadRecord(number, value.reason, value.opening)
    if isinstance(value, str):
        return Record(number, {"text": value})
    return Record(number, value) if isinstance(value, dict) else BadRecord(number, "not a JSON object", repr(value))


def _values(cursor: Cursor, depth: int = 0) -> Iterator[Any]:
    """The records of the next value. One that cannot be held or parsed whole is taken part by part."""
    if cursor.peek() == "[":
        for _ in cursor.items():
            value = cursor.value()
            yield from _records_in(value, depth + 1) if _is_envelope(value) or _is_records(value) else [value]
    elif cursor.peek() != "{":
        raise UnreadableFile("it holds neither a JSON array nor a JSON object")
    elif (whole := cursor.try_value()) is not None:
        yield from _table(whole) or _records_in(whole)
    else:
        yield from _values_by_key(cursor, depth)


def _values_by_key(cursor: Cursor, depth: int) -> Iterator[Any]:
    n_found = 0
    for key in cursor.keys():  # noqa: SIM118
        if _names_records(key) and cursor.peek() == "[":
            values = _values(cursor, depth + 1)
        elif cursor.peek() == "{" and depth < _DEEPEST_ENVELOPE and (_names_records(key) or key == "response"):
            values = _values_by_key(cursor, depth + 1)
        else:
            value = cursor.value()
            values = iter(value if _holds_articles(value) else [value] if _is_article(value, "text") else [])
        for value in values:
            n_found += 1
            yield value
    if not n_found and not depth:
        raise UnreadableFile(f"it is not valid JSON, or is one record of over {MAX_RECORD_CHARACTERS:,} characters")


def _records_in(value: Any, depth: int = 0) -> Iterator[Any]:
    if _is_records(value):
        yield from value
    elif not isinstance(value, dict):
        yield Unparsed("not a JSON object", repr(value)) if isinstance(value, str) else value
    elif _is_article(value, "text"):
        yield value
    elif lists := list(_lists_of_records(value, depth)):
        for records in lists:
            yield from records
    else:
        yield value


def _lists_of_records(envelope: dict[str, Any], depth: int) -> Iterator[list[Any]]:
    """A feed has a title and items; an article may have a title and a list of related ones."""
    may_be_an_article = _is_article(envelope, "title", "summary")
    for key, value in envelope.items():
        if isinstance(value, dict):
            if depth < _DEEPEST_ENVELOPE and not _is_article(value, "text"):
                yield from _lists_of_records(value, depth + 1)
        elif (_names_records(key) and (value == [] or _is_records(value))) or (
            not may_be_an_article and _holds_articles(value)
        ):
            yield value


def _table(value: dict[str, Any]) -> list[dict[str, Any]]:
    """Records from the layouts that pandas writes, and from articles filed under their ids."""
    if {"columns", "data"} <= value.keys() and isinstance(value["data"], list) and isinstance(value["columns"], list):
        return [
            dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"] if isinstance(row, list)
        ]
    if not value or not all(isinstance(part, dict) for part in value.values()):
        return []
    if any(usual_role(key) in ("text", "summary", "title") for key in value):
        rows = dict.fromkeys(row for column in value.values() for row in column)
        is_by_column = all(row.isdigit() for row in rows) or (
            len(value) > 1 and len(set(map(tuple, value.values()))) == 1
        )
        return [{name: column.get(row) for name, column in value.items()} for row in rows] if is_by_column else []
    if all(_is_article(part, "text", "summary", "title") for part in value.values()):
        return [{"id": key} | record for key, record in value.items()]
    return []


def _is_envelope(value: Any) -> bool:
    """A page of an API's replies."""
    return (
        isinstance(value, dict)
        and not _is_article(value, "text")
        and any(_holds_articles(part) and _names_records(key) for key, part in value.items())
    )


def _is_article(value: Any, *roles: str) -> bool:
    return isinstance(value, dict) and any(
        isinstance(part, str) and usual_role(key) in roles for key, part in value.items()
    )


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _holds_articles(value: Any) -> bool:
    return isinstance(value, list) and any(_is_article(item, "text", "summary", "title") for item in value)


def _names_records(key: str) -> bool:
    return plain(key) in _LISTS_OF_RECORDS.split()
