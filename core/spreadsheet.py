"""Text that stays text in a spreadsheet."""

import pyarrow as pa


def inert(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def inert_rows(rows: pa.Table) -> pa.Table:
    columns = [
        pa.array(map(inert, column.to_pylist()), column.type) if pa.types.is_string(column.type) else column
        for column in rows.columns
    ]
    return pa.table(columns, schema=rows.schema)
