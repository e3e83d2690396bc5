"""A language's tokens, lemmas and stop words: spaCy with simplemma, jieba for Chinese, Sudachi for Japanese."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import regex
import simplemma
import spacy
from numpy.typing import NDArray
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
from spacy.attrs import IDX, ORTH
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
    keys: NDArray[np.uint64]  # for `Tokenizer.word`
    proposals: list[int]  # the offsets just past what seems to end a sentence


class Tokenizer(ABC):
    def __init__(self, language: str) -> None:
        self._language = language
        self._shortest_word = 2 if language in ("ja", "ko", "zh") else 3
        try:
            self._stop_words = spacy.util.get_lang_class(language).Defaults.stop_words
        except ImportError:
            self._stop_words = set()
        self.known: dict[int, Word] = {}

    @abstractmethod
    def __call__(self, text: str) -> Tokens: ...

    def word(self, key: int) -> Word:
        return self.known[key]

    def _word(self, written: str, lemma: str | None = None) -> Word:
        if not _WORD.fullmatch(written):
            return _NO_WORD
        if lemma is None and self._language in SUPPORTED_LANGUAGES:
            lemma = simplemma.lemmatize(written, self._language)  # the case tells Wales from wales
        form, lemma = written.lower(), (lemma or written).lower()
        if min(len(lemma), len(form)) < self._shortest_word or form in self._stop_words or lemma in self._stop_words:
            return _NO_WORD
        return lemma, form


class _Spaced(Tokenizer):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        nlp: Any
        try:
            nlp = spacy.blank(language)
        except ImportError:  # spaCy does not know the language, or needs a further package for it
            nlp = spacy.blank("xx")
        nlp.vocab.lex_attr_getters = {}  # the shapes of words are slow to find, and of no use here
        self._spacy = nlp.tokenizer
        self._spacy.max_cache_size = _MOST_FORMS_REMEMBERED
        for abbreviation in _ABBREVIATIONS.get(language, "").split():
            self._spacy.add_special_case(abbreviation, [{ORTH: abbreviation}])
        self._stops = np.sort(
            np.array([nlp.vocab.strings[stop] for stop in Sentencizer.default_punct_chars], np.uint64)
        )

    def __call__(self, text: str) -> Tokens:
        keys, offsets = self._spacy(_ENDLESS_TOKEN.sub(_with_spaces, text)).to_array([ORTH, IDX]).reshape(-1, 2).T
        # The rule of spaCy's sentencizer, without its loop over tokens.
        is_stop = self._stops.take(self._stops.searchsorted(keys), mode="clip") == keys
        return Tokens(offsets.astype(np.int64), keys, (offsets[is_stop] + 1).tolist())

    def word(self, key: int) -> Word:
        return self.known.get(key) or self.known.setdefault(key, self._word(self._spacy.vocab.strings[key]))


class _Unspaced(Tokenizer):
    def __call__(self, text: str) -> Tokens:
        offsets, keys = [], []
        for offset, written, lemma in self._tokens(text):
            offsets.append(offset)
            keys.append(key := hash((written, lemma)) & 2**63 - 1)
            if key not in self.known:
                self.known[key] = self._word(written, lemma)
        proposals = [stop.end() for stop in re.finditer(r"[!?](?![!?])", text)]
        return Tokens(np.array(offsets, np.int64), np.array(keys, np.uint64), proposals)

    @abstractmethod
    def _tokens(self, text: str) -> Iterator[tuple[int, str, str | None]]:
        """Offset, written form and lemma."""


class _Chinese(_Unspaced):
    def _tokens(self, text: str) -> Iterator[tuple[int, str, None]]:
        import rjieba  # it loads its dictionary, as Sudachi does

        return ((offset, written, None) for written, offset, _ in rjieba.tokenize(text))


class _Japanese(_Unspaced):
    def __init__(self, language: str) -> None:
        from sudachipy import Dictionary

        super().__init__(language)
        dictionary = Dictionary()
        self._sudachi = dictionary.tokenizer()
        # Nouns and adjectival nouns. A verb's written form is a stem, which would be no word in a list.
        self._is_content = dictionary.pos_matcher(lambda tags: tags[0] in ("名詞", "形状詞") and tags[1] != "数詞")

    def _tokens(self, text: str) -> Iterator[tuple[int, str, str]]:
        for piece in _SUDACHI_PIECE.finditer(text):
            for token in self._sudachi.tokenize(piece[0]):
                written = token.surface() if self._is_content(token) else ""
                yield piece.start() + token.begin(), written, token.normalized_form()


def _with_spaces(token: re.Match[str]) -> str:
    return re.sub(r"(.{199}).", r"\1 ", token[0])


_KINDS: dict[str, type[Tokenizer]] = {"zh": _Chinese, "ja": _Japanese}
_tokenizers: dict[str, Tokenizer] = {}


def tokenizer(language: str) -> Tokenizer:
    """One per process, replaced now and then because spaCy never forgets a word."""
    if language not in _tokenizers or len(_tokenizers[language].known) > _MOST_FORMS_REMEMBERED:
        _tokenizers[language] = _KINDS.get(language, _Spaced)(language)
    return _tokenizers[language]
