"""Bytes to text, in the encoding that they declare or chardet names."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO

import chardet
from resiliparse.parse.encoding import map_encoding_to_html5

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.files import File
from sentopic.core.records.limits import MAX_RECORD_CHARACTERS

UNDECODED = "it has bytes that are not in the file's encoding"

_DECLARATION = re.compile(rb"""\s*<.{0,2000}?(?:charset|encoding)=["']?([\w-]+)""", re.DOTALL | re.IGNORECASE)
_BLOCK = 2**17
_BLOCKS_SEARCHED = 2048
_USUAL = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1")
_REGIONAL = ("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "euc-jp", "gb18030", "big5")
_ENOUGH_TO_TELL_THE_REGION = 20  # bytes; with fewer, the £ of Windows-1252 can pass for a Polish Ł


def encoding_of(sample: bytes, declared: str | None = None) -> str:
    sample = sample.replace(b"\0" * 8, b"")  # as a crashed writer leaves
    text = sample.decode(errors="surrogateescape")
    n_undecoded = len(sample) - len(text.encode(errors="ignore"))
    n_decoded = len(text) - len(text.encode("ascii", "ignore")) - n_undecoded
    # For one damaged byte chardet gives up on UTF-8, which would garble every record of the file.
    if n_decoded >= max(n_undecoded - 1, min(n_undecoded, 1)) and 5 * sample.count(0) <= len(sample):
        return "utf-8-sig"
    if not declared and (found := _DECLARATION.match(sample)):
        declared = found[1].decode()
    if declared and not (encoding := map_encoding_to_html5(declared) or "utf-8").startswith("utf"):
        return encoding
    candidates = _USUAL + _REGIONAL * (n_undecoded >= _ENOUGH_TO_TELL_THE_REGION)
    if detected := chardet.detect(sample, include_encodings=candidates, prefer_superset=True)["encoding"]:
        return detected
    raise UnreadableFile("it is not text. If it is compressed, end its name in .gz, .zst, .bz2 or .zip")


def decoded(content: bytes, declared: str | None = None) -> str:
    return content.decode(encoding_of(content, declared), "replace")


@contextmanager
def open_text(file: File) -> Iterator[IO[str]]:
    """With line ends as they are. Undecodable bytes become lone surrogates, so that they cost only their record."""
    with file.open() as stream:
        blocks = islice(iter(partial(stream.read, _BLOCK), b""), _BLOCKS_SEARCHED)
        first = next(blocks, b"")
        # ASCII says nothing about the rest.
        sample = next((block for block in blocks if not block.isascii()), first) if first.isascii() else first
    with file.open() as stream:
        yield io.TextIOWrapper(stream, encoding_of(sample), "surrogateescape", newline="")


def lines(text: IO[str]) -> Iterator[str]:
    """A line that is too long is cut to the limit, which is how callers know it."""
    while line := text.readline(MAX_RECORD_CHARACTERS):
        rest = line
        while len(rest) == MAX_RECORD_CHARACTERS and rest[-1] not in "\r\n":
            rest = text.readline(MAX_RECORD_CHARACTERS)
        yield line


def is_decoded(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False
