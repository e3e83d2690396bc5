"""What a sweep or an evaluation finds. Kept apart from the scoring, so that showing it needs no torch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pyarrow as pa

from sentopic.core.model.catalogue import ModelName


@dataclass(frozen=True)
class Scores:
    """docs/evaluate.md defines them. One that was not asked for, or is not defined, is None."""

    model: ModelName
    n_topics: int
    is_auto: bool
    npmi: float
    c_v: float
    diversity: float
    perplexity: float | None
    n_held_out: int  # the articles behind `perplexity`
    outliers: float
    n_fitted: int  # sentences
    seconds: float  # for one fit
    memory_mb: int
    steadiness: float | None = None
    ari: float | None = None
    ami: float | None = None
    article_ari: float | None = None
    accuracy: float | None = None
    macro_f1: float | None = None

    @property
    def name(self) -> str:
        return f"{self.model}, {self.n_topics} topics" + " (auto)" * self.is_auto


@dataclass(frozen=True)
class TriedTopic:
    label: str
    top_words: str
    share: float  # of the sentences
    holds_outliers: bool


@dataclass(frozen=True)
class Map:
    """Some of the sample's sentences, laid out in the plane."""

    places: list[list[float]]
    labels: list[str | None]  # the user's


@dataclass(frozen=True)
class Trial:
    scores: Scores
    topics: list[TriedTopic]  # by row
    mapped_rows: list[int]  # of the sentences on the map
    map: Map | None = None  # it is the same for all trials, so only one brings it


_WORDS = ("npmi", "c_v", "diversity", "perplexity")
_LABELS = ("ari", "ami", "article_ari", "accuracy", "macro_f1")
SWEEP_COLUMNS = ("n_topics", "is_auto", *_WORDS, "steadiness", "n_held_out", "seconds")


def evaluation_columns(has_labels: bool) -> tuple[str, ...]:
    return "model", "n_topics", *_LABELS * has_labels, *_WORDS, "outliers", "n_fitted", "seconds", "memory_mb"


def scores_table(trials: Sequence[Trial], columns: Sequence[str]) -> pa.Table:
    table = pa.Table.from_pylist([asdict(trial.scores) for trial in trials]).select(columns)
    return table.cast(pa.schema(f.with_type(pa.float64()) if f.type == pa.null() else f for f in table.schema))


def topics_table(trials: Sequence[Trial]) -> pa.Table:
    """Each trial's topics, largest first."""
    return pa.Table.from_pylist([
        {
            "model": trial.scores.model,
            "n_topics": trial.scores.n_topics,
            "label": topic.label,
            "share": topic.share,
            "top_words": topic.top_words,
        }
        for trial in trials
        for topic in sorted(trial.topics, key=lambda topic: (topic.holds_outliers, -topic.share))
    ])  # fmt: skip
