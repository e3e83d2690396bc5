"""A text as a stream of terms: its words, with those that make a phrase taken together."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentopic.core.text.clean import UNSPACED
from sentopic.core.topics.lexicon import Lexicon

_LEAST_NPMI = (0.4, 0.55, 0.65)  # to join two words, and then to join the results again
_LONGEST_PHRASE = 4  # content words
_WIDEST_GAP = 2  # tokens, as in "secretary of the treasury"
_FEWEST_OCCURRENCES = 4
_EXAMPLES_TO_CHECK = 3
_EXAMPLES_TO_SPELL = 15
_HEAD_OF_A_COMPOUND = re.compile(r"\w-")
_UNBROKEN = re.compile(r"[^\W\d_]+(?:[ '’-][^\W\d_]+)*")


class Spelling(NamedTuple):
    lower: str
    cased: str  # as written inside a sentence, if it ever is


class Terms:
    """Arrays with an entry for each occurrence of a term, in reading order. Terms are numbered words first."""

    def __init__(self, sentences: pa.Table, lexicon: Lexicon) -> None:
        tokens = lexicon.tokens(sentences)
        self.term: NDArray[np.int64] = tokens["word"].to_numpy().astype(np.int64)
        self.sentence: NDArray[np.int64] = tokens["sentence"].to_numpy()
        self.words = [(word,) for word in range(len(lexicon.words))]  # of each term
        # The tokenizers of Chinese and Japanese have found the compounds already.
        self._stands_alone = [bool(re.search(f"[{UNSPACED}]", word)) for word in lexicon.words]
        self._positions = tokens["position"].to_numpy()
        self._first = self._last = np.arange(len(tokens))  # of each occurrence, as rows of `tokens`

        forms = pc.list_flatten(sentences["forms"]).combine_chunks().take(self._positions).dictionary_encode()
        self._forms = np.array(forms.dictionary.to_pylist(), dtype=object)[forms.indices.to_numpy()]
        self._first_of_sentence = np.searchsorted(self.sentence, np.arange(len(sentences)))
        self._texts: list[str] = sentences["text"].to_pylist()
        for least_npmi in _LEAST_NPMI:
            self._join_phrases(least_npmi)

    def spelling(self, occurrences: NDArray[np.int64]) -> Spelling | None:
        """The commonest way to write these occurrences of a term; None for a mere tail, as in "25-year-old"."""
        examples = [self._written(occurrence) for occurrence in _spread(occurrences, _EXAMPLES_TO_SPELL)]
        if sum(bool(_HEAD_OF_A_COMPOUND.fullmatch(before[-2:])) for before, _ in examples) > len(examples) / 2:
            return None
        clean = [(before, text) for before, text in examples if _UNBROKEN.fullmatch(text)]
        if not clean:
            lower = " ".join(self._forms[self._first[occurrences[0]] : self._last[occurrences[0]] + 1])
            return Spelling(lower, lower)
        [(lower, _)] = Counter(text.lower() for _, text in clean).most_common(1)
        alike = [(before, text) for before, text in clean if text.lower() == lower]
        inside = [text for before, text in alike if any(map(str.isalpha, before))]
        [(cased, _)] = Counter(inside or [text for _, text in alike]).most_common(1)
        return Spelling(lower, cased)

    def _join_phrases(self, least_npmi: float) -> None:
        """Join neighbouring terms that occur together far more often than chance."""
        n_terms, sizes = len(self.words), np.array([len(words) for words in self.words])
        sizes[np.flatnonzero(self._stands_alone)] = _LONGEST_PHRASE
        left, right = self.term[:-1], self.term[1:]
        gaps = self._positions[self._first[1:]] - self._positions[self._last[:-1]] - 1
        places = np.flatnonzero(
            (self.sentence[:-1] == self.sentence[1:])
            & (gaps <= _WIDEST_GAP)
            & (left != right)
            & (sizes[left] + sizes[right] <= _LONGEST_PHRASE)
        )
        keys = left[places] * n_terms + right[places]
        order = np.argsort(keys, kind="stable")
        pairs, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        shares, joint = np.bincount(self.term, minlength=n_terms) / len(self.term), counts / len(self.term)
        npmi = np.log(joint / (shares[pairs // n_terms] * shares[pairs % n_terms])) / -np.log(joint)

        strength, phrase = np.zeros(len(self.term) + 1), self.term.copy()  # by the place of the left term
        for pair in np.flatnonzero((counts >= _FEWEST_OCCURRENCES) & (npmi >= least_npmi)).tolist():
            own = places[order[starts[pair] : starts[pair] + counts[pair]]]
            # Between the two may stand "of", but also a comma or a number.
            if all(not gaps[place] or self._runs_on(place) for place in _spread(own, _EXAMPLES_TO_CHECK)):
                strength[own], phrase[own] = npmi[pair], len(self.words)
                self.words.append(self.words[left[own[0]]] + self.words[right[own[0]]])

        # Of two pairs that overlap, the stronger wins.
        joins = (strength[:-1] > np.roll(strength, 1)[:-1]) & (strength[:-1] >= strength[1:])
        kept = ~np.roll(joins, 1)
        self.term = np.where(joins, phrase, self.term)[kept]
        self._last = np.where(joins, np.roll(self._last, -1), self._last)[kept]
        self._first, self.sentence = self._first[kept], self.sentence[kept]

    def _runs_on(self, occurrence: int) -> bool:
        return bool(_UNBROKEN.fullmatch(self._written(occurrence, n_terms=2)[1]))

    def _written(self, occurrence: int, n_terms: int = 1) -> tuple[str, str]:
        """The sentence before this occurrence, and the text of `n_terms` terms from it on."""
        sentence = self.sentence[occurrence]
        text = self._texts[sentence]
        lower = text.lower()
        if len(lower) != len(text):  # as with İ
            text = lower
        earliest, first = self._first_of_sentence[sentence], self._first[occurrence]
        start = end = 0
        for token, form in enumerate(self._forms[earliest : self._last[occurrence + n_terms - 1] + 1], earliest):
            found = max(lower.find(form, end), end)
            start, end = found if token == first else start, found + len(form)
        return text[:start], " ".join(text[start:end].split())


def _spread(items: NDArray[np.int64], most: int) -> list[int]:
    return list(items[:: -(-len(items) // most)].tolist())
