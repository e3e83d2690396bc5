"""SQL over Arrow tables."""

import duckdb
import pyarrow as pa

from sentopic.core.tables import Table


def query(result: Table, sql: str, **inputs: pa.Table) -> pa.Table:
    """The rows of `result`, in the order of its key."""
    # One thread: the inputs are small, and the other cores belong to other workers.
    with duckdb.connect(config={"threads": 1}) as database:
        for name, table in inputs.items():
            database.register(name, table)
        return result.conform(database.sql(sql).order(", ".join(result.key)).to_arrow_table())


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
