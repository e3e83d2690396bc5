"""JSON and JSON Lines: records on lines, in an array, alone, or under a key of an API's reply."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.decoding import UNDECODED, decoded, is_decoded, lines, open_text
from sentopic.core.records.files import File, ending
from sentopic.core.records.formats.json_cursor import DECODER, Cursor, Unparsed
from sentopic.core.records.formats.json_shapes import (
    DEEPEST_ENVELOPE,
    has_text,
    holds_articles,
    names_records,
    records_in,
    table_in,
)
from sentopic.core.records.limits import MAX_RECORD_CHARACTERS, TOO_DEEP, TOO_LARGE
from sentopic.core.records.record import BadRecord, Record, Records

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
        first = opening[0].rstrip()
        return first != "{" and not (first.startswith("[") and first.endswith(("[", "{", "},")))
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
                    values = records_in(DECODER.decode(content))
                except (ValueError, RecursionError) as error:
                    yield BadRecord(number, TOO_DEEP if isinstance(error, RecursionError) else "not valid JSON", line)
                else:
                    yield from (_record(number, value) for value in values)


def _record(number: int, value: Any) -> Record | BadRecord:
    if isinstance(value, Unparsed):
        return BadRecord(number, value.reason, value.opening)
    return Record(number, value) if isinstance(value, dict) else BadRecord(number, "not a JSON object", repr(value))


def _values(cursor: Cursor) -> Iterator[Any]:
    """The records of the next value. One that cannot be held or parsed whole is taken part by part."""
    if cursor.peek() == "[":
        for _ in cursor.items():
            value = cursor.value()
            yield from [{"text": value}] if isinstance(value, str) else records_in(value)
    elif cursor.peek() != "{":
        raise UnreadableFile("it holds neither a JSON array nor a JSON object")
    elif (whole := cursor.try_value()) is not None:
        yield from table_in(whole) or records_in(whole)
    else:
        yield from _values_by_key(cursor)


def _values_by_key(cursor: Cursor, depth: int = 0) -> Iterator[Any]:
    n_found = 0
    for key in cursor.keys():  # noqa: SIM118
        if names_records(key) and cursor.peek() == "[":
            values = _values(cursor)
        elif cursor.peek() == "{" and depth < DEEPEST_ENVELOPE and (names_records(key) or key == "response"):
            values = _values_by_key(cursor, depth + 1)
        else:
            value = cursor.value()
            values = iter(value if holds_articles(value) else [value] if has_text(value) else [])
        for value in values:
            n_found += 1
            yield value
    if not n_found and not depth:
        raise UnreadableFile(f"it is not valid JSON, or is one record of over {MAX_RECORD_CHARACTERS:,} characters")
