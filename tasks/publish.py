"""The commit that makes a run visible."""

from sentopic.core.topics.registry import Event
from sentopic.infra.manifest import Manifest
from sentopic.infra.publication import publish
from sentopic.infra.store import Store
from sentopic.tasks.base import stage_task
from sentopic.tasks.resolve import ResolveReceipt


@stage_task
def publish_run(
    store: Store,
    draft: Manifest,
    events: list[Event],
    resolved: ResolveReceipt,
    n_encoded: int,
    mlflow_run_id: str | None,
) -> Manifest:
    appended = {name: store.read(file) for name, file in resolved.appended.items()}
    return publish(store, draft, events, resolved.tally, appended, n_encoded, mlflow_run_id)
