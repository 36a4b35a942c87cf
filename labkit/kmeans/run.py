"""One run of K-means, from one start to a local minimum."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from labkit.compute import stop_if_abandoned
from labkit.kmeans import steps
from labkit.kmeans.costs import Data, own_costs


class Run:
    """The centroids and labels of a run, and the steps that improve them."""

    def __init__(self, data: Data, centroids: ndarray, hartigan: bool, max_iter: int) -> None:
        self.data, self.hartigan, self.max_iter = data, hartigan, max_iter
        self.centroids, self.measured = centroids.copy(), centroids.copy()
        self.labels = np.zeros(len(data.X), np.int64)
        self.bounds = np.zeros((2, len(data.X)))
        self.n_iter = 0

    def steps(self) -> Iterator[str]:
        """Take Lloyd's steps, then Hartigan's, until nothing changes. Yield each step's name."""
        while self.n_iter < self.max_iter and (self.assign() or self.n_iter == 0):
            yield "assign"
            self.update()
            self.n_iter += 1
            yield "update"
        while self.hartigan and self.n_iter < self.max_iter and self.move():
            self.n_iter += 1
            yield "move"

    def finish(self) -> "Run":
        for _ in self.steps():
            stop_if_abandoned()
        return self

    def measure(self, margins: ndarray) -> tuple[ndarray, ndarray]:
        X, manhattan = self.data.X, self.data.manhattan
        rows = steps.rows_in_doubt(
            self.measured, self.centroids, self.labels, self.bounds, margins, manhattan
        )
        self.measured = self.centroids.copy()
        return rows, steps.nearest_centroids(X, rows, self.centroids, self.bounds, manhattan)

    def assign(self) -> int:
        rows, nearest = self.measure(np.full(len(self.centroids), steps.ROUNDING))
        changed = np.count_nonzero(self.labels[rows] != nearest)
        self.labels[rows] = nearest
        self.sizes = np.bincount(self.labels, minlength=len(self.centroids))
        for k in np.flatnonzero(self.sizes == 0):
            i = np.where(self.sizes[self.labels] > 1, self.costs(), -1).argmax()
            self.sizes[self.labels[i]] -= 1
            self.labels[i], self.sizes[k], self.centroids[k] = k, 1, self.data.X[i]
            self.bounds[:, i] = 0
        return changed

    def update(self) -> None:
        self.centroids = steps.cluster_means(self.data.X, self.labels, self.sizes)

    def move(self) -> int:
        sizes = self.sizes
        margins = np.sqrt(sizes / np.maximum(sizes - 1, 1) * (1 + 1 / sizes.min()))
        rows, nearest = self.measure(margins)
        moved = steps.move_rows(self.data.X, rows, self.labels, self.centroids, sizes)
        self.bounds[:, rows[self.labels[rows] != nearest]] = 0
        return moved

    def costs(self) -> ndarray:
        return own_costs(self.data.X, self.centroids, self.labels, self.data.manhattan)

    def objective(self) -> float:
        return float(self.costs().sum())
