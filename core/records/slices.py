"""An archive cut up for a backfill: first a sample across all dates, and then the rest by days, newest first."""

from collections.abc import Mapping
from datetime import date
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel

from sentopic.core.recency import DATING_COLUMNS

_SLICE = 20_000  # articles
_MOST_SLICES = 50  # each reads the keys of the whole store


class Slicing(BaseModel, frozen=True):
    share: float  # of the articles, that the sample takes
    last_days: list[date]  # of the other slices

    @classmethod
    def of(cls, articles_by_day: Mapping[date, int], size: int | None) -> Self:
        """A day is never split, so a slice may have more than `size` articles."""
        total = sum(articles_by_day.values())
        size = size or max(_SLICE, total // _MOST_SLICES)
        share, last_days, room = min(min(size, _SLICE) / max(total, 1), 1), [], 0.0
        for day in sorted(articles_by_day, reverse=True):
            if (weight := (1 - share) * articles_by_day[day]) > room:
                last_days.append(day)
                room = size
            room -= weight
        return cls(share=share, last_days=last_days)

    def numbers(self, articles: pa.Table) -> NDArray[np.int64]:
        """Each article's slice, where the sample is 0. Its text decides, so that a rerun draws the same."""
        lots = np.array([int(text_hash[:8], 16) for text_hash in articles["text_hash"].to_pylist()]) / 16**8
        days = pc.coalesce(*(articles[name] for name in DATING_COLUMNS)).cast(pa.date32()).to_numpy()
        n_earlier = np.searchsorted(np.array(self.last_days[::-1], "datetime64[D]"), days)
        return np.where(lots < self.share, 0, len(self.last_days) - n_earlier)
