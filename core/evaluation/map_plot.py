"""Topic maps side by side: the same sentences in the same places, coloured by each model's topics."""

from collections.abc import Collection, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from sentopic.core.evaluation.scores import Trial
from sentopic.core.report.room import clipped

_PANELS_PER_ROW = 4
_MOST_NAMES, _LONGEST_NAME = 8, 28
_ROOM_FOR_A_NAME = 0.42, 0.05  # of a panel's width and height
_CROWD = 15  # a name goes where so many of its sentences lie closest together
_PALETTE = np.delete(colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)]), [7, 17], axis=0)  # without its greys
_HALO = withStroke(linewidth=2.5, foreground="white")
_GREY = 0.8, 0.8, 0.8, 1


def map_plot(trials: Sequence[Trial]) -> Figure:
    """Each model at its first number of topics, after the user's labels if there are any."""
    [layout] = [trial.map for trial in trials if trial.map]
    places = np.array(layout.places)
    places = (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(min=1e-9)
    panels: list[tuple[str, NDArray[np.int64], list[str], list[int]]] = []
    if any(layout.labels):
        names, rows = np.unique([label or "" for label in layout.labels], return_inverse=True)
        panels.append(("Your labels", rows, names.tolist(), np.flatnonzero(names == "").tolist()))
    for model in dict.fromkeys(trial.scores.model for trial in trials):
        trial = next(trial for trial in trials if trial.scores.model == model)
        greys = [row for row, topic in enumerate(trial.topics) if topic.holds_outliers]
        panels.append((trial.scores.name, np.array(trial.mapped_rows), [t.label for t in trial.topics], greys))

    n_rows = -(-len(panels) // _PANELS_PER_ROW)
    n_columns = -(-len(panels) // n_rows)
    figure = Figure(figsize=(3.8 * n_columns, 3.9 * n_rows), dpi=110, layout="constrained")
    grid = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
    for axes in grid:
        axes.set_axis_off()
    for axes, (title, rows, titles, greys) in zip(grid, panels, strict=False):
        colours = _PALETTE[_colour_numbers(rows, panels[0][1]) % len(_PALETTE)]
        colours[np.isin(rows, greys)] = _GREY
        axes.scatter(*places.T, c=colours, s=5, linewidths=0)
        axes.set_title(title)
        _write_names(axes, places, rows, titles, greys)
    return figure


def _colour_numbers(rows: NDArray[np.int64], first_rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each sentence. A topic takes the colour of the one that it most resembles in the first panel."""
    by_size = np.argsort(np.argsort(-np.bincount(first_rows), kind="stable"))
    shared = np.zeros((rows.max() + 1, max(rows.max(), first_rows.max()) + 1))
    np.add.at(shared, (rows, by_size[first_rows]), 1)
    return np.asarray(linear_sum_assignment(shared, maximize=True)[1][rows])


def _write_names(
    axes: Axes, places: NDArray[np.float64], rows: NDArray[np.int64], names: list[str], greys: Collection[int]
) -> None:
    """Of the largest topics, as long as none covers another."""
    sizes, taken = np.bincount(rows), np.empty((0, 2))
    largest = [row for row in np.argsort(-sizes, kind="stable").tolist() if sizes[row] and row not in greys]
    for row in largest[:_MOST_NAMES]:
        own = places[rows == row]
        distances = KDTree(own).query(own, [min(max(_CROWD, len(own) // 4), len(own))])[0][:, 0]
        spots = own[distances.argsort()].clip([0.2, 0], [0.8, 1])
        is_free = (np.abs(spots[:, None] - taken) > _ROOM_FOR_A_NAME).any(axis=2).all(axis=1)
        if is_free.any():
            taken = np.vstack([taken, spot := spots[is_free.argmax()]])
            name = str(clipped(names[row], _LONGEST_NAME))
            axes.text(spot[0], spot[1], name, ha="center", size=8, path_effects=[_HALO], parse_math=False)
