"""Retracted articles out of a store for good: from its tables in one commit, and then from every earlier file."""

from typing import Annotated

from prefect import flow

from sentopic.core.errors import SentopicError
from sentopic.core.shards import ARTICLES, FORGOTTEN
from sentopic.flows.erasure import erase, redacted, restorable, traces_among
from sentopic.flows.forms import Scheduler, StoreAddress, ThenLoad, labelled
from sentopic.flows.loading import then_load
from sentopic.flows.pipeline import carry_out, conclude, operating
from sentopic.flows.plan import Plan
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary, listed
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.redactions import Redactions
from sentopic.infra.store import FILES, Store
from sentopic.tasks.forget import RetractReceipt, find_articles


@flow(name="sentopic-forget", persist_result=False)
def forget_flow(
    store: StoreAddress,
    articles: Annotated[
        list[str], labelled("Articles", "Each by its doc_id, source_id or url. This cannot be undone.", minItems=1)
    ],
    with_copies: Annotated[bool, labelled("With copies", "Also forget the other articles of the same story.")] = False,
    scheduler: Scheduler = None,
    load: ThenLoad = False,
) -> RunSummary:
    """Remove articles from the tables, the shards and the mirror. No night or rollback brings them back."""
    if not articles:
        raise SentopicError("Name at least one article, by its doc_id, source_id or url.")
    with then_load(store, load), operating(store, scheduler) as stages:
        found: list[RetractReceipt] = []

        def plan() -> Plan | None:
            base = stages.upgrade(stages.store.published())
            call = {"store": stages.store, "base": base, "names": articles, "with_copies": with_copies}
            found[:] = stages.run("find", find_articles, [call | _unpublished(stages.store, base)])
            return Plan.changing(_with_tombstones(stages, base, found[0].tables), "forget") if found[0].going else None

        summary = carry_out(stages, plan)
        n_files = erase(stages)
        outcome = f"Articles forgotten: {len(found[0].going):,}. Earlier files erased: {n_files:,}."
        if staying := found[0].copies_staying:
            outcome += f" Other articles of the same story stay, until you add --with-copies: {listed(staying, ', ')}."
        return conclude(stages, summary, outcome)


def _unpublished(store: Store, base: Manifest) -> dict[str, list[StoredFile]]:
    """The files of the articles that a rollback could bring back, or a backfill could publish."""
    manifests, existing = list(map(Redactions(store).applied, restorable(store))), store.times(FILES)
    earlier = {file for old in manifests for file in old.files_of(ARTICLES.name)} - set(base.files_of(ARTICLES.name))
    waiting = {file for old in manifests for file in old.waiting_files}
    return {
        name: [file for file in files if file.path in existing]
        for name, files in [("earlier", earlier), ("waiting", waiting)]
    }


def _with_tombstones(stages: Stages, base: Manifest, tables: dict[str, list[StoredFile]]) -> Manifest:
    """The run itself takes the articles out of the shards and the memory."""
    [tombstones] = tables[FORGOTTEN.name]
    traces = traces_among(stages, (file.path for file in base.loose_files), tombstones)
    successors = redacted(stages, [file for file in base.loose_files if file.path in traces], tombstones)
    base = base.model_copy(update={"tables": base.tables | tables})
    return base.with_loose_files(lambda file: successors.get(file, file))
