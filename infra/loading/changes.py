"""Making a table hold given rows, by writing only those that differ."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.digest import digest
from sentopic.core.tables import PUBLISHED, TEXT, Column, Table
from sentopic.infra.loading.target import Target, listed, quoted

_STAGE, _SCOPE = "sentopic_stage", "sentopic_scope"
_LONGEST_KEY = 2000  # bytes; PostgreSQL refuses an index entry of over 2,704
_CHARACTERS_KEPT = 400
_INDEXED = {name for table in PUBLISHED for index in (table.key, *table.indexes) for name in index}


@dataclass(frozen=True)
class Changes:
    added: int = 0
    changed: int = 0
    removed: int = 0

    def __bool__(self) -> bool:
        return any((self.added, self.changed, self.removed))


def unit_of(table: Table) -> Column:
    """The rows that share a value of this column always lie in one file: those of an article, a day or a run."""
    name = "doc_id" if "doc_id" in table.key else (table.key or table.schema.names)[0]
    return next(column for column in table.columns if column.name == name)


def indexable(rows: pa.Table) -> pa.Table:
    """With overlong keys shortened. They stay distinct, and are shortened alike in every table, so joins hold."""
    for number, field in enumerate(rows.schema):
        if field.type == TEXT and field.name in _INDEXED:
            longest = pc.max(pc.binary_length(rows[number])).as_py() or 0
            if longest > _LONGEST_KEY:
                rows = rows.set_column(number, field, pa.array(map(_shortened, rows[number].to_pylist()), TEXT))
    return rows


def _shortened(key: str | None) -> str | None:
    return f"{key[:_CHARACTERS_KEPT]}…{digest(key)}" if key and len(key.encode()) > _LONGEST_KEY else key


def append(target: Target, table: Table, parts: Iterable[pa.Table]) -> Changes:
    n_rows = 0
    for rows in parts:
        target.copy(target.name_of(table), rows)
        n_rows += len(rows)
    return Changes(added=n_rows)


def reconcile(target: Target, table: Table, parts: Iterable[pa.Table], units: Sequence[str] | None) -> Changes:
    """`parts` take the place of the rows of `units`, or of all rows for None."""
    with ExitStack() as stack:
        stack.enter_context(target.staged(_STAGE, table.columns, parts))
        is_due = "true"
        if units is not None:
            unit = unit_of(table)
            scope = pa.table({unit.name: pa.array(units, TEXT).cast(unit.type)})
            stack.enter_context(target.staged(_SCOPE, [unit], [scope]))
            is_due = f"held.{quoted(unit.name)} IN (SELECT * FROM {_SCOPE})"
        return (_by_key if table.key else _by_count)(target, table, is_due)


def _by_key(target: Target, table: Table, is_due: str) -> Changes:
    name, columns = target.name_of(table), listed(table.schema.names)
    values = [quoted(column) for column in table.schema.names if column not in table.key]
    is_same_row = " AND ".join(f"held.{column} = staged.{column}" for column in map(quoted, table.key))
    differs = " OR ".join(f"held.{column} IS DISTINCT FROM staged.{column}" for column in values)
    removed = target.execute(f"""
        DELETE FROM {name} AS held WHERE {is_due} AND NOT EXISTS (SELECT 1 FROM {_STAGE} AS staged WHERE {is_same_row})
    """)
    changed = values and target.execute(f"""
        UPDATE {name} AS held SET {", ".join(f"{column} = staged.{column}" for column in values)}
        FROM {_STAGE} AS staged WHERE {is_same_row} AND ({differs})
    """)
    added = target.execute(f"""
        INSERT INTO {name} ({columns}) SELECT {columns} FROM {_STAGE} AS staged
        WHERE NOT EXISTS (SELECT 1 FROM {name} AS held WHERE {is_same_row})
    """)
    return Changes(added, changed or 0, removed)


def _by_count(target: Target, table: Table, is_due: str) -> Changes:
    """Without a key, a row may occur several times. It ends up as often as it is staged."""
    name, columns, row_id = target.name_of(table), listed(table.schema.names), target.ROW_ID
    removed = target.execute(f"""
        DELETE FROM {name} WHERE {row_id} IN (
            SELECT id FROM (
                SELECT id, row_number() OVER (equal ORDER BY id NULLS LAST) AS nth,
                    count(*) OVER equal - count(id) OVER equal AS n_staged
                FROM (
                    SELECT {row_id} AS id, {columns} FROM {name} AS held WHERE {is_due}
                    UNION ALL SELECT NULL, {columns} FROM {_STAGE}
                ) AS together WINDOW equal AS (PARTITION BY {columns})
            ) AS numbered WHERE nth > n_staged
        )
    """)
    added = target.execute(f"""
        INSERT INTO {name} ({columns})
        SELECT {columns} FROM {_STAGE} EXCEPT ALL SELECT {columns} FROM {name} AS held WHERE {is_due}
    """)
    return Changes(added, 0, removed)
