"""Text as users hand it over: a string, or a list of sentences that are already split."""

from collections.abc import Sequence
from typing import Any

Text = str | Sequence[str]

MAX_TEXT_CHARACTERS = 1_000_000


def text_problem(text: object) -> str | None:
    """What keeps `text` from being used, to follow the words "its text"."""
    parts: list[Any] = text if isinstance(text, list) else [text]
    if not all(isinstance(part, str) for part in parts):
        return "is neither a string nor a list of strings"
    if sum(map(len, parts)) > MAX_TEXT_CHARACTERS:
        return f"is over {MAX_TEXT_CHARACTERS:,} characters"
    return None


def joined(sentences: Sequence[str]) -> tuple[str, list[int]]:
    """One string, and the lengths of its sentences."""
    return well_formed("\n".join(sentences)), [len(sentence) for sentence in sentences]


def given_spans(lengths: Sequence[int]) -> list[tuple[int, int]]:
    """Where the given sentences lie in their `joined` text."""
    spans, start = [], 0
    for length in lengths:
        spans.append((start, start + length))
        start += length + 1
    return spans


def well_formed(text: str) -> str:
    """`text` with "?" for each half of a broken surrogate pair, which JSON allows and Arrow does not."""
    return text if text.isascii() else text.encode(errors="replace").decode()
