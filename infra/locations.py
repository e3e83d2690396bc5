"""Local paths and `s3://` addresses, and the one way in which files are written to them."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import fsspec
from fsspec import AbstractFileSystem

from sentopic.core.errors import SentopicError

_S3 = "s3://"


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
    # A cached listing would hide what other processes have just written.
    return fsspec.filesystem("s3", use_listings_cache=False) if is_s3(location) else fsspec.filesystem("file")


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
        raise
    return True


def s3_error_code(error: OSError) -> str | None:
    """The server's own name for the error that s3fs has translated."""
    response: dict[str, dict[str, str]] = getattr(error.__cause__, "response", {})
    return response.get("Error", {}).get("Code")


def _create_local(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.link(draft, path)  # unlike a rename, this refuses to replace


@contextmanager
def reaching(location: str) -> Iterator[None]:
    """Turns a failure at first contact, which is nearly always one of configuration, into advice."""
    if not is_s3(location):
        yield
        return
    from botocore.exceptions import BotoCoreError, ClientError  # local runs never pay for this import

    try:
        yield
    except (BotoCoreError, ClientError, OSError) as error:
        raise SentopicError(
            f"Cannot reach {location}: {str(error).rstrip('.')}. Check the bucket's name and the AWS_* variables."
        ) from error
