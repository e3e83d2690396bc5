"""What a model remembers of its training text: its vocabulary, and the boilerplate to be ignored."""

from collections import Counter, defaultdict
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

_MOST_WORDS = 30_000
_FEWEST_SENTENCES_PER_WORD = 3
_LONGEST_TRAINING_DOCUMENT = 256  # sentences; longer ones train in pieces, so that a batch stays bounded


class Lexicon(BaseModel, frozen=True):
    """Its methods take segments with an `embedding` column."""

    words: list[str]
    boilerplate: list[str]

    @classmethod
    def learn(cls, sample: pa.Table) -> Self:
        boilerplate = _find_boilerplate(sample)
        subject_matter = sample.filter(~_is_among(sample, boilerplate))
        return cls(words=_find_words(subject_matter), boilerplate=boilerplate)

    def is_boilerplate(self, sentences: pa.Table) -> NDArray[np.bool_]:
        return _is_among(sentences, self.boilerplate)

    def spellings(self, sample: pa.Table) -> list[str]:
        """How to show each of `words`: as itself, unless it is seldom written so, as "medium" for "media"."""
        pairs = pa.table({name: pc.list_flatten(sample[name]) for name in ("lemmas", "forms")}).drop_null()
        counts = pairs.group_by(["lemmas", "forms"]).aggregate([([], "count_all")]).sort_by("forms")
        written: dict[str, Counter[str]] = defaultdict(Counter)
        for lemma, form, count in zip(*counts.to_pydict().values(), strict=True):
            written[lemma][form] = count
        shown, taken = [], set(self.words)
        for lemma in self.words:
            [(form, count)] = written[lemma].most_common(1)
            shown.append(form if written[lemma][lemma] < count / 10 and form not in taken else lemma)
            taken.add(shown[-1])
        return shown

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
        tokens = _tokens(sentences)
        columns = pc.index_in(tokens["lemma"], pa.array(self.words, pa.string()))
        rows = tokens["sentence"].filter(pc.is_valid(columns)).to_numpy()
        counts = sparse.csr_array(
            (np.ones(len(rows), np.float32), (rows, columns.drop_null().to_numpy())),
            shape=(len(sentences), len(self.words)),
        )
        return Corpus(as_matrix(sentences["embedding"]), counts, lengths)


def _tokens(sentences: pa.Table) -> pa.Table:
    lemmas = sentences["lemmas"].combine_chunks()
    return pa.table({"lemma": pc.list_flatten(lemmas), "sentence": pc.list_parent_indices(lemmas)}).drop_null()


def _find_words(sentences: pa.Table) -> list[str]:
    counts = _tokens(sentences).group_by("lemma").aggregate([("sentence", "count_distinct")])
    if not len(counts):
        raise SentopicError(
            "The texts hold only stop words, numbers and words of under three letters, so topics would "
            "have no words. Check the text column and the language."
        )
    common = counts.filter(pc.field("sentence_count_distinct") >= _FEWEST_SENTENCES_PER_WORD)
    usable = common if len(common) >= 50 else counts  # a handful of texts needs every word it has
    ranked = usable.sort_by([("sentence_count_distinct", "descending"), ("lemma", "ascending")])
    return list(ranked["lemma"][:_MOST_WORDS].to_pylist())


def _find_boilerplate(sentences: pa.Table) -> list[str]:
    """Sentences that recur in many articles which are otherwise their own.

    Articles made mostly of recurring sentences are versions of one story, and do not count.
    """
    keys = _keys(sentences).combine_chunks().dictionary_encode()
    key, document = keys.indices.to_numpy(), document_numbers(sentences)
    lengths = np.bincount(document)
    many = max(min(10, len(lengths) // 2), 3, len(lengths) // 500)

    def recurs(rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        once_per_document = np.unique(key[rows].astype(np.int64) * len(lengths) + document[rows])
        return np.bincount(once_per_document // len(lengths), minlength=len(keys.dictionary)) >= many

    recurring = recurs(np.ones(len(key), dtype=bool))[key]
    is_own_story = np.bincount(document, weights=recurring) <= lengths / 2
    return sorted(keys.dictionary.filter(recurs(recurring & is_own_story[document])).to_pylist())


def _is_among(sentences: pa.Table, boilerplate: list[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(_keys(sentences), pa.array(boilerplate, pa.string())))


def _keys(sentences: pa.Table) -> pa.ChunkedArray:
    """The sentences, whatever their case and wrapping."""
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_lower(sentences["text"])), " ")
