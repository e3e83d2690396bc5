"""What a model remembers of its training text: its languages and their words, and the boilerplate to be ignored."""

from itertools import chain, repeat
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy import sparse

from sentopic.core.encoding.storage import as_matrix
from sentopic.core.errors import SentopicError
from sentopic.core.model.corpus import Corpus
from sentopic.core.shards import document_numbers
from sentopic.core.topics.alignment import directions, language_shift

_LEAST_SHARE_OF_A_LANGUAGE, _SENTENCES_ENOUGH_FOR_A_LANGUAGE = 0.02, 1000
_MOST_WORDS = 30_000  # per language
_FEWEST_SENTENCES_PER_WORD = 3
_SHORTEST_MENU = 7  # words
_LONGEST_TRAINING_DOCUMENT = 256  # sentences; longer ones train in pieces, so that a batch stays bounded


class Language(BaseModel, frozen=True):
    code: str
    n_words: int
    shift: list[float]  # of its embeddings, from those of the first language; unused for that one


class Lexicon(BaseModel, frozen=True):
    """Its methods take segments with a `language` column, and an `embedding` where they return a corpus."""

    words: list[str]  # language after language
    boilerplate: list[str]
    languages: list[Language] = []  # commonest first; any other counts as the first. Formats 1 and 2 name none

    @classmethod
    def learn(cls, sample: pa.Table, known: "Lexicon | None" = None) -> Self:
        """The boilerplate of `known` stays, as do its languages, in their order and with their shifts."""
        known = known or cls(words=[], boilerplate=[])
        boilerplate = sorted({*_find_boilerplate(sample), *known.boilerplate})
        kept = ~_is_among(sample, boilerplate)
        sentences, document = sample.filter(kept), document_numbers(sample)[kept]
        codes = list(dict.fromkeys([*(language.code for language in known.languages), *_common_languages(sentences)]))
        language = _language_numbers(sentences, codes)
        words = [_find_words(sentences.filter(language == n), document[language == n]) for n in range(len(codes))]
        if not any(words):
            raise SentopicError(
                "The texts hold only stop words, numbers and very short words, so topics would have no words. "
                "Check the text column and the language."
            )
        shifts = [own.shift for own in known.languages]
        shifts += [_shift(sentences, document, language, number) for number in range(len(shifts), len(codes))]
        languages = [
            Language(code=code, n_words=len(own), shift=shift)
            for code, own, shift in zip(codes, words, shifts, strict=True)
        ]
        return cls(words=list(chain(*words)), boilerplate=boilerplate, languages=languages)

    def grown(self, sample: pa.Table, counts: NDArray[np.float32]) -> tuple[Self, NDArray[np.int64]]:
        """With what `sample` adds, and each word's place in this lexicon, or -1.

        In a full vocabulary, the words that the sample lacks make room, those with the lowest `counts` first.
        """
        fresh = self.learn(sample, known=self)
        words, columns, languages = list[str](), list[int](), []
        for language, wanted, had in zip(
            fresh.languages, fresh._columns(), chain(self._columns(), repeat({})), strict=False
        ):
            own = list(dict.fromkeys([*wanted, *sorted(had, key=lambda word: -counts[had[word]])]))[:_MOST_WORDS]
            words += own
            columns += [had.get(word, -1) for word in own]
            languages.append(language.model_copy(update={"n_words": len(own)}))
        return fresh.model_copy(update={"words": words, "languages": languages}), np.array(columns, np.int64)

    def _columns(self) -> list[dict[str, int]]:
        """For each language, the place of each word."""
        ends = np.cumsum(self.vocabularies)
        return [
            {self.words[n]: n for n in range(end - size, end)}
            for size, end in zip(self.vocabularies, ends, strict=True)
        ]

    @property
    def vocabularies(self) -> tuple[int, ...]:
        """How many of `words` each language has."""
        return tuple(language.n_words for language in self.languages) or (len(self.words),)

    def is_boilerplate(self, sentences: pa.Table) -> NDArray[np.bool_]:
        return _is_among(sentences, self.boilerplate)

    def subject_matter(self, sentences: pa.Table) -> pa.Table:
        """The sentences of `training_corpus`."""
        return sentences.filter(~self.is_boilerplate(sentences))

    def tokens(self, sentences: pa.Table) -> pa.Table:
        """The occurrences of `words`: word, sentence, and position among all the table's tokens."""
        tokens = _tokens(sentences)
        language = self._language_numbers(sentences)[tokens["sentence"].to_numpy()]
        words, first = np.full(len(tokens), -1), 0
        for number, size in enumerate(self.vocabularies):
            vocabulary = pa.array(self.words[first : first + size], pa.string())
            found = pc.index_in(tokens["lemma"].filter(language == number), vocabulary)
            words[language == number] = pc.add(found, first).fill_null(-1)
            first += size
        return tokens.drop_columns("lemma").append_column("word", pa.array(words)).filter(words >= 0)

    def counts(self, sentences: pa.Table) -> sparse.csr_array:
        """(sentences, words)"""
        tokens = self.tokens(sentences)
        places = tokens["sentence"].to_numpy(), tokens["word"].to_numpy()
        return sparse.csr_array((np.ones(len(tokens), np.float32), places), shape=(len(sentences), len(self.words)))

    def corpus(self, sentences: pa.Table) -> tuple[Corpus, NDArray[np.int64]]:
        """What the model is to judge, and for each sentence the row of it that gives the verdict.

        Boilerplate goes with the sentence before it, or the first one after. Judged for itself, a sign-off
        that ends every article would put them all under whichever topic it happens to resemble.
        """
        document = document_numbers(sentences)
        judged = ~self.is_boilerplate(sentences)
        judged |= (np.bincount(document, weights=judged) == 0)[document]  # an article with nothing else
        lengths = np.bincount(document[judged])
        first_rows = np.cumsum(lengths) - lengths
        return self._corpus(sentences.filter(judged), lengths), np.maximum(np.cumsum(judged) - 1, first_rows[document])

    def training_corpus(self, sentences: pa.Table) -> Corpus:
        kept = ~self.is_boilerplate(sentences)
        opens_piece = sentences["sentence_index"].to_numpy() % _LONGEST_TRAINING_DOCUMENT == 0
        _, lengths = np.unique(np.cumsum(opens_piece)[kept], return_counts=True)
        return self._corpus(sentences.filter(kept), lengths)

    def _corpus(self, sentences: pa.Table, lengths: NDArray[np.int64]) -> Corpus:
        embeddings = as_matrix(sentences["embedding"])
        if len(self.languages) > 1:
            embeddings, language = directions(embeddings), self._language_numbers(sentences)
            for number, own in enumerate(self.languages[1:], 1):
                embeddings[language == number] -= np.array(own.shift, np.float32)
        return Corpus(embeddings, self.counts(sentences), lengths, self.vocabularies)

    def _language_numbers(self, sentences: pa.Table) -> NDArray[np.int64]:
        return _language_numbers(sentences, [language.code for language in self.languages])


