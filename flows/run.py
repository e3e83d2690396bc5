"""The main flow: source files in, topic tables out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace

from prefect import flow
from prefect.runtime import flow_run

from sentopic.flows.labelling import label
from sentopic.flows.plan import Plan, make_plan, plan_relabelling
from sentopic.flows.progress import Progress
from sentopic.flows.record import Record, show
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary, unreadable_files
from sentopic.infra.cluster import Cluster
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.locations import require_absolute
from sentopic.infra.manifest import Manifest
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.settings import Settings
from sentopic.infra.staging import staging
from sentopic.infra.store import CommitConflict, Store

_UNSET = Settings()


@flow(name="sentopic", persist_result=False)
def run_flow(
    sources: list[str],
    store: str,
    settings: Settings = _UNSET,
    refit: bool = False,
    scheduler: str | None = None,
) -> RunSummary:
    """Give every sentence of the new articles a topic, and publish the tables.

    Args:
        sources: Files, folders or globs, as absolute paths or s3:// addresses. {date} lists only recent days.
        store: The absolute path or s3:// prefix that holds the results.
        settings: Whatever is left unset keeps the store's value.
        refit: Train afresh on all articles and relabel them. Similar topics keep their ids.
        scheduler: The address of a Dask scheduler. Unset, the run starts a local cluster.
    """
    sources, target = [require_absolute(source) for source in sources], Store(require_absolute(store))
    return _run(target, scheduler, lambda: make_plan(sources, target, settings, refit))


@flow(name="sentopic-relabel", persist_result=False)
def relabel_flow(store: str, scheduler: str | None = None) -> RunSummary:
    """Label all stored sentences with the current model, so that every trend holds throughout.

    Args:
        store: The absolute path or s3:// prefix that holds the results.
        scheduler: The address of a Dask scheduler. Unset, the run starts a local cluster.
    """
    target = Store(require_absolute(store))
    return _run(target, scheduler, lambda: plan_relabelling(target))


def _run(store: Store, scheduler: str | None, make: Callable[[], Plan]) -> RunSummary:
    disable_telemetry()
    run_id, progress = str(flow_run.id), Progress()
    with Cluster(scheduler) as cluster:
        while (plan := make()).has_work:
            try:
                with staging(store, run_id) as scratch:
                    return _carry_out(plan, Stages(run_id, cluster, scratch, progress))
            except CommitConflict:
                progress.say("Another run published first. Building on it, with the shards finished so far.")
    assert plan.base  # a first run always has work
    repair_mirror(store)
    return show(RunSummary(run_id, published=False, model_version=plan.base.model.version), plan.base)


def _carry_out(plan: Plan, stages: Stages) -> RunSummary:
    read = stages.read(plan)
    if read.failures and not read.source_files and not (plan.base and plan.trains):
        raise unreadable_files(read.failures, "Nothing was published.")
    plan = replace(plan, base=stages.upgrade(plan.base) if plan.base else None)
    base = plan.base
    encoder, coverage = plan.encoding(Counter(read.languages))

    resolved = stages.resolve(base, read, coverage)
    stored, new = stages.trim(base.shards if base else [], resolved)
    new = stages.segment(new)
    new, n_encoded = stages.encode(new, encoder)
    if plan.trains or not base:
        trained = stages.train(stored + new, plan.recipe(encoder), base, resolved)
    else:
        trained = stages.update(stored, new, plan.recipe(encoder), base, resolved)
    labelled = label(stages, stored, new, trained, everything=plan.trains or plan.relabels)
    survey = stages.survey(labelled.new, labelled.stored, resolved)

    draft = Manifest(
        number=base.number + 1 if base else 1,
        run_id=stages.run_id,
        settings=plan.settings.model_copy(update={"encoder": encoder.name}),
        encoder=encoder,
        coverage=coverage,
        model=labelled.model,
        memory=trained.memory,
        shards=stages.compact(labelled.stored, labelled.new),
        tables=base.tables if base else {},
        listed_on=plan.listed_on(was_read=not read.failures),
    )
    with Record(stages.store, stages.progress) as record:
        manifest = stages.publish(draft, trained.events, resolved, n_encoded, record.mlflow_run_id)
        stages.clean_up()
        summary = RunSummary(
            stages.run_id,
            published=True,
            model_version=manifest.model.version,
            n_sentences_encoded=n_encoded,
            text_columns=read.text_columns,
            languages=read.languages,
            encoder=encoder.name,
            verdict=trained.verdict,
            model_drift=trained.model_drift,
            relabelled=labelled.relabelled,
            **asdict(resolved.tally),
        ).with_findings(manifest.model.registry, trained.events if base else [], survey)
        summary = show(record.complete(manifest, summary, trained.history), manifest)
    if read.failures:
        raise unreadable_files(read.failures, "The other files were published.")
    return summary
