"""The report as a file."""

import uuid
from os import PathLike
from pathlib import Path

from sentopic.core.errors import SentopicError
from sentopic.core.report.page import page
from sentopic.infra.locations import absolute, filesystem, is_s3, reaching
from sentopic.infra.reporting.contents import Contents
from sentopic.infra.snapshot import Snapshot, from_last_run

REPORT_FILE = "report.html"


def report(store: str | PathLike[str], out: str | PathLike[str] = REPORT_FILE) -> str:
    """Write the store's last run as one HTML file that works offline, and return its address.

    `out` is a path or an s3:// address. A file that is there is replaced, in one step.
    """
    if not str(out).lower().endswith((".html", ".htm")):  # nor can a slip then replace a file of articles
        raise SentopicError(f"The report's name must end in .html, as in {REPORT_FILE}.")
    address, data = absolute(out), from_last_run(store, report_page)
    try:
        if is_s3(address):
            with reaching(address):
                filesystem(address).pipe_file(address, data)
        else:
            _replace(Path(address), data)
    except OSError as error:
        raise SentopicError(f"Cannot write {address}: {error.strerror or error}.") from error
    return address


def report_page(snapshot: Snapshot) -> bytes:
    return page(Contents(snapshot).whole())


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
