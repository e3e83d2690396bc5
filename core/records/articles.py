"""One file's records to clean articles and rejects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.article import Article, Entry, entry_of, to_article
from sentopic.core.records.columns import Columns
from sentopic.core.records.dates import DateOrder, settle_order
from sentopic.core.records.files import File
from sentopic.core.records.formats import has_columns, read_records
from sentopic.core.records.record import BadRecord
from sentopic.core.text.codes import AUTO
from sentopic.core.text.language import Languages

_WINDOW_RECORDS, _WINDOW_CHARACTERS = 1000, 4_000_000  # what is seen before columns and languages are judged
_RECORDS_TO_GIVE_UP = 10_000


@dataclass(frozen=True)
class ReadOptions:
    language: str = AUTO
    date_order: DateOrder | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> column, used where a file has it
    required: tuple[str, ...] = ()  # the roles whose column every file must have


class ArticleFile:
    """Iterates over a file's articles and bad records, or raises `UnreadableFile` part of the way."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file = file
        self._options = options if has_columns(file.address) else replace(options, columns={}, required=())
        self._columns = Columns(self._options.columns, self._options.required)

    @property
    def columns(self) -> dict[str, str]:
        """Role -> column, over the records read so far."""
        return self._columns.taken

    def __iter__(self) -> Iterator[Article | BadRecord]:
        languages, date_order = Languages(self._options.language), cache(self._settle_date_order)
        n_records, has_entries, first = 0, False, None
        for window in self._windows():
            entries = [entry.fields for entry in window if isinstance(entry, Entry)]
            self._columns.learn(entries)
            n_records, has_entries, first = n_records + len(window), has_entries or bool(entries), first or window[0]
            if n_records >= _RECORDS_TO_GIVE_UP:
                self._require_sense(first, has_entries, "text")
            results = [
                to_article(entry, self._file.address, self._columns, date_order) if isinstance(entry, Entry) else entry
                for entry in window
            ]
            articles = [result for result in results if isinstance(result, dict)]
            for article, language in zip(articles, languages.identify([a["text"] for a in articles]), strict=True):
                article["language"] = language
            yield from (result.excerpted() if isinstance(result, BadRecord) else result for result in results)
        self._require_sense(first, has_entries, "text", *self._options.required)

    def _require_sense(self, first: Entry | BadRecord | None, has_entries: bool, *roles: str) -> None:
        if not has_columns(self._file.address):
            return
        if isinstance(first, BadRecord) and not has_entries:
            raise UnreadableFile(f"none of its records can be read (number {first.number}: {first.reason})")
        self._columns.require(*roles)

    def _windows(self) -> Iterator[list[Entry | BadRecord]]:
        window: list[Entry | BadRecord] = []
        size = total = 0
        partitions = self._file.partitions
        for record in read_records(self._file):
            entry = record if isinstance(record, BadRecord) else entry_of(record, partitions)
            window.append(entry)
            size += len(entry.as_read if isinstance(entry, Entry) else entry.content)
            if len(window) == _WINDOW_RECORDS or size >= _WINDOW_CHARACTERS:
                # Parquet and Excel can store one long text once, and repeat it in every row.
                self._file.require_modest(total := total + size)
                yield window
                window, size = [], 0
        if window:
            yield window

    def _settle_date_order(self) -> DateOrder:
        records = (entry.fields for window in self._windows() for entry in window if isinstance(entry, Entry))
        dates = (fields[path] for fields in records for path in self._columns.filled(fields, "date"))
        return settle_order(dates, otherwise=self._options.date_order)
