"""Which shards the report reads, so that its cost does not grow with the store."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import date
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")

MOST_SHARDS = 32
_NEWEST, _OF_BURSTS = 4, 10


def chosen_shards(last_days: Sequence[date | None], burst_days: Sequence[date]) -> list[int]:
    """Places in `last_days`: the newest shards, those of the first `burst_days`, and an even spread of the rest."""
    days = [day or date.min for day in last_days]
    by_day = sorted(range(len(days)), key=days.__getitem__)
    # Shards are packed by date, so a day most likely lies in the first that ends on or after it.
    of_bursts = dict.fromkeys(bisect_left(by_day, day, key=days.__getitem__) for day in burst_days)
    chosen = {*by_day[-_NEWEST:], *[by_day[place] for place in of_bursts if place < len(by_day)][:_OF_BURSTS]}
    return sorted(chosen.union(spread([n for n in by_day if n not in chosen], MOST_SHARDS - len(chosen))))


def spread(items: Sequence[Item], most: int) -> list[Item]:
    return [items[place] for place in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]
