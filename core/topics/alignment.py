"""Even a multilingual encoder puts each language a little to one side. This finds how far, to take it back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_ARTICLES = 3000  # per language
_NEIGHBOURS = 0.02  # the share of the other language's articles that count as near
_LEAST_COSINE = 0.2
_ROUNDS = 5
_DOUBT = 3  # articles; a shift that rests on few is shrunk


def directions(embeddings: NDArray[Any]) -> NDArray[np.float32]:
    x = embeddings.astype(np.float32)
    x /= np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-12)
    return x


def language_shifts(articles: NDArray[np.float32], language: NDArray[np.int64]) -> NDArray[np.float32]:
    """(languages, dimensions): where each language lies from language 0, given each article's mean direction.

    The difference of two languages' means would also take away what only one of them writes about. So only
    articles on the same subject are compared: those that are among each other's nearest.
    """
    centred = articles - articles.mean(axis=0)
    by_language = [centred[language == number] for number in range(language.max() + 1)]
    main, *others = (own[:: -(-len(own) // _MOST_ARTICLES)] for own in by_language)
    return np.stack([np.zeros_like(main[0]), *(_shift(own, main) for own in others)])


def _shift(own: NDArray[np.float32], main: NDArray[np.float32]) -> NDArray[np.float32]:
    shift = np.zeros_like(main[0])
    for _ in range(_ROUNDS):
        cosines = directions(own - shift) @ directions(main).T
        nearest = (np.quantile(cosines, 1 - _NEIGHBOURS, axis=axis, keepdims=True) for axis in (0, 1))
        pairs = cosines >= np.maximum(np.maximum(*nearest), _LEAST_COSINE)
        if not pairs.any():
            break
        n_matched = pairs.any(axis=1).sum()
        difference = (pairs.sum(axis=1) @ own - pairs.sum(axis=0) @ main) / pairs.sum()
        shift = (difference * n_matched / (n_matched + _DOUBT)).astype(np.float32)
    return shift
