"""The solutions of convex clustering as lambda grows."""

from typing import Any

import numpy as np

from labkit.compute import progress
from labkit.convex.problem import as_graph, lambda_range
from labkit.convex.solver import Solution, solve
from labkit.convex.weights import convex_weights, standardised
from labkit.inputs import Table, as_matrix


class ConvexPath:
    """What `convex_path` found, one entry per lambda."""

    def __init__(self, solutions: list[Solution], origin: np.ndarray, unit: float) -> None:
        self._solutions, self._origin, self._unit = solutions, origin, unit
        self.lambdas = np.array([each.lam for each in solutions]) * unit
        self.n_clusters = np.array([len(each.centres) for each in solutions])
        self.objectives = np.array([each.objective for each in solutions]) * unit * unit
        self.gaps = np.array([each.gap for each in solutions])

    def labels(self, i: int) -> np.ndarray:
        """Each row's cluster at `lambdas[i]`, numbered in order of first appearance."""
        return self._solutions[i].labels.copy()

    def centroids(self, i: int) -> np.ndarray:
        """Each row's centroid at `lambdas[i]`, in the shape and units of X."""
        return (self._origin + self._unit * self._solutions[i].centres)[self.labels(i)]


def convex_path(
    X: Table, lambdas: Any = None, *, weights: Any = None, tol: float = 1e-6
) -> ConvexPath:
    """Minimise 0.5 ||X - U||^2 + lambda * sum over i < j of w_ij ||u_i - u_j|| for each lambda."""
    values = as_matrix(X)
    points, origin, unit = standardised(values)
    graph = as_graph(points, convex_weights(values) if weights is None else weights)
    if lambdas is None:
        low, high = lambda_range(graph)
        grid = np.geomspace(low, high, 50) if high else np.zeros(1)
    else:
        grid = np.atleast_1d(np.asarray(lambdas, dtype=float)) / unit
    distinct, positions = np.unique(grid, return_inverse=True)
    flows, solutions = np.zeros((len(graph.ends), points.shape[1])), []
    with progress("Convex path", len(distinct)) as advance:
        for lam in distinct:
            solutions.append(solve(graph, lam, flows, tol))
            advance(1)
    return ConvexPath([solutions[i] for i in positions], origin, unit)
