"""Measures against K. Each plot takes the table from `labkit.choose_k`, or a Series by K."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from labkit.plots.canvas import FAINT, INK, axes_for, new_figure
from labkit.plots.colours import PALETTE


def elbow(table: Any, mark: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the WCSS against K, with a ring round K = `mark`."""
    ax = _curve(table, "wcss", "WCSS", mark, ax)
    ax.set_ylim(bottom=0)
    return ax


def mean_silhouette(table: Any, mark: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the mean silhouette against K, with a ring round K = `mark`."""
    return _curve(table, "silhouette", "Mean silhouette", mark, ax)


def gap(table: Any, mark: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the gap, give or take a standard error, against K, with a ring round K = `mark`."""
    ax = _curve(table, "gap", "Gap", mark, ax)
    if isinstance(table, pd.DataFrame) and "gap_se" in table:
        ax.errorbar(table.index, table["gap"], table["gap_se"], ls="", color=INK, lw=1, capsize=3)
    return ax


def stability(table: Any, mark: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the stability under resampling against K, with a ring round K = `mark`."""
    ax = _curve(table, "stability", "Stability (adjusted Rand)", mark, ax)
    ax.set_ylim(min(0, ax.get_ylim()[0]), 1.06)
    return ax


def choose_k(
    table: pd.DataFrame, mark: int | None = None, *, figure: FigureBase | None = None
) -> np.ndarray:
    """Draw all four curves of the table from `labkit.choose_k`. Returns the 2 by 2 axes."""
    axes = (figure or new_figure((8, 5.6))).subplots(2, 2, squeeze=False)
    for plot, ax in zip((elbow, mean_silhouette, gap, stability), axes.flat, strict=True):
        plot(table, mark, ax=ax)
    return axes


def _curve(table: Any, column: str, title: str, mark: int | None, ax: Axes | None) -> Axes:
    if isinstance(table, pd.DataFrame) and column in table:
        table = table[column]
    if not isinstance(table, pd.Series | Mapping):
        raise ValueError(
            f"This plot needs the {column} for each K. Pass the table from labkit.choose_k(X, ks), "
            "or a dict from K to the value."
        )
    values = pd.Series(table, dtype=float).sort_index()
    if mark is not None and mark not in values.index:
        raise ValueError(f"K = {mark!r} cannot be marked. Choose from {list(values.index)}.")
    ax = axes_for(ax, (5.6, 3.6))
    ax.plot(values.index, values, color=INK, marker="o", markersize=4.5, lw=1.4)
    if mark is not None:
        ax.plot(mark, values[mark], "o", markersize=13, mfc="none", mec=PALETTE[5], mew=2)
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    ax.set_xlim(values.index[0] - 0.5, values.index[-1] + 0.5)
    ax.set_ymargin(0.08)
    ax.set(xlabel="Number of clusters, K", ylabel=title)
    ax.grid(axis="y", color=FAINT)
    return ax
