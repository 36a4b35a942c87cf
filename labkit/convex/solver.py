"""Solve for one lambda."""

from typing import NamedTuple

import numpy as np

from labkit.convex.dual import ascend, assess
from labkit.convex.graph import Graph, components


class Solution(NamedTuple):
    lam: float
    labels: np.ndarray
    centres: np.ndarray
    objective: float
    gap: float


def solve(graph: Graph, lam: float, flows: np.ndarray, tol: float) -> Solution:
    """Improve `flows` in place until they certify a solution."""
    if lam == 0:
        same = (graph.points[graph.ends[:, 0]] == graph.points[graph.ends[:, 1]]).all(axis=1)
        labels = components(len(graph.sizes), graph.ends, same)
        flows[:] = 0
        return Solution(0.0, labels, assess(graph, 0.0, flows, labels)[0], 0.0, 0.0)
    last, run = flows.copy(), 0
    while True:
        run, load = ascend(graph, lam, flows, last, run, 20)
        labels = components(len(graph.sizes), graph.ends, load <= 1 + 1e-9)
        centres, objective, gap = assess(graph, lam, flows, labels)
        if gap <= max(tol * 1e-2, 1e-13) * objective:
            return Solution(lam, labels, centres, objective, gap / (objective or 1))
