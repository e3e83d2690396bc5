"""The main flow, from source files to topic tables, and the flows that redo a part of it for a whole store."""

from typing import Annotated

from prefect import flow

from sentopic.core.encoding.coverage import Coverage
from sentopic.core.encoding.identity import Encoding, identify_encoder
from sentopic.core.errors import SentopicError
from sentopic.flows.forms import GivenSettings, Locations, OptionalText, Scheduler, StoreAddress, ThenLoad, labelled
from sentopic.flows.loading import then_load
from sentopic.flows.pipeline import carry_out, conclude, operating
from sentopic.flows.plan import Plan, make_plan
from sentopic.flows.stages import Stages
from sentopic.flows.summary import RunSummary
from sentopic.infra.ledger import files_with_uncovered_languages, readings_again
from sentopic.infra.locations import require_absolute
from sentopic.infra.settings import UNSET
from sentopic.infra.shard_files import stored_languages


@flow(name="sentopic", persist_result=False)
def run_flow(
    sources: Annotated[
        Locations,
        labelled(
            "Sources", "Files, folders or globs, as absolute paths or s3:// addresses. {date} lists only recent days."
        ),
    ],
    store: StoreAddress,
    settings: GivenSettings = UNSET,
    refit: Annotated[
        bool, labelled("Refit", "Train afresh on all articles and relabel them. Similar topics keep their ids.")
    ] = False,
    scheduler: Scheduler = None,
    load: ThenLoad = False,
) -> RunSummary:
    """Give every sentence of the new articles a topic, and publish the tables."""
    sources = [require_absolute(source) for source in sources]
    with then_load(store, load), operating(store, scheduler) as stages:
        return conclude(stages, carry_out(stages, lambda: make_plan(sources, stages.store, settings, refit)))


@flow(name="sentopic-refit", persist_result=False)
def refit_flow(
    store: StoreAddress, settings: GivenSettings = UNSET, scheduler: Scheduler = None, load: ThenLoad = False
) -> RunSummary:
    """Train afresh on all stored articles and relabel them. Similar topics keep their ids and names."""
    with then_load(store, load), operating(store, scheduler) as stages:
        stages.store.published()
        return conclude(stages, carry_out(stages, lambda: make_plan([], stages.store, settings, refit=True)))


@flow(name="sentopic-relabel", persist_result=False)
def relabel_flow(store: StoreAddress, scheduler: Scheduler = None, load: ThenLoad = False) -> RunSummary:
    """Label all stored sentences with the current model, so that every trend holds throughout."""
    with then_load(store, load), operating(store, scheduler) as stages:
        return conclude(stages, carry_out(stages, lambda: Plan.changing(stages.store.published(), "relabel")))


@flow(name="sentopic-reencode", persist_result=False)
def reencode_flow(
    store: StoreAddress,
    encoder: Annotated[
        OptionalText, labelled("Encoder", "A sentence-transformers model, by name or folder. If empty, the store's.")
    ] = None,
    scheduler: Scheduler = None,
    load: ThenLoad = False,
) -> RunSummary:
    """Encode every stored sentence afresh, and refit. Topics keep their ids and names."""
    with then_load(store, load), operating(store, scheduler) as stages:
        summary = carry_out(stages, lambda: _plan_reencoding(stages, encoder))
        idle = "The encoder gives the embeddings that the store has. The store is as it was."
        return conclude(stages, summary, None if summary.published else idle)


def _plan_reencoding(stages: Stages, name: str | None) -> Plan | None:
    store, base = stages.store, stages.store.published()
    encoder = identify_encoder(name or base.encoder.name)
    if encoder == base.encoder and base.probe and base.encoding.agrees_with(stages.probe(encoder)):
        return None
    if not base.shards:
        raise SentopicError("This store has no article left to encode. Use a new store.")
    coverage = Coverage.of(encoder, stored_languages(store, base))
    # The articles that were set aside for their language may now be taken.
    readings = readings_again(store, base, files_with_uncovered_languages(store, base))
    fresh = Encoding(encoder=encoder, edition=base.edition + 1), coverage
    return Plan.changing(base, "reencode", readings=readings, trains=True, fresh=fresh)
