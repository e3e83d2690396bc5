"""Lasting topic ids. Models work in matrix rows; only the registry knows which topic a row is."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import count
from numbers import Integral
from typing import Literal, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from sentopic.core.errors import SentopicError
from sentopic.core.tables import TOPIC_WORDS, TOPICS

HEADLINE_WORDS = 10

Status = Literal["active", "background", "outlier", "hidden", "retired"]  # in the order in which they are listed
NO_SUBJECT: tuple[Status, ...] = "background", "outlier", "hidden"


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
    holds_outliers: bool = False  # even while it is hidden


class Topic(Profile, frozen=True):
    topic_id: int
    n_sentences: int = 0
    n_documents: int = 0
    is_named: bool = False  # whether a user gave the label
    came_as_news: bool = False  # whether it was born of a new subject, and not of a clustering
    comparable_since: date | None = None  # None while all of its trend is
    merged_into: int | None = None  # such a topic is retired, and yet keeps its row of the model
    guide: str | None = None  # the name of the guide that it answers to

    @property
    def published_id(self) -> int:
        return self.topic_id if self.merged_into is None else self.merged_into


class Event(BaseModel, frozen=True):
    topic_id: int
    event: Literal["birth", "retirement", "renaming", "merge", "hiding", "showing", "return"]
    other_topic_id: int | None = None


class Registry(BaseModel, frozen=True):
    topics: list[Topic] = []  # every topic there has been, by id
    row_ids: list[int] = []  # the id of each row of the current model
    first_day: date | None = None  # of the dated articles

    @property
    def listed(self) -> list[Topic]:
        """Subjects, then background, outlier, hidden and retired topics; each of them largest first."""
        return sorted(self.topics, key=lambda topic: (get_args(Status).index(topic.status), -topic.n_sentences))

    @property
    def current(self) -> list[Topic]:
        """The topics of the current model, as they are listed."""
        return [topic for topic in self.listed if topic.status != "retired"]

    @property
    def by_row(self) -> list[Topic]:
        return [self.topics[topic_id] for topic_id in self.row_ids]

    @property
    def published_ids(self) -> list[int]:
        """The id that the sentences of each row get."""
        return [topic.published_id for topic in self.by_row]

    @property
    def n_fitted(self) -> int:
        """The model's topics, as `--topics` counts them."""
        return sum(not topic.holds_outliers for topic in self.by_row)

    @property
    def outlier_row(self) -> int | None:
        return next((row for row, topic in enumerate(self.by_row) if topic.holds_outliers), None)

    @property
    def trending(self) -> list[Topic]:
        """Those that have sentences, or may get some."""
        return [topic for topic in self.topics if topic.status != "retired" or topic.n_sentences]

    @property
    def merged_or_hidden(self) -> set[int]:
        curated = (topic for topic in self.by_row if topic.merged_into is not None or topic.status == "hidden")
        return {topic_id for topic in curated for topic_id in (topic.topic_id, topic.published_id)}

    @property
    def curated(self) -> set[int]:
        return self.merged_or_hidden | {topic.topic_id for topic in self.by_row if topic.is_named}

    def topic(self, topic_id: object) -> Topic:
        """For an id that a user gave."""
        if not isinstance(topic_id, Integral) or int(topic_id) not in range(len(self.topics)):
            raise SentopicError(f"There is no topic {topic_id!r}. `sentopic topics` lists them.")
        return self.topics[int(topic_id)]

    def chosen(self, topic_ids: Iterable[int] | None) -> list[Topic]:
        """Those that a question names, as published, or else all that are not hidden."""
        if topic_ids is None:
            return [topic for topic in self.trending if topic.status != "hidden"]
        return [self.topics[self.topic(topic_id).published_id] for topic_id in topic_ids]

    def heirs(self, inherited: Mapping[int, int]) -> dict[int, int]:
        """New row -> id, given new row -> current row. A merged topic lives on while any of its parts does."""
        ids = {row: self.row_ids[old] for row, old in inherited.items()}
        for row, old in inherited.items():
            if self.published_ids[old] not in ids.values():
                ids[row] = self.published_ids[old]
        return ids

    def succeed(
        self, profiles: Sequence[Profile], inherited: Mapping[int, int], overlap: NDArray[np.int64]
    ) -> tuple["Registry", list[Event]]:
        """The registry for a new model, given new row -> current row, and sentences by (current row, new row)."""
        rows = range(len(profiles))
        born = sorted(set(rows) - set(inherited), key=lambda row: (get_args(Status).index(profiles[row].status), row))
        ids = self.heirs(inherited) | dict(zip(born, count(len(self.topics))))
        topics = [topic.model_copy(update={"status": "retired"}) for topic in self.topics]
        topics += [Topic(topic_id=ids[row], **dict(profiles[row])) for row in born]
        for row in inherited:
            # A topic with no word in the sample is still what it was.
            profile = profiles[row] if profiles[row].description.words else self.topics[ids[row]]
            former = self.topics[ids[row]]
            curated = {"status": former.status} if former.guide or former.status in ("hidden", "retired") else {}
            topics[ids[row]] = former.model_copy(update=dict(profile) | curated)
        successor = self.model_copy(update={"topics": topics, "row_ids": [ids[row] for row in rows]})

        events = [
            *(
                Event(topic_id=ids[row], event="birth", other_topic_id=_largest(overlap[:, row], self.published_ids))
                for row in born
            ),
            *(
                Event(topic_id=old, event="retirement", other_topic_id=_largest(shared, successor.published_ids))
                for old, shared in zip(self.row_ids, overlap, strict=True)
                if old not in successor.row_ids and old in self.published_ids
            ),
        ]
        return successor, events

    def rolled_back(self, earlier: "Registry") -> tuple["Registry", list[Event]]:
        """`earlier`, with the topics born since as retired ones, so that their ids are never reused."""
        gone = {"status": "retired", "merged_into": None}
        later = [topic.model_copy(update=gone) for topic in self.topics[len(earlier.topics) :]]
        now, then = set(self.published_ids), set(earlier.published_ids)
        pairs = list(zip(earlier.topics, self.topics, strict=False))
        renamed = [old.topic_id for old, new in pairs if (old.is_named or new.is_named) and old.label != new.label]
        events = [
            *(Event(topic_id=topic_id, event="retirement") for topic_id in sorted(now - then)),
            *(Event(topic_id=topic_id, event="return") for topic_id in sorted(then - now)),
            *(Event(topic_id=topic_id, event="renaming") for topic_id in renamed),
            *(
                Event(topic_id=old.topic_id, event="hiding" if old.status == "hidden" else "showing")
                for old, new in pairs
                if old.topic_id in now & then and (old.status == "hidden") != (new.status == "hidden")
            ),
        ]
        return earlier.model_copy(update={"topics": earlier.topics + later}), events

    def waiting(self, guides: Iterable[str]) -> list[str]:
        """Those that have no topic."""
        answered = {topic.guide for topic in self.by_row}
        return [name for name in guides if name not in answered]

    def with_trends_since(self, day: date | None, topic_ids: Iterable[int]) -> "Registry":
        """With the trends of these topics holding from `day` on, or with None throughout."""
        return self.changed({topic_id: {"comparable_since": day} for topic_id in topic_ids})

    def with_news(self, topic_ids: Iterable[int]) -> "Registry":
        return self.changed({topic_id: {"came_as_news": True} for topic_id in topic_ids})

    def with_sizes(self, sizes: Mapping[int, tuple[int, int]], first_day: date | None = None) -> "Registry":
        """With each topic's numbers of sentences and documents."""
        names = "n_sentences", "n_documents"
        changes = {n: dict(zip(names, sizes.get(n, (0, 0)), strict=True)) for n in range(len(self.topics))}
        return self.changed(changes).model_copy(update={"first_day": first_day})

    def changed(self, changes: Mapping[int, Mapping[str, object]]) -> "Registry":
        topics = [topic.model_copy(update=changes.get(topic.topic_id)) for topic in self.topics]
        return self.model_copy(update={"topics": topics})

    def topics_table(self, topics: Sequence[Topic] | None = None) -> pa.Table:
        """Of `topics`, or else of all in order of id."""
        return TOPICS.from_rows([
            {
                **topic.model_dump(exclude={"description"}),
                "top_words": topic.description.top_words,
                "coherence": topic.description.coherence,
                "comparable_since": max(filter(None, [topic.comparable_since, self.first_day]), default=None),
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


def _largest(shared: NDArray[np.int64], topic_ids: list[int]) -> int | None:
    return topic_ids[shared.argmax()] if shared.any() else None
