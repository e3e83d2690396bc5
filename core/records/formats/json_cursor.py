"""A place in a JSON text of any size, from which the standard decoder takes one value at a time.

Streaming parsers end at the first flaw, and at the NaN that Python and pandas write. This steps over a flawed value.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from sentopic.core.errors import UnreadableFile
from sentopic.core.records.decoding import UNDECODED, is_decoded
from sentopic.core.records.limits import MAX_RECORD_CHARACTERS, TOO_DEEP, TOO_LARGE

DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)

_BLOCK = 2**20
_NOT_SPACE = re.compile(r"\S")
_STRUCTURE = re.compile(r'["\[\]{},]')
_END_OF_STRING = re.compile(r'["\\]')
_CUT_SHORT = "it is cut short, or its brackets or quotation marks do not pair up"


class Unparsed(NamedTuple):
    reason: str
    opening: str


class Cursor:
    def __init__(self, text: IO[str]) -> None:
        self._text, self._buffer, self._at = text, "", 0
        self._problem = ""

    def peek(self) -> str:
        """The next character that is not space; empty at the end."""
        return self._buffer[self._at] if self._advance_to(_NOT_SPACE) else ""

    def items(self) -> Iterator[None]:
        """Stops before each item of an array or object, for the caller to take it."""
        closer = {"[": "]", "{": "}"}[self.peek()]
        self._at += 1
        while (mark := self.peek()) != closer:
            if mark in "]}":
                raise UnreadableFile(_CUT_SHORT)
            if mark == ",":
                self._at += 1
            else:
                yield
        self._at += 1

    def keys(self) -> Iterator[str]:
        """Stops before each value of an object."""
        for _ in self.items():
            if not isinstance(key := self.try_value(), str) or self.peek() != ":":
                raise UnreadableFile(f"it is not valid JSON near {self._buffer[self._at : self._at + 40]!r}")
            self._at += 1
            yield key

    def value(self) -> Any:
        """The next value, or `Unparsed`."""
        value = self.try_value()
        if self._problem:
            value = Unparsed(self._problem, self._buffer[self._at : self._at + 200])
            self._skip_value()
        return value

    def try_value(self) -> Any:
        """The next value. If it is flawed or too large, None, and the cursor stays."""
        self.peek()
        while True:
            held = len(self._buffer) - self._at
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                self._problem = TOO_DEEP
            except ValueError as error:
                # Only what fails at the end of the buffer can be mended by reading on.
                is_cut = "Unterminated" in str(error) or getattr(error, "pos", 0) > len(self._buffer) - 12
                if is_cut and held < MAX_RECORD_CHARACTERS and self._read(held):
                    continue
                self._problem = TOO_LARGE if is_cut and held >= MAX_RECORD_CHARACTERS else "not valid JSON"
            else:
                if end > len(self._buffer) - 3 and self._read(0):  # a number may go on
                    continue
                self._problem = "" if is_decoded(self._buffer[self._at : end]) else UNDECODED
                if not self._problem:
                    self._at = end
                    return value
            return None

    def _skip_value(self) -> None:
        depth = 0
        while self._advance_to(_STRUCTURE):
            mark = self._buffer[self._at]
            if not depth and mark in ",]}":
                return
            self._at += 1
            depth += (mark in "[{") - (mark in "]}")
            if mark == '"':
                self._skip_string()
            if not depth:
                return
        raise UnreadableFile(_CUT_SHORT)

    def _skip_string(self) -> None:
        while self._advance_to(_END_OF_STRING):
            self._at += 1
            if self._buffer[self._at - 1] == '"':
                return
            if self._at < len(self._buffer) or self._read(0):
                self._at += 1

    def _advance_to(self, pattern: re.Pattern[str]) -> bool:
        while not (found := pattern.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read(0):
                return False
        self._at = found.start()
        return True

    def _read(self, at_least: int) -> bool:
        if more := self._text.read(max(at_least, _BLOCK)):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
