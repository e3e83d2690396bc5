"""Local paths and `s3://` addresses, and the one way in which files are written to them."""

import errno
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
from fsspec import AbstractFileSystem

from sentopic.core.errors import SentopicError

_S3 = "s3://"


class Outage(SentopicError):
    """Storage that is down or full. Unlike the other errors, it may pass by itself."""


def is_s3(location: str) -> bool:
    return location.startswith(_S3)


def absolute(location: str | os.PathLike[str]) -> str:
    """A form of `location` that means the same to every process, whatever its working folder."""
    location = os.fspath(location)
    scheme, separator, rest = location.partition("://")
    if not location:
        raise SentopicError("A source or the store was given as an empty string.")
    if not separator:
        return str(Path(location).expanduser().resolve())
    # Neither message repeats the address, which may hold a password.
    if not is_s3(location):
        raise SentopicError(f"Sources and stores are local paths or s3:// addresses, not {scheme}://.")
    if {":", "@"} & set(rest.partition("/")[0]):
        raise SentopicError(
            "An s3:// address starts with the bucket's name. Give keys and servers in AWS_ACCESS_KEY_ID, "
            "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )
    return _S3 + rest.rstrip("/")


def require_absolute(location: str) -> str:
    """`absolute`, for a flow. A deployed run works in a temporary folder, and a store made there would vanish."""
    if "://" not in location and not location.startswith(("/", "~")):
        raise SentopicError(f"{location!r} is a relative path. Give an absolute one, or an s3:// address.")
    return absolute(location)


def filesystem(location: str) -> AbstractFileSystem:
    if not is_s3(location):
        return fsspec.filesystem("file")
    from sentopic.infra.s3 import S3  # local runs never pay for this import

    return S3()


def address(listed_path: str, like: str) -> str:
    """A path from a listing of `like`, with its scheme put back."""
    return _S3 + listed_path if is_s3(like) else listed_path


def modified_at(entry: dict[str, Any]) -> datetime:
    """Of a file in a listing."""
    time: datetime = entry.get("LastModified") or datetime.fromtimestamp(entry["mtime"], UTC)
    return time.astimezone(UTC)


def renew(location: str) -> None:
    """Make a file's modification time the present. On S3 that takes writing it again."""
    if is_s3(location):
        filesystem(location).pipe_file(location, filesystem(location).cat_file(location))
    else:
        os.utime(location)


def create(location: str, data: bytes) -> bool:
    """Write a whole file unless it exists, and say whether this call did. No reader sees a part of it."""
    try:
        if is_s3(location):
            filesystem(location).pipe_file(location, data, mode="create")
        else:
            _create_local(Path(location), data)
    except OSError as error:
        # MinIO's refusal arrives as a plain OSError, and a local one may be about a file in a folder's place.
        if s3_error_code(error) == "PreconditionFailed" or (
            isinstance(error, FileExistsError) and filesystem(location).isfile(location)
        ):
            return False
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Outage(
                f"There is no room on the disk for {location}. "
                "Make some, then run the same command: finished shards are kept."
            ) from error
        raise
    return True


def is_draft(path: str) -> bool:
    """Whether this is a file on its way to being created, or one that a killed process has left."""
    return bool(re.fullmatch(r"\.[0-9a-f]{32}\.draft", PurePosixPath(path).name))


def s3_error_code(error: BaseException) -> str | None:
    """The server's own name for the error that s3fs has translated."""
    response: dict[str, dict[str, str]] = getattr(error.__cause__, "response", {})
    return response.get("Error", {}).get("Code")


def _create_local(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.link(draft, path)  # unlike a rename, this refuses to replace
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def reaching(location: str) -> Iterator[None]:
    """For the first contact with `location`, where something that is missing is a mistake of configuration."""
    try:
        yield
    except FileNotFoundError as error:
        if not is_s3(location):
            raise
        raise SentopicError(
            f"Cannot reach {location}: {str(error).rstrip('.')}. Check the bucket's name and the AWS_* variables."
        ) from error
