"""How a store stands, from its manifest and two small tables. It needs neither Prefect nor Dask."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from os import PathLike
from typing import Any

from sentopic.core.errors import SentopicError
from sentopic.core.recency import Latest
from sentopic.core.tables import RUNS, SOURCE_FILES
from sentopic.infra.manifest import Manifest
from sentopic.infra.mirror import is_mirror_whole
from sentopic.infra.store import Store

_RUNS_SHOWN = 10
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}


@dataclass(frozen=True)
class Status:
    store: str
    format_version: int
    fed_at: datetime  # when the last run that added articles from new files published
    age_seconds: int  # since then
    newest_article: date | None
    n_documents: int
    n_sentences: int
    n_topics: int
    model_version: int
    encoder: str
    n_bytes: int  # of the live files, without the mirror
    is_mirror_whole: bool
    n_articles_to_backfill: int
    backfill_until: date | None  # the last day that still lacks articles
    runs: list[dict[str, Any]]  # the last rows of `runs`, newest first

    def lines(self) -> list[str]:
        lines = [
            f"Articles: {self.n_documents:,}, the newest from {self.newest_article or 'no known day'}. "
            f"Sentences: {self.n_sentences:,}. Size: {self.n_bytes / 1e6:,.1f} MB.",
            f"Last new articles: {self.fed_at:%Y-%m-%d %H:%M} UTC, {self._age} ago.",
            f"Topics: {self.n_topics}. Model version: {self.model_version}. Encoder: {self.encoder}.",
        ]
        if not self.is_mirror_whole:
            lines.append("The mirror in tables/ is out of date. Any run repairs it.")
        if self.backfill_until:
            lines.append(
                f"A backfill has {self.n_articles_to_backfill:,} articles to go, from {self.backfill_until} back."
            )
        return lines

    def require_newer_than(self, max_age: timedelta) -> None:
        if self.age_seconds > max_age.total_seconds():
            raise SentopicError(f"The store is stale: its last new articles came {self._age} ago.")

    @property
    def _age(self) -> str:
        hours = self.age_seconds / 3600
        if hours < 1:
            return f"{self.age_seconds // 60} min"
        return f"{hours:.1f} h" if hours < 72 else f"{hours / 24:.1f} days"


def status(store: str | PathLike[str]) -> Status:
    """What `sentopic status` shows."""
    source = Store(store)
    head = source.published()
    runs = read_runs(source, head)
    fed_at = _fed_at(source, head, runs)
    return Status(
        store=source.location,
        format_version=head.format_version,
        fed_at=fed_at,
        age_seconds=int((datetime.now(UTC) - fed_at).total_seconds()),
        newest_article=Latest.among([shard.latest for shard in head.shards]).dated,
        n_documents=head.n_documents,
        n_sentences=sum(shard.n_sentences for shard in head.shards),
        n_topics=len(head.model.registry.current),
        model_version=head.model.version,
        encoder=head.encoder.name,
        n_bytes=sum(file.size for file in head.files),
        is_mirror_whole=is_mirror_whole(source),
        n_articles_to_backfill=sum(waiting.n_articles for waiting in head.backlog),
        backfill_until=head.backlog[0].until if head.backlog else None,
        runs=runs[::-1][:_RUNS_SHOWN],
    )


def read_runs(store: Store, head: Manifest) -> list[dict[str, Any]]:
    """A row for each manifest, in their order. The columns that an earlier format lacks are None."""
    rows = (run for file in head.files_of(RUNS.name) for run in store.read(file).to_pylist())
    return [dict.fromkeys(RUNS.schema.names) | run for run in rows]


def duration(text: str) -> timedelta:
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([mhd])", text)):
        raise SentopicError(f"{text!r} is no duration. Give minutes, hours or days, as in 90m, 26h or 2d.")
    return timedelta(**{_UNITS[match[2]]: float(match[1])})


def _fed_at(store: Store, head: Manifest, runs: list[dict[str, Any]]) -> datetime:
    """A rollback takes a run out of `source_files`, and a backfill's later slices are never in it."""
    feeding: dict[str, datetime] = {
        run["run_id"]: run["finished_at"]
        for run in runs
        if run["n_documents_added"] and run["action"] not in ("repair", "reencode")
    }
    for file in reversed(head.files_of(SOURCE_FILES.name)):
        if run_ids := feeding.keys() & store.read(file, ["run_id"])["run_id"].unique().to_pylist():
            return max(map(feeding.__getitem__, run_ids))
    first: datetime = runs[0]["finished_at"]
    return first
