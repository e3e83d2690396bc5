"""The published tables as they are handed to other tools: which of them, and with or without the articles' words."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from sentopic.core.errors import SentopicError
from sentopic.core.tables import DOCUMENTS, PUBLISHED, Column, Table

TableNames = str | Iterable[str] | None

_MAY_QUOTE = "title", "metadata"  # a headline can be the whole text, and any other field a summary or a second body


def tables_named(names: TableNames) -> list[Table]:
    """All of them for None. A string separates its names by commas."""
    if names is None:
        return list(PUBLISHED)
    wanted = set(names.replace(",", " ").split() if isinstance(names, str) else names)
    known = [table.name for table in PUBLISHED]
    if (unknown := wanted.difference(known)) or not wanted:
        problem = f"There is no table {min(unknown)!r}" if unknown else "Name at least one table"
        raise SentopicError(f"{problem}. The tables are {', '.join(known)}.")
    return [table for table in PUBLISHED if table.name in wanted]


def quoting_columns(table: Table) -> list[Column]:
    """Those that --no-text leaves null."""
    return [
        column
        for column in table.columns
        if column.is_prose or (table.name == DOCUMENTS.name and column.name in _MAY_QUOTE)
    ]


def handed_over(table: Table) -> Table:
    """It has the same columns with text and without, so that queries and views fit both."""
    quoting = quoting_columns(table)
    return replace(table, columns=tuple(replace(c, nullable=True) if c in quoting else c for c in table.columns))


def without_text(table: Table, rows: pa.Table) -> pa.Table:
    for column in quoting_columns(table):
        rows = rows.set_column(rows.column_names.index(column.name), column.name, pa.nulls(len(rows), column.type))
    return rows
