"""A store's tables as one Parquet or CSV file each."""

import codecs
import tempfile
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from sentopic.core.analysis.period import Day, day_of
from sentopic.core.errors import SentopicError
from sentopic.core.handover import TableNames, handed_over, tables_named
from sentopic.core.spreadsheet import inert_rows
from sentopic.infra.extract import Cut, Extract
from sentopic.infra.locations import absolute, filesystem, is_s3, reaching
from sentopic.infra.snapshot import Snapshot, from_last_run
from sentopic.infra.store import FOLDERS, Store


def export(
    store: str | PathLike[str],
    folder: str | PathLike[str],
    *,
    format: str = "parquet",
    tables: TableNames = None,
    since: Day = None,
    text: bool = True,
    replace: bool = False,
) -> dict[str, int]:
    """What `sentopic export` does. Returns the rows in each file, by its address. `text=False` is its --no-text."""
    if format not in _WRITERS:
        raise SentopicError(f"The format is {' or '.join(_WRITERS)}, not {format!r}.")
    cut, folder = Cut(day_of(since), text), absolute(folder)
    wanted = {f"{table.name}.{format}": table for table in tables_named(tables)}
    if any(f"{folder}/".startswith(Store(store).address(f"{own}/")) for own in FOLDERS):
        raise SentopicError(f"{folder} belongs to the store. Export to another folder.")
    if not replace:
        _require_free(folder, wanted)

    def write(snapshot: Snapshot) -> dict[str, int]:
        extract, counts = Extract(snapshot), {}
        with _drafts(folder) as drafts:  # so that a failure leaves no file cut short, and no mix of two runs
            for name, table in wanted.items():
                rows = extract.rows(extract.parts(table, cut))
                counts[f"{folder}/{name}"] = _WRITERS[format](Path(drafts, name), handed_over(table).schema, rows)
            for name in wanted:
                _deliver(Path(drafts, name), f"{folder}/{name}")
        return counts

    return from_last_run(store, write)


def _require_free(folder: str, names: Iterable[str]) -> None:
    for name in names:
        if filesystem(folder).isfile(f"{folder}/{name}"):
            raise SentopicError(f"{folder}/{name} exists. Export to another folder, or add --replace.")


def _drafts(folder: str) -> tempfile.TemporaryDirectory[str]:
    if is_s3(folder):
        return tempfile.TemporaryDirectory(prefix="sentopic-")
    if Path(folder).is_file():
        raise SentopicError(f"{folder} is a file. Give a folder, which will get a file for each table.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".sentopic-", dir=folder)


def _deliver(draft: Path, address: str) -> None:
    if is_s3(address):
        with reaching(address):
            filesystem(address).put_file(str(draft), address)
    else:
        draft.replace(address)


def _write_parquet(path: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> int:
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        return _pour(parts, writer.write_table)


def _write_csv(path: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> int:
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel takes the file for a legacy encoding
        with csv.CSVWriter(file, schema, write_options=csv.WriteOptions(quoting_header="none")) as writer:
            return _pour(map(inert_rows, parts), writer.write_table)


def _pour(parts: Iterable[pa.Table], write: Callable[[pa.Table], None]) -> int:
    n_rows = 0
    for rows in filter(len, parts):
        write(rows)
        n_rows += len(rows)
    return n_rows


_WRITERS = {"parquet": _write_parquet, "csv": _write_csv}
