"""The map: sentences of the reader's articles, on the first two principal components of their embeddings."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentopic.core.report.room import Row, fitting
from sentopic.core.topics.alignment import directions

_MOST_POINTS = 8000
_SCALE = 1000  # coordinates are whole thousandths
_CROWD = 300  # the sentences of a topic among which its name's place is sought


class Spot(NamedTuple):
    article: int  # its place among the reader's
    doc_id: str
    sentence: int
    topic_id: int


def drawn_spots(articles: list[Row], doc_ids: Collection[str], topic_ids: Collection[int]) -> list[Spot]:
    """In random order, so that no topic is painted over the others."""
    spots = [
        Spot(place, article["doc_id"], index, topic_id)
        for place, article in enumerate(articles)
        if article["doc_id"] in doc_ids
        for index, (_, _, topic_id, _) in enumerate(article["sentences"])
        if topic_id in topic_ids
    ]
    return [spots[n] for n in np.random.default_rng(0).permutation(len(spots))[:_MOST_POINTS]]


def principal_components(vectors: NDArray[Any]) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """(n, dimensions), taken at unit length -> (n, 2) coordinates, and each axis's share of the variance."""
    x = directions(vectors)
    x -= x.mean(axis=0)
    variances, axes = np.linalg.eigh((x.T @ x).astype(np.float64))
    axes = axes[:, :-3:-1]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # or the map might flip from night to night
    return x @ axes.astype(np.float32), variances[:-3:-1].clip(min=0) / max(variances.sum(), 1e-12)


def sentence_map(spots: list[Spot], vectors: list[NDArray[Any]]) -> Row:
    """A point is [x, y, article, sentence], and a name's place is [topic, x, y]."""
    if not spots:
        return {"points": [], "names": [], "variance": [0, 0]}
    coordinates, variance = principal_components(np.stack(vectors))
    places = np.rint(_SCALE * coordinates).astype(int)
    rows = defaultdict(list)
    for row, spot in enumerate(spots):
        rows[spot.topic_id].append(row)
    points = ([*place, spot.article, spot.sentence] for place, spot in zip(places.tolist(), spots, strict=True))
    largest_first = sorted(rows.items(), key=lambda item: -len(item[1]))
    return {
        "points": fitting("points", points),
        "names": [[topic_id, *_middle(places[own[:_CROWD]])] for topic_id, own in largest_first],
        "variance": variance.round(4).tolist(),
    }


def _middle(places: NDArray[np.int64]) -> list[int]:
    return list(np.median(places, axis=0).astype(int).tolist())
