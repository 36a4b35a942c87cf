"""One run of K-means, from one start to a local minimum."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from labkit.compute import stop_if_abandoned
from labkit.kmeans.costs import own_costs
from labkit.kmeans.data import Data
from labkit.kmeans.steps import move_rows, nearest_centroids, relabel, rows_in_doubt


class Run:
    """Centroids and labels, and the steps that improve them. `moves` allows Hartigan's step."""

    def __init__(self, data: Data, centroids: ndarray, moves: bool, max_iter: int) -> None:
        self.data, self.moves, self.max_iter, self.n_iter = data, moves, max_iter, 0
        self.centroids, self.measured_from = centroids.copy(), centroids.copy()
        self.labels, self.slack = np.zeros(len(data.X), np.uint32), np.zeros(len(data.X))

    def steps(self) -> Iterator[str]:
        """Take Lloyd's steps, then Hartigan's, until nothing changes. Yield each step's name."""
        yield from self.lloyd()
        if self.moves:
            yield from self.hartigan()

    def lloyd(self, few: float = 0) -> Iterator[str]:
        """Assign and update until no more than `few` rows change cluster."""
        while self.may_go_on():
            changed = self.assign()
            if changed == few == 0:  # make sure, with centroids free of gathered rounding
                self.recentre()
                changed = self.assign()
            if changed:
                yield "assign"
                self.update()
                yield "update"
            if changed <= few:
                return

    def hartigan(self, few: float = 0) -> Iterator[str]:
        """Sweep through the rows, moving them singly, until a sweep moves no more than `few`."""
        while self.may_go_on():
            moved = self.move()
            if moved == few == 0:  # make sure, with every row: slack overlooks changes of size
                self.recentre()
                self.slack.fill(0)
                moved = self.move()
            if moved:
                yield "move"
            if moved <= few:
                return

    def assign(self) -> int:
        """Put each row with its nearest centroid. Return how many rows changed cluster."""
        X, rows = self.data.X, self.in_doubt()
        nearest = nearest_centroids(X, rows, self.centroids, self.slack, self.data.manhattan)
        self.pulls: ndarray | None = None
        if self.n_iter == 0:
            self.labels, self.sizes = nearest, np.bincount(nearest, minlength=len(self.centroids))
            changed = len(X)
        else:
            self.pulls = np.zeros(self.centroids.shape)
            changed = relabel(X, rows, nearest, self.labels, self.centroids, self.sizes, self.pulls)
        while np.count_nonzero(self.sizes) < len(self.sizes):
            self.refill(self.sizes.argmin())
            self.pulls, changed = None, len(X)
        return changed

    def refill(self, empty: np.intp) -> None:
        """Restart an empty cluster at the costliest row that another cluster can spare."""
        i = np.where(self.sizes[self.labels] > 1, self.costs(), -1).argmax()
        self.sizes[self.labels[i]] -= 1
        self.labels[i], self.slack[i] = empty, 0
        self.centroids[empty], self.sizes[empty] = self.data.X[i], 1

    def update(self) -> None:
        """Put each centroid at its cluster's centre. A mean needs only the rows that changed."""
        if self.pulls is None or self.data.manhattan:
            self.recentre()
        else:
            self.centroids += self.pulls / self.sizes[:, None]
        self.n_iter += 1

    def move(self) -> int:
        """Make one sweep of single-row moves. Return how many rows moved."""
        rows = self.in_doubt()
        moved = move_rows(self.data.X, rows, self.labels, self.centroids, self.sizes, self.slack)
        self.n_iter += moved > 0
        return moved

    def recentre(self) -> None:
        """Compute the centroids afresh from all the rows."""
        self.centroids = self.data.centres(self.labels, self.sizes)

    def in_doubt(self) -> ndarray:
        """The rows that may belong elsewhere now that the centroids have moved."""
        before, self.measured_from = self.measured_from, self.centroids.copy()
        return rows_in_doubt(before, self.centroids, self.labels, self.slack, self.data.manhattan)

    def may_go_on(self) -> bool:
        """Whether there are iterations left."""
        stop_if_abandoned()
        return self.n_iter < self.max_iter

    def costs(self) -> ndarray:
        """What each row costs at its own centroid."""
        return own_costs(self.data.X, self.centroids, self.labels, self.data.manhattan)

    def objective(self) -> float:
        """The WCSS, or for K-medians the sum of distances."""
        return float(self.costs().sum())
