"""Rows as points, coloured by cluster."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from labkit.inputs import Labels, Table, as_frame, as_matrix
from labkit.kmeans import update
from labkit.measures.profiles import numeric_columns
from labkit.plots.canvas import INK, Plane, add_legend, axes_for, column_title, new_figure
from labkit.plots.colours import NOISE, Groups, Style
from labkit.splits import pick_columns

MOST_PAIRED = 8
UNLABELLED = "#66717e"


def clusters(
    X: Table,
    labels: Labels = None,
    x: Hashable = None,
    y: Hashable = None,
    *,
    centres: Any = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows on two variables, or on the first two principal components.

    Parameters
    ----------
    X : DataFrame or array
    labels : Series, array or list, optional
        Without them, every row has the same colour.
    x, y : column names (numbers for an array), optional
        By default, the two columns of `X`. With more than two, its principal components, for
        which nothing is scaled: pass the table that was clustered.
    centres : True or array, optional
        Mark each cluster's mean, or these points, one row for each cluster in order.
    legend : bool
        It is left out anyway for more than 12 clusters.
    ax : Axes, optional
    """
    plane = Plane(X, x, y)
    groups = None if labels is None else Groups(labels, X)
    marks = None if centres is None or centres is False else _centres(centres, plane, groups)
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    placement = beside if ax is None else {"loc": "best"}
    ax = axes_for(ax)
    draw_points(ax, plane.points, groups)
    if marks is not None:
        draw_centres(ax, *marks)
    if groups and legend:
        add_legend(ax, groups, **placement)
    plane.label(ax)
    return ax


def _centres(centres: Any, plane: Plane, groups: Groups | None) -> tuple[np.ndarray, np.ndarray]:
    """Where the centres lie, and their colours."""
    colours = np.array(groups.colours if groups else [], dtype=str)
    kept = colours != NOISE
    if centres is not True:
        points = plane.project(centres)
        if kept.sum() == len(points):
            return points, colours[kept]
        return points, np.array(Groups(np.arange(len(points))).colours)
    if groups is None:
        raise ValueError("centres=True marks each cluster's mean, so it needs labels.")
    return update(plane.points, groups.codes)[kept], colours[kept]


def draw_centres(ax: Axes, points: np.ndarray, colours: np.ndarray, size: float = 150) -> None:
    """Mark centres with outlined crosses, above everything else."""
    x, y = points.T
    ax.scatter(x, y, s=size, c=colours, marker="X", edgecolors=INK, lw=1.1, zorder=3)


def draw_points(ax: Axes, points: np.ndarray, groups: Groups | None, scale: float = 1) -> None:
    """Scatter the points: the more there are, the smaller and fainter."""
    size = scale * np.clip(450 / np.sqrt(len(points)), 4, 42)
    alpha = np.interp(len(points), [200, 2000, 20000], [0.9, 0.7, 0.45])
    for (colour, marker), rows in _layers(groups).items():
        x, y = points[rows].T
        ax.scatter(x, y, s=size, color=colour, marker=marker, alpha=alpha, lw=0)


def pairs(
    X: Table,
    labels: Labels = None,
    columns: Sequence[Hashable] | None = None,
    *,
    figure: FigureBase | None = None,
) -> np.ndarray:
    """Draw each pair of columns once, with each column's histogram on the diagonal.

    `columns` are all the numeric ones by default, and 8 at most. Returns the square of axes, of
    which those above the diagonal are None.
    """
    frame = as_frame(X)
    frame = numeric_columns(frame) if columns is None else pick_columns(frame, columns)
    values, side = as_matrix(frame), frame.shape[1]
    if not 2 <= side <= MOST_PAIRED:
        raise ValueError(
            f"A pair plot shows 2 to {MOST_PAIRED} columns, not {side}. "
            "Choose four or five with columns=[...]."
        )
    groups = None if labels is None else Groups(labels, X)
    figure = figure or new_figure((1.5 * side + 1.6, 1.5 * side + 1.2))
    grid, axes = figure.add_gridspec(side, side), np.full((side, side), None)
    titles = [column_title(name, width=18) for name in frame.columns]
    for row, column in np.transpose(np.tril_indices(side)).tolist():
        ax = axes[row, column] = axes_for(
            figure.add_subplot(grid[row, column], sharex=axes[column, column])
        )
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.set(xlabel=titles[column], ylabel=titles[row])
        if row == column:
            _histograms(ax, values[:, row], groups)
        else:
            ax.yaxis.set_major_locator(MaxNLocator(3))
            draw_points(ax, values[:, [column, row]], groups, scale=0.4)
        ax.label_outer()
    if groups:
        add_legend(figure, groups, loc="upper right", frameon=False)
    return axes


def _histograms(ax: Axes, values: np.ndarray, groups: Groups | None) -> None:
    edges = np.histogram_bin_edges(values, 20)
    for (colour, _), rows in _layers(groups).items():
        counts = np.histogram(values[rows], edges)[0]
        ax.stairs(counts, edges, fill=True, facecolor=(colour, 0.35), edgecolor=colour, lw=1)
    ax.use_sticky_edges = False
    ax.set_ylim(bottom=0)
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def _layers(groups: Groups | None) -> dict[Style, Any]:
    return groups.by_style() if groups else {Style(UNLABELLED, "o"): slice(None)}
