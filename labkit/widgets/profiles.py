"""Chapter 5: a cluster's means, and the spread that each mean hides."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from labkit.inputs import Labels
from labkit.measures.profiles import numeric_columns, profile
from labkit.plots.canvas import INK, axes_for, column_title
from labkit.plots.colours import NOISE, Groups
from labkit.splits import pick_columns
from labkit.widgets.explorer import Choice, Explorer


def profile_explorer(
    frame: pd.DataFrame, labels: Labels, columns: Sequence[Hashable] | None = None
) -> Explorer:
    """Pick a cluster and a variable, and see both against the rest of the table.

    Parameters
    ----------
    frame : DataFrame
        The table in its original units.
    labels : Series, array or list
    columns : list, optional
        The variables to show: all the numeric ones by default.
    """
    numbers = numeric_columns(frame if columns is None else pick_columns(frame, columns))
    groups = Groups(labels, frame)
    z = profile(numbers, groups.codes, "z").to_numpy(float)[:, 1:]
    reach = 1.1 * np.nanmax(np.abs(z), initial=1)

    def draw(figure: Figure, code: int, column: Hashable) -> str:
        left, right = map(axes_for, figure.subplots(1, 2))
        colour = groups.colours[code]
        _draw_means(left, pd.Series(z[code], numbers.columns), column, colour)
        left.set_xlim(-reach, reach)
        values = numbers[column].astype(float)
        inside, outside = (values[(groups.codes == code) == side].dropna() for side in (1, 0))
        _draw_spread(right, inside, outside, colour)
        low, high = inside.quantile([0.25, 0.75])
        return (
            f"{column}: mean {_rounded(inside.mean())} in this cluster, "
            f"{_rounded(values.mean())} overall. The middle half of the cluster lies between "
            f"{_rounded(low)} and {_rounded(high)}."
        )

    sizes = np.bincount(groups.codes)
    clusters = {f"{text} ({sizes[code]:,} rows)": code for code, text in enumerate(groups.texts)}
    return Explorer(
        draw,
        [Choice("code", "Cluster", clusters), Choice("column", "Variable", numbers.columns)],
        alt="One cluster's means as bars about the overall mean, beside a histogram of one "
        "variable in that cluster and in all the other rows.",
        figsize=(7.4, 3.6),
    )


def _draw_means(ax: Axes, means: pd.Series, chosen: Hashable, colour: str) -> None:
    """A bar for each variable, pale except for the chosen one."""
    shades = [(colour, 1 if name == chosen else 0.4) for name in means.index]
    ax.barh(range(len(means)), means, color=shades)
    ax.axvline(0, color=INK, lw=0.8)
    ax.set_yticks(range(len(means)), [column_title(name) for name in means.index])
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.set(xlabel="SDs from the overall mean", ylim=(len(means) - 0.4, -0.6))


def _draw_spread(ax: Axes, inside: pd.Series, outside: pd.Series, colour: str) -> None:
    """Two histograms on the same bins, in percentages so that a small cluster can be seen."""
    edges = np.histogram_bin_edges(pd.concat([inside, outside]), 24)
    for values, shade, text in (outside, NOISE, "the rest"), (inside, colour, "this cluster"):
        shares = 100 * np.histogram(values, edges)[0] / max(len(values), 1)
        ax.stairs(shares, edges, fill=True, fc=(shade, 0.55), ec=shade, lw=1.2, label=text)
    ax.locator_params(nbins=4)
    ax.set(xlabel=column_title(inside.name), ylabel="Share of rows (%)")
    ax.set_ylim(0, 1.15 * ax.get_ylim()[1])
    ax.legend(loc="upper center", ncols=2, fontsize="small", frameon=False)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
