"""Web crawls: WARC, with pages as they were served, and WET, with their text."""

from contextlib import suppress
from typing import Any

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.decoding import decoded
from sentopic.core.records.files import File
from sentopic.core.records.formats.web_page import prose, read_page
from sentopic.core.records.limits import MAX_RECORD_CHARACTERS, TOO_LARGE
from sentopic.core.records.record import BadRecord, Record, Records

_PAGES = (WarcRecordType.response, WarcRecordType.resource, WarcRecordType.conversion)
_END_OF_A_RECORD = (b"\r\n\r\n", b"\n\n")


def read(file: File) -> Records:
    with file.open() as stream:
        counted: Any = _Counted(stream)
        end = 0
        for number, record in enumerate(ArchiveIterator(counted, parse_http=False, stream_detect=False), start=1):
            end = record.stream_pos + record.content_length
            if record.record_type in _PAGES:
                yield _page(number, record)
        # The library ends quietly where a file does.
        if counted.size and (counted.size < end or not counted.tail.endswith(_END_OF_A_RECORD)):
            raise UnreadableFile("it is cut short")


def _page(number: int, record: Any) -> Record | BadRecord:
    url = record.headers.get("WARC-Target-URI", "").strip("<>")
    if record.content_length >= MAX_RECORD_CHARACTERS:
        return BadRecord(number, TOO_LARGE, url)
    if not (response := _response(record)):
        return BadRecord(number, "its response is damaged", url)
    http, content = response
    kind = (http.http_content_type or "" if record.is_http else record.headers.get("Content-Type", "")).lower()
    if record.is_http and http.http_headers.status_code != 200:
        return BadRecord(number, f"the server answered {http.http_headers.status_code}", url)

    page: Record | BadRecord
    try:
        if record.record_type == WarcRecordType.conversion:
            text = decoded(content)
            title, _, rest = text.partition("\n")
            is_title = bool(rest.strip()) and not title.rstrip().endswith(".")
            page = Record(number, {"title": title, "text": prose(rest)} if is_title else {"text": prose(text)})
        elif "html" in kind or not kind:
            page = read_page(number, content, http.http_charset)
        elif kind.startswith("text/plain") and not url.endswith("/robots.txt"):
            page = Record(number, {"text": decoded(content)})
        else:
            return BadRecord(number, f"it is {kind}, and not a page", url)
    except UnreadableFile:
        return BadRecord(number, "it is not text", url)
    if isinstance(page, BadRecord):
        return page._replace(content=url)
    fields = {f"page_{name}" if name in ("date", "url") else name: value for name, value in page.fields.items()}
    return Record(number, fields | {"url": url, "WARC-Date": record.headers.get("WARC-Date")})


def _response(record: Any) -> tuple[Any, bytes] | None:
    """Some crawlers store a page decoded, under the headers that it had before."""
    block = record.reader.read()
    for decoding in ("all", "content", "none"):
        copy: Any = WarcRecord()
        copy.init_headers(record.record_type)
        copy.is_http = record.is_http
        copy.set_bytes_content(block)
        with suppress(OSError, ValueError, EOFError):
            copy.parse_http(auto_decode=decoding)
            return copy, copy.reader.read(MAX_RECORD_CHARACTERS)
    return None


class _Counted:
    def __init__(self, stream: Any) -> None:
        self._stream, self.size, self.tail = stream, 0, b""

    def read(self, size: int = -1) -> bytes:
        data: bytes = self._stream.read(size)
        self.size += len(data)
        self.tail = (self.tail + data[-4:])[-4:]
        return data

    def tell(self) -> int:
        return self.size
