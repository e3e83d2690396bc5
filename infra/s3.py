"""S3, with errors that name the object and say whether to try again."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from s3fs import S3File, S3FileSystem

from sentopic.core.errors import SentopicError
from sentopic.infra.locations import Outage, s3_error_code


class S3(S3FileSystem):  # type: ignore[misc]
    """No failure is an `OSError`, because fsspec takes those for an empty folder or a missing file."""

    retries = 2  # times botocore's own five, of up to 15 seconds each

    def __init__(self) -> None:
        super().__init__(use_listings_cache=False)  # a cached listing would hide what others have just written

    async def _call_s3(self, method: str, *arguments: Any, **options: Any) -> Any:
        with self.explaining(f"{options.get('Bucket')}/{options.get('Key', '')}"):
            return await super()._call_s3(method, *arguments, **options)

    # The rest can fail outside `_call_s3`: between the pages of a listing, or in the middle of a body.

    async def _lsdir(self, path: str, *arguments: Any, **options: Any) -> Any:
        with self.explaining(path):
            return await super()._lsdir(path, *arguments, **options)

    async def _cat_file(self, path: str, *arguments: Any, **options: Any) -> Any:
        with self.explaining(path):
            return await super()._cat_file(path, *arguments, **options)

    def _open(self, path: str, mode: str = "rb", **_options: Any) -> S3File:
        return _File(self, path, mode, block_size=self.default_block_size, cache_type=self.default_cache_type)

    async def _isfile(self, path: str) -> bool:
        try:
            return bool((await self._info(path))["type"] == "file")
        except Outage:  # fsspec's own says no after any error
            raise
        except (FileNotFoundError, SentopicError):  # keys that may list only a prefix are refused a missing object
            return False

    @contextmanager
    def explaining(self, path: str) -> Iterator[None]:
        try:
            yield
        except (SentopicError, FileNotFoundError, FileExistsError):
            raise
        except Exception as error:
            if s3_error_code(error) == "PreconditionFailed":
                raise
            where = self.unstrip_protocol(path)
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            reason = re.sub(r"//[^/]*@", "//", reason).rstrip(".")  # a server's address may hold a password
            if isinstance(error, PermissionError):
                raise SentopicError(f"S3 refused {where}: {reason}. Check the AWS_* keys and their rights.") from error
            raise Outage(
                f"S3 failed on {where}: {reason}. "
                "Check the server and the AWS_* variables, then run the same command: finished shards are kept."
            ) from error


class _File(S3File):  # type: ignore[misc]
    def _fetch_range(self, start: int, end: int) -> Any:
        with self.fs.explaining(self.path):
            return super()._fetch_range(start, end)
