"""Convex clustering into a chosen number of clusters."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from labkit.compute import progress
from labkit.convex.algorithm import Solution
from labkit.convex.graph import as_graph
from labkit.convex.path import ConvexPath
from labkit.convex.tracing import Tracer
from labkit.convex.weights import convex_weights, rescaled_about_median
from labkit.inputs import Table, check_n_clusters, estimator_input

NARROWEST = 1 + 1e-5  # the search ends when its two lambdas are within this ratio
HALVINGS = 24  # about as many as that takes


class ConvexClustering(ClusterMixin, BaseEstimator):
    """Search for a lambda at which convex clustering gives `n_clusters` clusters.

    Several clusters can fuse at one lambda, so some counts never occur. `fit` then warns, and
    keeps the nearest count that it found.

    Parameters
    ----------
    n_clusters : int
    n_neighbors, phi
        As in `convex_weights`.
    tol : float
        As in `convex_path`.

    Attributes
    ----------
    labels_, cluster_centers_
        The centres are the fused centroids, which the penalty has drawn towards each other.
    n_clusters_, lambda_, objective_, gap_
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_neighbors: int = 10,
        phi: float | None = None,
        tol: float = 1e-6,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.phi = phi
        self.tol = tol

    def fit(self, X: Table, y: object = None) -> "ConvexClustering":
        """Cluster the rows of `X`."""
        values = estimator_input(self, X, fitting=True)
        k = check_n_clusters(self.n_clusters, values)
        points, origin, unit = rescaled_about_median(values)
        graph, nodes = as_graph(points, convex_weights(values, self.n_neighbors, self.phi))
        with progress("Convex clustering", HALVINGS) as advance:
            tracer = Tracer(graph, self.tol, HALVINGS, advance)
            found = _search(tracer, k)
            if all(len(each.centres) != k for each in found):  # a split elsewhere may still give it
                found += tracer.across()
        found.sort(key=lambda each: each.lam)
        lambdas = unit * np.array([each.lam for each in found])
        path = ConvexPath(lambdas, found, nodes, origin, unit)
        best = int(np.abs(path.n_clusters - k).argmin())
        self.labels_, self.n_clusters_ = path.labels(best), int(path.n_clusters[best])
        self.cluster_centers_ = path.centroids(best)[np.unique(self.labels_, return_index=True)[1]]
        self.lambda_, self.objective_ = path.lambdas[best], path.objectives[best]
        self.gap_ = path.gaps[best]
        if self.n_clusters_ != k:
            drop = int(np.argmax(path.n_clusters < k))
            warnings.warn(
                f"Found no lambda that gives {k} clusters: at lambda = {path.lambdas[drop]:.5g} "
                f"the count falls from {path.n_clusters[drop - 1]} to {path.n_clusters[drop]} at "
                f"once. The labels are for {self.n_clusters_}. Try another n_neighbors or phi.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self


def _search(tracer: Tracer, k: int) -> list[Solution]:
    """Halve the range of lambda until one end gives `k` clusters. Return all that was solved."""
    left, right = tracer.ends()
    found = [left.solution, right.solution]
    while k not in (left.n_clusters, right.n_clusters) and right.lam > NARROWEST * left.lam:
        middle = tracer.halve(left, right)
        if middle.n_clusters == k and middle.solution.doubtful:  # that may be chance
            middle = tracer.second_opinion(middle)
        found.append(middle.solution)
        left, right = (middle, right) if middle.n_clusters > k else (left, middle)
    return found
