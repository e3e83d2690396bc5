"""Where sentences start and end: spaCy's proposals, corrected for quotations and for layout."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

MAX_SENTENCE_CHARACTERS = 600  # even a table of figures this long nearly fits an encoder's 256 tokens

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_OPENERS = "“‘«„‹([{¿¡「『（《"
_CLOSING_QUOTES = "\"'”’»"
_UNSPACED_STOPS = "。！？｡．"
_UNSPACED_STOP = re.compile(rf"[{_UNSPACED_STOPS}]+(?!(?<=\d．)\d)")
# As scrapers leave them: media.The, 2017.The, said."The. A mark that was lost in decoding shows as a question mark.
_GLUED = re.compile(r"""[.!?](?<=[^\W_][^\W_].|[)%”’"\d]..|.[)%”’"].)["“”’?)]{0,3}(?=([^\W\d_])([^\W\d_]|[ '’]))""")
_NOT_GLUED = re.compile(r"(?:\b(?:Mrs?|Ms|Dr|St|Prof|Gen|Sen|Ph|vs)\.|\.\w\.|Yahoo!|(?:www\.|[/@])\S*)\w\Z")
_IN_A_NAME = re.compile(r"(?:com|net|org|pdf|jpg|gif|exe)\b", re.IGNORECASE)
# An abbreviation that also ends its sentence, as the next word shows.
_FINAL_ABBREVIATION = re.compile(
    r"\.(?<=Inc.|orp.|Ltd.| Co.|U.S.|U.K.|a.m.|p.m.|etc.) (?=(?:The|He|She|It|They|We|But|This) [a-z])"
)
_NUMBERING = re.compile(r"\b(?:Nos?|Art|Fig|pp?|Vol)\. ?\Z")
_SHORT_LAST_WORD = re.compile(r"(?<!\S)[^\W\d_]{1,4}\. \Z")
_LIST_NUMBER = re.compile(r"^\d+\Z", re.MULTILINE)
_SPEAKER = re.compile(r"(?:(?:[A-Z][\w.'’-]*|I) ){1,4}(?:said|says|asked|asks|added|shouted|replied|wrote)[.,]")
_QUOTING_PARTICLE = re.compile("と|など|って")


def sentence_spans(text: str, proposals: Iterable[int]) -> list[tuple[int, int]]:
    """Ordered spans that hold every character of a clean `text` except the white space between sentences.

    `proposals` are offsets just past the punctuation that may end a sentence.
    """
    unspaced = [] if text.isascii() else [stop.end() for stop in _UNSPACED_STOP.finditer(text)]
    abbreviated = [stop.end() for stop in _FINAL_ABBREVIATION.finditer(text)]
    starts = (_settle(text, word) for word in _next_words(text, [*proposals, *unspaced, *abbreviated]))
    lines = (line_end.end() for line_end in re.finditer("\n+", text))
    cuts = sorted({0, len(text), *lines, *_glued_starts(text), *(start for start in starts if start is not None)})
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
    if gap == ". ":  # nearly always
        if text[gap_start - 1].isdigit() and _LIST_NUMBER.search(text, max(gap_start - 3, 0), gap_start):
            return None
        return word if text[word].isupper() or not _follows_abbreviation(text, word) else None
    parts = list(re.finditer(r"\S+", gap))
    if not parts:
        return word
    if any(stop in gap for stop in _UNSPACED_STOPS):
        goes_on = gap[-1] in "」』" and _QUOTING_PARTICLE.match(text, word)
        return None if goes_on else gap_start + len(gap.rstrip(_OPENERS))
    if parts[0][0] == gap:  # left to `_glued_starts`
        return None
    # An opening quotation mark belongs to the next sentence, even with the space that French gives it.
    closing = parts[:1] + [part for part in parts[1:] if part.end() < len(gap) and part[0] not in _OPENERS]
    # "Why?" he asked. "Stop!" Smith said.
    is_attribution = text[word].islower() or ("." not in gap and _SPEAKER.match(text, word))
    if is_attribution and closing[-1][0][-1] in _CLOSING_QUOTES:
        return None
    return gap_start + closing[-1].end()


def _follows_abbreviation(text: str, word: int) -> bool:
    """One that spaCy does not know, which shows in the number or the lower case that comes next."""
    if text[word].isdigit():
        return bool(_NUMBERING.search(text, max(word - 6, 0), word))
    last_word = _SHORT_LAST_WORD.search(text, max(word - 6, 0), word)
    return bool(last_word and text[word].islower() and not text[max(word - 200, 0) : word].islower())


def _glued_starts(text: str) -> Iterator[int]:
    for stop in _GLUED.finditer(text):
        word = stop.end()
        is_acronym = stop[2].isupper() and not text[max(stop.start() - 3, 0) : stop.start()].islower()  # ASP.NET
        if not stop[1].isupper() or is_acronym or _IN_A_NAME.match(text, word):
            continue
        if not _NOT_GLUED.search(text, max(word - 60, 0), word + 1):
            # A straight quotation mark opens the next sentence if none is open on its line.
            line = text[max(word - MAX_SENTENCE_CHARACTERS, 0) : word].rpartition("\n")[2]
            yield word - (stop[0][-1] == "“" or (stop[0][-1] == '"' and line.count('"') % 2))


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span without its outer white space, in even pieces if it is too long to encode whole."""
    stretch = text[start:end]
    start, end = end - len(stretch.lstrip()), start + len(stretch.rstrip())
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
