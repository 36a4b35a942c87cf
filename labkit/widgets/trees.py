"""Chapter 6: a tree as it grows, and as it is cut."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from labkit import plots
from labkit.hierarchy import cut, linkage
from labkit.inputs import Table
from labkit.plots.canvas import INK, Plane, literal
from labkit.widgets.explorer import Choice, Explorer, Slider

MEASURES = {
    "single": "the distance between their closest pair",
    "complete": "the distance between their furthest pair",
    "average": "the mean distance over all their pairs",
    "centroid": "the distance between their means",
    "ward": "the distance between their means, weighted by size",
}


def merge_explorer(frame: pd.DataFrame) -> Explorer:
    """Step through the merges of each linkage, and see what it measured.

    Parameters
    ----------
    frame : DataFrame
        A few rows in two columns, with short names in the index.
    """
    points, n = Plane(frame).points, len(frame)
    names = frame.index.astype(str).to_numpy()
    trees = {method: linkage(frame, method) for method in MEASURES}

    def draw(figure: Figure, method: str, merges: int) -> str:
        tree = trees[method]
        labels, parts = _replay(tree, merges)
        left, right = figure.subplots(1, 2)
        plots.clusters(frame, labels, legend=False, ax=left)
        left.set_aspect("equal")
        left.margins(0.12)
        for dots in left.collections:
            dots.set(sizes=[230], alpha=1)
        for name, point, label in zip(names, points, labels, strict=True):
            colour = INK if label < 0 else "white"
            left.text(*point, literal(name), c=colour, ha="center", va="center_baseline")
        plots.dendrogram(tree, names=list(names), colour_by=labels, legend=False, ax=right)
        for line in right.lines:  # a branch that mixes clusters is a merge still to come
            if line.get_color() in (INK, plots.NOISE):
                line.set(color=plots.NOISE, lw=1)
        right.set_xlabel("Rows")
        if not parts:
            return f"No merges yet: each of the {n} rows is a cluster. The grey tree is to come."
        _draw_measure(left, points[parts[0]], points[parts[1]], method)
        first, second = (", ".join(names[rows]) for rows in parts)
        height = tree[merges - 1, 2]
        return f"{{{first}}} and {{{second}}} merge at height {height:.2f}: {MEASURES[method]}."

    return Explorer(
        draw,
        [
            Choice("method", "Linkage", list(MEASURES), "complete"),
            Slider("merges", "Merges", range(n)),
        ],
        alt="Named points coloured by cluster, with the distance behind the latest merge drawn "
        "between them, beside a dendrogram in which the merges made so far are coloured.",
        figsize=(7.4, 3.6),
    )


def _replay(tree: np.ndarray, merges: int) -> tuple[np.ndarray, list[list[int]]]:
    """Each row's colour after so many merges (-1 if alone), and the rows of the last two parts."""
    n = len(tree) + 1
    members, labels = [[row] for row in range(n)], np.full(n, -1)
    parts: list[list[int]] = []
    started = 0
    for pair in tree[:merges, :2].astype(int):
        parts = sorted((members[node] for node in pair), key=len, reverse=True)
        members.append(sorted(parts[0] + parts[1]))
        if len(parts[0]) == 1:
            labels[parts[0]] = started
            started += 1
        labels[parts[1]] = labels[parts[0][0]]
    return labels, parts


def _draw_measure(ax: Axes, A: np.ndarray, B: np.ndarray, method: str) -> None:
    """Draw the line or lines from which `method` takes the distance between two clusters."""
    if method in ("centroid", "ward"):
        A, B = A.mean(axis=0, keepdims=True), B.mean(axis=0, keepdims=True)
        ax.plot(*np.vstack([A, B]).T, "x", color=INK, mew=2, zorder=0.9)
    lengths = cdist(A, B)
    measured = {"single": lengths == lengths.min(), "complete": lengths == lengths.max()}
    for i, j in np.argwhere(measured.get(method, np.ones_like(lengths))):
        ax.plot(*np.transpose([A[i], B[j]]), color=INK, lw=1, zorder=0.9)


def cut_explorer(
    tree: np.ndarray, X: Table, heights: Iterable[float], x: Hashable = None, y: Hashable = None
) -> Explorer:
    """Drag a cut through a tree, and see the clusters that it leaves.

    Parameters
    ----------
    tree : array
        From `labkit.linkage` or `labkit.divisive`.
    X : DataFrame or array
        The rows to draw.
    heights : iterable of float
        Where the cut can lie. It starts at the middle one.
    x, y : column names, optional
        As in `plots.clusters`.
    """
    levels = [float(height) for height in heights]

    def draw(figure: Figure, height: float) -> str:
        labels = _lasting_labels(tree, cut(tree, height=height).max() + 1)
        left, right = figure.subplots(1, 2, width_ratios=[5, 4])
        plots.dendrogram(tree, height=height, colour_by=labels, legend=False, ax=left)
        left.set(xticks=[], ylim=(0, 1.05 * max(*levels, tree[:, 2].max())))
        plots.clusters(X, labels, x, y, legend=False, ax=right)
        right.locator_params(nbins=4)
        sizes = sorted(np.bincount(labels), reverse=True)
        count = f"{len(sizes)} cluster{'s' * (len(sizes) > 1)}"
        return f"A cut at {height:g} leaves {count}, of {', '.join(map(str, sizes))} rows."

    return Explorer(
        draw,
        [Slider("height", "Height of the cut", levels, levels[len(levels) // 2])],
        alt="A dendrogram with a dashed line at the cut and the branches below it coloured, "
        "beside the rows in the same colours.",
        figsize=(7.4, 3.6),
    )


def _lasting_labels(tree: np.ndarray, n_clusters: int) -> np.ndarray:
    """A cut, numbered so that each further split changes the colour of one part only."""
    labels = cut(tree, 1)
    for k in range(2, n_clusters + 1):
        finer = cut(tree, k)
        firsts = np.unique(labels, return_index=True)[1]
        labels[~np.isin(finer, finer[firsts])] = k - 1
    return labels
