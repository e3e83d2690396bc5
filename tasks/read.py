"""Source files to staged articles and rejects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from sentopic.core.errors import StorageFailure
from sentopic.core.records.archive import Outcome, read_source
from sentopic.core.records.files import File
from sentopic.core.records.record import BadRecord
from sentopic.core.shards import STAGED
from sentopic.core.tables import REJECTS, SOURCE_FILES, Table
from sentopic.infra.fetching import fetched
from sentopic.infra.ledger import Reading
from sentopic.infra.locations import Outage
from sentopic.infra.manifest import StoredFile
from sentopic.infra.staging import Staging
from sentopic.tasks.base import stage_task

_BATCH_BYTES, _BATCH_FILES = 16 * 2**20, 2000
_BUFFERED_CHARACTERS = 32_000_000


@dataclass
class ReadReceipt:
    articles: list[StoredFile] = field(default_factory=list)
    rejects: list[StoredFile] = field(default_factory=list)
    source_files: list[StoredFile] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # each names a file, and why it could not be read
    languages: dict[str, int] = field(default_factory=dict)  # articles, where they show one
    text_columns: dict[str, int] = field(default_factory=dict)  # files
    is_vetted: bool = False  # whether `articles` are known to come from sound files, as those of a backfill are

    def __add__(self, other: "ReadReceipt") -> "ReadReceipt":
        return ReadReceipt(
            self.articles + other.articles,
            self.rejects + other.rejects,
            self.source_files + other.source_files,
            self.failures + other.failures,
            dict(Counter(self.languages) + Counter(other.languages)),
            dict(Counter(self.text_columns) + Counter(other.text_columns)),
        )


class Batch:
    """No list, because Prefect would search one item by item, which takes longer than reading small files."""

    def __init__(self, readings: list[Reading]) -> None:
        self.readings = readings


def batches(readings: Sequence[Reading]) -> Iterator[Batch]:
    """Small files share a task, since a task costs more than reading one."""
    batch: list[Reading] = []
    size = 0
    for reading in readings:
        if len(batch) == _BATCH_FILES or (batch and size + reading.file.size > _BATCH_BYTES):
            yield Batch(batch)
            batch, size = [], 0
        batch.append(reading)
        size += reading.file.size
    if batch:
        yield Batch(batch)


@stage_task
def read_files(staging: Staging, batch: Batch, run_id: str) -> ReadReceipt:
    reader = _Reader(staging, run_id)
    with closing(fetched([reading.file for reading in batch.readings])) as files:
        for reading, file in zip(batch.readings, files, strict=True):
            reader.read(reading, file)
    return reader.close()


class _Reader:
    """A file's rows count only once `source_files` says that it was read, so those of a failed one can be left."""

    def __init__(self, staging: Staging, run_id: str) -> None:
        self._run_id = run_id
        self._articles, self._rejects, self._ledger = (_Buffer(staging, t) for t in (STAGED, REJECTS, SOURCE_FILES))
        self._failures: list[str] = []
        self._languages: Counter[str] = Counter()
        self._text_columns: Counter[str] = Counter()

    def read(self, reading: Reading, file: File) -> None:
        n_records, languages, is_whole = 0, Counter[str](), True
        try:
            for address, found in read_source(file, reading.options):
                origin: dict[str, object] = {"run_id": self._run_id, "source_file": address}
                if isinstance(found, Outcome):
                    if found.problem:
                        self._failures.append(f"{address}: {found.problem}")
                        self._rejects.add(origin | {"reason": found.problem})
                    else:
                        self._languages += languages
                        self._text_columns.update(filter(None, [found.columns.get("text")]))
                    is_whole &= not found.problem
                    is_read = is_whole if address == file.address else not found.problem
                    self._ledger.add(origin | reading.entry(found.columns, n_records, is_read))
                    n_records, languages = 0, Counter()
                    continue
                n_records += 1
                if isinstance(found, BadRecord):
                    self._rejects.add(
                        origin | {"record": found.number, "reason": found.reason, "excerpt": found.content}
                    )
                else:
                    self._articles.add(found | {"file_time": reading.file.modified_at, "position": n_records})
                    languages.update(filter(None, [found["language"]]))
        except StorageFailure as failure:
            if isinstance(failure.__cause__, Outage):  # going on would wait out a time-out for every file
                raise failure.__cause__ from None
            self._failures.append(f"{file.address}: its storage failed ({failure}). The next run tries again")

    def close(self) -> ReadReceipt:
        files = self._articles.close(), self._rejects.close(), self._ledger.close()
        return ReadReceipt(*files, self._failures, dict(self._languages), dict(self._text_columns))


class _Buffer:
    """Rows on their way to staged files of bounded size."""

    def __init__(self, staging: Staging, table: Table) -> None:
        self._staging, self._table = staging, table
        self._rows: list[dict[str, object]] = []
        self._characters = 0
        self._files: list[StoredFile] = []

    def add(self, row: dict[str, object]) -> None:
        self._rows.append(row)
        self._characters += sum(len(value) + 50 for value in row.values() if isinstance(value, str))
        if self._characters >= _BUFFERED_CHARACTERS:
            self._flush()

    def close(self) -> list[StoredFile]:
        if self._rows:
            self._flush()
        return self._files

    def _flush(self) -> None:
        self._files.append(self._staging.put(self._table.from_rows(self._rows)))
        self._rows, self._characters = [], 0
