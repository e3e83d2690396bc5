"""The rows that `load` and `export` take from a snapshot, a file at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from sentopic.core.digest import digest
from sentopic.core.handover import handed_over, quoting_columns, without_text
from sentopic.core.tables import DOCUMENTS, Table
from sentopic.infra.manifest import StoredFile
from sentopic.infra.snapshot import Snapshot


@dataclass(frozen=True)
class Cut:
    since: date | None = None
    with_text: bool = True


@dataclass(frozen=True)
class Part:
    """What a cut takes from one file."""

    table: Table
    file: StoredFile
    cut: Cut  # only as far as it bears on this table
    documents: StoredFile | None = None  # those of its shard, if their dates decide

    @property
    def name(self) -> str:
        """Equal names mean equal rows, in whichever store."""
        files = [file.model_dump() for file in (self.file, self.documents) if file]
        return digest(files, str(self.cut.since), self.cut.with_text)


class Extract:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot.current
        self._recent: dict[StoredFile, dict[date, pa.Array]] = {}

    def parts(self, table: Table, cut: Cut) -> list[Part]:
        """`since` cuts the tables of articles and of days. The others describe the whole archive."""
        manifest, since = self._snapshot.manifest, cut.since
        with_text = cut.with_text or not quoting_columns(table)
        if files := manifest.tables.get(table.name):
            return [Part(table, file, Cut(since if "day" in table.key else None, with_text)) for file in files]
        return [
            Part(table, shard.files[table.name], Cut(since, with_text), shard.files[DOCUMENTS.name] if since else None)
            for shard in manifest.shards
            if table.name in shard.files and shard.latest.may_reach(since)
        ]

    def rows(self, parts: Sequence[Part]) -> Iterator[pa.Table]:
        """Of each in turn. The next is fetched while the caller writes the last."""
        with ThreadPoolExecutor(1) as reader:
            ahead = [reader.submit(self._read, part) for part in parts[:1]]
            for part in parts[1:]:
                ahead.append(reader.submit(self._read, part))
                yield ahead.pop(0).result()
            yield from (last.result() for last in ahead)

    def _read(self, part: Part) -> pa.Table:
        rows = self._snapshot.store.read(part.file)
        if since := part.cut.since:
            is_due = (
                pc.field("doc_id").isin(self._ids(part.documents, since))
                if part.documents
                else pc.field("day") >= since
            )
            rows = rows.filter(is_due)
        return handed_over(part.table).conform(rows if part.cut.with_text else without_text(part.table, rows))

    def _ids(self, documents: StoredFile, since: date) -> pa.Array:
        known = self._recent.setdefault(documents, {})
        if since not in known:
            dated = self._snapshot.store.read(documents, ["doc_id", "published_at"])
            known[since] = dated.filter(pc.field("published_at").cast(pa.date32()) >= since)["doc_id"].combine_chunks()
        return known[since]
