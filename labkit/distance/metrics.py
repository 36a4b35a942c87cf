"""Distances between the rows of a table, as in chapter 2."""

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from labkit.compute import require_memory, tracked
from labkit.distance import gower
from labkit.distance.euclidean import Ruler
from labkit.inputs import Table, as_matrix
from labkit.primitives import fastest, sums_between

METRICS = ("euclidean", "sqeuclidean", "manhattan", "maximum", "correlation", "gower")


def distances(
    X: Table, metric: str = "euclidean", weights: Any = None, *, asymmetric: Iterable[Hashable] = ()
) -> ndarray:
    """Return the distance between every two rows, in the order (0, 1), (0, 2), ..., (1, 2), ...

    Parameters
    ----------
    X : DataFrame or array
    metric : {"euclidean", "sqeuclidean", "manhattan", "maximum", "correlation", "gower"}
        "correlation" is 1 minus the correlation of the two rows. "gower" alone takes mixed columns
        and missing values. Numbers, dates and the levels of an ordered category differ by a share
        of the column's range; text, other categories and bools differ by 0 or 1. A column is left
        out of a pair's mean when either value is missing.
    weights : sequence, dict or Series, optional
        One per column, or by column name with 1 for those not named. A weight multiplies the
        column's term: its squared difference for the two Euclidean metrics, its share of the means
        and sums for "correlation", and otherwise its absolute difference.
    asymmetric : column names, optional
        For "gower": bool columns in which two False values are no sign of likeness, so the column
        is left out for that pair. (R's `daisy` does this to every logical column by default.)

    Returns
    -------
    ndarray of n (n - 1) / 2 floats
        `scipy.spatial.distance.squareform` turns it into an n by n table.
    """
    points = Points(X, metric, weights, asymmetric)
    n = len(points)
    require_distances(n * (n - 1) // 2, n)
    D, offsets = np.empty(n * (n - 1) // 2), row_offsets(n).tolist()
    for first in tracked(range(0, n, 64), "Distances"):
        for i, line in enumerate(points.between(first, min(first + 64, n), first, n), first):
            D[offsets[i] + i + 1 : offsets[i] + n] = line[i - first + 1 :]
    return D


class Points:
    """The rows of `X`, checked and made ready for a metric. Gower's ranges are those of `known`."""

    def __init__(
        self,
        X: Table,
        metric: str,
        weights: Any = None,
        asymmetric: Iterable[Hashable] = (),
        known: Table = None,
    ) -> None:
        self.metric, self.unit = check_metric(metric), 1.0
        self.summing = {"manhattan": "cityblock", "maximum": "chebyshev"}.get(metric, "sqeuclidean")
        if metric == "gower":
            frame = gower.as_frame(X)
            self.values, self.asymmetric = gower.encode(frame, known, asymmetric)
            self.weights = _as_weights(weights, X, frame.shape[1])
            return
        if list(asymmetric):
            raise ValueError("asymmetric columns need metric='gower'.")
        values = as_matrix(X)
        factors = _as_weights(weights, X, values.shape[1])
        if metric == "correlation":
            values = _standardised_rows(values, factors, X)
        elif weights is not None:
            values = without_offset(values) * factors ** (0.5 if "euclidean" in metric else 1)
        largest = np.abs(values).max()
        if largest > (1e150 if metric == "sqeuclidean" else 1e300):
            raise ValueError(
                f"X holds {largest:g}, too large for this metric. Rescale it with zscore."
            )
        if metric == "euclidean" and (largest > 1e100 or np.ptp(values, axis=0).max() < 1e-20):
            self.unit = safe_unit(largest)
        self.values = values / self.unit

    def __len__(self) -> int:
        return len(self.values)

    def between(self, first: int, last: int, start: int, stop: int) -> ndarray:
        """The distances from each of rows first:last to each of rows start:stop."""
        n, width = self.values.shape
        if self.metric == "gower":
            return gower.between(
                self._columns, range(first, last), range(start, stop), self.weights, self.asymmetric
            )
        if self.summing == "sqeuclidean" and n > 1000:
            return self.from_sums(self._ruler.squares(self.values[first:last], slice(start, stop)))
        measure = fastest(sums_between, work=n * n * width / 2)
        return self.from_sums(measure(self._columns, first, last, start, stop, self.summing))

    def from_sums(self, sums: ndarray) -> ndarray:
        """Turn sums over the columns of `values` into distances, in place."""
        if self.metric == "euclidean":
            np.sqrt(sums, out=sums)
            if self.unit != 1:
                sums *= self.unit
        elif self.metric == "correlation":
            np.minimum(sums / 2, 2, out=sums)
        return sums

    def table(self, n_rows: int) -> ndarray:
        """The distances from each of the first `n_rows` rows to every row."""
        n = len(self)
        require_distances(n_rows * n, n)
        D = np.empty((n_rows, n))
        for first in tracked(range(0, n_rows, 64), "Distances"):
            D[first : first + 64] = self.between(first, min(first + 64, n_rows), 0, n)
        return D

    @cached_property
    def _ruler(self) -> Ruler:
        return Ruler(self.values)

    @cached_property
    def _columns(self) -> ndarray:
        return self.values.T.copy()


def require_distances(count: int, n: int) -> None:
    """Refuse to store `count` distances between `n` rows if they pass the memory limit."""
    require_memory(
        8 * count,
        f"Storing the distances between {n:,} rows",
        "Use a sample of the rows, such as X.sample(5000), or a method that stores none: KMeans, "
        "KMedians, or single, centroid or Ward linkage on the rows themselves.",
    )


def row_count(D: ndarray) -> int:
    """The number of rows that square or condensed distances describe."""
    return len(D) if D.ndim == 2 else math.isqrt(2 * len(D)) + 1


def row_offsets(n: int) -> ndarray:
    """The distance between rows i < j is at `row_offsets(n)[i] + j` in condensed order."""
    i = np.arange(n)
    return i * (2 * n - i - 3) // 2 - 1


def check_metric(metric: str) -> str:
    """Return `metric` if it is one that labkit knows."""
    if metric not in METRICS:
        raise ValueError(f"There is no metric {metric!r}. Choose from {', '.join(METRICS)}.")
    return metric


def safe_unit(largest: float) -> float:
    """A power of two to divide by, so that squares neither overflow nor round to 0."""
    return 2.0 ** max(math.frexp(largest)[1] - 400, -1000)


def without_offset(values: ndarray) -> ndarray:
    """Shift each column until its range reaches 0, so that a large offset costs no digits."""
    return values - np.clip(0, values.min(axis=0), values.max(axis=0))


def _as_weights(weights: Any, X: Table, n_columns: int) -> ndarray:
    if weights is None:
        return np.ones(n_columns)
    named = isinstance(X, pd.DataFrame)
    if isinstance(weights, Mapping) or (named and isinstance(weights, pd.Series)):
        names, by_name = X.columns if named else range(n_columns), dict(weights)
        if strays := [name for name in by_name if name not in names]:
            raise ValueError(f"weights names {strays[0]!r}, which is not a column of X.")
        weights = [by_name.get(name, 1.0) for name in names]
    factors = np.array(weights, dtype=np.float64)
    if factors.shape != (n_columns,):
        raise ValueError(f"There are {factors.size} weights for {n_columns} columns.")
    if not (factors.min() >= 0 and 0 < factors.max() < np.inf):
        raise ValueError(f"Weights must be finite, 0 or more and not all 0, but are {factors}.")
    return factors


def _standardised_rows(values: ndarray, weights: ndarray, X: Table) -> ndarray:
    """Rows of mean 0 and length 1: half their squared distance is 1 minus their correlation."""
    values, weights = values[:, weights > 0], weights[weights > 0]
    spread = np.ptp(values, axis=1, keepdims=True)
    if not spread.all():
        row = X.index[spread.argmin()] if isinstance(X, pd.DataFrame) else spread.argmin()
        raise ValueError(
            f"Row {row} has the same value in every column, so its correlation with other rows is "
            "undefined. Drop it, or use another metric."
        )
    values = (values - values[:, :1]) / spread
    values = (values - np.average(values, 1, weights, keepdims=True)) * np.sqrt(weights)
    return values / np.linalg.norm(values, axis=1, keepdims=True)
