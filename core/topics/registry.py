"""Lasting topic ids. Models work in matrix rows; only the registry knows which topic a row is."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Literal, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from sentopic.core.tables import TOPIC_WORDS, TOPICS

HEADLINE_WORDS = 10
_LEAST_OVERLAP = 0.25  # shared sentences over the union, for a refitted topic to keep an id

Status = Literal["active", "background", "retired"]  # in the order in which topics are listed


class Description(BaseModel, frozen=True):
    words: list[str]
    weights: list[float]
    coherence: float

    @property
    def top_words(self) -> str:
        return ", ".join(self.words[:HEADLINE_WORDS])


class Profile(BaseModel, frozen=True):
    """What can be said of a row of a model, before it has an id."""

    label: str
    description: Description
    status: Status = "active"


class Topic(Profile, frozen=True):
    topic_id: int
    n_sentences: int = 0
    n_documents: int = 0


class Event(BaseModel, frozen=True):
    topic_id: int
    event: Literal["birth", "retirement"]
    other_topic_id: int | None = None


class Registry(BaseModel, frozen=True):
    topics: list[Topic] = []  # every topic there has been, by id
    row_ids: list[int] = []  # the id of each row of the current model

    @property
    def listed(self) -> list[Topic]:
        """Subjects, then background, then retired topics; each of them largest first."""
        return sorted(self.topics, key=lambda topic: (get_args(Status).index(topic.status), -topic.n_sentences))

    @property
    def current(self) -> list[Topic]:
        """The topics of the current model, as they are listed."""
        return [topic for topic in self.listed if topic.status != "retired"]

    def succeed(self, profiles: Sequence[Profile], overlap: NDArray[np.int64]) -> tuple["Registry", list[Event]]:
        """The registry for a new model. `overlap` counts sentences by (current row, new row)."""
        inherited = _match(overlap)
        rows = range(len(profiles))
        born = sorted(set(rows) - set(inherited), key=lambda row: (profiles[row].status == "background", row))
        ids = {row: self.row_ids[old] for row, old in inherited.items()} | dict(zip(born, count(len(self.topics))))
        row_ids = [ids[row] for row in rows]
        events = [Event(topic_id=new, event="birth") for new in sorted(row_ids) if new not in self.row_ids]
        for old, shared in zip(self.row_ids, overlap, strict=True):
            if old not in row_ids:
                heir = row_ids[shared.argmax()] if shared.any() else None
                events.append(Event(topic_id=old, event="retirement", other_topic_id=heir))

        topics = {topic.topic_id: topic.model_copy(update={"status": "retired"}) for topic in self.topics}
        for topic_id, profile in zip(row_ids, profiles, strict=True):
            topics[topic_id] = Topic(topic_id=topic_id, **dict(profile))
        return Registry(topics=[topics[key] for key in sorted(topics)], row_ids=row_ids), events

    def with_sizes(self, sizes: Mapping[int, tuple[int, int]]) -> "Registry":
        """With each topic's numbers of sentences and documents."""
        topics = []
        for topic in self.topics:
            n_sentences, n_documents = sizes.get(topic.topic_id, (0, 0))
            topics.append(topic.model_copy(update={"n_sentences": n_sentences, "n_documents": n_documents}))
        return self.model_copy(update={"topics": topics})

    def topics_table(self, topics: Sequence[Topic] | None = None) -> pa.Table:
        """Of `topics`, or else of all in order of id."""
        return TOPICS.from_rows([
            {
                **topic.model_dump(exclude={"description"}),
                "top_words": topic.description.top_words,
                "coherence": topic.description.coherence,
            }
            for topic in topics or self.topics
        ])  # fmt: skip

    def words_table(self) -> pa.Table:
        return TOPIC_WORDS.from_rows([
            {"topic_id": topic.topic_id, "rank": index + 1, "word": word, "weight": weight}
            for topic in self.topics
            for index, (word, weight) in enumerate(
                zip(topic.description.words, topic.description.weights, strict=True)
            )
        ])  # fmt: skip


def _match(overlap: NDArray[np.int64]) -> dict[int, int]:
    """New row -> old row, one to one, for the pairs that share enough of their sentences."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and queries never need it

    union = overlap.sum(axis=1, keepdims=True) + overlap.sum(axis=0) - overlap
    similarity = overlap / np.maximum(union, 1)
    pairs = zip(*linear_sum_assignment(similarity, maximize=True), strict=True)
    return {int(new): int(old) for old, new in pairs if similarity[old, new] >= _LEAST_OVERLAP}
