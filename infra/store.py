"""A store: immutable files, and numbered manifests that say which of them are live."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from sentopic.core.digest import digest_bytes
from sentopic.core.encoding.storage import packed, unpacked
from sentopic.core.errors import SentopicError, require_known_format
from sentopic.core.tables import PUBLISHED
from sentopic.core.topics.saved import TOPICS_FILE
from sentopic.infra.locations import (
    absolute,
    address,
    create,
    filesystem,
    is_s3,
    modified_at,
    reaching,
    renew,
    s3_error_code,
)
from sentopic.infra.manifest import FORMAT_VERSION, Manifest, StoredFile, StoredModel

FOLDERS = MANIFESTS, FILES, TABLES, STAGING = "manifests", "files", "tables", "staging"
RENEWED_AFTER = timedelta(days=7)  # a run that reuses an older file makes it new, so that no clean-up takes it


class CommitConflict(Exception):
    """Another run published first."""


class DamagedFile(SentopicError):
    @classmethod
    def at(cls, address: str) -> "DamagedFile":
        return cls(f"The file {address} is damaged. Mend the store with `sentopic verify --repair`.")


def missing_file(error: Exception) -> SentopicError:
    return SentopicError(f"A file is missing ({error}). Mend the store with `sentopic verify --repair`.")


def manifest_path(number: int) -> str:
    return f"{MANIFESTS}/{number:08d}.json"


def made_path(kind: str, key: str) -> str:
    return f"{FILES}/{kind}/{key}.parquet"


def mirrored(manifest: Manifest) -> dict[str, StoredFile]:
    """By each path that the mirror should have, the file of which it is a copy."""
    return {f"{TABLES}/{table.name}/{file.name}": file for table in PUBLISHED for file in manifest.files_of(table.name)}


class Store:
    """Holds only its location, so that it travels to workers, which use their own credentials."""

    def __init__(self, location: str | PathLike[str]) -> None:
        self.location = absolute(location)

    def __repr__(self) -> str:
        return f"Store({self.location!r})"

    def address(self, path: str) -> str:
        return f"{self.location}/{path}"

    # Manifests

    def head(self) -> Manifest | None:
        """The last published run, if there is one."""
        with reaching(self.location):
            return self.manifest(number) if (number := self.head_number()) else None

    def head_number(self) -> int:
        with reaching(self.location):
            names = [name for name in self.sizes(MANIFESTS) if re.fullmatch(r"\d{8}\.json", name)]
        return int(max(names, default="0").removesuffix(".json"))

    def published(self) -> Manifest:
        """`head`, for callers that need one."""
        if (manifest := self.head()) is None:
            raise SentopicError(f"There is no published run in {self.location}. Make one with `sentopic run`.")
        return manifest

    def manifests_since(self, time: datetime) -> Iterator[Manifest]:
        """Those that were the last at some moment since then, newest first."""
        written, head = self.times(MANIFESTS), self.published()
        yield head
        for number in range(head.number - 1, 0, -1):
            if written.get(manifest_path(number + 1), time) < time:
                return
            yield self.manifest(number)

    def manifest(self, number: int) -> Manifest:
        path = manifest_path(number)
        try:
            fields = json.loads(self.read_bytes(path))
            require_known_format(fields["format_version"], FORMAT_VERSION, f"The store {self.location}")
            return Manifest.model_validate(fields)
        except (ValueError, KeyError, TypeError) as error:
            raise SentopicError(f"The manifest {self.address(path)} is damaged. Restore it from a copy.") from error

    def commit(self, manifest: Manifest) -> Manifest:
        """Publish in one step. Returns the manifest as stored, or raises `CommitConflict`."""
        if create(self.address(manifest_path(manifest.number)), manifest.model_dump_json().encode()):
            return manifest
        stored = self.manifest(manifest.number)
        if stored.run_id != manifest.run_id:  # our own id means that an earlier try got through
            raise CommitConflict(stored.run_id)
        return stored

    # Writing

    def make(self, kind: str, key: str, compute: Callable[[], pa.Table]) -> StoredFile:
        """The table named by `key`, a digest of what it is made from. Computed only if no run has yet."""
        path = made_path(kind, key)
        with suppress(FileNotFoundError):
            return self._reused(path)
        data = to_parquet(compute())
        return _entry(path, data) if self._create(path, data) else self._reused(path)

    def keep(self, kind: str, data: bytes, suffix: str = ".parquet") -> StoredFile:
        """A file named by its own content."""
        return self.write(f"{FILES}/{kind}/{digest_bytes(data)}{suffix}", data)

    def write(self, path: str, data: bytes) -> StoredFile:
        """For a path that can hold only this `data`."""
        if not self._create(path, data) and path.startswith(FILES):
            self.hold(path)
        return _entry(path, data)

    def hold(self, path: str) -> None:
        """Keep the clean-up away from a file that is about to be live again."""
        if datetime.now(UTC) - modified_at(filesystem(self.location).info(self.address(path))) > RENEWED_AFTER:
            renew(self.address(path))

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            filesystem(self.location).rm_file(self.address(path))

    # Reading

    def read(self, file: StoredFile, columns: Sequence[str] | None = None) -> pa.Table:
        try:
            return unpacked(pq.ParquetFile(pa.BufferReader(self.read_whole(file))).read(columns))
        except pa.ArrowException as error:
            raise DamagedFile.at(self.address(file.path)) from error

    def peek(self, file: StoredFile, columns: Sequence[str]) -> pa.Table:
        """Fetches only these columns, and so cannot check the sum."""
        address = self.address(file.path)
        with filesystem(address).open(address) if is_s3(address) else pa.memory_map(address) as source:
            try:
                parquet = pq.ParquetFile(source, pre_buffer=is_s3(address))
                return unpacked(parquet.read(columns, use_threads=False))
            except (pa.ArrowException, OSError) as error:
                raise DamagedFile.at(address) from error

    def read_whole(self, file: StoredFile) -> bytes:
        data = self.read_bytes(file.path)
        if len(data) != file.size or file.checksum not in (None, digest_bytes(data)):
            raise DamagedFile.at(self.address(file.path))
        return data

    def read_bytes(self, path: str) -> bytes:
        return bytes(filesystem(self.address(path)).cat_file(self.address(path)))

    def read_model(self, model: StoredModel) -> dict[str, bytes]:
        """The files of a saved model, with the store's own topics."""
        files = {name: self.read_whole(file) for name, file in model.files.items()}
        return files | {TOPICS_FILE: model.registry.model_dump_json().encode()}

    def sizes(self, folder: str) -> dict[str, int]:
        """Name -> size, for what lies directly in `folder`."""
        try:
            entries = filesystem(self.location).ls(self.address(folder), detail=True)
        except NotADirectoryError as error:
            raise SentopicError(f"The store {self.location} is a file. Give a folder.") from error
        except FileNotFoundError as error:
            if s3_error_code(error) == "NoSuchBucket":
                raise
            return {}
        return {PurePosixPath(entry["name"]).name: entry["size"] for entry in entries}

    def times(self, folder: str) -> dict[str, datetime]:
        """Path -> modification time, for the files at any depth in `folder`."""
        entries = filesystem(self.location).find(self.address(folder), detail=True)
        return {
            address(listed, self.location).removeprefix(self.address("")): modified_at(entry)
            for listed, entry in entries.items()
        }

    def require_whole(self, file: StoredFile) -> None:
        if filesystem(self.location).size(self.address(file.path)) != file.size:
            raise DamagedFile.at(self.address(file.path))

    def _create(self, path: str, data: bytes) -> bool:
        return create(self.address(path), data)

    def _reused(self, path: str) -> StoredFile:
        self.hold(path)
        return _entry(path, self.read_bytes(path))


def _entry(path: str, data: bytes) -> StoredFile:
    return StoredFile(path=path, size=len(data), checksum=digest_bytes(data))


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    if "scale" in table.column_names:  # embeddings hardly compress, and a search reads them all
        pq.write_table(packed(table), sink, compression="none", use_dictionary=False, write_statistics=False)
    else:
        pq.write_table(packed(table), sink, compression="zstd")
    return bytes(sink.getvalue())
