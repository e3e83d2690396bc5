"""Text as it was written: without the markup, wrapping and marks that it picked up on its way here.

Cleaning a clean text changes nothing.
"""

import re
from itertools import pairwise

from sentopic.core.text.given import Text, joined, well_formed
from sentopic.core.text.markup import without_markup

UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # Chinese and Japanese, as a class of characters

_WIDEST_WRAPPED_LINE = 120
_SHORT_LINE = 0.5  # of the widest
_COUNTERPARTS = {"\v": "\n", "\f": "\n\n", "\r": "\n", "\r\n": "\n", "\u2028": "\n", "\u2029": "\n\n"}
_COUNTERPARTS |= dict.fromkeys("\x1c\x1d\x1e\x1f\xa0\u202f", " ")
# What is left of quotation marks and dashes once Windows-1252 has been read as Latin-1.
_COUNTERPARTS |= {chr(byte): bytes([byte]).decode("cp1252", "ignore") for byte in range(0x80, 0xA0)}
_UNPRINTABLE = re.compile(
    r"\r\n|\x1b\[[\d;]*[A-Za-z]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u200b\u200e\u200f\u2028-\u202f\u2060\u2066-\u2069\ufdd0-\ufdef\ufeff\ufffe\uffff]"
)
_COUNT_OF_THE_REST = r"\[\+?\s?[\d,]+ (?:chars|characters|symbols)\]"
_LINK_TO_THE_REST = (
    r"(?:Continue reading|Read more|Read the full (?:story|article)) ?(?:…|\.{3}|»|→|>>|\Z)|\(more(?:…|\.{3})\)"
)
_FEED_FOOTER = r"The post [^a-z\s].* appeared first on (?:[^.\n]|\.\w){1,60}\.?"
_TRUNCATION = re.compile(
    rf"(?:(?:…|\.{{3}}) ?)?{_COUNT_OF_THE_REST}"
    rf"|(?:(?:\[(?:…|\.{{3}})\]|{_LINK_TO_THE_REST}|{_FEED_FOOTER})\s*)+\Z"
)
_LONGEST_MARK = 400
_SPACE_AT_A_WRAP = re.compile(f"(?<=[{UNSPACED}])\r(?=[{UNSPACED}])")


def clean_text(text: Text) -> tuple[str, list[int] | None]:
    """One string, in which every line break ends a sentence; and the lengths of the sentences if they were given."""
    if isinstance(text, str):
        return _unwrapped(_words_alone(text)), None
    return joined([" ".join(_words_alone(sentence).split("\n")) for sentence in text])


def clean_line(text: str) -> str:
    return " ".join(_words_alone(text).split())


def printable(text: str) -> str:
    """Without control characters, other than tabs and line feeds, and with plain spaces for no-break ones."""
    if text.replace("\n", "").isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: _COUNTERPARTS.get(found[0], ""), well_formed(text))


def _words_alone(text: str) -> str:
    text = printable(text)
    if (plain := without_markup(text)) is not text:
        text = printable(plain)  # an entity can name a control character
    head, tail = text[:-_LONGEST_MARK], text[-_LONGEST_MARK:]
    if "chars]" in head:
        head = re.sub(_COUNT_OF_THE_REST, "", head)
    if any(sign in tail for sign in ("]", "(more", "Read ", "Continue reading", "The post ")):
        tail = _TRUNCATION.sub("", tail)
    return head + tail


def _unwrapped(text: str) -> str:
    """With the lines that continue a paragraph joined, and neither indents nor runs of blank lines."""
    lines = text.strip("\n").split("\n")
    is_wrapped = 2 * sum(len(line) for line in lines if len(line) > _WIDEST_WRAPPED_LINE) < len(text)
    bare = [line.strip() for line in lines]
    indents = [len(line) - len(line.lstrip()) for line in lines]
    margin = min((indent for indent, line in zip(indents, bare, strict=True) if line), default=0)
    parts, width = bare[:1], min(max(map(len, bare)), _WIDEST_WRAPPED_LINE)
    for (previous, line), indent in zip(pairwise(bare), indents[1:], strict=True):
        if not line:
            continue
        if not previous or (indent > margin and not line[0].islower()):
            parts += "\n\n", line
        else:
            had_room = len(previous) + len(line.partition(" ")[0]) < _SHORT_LINE * width  # as after a heading
            parts += "\r" if (is_wrapped and not had_room) or line[0].islower() else "\n" * (1 + is_wrapped), line
    text = "".join(parts).lstrip()
    return (text if text.isascii() else _SPACE_AT_A_WRAP.sub("", text)).replace("\r", " ")
