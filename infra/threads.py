"""Work on many shards within this process, for the commands that start no cluster."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_MOST_THREADS = 8  # each may hold a shard


def in_threads(function: Callable[..., Result], calls: Sequence[Mapping[str, Any]]) -> list[Result]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(lambda call: function(**call), calls))
