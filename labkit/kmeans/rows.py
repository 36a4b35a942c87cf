"""The arithmetic behind the steps: what rows cost at centroids, and where a cluster's centre is."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from scipy import sparse
from scipy.spatial.distance import cdist

from labkit.distance.euclidean import Ruler


class Run(NamedTuple):
    """Where a run stands after a step of one `kind`. At the "start", `labels` is None."""

    kind: str
    labels: Any
    centroids: ndarray
    n_iter: int = 0


class Rows:
    """The rows `X` to cluster. Each costs its squared distance to a centroid, times its weight."""

    metric, power = "sqeuclidean", 2

    def __init__(self, X: ndarray, weights: ndarray | None = None) -> None:
        self.X, self.weights = X, np.ones(len(X)) if weights is None else weights
        # The labels that `centres` saw last, with their clusters' sums and sizes.
        self._counted, self._sums, self._sizes = np.full(len(X), -1), np.empty(0), np.empty(0)
        self._even = self.weights.max() < 1e6 * self.weights.min()

    def __len__(self) -> int:
        return len(self.X)

    def costs(self, centroids: ndarray, part: slice = slice(None)) -> ndarray:
        """A line for each centroid, with what each row in `part` would cost there."""
        return self._ruler.squares(centroids, part)

    def nearest(self, centroids: ndarray) -> ndarray:
        """Each row's nearest centroid, the first if tied."""
        if len(self) * (self.X.shape[1] + 4) * len(centroids) < 80_000:
            return self._nearest_exactly(slice(None), centroids)
        # Single precision is quicker, and settles all but the rows that are nearly tied.
        factors, labels = self._ruler.factors(centroids), np.empty(len(self), np.intp)
        factors = factors.clip(-1e30, 1e30).astype(np.float32)
        names = np.arange(len(centroids), dtype=np.min_scalar_type(len(centroids)))[:, None]
        rounding = 2e-7 * (len(self._rough) + 4)
        for part in self._parts(centroids):
            costs = factors @ self._rough[:, part]
            least = costs.min(axis=0)
            close = costs <= least + rounding * (abs(least) + 4 * self._rough[-1, part]) + 1e-30
            labels[part] = (names * close.view(np.uint8)).max(axis=0)
            tied = part.start + np.flatnonzero(close.view(np.uint8).sum(0, names.dtype) != 1)
            if len(tied):
                labels[tied] = self._nearest_exactly(tied, centroids)
        return labels

    def centres(self, labels: ndarray) -> ndarray:
        """The point at which each cluster costs least: its mean."""
        if self.X.size < 2000:
            return means(self.X, labels, self.weights)
        before, self._counted = self._counted, labels
        if not self._mend_sums(before, labels):
            self._sizes = self.sizes(labels)
            self._sums = _members(labels, self.weights) @ self.X
        return self._sums / self._sizes[:, None]

    def sizes(self, labels: ndarray) -> ndarray:
        """The total weight of each cluster."""
        return np.bincount(labels, self.weights)

    def own_costs(self, labels: ndarray, centroids: ndarray) -> ndarray:
        """What each row costs at its own centroid."""
        gaps = centroids.take(labels, axis=0)
        gaps -= self.X
        return self.weights * np.einsum("ij,ij->i", gaps, gaps)

    def objective(self, run: Run) -> float:
        """The WCSS, or for K-medians the sum of distances."""
        if run.labels is self._counted and run.kind == "update":  # total less between-cluster
            gaps = run.centroids - self._ruler.middle
            wcss = self._total - self._sizes @ np.vecdot(gaps, gaps)
            if wcss > 1e-3 * self._total:  # or else too few digits are left
                return wcss
        return float(self.own_costs(run.labels, run.centroids).sum())

    def falls_and_rises(self, run: Run) -> tuple[ndarray, ndarray]:
        """For each row, the WCSS saved if it leaves its cluster, and at least added elsewhere."""
        sizes, (falls, rises) = self.sizes(run.labels), np.empty((2, len(self)))
        for part in self._parts(run.centroids):
            costs, labels = self.costs(run.centroids, part), run.labels[part]
            weights = self.weights[part] if np.ptp(self.weights[part]) else self.weights[part][0]
            own, size = labels * len(labels) + np.arange(len(labels)), sizes[labels]
            falls[part] = costs.take(own) * size / np.where(size > weights, size - weights, np.inf)
            costs *= sizes[:, None] / (sizes[:, None] + weights)
            costs.put(own, np.inf)
            rises[part] = costs.min(axis=0)
        return falls, rises

    def _mend_sums(self, before: ndarray, labels: ndarray) -> bool:
        """If few labels have changed, correct the clusters' sums for them. Say if that was done."""
        k, changed = len(self._sums), np.flatnonzero(labels != before)
        if k != labels.max() + 1 or len(changed) * max(k, 20) > 4 * len(self):
            return False
        names, moved = np.arange(k)[:, None], self.X[changed]
        came = (labels[changed] == names) * self.weights[changed]
        came -= (before[changed] == names) * self.weights[changed]
        self._sums += came @ moved
        self._sizes += came.sum(axis=1)
        # A far or very heavy row that passes through a cluster would leave its rounding behind.
        return abs(moved).max(initial=0) < 1000 * abs(self._sums).max(axis=1).min() and self._even

    @cached_property
    def _total(self) -> float:
        return float(self.weights @ self._ruler.lengths)

    def _nearest_exactly(self, which: slice | ndarray, centroids: ndarray) -> ndarray:
        return cdist(self.X[which], centroids, self.metric).argmin(axis=1)

    def _parts(self, centroids: ndarray) -> Iterator[slice]:
        """Blocks of rows, whose costs fit in the processor's cache."""
        step = max(256, 120_000 // len(centroids))
        return (slice(first, first + step) for first in range(0, len(self), step))

    @cached_property
    def _ruler(self) -> Ruler:
        return Ruler(self.X)

    @cached_property
    def _rough(self) -> ndarray:
        return self._ruler.columns.astype(np.float32)


class ManhattanRows(Rows):
    """The rows of K-medians. Each costs its Manhattan distance, which is least at the median."""

    metric, power = "cityblock", 1

    def costs(self, centroids: ndarray, part: slice = slice(None)) -> ndarray:
        return cdist(centroids, self.X[part], self.metric)

    def own_costs(self, labels: ndarray, centroids: ndarray) -> ndarray:
        return self.weights * abs(self.X - centroids.take(labels, axis=0)).sum(axis=1)

    def nearest(self, centroids: ndarray) -> ndarray:
        return np.concatenate([self._nearest_exactly(p, centroids) for p in self._parts(centroids)])

    def centres(self, labels: ndarray) -> ndarray:
        clusters = (np.flatnonzero(labels == k) for k in range(labels.max() + 1))
        return np.array([_median(self.X[members], self.weights[members]) for members in clusters])


def _median(X: ndarray, weights: ndarray) -> ndarray:
    if np.ptp(weights):
        order = X.argsort(axis=0)
        halfway = (weights[order].cumsum(axis=0) >= weights.sum() / 2).argmax(axis=0)
        return np.take_along_axis(X, order, axis=0)[halfway, np.arange(X.shape[1])]
    ordered = np.sort(X, axis=0)
    return (ordered[len(X) // 2] + ordered[(len(X) - 1) // 2]) / 2


def means(X: ndarray, labels: ndarray, weights: Any = None, exact: bool = True) -> ndarray:
    """The mean of each cluster. To be `exact`, a second pass takes out the first's rounding."""
    weights = np.ones(len(X)) if weights is None else weights
    members, sizes = _members(labels, weights), np.bincount(labels, weights)[:, None]
    found = members @ X / sizes
    return found + members @ (X - found.take(labels, axis=0)) / sizes if exact else found


def _members(labels: ndarray, weights: ndarray) -> Any:
    """A matrix with a line for each cluster, which holds the weights of its rows."""
    k, n = labels.max() + 1, len(labels)
    if k * n > 20_000:
        return sparse.csc_array((weights, labels, np.arange(n + 1)), (k, n))
    return (labels == np.arange(k)[:, None]) * weights
