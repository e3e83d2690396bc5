"""The report's pictures as matplotlib figures."""

from io import BytesIO
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox

from sentopic.core.report.palette import NEUTRAL
from sentopic.core.report.room import Row, clipped
from sentopic.core.report.sample import spread
from sentopic.core.report.topics import by_theme
from sentopic.core.report.trends import Unit

_WIDTH, _ROW = 10, 0.27  # inches
_FAINT, _MUTED = "#dddbd4", "#6b6a65"
_DATE_LENGTH = {"day": 10, "week": 10, "month": 7, "year": 4}
_MOST_NAMES = 40


class NotebookFigure(Figure):
    """A plain figure shows in a notebook only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := BytesIO(), format="png")
        return picture.getvalue()


def overview(topics: list[Row], n_topics: int) -> Figure:
    figure = _figure("Topics, by their share of all sentences" + _part(len(topics), n_topics), 1 + _ROW * len(topics))
    _shares(axes := figure.subplots(), topics)
    axes.set_xlim(0, 1.8 * max(topic["share"] for topic in topics))
    for row, topic in enumerate(topics):
        words = f"  {_plain(', '.join(topic['words'][:5]))}"
        axes.text(topic["share"], row, words, va="center", color=_MUTED, size=8, clip_on=True)
    return figure


def hierarchy(topics: list[Row], n_topics: int) -> Figure:
    figure = _figure("Themes, and their topics" + _part(len(topics), n_topics), 1 + _ROW * len(topics))
    tree, bars = figure.subplots(1, 2, width_ratios=[3, 1])
    _shares(bars, topics := by_theme(topics))
    bars.set_yticks([])
    tree.set(xlim=(0, 1), ylim=bars.get_ylim())
    tree.set_axis_off()
    along = np.linspace(0, 1, 30)
    for _, group in groupby(enumerate(topics), lambda item: item[1]["theme_id"]):
        rows, members = zip(*group, strict=True)
        middle = float(np.mean(rows))
        tree.text(0.41, middle, _plain(members[0]["theme"], 34), ha="right", va="center", weight="bold", size=9)
        for row, topic in zip(rows, members, strict=True):
            tree.plot(0.42 + 0.18 * along, middle + (row - middle) * along**2 * (3 - 2 * along), color=topic["colour"])
            tree.text(0.61, row, _plain(topic["label"], 40), va="center", size=9)
    return figure


def trends(topics: list[Row], columns: list[int], trend: Row, unit: Unit) -> Figure:
    """`columns` are the topics' places in the periods' counts."""
    periods = trend["periods"]
    latest = f", for the last {len(periods):,} of {trend['n_periods']:,}" * (len(periods) < trend["n_periods"])
    figure = _figure(f"Share of each {unit}'s sentences{latest}", 1.1 + 1.25 * len(topics))
    slots, is_thin = (np.array([period[name] for period in periods]) for name in ("slot", "is_thin"))
    for axes, topic, column in zip(
        figure.subplots(len(topics), sharex=True, squeeze=False)[:, 0], topics, columns, strict=True
    ):
        shares = np.array([period["counts"][column] / period["total"] for period in periods])
        colours = [topic["colour"] + "55" * thin for thin in is_thin.tolist()]
        axes.bar(slots, shares, color=colours)
        axes.set_ylim(0, 1.08 * (shares[~is_thin].max(initial=0) or shares.max() or 1))
        axes.set_title(_plain(topic["label"]), loc="left", size=10)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        for period in periods:
            if period["follows_cut"]:
                axes.axvline(period["slot"] - 2, color=NEUTRAL, linestyle=":", linewidth=1)
        if topic["since"] and topic["since"] > trend["first_day"]:
            _mark_incomparable(axes, [period["slot"] for period in periods if period["start"] < topic["since"]], topic)
    ticks = spread(periods, 7)
    axes.set_xticks([tick["slot"] for tick in ticks], [str(tick["start"])[: _DATE_LENGTH[unit]] for tick in ticks])
    notes = ["Pale: few sentences."] * bool(is_thin.any())
    notes += ["Dotted: a gap, shortened."] * any(period["follows_cut"] for period in periods)
    axes.set_xlabel(" ".join(notes), loc="left", color=_MUTED, size=8)
    return figure


def sentence_map(topics: list[Row], drawn: Row, articles: list[Row]) -> Figure:
    by_id, points = {topic["id"]: topic for topic in topics}, drawn["points"]
    figure = _figure(f"A sample of {len(points):,} sentences, each near others of similar meaning", 7.5)
    axes = figure.subplots()
    owners = [by_id.get(articles[article]["sentences"][sentence][2]) for _, _, article, sentence in points]
    order = sorted(range(len(points)), key=lambda row: owners[row] is not None)
    x, y = ([points[row][axis] for row in order] for axis in (0, 1))
    colours = [owner["colour"] if (owner := owners[row]) else _FAINT for row in order]
    axes.scatter(x, y, s=7, c=colours, alpha=0.75, linewidths=0)
    first, second = (f"principal component ({share:.1%} of the variance)" for share in drawn["variance"])
    axes.set(xticks=[], yticks=[], xlabel=f"First {first}", ylabel=f"Second {second}")
    axes.spines[:].set_color(_FAINT)
    halo = [withStroke(linewidth=3, foreground="white")]
    names = [
        axes.text(across, up, _plain(by_id[topic_id]["label"]), ha="center", size=8, weight="bold", path_effects=halo)
        for topic_id, across, up in [name for name in drawn["names"] if name[0] in by_id][:_MOST_NAMES]
    ]
    figure.draw_without_rendering()
    taken: list[Bbox] = []
    for name in names:
        if (box := name.get_window_extent().padded(2)).count_overlaps(taken):
            name.remove()
        else:
            taken.append(box)
    return figure


def _mark_incomparable(axes: Axes, slots: list[int], topic: Row) -> None:
    if slots:
        axes.axvspan(slots[0] - 0.5, slots[-1] + 0.5, color=_FAINT, alpha=0.6, zorder=0, linewidth=0)
        axes.set_title(f"Comparable since {topic['since']}", loc="right", size=8, color=_MUTED)


def _figure(title: str, height: float) -> Figure:
    figure = NotebookFigure(figsize=(_WIDTH, height), dpi=110, layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", weight="bold")
    return figure


def _shares(axes: Axes, topics: list[Row]) -> None:
    rows = range(len(topics))
    axes.barh(rows, [topic["share"] for topic in topics], color=[topic["colour"] for topic in topics], height=0.7)
    axes.set_yticks(rows, [_plain(topic["label"]) for topic in topics], size=9)
    axes.set_ylim(len(topics) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _part(shown: int, of: int) -> str:
    return f" ({shown:,} of {of:,})" * (shown < of)


def _plain(text: str, most: int = 60) -> str:
    """Between two dollar signs, matplotlib would see a formula."""
    return str(clipped(text, most)).replace("$", r"\$")
