"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import openpyxl
from openpyxl.utils.escape import unescape

from sentopic.core.records.columns import SHORTEST_PROSE
from sentopic.core.records.files import File
from sentopic.core.records.formats.header import ROWS_SEARCHED, Header, find_header
from sentopic.core.records.record import Record, Records


class _Table(NamedTuple):
    header: Header
    rows: Iterator[tuple[int, list[Any]]]
    has_articles: bool


def read(file: File) -> Records:
    with file.open_seekable() as stream:
        with zipfile.ZipFile(stream) as packed:
            file.require_modest(sum(entry.file_size for entry in packed.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no text
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        tables = [table for sheet in workbook.worksheets if sheet.sheet_state == "visible" and (table := _table(sheet))]
        # Beside sheets of articles, the others are notes and sums.
        for header, rows, _ in [table for table in tables if table.has_articles] or tables:
            for number, cells in rows:
                padded = chain(cells, [""] * len(header.names))
                beyond = {f"column_{place}": cell for place, cell in enumerate(cells, 1) if place > len(header.names)}
                yield Record(
                    number, header.fields(list(padded)) | {name: cell for name, cell in beyond.items() if cell != ""}
                )


def _table(sheet: Any) -> _Table | None:
    sheet.reset_dimensions()  # some programs state a size that would leave rows out
    numbered = ((number, [_value(cell) for cell in row]) for number, row in enumerate(sheet.iter_rows(), start=1))
    rows = ((number, cells) for number, cells in numbered if any(str(cell).strip() for cell in cells))
    if not (first := list(islice(rows, ROWS_SEARCHED))):
        return None
    header = find_header([[str(cell) for cell in cells] for _, cells in first])
    data = first[header.rows_above_data :]
    n_with_prose = sum(any(len(str(cell)) >= SHORTEST_PROSE for cell in cells) for _, cells in data)
    is_named = bool(header.roles & {"text", "title"}) or {"summary"} < header.roles
    return _Table(header, chain(data, rows), is_named or 2 * n_with_prose > max(len(data), 2))


def _value(cell: Any) -> Any:
    if cell.value is None or cell.data_type == "e":  # such as #N/A
        return ""
    if isinstance(cell.value, str):
        return unescape(cell.value)
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):  # 7, shown as 007
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
