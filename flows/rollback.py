"""A store as it was after an earlier run, published as a new one."""

from contextlib import suppress
from typing import Annotated

from prefect import flow

from sentopic.core.errors import SentopicError
from sentopic.core.tables import SUMMARIES
from sentopic.flows.forms import OptionalText, Scheduler, StoreAddress, ThenLoad, labelled
from sentopic.flows.loading import then_load
from sentopic.flows.pipeline import carry_out, conclude, operating
from sentopic.flows.plan import Plan
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary
from sentopic.infra.cleanup import GRACE
from sentopic.infra.manifest import NEVER_UNDONE, Manifest
from sentopic.infra.redactions import Redactions
from sentopic.infra.status import read_runs
from sentopic.infra.store import Store


@flow(name="sentopic-rollback", persist_result=False)
def rollback_flow(
    store: StoreAddress,
    run_id: Annotated[
        OptionalText,
        labelled("Run", "The id of the run to go back to, or its start. If empty, the run before the last."),
    ] = None,
    scheduler: Scheduler = None,
    load: ThenLoad = False,
) -> RunSummary:
    """Publish the store as it was after an earlier run. Forgotten articles stay out."""
    with then_load(store, load), operating(store, scheduler) as stages:
        target = _target(stages.store, run_id)
        summary = carry_out(stages, lambda: _plan(stages, target))
        if not summary.published:
            return conclude(stages, summary, f"The run {target.run_id} is the last one. The store is as it was.")
        n_removed = summary.n_documents_removed
        change = f"Articles removed: {n_removed:,}" if n_removed >= 0 else f"Articles restored: {-n_removed:,}"
        advice = "The next night reads again the files that came since, so mend or remove any bad ones first."
        return conclude(stages, summary, f"Rolled back to the run {target.run_id}. {change}. {advice}")


def _target(store: Store, run_id: str | None) -> Manifest:
    head = store.published()
    if not run_id:
        if head.number == 1:
            raise SentopicError("This store has had only one run, so there is none to go back to.")
        if head.action == "rollback":  # or a repeated command would undo itself
            raise SentopicError("The last run was a rollback. Name the run to go to: `sentopic status` lists them.")
        return store.manifest(head.number - 1)
    numbers = [number for number, run in enumerate(read_runs(store, head), 1) if run["run_id"].startswith(run_id)]
    if len(numbers) != 1:
        problem = "Several runs have" if numbers else "No run has"
        raise SentopicError(f"{problem} an id that starts with {run_id!r}. `sentopic status` lists them.")
    return store.manifest(numbers[0])


def _plan(stages: Stages, target: Manifest) -> Plan | None:
    store, head = stages.store, stages.store.published()
    if head.number == target.number:
        return None
    target = Redactions(store).applied(target)
    registry, events = head.model.registry.rolled_back(target.model.registry)
    summaries = {table.name for table in SUMMARIES}  # `forget` removes those that quote its articles
    tables = {name: files for name, files in target.tables.items() if name not in summaries}
    changes = {
        "number": head.number,
        "model": target.model.model_copy(update={"registry": registry}),
        "highest_model_version": head.next_model_version - 1,
        "tables": tables | {name: head.tables[name] for name in NEVER_UNDONE if name in head.tables},
    }
    base, live = target.model_copy(update=changes), head.paths
    returning = [file for file in base.files if file.path not in live]
    for file in returning:
        with suppress(FileNotFoundError):
            store.hold(file.path)
    gone = stages.check(returning)
    if base.memory and base.memory.file.path in gone:  # `forget` removes it, and the next night draws another
        base = base.model_copy(update={"memory": None})
    if path := min(gone.keys() & base.paths, default=None):
        raise SentopicError(
            f"The run {target.run_id} cannot be restored, since its file {path} is {gone[path]}. "
            f"Files are kept for {GRACE.days} days after their last use. Choose another run."
        )
    return Plan.changing(base, "rollback", events=events)
