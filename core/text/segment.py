"""Sentences, offsets and lemmas, from spaCy's rules and simplemma's dictionaries. Nothing is downloaded."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import simplemma
import spacy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
from spacy.attrs import IDX, ORTH, SENT_START
from spacy.pipeline import Sentencizer

from sentopic.core.errors import SentopicError
from sentopic.core.shards import SEGMENTS
from sentopic.core.text.boundaries import sentence_spans
from sentopic.core.text.given import given_spans

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
# spaCy's time grows with the square of a token's length. A space in place of a character moves no offset.
_ENDLESS_TOKEN = re.compile(r"(?<!\S)(?=\S{201})\S+")
_SHORTEST_WORD = 3
_MOST_FORMS_REMEMBERED = 500_000

# Abbreviations of the news that spaCy's English lacks.
_ABBREVIATIONS = {"en": "Capt. Col. Cmdr. Det. Insp. Lt. Maj. Pres. Reps. Sens. Sgt. Sr. Supt."}


def segment(articles: Iterable[Mapping[str, Any]]) -> pa.Table:
    """The `SEGMENTS` of articles, from their doc_id, text, sentence_lengths and language."""
    rows = []
    for article in articles:
        text = article["text"]
        sentences = _segmenter(article["language"]).split(text, article["sentence_lengths"])
        for index, (start, end, lemmas, forms) in enumerate(sentences):
            row = (article["doc_id"], index, start, end, text[start:end], lemmas, forms)
            rows.append(dict(zip(_COLUMNS, row, strict=True)))
    return SEGMENTS.from_rows(rows)


_Word = tuple[str, str] | tuple[None, None]  # lemma and written form, or no content word
_Words = list[str | None]


class _Segmenter:
    def __init__(self, language: str) -> None:
        try:
            self._nlp = spacy.blank(language)
        except ImportError as error:
            raise SentopicError(
                f"spaCy cannot split the language {language!r}. Give a code such as en, fr or de. ({error})"
            ) from error
        self._language = str(self._nlp.lang)  # "en" for "eng" too
        for abbreviation in _ABBREVIATIONS.get(self._language, "").split():
            self._nlp.tokenizer.add_special_case(abbreviation, [{ORTH: abbreviation}])  # type: ignore[union-attr]
        self._sentencizer = Sentencizer()
        self.words: dict[int, _Word] = {}  # by spaCy's hash of the written form

    def split(self, text: str, lengths: list[int] | None) -> Iterator[tuple[int, int, _Words, _Words]]:
        tokens = self._sentencizer(self._nlp.tokenizer(_ENDLESS_TOKEN.sub(_with_spaces, text)))
        hashes, offsets, opens_sentence = tokens.to_array([ORTH, IDX, SENT_START]).reshape(-1, 3).T
        proposals = offsets[opens_sentence == 1].tolist()
        spans = sentence_spans(text, proposals) if lengths is None else given_spans(lengths)
        known = self.words
        words = [known.get(key) or known.setdefault(key, self._word(key)) for key in hashes.tolist()]
        lemmas, forms = [word[0] for word in words], [word[1] for word in words]
        for (start, end), (first, last) in zip(spans, np.searchsorted(offsets, spans).tolist(), strict=True):
            yield start, end, lemmas[first:last], forms[first:last]

    def _word(self, key: int) -> _Word:
        written = self._nlp.vocab.strings[key]
        if not _WORD.fullmatch(written):
            return None, None
        lemma = form = written.lower()
        if self._language in SUPPORTED_LANGUAGES:
            lemma = simplemma.lemmatize(written, self._language).lower()  # the case tells Wales from wales
        stop_words = self._nlp.Defaults.stop_words
        if min(len(lemma), len(form)) < _SHORTEST_WORD or form in stop_words or lemma in stop_words:
            return None, None
        return lemma, form


def _with_spaces(token: re.Match[str]) -> str:
    return re.sub(r"(.{199}).", r"\1 ", token[0])


_COLUMNS = SEGMENTS.schema.names
_segmenters: dict[str, _Segmenter] = {}


def _segmenter(language: str) -> _Segmenter:
    """One per process, replaced now and then because spaCy never forgets a word."""
    if language not in _segmenters or len(_segmenters[language].words) > _MOST_FORMS_REMEMBERED:
        _segmenters[language] = _Segmenter(language)
    return _segmenters[language]
