"""Which topics of a model fitted afresh are those of the model before it."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from torch.nn import functional

from sentopic.core.model.corpus import Sample
from sentopic.core.model.resume import resume
from sentopic.core.model.sentence_model import SentenceModel

_LEAST_OVERLAP = 0.25  # shared sentences over the union
_LEAST_LIKENESS_TO_MERGE = 0.55  # the cosine between a topic and the one that has absorbed it


class Succession(NamedTuple):
    model: SentenceModel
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


def succeed(
    model: SentenceModel, sample: Sample, old_rows: NDArray[np.int64], n_old: int, lasting: Collection[int] | None
) -> Succession:
    """Match `model` to the `old_rows` of the sample's sentences, and restore old topics that it should not lose.

    Those are the rows in `lasting`, and any that was absorbed by a topic unlike it. With None, none is restored.
    Each takes the place of the smallest new topic.
    """
    overlap = overlaps(old_rows, model.best_rows(sample.batches)[0], (n_old, model.shape.n_topics))
    inherited = match(overlap)
    if lasting is None:
        return Succession(model, inherited)

    def is_distinct(old: int) -> bool:
        centre = sample.x[torch.from_numpy(old_rows == old)].mean(dim=0)
        heir = model.gaussians.means[overlap[old].argmax()]
        return float(functional.cosine_similarity(centre, heir, dim=0)) < _LEAST_LIKENESS_TO_MERGE

    unmatched = (old for old in np.flatnonzero(overlap.any(axis=1)).tolist() if old not in inherited.values())
    if not (lost := [old for old in unmatched if old in lasting or is_distinct(old)]):
        return Succession(model, inherited)
    newcomers = [new for new in np.argsort(overlap.sum(axis=0), kind="stable").tolist() if new not in inherited]
    kept = sorted([*inherited, *newcomers[len(lost) :]]) or newcomers[-1:]
    restored, _ = resume(model.keeping(kept), sample, seed=0, newcomers=[old_rows == old for old in lost])
    survivors = {row: inherited[new] for row, new in enumerate(kept) if new in inherited}
    return Succession(restored, survivors | dict(enumerate(lost, len(kept))))
