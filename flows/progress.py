"""Progress and stage timings, for the terminal and the Prefect UI alike."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact

Receipt = TypeVar("Receipt")

_SECONDS_BETWEEN_REPORTS = 5


class Progress:
    def __init__(self) -> None:
        self._loggers = [logging.getLogger("sentopic"), get_run_logger()]
        self.seconds: dict[str, float] = defaultdict(float)
        self._card = _Card()

    def say(self, message: str, level: int = logging.INFO) -> None:
        for logger in self._loggers:
            logger.log(level, message)

    def announce(self, message: str) -> None:
        """Say how far the whole is, when its stages repeat. The UI shows this above them."""
        self.say(message)
        self._card.heading = message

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
        self._card.show(stage, 0, total)
        with self.timed(stage):
            for receipt in receipts:
                done.append(receipt)
                now = time.perf_counter()
                if len(done) == total or now - reported >= _SECONDS_BETWEEN_REPORTS:
                    self.say(f"{stage:8} {len(done):,} of {total:,} done, {now - start:.1f} s")
                    self._card.show(stage, len(done), total)
                    reported = now
        return done


class _Card:
    """One artifact for the whole run, which says how far the current stage is. More would bury the summary."""

    def __init__(self) -> None:
        self.heading = ""
        self._id: UUID | None = None
        self._is_broken = False

    def show(self, stage: str, done: int, total: int) -> None:
        if self._is_broken:
            return
        percent = 100 * done // max(total, 1)
        words = f"{self.heading}\n\n**{stage}**: {done:,} of {total:,} done".lstrip()
        try:
            if self._id:
                update_progress_artifact(self._id, percent, words)
            else:
                self._id = cast(UUID, create_progress_artifact(percent, "sentopic-progress", words))
        except Exception:  # Prefect has retried by now, and doing so at every stage would hold the run up
            self._is_broken = True
