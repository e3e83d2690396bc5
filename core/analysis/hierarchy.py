"""Topics grouped into broad themes, by where their sentences lie."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentopic.core.tables import TOPIC_HIERARCHY
from sentopic.core.topics.registry import NO_SUBJECT, Topic

_LEAST_COSINE = 0.12  # between two parts of a theme, about the archive's mean. Unrelated topics lie below 0
_TERMS_IN_A_NAME = 3


def topic_hierarchy(topics: Sequence[Topic], centres: Mapping[int, tuple[int, NDArray[np.float32]]]) -> pa.Table:
    """`centres` has the number of sentences and the sum of their embeddings, for the topics that have any."""
    set_aside = {status: [t for t in topics if t.status == status] for status in NO_SUBJECT}
    subjects = [topic for topic in topics if topic.status not in set_aside]
    placed = [topic for topic in subjects if topic.topic_id in centres]
    groups, nearest = [[topic] for topic in placed], {}
    if len(placed) > 1:
        cosines = _cosines([centres[topic.topic_id] for topic in placed])
        groups = [[placed[number] for number in group] for group in _groups(cosines)]
        np.fill_diagonal(cosines, -np.inf)
        nearest = {topic.topic_id: placed[n].topic_id for topic, n in zip(placed, cosines.argmax(1), strict=True)}
    groups += [[topic] for topic in subjects if topic.topic_id not in centres]
    themes = [(_name(group), group) for group in sorted(groups, key=lambda own: -sum(t.n_sentences for t in own))]
    themes += [(status.capitalize(), group) for status, group in set_aside.items()]
    members = ((name, min(t.topic_id for t in group), topic) for name, group in themes for topic in group)
    return TOPIC_HIERARCHY.from_rows([
        {
            "topic_id": topic.topic_id,
            "theme_id": theme_id,
            "theme": name,
            "position": position,
            "nearest_topic_id": nearest.get(topic.topic_id),
        }
        for position, (name, theme_id, topic) in enumerate(members, 1)
    ])  # fmt: skip


def _cosines(centres: Sequence[tuple[int, NDArray[np.float32]]]) -> NDArray[np.float64]:
    sizes, sums = (np.array(part, np.float64) for part in zip(*centres, strict=True))
    means = sums / sizes[:, None] - sums.sum(axis=0) / sizes.sum()
    means /= np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-12)
    return np.asarray(means @ means.T)


def _groups(cosines: NDArray[np.float64]) -> list[list[int]]:
    from scipy.cluster import hierarchy  # a query should not wait for it

    distances = (1 - cosines[np.triu_indices(len(cosines), k=1)]).clip(min=0)
    tree = hierarchy.linkage(distances, "average")
    theme_of, order = hierarchy.fcluster(tree, 1 - _LEAST_COSINE, "distance"), hierarchy.leaves_list(tree)
    return [order[theme_of[order] == theme].tolist() for theme in np.unique(theme_of)]


def _name(group: Sequence[Topic]) -> str:
    """The first terms of the largest topics' labels, and then their second terms."""
    if len(group) == 1:
        return group[0].label
    largest = sorted(group, key=lambda topic: -topic.n_sentences)
    parts = ([topic.label] if topic.is_named else re.split(" & |, ", topic.label) for topic in largest)
    terms: dict[str, str] = {}
    for term in (term for place in zip_longest(*parts) for term in place if term):
        terms.setdefault(term.lower(), term)
    *firsts, last = list(terms.values())[:_TERMS_IN_A_NAME]
    return " & ".join(filter(None, [", ".join(firsts), last]))
