"""A backfill's staged articles, dealt into its slices."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

import numpy as np
from duckdb import DuckDBPyConnection

from sentopic.core.recency import DATING_COLUMNS
from sentopic.core.records.retraction import bar_forgotten
from sentopic.core.records.slices import Slicing
from sentopic.core.shards import FORGOTTEN, STAGED
from sentopic.core.tables import SOURCE_FILES
from sentopic.infra.database import connect, create_view
from sentopic.infra.manifest import StoredFile
from sentopic.infra.store import Store, to_parquet
from sentopic.tasks.base import stage_task

BACKLOG = "backlog"


@stage_task
def count_by_day(
    store: Store, articles: list[StoredFile], ledger: list[StoredFile], forgotten: list[StoredFile]
) -> dict[date, int]:
    with _sound(store, articles, ledger, forgotten) as database:
        query = f"SELECT coalesce({', '.join(DATING_COLUMNS)})::DATE, count(*) FROM sound GROUP BY 1"
        return dict(database.sql(query).fetchall())


@stage_task
def deal_articles(
    store: Store, articles: list[StoredFile], ledger: list[StoredFile], forgotten: list[StoredFile], slicing: Slicing
) -> dict[int, tuple[StoredFile, int]]:
    """By slice, a file and its number of articles."""
    with _sound(store, articles, ledger, forgotten) as database:
        rows = STAGED.conform(database.sql("FROM sound ORDER BY source_file, position").to_arrow_table())
    numbers = slicing.numbers(rows)
    parts = ((number, rows.filter(numbers == number)) for number in np.unique(numbers).tolist())
    return {number: (store.keep(BACKLOG, to_parquet(part)), len(part)) for number, part in parts}


@contextmanager
def _sound(
    store: Store, articles: Sequence[StoredFile], ledger: Sequence[StoredFile], forgotten: Sequence[StoredFile]
) -> Iterator[DuckDBPyConnection]:
    """With the view `sound`, of the articles whose files were read to the end, less the forgotten ones."""
    with connect(store) as database:
        create_view(database, "staged", STAGED, store, articles)
        create_view(database, "stored", STAGED, store, [])
        create_view(database, "forgotten", FORGOTTEN, store, forgotten)
        create_view(database, "ledger", SOURCE_FILES, store, ledger)
        bar_forgotten(database)
        database.execute("""CREATE TEMP VIEW sound AS FROM staged ANTI JOIN barred USING (record_hash)
            SEMI JOIN (FROM ledger WHERE status = 'read') USING (source_file)""")
        yield database
