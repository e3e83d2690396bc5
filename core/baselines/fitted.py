"""Any baseline as a `Model`."""

from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import Self

import numpy as np
import torch
from torch import Tensor

from sentopic.core.baselines.protocol import Baseline
from sentopic.core.model.base import Model, Shape, WordMixture
from sentopic.core.model.catalogue import KINDS, ModelName
from sentopic.core.model.corpus import Batch, Corpus, Sample

_ROWS = "rows"


class FittedBaseline(Model):
    """`rows` are the baseline's topics that have a sentence, largest first."""

    def __init__(self, baseline: Baseline, rows: Tensor, shape: Shape) -> None:
        self.baseline, self._rows, self.shape = baseline, rows, shape
        self.centre = torch.zeros(shape.dimensions)
        if baseline.ends_with_outliers:
            self.outlier_row = len(rows) - 1

    @classmethod
    @torch.no_grad()
    def fit(cls, name: ModelName, corpus: Corpus, n_topics: int, seed: int) -> Self:
        origin = torch.zeros(corpus.embeddings.shape[1])
        sample = Sample(_bounded(corpus, KINDS[name].most_sentences, seed), origin.device, origin)
        baseline = _baseline_class(name).fit(sample, n_topics, torch.Generator().manual_seed(seed))
        sizes = torch.stack([_sizes(baseline.scores(batch)) for batch in sample.batches]).sum(dim=0)
        subjects = sizes[:-1] if baseline.ends_with_outliers else sizes
        rows = subjects.argsort(descending=True, stable=True)[: int(subjects.count_nonzero())].tolist()
        if baseline.ends_with_outliers:  # even if the sample has none, later text will
            rows.append(-1)
        return cls(baseline, torch.tensor(rows), Shape.of(sample, len(rows)))

    @classmethod
    def from_tensors(cls, name: ModelName, tensors: Mapping[str, Tensor], shape: Shape) -> Self:
        fields = dict(tensors)
        rows = fields.pop(_ROWS)
        return cls(_baseline_class(name)(**fields), rows, shape)

    def tensors(self) -> dict[str, Tensor]:
        return vars(self.baseline) | {_ROWS: self._rows}

    @torch.no_grad()
    def probabilities(self, batches: Iterable[Batch]) -> Iterator[Tensor]:
        for batch in batches:
            yield self.baseline.scores(batch)[:, self._rows].softmax(dim=1).float()

    @torch.no_grad()
    def word_mixture(self, batch: Batch) -> WordMixture | None:
        return self.baseline.word_mixture(batch)


def _baseline_class(name: ModelName) -> type[Baseline]:
    """Imported only now, since each brings libraries of its own."""
    module, _, title = str(KINDS[name].baseline).partition(".")
    found: type[Baseline] = getattr(import_module(f"{__package__}.{module}"), title)
    return found


def _bounded(corpus: Corpus, most_sentences: int | None, seed: int) -> Corpus:
    if most_sentences is None or len(corpus) <= most_sentences:
        return corpus
    order = np.random.default_rng(seed).permutation(len(corpus.lengths))
    return corpus.take(np.sort(order[np.cumsum(corpus.lengths[order]) <= most_sentences]))


def _sizes(scores: Tensor) -> Tensor:
    return torch.bincount(scores.argmax(dim=1), minlength=scores.shape[1])
