"""A comparison as a picture: a panel for each stratum, with the largest differences and their intervals."""

from collections import Counter
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sentopic.core.analysis.comparison import Comparison

Row = dict[str, Any]

_MOST_PANELS, _MOST_GROUPS, _MOST_TOPICS, _COLUMNS = 12, 6, 7, 2


@rc_context({"text.parse_math": False, "font.size": 9})
def plot(comparison: Comparison) -> Figure:
    topics, new_topics = comparison.topics.to_pylist(), comparison.new_topics.to_pylist()
    groups, strata = _largest(topics, "group", _MOST_GROUPS), _largest(topics, "within", _MOST_PANELS)
    colours = {group: f"C{number}" for number, group in enumerate(groups)}
    n_topics = _MOST_TOPICS if comparison.within else 2 * _MOST_TOPICS
    n_rows, per_line = -(-len(strata) // _COLUMNS), 0.12 + 0.045 * len(groups)
    heights = [n_rows * (0.7 + per_line * n_topics), 0.9 + per_line * len(strata)]
    figure = Figure(figsize=(11, sum(heights) + 0.8), dpi=110, layout="constrained")
    above, below = figure.subfigures(2, squeeze=False, height_ratios=heights).flat

    panels = above.subplots(n_rows, min(len(strata), _COLUMNS), sharex=True, squeeze=False).ravel()
    for axes, stratum in zip(panels, strata, strict=False):
        rows = [row for row in topics if row["within"] == stratum and row["group"] in colours]
        widest = sorted(rows, key=lambda row: -abs(row["difference"]))
        shown = list(dict.fromkeys(row["label"] for row in widest))[:n_topics]
        if len(groups) == 2:  # each is the other's mirror image, so a topic goes to the one that has more of it
            rows = [row for row in rows if row["difference"] > 0]
        _draw(axes, [row for row in rows if row["label"] in shown], "label", shown, colours, scale=100)
        axes.set_title(_short(stratum or ""), loc="left", fontweight="bold")
    for axes in panels[len(strata) :]:
        axes.set_visible(False)
    above.supxlabel("Share of the group's sentences less that of the others, in percentage points", fontsize=9)

    rows = [row for row in new_topics if row["within"] in strata and row["group"] in colours]
    _draw(axes := below.subplots(), rows, "within", strata, colours, scale=1)
    axes.set_title("New topics per additional sentence", loc="left", fontweight="bold")
    axes.set_xlabel(f"Difference from the average of {'the group' if comparison.within else 'all groups'}")
    marks = [Line2D([], [], color=colour, marker="o", label=_short(group)) for group, colour in colours.items()]
    is_all = len(groups) * len(strata) >= len({(row["group"], row["within"]) for row in topics})
    title = f"By {comparison.by}{'' if is_all else ', the largest only'}, with 95% intervals"
    figure.legend(handles=marks, title=title, loc="outside upper center", ncols=len(marks), frameon=False)
    return figure


def _draw(axes: Axes, rows: list[Row], key: str, lines: list[Any], colours: dict[str, str], scale: float) -> None:
    for place, line in enumerate(lines):
        own = sorted((row for row in rows if row[key] == line), key=lambda row: list(colours).index(row["group"]))
        for number, row in enumerate(own):
            y, colour = place + 0.7 * ((number + 0.5) / len(own) - 0.5), colours[row["group"]]
            is_clear = row["low"] is not None and row["low"] * row["high"] > 0
            if row["low"] is not None:
                axes.hlines(y, scale * row["low"], scale * row["high"], colour, linewidth=1.3)
            axes.plot(scale * row["difference"], y, "o", color=colour, ms=5, mfc=colour if is_clear else "white")
    axes.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(lines)), [_short(line or "") for line in lines])
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labelbottom=True)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _largest(rows: list[Row], key: str, most: int) -> list[Any]:
    sizes = Counter[Any]()
    for row in rows:
        sizes[row[key]] += row["n_sentences"]
    return sorted((value for value, _ in sizes.most_common(most)), key=str)


def _short(text: str) -> str:
    return text if len(text) <= 40 else text[:39] + "…"
