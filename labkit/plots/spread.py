"""How values are spread within each cluster."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from labkit.inputs import Labels, Table, as_frame
from labkit.measures import quality
from labkit.measures.profiles import numeric_columns
from labkit.plots.canvas import (
    FAINT,
    INK,
    axes_for,
    column_title,
    label_ticks,
    new_figure,
    wrapped,
)
from labkit.plots.colours import Groups
from labkit.splits import pick_columns

MOST_PANELS = 30


def silhouette(X: Table, labels: Labels, *, ax: Axes | None = None) -> Axes:
    """Draw every row's silhouette as a bar, sorted within its cluster, and the mean as a line.

    `X` is the table that was clustered, or the values that `labkit.silhouette` gave for it.
    Noise (-1) is left out.
    """
    groups = Groups(labels, X)
    widths = np.asarray(X if np.ndim(X) == 1 else quality.silhouette(X, labels), dtype=float)
    kept = ~groups.names.astype(object).isin(quality.NOISE)[groups.codes]
    if not kept.all():
        named = pd.Series(groups.names[groups.codes[kept]], name=getattr(labels, "name", None))
        groups, widths = Groups(named), widths[kept]
    if not (np.abs(widths) <= 1).all():
        raise ValueError("Silhouettes lie between -1 and 1. For one variable pass frame[['name']].")
    ax = axes_for(ax)
    sizes = np.bincount(groups.codes)
    space = len(widths) * min(0.025, 0.3 / len(sizes))
    tops = np.cumsum(sizes + space) - sizes
    for code, top in enumerate(tops):
        bars = np.sort(widths[groups.codes == code])[::-1]
        edges = np.unique(np.linspace(0, len(bars), 500).round().astype(int))  # finer than pixels
        shown = np.append(bars[edges[:-2]], [bars[-1]] * 2)
        ax.fill_betweenx(top + edges, shown, step="post", color=groups.colours[code], lw=0)
    mean = ax.axvline(widths.mean(), color=INK, ls="--", lw=1)
    key = f"mean {widths.mean():.2f}"
    ax.legend([mean], [key], loc="lower right", fontsize="small", edgecolor=FAINT)
    label_ticks(ax.yaxis, tops + sizes / 2, groups.texts, most=20)
    ax.set(xlabel="Silhouette", ylabel=wrapped(groups.title))
    ax.set(xlim=(min(widths.min(), 0) - 0.05, 1), ylim=(tops[-1] + sizes[-1] + space, 0))
    ax.grid(axis="x", color=FAINT)
    return ax


def distribution(frame: Table, labels: Labels, column: Hashable, *, ax: Axes | None = None) -> Axes:
    """Draw a box plot of one column for each cluster. The dashed line is the overall mean.

    A box spans the quartiles, with a bar at the median. Missing values are left out.
    """
    groups = Groups(labels, frame)
    numbers = numeric_columns(pick_columns(as_frame(frame), [column]))
    values = numbers.to_numpy(float, na_value=np.nan)[:, 0]
    known = np.isfinite(values)
    places = np.arange(len(groups.names))
    boxes = boxplot_stats([values[known & (groups.codes == place)] for place in places])
    low, q1, median, q3, high = (
        np.array([box[key] for box in boxes]) for key in ("whislo", "q1", "med", "q3", "whishi")
    )
    ax = axes_for(ax, (6, min(1.3 + 0.45 * len(places), 9)))
    ax.hlines(places, low, high, groups.colours, lw=1.2)
    ax.barh(places, q3 - q1, 0.6, q1, color=groups.colours, edgecolor=groups.colours, zorder=2)
    ax.vlines(median, places - 0.3, places + 0.3, "black", lw=1.4)
    for place, box, colour in zip(places, boxes, groups.colours, strict=True):
        ax.plot(box["fliers"], np.full(len(box["fliers"]), place), ".", c=colour, ms=5, mew=0)
    if known.any():
        ax.axvline(values[known].mean(), color=INK, ls="--", lw=0.8, zorder=1)
    label_ticks(ax.yaxis, places, groups.texts, most=20)
    ax.use_sticky_edges = False
    ax.set(xlabel=column_title(column, 26), ylabel=wrapped(groups.title))
    ax.set_ylim(len(places) - 0.4, -0.6)
    return ax


def distributions(
    frame: Table,
    labels: Labels,
    columns: Sequence[Hashable] | None = None,
    *,
    figure: FigureBase | None = None,
) -> np.ndarray:
    """Draw `distribution` for each of `columns`: by default the numeric ones, and 30 at most.

    Returns the axes, one for each column.
    """
    table = as_frame(frame)
    names = (numeric_columns(table) if columns is None else pick_columns(table, columns)).columns
    if not 1 <= len(names) <= MOST_PANELS:
        raise ValueError(
            f"This plot shows 1 to {MOST_PANELS} columns, not {len(names)}. "
            "Choose some with columns=[...]."
        )
    across = 2 if len(names) == 4 else min(len(names), 3)
    down = -(-len(names) // across)
    panel = min(0.75 + 0.27 * len(Groups(labels, frame).names), 4)
    figure = figure or new_figure((1 + 2.7 * across, down * panel + 0.2))
    axes = [figure.add_subplot(down, across, place + 1) for place in range(len(names))]
    for place, ax in enumerate(axes):
        distribution(frame, labels, names[place], ax=ax)
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
        if place % across:
            ax.set(ylabel="", yticks=[])
    return np.array(axes)
