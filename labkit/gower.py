"""Gower's distance: a weighted mean of one difference per column, each between 0 and 1."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from labkit.compute import kernel
from labkit.inputs import Table, as_matrix


def as_frame(X: Table) -> pd.DataFrame:
    """Return `X` as a frame in which numbers held as Python objects have a numeric dtype."""
    shape = X.shape if isinstance(X, pd.DataFrame) else np.asarray(X, dtype=object).shape
    if len(shape) != 2 or 0 in shape:
        as_matrix(X)  # raises, and says what is wrong with the shape
    frame = pd.DataFrame(X)
    return frame.convert_dtypes() if np.dtype(object) in list(frame.dtypes) else frame


def encode(frame: pd.DataFrame, known: pd.DataFrame | None) -> np.ndarray:
    """Return one row of floats per column, on the kinds and ranges of `known` or its own.

    Numbers and ordered levels run from 0 to 1. Other categories are whole numbers, so that any two
    differ by 1 or more. A missing value is NaN.
    """
    columns = [column for _, column in frame.items()]
    models = columns if known is None else [column for _, column in known.items()]
    return np.array(list(map(_encode_column, columns, models)))


def _encode_column(column: pd.Series, known: pd.Series) -> np.ndarray:
    if known.dtype.kind not in "biufmM" and not getattr(known.dtype, "ordered", False):
        codes = column.array.factorize()[0]
        return np.where(codes < 0, np.nan, codes)
    values = _as_numbers(column, known)
    scale = values if known is column else _as_numbers(known, known)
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
    first, total_weight = np.uint64(start), np.zeros(len(out))
    out[:] = 0.0
    for c in range(len(columns)):
        own, weight, floor = columns[c, row], weights[c], floors[c]
        for j in range(np.uint64(len(out))):
            other = columns[c, first + j]
            share = weight if own + other > floor else 0.0  # 0 too when either is NaN
            difference = abs(own - other)
            out[j] += share * (difference if difference < 1 else 1.0)
            total_weight[j] += share
    for j in range(len(out)):
        out[j] /= total_weight[j]
    if start <= row < start + len(out):
        out[row - start] = 0.0
