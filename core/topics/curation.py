"""What a user may do to a registry. Each function returns the next one, and the events."""

from collections.abc import Sequence

from sentopic.core.errors import SentopicError
from sentopic.core.topics.guides import checked_name
from sentopic.core.topics.registry import Event, Registry, Topic

Change = tuple[Registry, list[Event]]


def renamed(registry: Registry, topic_id: int, name: str) -> Change:
    _topic(registry, topic_id)
    name = checked_name(name)
    for topic in registry.current:
        if topic.label.lower() == name.lower() and topic.topic_id != topic_id:
            raise SentopicError(f"Topic {topic.topic_id} is already called {topic.label}.")
    changes = {topic_id: {"label": name, "is_named": True}}
    return registry.changed(changes), [Event(topic_id=topic_id, event="renaming")]


def merged(registry: Registry, into: int, others: Sequence[int]) -> Change:
    """The others may be retired, since such a topic can still have sentences."""
    survivor, parts = _current(registry, into), [_topic(registry, topic_id) for topic_id in dict.fromkeys(others)]
    if not parts or survivor in parts:
        raise SentopicError("Give two or more different topics to merge. The first stays, as in: merge 3 7")
    changes: dict[int, dict[str, object]] = {
        topic.topic_id: {"status": "retired", "merged_into": into}
        for topic in registry.topics
        if topic.topic_id in others or topic.merged_into in others
    }
    days = filter(None, (topic.comparable_since for topic in (survivor, *parts)))
    changes[into] = {"comparable_since": max(days, default=None)}
    return registry.changed(changes), [Event(topic_id=t.topic_id, event="merge", other_topic_id=into) for t in parts]


def hidden(registry: Registry, topic_ids: Sequence[int]) -> Change:
    due = [topic_id for topic_id in dict.fromkeys(topic_ids) if _current(registry, topic_id).status != "hidden"]
    return registry.changed({n: {"status": "hidden"} for n in due}), [Event(topic_id=n, event="hiding") for n in due]


def shown(registry: Registry, topic_ids: Sequence[int]) -> Change:
    due = [topic_id for topic_id in dict.fromkeys(topic_ids) if _current(registry, topic_id).status == "hidden"]
    changes = {n: {"status": "outlier" if registry.topics[n].holds_outliers else "active"} for n in due}
    return registry.changed(changes), [Event(topic_id=n, event="showing") for n in due]


def _topic(registry: Registry, topic_id: int) -> Topic:
    if (topic := registry.topic(topic_id)).merged_into is not None:
        raise SentopicError(f"Topic {topic_id} has been merged into {topic.merged_into}.")
    return topic


def _current(registry: Registry, topic_id: int) -> Topic:
    if (topic := _topic(registry, topic_id)).status == "retired":
        raise SentopicError(f"Topic {topic_id} is retired. Its sentences can be merged into a current topic.")
    return topic
