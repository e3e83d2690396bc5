"""Even a multilingual encoder puts each language a little to one side. This finds how far, to take it back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_ARTICLES = 3000  # per language
_NEIGHBOURS = 0.25  # the share of an article's own language that counts as near it
_ENOUGH_OVERLAP = 0.15  # pairs across two languages, for each within one
_ROUNDS = 4
_DOUBT = 3  # articles; a shift that rests on few is shrunk


def directions(embeddings: NDArray[Any]) -> NDArray[np.float32]:
    x = embeddings.astype(np.float32)
    x /= np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-12)
    return x


def language_shift(own: NDArray[np.float32], main: NDArray[np.float32]) -> NDArray[np.float32]:
    """Where a language lies from the main one, given the mean direction of each of their articles.

    The difference of the two means would also take away what only one language writes about. So it is taken
    over pairs of articles on the same subject: those that are as near to each other as to their neighbours in
    their own languages. Where there are few such pairs, there is nothing to align.
    """
    if not len(main):
        return np.zeros(own.shape[1], np.float32)
    own, main = (articles[:: -(-len(articles) // _MOST_ARTICLES)] for articles in (own, main))
    reach, main_reach = (np.quantile(directions(x) @ directions(x).T, 1 - _NEIGHBOURS, axis=1) for x in (own, main))
    least = np.maximum(reach[:, None], main_reach)
    shift: NDArray[np.float32] = np.zeros_like(main[0])
    trust = None
    for _ in range(_ROUNDS):
        pairs = directions(own - shift) @ directions(main).T >= least
        if trust is None:
            trust = min(pairs.mean() / (_ENOUGH_OVERLAP * _NEIGHBOURS), 1) ** 2 * len(own) / (len(own) + _DOUBT)
        difference = (pairs.sum(axis=1) @ own - pairs.sum(axis=0) @ main) / max(pairs.sum(), 1)
        shift = (trust * difference).astype(np.float32)
    return shift
