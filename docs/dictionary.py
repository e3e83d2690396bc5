"""Prints docs/tables.md from the table declarations."""

from sentopic.core.tables import PUBLISHED, SQL_TYPES

print("""# Data dictionary

<!-- Written by `make dictionary` from core/tables.py. -->

Query these tables with `sentopic sql`, or point any engine at `STORE/tables/<table>/*.parquet`. Those files
hold every current row exactly once while `STORE/tables/_SUCCESS` exists.

A *copy* is an article whose text is exactly that of an earlier one. To leave copies out of a count, join
`documents` and keep the rows where `duplicate_of IS NULL`.""")

for table in PUBLISHED:
    key = f" Key: {', '.join(f'`{name}`' for name in table.key)}." if table.key else ""
    print(f"\n## {table.name}\n\n{table.meaning}{key}\n\n| Column | Type | Meaning |\n|---|---|---|")
    for column in table.columns:
        print(f"| `{column.name}` | {SQL_TYPES[column.type]}{', nullable' * column.nullable} | {column.meaning} |")
