"""Test corpora whose every sentence has a known class, built from any collection of labelled articles."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentopic.core.text.clean import clean_text
from sentopic.core.text.segment import segment

from embedding_cache import EmbeddingCache

Rows = NDArray[np.int64]


class Collection:
    """The sentences of 5 to 80 words from articles that have one `label`. A sentence keeps its article's."""

    def __init__(self, articles: Iterable[Mapping[str, Any]], language: str = "en") -> None:
        articles = [article for article in articles if article.get("label") is not None]
        self.classes = [label for label, _ in Counter(article["label"] for article in articles).most_common()]
        self.all_sentences = segment(
            {
                "doc_id": str(number),
                "text": clean_text(article["text"])[0],
                "sentence_lengths": None,
                "language": language,
            }
            for number, article in enumerate(articles)
        )
        n_words = pc.list_value_length(pc.utf8_split_whitespace(self.all_sentences["text"])).to_numpy()
        self.sentences = self.all_sentences.filter((n_words >= 5) & (n_words <= 80))
        article_of = self.sentences["doc_id"].cast(pa.int64()).to_numpy()
        self.labels = np.array([article["label"] for article in articles])[article_of]
        self._articles = np.split(np.arange(len(article_of)), np.flatnonzero(np.diff(article_of)) + 1)

    def articles(self, classes: Sequence[str]) -> list[Rows]:
        """Each article of these classes, as its rows of `sentences`."""
        return [rows for rows in self._articles if self.labels[rows[0]] in classes]


@dataclass(frozen=True)
class LabelledCorpus:
    sentences: pa.Table  # segments, document after document
    labels: NDArray[np.str_]
    planted: NDArray[np.bool_]  # sentences buried in an article of another class

    @classmethod
    def of(cls, collection: Collection, documents: list[Rows], planted: Sequence[int] = ()) -> "LabelledCorpus":
        rows = np.concatenate(documents)
        positions = np.concatenate([np.arange(len(document), dtype=np.int32) for document in documents])
        sentences = collection.sentences.take(rows)
        sentences = sentences.set_column(sentences.column_names.index("sentence_index"), "sentence_index", [positions])
        return cls(sentences, collection.labels[rows], np.isin(np.arange(len(rows)), planted))

    def embedded(self, cache: EmbeddingCache) -> "LabelledCorpus":
        return replace(self, sentences=cache.embedded(self.sentences))


def shuffled(
    collection: Collection, classes: Sequence[str], random: np.random.Generator, length: int = 20, size: int = 14_000
) -> LabelledCorpus:
    """The paper's: 60% of each document from one class and the rest from the others, in random order."""
    n_documents, n_dominant = size // length, round(0.6 * length)
    dominant = random.integers(len(classes), size=(n_documents, 1))
    others = (dominant + random.integers(1, len(classes), size=(n_documents, length - n_dominant))) % len(classes)
    wanted = random.permuted(np.hstack([dominant.repeat(n_dominant, axis=1), others]), axis=1)
    rows = np.empty_like(wanted)
    for number, name in enumerate(classes):
        pool = random.permutation(np.flatnonzero(collection.labels == name))
        rows[wanted == number] = np.resize(pool, (wanted == number).sum())  # repeats only once a class runs out
    return LabelledCorpus.of(collection, list(rows))


def spliced(collection: Collection, classes: Sequence[str], random: np.random.Generator) -> LabelledCorpus:
    """700 documents of four passages, each 3 to 8 consecutive sentences from an article of a random class."""
    by_class = [[rows for rows in collection.articles([name]) if len(rows) >= 3] for name in classes]

    def passage() -> Rows:
        return _passage(by_class[random.integers(len(classes))], random.integers(3, 9), random)

    return LabelledCorpus.of(collection, [np.concatenate([passage() for _ in range(4)]) for _ in range(700)])


def natural(collection: Collection, classes: Sequence[str], random: np.random.Generator) -> LabelledCorpus:
    """800 whole articles."""
    return LabelledCorpus.of(collection, _whole_articles(collection, classes, random))


def buried(collection: Collection, classes: Sequence[str], random: np.random.Generator) -> LabelledCorpus:
    """As `natural`, with two consecutive sentences of another class inside every fifth article."""
    documents = _whole_articles(collection, classes, random)
    donors = {name: [rows for rows in collection.articles([name]) if len(rows) >= 2] for name in classes}
    planted: list[int] = []
    for number in range(0, len(documents), 5):
        host = documents[number]
        other = random.choice([name for name in classes if name != collection.labels[host[0]]])
        place = random.integers(len(host) + 1)
        documents[number] = np.insert(host, place, _passage(donors[other], 2, random))
        first = sum(map(len, documents[:number])) + place
        planted += [first, first + 1]
    return LabelledCorpus.of(collection, documents, planted)


Construction = Callable[[Collection, Sequence[str], np.random.Generator], LabelledCorpus]
CONSTRUCTIONS: dict[str, Construction] = {build.__name__: build for build in (shuffled, spliced, natural, buried)}


def _whole_articles(collection: Collection, classes: Sequence[str], random: np.random.Generator) -> list[Rows]:
    articles = collection.articles(classes)
    return [articles[index] for index in random.permutation(len(articles))[:800]]


def _passage(articles: list[Rows], length: int, random: np.random.Generator) -> Rows:
    article = articles[random.integers(len(articles))]
    first = random.integers(max(len(article) - length, 0) + 1)
    return article[first : first + length]
