"""Chapter 2's explorer: a college's nearest neighbours, as the metric and the scaling change."""

from collections.abc import Sequence
from functools import cache
from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from labkit.datasets import load
from labkit.distance.metrics import distances
from labkit.plots import PALETTE
from labkit.plots.canvas import FAINT, INK, axes_for
from labkit.scaling import zscore
from labkit.widgets.explorer import Choice, Explorer

METRICS = {
    "Euclidean": "euclidean",
    "squared Euclidean": "sqeuclidean",
    "Manhattan": "manhattan",
    "maximum": "maximum",
    "correlation": "correlation",
}
MARKERS = "os^Dv"
"""One for each neighbour shown."""


def college_neighbours(names: Sequence[str]) -> Explorer:
    """Show the five colleges nearest to each of `names`, and how they differ from it."""
    raw = load("college").drop(columns="Private")
    raw = raw[raw.std().sort_values().index]
    scores = zscore(raw)
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in raw.index:
            raise ValueError(f"There is no college {name!r}. See labkit.load('college').index.")

    @cache
    def nearest(name: str, scaled: bool, metric: str) -> pd.Series:
        table = squareform(distances(scores if scaled else raw, metric))
        row = pd.Series(table[raw.index.get_loc(name)], raw.index)
        return row.drop(name).nsmallest(len(MARKERS))

    def draw(figure: Figure, name: str, scaled: bool, metric: str) -> str:
        found = nearest(name, scaled, metric)
        _draw_differences(figure, scores.loc[found.index] - scores.loc[name], found, name)
        if not scaled and metric == "euclidean":
            return "The five nearest by raw Euclidean distance. Change a setting to compare."
        shared = found.index.isin(nearest(name, False, "euclidean").index).sum()
        return f"This list shares {shared} of its five with the list by raw Euclidean distance."

    return Explorer(
        draw,
        [
            Choice("scaled", "Columns", {"raw": False, "z-scores": True}),
            Choice("metric", "Distance", METRICS),
            Choice("name", "College", names),
        ],
        alt="How far each of a college's five nearest neighbours is from it on each variable.",
        figsize=(7.5, 4.6),
    )


def _draw_differences(figure: Figure, gaps: pd.DataFrame, found: pd.Series, name: str) -> None:
    """One line for each variable, with a mark on it for each neighbour."""
    figure.set_layout_engine("none")  # or the axes would shift as the legend's names change
    ax, places = axes_for(figure.add_axes((0.13, 0.14, 0.57, 0.84))), range(gaps.shape[1])
    for (other, distance), colour, marker in zip(found.items(), PALETTE, MARKERS, strict=False):
        number = f"{distance:,.0f}" if distance >= 100 else f"{distance:.3g}"
        label = f"{fill(other, 24)}\n({number})"
        ax.plot(gaps.loc[other], places, marker, color=colour, alpha=0.85, label=label)
    ax.axvline(0, color=INK, lw=1, zorder=1)
    ax.set_yticks(places, gaps.columns)
    ax.grid(axis="y", color=FAINT)
    reach = max(4, 1.05 * gaps.abs().max(axis=None))
    ax.set(xlim=(-reach, reach), xlabel=f"Difference from {name}\n(standard deviations)")
    ax.legend(
        title="Nearest first (distance)",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        fontsize=9,
        labelspacing=1,
        handletextpad=0.2,
        frameon=False,
    )
