"""The picture of a sweep or an evaluation: each score against the number of topics, or else model by model."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from sentopic.core.evaluation.scores import Scores
from sentopic.core.model.catalogue import DEFAULT_MODEL, KINDS

_TITLES = {
    "ari": "ARI",
    "ami": "AMI",
    "article_ari": "ARI of articles",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "npmi": "NPMI",
    "c_v": "c_v",
    "diversity": "Diversity",
    "perplexity": "Perplexity (lower is better)",
    "steadiness": "Steadiness",
}
_COSTS = {"seconds": "Seconds (lower is better)"}
_PANELS_PER_ROW = 5
_COLOURS = {name: "black" if name == DEFAULT_MODEL else f"C{place - 1}" for place, name in enumerate(KINDS)}


def score_plot(results: Sequence[Scores]) -> Figure:
    by_model = {scores.model: [own for own in results if own.model == scores.model] for scores in results}
    titles = _TITLES | (_COSTS if len(by_model) > 1 else {})
    measures = [name for name in titles if any(getattr(scores, name) is not None for scores in results)]
    has_lines, n_rows = len(results) > len(by_model), -(-len(measures) // _PANELS_PER_ROW)
    figure = Figure(figsize=(14, 3 * n_rows + 0.3), dpi=110, layout="constrained")
    grid = figure.subplots(n_rows, -(-len(measures) // n_rows), squeeze=False, sharey=not has_lines).ravel()
    for axes, measure in zip(grid, measures, strict=False):
        if has_lines:
            for own in by_model.values():
                _line(axes, sorted(own, key=lambda scores: scores.n_topics), measure)
        else:
            _bars(axes, results, measure)
        axes.set_title(titles[measure])
        axes.spines[["top", "right"]].set_visible(False)
    for axes in grid[len(measures) :]:
        axes.remove()
    if has_lines:
        handles, names = grid[0].get_legend_handles_labels()
        legend = dict(sorted(zip(names, handles, strict=True), key=lambda entry: entry[0] == "auto"))
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=len(legend), frameon=False)
    return figure


def _line(axes: Axes, own: list[Scores], measure: str) -> None:
    sizes, values = [scores.n_topics for scores in own], [getattr(scores, measure) for scores in own]
    axes.plot(sizes, values, "o-", markersize=4, color=_COLOURS[own[0].model], label=own[0].model)
    for scores, value in zip(own, values, strict=True):
        if scores.is_auto and value is not None:
            axes.plot(scores.n_topics, value, "o", markersize=10, color="grey", fillstyle="none", label="auto")
    axes.set(xlabel="Topics", xscale="log", yscale="log" if measure in _COSTS else "linear")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")


def _bars(axes: Axes, results: Sequence[Scores], measure: str) -> None:
    values = [getattr(scores, measure) for scores in results]
    names = [f"{scores.model} ({scores.n_topics})" for scores in results]
    bars = axes.barh(names, [value or 0 for value in values], color=[_COLOURS[scores.model] for scores in results])
    digits = 0 if measure == "perplexity" else 1 if measure in _COSTS else 2
    axes.bar_label(bars, ["" if value is None else f"{value:,.{digits}f}" for value in values], padding=2, fontsize=8)
    axes.margins(x=0.2)
    axes.yaxis.set_inverted(True)
