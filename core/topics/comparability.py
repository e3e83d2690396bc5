"""Which trends a change of labels breaks."""

import numpy as np
from numpy.typing import NDArray

_MOST_CHANGE = 0.05  # sentences gained and lost, for each that a topic had


def reshaped(before: NDArray[np.int64], after: NDArray[np.int64], counts: NDArray[np.int64] | None = None) -> list[int]:
    """The ids of the topics that change much, when `counts` sentences, or one each, go from `before` to `after`."""
    n_ids = int(max(before.max(initial=0), after.max(initial=0))) + 1
    moves = (before != after) * (1 if counts is None else counts)
    changed = np.bincount(before, moves, n_ids) + np.bincount(after, moves, n_ids)
    return list(np.flatnonzero(changed > _MOST_CHANGE * np.bincount(before, counts, n_ids)).tolist())
