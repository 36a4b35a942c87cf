"""What the plots share: axes to draw on, their look, legends, and the plane that rows lie in."""

from collections.abc import Hashable, Iterable
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D

from labkit.distance.euclidean import rescaled
from labkit.inputs import Table, as_frame, as_matrix
from labkit.plots.colours import Groups
from labkit.splits import pick_columns

INK = "#333333"
FAINT = "#e3e3e3"
MOST_IN_LEGEND = 12
MOST_LINES = 3  # of a label


def new_figure(size: tuple[float, float]) -> FigureBase:
    """A pyplot figure, which a notebook shows when the cell ends."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained")


def axes_for(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """`ax`, or new axes, with a light frame."""
    ax = new_figure(size).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color("#999999")
    ax.tick_params(color="#999999", labelsize="small")
    ax.set_axisbelow(True)
    return ax


def literal(name: Any) -> str:
    """Text that matplotlib shows as it is: a pair of dollar signs would start a formula."""
    return str(name).replace("$", r"\$")


def wrapped(name: Any, width: int = 32) -> str:
    """`literal` text in a few lines of `width` letters, so that it leaves room for the plot.

    Text that is longer still loses its middle: headings often differ only at one end.
    """
    shown = []
    for text in str(name).splitlines():
        lines = wrap(text, width)
        if len(lines) > MOST_LINES:
            lines[MOST_LINES - 1 :] = ["…" + text[len(text) - width + 1 :]]
        shown += lines
    return literal("\n".join(shown))


def label_ticks(
    axis: Any, places: Any, texts: Iterable[Any], most: int = 40, width: int = 32, **style: Any
) -> None:
    """Name the places along an axis, or evenly spaced ones if there are more than `most`."""
    every = 1 + (len(places) - 1) // most
    axis.set_ticks(
        places[::every], [wrapped(text, width) for text in list(texts)[::every]], **style
    )


def add_legend(owner: Any, groups: Groups, **placement: Any) -> None:
    """Give axes or a figure a key to the clusters, unless there are too many to tell apart."""
    if len(groups.styles) <= MOST_IN_LEGEND:
        keys = [Line2D([], [], ls="", color=colour, marker=mark) for colour, mark in groups.styles]
        owner.legend(
            keys,
            [wrapped(text, 24) for text in groups.texts],
            title=wrapped(groups.title, 24),
            fontsize="small",
            title_fontsize="small",
            handletextpad=0.2,
            edgecolor=FAINT,
            **placement,
        )


def column_title(name: Hashable, width: int = 32) -> str:
    """The axis label for a column."""
    return f"Column {name}" if isinstance(name, int | np.integer) else wrapped(name, width)


class Plane:
    """The two directions in which rows are seen: two columns, or two principal components.

    `points` are the rows in the plane. A single column is seen against the row number.
    """

    def __init__(self, X: Table, x: Hashable = None, y: Hashable = None) -> None:
        if (x is None) != (y is None):
            raise ValueError("Name both x and y, or neither to see the principal components.")
        frame = as_frame(X)
        self.columns = frame.columns
        self.pca: tuple[np.ndarray, np.ndarray] | None = None  # the mean and the directions
        self.shown = list(frame.columns) if x is None else [x, y]
        values = as_matrix(frame if x is None else pick_columns(frame, self.shown))
        self.titles = [column_title(name) for name in self.shown]
        if values.shape[1] == 1:
            values = np.column_stack([values, np.arange(len(values))])
            self.titles.append("Row")
        elif values.shape[1] > 2:
            values = self._principal_components(values)
        self.points = values

    def _principal_components(self, values: np.ndarray) -> np.ndarray:
        from sklearn.decomposition import PCA

        if (values == values[0]).all():
            raise ValueError("All the rows are the same, so there are no principal components.")
        pca = PCA(2, random_state=0).fit(rescaled(values)[0])
        self.pca = values.mean(axis=0), pca.components_.T
        shares = enumerate(pca.explained_variance_ratio_, 1)
        self.titles = [f"PC{number} ({share:.0%} of variance)" for number, share in shares]
        return self.project(values)

    def project(self, others: Table) -> np.ndarray:
        """Place other points, which have the columns of `X` or just those shown, in the plane."""
        if isinstance(others, pd.DataFrame) and set(self.shown) <= set(others.columns):
            values = as_matrix(others[self.shown])
        else:
            values = as_matrix(others)
            if values.shape[1] == len(self.columns):
                values = values[:, self.columns.get_indexer(self.shown)]
        if values.shape[1] != len(self.shown):
            raise ValueError(
                f"The centres have {values.shape[1]} columns and X has {len(self.columns)}. "
                "Pass the table that was clustered, or centres=True to mark the clusters' means."
            )
        if len(self.shown) == 1:
            return np.column_stack([values, np.full(len(values), self.points[:, 1].mean())])
        return values if self.pca is None else (values - self.pca[0]) @ self.pca[1]

    def label(self, ax: Axes) -> None:
        """Name the axes."""
        ax.set(xlabel=self.titles[0], ylabel=self.titles[1])
