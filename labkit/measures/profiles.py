"""What the clusters are like, variable by variable."""

import numpy as np
import pandas as pd

from labkit.compute import kernel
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
    columns = np.require(numbers.to_numpy(np.float64, na_value=np.nan).T, None, ["C", "W"])
    sizes = np.bincount(codes)
    origins, offsets = _mean_offsets(columns, codes, sizes)
    if not np.isfinite(offsets).all():
        as_matrix(numbers.astype(float).fillna(0))  # names the first infinite value, if any
    if units == "original":
        means = origins + offsets
    else:
        means = _against_overall(pd.DataFrame(columns.T - origins), origins, offsets, units)
    headings = numbers.columns
    if "n" in headings:
        headings = pd.Index(["mean n" if name == "n" else name for name in headings])
    table = pd.DataFrame(means, index=names.rename("cluster"), columns=headings, copy=False)
    table.insert(0, "n", sizes)
    return table


def numeric_columns(frame: Table) -> pd.DataFrame:
    """The columns of `frame` that have a mean, missing values and all."""
    table = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame)
    numbers = table
    if not all(dtype.kind in "biuf" for dtype in table.dtypes.to_numpy()):
        table = table.infer_objects()
        numbers = table.loc[:, [dtype.kind in "biuf" for dtype in table.dtypes]]
    if numbers.empty:
        raise ValueError(
            f"The table has no numbers in it ({len(table):,} rows, columns {list(table)[:5]}). "
            "Convert columns that should be numbers with pd.to_numeric."
        )
    return numbers


@kernel
def _mean_offsets(
    columns: np.ndarray, codes: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A known value from each column, and how far above it each cluster's mean lies.

    Measuring from a value keeps the digits of data that lie far from 0.
    """
    origins, offsets = np.empty(len(columns)), np.empty((len(sizes), len(columns)))
    for f in range(len(columns)):
        column, first = columns[f], 0
        while first < len(column) - 1 and np.isnan(column[first]):
            first += 1
        origin, totals, missing = column[first], np.zeros(len(sizes)), np.zeros(len(sizes))
        for i in range(len(column)):
            if np.isnan(column[i]):
                missing[codes[i]] += 1
            else:
                totals[codes[i]] += column[i] - origin
        origins[f] = origin
        for k in range(len(sizes)):
            offsets[k, f] = totals[k] / (sizes[k] - missing[k])
    return origins, offsets


def _against_overall(
    rows: pd.DataFrame, origins: np.ndarray, means: np.ndarray, units: str
) -> np.ndarray:
    """Compare the clusters' `means` with that of all `rows`, both measured from `origins`."""
    overall, reach = rows.mean().to_numpy(), rows.abs().max().to_numpy()
    if units == "ratio":
        is_zero = np.abs(origins + overall) <= 1e-13 * reach  # as for z-scores, up to rounding
        return (origins + means) / np.where(is_zero, np.nan, origins + overall)
    if units == "z":
        return (means - overall) / np.where(reach > 0, reach * (rows / reach).std(), 1)
    return means - overall
