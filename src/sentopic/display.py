"""Tables on standard output. Article text stays text: never a formula, markup or terminal command."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa

from sentopic.core.errors import SentopicError
from sentopic.core.json_values import to_json
from sentopic.core.spreadsheet import inert

_MOST_TABLE_ROWS = 1000
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(_CONTROLS.sub(" ", line) for line in lines))


def print_topics(topics: pa.Table) -> None:
    print_table(pa.Table.from_pylist([
        {
            "topic": topic["topic_id"],
            "label": topic["label"] + f" ({topic['status']})" * (topic["status"] != "active"),
            "sentences": topic["n_sentences"],
            "articles": topic["n_documents"],
            "top words": topic["top_words"],
        }
        for topic in topics.to_pylist()
        if topic["status"] != "retired"
    ]))  # fmt: skip


def print_runs(runs: list[dict[str, Any]]) -> None:
    print_table(pa.Table.from_pylist([
        {
            "run": run["run_id"],
            "finished (UTC)": f"{run['finished_at']:%Y-%m-%d %H:%M}",
            "action": run["action"],
            "added": run["n_documents_added"],
            "removed": run["n_documents_removed"],
            "rejects": run["n_rejects"],
            "model": run["model_version"],
        }
        for run in runs
    ]))  # fmt: skip


def print_table(table: pa.Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    layout = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for field in table.schema:
        is_number = (
            pa.types.is_integer(field.type) or pa.types.is_floating(field.type) or pa.types.is_decimal(field.type)
        )
        layout.add_column(Text(_cell(field.name)), justify="right" if is_number else "left", overflow="fold")
    for row in _rows(table[:_MOST_TABLE_ROWS]):
        layout.add_row(*(Text(_cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as captured:
        console.print(layout)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if len(table) > _MOST_TABLE_ROWS:
        note = f"These are {_MOST_TABLE_ROWS:,} of {len(table):,} rows. --format csv or json gives them all."
        print(note, file=sys.stderr)


def print_csv(table: pa.Table) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow(map(inert, table.column_names))
    writer.writerows(map(inert, row) for row in _rows(table))


def print_json(table: pa.Table) -> None:
    if len(set(table.column_names)) < table.num_columns:
        raise SentopicError("Two columns of the result have the same name. Rename one with AS.")
    sys.stdout.write("[")
    for number, row in enumerate(_rows(table)):
        sys.stdout.write((",\n " if number else "") + to_json(dict(zip(table.column_names, row, strict=True))))
    sys.stdout.write("]\n")


PRINTERS: dict[str, Callable[[pa.Table], None]] = {"table": print_table, "csv": print_csv, "json": print_json}


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(max_chunksize=10_000):
        try:
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
        except OverflowError as error:
            raise SentopicError("A date in the result lies outside the years 1 to 9999. Cast it to text.") from error


def _cell(value: object) -> str:
    if isinstance(value, float):
        value = round(value, 4) if abs(value) >= 0.01 else float(f"{value:.3g}")
    return "" if value is None else _CONTROLS.sub(" ", str(value))
