"""Distances between the rows of a table.

The kernels hold a table transposed, as `columns`. The inner loop then runs along many rows of one
column, and the processor handles several rows at once.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labkit import gower
from labkit.compute import in_threads, kernel, require_memory
from labkit.inputs import Table, as_matrix

METRICS = ("euclidean", "sqeuclidean", "manhattan", "maximum", "correlation", "gower")
EUCLIDEAN, SQEUCLIDEAN, MANHATTAN, MAXIMUM, CORRELATION, GOWER = range(len(METRICS))
CACHED_VALUES = 16_384  # so many floats stay in the processor's cache while they are reused


class Points(NamedTuple):
    """Rows made ready for one metric. Distances between them are in multiples of `unit`."""

    columns: np.ndarray
    metric: int
    unit: float = 1.0
    weights: np.ndarray = np.empty(0)  # these two are for Gower alone
    floors: np.ndarray = np.empty(0)


def distances(
    X: Table, metric: str = "euclidean", weights: Any = None, *, asymmetric: Iterable[Hashable] = ()
) -> np.ndarray:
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
    points = as_points(X, metric, weights, asymmetric)
    n = points.columns.shape[1]
    require_distances(n * (n - 1) // 2, n)
    return _measure(points, np.empty(n * (n - 1) // 2), n, condensed=True)


def distance_table(points: Points, n_rows: int) -> np.ndarray:
    """Return the distances from each of the first `n_rows` points to every point."""
    n = points.columns.shape[1]
    require_distances(n_rows * n, n)
    return _measure(points, np.empty(n_rows * n), n_rows, condensed=False).reshape(n_rows, n)


def require_distances(count: int, n: int) -> None:
    """Refuse to store `count` distances between `n` rows if they pass the memory limit."""
    require_memory(
        8 * count,
        f"Storing the distances between {n:,} rows",
        "Use a sample of the rows, such as X.sample(5000), or a method that stores none: KMeans, "
        "KMedians, or single, centroid or Ward linkage on the rows themselves.",
    )


def row_count(D: np.ndarray) -> int:
    """The number of rows that square or condensed distances describe."""
    return len(D) if D.ndim == 2 else math.isqrt(2 * len(D)) + 1


def metric_code(metric: str) -> int:
    """The number by which the kernels know a metric."""
    if metric not in METRICS:
        raise ValueError(f"There is no metric {metric!r}. Choose from {', '.join(METRICS)}.")
    return METRICS.index(metric)


def as_points(
    X: Table,
    metric: str,
    weights: Any = None,
    asymmetric: Iterable[Hashable] = (),
    known: Table = None,
) -> Points:
    """Check `X` and make it ready for the kernels. Gower takes its ranges from `known`, or `X`."""
    code = metric_code(metric)
    if code == GOWER:
        frame = gower.as_frame(X)
        columns = gower.encode(frame, known)
        floors = gower.mark_asymmetric(frame, columns, asymmetric)
        return Points(columns, code, 1.0, _as_weights(weights, X, len(columns)), floors)
    if list(asymmetric):
        raise ValueError("asymmetric columns need metric='gower'.")
    values = as_matrix(X)
    factors = _as_weights(weights, X, values.shape[1])
    if code == CORRELATION:
        return Points(_standardised_rows(values, factors, X).T.copy(), code)
    if weights is not None:
        values = without_offset(values) * (np.sqrt(factors) if code <= SQEUCLIDEAN else factors)
    largest = np.abs(values).max()
    if largest > (1e150 if code == SQEUCLIDEAN else 1e300):
        raise ValueError(f"X holds {largest:g}, too large for this metric. Rescale it with zscore.")
    unit = safe_unit(largest) if code == EUCLIDEAN else 1.0
    return Points(np.divide(values.T, unit, order="C"), code, unit)


def safe_unit(largest: float) -> float:
    """A power of two to divide by, so that squares neither overflow nor round to 0."""
    return 2.0 ** max(math.frexp(largest)[1] - 400, -1000)


def without_offset(values: np.ndarray) -> np.ndarray:
    """Shift each column until its range reaches 0, so that a large offset costs no digits."""
    return values - np.clip(0, values.min(axis=0), values.max(axis=0))


def _as_weights(weights: Any, X: Table, n_columns: int) -> np.ndarray:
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


def _standardised_rows(values: np.ndarray, weights: np.ndarray, X: Table) -> np.ndarray:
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


def row_blocks(n_rows: int, columns: np.ndarray) -> list[tuple[int, int]]:
    """Split rows into blocks of a few milliseconds' work, to share between threads."""
    step = max(32, 8_000_000 // (columns.size + 4 * columns.shape[1]))
    return [(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def _measure(points: Points, out: np.ndarray, n_rows: int, condensed: bool) -> np.ndarray:
    blocks = row_blocks(n_rows, points.columns)
    in_threads(lambda block: _fill(points, *block, condensed, out), blocks, "Distances")
    if points.metric == GOWER and len(out) and np.isnan(out.max()):
        n, first = points.columns.shape[1], out.argmax()
        starts = np.array([row_offset(i, n) if condensed else i * n for i in range(n_rows)])
        i = np.searchsorted(starts + n, first, side="right")
        raise ValueError(
            f"The rows at positions {i} and {first - starts[i]} have no column to be compared on: "
            "each is missing in one of them, has weight 0, or is asymmetric and False in both. "
            "Drop or fill rows that are mostly missing."
        )
    return out


@kernel
def row_offset(i: int, n: int) -> int:
    """The distance between rows i < j is at `row_offset(i, n) + j` in condensed order."""
    return i * (2 * n - i - 3) // 2 - 1


@kernel
def pair_position(i: int, j: int, n: int) -> int:
    """Where the distance between two different rows is in condensed order."""
    return row_offset(min(i, j), n) + max(i, j)


@kernel
def _fill(points: Points, first: int, last: int, condensed: bool, out: np.ndarray) -> None:
    columns, metric, unit, weights, floors = points
    n, width = columns.shape[1], max(256, CACHED_VALUES // len(columns))
    for tile in range(0, n, width):
        stop = min(tile + width, n)
        for i in range(first, min(last, stop - 1) if condensed else last):
            start = max(tile, i + 1) if condensed else tile
            offset = row_offset(i, n) if condensed else i * n
            part = out[offset + start : offset + stop]
            if metric == GOWER:
                gower.gower_from(columns, i, start, weights, floors, part)
            else:
                sums_from(columns, i, start, metric, part)
                sums_to_distances(part, metric, unit)


@kernel
def sums_from(columns: np.ndarray, row: int, start: int, metric: int, out: np.ndarray) -> None:
    """Fill `out` with the sums over columns between `row` and the rows from `start` on."""
    first, in_fours = np.uint64(start), len(columns) // 4 * 4  # unsigned indexes need no check
    out[:] = 0.0
    for c in range(0, in_fours, 4):  # four columns for each trip through `out`
        w, x, y, z = columns[c, row], columns[c + 1, row], columns[c + 2, row], columns[c + 3, row]
        for j in range(np.uint64(len(out))):
            total = _add(out[j], w - columns[c, first + j], metric)
            total = _add(total, x - columns[c + 1, first + j], metric)
            total = _add(total, y - columns[c + 2, first + j], metric)
            out[j] = _add(total, z - columns[c + 3, first + j], metric)
    for c in range(in_fours, len(columns)):
        x = columns[c, row]
        for j in range(np.uint64(len(out))):
            out[j] = _add(out[j], x - columns[c, first + j], metric)


@kernel
def _add(total: float, difference: float, metric: int) -> float:
    if metric == MANHATTAN:
        return total + abs(difference)
    if metric == MAXIMUM:
        return max(total, abs(difference))
    return total + difference * difference


@kernel
def sums_to_distances(sums: np.ndarray, metric: int, unit: float) -> None:
    """Turn the output of `sums_from` into distances, in place."""
    if metric == EUCLIDEAN:
        for j in range(len(sums)):
            sums[j] = math.sqrt(sums[j]) * unit
    elif metric == CORRELATION:
        for j in range(len(sums)):
            sums[j] = min(sums[j] / 2, 2.0)
