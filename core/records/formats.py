"""Streaming readers: the bytes of one file to numbered records."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import IO, Any, NamedTuple, cast

import pyarrow as pa
import pyarrow.parquet as pq

from sentopic.core.errors import UnreadableFile

MAX_RECORD_BYTES = 16_000_000  # a text at the limit on characters fits, however it is escaped
_UNNAMED = "unnamed_column"


class Record(NamedTuple):
    number: int
    fields: dict[str, Any]


class BadRecord(NamedTuple):
    number: int
    reason: str
    content: str


Records = Iterator[Record | BadRecord]


def read_records(name: str, stream: IO[bytes]) -> Records:
    """The records of the file called `name`. Failures of the storage itself pass through as OSError."""
    reader = _READERS.get(_extension(name))
    if reader is None:
        raise UnreadableFile(f"its name ends in none of {EXTENSIONS}")
    if name.lower().endswith(".gz"):
        stream = cast(IO[bytes], gzip.GzipFile(fileobj=stream))
    try:
        yield from reader(stream)
    except (gzip.BadGzipFile, zlib.error, EOFError, OverflowError, pa.ArrowException) as error:
        raise UnreadableFile(f"it is damaged or cut short ({error})") from error
    except UnicodeDecodeError as error:
        raise UnreadableFile("it is not UTF-8 text; save it as UTF-8") from error


def is_readable(name: str) -> bool:
    return _extension(name) in _READERS


def _extension(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def _lines(stream: IO[bytes], errors: str = "strict") -> Iterator[str]:
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors=errors, newline="")
    while line := text.readline(MAX_RECORD_BYTES):
        if len(line) == MAX_RECORD_BYTES:
            raise UnreadableFile(f"it has a line of over {MAX_RECORD_BYTES:,} characters")
        yield line


def _read_json_lines(stream: IO[bytes]) -> Records:
    # Bad bytes are carried as far as their own line, so that they cost one record and not the file.
    for number, line in enumerate(_lines(stream, errors="surrogateescape"), start=1):
        if line.isspace():
            continue
        try:
            line.encode()
            fields = json.loads(line, parse_constant=lambda _: None)  # Python and pandas write NaN for null
        except UnicodeEncodeError:
            yield BadRecord(number, "not UTF-8 text", line)
        except (ValueError, RecursionError):
            yield BadRecord(number, "not valid JSON", line)
        else:
            is_object = isinstance(fields, dict)
            yield Record(number, fields) if is_object else BadRecord(number, "not a JSON object", line)


def _read_csv(stream: IO[bytes]) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = _lines(stream)
    opening = []
    for line in lines:
        opening.append(line)
        if line.strip():
            break
    separator = max(",;\t|", key="".join(opening).count)
    if opening and opening[-1].strip("\r\n") == f"sep={separator}":  # a hint for Excel, and not the header
        opening[-1] = "\n"
    rows = csv.reader(
        (latest := line for line in chain(opening, lines)), delimiter=separator, skipinitialspace=True, strict=True
    )
    header: list[str] = []
    while True:
        number = rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            # An open quotation mark swallows the lines after it, so no later record could be trusted.
            if not header or rows.line_num > number:
                raise UnreadableFile(f"the quotation marks from line {number} on do not pair up") from error
            row = latest.rstrip("\r\n").split(separator)  # unquoted, as TSV often is: "We won," he said.
        if not any(map(str.strip, row)):
            continue
        if not header:
            header = _column_names(row)
        elif len(row) < len(header) or any(row[len(header) :]):
            reason = f"it has {len(row)} fields, and the header has {len(header)}"
            yield BadRecord(number, reason, separator.join(row))
        else:
            cells = zip(header, row, strict=False)
            yield Record(number, {name: cell for name, cell in cells if cell or not name.startswith(_UNNAMED)})


def _column_names(cells: list[str]) -> list[str]:
    """With blanks and repeats numbered, so that no column hides another."""
    header = [cell.strip() for cell in cells]
    return [
        name if name and name not in header[:position] else f"{name or _UNNAMED}_{position + 1}"
        for position, name in enumerate(header)
    ]


def _read_parquet(stream: IO[bytes]) -> Records:
    if isinstance(stream, gzip.GzipFile):  # Parquet is read from its end, and gzip cannot seek cheaply
        stream = io.BytesIO(stream.read())
    try:
        batches = pq.ParquetFile(stream).iter_batches(batch_size=1024)
        rows = chain.from_iterable(batch.to_pylist() for batch in batches)
        yield from (Record(number, row) for number, row in enumerate(rows, start=1))
    except OSError as error:
        if type(error) is not OSError or error.errno is not None:
            raise
        raise pa.ArrowInvalid(str(error)) from error  # Arrow reports a corrupt page as a bare OSError


_READERS: dict[str, Callable[[IO[bytes]], Records]] = {
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".parquet": _read_parquet,
}
EXTENSIONS = ", ".join(_READERS) + " (each with or without .gz)"
