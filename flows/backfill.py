"""Years of archive: a fit on a sample across all dates, and then the rest in slices, newest first."""

import uuid
from dataclasses import replace
from datetime import date
from functools import partial, reduce
from typing import Annotated

from prefect import flow
from pydantic import PositiveInt

from sentopic.core.errors import SentopicError
from sentopic.core.records.slices import Slicing
from sentopic.core.shards import FORGOTTEN
from sentopic.flows.forms import TABS, GivenSettings, Locations, Scheduler, StoreAddress, ThenLoad, labelled
from sentopic.flows.loading import then_load
from sentopic.flows.pipeline import carry_out, conclude, operating
from sentopic.flows.plan import Plan, make_plan
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary
from sentopic.infra.dated_sources import is_dated
from sentopic.infra.ledger import Reading
from sentopic.infra.locations import require_absolute
from sentopic.infra.manifest import Slice, StoredFile
from sentopic.infra.settings import UNSET, Settings
from sentopic.infra.store import Store
from sentopic.tasks.read import ReadReceipt
from sentopic.tasks.slices import count_by_day, deal_articles

_FILES_PER_TASK = 4


@flow(name="sentopic-backfill", persist_result=False)
def backfill_flow(
    sources: Annotated[
        Locations, labelled("Sources", "The archive's files, folders or globs, as absolute paths or s3:// addresses.")
    ],
    store: StoreAddress,
    settings: GivenSettings = UNSET,
    slice_size: Annotated[
        PositiveInt | None,
        TABS,
        labelled("Slice size", "Articles per slice. Unset: 20,000, or a fiftieth of the archive if that is more."),
    ] = None,
    scheduler: Scheduler = None,
    load: ThenLoad = False,
) -> RunSummary:
    """Fit on a sample of an archive across all its dates, then publish the rest in slices, newest first."""
    sources = [require_absolute(source) for source in sources]
    if any(map(is_dated, sources)):
        raise SentopicError("A backfill reads every day. Give the folder without {date}.")
    with then_load(store, load), operating(store, scheduler) as stages:
        summaries = [carry_out(stages, partial(_Intake(stages, slice_size).plan, sources, settings))]
        while backlog := stages.store.published().backlog:
            n_articles = sum(waiting.n_articles for waiting in backlog)
            stages.progress.announce(f"backfill {n_articles:,} articles to go, from {backlog[0].until} back")
            run_id = uuid.uuid5(uuid.UUID(stages.run_id), str(len(summaries)))
            summaries.append(carry_out(replace(stages, run_id=str(run_id)), partial(_plan_slice, stages.store)))
        published = [summary for summary in summaries if summary.published]
        outcome = f"The backfill is complete. Slices published: {len(published):,}." if published else None
        return conclude(stages, reduce(RunSummary.followed_by, published or summaries), outcome)


class _Intake:
    """The first run of a backfill records all its files as read, so that nights leave them alone."""

    def __init__(self, stages: Stages, slice_size: int | None) -> None:
        self._stages, self._slice_size = stages, slice_size
        self._inputs: tuple[list[Reading], list[StoredFile]] = [], []

    def plan(self, sources: list[str], given: Settings) -> Plan | None:
        plan = make_plan(sources, self._stages.store, given, refit=True)
        if not plan.readings:
            return None
        forgotten = plan.base.files_of(FORGOTTEN.name) if plan.base else []
        if (plan.readings, forgotten) != self._inputs:  # after a lost race they are the same, and may have taken hours
            self._read = self._stages.read(plan)
            self._share, self._sample, self._backlog = self._sliced(self._read, forgotten)
            self._inputs = plan.readings, forgotten
        base, n_articles = plan.base, sum(part.n_articles for part in [self._sample, *self._backlog])
        keeps_model = base and base.n_documents >= n_articles and _same_model(plan.settings, base.settings)
        backlog = [*self._backlog, *(base.backlog if base else [])]
        return replace(
            plan,
            action="backfill",
            trains=not keeps_model,
            read=replace(self._read, articles=self._sample.files),
            share=self._share,
            backlog=sorted(backlog, key=lambda waiting: waiting.until, reverse=True),
        )

    def _sliced(self, read: ReadReceipt, forgotten: list[StoredFile]) -> tuple[float, Slice, list[Slice]]:
        """The sample's share, the sample, and the other slices."""
        stages, files = self._stages, read.articles
        shared = {"store": stages.store, "ledger": read.source_files, "forgotten": forgotten}
        [by_day] = stages.run("slice", count_by_day, [shared | {"articles": files}])
        slicing = Slicing.of(by_day, self._slice_size)
        groups = (files[start : start + _FILES_PER_TASK] for start in range(0, len(files), _FILES_PER_TASK))
        dealt = stages.run("slice", deal_articles, [shared | {"articles": own, "slicing": slicing} for own in groups])
        sample, *slices = (
            Slice(
                files=[parts[number][0] for parts in dealt if number in parts],
                n_articles=sum(parts[number][1] for parts in dealt if number in parts),
                until=until,
            )
            for number, until in enumerate([date.max, *slicing.last_days])
        )
        slices = [waiting for waiting in slices if waiting.files]
        if not sample.files and slices:  # as chance may have it with a handful of articles
            sample = slices.pop(0)
        return slicing.share, sample, slices


def _same_model(one: Settings, other: Settings) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("topics", "model", "seed", "guides"))


def _plan_slice(store: Store) -> Plan | None:
    base = store.published()
    if not base.backlog:  # another backfill has finished it
        return None
    read = ReadReceipt(articles=base.backlog[0].files, is_vetted=True)
    return Plan.changing(base, "backfill", read=read, backlog=base.backlog[1:])
