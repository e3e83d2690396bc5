"""Fitting a model to a test corpus, and scoring it against the corpus's classes."""

import argparse
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from sentopic.core.model.catalogue import ModelName
from sentopic.core.model.corpus import counts_by, sum_rows
from sentopic.core.model.words import distinctiveness
from sentopic.core.shards import EncodedShard, document_numbers
from sentopic.core.topics.lexicon import Lexicon
from sentopic.core.topics.metrics import coherence, diversity
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.train import train
from sentopic.infra.environment import home

import corpora
from embedding_cache import EmbeddingCache
from labelled import Collection, LabelledCorpus

MINILM, MPNET = "all-MiniLM-L6-v2", "all-mpnet-base-v2"
N_CORPORA = N_SEEDS = 3


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = corpora.argument_parser(description)
    parser.add_argument("--cache", type=Path, default=home() / "embeddings", help="where embeddings are kept")
    return parser


@cache
def collection(folder: Path, name: str, language: str = "en") -> Collection:
    return Collection(corpora.read_corpus(folder, name), language)


embeddings = cache(EmbeddingCache)


def trials(
    source: Collection, corpus: LabelledCorpus, n_topics: int | None, model: ModelName, seeds: Sequence[int]
) -> Iterator[dict[str, float]]:
    """The scores of one fit per seed. The time covers everything after encoding, topic words included."""
    sentences = corpus.sentences
    for seed in seeds:
        recipe = Recipe(name=model, n_topics=n_topics, seed=seed, language="", encoder=None)
        started = time.perf_counter()
        fitted = train([EncodedShard(len(sentences), lambda: sentences)], recipe).topic_model
        seconds = time.perf_counter() - started
        rows, probabilities = fitted.rows(sentences)
        is_right = majority_class_matches(corpus.labels, rows)
        yield {
            "K": fitted.registry.n_fitted,
            "ARI": adjusted_rand_score(corpus.labels, rows),
            "AMI": adjusted_mutual_info_score(corpus.labels, rows),
            "Inherited": adjusted_rand_score(corpus.labels, inherited(rows, document_numbers(sentences))),
            "Outliers": np.mean(rows == fitted.model.outlier_row),
            "Recall": is_right[corpus.planted].mean() if corpus.planted.any() else np.nan,
            "ECE": calibration_error(probabilities, is_right),
            **_word_scores(source, corpus, fitted.lexicon, rows),
            "Seconds": seconds,
        }


def inherited(rows: NDArray[np.int64], document: NDArray[np.int64]) -> NDArray[np.int64]:
    """The inherit rule: every sentence takes the commonest topic of its document."""
    sizes = np.zeros((document[-1] + 1, rows.max() + 1))
    np.add.at(sizes, (document, rows), 1)
    return sizes.argmax(axis=1)[document]


def majority_class_matches(labels: NDArray[np.str_], rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each sentence's class is the commonest one in its topic."""
    _, classes = np.unique(labels, return_inverse=True)
    table = np.zeros((rows.max() + 1, classes.max() + 1))
    np.add.at(table, (rows, classes), 1)
    return table.argmax(axis=1)[rows] == classes


def calibration_error(probabilities: NDArray[np.float64], is_right: NDArray[np.bool_]) -> float:
    """The gap between probability and accuracy, averaged over ten bins of equal width by their sizes."""
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - is_right)).sum() / len(bins))


def _word_scores(
    source: Collection, corpus: LabelledCorpus, lexicon: Lexicon, rows: NDArray[np.int64]
) -> dict[str, float]:
    """On single words, as in the literature, and with co-occurrence counted in the original articles."""
    weights = distinctiveness(counts_by(rows, rows.max() + 1, lexicon.counts(corpus.sentences)))
    top_words = weights.topk(25, dim=1).indices.tolist()
    article = document_numbers(source.all_sentences)
    articles = sum_rows(article, article[-1] + 1, lexicon.counts(source.all_sentences)).tocsc()
    return {"NPMI": fmean(coherence(words[:10], articles) for words in top_words), "Diversity": diversity(top_words)}


def summary(results: Sequence[dict[str, float]], measure: str, deviation: bool = False, digits: int = 3) -> str:
    values = np.array([result[measure] for result in results])
    if np.isnan(values).all():
        return ""
    return f"{values.mean():.{digits}f}" + f" ± {values.std(ddof=1):.{digits}f}" * deviation


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")
