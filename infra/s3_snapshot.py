"""S3 for the length of one DuckDB connection."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sentopic.core.errors import SentopicError
from sentopic.infra.s3 import S3


class S3Snapshot(S3):
    """Asks about each object once. DuckDB asks eight times per file, and a store's files never change."""

    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self._known: dict[str, dict[str, Any]] = {}
        self._failure: SentopicError | None = None

    async def _info(self, path: str, *arguments: Any, **options: Any) -> dict[str, Any]:
        key = self._strip_protocol(path)
        if key not in self._known:
            self._known[key] = await super()._info(path, *arguments, **options)
        return self._known[key]

    async def _glob(self, path: str, *arguments: Any, **options: Any) -> Any:
        """A pattern that only escapes a name, as with a bracket in the store's, would list the store for each file."""
        name = re.sub(r"\[([*?[])]", r"\1", path)
        if glob.escape(name) != path or options.get("detail"):
            return await super()._glob(path, *arguments, **options)
        return [self._strip_protocol(name)] if await self._exists(name) else []

    @contextmanager
    def explaining(self, path: str) -> Iterator[None]:
        try:
            with super().explaining(path):
                yield
        except SentopicError as failure:
            self._failure = failure
            raise

    @contextmanager
    def to_blame(self) -> Iterator["S3Snapshot"]:
        """DuckDB passes a failure of S3 on as an error of its own, with a traceback for its text."""
        try:
            yield self
        except Exception:
            if self._failure:
                raise self._failure from None
            raise
