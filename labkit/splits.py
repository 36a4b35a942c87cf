"""Grouping by hand: cut each chosen variable in two."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from labkit.inputs import Table, as_frame, as_matrix


def median_splits(
    X: Table,
    columns: Sequence[Hashable] | None = None,
    at: Mapping[Hashable, float] | None = None,
) -> pd.Series:
    """Name each row's group with one digit per column: 0 below the median, 1 at or above it.

    If most rows share a column's lowest value, none is below the median. Those rows then get the 0.

    Parameters
    ----------
    X : DataFrame or array
    columns : list, optional
        The columns to split, in the order of the digits. All of them by default.
    at : dict, optional
        Values to split at instead of the median, by column.

    Returns
    -------
    Series of str
        With two columns, "10" is high on the first and low on the second.
    """
    table = as_frame(X) if columns is None else pick_columns(as_frame(X), columns)
    values = as_matrix(table)
    second_lowest = np.where(values > values.min(axis=0), values, np.inf).min(axis=0)
    medians = np.median(values, axis=0)
    splits = np.where(medians > values.min(axis=0), medians, second_lowest)
    for name, value in dict({} if at is None else at).items():
        pick_columns(table, [name])
        if not pd.api.types.is_number(value) or np.isnan(value):
            raise ValueError(f"The split for {name!r} must be a number, not {value!r}.")
        splits[table.columns.get_loc(name)] = value
    for name in table.columns[np.isinf(second_lowest)]:
        if at is None or name not in at:
            raise ValueError(f"Column {name!r} has only one value, so it cannot be split.")
    digits = np.where(values >= splits, "1", "0")
    return pd.Series(digits.view(f"U{len(splits)}").ravel(), index=table.index, name="group")


def pick_columns(table: pd.DataFrame, columns: Sequence[Hashable]) -> pd.DataFrame:
    """`table[columns]`, with an error that lists the choices when a name is wrong."""
    names = [columns] if isinstance(columns, str) else list(columns)
    for name in names:
        if name not in table.columns:
            raise ValueError(f"There is no column {name!r}. Choose from {list(table.columns)}.")
    return table[names]
