"""A sweep's results, and their picture. Kept apart from the scoring, so that showing them needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = {
    "npmi": "NPMI",
    "c_v": "c_v",
    "diversity": "Diversity",
    "perplexity": "Perplexity (lower is better)",
    "steadiness": "Steadiness",
}


@dataclass(frozen=True)
class Scores:
    n_topics: int
    is_auto: bool
    npmi: float
    c_v: float
    diversity: float
    perplexity: float | None  # None if no held-out article could be cut in two
    steadiness: float
    n_held_out: int  # the articles behind `perplexity`
    seconds: float  # for one fit


def plot(sweep: Sequence[Scores]) -> "Figure":
    """Each measure against the number of topics, with the automatic choice marked."""
    from matplotlib.figure import Figure  # takes half a second

    sizes = [scores.n_topics for scores in sweep]
    figure = Figure(figsize=(14, 3), dpi=110, layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, len(MEASURES)), MEASURES.items(), strict=True):
        axes.plot(sizes, [getattr(scores, name) for scores in sweep], "o-")
        for scores in sweep:
            if scores.is_auto:
                axes.axvline(scores.n_topics, color="C1", linestyle=":", label="auto")
                axes.legend(frameon=False)
        axes.set(title=title, xlabel="Topics")
        axes.locator_params(axis="x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    return figure
