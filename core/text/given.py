"""Text as users hand it over: a string, or a list of sentences that are already split."""

from collections.abc import Mapping, Sequence

Text = str | Sequence[str]

MAX_TEXT_CHARACTERS = 1_000_000


def joined(text: Text) -> tuple[str, list[int] | None]:
    """One string, and the lengths of its sentences if they were given."""
    if isinstance(text, str):
        return well_formed(text), None
    if isinstance(text, Mapping):  # a whole record, whose keys would pass for sentences
        raise TypeError(type(text))
    sentences = list(text)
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
    return text.encode(errors="replace").decode()
