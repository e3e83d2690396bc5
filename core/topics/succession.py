"""Which topics of a model fitted afresh are those of the model before it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from sentopic.core.model.base import Model
from sentopic.core.model.corpus import Sample
from sentopic.core.model.resume import resume
from sentopic.core.model.sentence_model import SentenceModel
from sentopic.core.topics.topic_model import TopicModel

_LEAST_OVERLAP = 0.25  # shared sentences over the union
_QUIET = 0.25  # of its share of all sentences, in the newer half of them


class Succession(NamedTuple):
    model: Model
    inherited: dict[int, int]  # new row -> old row


def overlaps(old_rows: NDArray[np.int64], new_rows: NDArray[np.int64], shape: tuple[int, int]) -> NDArray[np.int64]:
    """The sentences by (old row, new row)."""
    return np.bincount(old_rows * shape[1] + new_rows, minlength=shape[0] * shape[1]).reshape(shape)


def match(overlap: NDArray[np.int64]) -> dict[int, int]:
    """New row -> old row, one to one. A pair shares enough sentences, or the new topic is a part of the old."""
    new_sizes = overlap.sum(axis=0)
    similarity = overlap / np.maximum(overlap.sum(axis=1, keepdims=True) + new_sizes - overlap, 1)
    similarity *= (similarity >= _LEAST_OVERLAP) | (2 * overlap > new_sizes)
    pairs = zip(*linear_sum_assignment(similarity, maximize=True), strict=True)
    return {int(new): int(old) for old, new in pairs if similarity[old, new]}


def lasting_ids(topic_model: TopicModel, sentences: pa.Table) -> set[int]:
    """The topics that a fresh fit must not lose: curated ones, those that came as news, and quiet ones.

    A clustering of everything favours what is large. `sentences` are in order of arrival.
    """
    registry = topic_model.registry
    ids = np.array(registry.row_ids)[topic_model.rows(sentences)[0]]
    overall, lately = (np.bincount(own, minlength=len(registry.topics)) for own in (ids, ids[len(ids) // 2 :]))
    is_quiet = 2 * lately < _QUIET * overall
    return registry.curated | {t.topic_id for t in registry.by_row if t.came_as_news or is_quiet[t.topic_id]}


def inherit(
    model: Model,
    sample: Sample,
    old_rows: NDArray[np.int64],
    is_lasting: Sequence[bool],
    guided: Collection[int] = (),
    old_outliers: int | None = None,
) -> Succession:
    """Match `model` to the `old_rows` of the sample's sentences, of which those that are lasting must stay.

    One that has no match is restored, in place of the smallest new topic that is not `guided`. Only SentenceETM can
    do that. Outliers are no subject, so the row `old_outliers` matches none but the model's own.
    """
    overlap = overlaps(old_rows, model.rows_of(sample), (len(is_lasting), model.shape.n_topics))
    if old_outliers is not None:
        overlap[old_outliers] = 0
    if model.outlier_row is not None:
        overlap[:, model.outlier_row] = 0
    inherited = match(overlap)
    if old_outliers is not None and model.outlier_row is not None:
        inherited[model.outlier_row] = old_outliers
    lost = [
        old
        for old in np.flatnonzero(overlap.any(axis=1) & np.array(is_lasting)).tolist()
        if old not in inherited.values()
    ]
    if not (lost and isinstance(model, SentenceModel)):
        return Succession(model, inherited)
    safe = {*inherited, *guided}
    newcomers = [new for new in np.argsort(overlap.sum(axis=0), kind="stable").tolist() if new not in safe]
    kept = sorted([*safe, *newcomers[len(lost) :]]) or newcomers[-1:]
    restored, _ = resume(model.keeping(kept), sample, seed=0, newcomers=[old_rows == old for old in lost])
    survivors = {row: inherited[new] for row, new in enumerate(kept) if new in inherited}
    return Succession(restored, survivors | dict(enumerate(lost, len(kept))))
