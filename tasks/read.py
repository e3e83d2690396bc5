"""Source files to staged articles and rejects."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial

from sentopic.core.digest import digest
from sentopic.core.errors import UnreadableFile
from sentopic.core.records.articles import ArticleFile, ReadOptions
from sentopic.core.records.formats import BadRecord
from sentopic.core.shards import ARTICLES
from sentopic.core.tables import REJECTS, SOURCE_FILES, Table
from sentopic.infra.locations import filesystem
from sentopic.infra.manifest import StoredFile
from sentopic.infra.settings import Settings
from sentopic.infra.sources import SourceFile
from sentopic.infra.staging import Staging
from sentopic.tasks.base import stage_task

_BATCH_BYTES, _BATCH_FILES = 16 * 2**20, 500
_BUFFERED_CHARACTERS = 32_000_000


@dataclass
class ReadReceipt:
    articles: list[StoredFile] = field(default_factory=list)
    rejects: list[StoredFile] = field(default_factory=list)
    source_files: list[StoredFile] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # file -> why it could not be read

    def __add__(self, other: "ReadReceipt") -> "ReadReceipt":
        return ReadReceipt(
            self.articles + other.articles,
            self.rejects + other.rejects,
            self.source_files + other.source_files,
            self.failures | other.failures,
        )


@dataclass(frozen=True)
class Reading:
    """A file, and how it is to be read."""

    file: SourceFile
    settings: Settings
    required: tuple[str, ...] = ()  # the roles of the columns that this very run named

    @property
    def options(self) -> ReadOptions:
        settings = self.settings
        return ReadOptions(settings.language or "en", settings.date_order, settings.columns, self.required)

    @property
    def rejected_version(self) -> str:
        """A rejected file is tried again when it changes, or when the way of reading it does."""
        return digest(self.file.version, asdict(self.options))


def batches(readings: Sequence[Reading]) -> Iterator[list[Reading]]:
    """Small files share a task, since a task costs more than reading one."""
    batch: list[Reading] = []
    size = 0
    for reading in readings:
        if len(batch) == _BATCH_FILES or (batch and size + reading.file.size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(reading)
        size += reading.file.size
    if batch:
        yield batch


@stage_task
def read_files(staging: Staging, readings: list[Reading], run_id: str) -> ReadReceipt:
    articles, rejects, ledger = (_Buffer(staging, table) for table in (ARTICLES, REJECTS, SOURCE_FILES))
    failures = {}
    for reading in readings:
        file = reading.file
        reader = ArticleFile(file.address, partial(filesystem(file.address).open, file.address), reading.options)
        origin: dict[str, object] = {"run_id": run_id, "source_file": file.address}
        entry = origin | {
            "modified_at": file.modified_at,
            "settings": reading.settings.model_dump_json(exclude_none=True),
        }
        n_records = 0
        try:
            for record in reader:
                n_records += 1
                if isinstance(record, BadRecord):
                    rejects.add(origin | {"record": record.number, "reason": record.reason, "excerpt": record.content})
                else:
                    articles.add(record)
        except UnreadableFile as error:  # what it has yielded so far is dropped when the run resolves
            failures[file.address] = str(error)
            rejects.add(origin | {"reason": str(error)})
            ledger.add(entry | {"version": reading.rejected_version, "status": "rejected", "n_records": 0})
        else:
            columns = {f"{role}_column": column for role, column in reader.columns.items()}
            ledger.add(entry | columns | {"version": file.version, "status": "read", "n_records": n_records})
    return ReadReceipt(articles.close(), rejects.close(), ledger.close(), failures)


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
