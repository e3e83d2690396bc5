"""Progress and stage timings, for the terminal and the Prefect UI alike."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from prefect import get_run_logger

Receipt = TypeVar("Receipt")

_SECONDS_BETWEEN_REPORTS = 5


class Progress:
    def __init__(self) -> None:
        self._loggers = [logging.getLogger("sentopic"), get_run_logger()]
        self.seconds: dict[str, float] = defaultdict(float)

    def say(self, message: str, level: int = logging.INFO) -> None:
        for logger in self._loggers:
            logger.log(level, message)

    def warn(self, message: str) -> None:
        self.say(message, logging.WARNING)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start

    def follow(self, stage: str, receipts: Iterable[Receipt], total: int) -> list[Receipt]:
        """Collect a stage's receipts, saying now and then how far it is."""
        done: list[Receipt] = []
        start = reported = time.perf_counter()
        with self.timed(stage):
            for receipt in receipts:
                done.append(receipt)
                now = time.perf_counter()
                if len(done) == total or now - reported >= _SECONDS_BETWEEN_REPORTS:
                    self.say(f"{stage:8} {len(done):,} of {total:,} done, {now - start:.1f} s")
                    reported = now
        return done
