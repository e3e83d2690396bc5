"""Which language each text is in, by CLD2 and by the texts around it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pycld2

from sentopic.core.errors import SentopicError
from sentopic.core.text.codes import AUTO, plain_code

_CHARACTERS_READ = 1500
_ENOUGH_FOR_A_TEXT, _ENOUGH_FOR_A_FILE = 150, 80  # bytes of letters; CLD2 misreads one short headline in a hundred
_ENOUGH_FOR_ANY_GUESS = 800
_LEAST_SHARE = 0.1  # of a file's texts, for a language to be believed of a short text in it
_CODES = {plain_code(code) for _, code in pycld2.LANGUAGES if len(code) == 2} - {"un", "xx"}


class _Guess(NamedTuple):
    language: str | None
    script: str
    evidence: int


class Languages:
    """Identifies the texts of one file, batch after batch."""

    def __init__(self, language: str = AUTO) -> None:
        self._given = None if language == AUTO else language_code(language)
        self._evidence: dict[str, Counter[str]] = defaultdict(Counter)  # script -> language -> bytes
        self._n_texts: Counter[str | None] = Counter()

    def identify(self, texts: Sequence[str]) -> list[str | None]:
        """A short or doubtful text takes the file's language, among those in its script; None if there is none."""
        if self._given:
            return [self._given] * len(texts)
        guesses = [_guess(text) for text in texts]
        self._n_texts.update(guess.language for guess in guesses)
        for guess in guesses:
            if guess.language:
                self._evidence[guess.script][guess.language] += guess.evidence
        return [self._settle(guess) for guess in guesses]

    def _settle(self, guess: _Guess) -> str | None:
        if guess.language and guess.evidence >= _ENOUGH_FOR_A_TEXT:
            return guess.language
        evidence = self._evidence[guess.script]
        if evidence.total() < (_ENOUGH_FOR_A_FILE if guess.script == "LATIN" else 1):
            return None
        if guess.language and self._n_texts[guess.language] >= max(_LEAST_SHARE * self._n_texts.total(), 3):
            return guess.language
        return evidence.most_common(1)[0][0]


def language_code(name: str) -> str:
    """The code that the tables use, such as pt for pt-BR and en for eng."""
    code = plain_code(name)
    if code in _CODES or code == AUTO:
        return code
    from spacy.util import get_lang_class  # slow to import, and the usual codes do not need it

    try:
        return str(get_lang_class(code).lang)
    except (ImportError, ValueError):
        raise SentopicError(f"{name!r} is not a language code. Give one such as en, fr or zh, or auto.") from None


def _guess(text: str) -> _Guess:
    # From the middle, since a page in any language may open with an English notice.
    start = max(len(text) - _CHARACTERS_READ, 0) // 2
    text = text[start : start + _CHARACTERS_READ]
    script = _script(text)
    try:
        is_reliable, n_bytes, [(_, code, percent, _), *_] = pycld2.detect(
            text, isPlainText=True, bestEffort=script != "LATIN"
        )
    except pycld2.error:  # code points that Unicode reserves
        return _Guess(None, script, 0)
    code = plain_code(code)
    # A dialect that CLD2 lacks shows as a blend of its neighbours. A table of figures has too few letters.
    is_long = n_bytes >= _ENOUGH_FOR_ANY_GUESS and percent >= 40
    return _Guess(code if (is_reliable or is_long) and code in _CODES else None, script, n_bytes * percent // 100)


def _script(text: str) -> str:
    if text.isascii():
        return "LATIN"
    letters = filter(str.isalpha, text[:: 1 + len(text) // 40])
    names = Counter(unicodedata.name(letter, "LATIN").split()[0] for letter in letters)
    name = names.most_common(1)[0][0] if names else "LATIN"
    return "CJK" if name.startswith(("HIRAGANA", "KATAKANA")) else name
