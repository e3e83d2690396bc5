"""A module for each format, whose `read` turns a file into numbered records."""

import re
from importlib import import_module
from pathlib import PurePosixPath

from sentopic.core.records.files import ZIP, File, ending
from sentopic.core.records.record import Records

_WITH_COLUMNS = {
    **dict.fromkeys([".csv", ".tsv"], "delimited"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json_records"),
    ".parquet": "parquet",
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
}
_WITH_FIXED_FIELDS = {
    **dict.fromkeys([".txt", ".md", ".markdown"], "writing"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "web_page"),
    **dict.fromkeys([".rss", ".atom", ".xml", ".rdf"], "feed"),
    **dict.fromkeys([".warc", ".wet"], "crawl"),
}
_MODULES = _WITH_COLUMNS | _WITH_FIXED_FIELDS
ENDINGS = f"{', '.join(_MODULES)} or {ZIP}, with or without .gz, .zst or .bz2"

_PAPERWORK = re.compile(r"(?:readme|licen[cs]e|changelog|copying|robots)\.(?:txt|md|html)", re.IGNORECASE)


def read_records(file: File) -> Records:
    # Imported on first use: a run needs one or two of these libraries, and listing files needs none.
    records: Records = import_module(f"{__name__}.{_MODULES[ending(file.address)]}").read(file)
    return records


def is_readable(name: str) -> bool:
    return ending(name) in _MODULES or ending(name) == ZIP


def has_columns(name: str) -> bool:
    """Whether the file's author named the fields, so that options can choose among them."""
    return ending(name) in _WITH_COLUMNS


def is_hidden(path: str, spelled_out: frozenset[str] = frozenset()) -> bool:
    """Whether a file belongs to a tool, or describes the archive, unless a user has `spelled_out` that name."""
    parts = (part for part in PurePosixPath(path).parts if part not in spelled_out)
    return any(part.startswith((".", "_", "~$")) or _PAPERWORK.fullmatch(part) for part in parts)
