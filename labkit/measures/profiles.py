"""What the clusters are like, variable by variable."""

import numpy as np
import pandas as pd

from labkit.inputs import Labels, Table, as_labels, as_matrix


def profile(frame: Table, labels: Labels, units: str = "original") -> pd.DataFrame:
    """Each cluster's size, `n`, and its mean of every numeric column.

    Text, category and date columns are left out. A true-or-false column gives the share that is
    true. Missing values are skipped column by column, and `n` counts every row. The mean of a
    column that is itself called "n" is headed "mean n".

    Parameters
    ----------
    frame : DataFrame or array
        Usually the table before scaling. It may hold columns that were not clustered on.
    labels : Series, array or list
    units : {"original", "difference", "ratio", "z"}
        The means as they are, less the overall mean, divided by it, or as standard deviations
        above it. A ratio to an overall mean of 0 is NaN; the z of a constant column is 0.
    """
    if units not in ("original", "difference", "ratio", "z"):
        raise ValueError(f"units must be 'original', 'difference', 'ratio' or 'z', not {units!r}.")
    numbers = numeric_columns(frame)
    codes, names = as_labels(labels, frame)
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    if np.isinf(values).any():
        as_matrix(numbers.astype(float).fillna(0))  # raises, naming the column and the row
    with np.errstate(invalid="ignore", divide="ignore"):
        means = [_column_means(column, codes, len(names), units) for column in values.T]
    headings = ["mean n" if name == "n" else name for name in numbers.columns]
    table = pd.DataFrame(np.transpose(means), index=names.rename("cluster"), columns=headings)
    table.insert(0, "n", np.bincount(codes))
    return table


def numeric_columns(frame: Table) -> pd.DataFrame:
    """The columns of `frame` that have a mean, missing values and all."""
    table = pd.DataFrame(frame).infer_objects()
    numbers = table.loc[:, [dtype.kind in "biuf" for dtype in table.dtypes]]
    if numbers.empty:
        raise ValueError(
            f"The table has no numbers in it ({len(table):,} rows, columns {list(table)[:5]}). "
            "Convert columns that should be numbers with pd.to_numeric."
        )
    return numbers


def _column_means(column: np.ndarray, codes: np.ndarray, k: int, units: str) -> np.ndarray:
    known = ~np.isnan(column)
    if not known.any():
        return np.full(k, np.nan)
    if not known.all():
        column, codes = column[known], codes[known]
    origin = column[0]  # measuring from one value keeps the digits of data far from 0
    offsets = column - origin
    means = np.bincount(codes, offsets, k) / np.bincount(codes, minlength=k)
    if units == "original":
        return origin + means
    overall, unit = offsets.mean(), np.abs(offsets).max()
    if units == "ratio":
        is_zero = abs(origin + overall) <= 1e-13 * unit  # a z-score's mean is 0 up to rounding
        return (origin + means) / (np.nan if is_zero else origin + overall)
    if units == "z" and unit > 0:
        return (means - overall) / (unit * (offsets / unit).std(ddof=1))
    return means - overall
