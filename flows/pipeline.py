"""The way from a plan to a published run, which every flow that changes a store takes."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace

from prefect.runtime import flow_run

from sentopic.core.errors import SentopicError
from sentopic.core.shards import ARTICLES
from sentopic.core.topics.survey import Survey
from sentopic.flows.erasure import erase
from sentopic.flows.labelling import label
from sentopic.flows.plan import Lost, Plan
from sentopic.flows.progress import Progress
from sentopic.flows.record import Record, show
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary, unreadable_files
from sentopic.infra.cluster import Cluster
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.locations import require_absolute
from sentopic.infra.manifest import Manifest, Shard
from sentopic.infra.mirror import repair_mirror
from sentopic.infra.staging import staging
from sentopic.infra.store import CommitConflict, Store, missing_file


@contextmanager
def operating(store: str, scheduler: str | None) -> Iterator[Stages]:
    """The stages of the present flow run."""
    disable_telemetry()
    run_id = str(flow_run.id)
    with staging(Store(require_absolute(store)), run_id) as scratch, Cluster(scheduler) as cluster:
        yield Stages(run_id, cluster, scratch, Progress())


def carry_out(stages: Stages, make_plan: Callable[[], Plan | None]) -> RunSummary:
    """Whenever another run publishes first, this one plans again."""
    store = stages.store
    first = before = store.head_number()
    while not (summary := _unless_overtaken(stages, make_plan, before)):
        stages.progress.say("Another run published first. Building on it, with the shards finished so far.")
        before = store.head_number()
    if any(store.manifest(number).action == "forget" for number in range(first + 1, before + 1)):
        erase(stages)  # the earlier attempts may have written a forgotten article again
    return summary


def conclude(stages: Stages, summary: RunSummary, outcome: str | None = None) -> RunSummary:
    """Show the summary, and fail if a file could not be read."""
    summary = show(replace(summary, outcome=outcome), stages.store.published())
    if summary.unreadable:
        raise unreadable_files(summary.unreadable, "The other files were published.")
    return summary


def _unless_overtaken(stages: Stages, make_plan: Callable[[], Plan | None], head_number: int) -> RunSummary | None:
    try:
        if (plan := make_plan()) and plan.has_work:
            return _attempt(plan, stages)
        repair_mirror(stages.store)
        return RunSummary(stages.run_id, published=False, model_version=stages.store.published().model.version)
    except CommitConflict:
        return None
    except FileNotFoundError as error:
        if stages.store.head_number() != head_number and stages.store.published().run_id != stages.run_id:
            return None  # `forget` removes files at once
        raise missing_file(error) from error


def _attempt(plan: Plan, stages: Stages) -> RunSummary:
    read = stages.read(plan)
    if read.failures and not read.source_files and not (plan.base and plan.trains):
        raise unreadable_files(read.failures, "Nothing was published.")
    plan = replace(plan, base=stages.upgrade(plan.base) if plan.base else None)
    base, is_a_night = plan.base, plan.action == "run"
    encoding, coverage = plan.encoding(Counter(read.languages))

    resolved = stages.resolve(base, read, coverage)
    if plan.lost:
        _require_found(plan.lost, resolved.tally.n_documents_added, resolved.shards, stages.store)
    stored, new = stages.trim(base.shards if base else [], resolved)
    new = stages.segment(new)
    if plan.fresh and base:
        plan = replace(plan, base=base.model_copy(update={"shards": stored}))
        encoded = stages.encode(stored + new, encoding)
        stored, new = encoded.shards[: len(stored)], encoded.shards[len(stored) :]
    else:
        new = (encoded := stages.encode(new, encoding)).shards
    recipe = plan.recipe(encoding.encoder)
    if plan.trains or not base:
        trained = stages.train(stored, new, recipe, plan, resolved)
    else:
        trained = stages.update(stored, new if is_a_night else [], recipe, base, resolved)
    labelled = label(stages, stored, new, trained, everything=plan.trains or plan.action == "relabel")
    survey = stages.survey(labelled.new, labelled.stored, resolved) if plan.action in ("run", "refit") else Survey()

    tracked = base.tracked if base else {}
    draft = Manifest(
        number=base.number + 1 if base else 1,
        run_id=stages.run_id,
        action=plan.action,
        settings=plan.settings.model_copy(update={"encoder": encoding.encoder.name}),
        encoder=encoding.encoder,
        edition=encoding.edition,
        probe=encoded.probe,
        coverage=coverage,
        model=labelled.model,
        highest_model_version=base.highest_model_version if base else 0,
        memory=trained.memory,
        shards=stages.track(stages.compact(labelled.stored, labelled.new), tracked),
        tracked=tracked,
        tables=base.tables if base else {},
        listed_on=plan.listed_on(was_read=not read.failures),
        backlog=base.backlog if base and plan.backlog is None else plan.backlog or [],
    )
    n_before = stages.store.manifest(base.number).n_documents if base else 0
    tally = replace(resolved.tally, n_documents_removed=n_before + resolved.tally.n_documents_added - draft.n_documents)
    events = plan.events + trained.events
    with Record(stages.store, stages.progress) as record:
        resolved = replace(resolved, tally=tally)
        manifest = stages.publish(draft, events, resolved, encoded.n_sentences, record.mlflow_run_id)
        stages.clean_up()
        summary = RunSummary(
            stages.run_id,
            published=True,
            model_version=manifest.model.version,
            n_sentences_encoded=encoded.n_sentences,
            unreadable=read.failures,
            text_columns=read.text_columns,
            languages=read.languages,
            encoder=encoding.encoder.name,
            model=recipe.name,
            sample_size=trained.sample_size,
            verdict=trained.verdict,
            model_drift=trained.model_drift,
            relabelled=labelled.relabelled,
            **asdict(tally),
        ).with_findings(manifest.model.registry, events if base else [], survey)
        return record.complete(manifest, summary, trained.history)


def _require_found(lost: Lost, n_added: int, shards: list[Shard], store: Store) -> None:
    found = (store.read(shard.files[ARTICLES.name], ["doc_id"])["doc_id"].to_pylist() for shard in shards)
    if n_missing := max(lost.n_documents - n_added, len(lost.doc_ids.difference(*found))):
        raise SentopicError(
            f"The sources no longer have {n_missing:,} of the {lost.n_documents:,} articles in the damaged files. "
            "Put the files of `source_files` back where they were, restore the damaged ones from a copy, or go on "
            "without these articles by adding --drop-lost."
        )
