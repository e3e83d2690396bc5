"""A language's tokens, lemmas and stop words: spaCy with simplemma, jieba for Chinese, Sudachi for Japanese."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex
import simplemma
import spacy
from numpy.typing import NDArray
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
from spacy.attrs import IDX, ORTH, SENT_START
from spacy.pipeline import Sentencizer

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c]*(?:-[\p{L}\p{M}]+)*")
# spaCy's time grows with the square of a token's length. A space in place of a character moves no offset.
_ENDLESS_TOKEN = re.compile(r"(?<!\S)(?=\S{201})\S+")
_MOST_FORMS_REMEMBERED = 500_000
_SUDACHI_PIECE = re.compile(r".{1,1000}(?:[。\n]|\Z)|.{1,1000}", re.DOTALL)  # it refuses over 64 kB, once normalised

# Abbreviations of the news that spaCy lacks.
_ABBREVIATIONS = {
    "en": "Amb. Assn. Atty. Ave. Blvd. Brig. Capt. Cmdr. Col. Cpl. Dept. Det. Drs. Ft. Govt. Hon. Insp. Lt. Maj. Msgr. "
    "Pres. Pvt. Reps. Rs. Rt. Sens. Sgt. Sr. Supt. Univ. approx. vol.",
    "es": "EE. Gral. Ing. Lic. Sres. Srta.",
    "fr": "MM. Mgr. Pr.",
}

Word = tuple[str, str] | tuple[None, None]  # lemma and written form, or no content word
_NO_WORD = None, None


class Tokens(NamedTuple):
    offsets: NDArray[np.int64]
    words: list[Word]
    proposals: list[int]  # the offsets of tokens that seem to open a sentence


class Tokenizer(ABC):
    _SHORTEST_WORD = 3

    def __init__(self, language: str) -> None:
        self._language = language
        try:
            self._stop_words = spacy.util.get_lang_class(language).Defaults.stop_words
        except ImportError:
            self._stop_words = set()
        self.known: dict[object, Word] = {}

    @abstractmethod
    def __call__(self, text: str) -> Tokens: ...

    def _word(self, written: str, lemma: str | None = None) -> Word:
        if not _WORD.fullmatch(written):
            return _NO_WORD
        if lemma is None and self._language in SUPPORTED_LANGUAGES:
            lemma = simplemma.lemmatize(written, self._language)  # the case tells Wales from wales
        form, lemma = written.lower(), (lemma or written).lower()
        shortest = 2 if self._language == "ko" else self._SHORTEST_WORD
        if min(len(lemma), len(form)) < shortest or form in self._stop_words or lemma in self._stop_words:
            return _NO_WORD
        return lemma, form


class _Spaced(Tokenizer):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        try:
            self._nlp = spacy.blank(language)
        except ImportError:  # spaCy does not know the language, or needs a further package for it
            self._nlp = spacy.blank("xx")
        for abbreviation in _ABBREVIATIONS.get(language, "").split():
            self._nlp.tokenizer.add_special_case(abbreviation, [{ORTH: abbreviation}])  # type: ignore[union-attr]
        self._nlp.tokenizer.max_cache_size = _MOST_FORMS_REMEMBERED  # type: ignore[union-attr]
        self._sentencizer = Sentencizer()

    def __call__(self, text: str) -> Tokens:
        tokens = self._sentencizer(self._nlp.tokenizer(_ENDLESS_TOKEN.sub(_with_spaces, text)))
        hashes, offsets, opens_sentence = tokens.to_array([ORTH, IDX, SENT_START]).reshape(-1, 3).T
        known, strings = self.known, self._nlp.vocab.strings
        words = [known.get(key) or known.setdefault(key, self._word(strings[key])) for key in hashes.tolist()]
        return Tokens(offsets.astype(np.int64), words, offsets[opens_sentence == 1].tolist())


class _Unspaced(Tokenizer):
    _SHORTEST_WORD = 2

    def __call__(self, text: str) -> Tokens:
        tokens = list(self._tokens(text))
        proposals = [stop.end() for stop in re.finditer(r"[!?]+\s", text)]
        return Tokens(np.array([offset for offset, _ in tokens], np.int64), [word for _, word in tokens], proposals)

    @abstractmethod
    def _tokens(self, text: str) -> Iterator[tuple[int, Word]]: ...


class _Chinese(_Unspaced):
    def _tokens(self, text: str) -> Iterator[tuple[int, Word]]:
        import rjieba  # each of these two loads a dictionary

        known = self.known
        for written, offset, _ in rjieba.tokenize(text):
            yield offset, known.get(written) or known.setdefault(written, self._word(written))


class _Japanese(_Unspaced):
    def __init__(self, language: str) -> None:
        from sudachipy import Dictionary

        super().__init__(language)
        dictionary = Dictionary()
        self._sudachi = dictionary.tokenizer()
        # Nouns and adjectival nouns. A verb's written form is a stem, which would be no word in a list.
        self._is_content = dictionary.pos_matcher(lambda tags: tags[0] in ("名詞", "形状詞") and tags[1] != "数詞")

    def _tokens(self, text: str) -> Iterator[tuple[int, Word]]:
        for piece in _SUDACHI_PIECE.finditer(text):
            for token in self._sudachi.tokenize(piece[0]):
                word = self._word(token.surface(), token.normalized_form()) if self._is_content(token) else _NO_WORD
                yield piece.start() + token.begin(), word


def _with_spaces(token: re.Match[str]) -> str:
    return re.sub(r"(.{199}).", r"\1 ", token[0])


_KINDS: dict[str, type[Tokenizer]] = {"zh": _Chinese, "ja": _Japanese}
_tokenizers: dict[str, Tokenizer] = {}


def tokenizer(language: str) -> Tokenizer:
    """One per process, replaced now and then because spaCy never forgets a word."""
    if language not in _tokenizers or len(_tokenizers[language].known) > _MOST_FORMS_REMEMBERED:
        _tokenizers[language] = _KINDS.get(language, _Spaced)(language)
    return _tokenizers[language]
