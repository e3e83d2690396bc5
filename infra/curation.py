"""Changes that a user makes to a store's topics and tracked names. Each is a published run, and needs no Prefect."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from os import PathLike

from sentopic.core.analysis.mentions import checked_words
from sentopic.core.digest import digest
from sentopic.core.errors import SentopicError
from sentopic.core.records.resolve import Tally
from sentopic.core.shards import COUNTS
from sentopic.core.tables import SENTENCES
from sentopic.core.topics import curation
from sentopic.core.topics.guides import checked_name
from sentopic.core.topics.registry import Event, Registry
from sentopic.core.topics.tabulate import with_topics_merged
from sentopic.infra.manifest import Curation, Manifest, Shard
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.publication import publish
from sentopic.infra.shard_files import encoded_shards, has_mentions, with_mentions, with_tables
from sentopic.infra.store import CommitConflict, Store, missing_file
from sentopic.infra.threads import in_threads
from sentopic.infra.upgrade import upgraded

Location = str | PathLike[str]
Change = Callable[[Manifest], tuple[Manifest, list[Event]]]


def rename(store: Location, topic_id: int, name: str) -> None:
    """What `sentopic topics rename` does: give a topic a label that nights and refits leave alone."""
    _publish(store, "rename", _of_topics(lambda registry: curation.renamed(registry, topic_id, name)))


def merge(store: Location, into: int, *others: int) -> None:
    """What `sentopic topics merge` does: give the first topic all sentences of the others, past and future."""
    _publish(store, "merge", _of_topics(lambda registry: curation.merged(registry, into, others)))


def hide(store: Location, *topic_ids: int) -> None:
    """What `sentopic topics hide` does: leave topics out of findings. They keep their sentences and counts."""
    _publish(store, "hide", _of_topics(lambda registry: curation.hidden(registry, topic_ids)))


def show(store: Location, *topic_ids: int) -> None:
    """What `sentopic topics show` does: undo `hide`."""
    _publish(store, "show", _of_topics(lambda registry: curation.shown(registry, topic_ids)))


def track(store: Location, name: str, words: str | Iterable[str] | None = None) -> None:
    """What `sentopic track` does: keep the sentences with any of `words`, or else with the name, in `mentions`."""
    name = checked_name(name)
    entry = {name: checked_words([name] if words is None else [words] if isinstance(words, str) else words)}
    _publish(store, "track", lambda base: (base.model_copy(update={"tracked": base.tracked | entry}), []))


def untrack(store: Location, name: str) -> None:
    """What `sentopic track --remove` does."""

    def without(base: Manifest) -> tuple[Manifest, list[Event]]:
        if not (tracked := dict(base.tracked)).pop(checked_name(name), None):
            raise SentopicError(f"{name!r} is not tracked. `sentopic track` lists the names that are.")
        return base.model_copy(update={"tracked": tracked}), []

    _publish(store, "track", without)


def _of_topics(change: Callable[[Registry], curation.Change]) -> Change:
    def changed(base: Manifest) -> tuple[Manifest, list[Event]]:
        registry, events = change(base.model.registry)
        return base.with_registry(registry), events

    return changed


def _publish(location: Location, action: Curation, change: Change) -> None:
    """Whenever another run publishes first, the change is made again on top of it."""
    store, run_id = _RecordingStore(location), str(uuid.uuid4())
    while True:
        draft, events = change(base := store.published())
        try:
            if draft != base:
                draft = _carried_through(store, upgraded(store, draft, in_threads), events)
                identity = {"number": base.number + 1, "run_id": run_id, "action": action}
                publish(store, draft.model_copy(update=identity), events, Tally())
            return repair_mirror(store)
        except (CommitConflict, FileNotFoundError) as error:  # `forget` removes files at once
            if (head := store.published()).number == base.number or head.run_id == run_id:
                raise missing_file(error) from error
            if any(store.manifest(n).action == "forget" for n in range(base.number + 1, head.number + 1)):
                for path in store.created - head.paths:  # they may hold the forgotten article
                    store.remove(path)


def _carried_through(store: Store, draft: Manifest, events: list[Event]) -> Manifest:
    """With the shards' files following the changed registry and names."""
    if merges := [event for event in events if event.event == "merge"]:
        into, others = merges[0].other_topic_id, [event.topic_id for event in merges]
        assert into is not None
        calls = [{"store": store, "shard": shard, "into": into, "others": others} for shard in draft.shards]
        draft = _redescribed(store, draft, into).with_shards(in_threads(_merged, calls))

    def tracked(shard: Shard) -> Shard:
        return shard if has_mentions(shard, draft.tracked) else with_mentions(store, shard, draft.tracked)

    return draft.with_shards(in_threads(tracked, [{"shard": shard} for shard in draft.shards]))


def _merged(store: Store, shard: Shard, into: int, others: Sequence[int]) -> Shard:
    if set(others).isdisjoint(store.read(shard.files[COUNTS.name], ["topic_id"])["topic_id"].to_pylist()):
        return shard
    file = shard.files[SENTENCES.name]
    key = digest(file.path, into, others)
    return with_tables(
        store, shard, store.make(SENTENCES.name, key, lambda: with_topics_merged(store.read(file), into, others))
    )


def _redescribed(store: Store, draft: Manifest, topic_id: int) -> Manifest:
    """With the words of all its parts for this topic."""
    from sentopic.core.topics.train import draw_sample, redescribed  # no other change waits for torch
    from sentopic.infra.models import load_model

    if not (shards := encoded_shards(store, draft.shards)):
        return draft
    model = load_model(store, draft.model)
    remembered = store.read(draft.memory.file) if draft.memory else None
    sentences = remembered or draw_sample(shards, [model.recipe.n_topics], model.recipe.seed)
    description = redescribed(model, sentences).topics[topic_id].description
    return draft.with_registry(model.registry.changed({topic_id: {"description": description}}))


class _RecordingStore(Store):
    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self.created = set[str]()

    def _create(self, path: str, data: bytes) -> bool:
        if is_new := super()._create(path, data):
            self.created.add(path)
        return is_new
