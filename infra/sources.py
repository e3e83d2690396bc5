"""From the files, folders and globs that a user names to the files that a run should look at."""

import glob
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from sentopic.core.digest import digest
from sentopic.core.errors import SentopicError
from sentopic.core.records.formats import ENDINGS, is_hidden, is_readable
from sentopic.infra.dated_sources import fixed_folder
from sentopic.infra.locations import address, filesystem, is_s3, modified_at, reaching
from sentopic.infra.store import FOLDERS, Store, manifest_path


@dataclass(frozen=True)
class SourceFile:
    address: str
    size: int
    version: str
    modified_at: datetime


class Listing(NamedTuple):
    files: list[SourceFile]
    other_formats: list[str]


def list_sources(sources: Iterable[str], store: Store | None, days: Mapping[str, list[str]] = {}) -> Listing:
    """Each file once, in order of address. Hidden files and the files of any store are left out.

    `days` has what each dated source stands for, any of which may be missing.
    """
    found: dict[str, dict[str, Any]] = {}
    own_folders = tuple(store.address(f"{folder}/") for folder in FOLDERS) if store else ()
    for source in sources:
        if f"{source}/".startswith(own_folders):
            raise SentopicError(f"{source} lies in a folder that the store keeps for itself. Choose another store.")
        with reaching(source):
            found |= _expand_days(source, days[source]) if source in days else _expand(source)
    first_manifest = manifest_path(1)
    stores = {path.removesuffix(first_manifest) for path in found if path.endswith(f"/{first_manifest}")}
    in_a_store = (*own_folders, *(f"{root}{folder}/" for root in stores for folder in FOLDERS))
    paths = sorted(path for path in found if not path.startswith(in_a_store))
    return Listing(
        files=[_source_file(path, found[path]) for path in paths if is_readable(path)],
        other_formats=[path for path in paths if not is_readable(path)],
    )


def _expand_days(source: str, days: list[str]) -> dict[str, dict[str, Any]]:
    if not filesystem(source).isdir(fixed_folder(source)):
        raise SentopicError(f"The folder of the source {source} does not exist.")
    return {path: entry for day in days for path, entry in _expand(day, may_be_missing=True).items()}


def _expand(source: str, may_be_missing: bool = False) -> dict[str, dict[str, Any]]:
    files = filesystem(source)
    if files.isfile(source):
        if not is_readable(source):
            raise SentopicError(f"Cannot read {source}: sources end in {ENDINGS}.")
        return {source: files.info(source)}
    if files.isdir(source):
        return _visible_files(files.find(source, detail=True), source)
    matches = files.glob(source, detail=True) if glob.has_magic(source) else {}
    if not matches and not may_be_missing:
        raise SentopicError(
            f"No file matches {source}." if glob.has_magic(source) else f"The source {source} does not exist."
        )
    for folder in [path for path, entry in matches.items() if entry["type"] == "directory"]:
        matches |= files.find(folder, detail=True)
    return _visible_files(matches, source)


def _visible_files(entries: dict[str, dict[str, Any]], source: str) -> dict[str, dict[str, Any]]:
    """Without the hidden files and `_temporary` folders of other tools, unless `source` spells them out."""
    spelled_out = frozenset(PurePosixPath(source).parts)
    visible = {}
    for path, entry in entries.items():
        if entry.get("islink") and not is_s3(source) and filesystem(source).isfile(path):
            entry = filesystem(source).info(path)  # a listing describes the link, and not its target
        if entry["type"] == "file" and not is_hidden(path, spelled_out) and not path.endswith("/"):
            visible[address(path, source)] = entry
    return visible


def _source_file(path: str, entry: dict[str, Any]) -> SourceFile:
    version = digest(entry["size"], entry["ETag" if is_s3(path) else "mtime"])
    return SourceFile(path, entry["size"], version, modified_at(entry))
