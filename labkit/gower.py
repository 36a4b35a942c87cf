"""Gower's distance: a weighted mean of one difference per column, each between 0 and 1."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from labkit.compute import kernel
from labkit.inputs import Table, as_matrix


def as_frame(X: Table) -> pd.DataFrame:
    """Return `X` as a frame in which numbers held as Python objects have a numeric dtype."""
    if np.ndim(X) != 2 or 0 in np.shape(X):
        as_matrix(X)  # raises, and says what is wrong with the shape
    frame = pd.DataFrame(X)
    return frame.convert_dtypes() if np.dtype(object) in list(frame.dtypes) else frame


def encode(frame: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Return one row of floats per column, on the ranges and categories found in `known`.

    Numbers and ordered levels run from 0 to 1. Other categories are whole numbers, so that any two
    differ by 1 or more. A missing value is NaN.
    """
    pairs = zip(frame.items(), known.items(), strict=True)
    return np.array([_encode_column(column, model) for (_, column), (_, model) in pairs])


def _encode_column(column: pd.Series, known: pd.Series) -> np.ndarray:
    if known.dtype.kind not in "biufmM" and not getattr(known.dtype, "ordered", False):
        codes = pd.Index(known.dropna().unique()).get_indexer(column)
        return np.where(column.isna(), np.nan, codes)
    values, scale = _as_numbers(column, known), _as_numbers(known, known)
    low, high = np.fmin.reduce(scale), np.fmax.reduce(scale)
    return (values - low) / (high - low or 1.0)


def _as_numbers(column: pd.Series, known: pd.Series) -> np.ndarray:
    if isinstance(known.dtype, pd.CategoricalDtype):
        levels = known.cat.categories.get_indexer(column)
        if len(strays := column[(levels < 0) & column.notna()]):
            raise ValueError(f"Column {column.name!r} has the unknown level {strays.iloc[0]!r}.")
        return np.where(levels < 0, np.nan, levels)
    if known.dtype.kind in "mM":
        column = (column - known.min()).dt.total_seconds()
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    if np.isinf(values).any():
        as_matrix(column.dropna().to_frame())  # raises, and names the column and the row
    return values


def mark_asymmetric(
    frame: pd.DataFrame, columns: np.ndarray, asymmetric: Iterable[Hashable]
) -> np.ndarray:
    """Recode the named columns as 0 and 1; return the sum two values must exceed to count."""
    floors = np.full(len(columns), -np.inf)
    for name in [asymmetric] if isinstance(asymmetric, str) else asymmetric:
        if name not in frame.columns:
            raise ValueError(f"asymmetric names {name!r}, which is not a column of X.")
        if not set(frame[name].dropna()) <= {0, 1}:
            raise ValueError(f"Column {name!r} must hold True and False to be asymmetric.")
        position = frame.columns.get_loc(name)
        columns[position] = frame[name].astype("boolean").to_numpy(np.float64, na_value=np.nan)
        floors[position] = 0.0
    return floors


@kernel
def gower_from(
    columns: np.ndarray,
    row: int,
    start: int,
    weights: np.ndarray,
    floors: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with the distances from `row` to the rows from `start` on."""
    total_weight = np.zeros(len(out))
    out[:] = 0.0
    for c in range(len(columns)):
        own, others, weight, floor = columns[c, row], columns[c, start:], weights[c], floors[c]
        for j in range(len(out)):
            counts = own + others[j] > floor  # False too when either is NaN
            out[j] += weight * min(abs(own - others[j]), 1.0) if counts else 0.0
            total_weight[j] += weight if counts else 0.0
    for j in range(len(out)):
        out[j] /= total_weight[j]
    if start <= row < start + len(out):
        out[row - start] = 0.0
