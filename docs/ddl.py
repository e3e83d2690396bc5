"""Rewrites the last part of docs/sql.md, the DDL for Athena and Trino, from the table declarations."""

import textwrap
from pathlib import Path

from sentopic.core.tables import BIGINT, BOOLEAN, DATE, DOUBLE, INTEGER, PUBLISHED, TEXT, TIMESTAMP

PAGE = Path(__file__).with_name("sql.md")
MARKER = "<!-- The rest is written by `python docs/ddl.py` from core/tables.py. -->\n"

TYPES = {BIGINT: "bigint", BOOLEAN: "boolean", DATE: "date", DOUBLE: "double", TIMESTAMP: "timestamp"}
DIALECTS = {  # the statement, the quote around a name, and the types
    "Athena": (
        "CREATE EXTERNAL TABLE {name} (\n{columns}\n) STORED AS PARQUET LOCATION '{location}';",
        "`",
        TYPES | {TEXT: "string", INTEGER: "int"},
    ),
    "Trino": (
        "CREATE TABLE {name} (\n{columns}\n) WITH (format = 'PARQUET', external_location = '{location}');",
        '"',
        TYPES | {TEXT: "varchar", INTEGER: "integer"},
    ),
}


def section(dialect: str) -> str:
    template, quote, types = DIALECTS[dialect]
    statements = []
    for table in PUBLISHED:
        columns = " ".join(f"{quote}{column.name}{quote}~{types[column.type]}," for column in table.columns)[:-1]
        wrapped = textwrap.indent(textwrap.fill(columns, 116), "  ").replace("~", " ")
        statements.append(
            template.format(name=table.name, columns=wrapped, location=f"s3://news/topics/tables/{table.name}/")
        )
    return "\n".join([f"\n<details><summary>{dialect}</summary>\n\n```sql", *statements, "```\n\n</details>\n"])


def current_page() -> str:
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "".join(map(section, DIALECTS))


if __name__ == "__main__":
    PAGE.write_text(current_page())