def _common_languages(sentences: pa.Table) -> list[str]:
    counts = pc.value_counts(sentences["language"]).to_pylist()
    first, *others = sorted(counts, key=lambda entry: (-entry["counts"], entry["values"]))
    least = min(_LEAST_SHARE_OF_A_LANGUAGE * len(sentences), _SENTENCES_ENOUGH_FOR_A_LANGUAGE)
    return [first["values"], *(entry["values"] for entry in others if entry["counts"] >= least)]


def _language_numbers(sentences: pa.Table, codes: list[str]) -> NDArray[np.int64]:
    return np.asarray(pc.index_in(sentences["language"], pa.array(codes, pa.string())).fill_null(0), np.int64)


def _shift(sentences: pa.Table, document: NDArray[np.int64], language: NDArray[np.int64], number: int) -> list[float]:
    if not number:
        return []
    _, starts, lengths = np.unique(document, return_index=True, return_counts=True)
    articles = np.add.reduceat(directions(as_matrix(sentences["embedding"])), starts) / lengths[:, None]
    own, main = (articles[language[starts] == n].astype(np.float32) for n in (number, 0))
    return list(language_shift(own, main).astype(float).round(6).tolist())


def _tokens(sentences: pa.Table) -> pa.Table:
    lists = sentences["lemmas"].combine_chunks()
    lemmas = pc.list_flatten(lists)
    columns = {"lemma": lemmas, "sentence": pc.list_parent_indices(lists), "position": np.arange(len(lemmas))}
    return pa.table(columns).drop_null()


