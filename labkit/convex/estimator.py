"""Convex clustering into a chosen number of clusters."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from labkit.convex.problem import as_graph, lambda_range
from labkit.convex.solver import solve
from labkit.convex.weights import convex_weights, standardised
from labkit.inputs import Table, check_n_clusters, estimator_input


class ConvexClustering(ClusterMixin, BaseEstimator):
    """Search for a lambda that gives `n_clusters` clusters."""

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
        points, origin, unit = standardised(values)
        graph = as_graph(points, convex_weights(values, self.n_neighbors, self.phi))
        low, high = lambda_range(graph)
        flows = np.zeros((len(graph.ends), points.shape[1]))
        found = solve(graph, low, flows, self.tol)
        while len(found.centres) != k and high > low * (1 + 1e-6):
            found = solve(graph, np.sqrt(low) * np.sqrt(high), flows, self.tol)
            low, high = (found.lam, high) if len(found.centres) > k else (low, found.lam)
        if len(found.centres) != k:
            warnings.warn(f"No lambda gives {k} clusters.", stacklevel=2)
        self.labels_, self.lambda_ = found.labels, found.lam * unit
        self.n_clusters_, self.cluster_centers_ = len(found.centres), origin + unit * found.centres
        return self
