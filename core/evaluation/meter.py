"""The time and memory that a piece of work takes."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from sentopic.core.hardware import release_free_memory

_SECONDS_BETWEEN_LOOKS = 0.01


@dataclass
class Cost:
    seconds: float = 0
    n_bytes: int = 0  # the most by which the process grew


@contextmanager
def metered() -> Iterator[Cost]:
    """The cost is known once the block has ended."""
    release_free_memory()  # or work that reuses what the last one freed would seem to need none
    cost, process, is_done = Cost(), psutil.Process(), threading.Event()
    before = process.memory_info().rss

    def look() -> None:
        cost.n_bytes = max(cost.n_bytes, process.memory_info().rss - before)

    def watch() -> None:
        while not is_done.wait(_SECONDS_BETWEEN_LOOKS):
            look()

    (watcher := threading.Thread(target=watch)).start()
    started = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        is_done.set()
        watcher.join()
        look()
