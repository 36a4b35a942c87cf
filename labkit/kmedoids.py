"""K-medoids by Kaufman and Rousseeuw's PAM: build a set of medoids greedily, then swap."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy import ndarray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from labkit.compute import progress, tracked
from labkit.distance.gower import as_frame
from labkit.distance.metrics import Points
from labkit.distance.precomputed import as_square, checked_distances, refuse_distance_table
from labkit.inputs import Table, as_generator, as_matrix, check_count, too_many_clusters
from labkit.primitives import capped_sums, fastest

DRIFT = 1e-11  # running totals closer than this share of the cost are added up afresh
LEAST_SAVING = 16 * np.finfo(float).eps  # as a share of the cost


def build(D: ndarray, k: int) -> ndarray:
    """Add, k times, the row that most lowers the cost: the sum of gaps to the nearest medoids."""
    n, medoids, sums = len(D), [], fastest(capped_sums, work=20.0 * D.size)
    gaps, cost_with = np.full(n, 1.1 * D.max() + 1), D.sum(axis=1)  # R's start: beyond any row
    slack = DRIFT * cost_with.min()
    for count in tracked(range(min(k, n + 1)), "Choosing medoids"):
        if count == n or not gaps.any():
            raise too_many_clusters(k, count, n)
        close = np.flatnonzero(cost_with <= cost_with.min() + slack)[::-1]
        medoids.append(max(close, key=lambda row: _saving(gaps, gaps, D[row])))
        before, gaps = gaps, np.minimum(gaps, D[medoids[-1]])
        changed = np.flatnonzero(gaps != before)
        if 2 * len(changed) > n:
            cost_with = sums(D, np.arange(n), gaps)
        else:
            cost_with += sums(D, changed, gaps[changed]) - sums(D, changed, before[changed])
        cost_with[medoids] = np.inf
    return np.array(medoids)


def swap(D: ndarray, medoids: ndarray) -> ndarray:
    """Make the best exchange of a medoid for another row, until none lowers the cost.

    With row j added, cluster m costs `staying[m, j]` if its medoid stays, and `leaving[m, j]` if
    it leaves. Only a row whose nearest or second nearest medoid has changed is counted again.
    """
    n, k, sums = len(D), len(medoids), fastest(capped_sums, work=20.0 * D.size)
    staying, leaving = np.zeros((2, k, n))
    owner, gaps = np.full(n, -1), np.zeros((2, n))

    def merit(exchange: tuple[int, int]) -> tuple[float, int, int]:
        m, row = exchange
        return _saving(gaps[0], np.where(owner == m, gaps[1], gaps[0]), D[row]), -row, -medoids[m]

    with progress("Swapping medoids", 0) as advance:
        while k < n:
            old_owner, owner = owner, D[medoids].argmin(axis=0)
            old_gaps, gaps = gaps, np.sort(D[medoids], axis=0)[:2]
            for table, old, new in zip([staying, leaving], old_gaps, gaps, strict=True):
                changed = (owner != old_owner) | (new != old)
                for m in np.union1d(owner[changed], old_owner[changed & (old_owner >= 0)]):
                    came, went = (np.flatnonzero(changed & (o == m)) for o in (owner, old_owner))
                    table[m] += sums(D, came, new[came]) - sums(D, went, old[went])
            costs, cost = staying.sum(axis=0) - staying + leaving, gaps[0].sum()
            costs[:, medoids] = np.inf
            close = np.flatnonzero(costs <= costs.min() + DRIFT * cost)
            m, row = max((divmod(int(position), n) for position in close), key=merit)
            if merit((m, row))[0] <= LEAST_SAVING * cost:
                break
            medoids[m] = row
            advance(1)
    return np.sort(medoids)


def _saving(before: ndarray, without: ndarray, offered: ndarray) -> float:
    """The fall in cost, added up in R's order so that even rounding breaks a tie the same way."""
    return (before - np.minimum(without, offered)).cumsum()[-1]


class KMedoids(ClusterMixin, BaseEstimator):
    """Choose K rows, the medoids, to minimise the sum of distances from each row to its nearest.

    The steps, and the choice between equally good ones, are those of R's `pam`.

    Parameters
    ----------
    n_clusters : int
    metric : str
        Any metric of `distances`, or "precomputed" to fit on distances, square or condensed.
        Column weights and asymmetric columns come in that way.
    n_init : int
        PAM ends in a local optimum. Each start after the first swaps from random medoids, and the
        best result is kept.
    random_state : int, RandomState or Generator, optional
        Draws those later starts. With one start nothing is random.

    Attributes
    ----------
    medoid_indices_ : ndarray
        The positions of the medoids among the rows, in ascending order.
    cluster_centers_ : ndarray, or DataFrame for "gower"
        Those rows. None for "precomputed".
    labels_ : ndarray
    inertia_ : float
        The sum of distances from each row to its medoid.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        n_init: int = 1,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: Table, y: None = None) -> Self:
        """Find the medoids of `X`."""
        k, n_init = check_count(self.n_clusters, "n_clusters"), check_count(self.n_init, "n_init")
        if self.metric == "precomputed":
            rows = D = as_square(checked_distances(X))
        else:
            rows = self._rows(X)
            refuse_distance_table(rows)
            D = Points(rows, self.metric).table(len(rows))
        validate_data(self, X if isinstance(X, pd.DataFrame) else rows, skip_check_array=True)
        starts = [build(D, k)]
        if n_init > 1 and k > 1:
            rng = as_generator(self.random_state)
            starts += [rng.choice(len(D), k, replace=False) for _ in range(n_init - 1)]
        results = [swap(D, start) for start in starts] if k > 1 else starts
        medoids = min(results, key=lambda found: D[found].min(axis=0).sum())
        self.medoid_indices_, self.labels_ = medoids, D[medoids].argmin(axis=0)
        self.labels_[medoids] = np.arange(k)
        self.inertia_ = float(D[medoids].min(axis=0).sum())
        self.cluster_centers_: Table = None if rows is D else rows.take(medoids, axis=0)
        self._known: Table = rows.copy() if self.metric == "gower" else None
        return self

    def predict(self, X: Table) -> ndarray:
        """Label rows by their nearest medoid.

        For "precomputed", each row of `X` holds its distances to the rows that were fitted.
        """
        check_is_fitted(self)
        rows, k = self._rows(X), len(self.medoid_indices_)
        named = X if isinstance(X, pd.DataFrame) else rows
        validate_data(self, named, reset=False, skip_check_array=True)
        if self.metric == "precomputed":
            return rows[:, self.medoid_indices_].argmin(axis=1)
        if self.metric == "gower":
            both = pd.concat([self.cluster_centers_, rows.set_axis(self._known.columns, axis=1)])
        else:
            both = np.vstack([self.cluster_centers_, rows])
        D = Points(both, self.metric, known=self._known).table(k)
        return D[:, k:].argmin(axis=0)

    def _rows(self, X: Table) -> Table:
        return as_frame(X) if self.metric == "gower" else as_matrix(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = tags.input_tags.string = self.metric == "gower"
        return tags
