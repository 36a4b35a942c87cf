"""Gower's distance: a weighted mean of one difference per column, each between 0 and 1."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from numpy import ndarray

from labkit.inputs import Table, as_matrix


def between(
    columns: ndarray, these: range, those: range, weights: ndarray, asymmetric: list[int]
) -> ndarray:
    """The distances from each of `these` rows to each of `those`, given the encoded `columns`."""
    totals, left_out = np.zeros((2, len(these), len(those)))
    for c, (column, weight) in enumerate(zip(columns, weights, strict=True)):
        a, b = column[these.start : these.stop, None], column[those.start : those.stop]
        differences = np.minimum(abs(a - b), 1)
        if c in asymmetric or np.isnan(column).any():
            skipped = ~(a + b > (0 if c in asymmetric else -np.inf))  # true too if either is NaN
            differences[skipped] = 0
            left_out += skipped * weight
        totals += differences * weight
    counted = np.where(np.equal.outer(these, those), 1, weights.cumsum()[-1] - left_out)
    if not counted.all():
        i, j = np.argwhere(counted == 0)[0]
        raise ValueError(
            f"The rows at positions {these[i]} and {those[j]} have no column to be compared on: "
            "each is missing in one of them, has weight 0, or is asymmetric and False in both. "
            "Drop or fill rows that are mostly missing."
        )
    return totals / counted


def as_frame(X: Table) -> pd.DataFrame:
    """Return `X` as a frame in which numbers held as Python objects have a numeric dtype."""
    shape = X.shape if isinstance(X, pd.DataFrame) else np.asarray(X, dtype=object).shape
    if len(shape) != 2 or 0 in shape:
        as_matrix(X)  # raises, and says what is wrong with the shape
    frame = pd.DataFrame(X)
    return frame.convert_dtypes() if np.dtype(object) in list(frame.dtypes) else frame


def encode(
    frame: pd.DataFrame, known: pd.DataFrame | None, asymmetric: Iterable[Hashable]
) -> tuple[ndarray, list[int]]:
    """Return `frame` as floats, and the positions of its `asymmetric` columns.

    Numbers and ordered levels run from 0 to 1, on the ranges of `known` or their own. Other
    categories are whole numbers, so that any two differ by 1 or more. A missing value is NaN.
    """
    columns = [column for _, column in frame.items()]
    models = columns if known is None else [column for _, column in known.items()]
    values, positions = np.column_stack(list(map(_encode_column, columns, models))), []
    for name in [asymmetric] if isinstance(asymmetric, str) else asymmetric:
        if name not in frame.columns:
            raise ValueError(f"asymmetric names {name!r}, which is not a column of X.")
        if not set(frame[name].dropna()) <= {0, 1}:
            raise ValueError(f"Column {name!r} must hold True and False to be asymmetric.")
        positions.append(frame.columns.get_loc(name))
        values[:, positions[-1]] = frame[name].astype("boolean").to_numpy(float, na_value=np.nan)
    return values, positions


def _encode_column(column: pd.Series, known: pd.Series) -> ndarray:
    if known.dtype.kind not in "biufmM" and not getattr(known.dtype, "ordered", False):
        codes = column.array.factorize()[0]
        return np.where(codes < 0, np.nan, codes)
    values = _as_numbers(column, known)
    scale = values if known is column else _as_numbers(known, known)
    low, high = np.fmin.reduce(scale), np.fmax.reduce(scale)
    return (values - low) / (high - low or 1.0)


def _as_numbers(column: pd.Series, known: pd.Series) -> ndarray:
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
