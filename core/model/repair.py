"""Topics that have starved, or become another's near-copy, give up their rows to halves of the largest."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from sentopic.core.model.clustering import sums_by
from sentopic.core.model.corpus import Sample, counts_by
from sentopic.core.model.partition import halve
from sentopic.core.model.words import near_copies

_STARVED = 0.04  # of the mean size
_MOST_DONORS_TRIED = 5  # for each topic


def repair(sample: Sample, rows: Tensor, n_topics: int, generator: torch.Generator, n_guided: int = 0) -> Tensor | None:
    """Better rows for the sample's sentences, or None if there is nothing that a split could mend.

    The first `n_guided` topics are neither dissolved nor split.
    """
    topics = _Topics(sample, rows.cpu().numpy().copy(), n_topics)
    untried = [row for row in np.argsort(-topics.sizes, kind="stable").tolist() if row >= n_guided]
    mended = False
    for row in untried[::-1]:
        if (heir := topics.heir(row)) is None:
            continue
        for donor in untried[:_MOST_DONORS_TRIED]:
            untried.remove(donor)
            if donor in (row, heir) or topics.sizes[donor] < 2:
                continue
            members = np.flatnonzero(topics.rows == donor)
            moved = topics.rows.copy()
            moved[moved == row] = heir
            moved[members[halve(sample, members, generator)]] = row
            candidate = _Topics(sample, moved, n_topics)
            if candidate.is_sound(row) and candidate.is_sound(donor):
                topics, mended = candidate, True
                break
    return torch.from_numpy(topics.rows).to(rows.device) if mended else None


class _Topics:
    def __init__(self, sample: Sample, rows: NDArray[np.int64], n_topics: int) -> None:
        self._sample, self.rows = sample, rows
        self.sizes = np.bincount(rows, minlength=n_topics)
        self._copies = near_copies(counts_by(rows, n_topics, sample.corpus.words)).numpy()

    def is_sound(self, row: int) -> bool:
        return bool(self.sizes[row] > _STARVED * self.sizes.mean() and not self._copies[row].any())

    def heir(self, row: int) -> int | None:
        """The topic that should take over this one's sentences, unless it is sound."""
        if self.is_sound(row):
            return None
        if self._copies[row].any():
            return int((self._copies[row] * self.sizes).argmax())
        if not self.sizes[row]:
            return row
        x = self._sample.x
        centres = functional.normalize(sums_by(torch.from_numpy(self.rows).to(x.device), x), dim=1)
        likeness = centres @ centres[row]
        likeness[row] = -torch.inf
        likeness[torch.from_numpy(self.sizes[: len(centres)] == 0)] = -torch.inf
        return int(likeness.argmax())
