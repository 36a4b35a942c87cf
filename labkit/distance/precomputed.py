"""Distances that the user has computed: tell them from data, check them, change their shape."""

from numbers import Real

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from labkit.distance.metrics import check_metric, distances, require_distances, row_count
from labkit.inputs import Table, as_matrix


def given_distances(X: Table, metric: str) -> np.ndarray | None:
    """Return `X` as floats if it holds distances (condensed or square), and None if it is data."""
    if metric != "precomputed":
        check_metric(metric)
    if metric == "precomputed" or (len(_shape(X)) == 1 and not isinstance(X, pd.Series)):
        return checked_distances(X)
    refuse_distance_table(X)
    return None


def checked_distances(X: Table) -> np.ndarray:
    """Return condensed or square distances as floats. The result may be `X`: do not write."""
    if len(_shape(X)) == 1:
        return _checked_condensed(X)
    if not _is_distance_table(table := as_matrix(X)):
        raise ValueError(
            "With metric='precomputed', X must be a square, symmetric table of distances, none "
            "negative, with zeros on its diagonal."
        )
    return table if table.min() >= 0 else np.maximum(table, 0)  # 1 - r can round to just below 0


def refuse_distance_table(X: Table) -> None:
    """Stop a square table of distances from being clustered as if its columns were variables."""
    shape = _shape(X)
    square = len(shape) == 2 and shape[0] == shape[1] > 2
    if square and _is_distance_table(table := np.asarray(X)) and table.any():
        raise ValueError(
            "X looks like a table of distances (square, symmetric, zeros on the diagonal), not "
            "like data. Pass metric='precomputed'. If it really is data, pass labkit.distances(X)."
        )


def as_condensed(X: Table, metric: str, given: np.ndarray | None, copy: bool = False) -> np.ndarray:
    """Condensed distances: those `given`, or else computed from `X`. Write only to a `copy`."""
    if given is None:
        return distances(X, metric)
    if given.ndim == 1 and not copy:
        return given
    require_distances(given.size // given.ndim, row_count(given))
    return squareform(given, checks=False) if given.ndim == 2 else given.copy()


def as_square(given: np.ndarray) -> np.ndarray:
    """The `given` distances as an n by n table."""
    if given.ndim == 2:
        return given
    require_distances(row_count(given) ** 2, row_count(given))
    return squareform(given)


def _shape(X: Table) -> tuple[int, ...]:
    return X.shape if hasattr(X, "shape") else np.asarray(X, dtype=object).shape


def _is_distance_table(table: np.ndarray) -> bool:
    if table.dtype.kind not in "iuf" or len(table) != table.shape[1]:
        return False
    slack = 1e-7 * table.max()
    return (
        table.min() >= -slack
        and table.diagonal().max() <= slack
        and all(
            (abs(table[i : i + 64, i:] - table[i:, i : i + 64].T.astype(float)) <= slack).all()
            for i in range(0, len(table), 64)
        )
    )


def _checked_condensed(X: Table) -> np.ndarray:
    if len(X) and not isinstance(next(iter(X)), Real):
        as_matrix(X)  # raises: this is text, or rows of different lengths
    values = np.require(X, np.float64, ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])
    n = row_count(values)
    if n < 2 or n * (n - 1) // 2 != len(values):
        raise ValueError(
            f"X is a flat list of {len(values):,} values, which cannot be the distances between "
            "all pairs of rows. Reshape your data: for one variable use array.reshape(-1, 1)."
        )
    if not (values.min() >= 0 and values.max() < np.inf):
        first = np.argmin((values >= 0) & (values < np.inf))
        raise ValueError(
            f"A flat X is read as distances, but value {first} is {values[first]}: a distance is "
            "never negative, missing or infinite. For one variable use array.reshape(-1, 1)."
        )
    return values
