"""K-medoids by Kaufman and Rousseeuw's PAM: build a set of medoids greedily, then swap."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from labkit.compute import kernel, progress
from labkit.dissimilarity import (
    as_points,
    distance_table,
    given_distances,
    require_distances,
    row_count,
)
from labkit.gower import as_frame
from labkit.inputs import Table, as_matrix, check_count

ROUNDING = 1e-11  # savings closer than this share of the cost may be equal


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
            rows = D = _square(given_distances(X, self.metric))
        else:
            rows = self._rows(X)
            given_distances(rows, self.metric)
            D = distance_table(as_points(rows, self.metric), len(rows))
        validate_data(self, X if isinstance(X, pd.DataFrame) else rows, skip_check_array=True)
        starts = [_build(D, k)]
        if n_init > 1:
            seed = self.random_state
            rng = np.random.default_rng(np.random.randint(2**31) if seed is None else seed)
            starts += [rng.choice(len(D), k, replace=False) for _ in range(n_init - 1)]
        results = [_swap(D, start) for start in starts]
        medoids = min(results, key=lambda found: D[found].min(axis=0).sum())
        self.medoid_indices_, self.labels_ = medoids, D[medoids].argmin(axis=0)
        self.labels_[medoids] = np.arange(k)
        self.inertia_ = float(D[medoids].min(axis=0).sum())
        self.cluster_centers_ = None if rows is D else rows.take(medoids, axis=0)
        self._known = rows.copy() if self.metric == "gower" else None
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


def _square(given: Any) -> np.ndarray:
    if given.ndim == 2:
        return given
    require_distances(row_count(given) ** 2, row_count(given))
    return squareform(given)


def _build(D: np.ndarray, k: int) -> np.ndarray:
    """Add, k times, the row that lowers the cost most."""
    n, medoids = len(D), []
    totals = D.sum(axis=1)
    tied = np.flatnonzero(totals <= totals.min() * (1 + ROUNDING))
    gap, saving = np.zeros(n), np.zeros(n)
    far = np.full(n, 1.1 * D.max() + 1)
    with progress("Choosing medoids", k) as advance:
        while len(medoids) < k:
            if medoids and not gap.any():
                raise ValueError(
                    f"n_clusters={k} is more than the {len(medoids):,} distinct row(s) of X "
                    f"(n_samples={n}). Ask for at most {len(medoids):,}."
                )
            before = gap if medoids else far
            if medoids:
                saving[medoids] = -np.inf
                tied = np.flatnonzero(saving >= saving.max() - ROUNDING * totals.min())
            best = max(tied, key=lambda row: (_saving(before, np.minimum(before, D[row])), row))
            closer = np.minimum(before, D[best])
            _update_savings(D, gap, closer, saving)
            gap = closer
            medoids.append(best)
            advance(1)
    return np.array(medoids)


def _saving(before: np.ndarray, after: np.ndarray) -> float:
    """Add up in row order, as R does, so that even rounding breaks a tie the same way."""
    return (before - after).cumsum()[-1]


@kernel
def _update_savings(D: np.ndarray, old: np.ndarray, new: np.ndarray, saving: np.ndarray) -> None:
    for i in range(len(D)):
        was, now = old[i], new[i]
        if was != now:
            for j in range(len(D)):
                saving[j] += max(now - D[i, j], 0.0) - max(was - D[i, j], 0.0)


def _swap(D: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    """Make the best exchange of a medoid for another row, until none lowers the cost."""
    n, k = len(D), len(medoids)
    if k == 1:
        return _build(D, 1)
    saving, loss = np.zeros(n), np.zeros((k, n))
    state = np.zeros(n, np.int64), np.zeros(n), np.zeros(n)
    owner, first, second = state
    with progress("Swapping medoids", 0) as advance:
        while True:
            _update_tables(D, medoids, *state, saving, loss)
            net, slack = saving - loss, ROUNDING * first.sum()
            net[:, medoids] = -np.inf
            if net.max() <= slack:
                return np.sort(medoids)

            def merit(pair: tuple[int, int]) -> tuple[float, int, int]:
                slot, row = pair
                after = np.minimum(np.where(owner == slot, second, first), D[row])
                return _saving(first, after), -row, -medoids[slot]

            slot, row = max(np.argwhere(net >= net.max() - slack), key=merit)
            if merit((slot, row))[0] <= slack:
                return np.sort(medoids)
            medoids[slot] = row
            advance(1)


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
    """Swapping medoid m for row j saves `saving[j] - loss[m, j]`."""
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
