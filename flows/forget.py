"""Retracted articles out of a store for good: from its tables in one commit, and then from every earlier file."""

from datetime import UTC, datetime
from typing import Annotated

from prefect import flow

from sentopic.core.errors import SentopicError
from sentopic.core.shards import ARTICLES, FORGOTTEN, SEGMENTS
from sentopic.core.tables import DOCUMENTS, SENTENCES
from sentopic.flows.forms import Scheduler, StoreAddress, labelled
from sentopic.flows.pipeline import carry_out, conclude, operating
from sentopic.flows.plan import Plan
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary, listed
from sentopic.infra.cleanup import GRACE
from sentopic.infra.redactions import Redactions
from sentopic.infra.store import FILES, MANIFESTS, STAGING, manifest_path
from sentopic.tasks.forget import RetractReceipt, find_articles, find_traces
from sentopic.tasks.slices import BACKLOG
from sentopic.tasks.trim import trim_shard

_WITH_TEXT = ARTICLES.name, SEGMENTS.name, DOCUMENTS.name, SENTENCES.name, BACKLOG, "memory"
_FILES_PER_TASK = 50


@flow(name="sentopic-forget", persist_result=False)
def forget_flow(
    store: StoreAddress,
    articles: Annotated[
        list[str], labelled("Articles", "Each by its doc_id, source_id or url. This cannot be undone.", minItems=1)
    ],
    with_copies: Annotated[bool, labelled("With copies", "Also forget the other articles of the same story.")] = False,
    scheduler: Scheduler = None,
) -> RunSummary:
    """Remove articles from the tables, the shards and the mirror. No night or rollback brings them back."""
    if not articles:
        raise SentopicError("Name at least one article, by its doc_id, source_id or url.")
    with operating(store, scheduler) as stages:
        found: list[RetractReceipt] = []

        def plan() -> Plan | None:
            base = stages.upgrade(stages.store.published())
            call = {"store": stages.store, "base": base, "names": articles, "with_copies": with_copies}
            found[:] = stages.run("find", find_articles, [call])
            tables = base.tables | {FORGOTTEN.name: [found[0].tombstones]}
            return Plan.changing(base.model_copy(update={"tables": tables}), "forget") if found[0].going else None

        summary = carry_out(stages, plan)
        n_files = _erase(stages)
        outcome = f"Articles forgotten: {len(found[0].going):,}. Earlier files erased: {n_files:,}."
        if staying := found[0].copies_staying:
            outcome += f" Other articles of the same story stay, until you forget them too: {listed(staying, ', ')}."
        return conclude(stages, summary, outcome)


def _erase(stages: Stages) -> int:
    """Remove the files that are not live and hold a forgotten article. Returns their number."""
    store, manifests = stages.store, list(stages.store.manifests_since(datetime.now(UTC) - GRACE))
    head, live = manifests[0], manifests[0].paths
    [tombstones] = head.files_of(FORGOTTEN.name)
    # A later file is of a run that knows what is forgotten, and may be at work.
    published_at = store.times(MANIFESTS)[manifest_path(head.number)]
    suspects = [
        path
        for folder in (STAGING, *(f"{FILES}/{kind}" for kind in _WITH_TEXT))
        for path, time in store.times(folder).items()
        if path not in live and time <= published_at
    ]
    batches = (suspects[start : start + _FILES_PER_TASK] for start in range(0, len(suspects), _FILES_PER_TASK))
    calls = [{"store": store, "paths": batch, "tombstones": tombstones} for batch in batches]
    traces = {path for found in stages.run("erase", find_traces, calls) for path in found}

    # Before version 3 a shard lacks what trimming needs, so no rollback can go there.
    redactions, existing = Redactions(store), set(store.times(FILES) | store.times(STAGING))
    shards = {frozenset(shard.paths): shard for old in manifests[1:] if old.format_version > 2 for shard in old.shards}
    present = {frozenset(s.paths): s for shard in shards.values() if (s := redactions.lineage(shard)[1])}
    tainted = [shard for shard in present.values() if shard.files[ARTICLES.name].path in traces]
    due = [shard for shard in tainted if shard.paths <= existing]
    calls = [{"store": store, "shard": shard, "leaving": tombstones} for shard in due]
    for shard, successor in zip(due, stages.run("erase", trim_shard, calls), strict=True):
        redactions.add(shard, successor)

    superseded = (old for shard in shards.values() for old in redactions.lineage(shard)[0])
    doomed = traces.union(*(shard.paths for shard in (*tainted, *superseded))) & (existing - live)
    for path in doomed:
        store.remove(path)
    return len(doomed)
