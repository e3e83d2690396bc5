"""The evaluation: several models tried side by side on a store's sentences. The store is only read."""

from collections.abc import Sequence
from typing import Annotated

from prefect import flow

from sentopic.core.errors import SentopicError
from sentopic.core.evaluation.scores import Trial, evaluation_columns
from sentopic.core.model.catalogue import KINDS, ModelName, require_fit
from sentopic.flows.forms import OptionalText, Scheduler, StoreAddress, labelled
from sentopic.flows.progress import Progress
from sentopic.flows.trials import Count, Counts, Seed, record_trials, run_trials, trial_recipes
from sentopic.infra.environment import disable_telemetry
from sentopic.infra.labels import require_labels
from sentopic.infra.locations import require_absolute
from sentopic.infra.snapshot import Snapshot


@flow(name="sentopic-evaluate", persist_result=False)
def evaluate_flow(
    store: StoreAddress,
    models: Annotated[Sequence[ModelName], labelled("Models", "If empty: all that are installed.")] = (),
    topics: Annotated[
        Counts, labelled("Numbers of topics", "If empty: the store's number. bertopic and top2vec then find their own.")
    ] = (),
    label_column: Annotated[
        OptionalText, labelled("Label column", "A field of the articles, such as section, to score the topics against.")
    ] = None,
    seed: Seed = None,
    scheduler: Scheduler = None,
) -> list[Trial]:
    """Score several models side by side on the sentences of a store."""
    disable_telemetry()
    snapshot, progress = Snapshot.of(require_absolute(store)), Progress()
    if label_column:
        require_labels(snapshot, label_column)
    asked: list[tuple[ModelName, Count]] = []
    for model in models or KINDS:
        for count in topics or [_usual_count(model, snapshot)]:
            try:
                require_fit(model, count)
                asked.append((model, count))
            except SentopicError as obstacle:
                if models:
                    raise
                progress.warn(f"Left out: {obstacle}")
    recipes = trial_recipes(snapshot, asked, seed)
    progress.say(f"evaluate {len(recipes)} to score")
    options = [{"label_column": label_column, "draws_map": recipe is recipes[0]} for recipe in recipes]
    trials = run_trials("evaluate", snapshot, recipes, options, scheduler, progress)
    parameters = {"seed": recipes[0].seed, "label_column": label_column}
    record_trials("evaluate", snapshot, parameters, trials, evaluation_columns(bool(label_column)), progress)
    return trials


def _usual_count(model: ModelName, snapshot: Snapshot) -> Count:
    """The hundreds of topics that a dense clustering finds would suit no other model."""
    either = model, snapshot.manifest.settings.model or model
    return "auto" if any(KINDS[name].clusters_by_density for name in either) else snapshot.registry.n_fitted
