"""The rows to cluster, prepared once for all the runs of a fit."""

import numpy as np
from numpy import ndarray

from labkit.kmeans.costs import TILE, unit_of
from labkit.kmeans.steps import cluster_means


class Data:
    """Rows `X`, shifted and rescaled without any rounding so that arithmetic on them is safe.

    `cheap_runs` is about how many whole runs take a few milliseconds, and 0 for a large table.
    """

    manhattan = False

    def __init__(self, X: ndarray, n_clusters: int) -> None:
        self.cheap_runs = 900_000 // (X.size * n_clusters)
        self.origin = self.offsets(X)
        self.X = X - self.origin
        self.unit = unit_of(self.X)
        self.X /= self.unit
        self.tiles = self.tiled(np.float32)

    def offsets(self, X: ndarray) -> ndarray:
        """What to take off the columns that vary little for their size, to keep means precise."""
        return X[0] * (np.abs(X - X[0]) <= np.abs(X[0]) / 1000).all(axis=0)

    def tiled(self, dtype: type) -> ndarray:
        """The rows' gaps from the first row, cut into tiles. Zeros fill up the last tile."""
        n, n_columns = self.X.shape
        gaps = np.zeros((n + -n % TILE, n_columns), dtype)
        np.subtract(self.X, self.X[0], out=gaps[:n])
        return gaps.reshape(-1, TILE, n_columns).transpose(0, 2, 1).copy()

    def centres(self, labels: ndarray, sizes: ndarray) -> ndarray:
        """The point at which each cluster costs least."""
        return cluster_means(self.X, labels, sizes)

    def original_points(self, points: ndarray) -> ndarray:
        """`points` in the user's units."""
        return points * self.unit + self.origin

    def original_cost(self, cost: float) -> float:
        """`cost` in the user's units."""
        return cost * self.unit * (1.0 if self.manhattan else self.unit)
