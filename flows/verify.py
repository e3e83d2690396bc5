"""A store's files against its manifest, and the repair of those that differ."""

from itertools import permutations
from typing import Annotated

from prefect import flow

from sentopic.core.errors import SentopicError
from sentopic.core.shards import FORGOTTEN, FORGOTTEN_COPY
from sentopic.flows.forms import Scheduler, StoreAddress, labelled
from sentopic.flows.pipeline import carry_out, conclude, operating
from sentopic.flows.repair import plan_repair, set_aside
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary, listed
from sentopic.infra.manifest import Manifest, StoredFile
from sentopic.infra.mirror import mirror_faults, withdraw_mirror
from sentopic.infra.store import Store, mirrored


@flow(name="sentopic-verify", persist_result=False)
def verify_flow(
    store: StoreAddress,
    repair: Annotated[
        bool, labelled("Repair", "Mend what is damaged or missing, from the mirror or the sources.")
    ] = False,
    drop_lost: Annotated[
        bool, labelled("Drop lost articles", "With Repair: go on without the articles that the sources no longer have.")
    ] = False,
    scheduler: Scheduler = None,
) -> RunSummary:
    """Check every live file and the mirror against the manifest. The run fails if damage remains."""
    if drop_lost and not repair:
        raise SentopicError("--drop-lost goes with --repair.")
    with operating(store, scheduler) as stages:
        head = stages.store.published()
        files = head.files + [file.model_copy(update={"path": path}) for path, file in mirrored(head).items()]
        faults = _faults(stages, head, files)
        checked = f"Files checked: {len(files):,}, of {sum(file.size for file in files) / 1e6:,.1f} MB."
        report = listed([f"{path} ({fault})" for path, fault in faults.items()])
        if faults and not repair:
            raise SentopicError(f"{checked} Faults: {len(faults):,}. {report}. Add --repair to mend them.")
        if not faults:
            return conclude(stages, RunSummary(stages.run_id, False, head.model.version), f"{checked} All are whole.")

        damaged = _restore_from_copies(stages.store, head, set(faults))
        summary = carry_out(stages, lambda: plan_repair(stages, damaged, drop_lost))
        n_dropped = summary.n_documents_removed - summary.n_documents_added
        dropped = f" Articles dropped: {n_dropped:,}." * (n_dropped > 0)
        return conclude(stages, summary, f"{checked} Mended: {len(faults):,}. {report}.{dropped}")


def _faults(stages: Stages, head: Manifest, files: list[StoredFile]) -> dict[str, str]:
    faults = mirror_faults(stages.store, head) | stages.check(files)
    if (now := stages.store.published()).number != head.number:  # the mirror has moved on
        return {path: fault for path, fault in faults.items() if path in now.paths}
    return faults


def _restore_from_copies(store: Store, head: Manifest, faulty: set[str]) -> set[str]:
    """Returns the live files that are still damaged or missing."""
    damaged, copies = faulty & head.paths, mirrored(head)
    for path in faulty & copies.keys():
        withdraw_mirror(store)
        store.remove(path)
    for one, other in permutations(head.files_of(FORGOTTEN.name) + head.files_of(FORGOTTEN_COPY), 2):
        copies[one.path] = other
    for path, file in copies.items():
        if file.path in damaged and path not in faulty:
            data = store.read_whole(file.model_copy(update={"path": path}))
            set_aside(store, file.path)
            store.write(file.path, data)
            damaged.remove(file.path)
    return damaged
