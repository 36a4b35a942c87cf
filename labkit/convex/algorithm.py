"""Convex clustering at one lambda, as in chapter 7.

Each edge pulls its two centroids together, with a strength of at most lambda times its weight. Any
such pulls prove a floor that the objective cannot go below, and the best pulls give its minimum.
An edge that has strength to spare has fused its two centroids.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from labkit.convex.graph import Graph, lengths, squares


def objective(graph: Graph, lam: float, U: ndarray) -> float:
    """F: the fit holds each centroid near its row, and the penalty draws centroids together."""
    fit = 0.5 * graph.sizes @ squares(graph.X - U) + graph.scatter
    penalty = graph.weights @ lengths(graph.across(U))
    return fit + lam * penalty


def centroids(graph: Graph, pulls: ndarray) -> ndarray:
    """The pulls draw each centroid away from its row."""
    return graph.X - graph.moves(pulls)


def pull(graph: Graph, limits: ndarray, pulls: ndarray, U: ndarray) -> tuple[ndarray, ndarray]:
    """Return new pulls to suit the centroids `U`, and the strength that each edge wanted."""
    # Each edge pulls to close the gap that is left, but no harder than its limit.
    wanted = pulls + graph.step_sizes * graph.across(U)
    strengths = lengths(wanted)
    wanted *= (limits / np.maximum(strengths, limits))[:, None]
    return wanted, strengths


def floor(graph: Graph, pulls: ndarray) -> float:
    """The number that `pulls` prove F cannot go below.

    An edge's penalty is at least its pull times the gap between its centroids. With that in the
    penalty's place, F is a plain bowl, and this is the value at the bottom of it.
    """
    stretch = 0.5 * graph.sizes @ squares(graph.moves(pulls))
    return np.vdot(pulls, graph.row_differences) - stretch + graph.scatter


def solve(graph: Graph, lam: float, pulls: ndarray, repeat: Callable) -> Iterator["Progress"]:
    """Repeat `centroids` and `pull`, and now and then yield the clusters so far.

    The loop stops when its caller, `Tracer.anchor`, finds the duality gap small enough. `repeat` is
    `with_momentum` below, or a compiled copy of that for a large graph.
    """
    limits, before, streak, done, lowest = graph.limits(lam), pulls, 0, 0, -np.inf
    while True:
        done += (steps := 16 + done // 4)
        pulls, before, streak, strengths = repeat(graph, limits, pulls, before, streak, steps)
        # Centroids that an edge holds within its limit have fused, and their rows form a cluster.
        labels = graph.joined_by(strengths <= limits * (1 + 1e-9))
        centres = graph.means(centroids(graph, pulls), labels)
        F, last, lowest = objective(graph, lam, centres[labels]), lowest, floor(graph, pulls)
        yield Progress(Solution(lam, labels, centres, F, lowest), pulls, strengths, done)
        if lowest < last and graph.parts:  # turns (see `step`) have sent the momentum astray
            graph, streak = replace(graph, turns=len(graph.parts) // 2), 0


def with_momentum(
    graph: Graph, limits: ndarray, pulls: ndarray, before: ndarray, streak: int, steps: int
) -> tuple[ndarray, ndarray, int, ndarray]:
    """Take `steps`, each from further along the way that a `streak` of them has gone."""
    for _ in range(steps):
        ahead = pulls + streak / (streak + 3) * (pulls - before)
        before, streak = pulls, streak + 1
        pulls, strengths = step(graph, limits, ahead)
        if streak % 8 == 0 and np.vdot(ahead - pulls, before - pulls) < 0:  # it has overshot
            streak = 0
    return pulls, before, streak, strengths


def step(graph: Graph, limits: ndarray, pulls: ndarray) -> tuple[ndarray, ndarray]:
    """Let every edge `pull` once. On a large graph they take turns, which allows longer steps."""
    U = centroids(graph, pulls)
    if not graph.parts:
        return pull(graph, limits, pulls, U)
    new, strengths = np.empty_like(pulls), np.empty_like(limits)
    for at, part in graph.parts:
        new[at], strengths[at] = pull(part, limits[at], pulls[at], U)
        U -= part.moves(new[at] - pulls[at])
    return new, strengths


class Solution(NamedTuple):
    """Each node's cluster, each cluster's centroid, and F with the floor under it."""

    lam: float
    labels: ndarray
    centres: ndarray
    objective: float
    floor: float
    doubtful: bool = False  # centroids are so near to fusing that they may be miscounted

    @property
    def gap(self) -> float:
        """The duality gap: the distance from F down to the floor, as a share of F."""
        return max(self.objective - self.floor, 0) / (self.objective or 1)


class Progress(NamedTuple):
    """Where `solve` stands after so many `steps`."""

    solution: Solution
    pulls: ndarray
    strengths: ndarray
    steps: int
