"""Training that goes on from a fitted model. Every row stays, so that no topic is lost or reseeded."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.corpus import Sample
from sentopic.core.model.partition import regroup
from sentopic.core.model.sentence_model import SentenceModel
from sentopic.core.model.start import word_means
from sentopic.core.model.trainer import DISCOUNT, Counted, Step, Trainer

_ROUNDS, _ROUNDS_WITH_NEWCOMERS = 3, 6


class Way(NamedTuple):
    """Without `weights`, the topics' statistics are taken afresh from the sample."""

    weights: NDArray[np.float32] | None = None  # with which each sentence is added to them; 0 if they have it
    most_regrouped: int = 0  # sentences
    barred: NDArray[np.bool_] | None = None  # as for `Trainer`, with the newcomers


_AFRESH = Way()


@torch.no_grad()
def resume(
    model: SentenceModel, sample: Sample, seed: int, newcomers: Sequence[NDArray[np.bool_]], way: Way = _AFRESH
) -> tuple[SentenceModel, list[Step]]:
    """A model trained on from `model`, with a further row for each of `newcomers`, which mark sentences."""
    _place_words(model := deepcopy(model), sample)
    log_words = model.log_words(DISCOUNT)
    before = torch.cat([model.posterior(batch, model.evidence(batch, log_words)).topics for batch in sample.batches])
    n_topics = model.shape.n_topics
    masks = [torch.from_numpy(members).to(before.device) for members in newcomers]
    hosts = [int(before[members].sum(dim=0).argmax()) for members in masks]
    model = model.keeping([*range(n_topics), *hosts])
    model.gaussians.mass[n_topics:] = model.word_counts[n_topics:] = 0
    before = functional.pad(before, (0, len(hosts)))

    counted = None if way.weights is None else _counted(model, sample, before, torch.from_numpy(way.weights).to(before))
    barred = None if way.barred is None else torch.from_numpy(way.barred).to(before.device)
    trainer = Trainer(model, sample, torch.Generator().manual_seed(seed), counted, barred)
    rows = before.argmax(dim=1)
    wanted = regroup(sample, rows, way.most_regrouped) if way.most_regrouped else rows.clone()
    for row, members in enumerate(masks, n_topics):
        wanted[members] = row
    if (moves := wanted != rows).any():
        before[moves] = functional.one_hot(wanted[moves], before.shape[1]).to(before)
        trainer.divert(before)
    history = [trainer.round() for _ in range(_ROUNDS_WITH_NEWCOMERS if newcomers else _ROUNDS)]
    return model.requires_grad_(False), history


def _counted(model: SentenceModel, sample: Sample, posteriors: Tensor, weights: Tensor) -> Counted:
    parts = (posteriors * (weights == 0)[:, None]).split([len(batch.x) for batch in sample.batches])
    seen = sum(batch.sum_over_sentences(own).T for batch, own in zip(sample.batches, parts, strict=True))
    # A word that has only now entered the vocabulary was not counted in the past sentences that have it.
    word_counts = torch.where(model.word_counts.any(dim=0), model.word_counts, seen)
    return Counted(deepcopy(model.gaussians), word_counts, weights)


def _place_words(model: SentenceModel, sample: Sample) -> None:
    """Words that the sample knows as well as the model does, as it knows all new ones, get their vectors from it."""
    counts, means = word_means(sample)
    known = model.word_counts.sum(dim=0)
    model.word_vectors = torch.where((counts >= known)[:, None], means @ model.word_basis, model.word_vectors)
    counts = counts.maximum(known)
    model.log_frequencies = (counts / counts.sum()).log()
