"""What the reader of any format yields."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sentopic.core.text.clean import printable

_EXCERPT_CHARACTERS = 200


class Record(NamedTuple):
    number: int  # its first line, or else its place in the file, from 1
    fields: dict[str, Any]


class BadRecord(NamedTuple):
    number: int
    reason: str
    content: str = ""

    def excerpted(self) -> "BadRecord":
        """As the `rejects` table holds it."""
        excerpt = printable(self.content[:_EXCERPT_CHARACTERS]).strip()
        return BadRecord(self.number, printable(self.reason), excerpt)


Records = Iterator[Record | BadRecord]