def _find_words(sentences: pa.Table, document: NDArray[np.int64]) -> list[str]:
    tokens = _tokens(sentences)
    if not len(tokens):
        return []
    tokens = tokens.append_column("in_menu", pa.array(_is_in_menu(tokens, document)))
    counts = tokens.group_by("lemma").aggregate([("sentence", "count_distinct"), ("in_menu", "mean")])
    n_sentences = pc.field("sentence_count_distinct")
    common = counts.filter((n_sentences >= _FEWEST_SENTENCES_PER_WORD) & (pc.field("in_menu_mean") <= 0.5))
    usable = common if len(common) >= 50 else counts  # a handful of texts needs every word it has
    ranked = usable.sort_by([("sentence_count_distinct", "descending"), ("lemma", "ascending")])
    return list(ranked["lemma"][:_MOST_WORDS].to_pylist())


def _is_in_menu(tokens: pa.Table, document: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Scrapers glue share bars and menus to sentences. They show as long, recurring runs with no stop word."""
    lemma = tokens["lemma"].combine_chunks().dictionary_encode().indices.to_numpy()
    sentence, position = tokens["sentence"].to_numpy(), tokens["position"].to_numpy()
    reach = _SHORTEST_MENU - 1
    opens_run = (position[reach:] - position[:-reach] == reach) & (sentence[reach:] == sentence[:-reach])
    runs = np.flatnonzero(opens_run)[:, None] + np.arange(_SHORTEST_MENU)
    _, key = np.unique(lemma[runs], axis=0, return_inverse=True)
    in_menu = np.zeros(len(tokens), dtype=bool)
    in_menu[runs[_recurs(key, document[sentence[runs[:, 0]]], document.max() + 1)]] = True
    return in_menu


def _recurs(key: NDArray[np.int64], document: NDArray[np.int64], n_documents: int) -> NDArray[np.bool_]:
    """For each item, whether its key is found in many documents."""
    many = max(min(10, n_documents // 2), 3, n_documents // 500)
    once_per_document = np.unique(key.astype(np.int64) * n_documents + document)
    return np.asarray(np.bincount(once_per_document // n_documents)[key] >= many)


def _find_boilerplate(sentences: pa.Table) -> list[str]:
    """Sentences that recur in many articles which are otherwise their own.

    Articles made mostly of recurring sentences are versions of one story, and do not count.
    """
    keys = _keys(sentences).combine_chunks().dictionary_encode()
    key, document = keys.indices.to_numpy(), document_numbers(sentences)
    lengths = np.bincount(document)
    recurring = _recurs(key, document, len(lengths))
    rows = recurring & (np.bincount(document, weights=recurring) <= lengths / 2)[document]
    found = np.unique(key[rows][_recurs(key[rows], document[rows], len(lengths))])
    return sorted(keys.dictionary.take(found).to_pylist())


def _is_among(sentences: pa.Table, boilerplate: list[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(_keys(sentences), pa.array(boilerplate, pa.string())))


def _keys(sentences: pa.Table) -> pa.ChunkedArray:
    """The sentences, whatever their case and wrapping."""
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_lower(sentences["text"])), " ")
