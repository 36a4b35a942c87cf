"""Convex clustering at one lambda, as in chapter 7.

Each edge pulls its two centroids together, with a strength of at most lambda times its weight. Any
such pulls prove a floor that the objective cannot go below, and the best pulls give its minimum.
An edge that has strength to spare has fused its two centroids.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from labkit.convex.graph import Graph, lengths, squares


def objective(graph: Graph, lam: float, U: ndarray) -> float:
    """F: the fit holds each centroid near its row, and the penalty draws centroids together."""
    fit = 0.5 * graph.sizes @ squares(graph.X - U) + graph.scatter
    penalty = graph.weights @ lengths(graph.across(U))
    return fit + lam * penalty


def pull(graph: Graph, limits: ndarray, pulls: ndarray) -> tuple[ndarray, ndarray]:
    """One step. Return the new pulls, and the strength that each edge wanted."""
    # The pulls draw each centroid away from its row.
    U = graph.X - graph.moves(pulls)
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


def solve(graph: Graph, lam: float, pulls: ndarray, step: Callable) -> Iterator["Progress"]:
    """Repeat `pull`, and now and then yield the clusters so far.

    The loop stops when its caller, `Tracer.anchor`, finds the duality gap small enough. `step` is
    `pull` as sped up by `with_momentum` below, or a compiled copy of that for a large graph.
    """
    limits, before, streak, done = graph.limits(lam), pulls, 0, 0
    while True:
        for _ in range(20 + done // 6):
            new, strengths, on_course = step(graph, limits, pulls, before, streak)
            before, pulls, done = pulls, new, done + 1
            streak = streak + 1 if on_course else 0
        # Centroids that an edge holds within its limit have fused, and their rows form a cluster.
        labels = graph.joined_by(strengths <= limits * (1 + 1e-9))
        centres = graph.means(graph.X - graph.moves(pulls), labels)
        F, lowest = objective(graph, lam, centres[labels]), floor(graph, pulls)
        yield Progress(Solution(lam, labels, centres, F, lowest), pulls, strengths, done)


def with_momentum(
    graph: Graph, limits: ndarray, pulls: ndarray, before: ndarray, streak: int
) -> tuple[ndarray, ndarray, bool]:
    """`pull`, from further along the way that a `streak` of steps went. Say if that way held."""
    ahead = pulls - before
    ahead *= streak / (streak + 3)
    ahead += pulls
    new, strengths = pull(graph, limits, ahead)
    return new, strengths, np.vdot(np.subtract(ahead, new, out=ahead), pulls - new) >= 0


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
