"""Where sentences start and end: spaCy's proposals, corrected for quotations and for layout."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

MAX_SENTENCE_CHARACTERS = 600  # even a table of figures this long nearly fits an encoder's 256 tokens
_WIDEST_WRAPPED_LINE = 120

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_OPENERS = "“‘«„‹([{¿¡"
_CLOSING_QUOTES = "\"'”’»"
_UNSPACED_STOPS = "。！？｡"


def sentence_spans(text: str, proposals: Iterable[int]) -> list[tuple[int, int]]:
    """Ordered spans that hold every character of `text` except the white space between sentences.

    `proposals` are the offsets of the words that follow a sentence's final punctuation.
    """
    unspaced = (stop.end() for stop in re.finditer(f"[{_UNSPACED_STOPS}]+", text))  # inside one token to spaCy
    starts = (_settle(text, word) for word in _next_words(text, [*proposals, *unspaced]))
    cuts = sorted({0, len(text), *_paragraph_starts(text), *(start for start in starts if start is not None)})
    return [span for start, end in pairwise(cuts) for span in _pieces(text, start, end)]


def _next_words(text: str, offsets: list[int]) -> Iterator[int]:
    """The first letter or digit from each offset on, each only once."""
    word = -1
    for offset in sorted(offsets):
        if offset > word:
            if not (found := _LETTER_OR_DIGIT.search(text, offset)):
                return
            yield (word := found.start())


def _settle(text: str, word: int) -> int | None:
    """Where the sentence starts whose first word is at `word`; None if the old sentence goes on."""
    gap_start = word
    while gap_start and not text[gap_start - 1].isalnum():
        gap_start -= 1
    if gap_start == 0:
        return None
    gap = text[gap_start:word]
    parts = list(re.finditer(r"\S+", gap))
    if not parts:
        return word
    if any(stop in gap for stop in _UNSPACED_STOPS):
        return gap_start + len(gap.rstrip(_OPENERS))
    if parts[0][0] == gap:  # "media.The union" was glued by a scraper; "Yahoo!Mail" was not
        return word if gap[0] == "." and text[word].isupper() else None
    # An opening quotation mark belongs to the next sentence, even with the space that French gives it.
    closing = parts[:1] + [part for part in parts[1:] if part.end() < len(gap) and part[0] not in _OPENERS]
    if text[word].islower() and closing[-1][0][-1] in _CLOSING_QUOTES:  # "Why?" he asked.
        return None
    return gap_start + closing[-1].end()


def _paragraph_starts(text: str) -> Iterator[int]:
    """Offsets of the lines that begin a paragraph, as against those that continue a wrapped one."""
    lines = text.splitlines(keepends=True)
    is_wrapped = 2 * sum(len(line) for line in lines if len(line) > _WIDEST_WRAPPED_LINE) < len(text)
    margin = min((_indent(line) for line in lines if not line.isspace()), default=0)
    offset = 0
    for previous, line in pairwise(lines):
        offset += len(previous)
        stands_apart = not is_wrapped or _indent(line) > margin
        if line.isspace() or previous[-1] == "\u2029" or (stands_apart and not line.lstrip()[0].islower()):
            yield offset


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span without its outer white space, in even pieces if it is too long to encode whole."""
    stretch = text[start:end]
    start, end = start + _indent(stretch), start + len(stretch.rstrip())
    while (length := end - start) > MAX_SENTENCE_CHARACTERS:
        even = length // -(-length // MAX_SENTENCE_CHARACTERS)
        whole_words = re.match(r".*\S(?=\s)", text[start : start + even + 1], re.DOTALL)
        piece = whole_words[0] if whole_words else text[start : start + even]
        yield start, start + len(piece)
        start += len(piece)
        while text[start].isspace():
            start += 1
    if start < end:
        yield start, end
