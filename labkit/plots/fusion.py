"""How rows join into clusters: up a tree, or along a convex path."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import leaves_list

from labkit.hierarchy import cut
from labkit.inputs import Labels, Table
from labkit.plots.canvas import INK, Plane, add_legend, axes_for, label_ticks
from labkit.plots.colours import NOISE, Groups
from labkit.plots.scatter import draw_centres, draw_points

MOST_NAMED_LEAVES = 80
MOST_TRAIL_STEPS = 60
MOST_TRAIL_POINTS = 100_000


def dendrogram(
    Z: np.ndarray,
    n_clusters: int | None = None,
    height: float | None = None,
    *,
    names: Sequence[Any] | None = None,
    colour_by: Labels = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree, with its leaves in SciPy's order at x = 0, 1, 2, ...

    Parameters
    ----------
    Z : array
        From `labkit.linkage` or `labkit.divisive`.
    n_clusters, height : optional
        Cut as `labkit.cut` does, colour the clusters, and draw a line at the cut. Where ties or
        inversions mean that no height gives `n_clusters`, there is no line.
    names : list, optional
        One for each row, such as `frame.index`. Leaves are named when there are 80 or fewer.
    colour_by : Series, array or list, optional
        Labels to colour by instead, in the order of the rows. Mixed branches stay dark.
    legend : bool
    ax : Axes, optional
    """
    is_cut = n_clusters is not None or height is not None
    labels = cut(Z, n_clusters, height) if is_cut else cut(Z, 1)
    Z, n = np.asarray(Z, dtype=float), len(labels)
    if names is not None and len(names) != n:
        raise ValueError(f"There are {len(names):,} names for the tree's {n:,} rows.")
    groups = Groups(labels if colour_by is None else colour_by, labels)
    coloured = is_cut or colour_by is not None
    order = leaves_list(Z) if n > 1 else np.arange(n)
    lines, codes = _branches(Z, order, groups.codes if coloured else np.full(n, -1))
    ax = axes_for(ax, (8, 4.4))
    colours = np.array([*groups.colours, INK])[codes]
    for colour in np.unique(colours):
        _draw_lines(ax, lines[colours == colour], color=colour, lw=np.clip(25 / n**0.5, 0.6, 1.5))
    level = height if n_clusters is None else _level_of(Z[:, 2], n_clusters)
    if level is not None:
        ax.axhline(level, color=INK, ls="--", lw=1)
    ax.set(xlabel=f"{n:,} rows", ylabel="Height", xticks=[], xlim=(-0.5 - n / 100, n * 1.01 - 0.5))
    ax.set_ylim(bottom=0)
    if n <= MOST_NAMED_LEAVES:
        texts = order if names is None else np.asarray(names, dtype=object)[order]
        slant = 90 if n > 20 or max(len(str(text)) for text in texts) > 3 else 0
        label_ticks(ax.xaxis, range(n), texts, n, rotation=slant, size=min(9, 420 / n + 0.5))
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
    if coloured and legend:
        add_legend(ax, groups, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def _branches(Z: np.ndarray, order: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tree's lines, upright and level, and the cluster that each lies in (-1 if mixed)."""
    children = Z[:, :2].astype(int)
    xs, node_codes = np.argsort(order).tolist(), codes.tolist()
    for left, right in children.tolist():
        xs.append((xs[left] + xs[right]) / 2)
        node_codes.append(node_codes[left] if node_codes[left] == node_codes[right] else -1)
    x, y = np.array(xs), np.append(np.zeros(len(order)), Z[:, 2])
    child, merge = children.ravel(), len(order) + np.arange(len(Z))
    upright = [[x[child], y[child]], [x[child], y[merge].repeat(2)]]
    level = [[x[side], y[merge]] for side in children.T]
    lines = np.concatenate([upright, level], axis=2).transpose(2, 0, 1)
    return lines, np.array(node_codes)[np.append(child, merge)]


def _level_of(heights: np.ndarray, n_clusters: int) -> float | None:
    """A height that has the last `n_clusters - 1` merges above it and the rest below, if any."""
    made, undone = np.split(heights, [len(heights) + 1 - n_clusters])
    below = made.max(initial=0)
    above = undone.min() if len(undone) else 1.1 * below
    return (below + above) / 2 if below < above else None


def convex_path(
    path: Any,
    X: Table,
    step: int | None = None,
    x: Hashable = None,
    y: Hashable = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows, and the trail of each row's centroid as lambda grows.

    Parameters
    ----------
    path : the result of `labkit.convex_path(X)`
    X : DataFrame or array
    step : int, optional
        A position in `path.lambdas`. The rows take the colours of their clusters there, the
        centroids are marked, and the trails beyond are faint.
    x, y : column names, optional
        As in `clusters`.
    ax : Axes, optional
    """
    if not hasattr(path, "lambdas"):
        raise ValueError("Pass the result of labkit.convex_path(X) first, and then X.")
    plane, count = Plane(X, x, y), len(path.lambdas)
    if step is not None and step not in range(-count, count):
        raise ValueError(f"step is a position in path.lambdas, 0 to {count - 1}, not {step!r}.")
    now = int(np.argmax(path.lambdas)) if step is None else int(step) % count
    groups = Groups(path.labels(now), plane.points)
    most = np.clip(MOST_TRAIL_POINTS // len(plane.points), 8, MOST_TRAIL_STEPS)
    rising = np.argsort(path.lambdas)
    spaced = rising[np.linspace(0, count - 1, most).round().astype(int)]
    steps = sorted({*spaced, now}, key=lambda i: path.lambdas[i])
    places = [plane.points, *(plane.project(path.centroids(i)) for i in steps)]
    trails, reached = np.stack(places, axis=1), 1 + steps.index(now)
    if len(plane.shown) == 1:
        trails[..., 1] = plane.points[:, 1:]
    ax = axes_for(ax)
    width = np.clip(8 / len(trails) ** 0.5, 0.3, 1)
    _draw_lines(ax, trails[:, reached:], color="#dcdcdc", lw=width, zorder=0.6)
    _draw_lines(ax, trails[:, : reached + 1], color="#8a8a8a", lw=width, zorder=0.7)
    draw_points(ax, plane.points, None if step is None else groups)
    firsts = np.unique(groups.codes, return_index=True)[1]
    fused = np.bincount(groups.codes) > 1
    colours = np.array([NOISE] * len(firsts) if step is None else groups.colours)[fused]
    draw_centres(ax, trails[firsts[fused], reached], colours, size=80)
    if step is not None:
        clusters = f"{len(firsts):,} cluster{'s' * (len(firsts) > 1)}"
        ax.set_title(f"λ = {path.lambdas[now]:.3g}: {clusters}", size="medium")
    plane.label(ax)
    return ax


def _draw_lines(ax: Axes, lines: np.ndarray, **style: Any) -> None:
    """Draw many lines (lines by points by 2) as one with breaks, which is far quicker."""
    broken = np.concatenate([lines, np.full((len(lines), 1, 2), np.nan)], axis=1)
    ax.plot(*broken.reshape(-1, 2).T, **style)
