"""The labels that a user's articles have, in a column or a field of their metadata."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from duckdb import DuckDBPyConnection

from sentopic.core.analysis.selection import Fields, Selection
from sentopic.core.errors import SentopicError
from sentopic.core.evaluation.agreement import FOLDS
from sentopic.infra.selection import articles_for, for_questions
from sentopic.infra.snapshot import Snapshot

_MOST_LABELS = 1000


def require_labels(snapshot: Snapshot, column: str) -> None:
    with _labels(snapshot, column) as database:
        query = (
            f"SELECT count(*), count(*) FILTER (n >= {FOLDS}) FROM (SELECT count(*) AS n FROM labels GROUP BY label)"
        )
        [(n_labels, n_common)] = database.sql(query).fetchall()
    if n_common < 2 or n_labels > _MOST_LABELS:
        raise SentopicError(
            f"{column!r} has {n_labels:,} different values, of which {n_common:,} are those of {FOLDS} articles or "
            f"more. A column of labels has at least 2 such values, and at most {_MOST_LABELS:,} in all."
        )


def labels_of(snapshot: Snapshot, column: str, doc_ids: pa.ChunkedArray) -> dict[str, str]:
    """For those that have one."""
    with _labels(snapshot, column) as database:
        database.register("wanted", pa.table({"doc_id": doc_ids}))
        return dict(database.sql("FROM labels SEMI JOIN wanted USING (doc_id)").fetchall())


@contextmanager
def _labels(snapshot: Snapshot, column: str) -> Iterator[DuckDBPyConnection]:
    """DuckDB with the view `labels`. Of a list, the first value counts."""
    with articles_for(for_questions(snapshot), Selection.of(None, None, None)) as database:
        database.execute(f"""
            CREATE VIEW labels AS SELECT doc_id, trim(({Fields(database).values(column)})[1]) AS label
            FROM articles WHERE label != '' AND duplicate_of IS NULL
        """)
        yield database
