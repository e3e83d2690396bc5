"""The last 30 days of a store: what a birth relabels, and what a night is compared with."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

RECENT_DAYS = 30
DATING_COLUMNS = ["published_at", "file_time"]


def today() -> date:
    return datetime.now(UTC).date()


class Latest(BaseModel, frozen=True):
    """The last days of some articles. An undated one goes by its file's time."""

    dated: date | None = None  # but for those that lay in the future, which are most likely mistyped
    undated: date | None = None
    has_future: bool = False

    @classmethod
    def of(cls, articles: pa.Table) -> Self:
        dated, undated = _days(articles)
        is_future = pc.greater(dated, today() + timedelta(1))
        return cls(
            dated=pc.max(dated.filter(pc.invert(is_future))).as_py(),
            undated=pc.max(undated).as_py(),
            has_future=bool(pc.any(is_future).as_py()),
        )

    @classmethod
    def among(cls, parts: Sequence["Latest"]) -> Self:
        dated, undated = [part.dated for part in parts], [part.undated for part in parts]
        return cls(
            dated=max(filter(None, dated), default=None),
            undated=max(filter(None, undated), default=None),
            has_future=any(part.has_future for part in parts),
        )

    def may_reach(self, day: date | None) -> bool:
        """Whether a dated article may be from that day or later."""
        return day is None or self.has_future or (self.dated or date.min) >= day


class Window(BaseModel, frozen=True):
    since: date
    undated_since: date

    @classmethod
    def before(cls, latest: Latest) -> Self:
        """An old archive's last days are its own."""
        length = timedelta(RECENT_DAYS)
        end = min(max(latest.dated or date.max, date.min + length), today())
        return cls(since=end - length, undated_since=today() - length)

    def reaches(self, latest: Latest) -> bool:
        dated, undated = latest.dated or date.min, latest.undated or date.min
        return latest.has_future or dated >= self.since or undated >= self.undated_since

    def holds(self, articles: pa.Table) -> pa.ChunkedArray:
        dated, undated = _days(articles)
        return pc.coalesce(pc.greater_equal(dated, self.since), pc.greater_equal(undated, self.undated_since))


def _days(articles: pa.Table) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """For each article, one of the two is null."""
    published, filed = (articles[name].cast(pa.date32()) for name in DATING_COLUMNS)
    return published, pc.if_else(published.is_null(), filed, None)
