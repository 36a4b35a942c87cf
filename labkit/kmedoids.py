"""K-medoids by Kaufman and Rousseeuw's PAM: build a set of medoids greedily, then swap."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from labkit.compute import kernel, progress
from labkit.dissimilarity import as_points, distance_table
from labkit.gower import as_frame
from labkit.inputs import Table, as_generator, as_matrix, check_count
from labkit.precomputed import as_square, checked_distances, refuse_distance_table

DRIFT = 1e-11  # running totals closer than this share of the cost are added up afresh
LEAST_SAVING = 16 * np.finfo(float).eps  # as a share of the cost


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
            D = distance_table(as_points(rows, self.metric), len(rows))
        validate_data(self, X if isinstance(X, pd.DataFrame) else rows, skip_check_array=True)
        starts = [_build(D, k)]
        if n_init > 1 and k > 1:
            rng = as_generator(self.random_state)
            starts += [rng.choice(len(D), k, replace=False) for _ in range(n_init - 1)]
        results = [_swap(D, start) for start in starts] if k > 1 else starts
        medoids = min(results, key=lambda found: D[found].min(axis=0).sum())
        self.medoid_indices_, self.labels_ = medoids, D[medoids].argmin(axis=0)
        self.labels_[medoids] = np.arange(k)
        self.inertia_ = float(D[medoids].min(axis=0).sum())
        self.cluster_centers_: Table = None if rows is D else rows.take(medoids, axis=0)
        self._known: Table = rows.copy() if self.metric == "gower" else None
        return self

    def predict(self, X: Table) -> np.ndarray:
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
        D = distance_table(as_points(both, self.metric, known=self._known), k)
        return D[:, k:].argmin(axis=0)

    def _rows(self, X: Table) -> Table:
        return as_frame(X) if self.metric == "gower" else as_matrix(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = tags.input_tags.string = self.metric == "gower"
        return tags


def _build(D: np.ndarray, k: int) -> np.ndarray:
    """Add, k times, the row that lowers the cost most."""
    n, medoids = len(D), np.empty(min(k, len(D)), np.int64)
    saving = -D.sum(axis=1)
    slack, gap = -DRIFT * saving.max(), np.full(n, 1.1 * D.max() + 1)  # R's start: beyond any row
    with progress("Choosing medoids", k) as advance:
        for count in range(k):
            if count == n or not gap.any():
                raise ValueError(
                    f"n_clusters={k} is more than the {count:,} distinct row(s) of X "
                    f"(n_samples={n}). Ask for at most {count:,}."
                )
            close = np.flatnonzero(saving >= saving.max() - slack)[::-1]
            best = medoids[count] = max(close, key=lambda row: _saving(gap, gap, D[row]))
            closer = np.minimum(gap, D[best])
            if count == 0:
                gap, saving = np.zeros(n), np.zeros(n)
            if count < k - 1:
                _update_savings(D, gap, closer, saving)
            gap, saving[best] = closer, -np.inf
            advance(1)
    return medoids


@kernel
def _saving(before: np.ndarray, without: np.ndarray, offered: np.ndarray) -> float:
    """The fall in cost, added up in R's order so that even rounding breaks a tie the same way."""
    total = 0.0
    for i in range(len(before)):
        total += before[i] - min(without[i], offered[i])
    return total


@kernel
def _update_savings(D: np.ndarray, old: np.ndarray, new: np.ndarray, saving: np.ndarray) -> None:
    """Keep `saving[j]`, the gain from adding row j, right as gaps go from `old` to `new`."""
    for i in range(len(D)):
        was, now = old[i], new[i]
        if was != now:
            for j in range(len(D)):
                saving[j] += max(now - D[i, j], 0.0) - max(was - D[i, j], 0.0)


def _swap(D: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    """Make the best exchange of a medoid for another row, until none lowers the cost."""
    n, k = len(D), len(medoids)
    saving, loss = np.zeros(n), np.zeros((k, n))
    owner, first, second = np.zeros(n, np.int64), np.zeros(n), np.zeros(n)

    def merit(swap: tuple[int, int]) -> tuple[float, int, int]:
        slot, row = swap
        return _saving(first, np.where(owner == slot, second, first), D[row]), -row, -medoids[slot]

    with progress("Swapping medoids", 0) as advance:
        while k < n:
            _update_tables(D, medoids, owner, first, second, saving, loss)
            net, cost = saving - loss, first.sum()
            net[:, medoids] = -np.inf
            close = np.flatnonzero(net >= net.max() - DRIFT * cost)
            slot, row = max((divmod(int(position), n) for position in close), key=merit)
            if merit((slot, row))[0] <= LEAST_SAVING * cost:
                break
            medoids[slot] = row
            advance(1)
    return np.sort(medoids)


@kernel
def _update_tables(
    D: np.ndarray,
    medoids: np.ndarray,
    owner: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    saving: np.ndarray,
    loss: np.ndarray,
) -> None:
    """Keep it true that swapping medoid m for row j saves `saving[j] - loss[m, j]`.

    Only a row whose nearest or second nearest medoid has changed is counted again.
    """
    for i in range(len(D)):
        slot, near, far = 0, np.inf, np.inf
        for m in range(len(medoids)):
            distance = D[medoids[m], i]
            if distance < near:
                slot, near, far = m, distance, near
            elif distance < far:
                far = distance
        if slot != owner[i] or near != first[i] or far != second[i]:
            _count_row(D[i], first[i], second[i], -1.0, saving, loss[owner[i]])
            _count_row(D[i], near, far, 1.0, saving, loss[slot])
            owner[i], first[i], second[i] = slot, near, far


@kernel
def _count_row(
    row: np.ndarray, near: float, far: float, sign: float, saving: np.ndarray, loss: np.ndarray
) -> None:
    for j in range(len(row) if far > 0 else 0):
        saving[j] += sign * max(near - row[j], 0.0)
        loss[j] += sign * max(min(row[j], far) - near, 0.0)
