"""Changes that a user makes to a store's topics. Each is a published run, and needs no Prefect."""

import uuid
from contextlib import suppress
from os import PathLike

from sentopic.core.errors import SentopicError
from sentopic.core.records.resolve import Tally
from sentopic.core.topics.registry import Event
from sentopic.infra.manifest import FORMAT_VERSION
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.publication import publish
from sentopic.infra.store import CommitConflict, Store


def rename(store: str | PathLike[str], topic_id: int, name: str) -> None:
    """What `sentopic topics rename` does: give a topic a label that nights and refits leave alone."""
    target, run_id = Store(store), str(uuid.uuid4())
    while True:
        base = target.published()
        if base.format_version < FORMAT_VERSION:
            raise SentopicError(
                "This store has an earlier format. A night with new articles upgrades it, as does `sentopic relabel`."
            )
        model = base.model.model_copy(update={"registry": base.model.registry.renamed(topic_id, name)})
        draft = base.model_copy(
            update={"number": base.number + 1, "run_id": run_id, "action": "rename", "model": model}
        )
        with suppress(CommitConflict):
            publish(target, draft, [Event(topic_id=topic_id, event="renaming")], Tally())
            break
    repair_mirror(target)
