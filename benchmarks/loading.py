"""`sentopic load` against a bare COPY of the same rows into the same indexed tables, and after a night."""

import shutil
import statistics
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import duckdb
import psycopg
import pyarrow.csv as csv
import pyarrow.parquet as pq

import sentopic
from sentopic.core.handover import handed_over
from sentopic.core.tables import PUBLISHED
from sentopic.infra.loading import is_file
from sentopic.infra.loading.loader import opened

from corpora import read_corpus
from rehearsal import rehearsal
from trials import argument_parser, print_header, print_row

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
import postgres

NIGHT = 500


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--stores", type=Path, help="where to keep the two stores, for the next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, postgres.server(Path(scratch), is_durable=True) as new_database:
        before, after = (Path(options.stores or scratch, name) for name in ("before", "after"))
        if not after.exists():
            articles = read_corpus(options.data, "reuters")
            with rehearsal(options.cache) as stage:
                stage.night(before, articles[:-NIGHT])
                stage.night(shutil.copytree(before, after), articles[-NIGHT:])

        n_rows = sentopic.export(before, rows := Path(scratch, "rows"))
        for file in list(rows.iterdir()):
            csv.write_csv(pq.read_table(file), file.with_suffix(".csv"), csv.WriteOptions(include_header=False))
        print(f"{sum(n_rows.values()):,} rows, and a night of {NIGHT} articles. Median seconds of {options.repeats}.\n")
        print_header("Target", "Bare COPY", "First load", "Ratio", "After the night", "Rows written", "Nothing new")
        for name, new in {"PostgreSQL": new_database, "DuckDB": lambda: f"{scratch}/{uuid.uuid4()}.duckdb"}.items():
            print_row(name, *measure(new, rows, before, after, options.repeats))


def measure(new_target: Callable[[], str], rows: Path, before: Path, after: Path, repeats: int) -> list[str]:
    seconds = defaultdict(list)

    def timed(name: str, function: Callable, *arguments: object):
        start = time.perf_counter()
        result = function(*arguments)
        seconds[name].append(time.perf_counter() - start)
        return result

    for _ in range(repeats):  # in turns
        timed("bare", bare_copy, with_empty_tables(new_target()), rows)
        timed("first", sentopic.load, before, target := new_target())
        night = timed("night", sentopic.load, after, target)
        timed("idle", sentopic.load, after, target)
    bare, first, second, idle = map(statistics.median, seconds.values())
    n_written = sum(table.added + table.changed + table.removed for table in night.tables.values())
    return [*(f"{figure:.2f}" for figure in (bare, first, first / bare, second)), f"{n_written:,}", f"{idle:.2f}"]


def with_empty_tables(target: str) -> str:
    with opened(target, None) as database:
        database.start_writing()
        for table in map(handed_over, PUBLISHED):
            database.create(table)
            for columns in table.indexes:
                database.index(table, columns)
    return target


def bare_copy(target: str, rows: Path) -> None:
    """In one transaction, from files that are ready: CSV for PostgreSQL, and Parquet for DuckDB."""
    if is_file(target):
        copies = (f"COPY {table.name} FROM '{rows / table.name}.parquet'" for table in PUBLISHED)
        with duckdb.connect(target) as database:
            database.execute("; ".join(["BEGIN", *copies, "COMMIT"]))
        return
    with psycopg.connect(target) as connection:
        for table in PUBLISHED:
            with connection.cursor().copy(f"COPY {table.name} FROM STDIN (FORMAT csv)") as copy:
                copy.write((rows / f"{table.name}.csv").read_bytes())


if __name__ == "__main__":
    main()
