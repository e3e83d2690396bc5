"""CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, product
from typing import NamedTuple

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.decoding import UNDECODED, is_decoded, lines, open_text
from sentopic.core.records.files import File
from sentopic.core.records.formats.header import ROWS_SEARCHED, Header, find_header
from sentopic.core.records.limits import MAX_RECORD_CHARACTERS, TOO_LARGE
from sentopic.core.records.record import BadRecord, Record, Records

_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 1000, 200_000
_HINT_FOR_EXCEL = re.compile(r'"?sep=.?"?\s*')


class _Row(NamedTuple):
    number: int
    cells: list[str]


class _Dialect(NamedTuple):
    separator: str
    escape: str | None  # Spark writes \" where others write ""


def read(file: File) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    with open_text(file) as text:
        rest = lines(text)
        sample = _sample(rest)
        if not (layout := _layout(sample)):
            return
        dialect, header = layout
        rows = _rows(chain(sample, rest), dialect)
        deque(islice((row for row in rows if isinstance(row, _Row)), header.rows_above_data), maxlen=0)
        for row in rows:
            if isinstance(row, BadRecord):
                yield row
            elif not _fits(row.cells, header):
                reason = f"it has {len(row.cells)} fields, and the header has {len(header.names)}"
                yield BadRecord(row.number, reason, dialect.separator.join(row.cells))
            elif not all(map(is_decoded, row.cells)):
                yield BadRecord(row.number, UNDECODED, dialect.separator.join(row.cells))
            elif [cell.strip("\ufeff ") for cell in row.cells] != header.names:  # as after `cat *.csv`
                yield Record(row.number, header.fields(row.cells))


def _sample(source: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in source:
        sample.append("\n" if not size and _HINT_FOR_EXCEL.fullmatch(line) else line)
        size += len(sample[-1].strip())
        if size >= _SAMPLE_CHARACTERS or (size and len(sample) >= _SAMPLE_LINES):
            break
    return sample


def _layout(sample: list[str]) -> tuple[_Dialect, Header] | None:
    """The dialect under which the header makes most sense, and most rows fit it."""
    whole = "".join(sample)
    escapes = [None, "\\"] if '\\"' in whole else [None]
    separators = [separator for separator in _SEPARATORS if separator in whole] or ["\t"]
    layouts = []
    for dialect in map(_Dialect._make, product(dict.fromkeys([*separators, "\t"]), escapes)):
        parsed = list(islice(_rows([*sample, "\n"], dialect), ROWS_SEARCHED))
        if rows := [row.cells for row in parsed if isinstance(row, _Row)]:
            header = find_header(rows)
            n_data = len(parsed) - header.rows_above_data
            fit = sum(_fits(row, header) for row in rows[header.rows_above_data :]) / n_data if n_data else 1
            layouts.append(((header.plausibility, len(header.names) > 1 and fit >= 0.5, fit), (dialect, header)))
    if not layouts and whole.strip(f'{_SEPARATORS} \r\n"'):
        raise UnreadableFile("it has no line that could be a header")
    return max(layouts, key=lambda layout: layout[0])[1] if layouts else None


def _fits(cells: list[str], header: Header) -> bool:
    return len(cells) >= len(header.names) and not any(cells[len(header.names) :])


def _rows(source: Iterable[str], dialect: _Dialect) -> Iterator[_Row | BadRecord]:
    """The rows that are not empty. An open quotation mark costs its own line, and gives back those it swallowed."""
    feed = _Feed(iter(source))
    separator, escape = dialect
    reader = csv.reader(feed, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True)
    while True:
        number = feed.begin_row()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            first = feed.taken[0]
            if feed.is_exhausted and feed.taken[-1][-1] not in "\r\n" and separator != "\t":
                raise UnreadableFile(f"it is cut short, inside the quotation that opens on line {number}") from error
            is_open = (len(feed.taken) > 1 or feed.is_exhausted) and separator != "\t"
            feed.give_back()
            if is_open or len(first) == MAX_RECORD_CHARACTERS:
                reason = TOO_LARGE if str(error) == TOO_LARGE else "its quotation marks do not pair up"
                yield BadRecord(number, reason, first)
                continue
            cells = first.rstrip("\r\n").split(separator)  # unquoted, as TSV often is: "We won," he said.
        if (
            separator == "\t"
            and len(feed.taken) > 1
            and {line.count("\t") for line in feed.taken} == {len(cells) - 1} != {0}
        ):
            feed.give_back()  # every line is a whole row, so the marks that seemed to join them are the text's
            cells = feed.taken[0].rstrip("\r\n").split(separator)
        if any(map(str.strip, cells)):
            yield _Row(number, cells)


class _Feed:
    """Lines for `csv.reader`, which remembers those of the current row."""

    def __init__(self, source: Iterator[str]) -> None:
        self._source, self._returned = source, deque[str]()
        self._n_before = self._size = 0
        self.taken: list[str] = []
        self.is_exhausted = False

    def begin_row(self) -> int:
        """Returns the number of its first line."""
        self._n_before += len(self.taken)
        self.taken, self._size, self.is_exhausted = [], 0, False
        return self._n_before + 1

    def give_back(self) -> None:
        """All lines of the row but its first."""
        self._returned.extendleft(self.taken[:0:-1])
        del self.taken[1:]

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._source, None)
        if line is None:
            self.is_exhausted = True
            raise StopIteration
        self.taken.append(line)
        self._size += len(line)
        if self._size >= MAX_RECORD_CHARACTERS:
            raise csv.Error(TOO_LARGE)
        return line
