"""Files as the readers see them: decompressed, taken out of zip archives, and bounded in what they unpack to."""

import bz2
import gzip
import io
import posixpath
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, cast
from urllib.parse import unquote

from sentopic.core.errors import StorageFailure, UnreadableFile
from sentopic.core.records.limits import EXPANDS_TOO_FAR, FREE_EXPANSION, MAX_EXPANSION, MAX_ZIP_NESTING

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZIP = ".zip"
COMPRESSIONS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".zst": zstd.open,
    ".zstd": zstd.open,
}
_BUFFER = 2**16
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class File:
    """A source file, or a member of a zip archive. It can be opened any number of times."""

    address: str
    size: int
    open_packed: Opener
    free_expansion: int = FREE_EXPANSION

    @property
    def partitions(self) -> dict[str, str]:
        """The fields that Hive-style folder names give, such as date=2024-05-01."""
        folders = (folder.partition("=") for folder in self.address.split("/")[:-1])
        return {name: unquote(value) for name, _, value in folders if name and value not in ("", _NO_PARTITION)}

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Whatever goes wrong inside ends as `UnreadableFile`, unless the storage is to blame."""
        with self.open_packed() as stream, _blaming_the_file():
            if decompress := COMPRESSIONS.get(_suffix(self.address)):
                stream = io.BufferedReader(_Bounded(decompress(stream), stream, self.free_expansion), _BUFFER)
            yield stream

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """For the formats that are read from their end."""
        with self.open() as stream:
            if stream.seekable():
                yield stream
                return
            with tempfile.SpooledTemporaryFile(FREE_EXPANSION) as copy:
                shutil.copyfileobj(stream, copy)
                yield copy

    def require_modest(self, unpacked_size: int) -> None:
        if unpacked_size > self.free_expansion + MAX_EXPANSION * self.size:
            raise UnreadableFile(EXPANDS_TOO_FAR)


def stored_file(address: str, size: int, open_bytes: Opener) -> File:
    """A file whose storage may fail. That must never pass for damage, whichever library meets it."""

    @contextmanager
    def open_watched() -> Iterator[IO[bytes]]:
        with _blaming_the_storage():
            opened = open_bytes()
        with opened as stream:
            watched = _Watched(stream)
            try:
                yield io.BufferedReader(watched, _BUFFER)
            finally:
                if watched.failure:
                    raise watched.failure

    return File(address, size, open_watched)


def members(archive: File) -> Iterator[File]:
    """In order of name. Each can be read until the next is asked for."""
    if archive.address.lower().count(f"{ZIP}/") >= MAX_ZIP_NESTING:
        raise UnreadableFile(f"it lies inside {MAX_ZIP_NESTING} other zip archives")
    with archive.open_seekable() as stream, zipfile.ZipFile(stream) as packed:
        entries = {entry.filename: entry for entry in packed.infolist() if not entry.is_dir()}
        if len(entries) < sum(not entry.is_dir() for entry in packed.infolist()):
            raise UnreadableFile("two of its members have the same name")
        archive.require_modest(sum(entry.file_size for entry in entries.values()))  # zipfile holds them to this
        for name, entry in sorted(entries.items()):
            share = archive.free_expansion // len(entries)
            yield File(f"{archive.address}/{name}", entry.compress_size, partial(_open_member, packed, entry), share)


def ending(name: str) -> str:
    """Such as .csv, also for News.CSV.gz."""
    return _suffix(_without_compression(name))


def stem(name: str) -> str:
    return PurePosixPath(_without_compression(name)).stem


def _without_compression(name: str) -> str:
    return name.rpartition(".")[0] if _suffix(name) in COMPRESSIONS else name


def _suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def _open_member(packed: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1:
        raise UnreadableFile("it is protected by a password")
    with _blaming_the_file():
        return packed.open(entry)


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    """Each library has errors of its own for bytes that it cannot make sense of, and documents few of them."""
    try:
        yield
    except (UnreadableFile, StorageFailure, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno is not None:  # such as a full temporary folder
            raise StorageFailure(error.strerror) from error
        raise UnreadableFile(f"it is damaged, cut short or not what its name says ({str(error)[:200]})") from error


@contextmanager
def _blaming_the_storage() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise StorageFailure(getattr(error, "strerror", None) or str(error) or type(error).__name__) from error


class _Watched(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.failure: StorageFailure | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._stream.seek(offset, whence)
        except OSError as error:  # only a damaged offset leads before the start
            raise ValueError(error.strerror) from error

    def readinto(self, buffer: Any) -> int:
        try:
            with _blaming_the_storage():
                return cast(io.RawIOBase, self._stream).readinto(buffer) or 0
        except StorageFailure as failure:
            self.failure = failure
            raise


class _Bounded(io.RawIOBase):
    def __init__(self, unpacked: io.BufferedIOBase, packed: IO[bytes], free: int) -> None:
        self._unpacked, self._packed, self._excess = unpacked, packed, -free

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        self._excess += count
        if self._excess > MAX_EXPANSION * self._packed.tell():
            raise UnreadableFile(EXPANDS_TOO_FAR)
        return count
