"""Chapter 3's explorer: a run of K-means, one step at a time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from labkit.inputs import Table
from labkit.kmeans import KMeans, Step, replay
from labkit.plots import clusters, colours
from labkit.plots.canvas import INK, Plane, axes_for
from labkit.widgets.explorer import Choice, Explorer, Slider

STARTS = {"random rows": "random", "random partition": "partition", "k-means++": "k-means++"}


def kmeans_steps(X: Table, n_clusters: int, seeds: Sequence[int] = (0, 1)) -> Explorer:
    """Step through K-means, from each kind of start and each seed.

    Parameters
    ----------
    X : DataFrame or array
        With more than two columns, the rows are seen on their principal components.
    n_clusters : int
    seeds : list of int
        Each is one roll of the start: the run of `KMeans` with that `random_state` and `n_init=1`.
    """
    seed_control = Choice("seed", "Reroll (seed)", seeds)
    runs = {
        (init, seed): replay(X, n_clusters, init=init, random_state=seed)
        for init in STARTS.values()
        for seed in seed_control.values
    }
    best = min(
        KMeans(n_clusters, random_state=0).fit(X).inertia_, *(run[-1].wcss for run in runs.values())
    )
    plane, longest = Plane(X), max(map(len, runs.values()))

    def draw(figure: Figure, step: int, init: str, seed: int) -> str:
        run = runs[init, seed]
        so_far = run[: step + 1]
        left, right = figure.subplots(1, 2, width_ratios=[2, 1])
        clusters(X, so_far[-1].labels, centres=so_far[-1].centroids, legend=False, ax=left)
        _draw_changes(left, plane, so_far)
        _draw_descent(right, run, len(so_far), best, longest)
        left.set_title(f"Step {len(so_far) - 1} of {len(run) - 1}: {so_far[-1].kind}", loc="left")
        return _describe(so_far) + (_ending(run[-1], best) if len(so_far) == len(run) else "")

    return Explorer(
        draw,
        [Slider("step", "Step", range(longest)), Choice("init", "Start", STARTS), seed_control],
        alt="The rows and centroids at one step of K-means, beside the WCSS at each step so far.",
        figsize=(7.5, 4),
    )


def _switched(steps: list[Step]) -> np.ndarray:
    """The rows that changed cluster at the last of `steps`."""
    if len(steps) < 3:
        return np.empty(0, int)
    return np.flatnonzero(steps[-1].labels != steps[-2].labels)


def _draw_changes(ax: Axes, plane: Plane, steps: list[Step]) -> None:
    """Tie each row to its centroid, trace the centroids' paths, and ring the rows that switched."""
    paths = np.stack([plane.project(step.centroids) for step in steps], axis=1)
    if (labels := steps[-1].labels) is not None:
        spokes = list(np.stack([plane.points, paths[labels, -1]], axis=1))
        ax.add_collection(LineCollection(spokes, colors=colours(labels), lw=0.6, alpha=0.3))
    ax.add_collection(LineCollection(list(paths), colors=INK, lw=1.3))
    x, y = plane.points[_switched(steps)].T
    ax.scatter(x, y, s=75, facecolors="none", edgecolors=INK, lw=1)
    ax.set_aspect("equal", adjustable="datalim")


def _draw_descent(ax: Axes, run: list[Step], shown: int, best: float, longest: int) -> None:
    """The WCSS of the first `shown` steps, on axes that hold still for the whole run."""
    axes_for(ax)
    wcss = [step.wcss for step in run[1:shown]]
    ax.plot(range(1, shown), wcss, "o-", color=INK, markersize=4)
    ax.axhline(best, color=INK, ls=":", lw=1)
    ax.annotate("best known", (0, best), (3, -11), textcoords="offset points", size="small")
    ax.set(xlim=(0, longest), ylim=(0, 1.1 * run[0].wcss or 1), xlabel="Step", ylabel="WCSS")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def _describe(steps: list[Step]) -> str:
    now, count = steps[-1], len(_switched(steps))
    if now.kind == "start":
        return "The crosses are the starting centroids. No row has a cluster yet."
    action = {
        "assign": "Each row joins its nearest centroid",
        "update": "Each centroid moves to the mean of its rows",
        "move": "Rows move one at a time where that lowers the WCSS",
    }[now.kind]
    switches = f" ({count} switched, ringed)" if count else ""
    return f"{action}{switches}. WCSS {now.wcss:,.1f}."


def _ending(last: Step, best: float) -> str:
    if last.wcss <= best * (1 + 1e-9):
        return " Finished, at the best known WCSS."
    return f" Finished, in a local minimum: the best known is {best:,.1f}."
