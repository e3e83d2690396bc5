"""S3 for the length of one DuckDB connection."""

from typing import Any

from s3fs import S3FileSystem


class S3Snapshot(S3FileSystem):  # type: ignore[misc]
    """Asks about each object once. DuckDB asks eight times per file, and a store's files never change."""

    cachable = False

    def __init__(self) -> None:
        super().__init__(use_listings_cache=False)
        self._known: dict[str, dict[str, Any]] = {}

    async def _info(self, path: str, *arguments: Any, **options: Any) -> dict[str, Any]:
        key = self._strip_protocol(path)
        if key not in self._known:
            self._known[key] = await super()._info(path, *arguments, **options)
        return self._known[key]
