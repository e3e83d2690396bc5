"""Top words, labels and coherence, from any model's assignment of a sample."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sentopic.core.model.catalogue import Wording
from sentopic.core.model.corpus import Sample, counts_by
from sentopic.core.model.words import distinctiveness
from sentopic.core.topics.background import find_background, likeness_to_article
from sentopic.core.topics.labels import is_made_of, labels
from sentopic.core.topics.metrics import coherence
from sentopic.core.topics.registry import HEADLINE_WORDS, Description, Profile, Topic
from sentopic.core.topics.terms import Spelling, Terms
from sentopic.core.topics.wordings import class_tf_idf, nearness

_OUTLIERS = "Outliers"
_TOP_TERMS = 25
_TERMS_CONSIDERED = 100
_PHRASE_BOOST = 1.5  # a phrase is rarer than a word, and says more
_STRAY = 0.4  # of the median likeness of a sentence to its article
_WEIGHT_OF_A_STRAY = 0.02


class TopTerm(NamedTuple):
    term: int
    spelling: Spelling
    weight: float


class Describer:
    """Its methods take the row of each sentence of the sample."""

    def __init__(self, sample: Sample, terms: Terms, wording: Wording = "distinctiveness") -> None:
        self._x, self._corpus, self._terms, self._wording = sample.x, sample.corpus, terms, wording
        self._document = sample.corpus.document_numbers()
        self._likenesses = likeness_to_article(sample)
        # Credits and plugs take their article's topic, but should not describe it.
        is_stray = (self._likenesses < _STRAY * np.median(self._likenesses)) & (self._likenesses != 0)  # 0 if alone
        self._weights = np.where(is_stray, _WEIGHT_OF_A_STRAY, 1)
        self._by_document = self._counts(self._document, np.ones(len(self._document))).tocsc()

    def profiles(
        self,
        lists: list[list[TopTerm]],
        rows: NDArray[np.int64],
        former: Mapping[int, Topic] = {},
        outlier_row: int | None = None,
    ) -> list[Profile]:
        """From `top_terms`. A row keeps its `former` label if a user gave it, or while its terms are in the top ten."""
        weights = [{top.spelling.cased: top.weight for top in tops[:HEADLINE_WORDS]} for tops in lists]
        kept = {
            row: topic.label
            for row, topic in former.items()
            if topic.is_named or not lists[row] or is_made_of(topic.label, list(weights[row]))
        }
        if outlier_row is not None:
            kept.setdefault(outlier_row, _OUTLIERS)
        names = labels(weights, kept)
        background = find_background(self._corpus, self._likenesses, rows, len(lists))
        return [
            Profile(
                label=label,
                status="outlier" if row == outlier_row else "background" if is_background else "active",
                holds_outliers=row == outlier_row,
                description=Description(
                    words=[top.spelling.lower for top in tops],
                    weights=[top.weight for top in tops],
                    coherence=self.coherence(tops),
                ),
            )
            for row, (tops, label, is_background) in enumerate(zip(lists, names, background, strict=True))
        ]

    def coherence(self, tops: list[TopTerm]) -> float:
        return coherence([top.term for top in tops[:HEADLINE_WORDS]], self._by_document)

    def top_terms(self, rows: NDArray[np.int64], n_topics: int) -> list[list[TopTerm]]:
        """Each topic's most telling words and phrases."""
        terms, weights = self._terms, self._term_weights(rows, n_topics)
        topic_of = rows[terms.sentence]
        ends = np.bincount(topic_of, minlength=n_topics).cumsum()
        by_topic = np.split(np.argsort(topic_of, kind="stable"), ends[:-1])
        return [list(islice(_ranked(terms, *topic), _TOP_TERMS)) for topic in zip(weights, by_topic, strict=True)]

    def _term_weights(self, rows: NDArray[np.int64], n_topics: int) -> NDArray[np.float64]:
        """(topics, terms), and 0 where a topic lacks the term."""
        if self._wording == "distinctiveness":
            return self._distinctiveness(rows, n_topics)
        by_sentence = self._counts(np.arange(len(rows)), np.ones(len(rows), np.float32))
        counts = counts_by(rows, n_topics, by_sentence).numpy()
        if self._wording == "c-tf-idf":
            return class_tf_idf(counts)
        return nearness(counts, by_sentence, rows, self._x.cpu().numpy())

    def _distinctiveness(self, rows: NDArray[np.int64], n_topics: int) -> NDArray[np.float64]:
        terms = self._terms
        pairs, pair_of_sentence = np.unique(self._document * n_topics + rows, return_inverse=True)
        # The root keeps a name that one long article repeats from outranking what many articles share.
        damped = self._counts(pair_of_sentence, self._weights).sqrt()
        boosts = np.array([_PHRASE_BOOST if len(words) > 1 else 1 for words in terms.words])
        counts = counts_by(pairs % n_topics, n_topics, sparse.csr_array(damped * boosts))
        language = np.searchsorted(np.cumsum(self._corpus.vocabularies), [words[0] for words in terms.words], "right")
        order = np.argsort(language, kind="stable")
        return distinctiveness(counts[:, order], np.bincount(language).tolist()).numpy()[:, np.argsort(order)]

    def _counts(self, groups: NDArray[np.int64], weights: NDArray[np.floating]) -> sparse.csr_array:
        """(groups, terms), given each sentence's group and weight."""
        sentence, shape = self._terms.sentence, (groups.max() + 1, len(self._terms.words))
        return sparse.csr_array((weights[sentence], (groups[sentence], self._terms.term)), shape=shape)


def _ranked(terms: Terms, weights: NDArray[np.float64], occurrences: NDArray[np.int64]) -> Iterator[TopTerm]:
    """Best first, without those that are only part of a better one or of a compound."""
    used = np.flatnonzero(weights)
    own_terms = terms.term[occurrences]
    listed: list[set[int]] = []
    spelled = set()
    for term in used[np.argsort(-weights[used], kind="stable")[:_TERMS_CONSIDERED]].tolist():
        words = set(terms.words[term])
        if any(words <= better for better in listed):
            continue
        spelling = terms.spelling(occurrences[own_terms == term])
        if spelling and spelling.lower not in spelled:
            listed.append(words)
            spelled.add(spelling.lower)
            yield TopTerm(term, spelling, float(weights[term]))
