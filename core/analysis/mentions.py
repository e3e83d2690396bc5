"""The sentences that mention a tracked name."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import regex

from sentopic.core.errors import SentopicError
from sentopic.core.tables import MENTIONS
from sentopic.core.text.clean import UNSPACED
from sentopic.core.topics.guides import is_printable

MOST_WORDS, _LONGEST_WORD = 1000, 200
_SPACED_LETTER = rf"(?:(?![{UNSPACED}\uac00-\ud7af])[\p{{L}}\p{{M}}\p{{N}}])"  # Korean too glues particles on
_LONGEST_IN_CAPITALS = 3
_VARIANTS = {" ": "[\\s\u00a0\u202f]+", "'": "['’]", "’": "['’]", "-": "[-‐‑–]"}


def checked_words(words: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(unicodedata.normalize("NFC", " ".join(word.split())) for word in words))
    if not 0 < len(distinct) <= MOST_WORDS:
        raise SentopicError(f"A name has 1 to {MOST_WORDS:,} words or phrases.")
    for word in distinct:
        if len(word) > _LONGEST_WORD or not is_printable(word) or not any(map(str.isalnum, word)):
            raise SentopicError(
                f"{word[:_LONGEST_WORD]!r} cannot be tracked: a word has a letter or digit, "
                f"and up to {_LONGEST_WORD} printable characters."
            )
    return distinct


def mentions(sentences: pa.Table, tracked: Mapping[str, Sequence[str]]) -> pa.Table:
    sentences = sentences.filter(~pc.field("is_boilerplate"))
    return MENTIONS.from_rows([row | {"name": n} for n, words in tracked.items() for row in _matches(sentences, words)])


def _matches(sentences: pa.Table, words: Sequence[str]) -> Iterator[dict[str, object]]:
    # Arrow finds the few sentences quickly, but its expressions know the word boundaries of ASCII alone.
    anywhere = "|".join(map(_spellings, words))
    suspects = sentences.filter(pc.match_substring_regex(sentences["text"], anywhere, ignore_case=True))
    patterns = {word: _whole(word) for word in words}
    for row in suspects.to_pylist():
        text, has_capitals = row["text"], not row["text"].islower()
        found = (
            (match.start(), -len(word), word)
            for word, pattern in patterns.items()
            for match in pattern.finditer(text)
            if not has_capitals or _is_cased_like(match[0], word)
        )
        if first := min(found, default=None):
            yield row | {"word": first[-1]}


def _is_cased_like(found: str, word: str) -> bool:
    """Apple is not an apple, nor WHO a Who. Longer acronyms are often written like names, as Opec is."""
    if word.isupper() and sum(map(str.isalpha, word)) <= _LONGEST_IN_CAPITALS:
        return found.isupper()
    return word.islower() or not found.islower()


def _spellings(word: str) -> str:
    return "".join(_VARIANTS.get(character) or re.escape(character) for character in word)


def _whole(word: str) -> regex.Pattern:
    before = f"(?<!{_SPACED_LETTER})" * bool(regex.match(_SPACED_LETTER, word[0]))
    after = f"(?!{_SPACED_LETTER})" * bool(regex.match(_SPACED_LETTER, word[-1]))
    return regex.compile(before + _spellings(word) + after, regex.IGNORECASE)
