"""The sweep: several numbers of topics tried on a store's embeddings. The store is only read."""

from typing import Annotated

from prefect import flow

from sentopic.core.evaluation.scores import SWEEP_COLUMNS, Trial
from sentopic.core.model.catalogue import MOST_TOPICS, ModelName
from sentopic.flows.forms import TABS, Scheduler, StoreAddress, labelled
from sentopic.flows.progress import Progress
from sentopic.flows.trials import Counts, Seed, record_trials, run_trials, trial_recipes
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.locations import require_absolute
from sentopic.infra.snapshot import Snapshot


@flow(name="sentopic-sweep", persist_result=False)
def sweep_flow(
    store: StoreAddress,
    topics: Annotated[
        Counts, labelled("Numbers of topics", "If empty: half the store's number, that number, and twice it.")
    ] = (),
    model: Annotated[ModelName | None, TABS, labelled("Model", "The model to fit. Unset, the store's.")] = None,
    seed: Seed = None,
    scheduler: Scheduler = None,
) -> list[Trial]:
    """Score several numbers of topics on the sentences of a store."""
    disable_telemetry()
    snapshot, progress = Snapshot.of(require_absolute(store)), Progress()
    fitted = snapshot.registry.n_fitted
    counts = topics or [max(fitted // 2, 1), fitted, min(2 * fitted, MOST_TOPICS)]
    recipes = trial_recipes(snapshot, [(model, count) for count in counts], seed)
    progress.say(f"sweep    {len(recipes)} to score, with two fits each")
    trials = run_trials("sweep", snapshot, recipes, [{"twice": True}] * len(recipes), scheduler, progress)
    trials.sort(key=lambda trial: trial.scores.n_topics)
    record_trials(
        "sweep", snapshot, {"model": recipes[0].name, "seed": recipes[0].seed}, trials, SWEEP_COLUMNS, progress
    )
    return trials
