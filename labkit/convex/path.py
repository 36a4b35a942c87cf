"""The solutions of convex clustering as lambda grows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from labkit.compute import progress, require_memory
from labkit.convex.algorithm import Solution
from labkit.convex.graph import LARGEST_LAMBDA, as_graph
from labkit.convex.tracing import GRID_SIZE, Tracer
from labkit.convex.weights import convex_weights, rescaled_about_median
from labkit.inputs import Table, as_matrix


class ConvexPath:
    """What `convex_path` found. Each attribute is an array with one value per lambda.

    Attributes
    ----------
    lambdas, n_clusters, objectives
    gaps
        (objective - lower bound) / objective: no centroids can do better by a larger share.
    """

    def __init__(
        self, lambdas: ndarray, found: list[Solution], nodes: ndarray, origin: ndarray, unit: float
    ) -> None:
        self._solutions = [_merge_equal_centres(each) for each in found]
        self._nodes, self._origin, self._unit = nodes, origin, unit
        self.lambdas = lambdas
        self.n_clusters = np.array([len(each.centres) for each in self._solutions])
        self.objectives = np.array([each.objective for each in found]) * unit * unit
        self.gaps = np.array([each.gap for each in found])

    def labels(self, i: int) -> ndarray:
        """Each row's cluster at `lambdas[i]`, numbered in order of first appearance."""
        return pd.factorize(self._solutions[i].labels[self._nodes])[0]

    def centroids(self, i: int) -> ndarray:
        """Each row's centroid at `lambdas[i]`, in the shape and units of X."""
        found = self._solutions[i]
        return (self._origin + self._unit * found.centres)[found.labels[self._nodes]]

    def __repr__(self) -> str:
        return (
            f"<ConvexPath: {len(self.lambdas)} lambdas from {self.lambdas[0]:.3g} to "
            f"{self.lambdas[-1]:.3g}, {self.n_clusters[0]} to {self.n_clusters[-1]} clusters>"
        )


def convex_path(
    X: Table, lambdas: Any = None, *, weights: Any = None, tol: float = 1e-6
) -> ConvexPath:
    """Minimise 0.5 ||X - U||^2 + lambda * sum over i < j of w_ij ||u_i - u_j|| for each lambda.

    Rows with the same centroid u form a cluster. Clusters can split as well as fuse.

    Parameters
    ----------
    X : table of shape (n, p)
    lambdas : numbers of at least 0, optional
        The results keep their order. The default is up to 50 rising values that run from all rows
        apart to one cluster (or one for each part of a graph that is not connected). It passes
        over a value at which centroids are too near to fusing to be counted with confidence.
    weights : sparse or dense matrix of shape (n, n), optional
        Symmetric, or filled above the diagonal only. The default is `convex_weights(X)`.
    tol : float
        The largest relative duality gap. The gap bounds the objective, not the count: where
        hundreds of centroids nearly meet, a smaller `tol` counts them more exactly.

    Returns
    -------
    ConvexPath
    """
    values = as_matrix(X)
    given = None if lambdas is None else _as_lambdas(lambdas)
    count = GRID_SIZE if given is None else len(given)
    job = f"A path of {count:,} lambdas for {len(values):,} rows"
    require_memory(8 * count * (values.size + 2 * len(values)), job, "Use fewer lambdas.")
    points, origin, unit = rescaled_about_median(values)
    graph, nodes = as_graph(points, convex_weights(values) if weights is None else weights)
    with progress("Convex clustering", count) as advance:
        tracer = Tracer(graph, tol, count, advance)
        if given is None:
            found = tracer.across()
            given = unit * np.array([each.lam for each in found])
        else:
            scaled = np.minimum(given, LARGEST_LAMBDA * unit) / unit
            distinct, positions = np.unique(scaled, return_inverse=True)
            solved = tracer.along(distinct)
            found = [solved[i] for i in positions]
    return ConvexPath(given, found, nodes, origin, unit)


def _as_lambdas(lambdas: Any) -> ndarray:
    values = np.array(lambdas, dtype=float, ndmin=1)
    if values.ndim != 1 or not values.size:
        raise ValueError("lambdas must be a list of one or more numbers, or None for a grid.")
    if len(wrong := values[~(np.isfinite(values) & (values >= 0))]):
        raise ValueError(f"lambdas must be finite and at least 0, but one is {wrong[0]:g}.")
    return values


def _merge_equal_centres(found: Solution) -> Solution:
    """Equal rows can share a centroid with no edge to fuse them, and are one cluster too."""
    if len(set(found.centres[:, 0].tolist())) == len(found.centres):
        return found
    centres, labels = np.unique(found.centres, axis=0, return_inverse=True)
    return found._replace(labels=labels.ravel()[found.labels], centres=centres)
