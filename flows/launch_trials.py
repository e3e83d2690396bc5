"""Starting a sweep or an evaluation from a program or the command line."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sentopic.core.errors import SentopicError
from sentopic.core.evaluation.scores import SWEEP_COLUMNS, Trial, evaluation_columns, scores_table, topics_table
from sentopic.core.model.catalogue import require_fit
from sentopic.core.pictures import require_picture
from sentopic.flows.launch import Location, existing, prefect_for, validated

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Evaluation:
    trials: list[Trial]
    scores: pa.Table  # a row for each model and number of topics

    @property
    def topics(self) -> pa.Table:
        """A row for each topic of those."""
        return topics_table(self.trials)

    def plot(self) -> "Figure":
        from sentopic.core.evaluation.score_plot import score_plot

        return score_plot([trial.scores for trial in self.trials])

    def maps(self) -> "Figure":
        from sentopic.core.evaluation.map_plot import map_plot

        return map_plot(self.trials)


def evaluate(
    store: Location,
    models: str | Iterable[str] = (),
    topics: int | str | Iterable[int | str] = (),
    *,
    label_column: str | None = None,
    seed: int | str | None = None,
    scheduler: str | None = None,
) -> Evaluation:
    """What `sentopic evaluate` does: score `models` side by side, each with every number of `topics`."""
    names, counts, seed = _each("model", models), _each("topics", topics), validated({"seed": seed}).seed
    for name in names:
        require_fit(name, max((count for count in counts if count != "auto"), default=None))
    source = existing(store)
    with prefect_for("sentopic.flows.evaluate"):
        from sentopic.flows.evaluate import evaluate_flow

        trials = evaluate_flow(source, names, counts, label_column, seed, scheduler)
    return Evaluation(trials, scores_table(trials, evaluation_columns(bool(label_column))))


def sweep(
    store: Location,
    topics: Iterable[int | str] = (),
    *,
    model: str | None = None,
    seed: int | str | None = None,
    scheduler: str | None = None,
    plot: Location | None = None,
) -> pa.Table:
    """What `sentopic sweep` does: a row of scores for each of `topics`, and their picture in the file `plot`."""
    if isinstance(topics, str | int):
        raise SentopicError('Give the numbers of topics as a list, such as [10, 20, "auto"].')
    counts, given = _each("topics", topics), validated({"model": model, "seed": seed})
    require_picture(plot)
    source = existing(store)
    with prefect_for("sentopic.flows.sweep"):
        from sentopic.flows.sweep import sweep_flow

        trials = sweep_flow(source, counts, given.model, given.seed, scheduler)
    found = Evaluation(trials, scores_table(trials, SWEEP_COLUMNS))
    if plot is not None:
        found.plot().savefig(Path(plot))
    return found.scores


def _each(setting: str, values: object) -> list[Any]:
    """One value or several, checked as those of this setting."""
    given = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [getattr(validated({setting: value}), setting) for value in given if value is not None]
