"""The main flow: source files in, topic tables out."""

from collections import Counter
from dataclasses import asdict, replace

from prefect import flow
from prefect.runtime import flow_run

from sentopic.flows.plan import Plan, make_plan
from sentopic.flows.progress import Progress
from sentopic.flows.record import Record
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary, unreadable_files
from sentopic.infra.cluster import Cluster
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.locations import require_absolute
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.settings import Settings
from sentopic.infra.staging import staging
from sentopic.infra.store import CommitConflict, Store
from sentopic.tasks.publish import Publication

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
        sources: Files, folders or globs, as absolute paths or s3:// addresses.
        store: The absolute path or s3:// prefix that holds the results.
        settings: Whatever is left unset keeps the store's value.
        refit: Train afresh on all articles and relabel them. Similar topics keep their ids.
        scheduler: The address of a Dask scheduler. Unset, the run starts a local cluster.
    """
    disable_telemetry()
    sources, target = [require_absolute(source) for source in sources], Store(require_absolute(store))
    run_id, progress = str(flow_run.id), Progress()

    with Cluster(scheduler) as cluster:
        while (plan := make_plan(sources, target, settings, refit)).has_work:
            try:
                with staging(target, run_id) as scratch:
                    return _carry_out(plan, Stages(run_id, cluster, scratch, progress))
            except CommitConflict:
                progress.say("Another run published first. Building on it, with the shards finished so far.")
    assert plan.base  # a first run always has work
    repair_mirror(target)
    return RunSummary(run_id, published=False, model_version=plan.base.model.version)


def _carry_out(plan: Plan, stages: Stages) -> RunSummary:
    read = stages.read(plan)
    if read.failures and not read.source_files and not (plan.base and plan.trains):
        raise unreadable_files(read.failures, "Nothing was published.")
    base = stages.upgrade(plan.base) if plan.base and not plan.base.coverage else plan.base
    encoder, coverage = replace(plan, base=base).encoding(Counter(read.languages))

    resolved = stages.resolve(base, read, coverage)
    stored, new = stages.trim(base.shards if base else [], resolved)
    new = stages.segment(new)
    new, n_encoded = stages.encode(new, encoder)
    if plan.trains:
        trained = stages.train(stored + new, plan.settings.recipe(encoder), base)
        model, events, history = trained.model, trained.events, trained.history
        shards = stages.assign(stored + new, model, settled=[])
    else:
        assert base
        model, events, history = base.model, [], None
        shards = stored + stages.assign(new, model, settled=stored)

    with Record(stages.store, stages.progress) as record:
        run = Publication(
            run_id=stages.run_id,
            settings=plan.settings.model_copy(update={"encoder": encoder.name}),
            encoder=encoder,
            coverage=coverage,
            model=model,
            shards=shards,
            resolved=resolved,
            events=events,
            n_sentences_encoded=n_encoded,
            mlflow_run_id=record.mlflow_run_id,
        )
        manifest = stages.publish(base, run)
        summary = RunSummary(
            stages.run_id,
            published=True,
            model_version=model.version,
            n_sentences_encoded=n_encoded,
            text_columns=read.text_columns,
            languages=read.languages,
            encoder=encoder.name,
            **asdict(resolved.tally),
        )
        summary = record.complete(manifest, summary, history)
    if read.failures:
        raise unreadable_files(read.failures, "The other files were published.")
    return summary
