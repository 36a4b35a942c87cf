"""What the clusters are like, variable by variable."""

import numpy as np
import pandas as pd

from labkit.inputs import Labels, Table, as_labels, as_matrix

MISSING = r"\W*|#?n[./]?a\.?|nan|null|none|missing|unknown"  # how people write "no value"


def profile(frame: Table, labels: Labels, units: str = "original") -> pd.DataFrame:
    """Each cluster's size, `n`, and its mean of every numeric column.

    Text, category and date columns are left out. A true-or-false column gives the share that is
    true. Missing values, also when written as "?" or "n/a", are skipped column by column, and `n`
    counts every row. Any other text among a column's numbers is refused. The mean of a column that
    is itself called "n" is headed "mean n".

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
    rows = numbers.astype(np.float64).reset_index(drop=True)
    if np.isinf(rows.to_numpy()).any():
        as_matrix(rows.fillna(0).set_axis(numbers.index))  # names the first infinite value
    origins = rows.bfill().iloc[0] if rows.iloc[0].hasnans else rows.iloc[0]
    rows -= origins.to_numpy()  # measuring from a value keeps the digits of data far from 0
    offsets = rows.groupby(codes).mean().to_numpy()
    means = _in_units(rows, origins.to_numpy(), offsets, units)
    headings = numbers.columns
    if "n" in headings:
        headings = pd.Index(["mean n" if name == "n" else name for name in headings])
    table = pd.DataFrame(means, index=names.rename("cluster"), columns=headings, copy=False)
    table.insert(0, "n", np.bincount(codes))
    return table


def numeric_columns(frame: Table) -> pd.DataFrame:
    """The columns of `frame` that have a mean, missing values and all."""
    table = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame)
    numbers = table
    if not all(dtype.kind in "biuf" for dtype in table.dtypes.to_numpy()):
        plain = table.infer_objects().reset_index(drop=True)
        converted = pd.concat([_as_numbers(column) for _, column in plain.items()], axis=1)
        table = converted.set_axis(table.index).set_axis(table.columns, axis=1)
        numbers = table.loc[:, [dtype.kind in "biuf" for dtype in table.dtypes]]
    if numbers.empty:
        raise ValueError(
            f"The table has no numbers in it ({len(table):,} rows, columns {list(table)[:5]}). "
            "Convert columns that should be numbers with pd.to_numeric."
        )
    return numbers


def _as_numbers(column: pd.Series) -> pd.Series:
    """The numbers in a column that a blank or a "?" has turned into text. Other columns stay."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    texts = column.dropna().astype(str).str.strip()
    texts = texts[~texts.str.fullmatch(MISSING, case=False)]
    numbers = pd.to_numeric(texts.str.lower().replace({"true": "1", "false": "0"}), errors="coerce")
    strays = texts[numbers.isna()]
    words, codes = strays.str.contains("[A-Za-z]"), texts.str.fullmatch(r"0\d+")
    if len(strays) == len(texts) or 2 * words.sum() > len(texts) or codes.any():
        return column
    if len(strays):
        raise ValueError(
            f"Column {column.name!r} holds numbers, but also {strays.iloc[0]!r}. Correct that, or "
            "make it a missing value with pd.to_numeric(column, errors='coerce'). If the column "
            "is not meant as numbers, drop it or use .astype('category')."
        )
    return numbers.astype(float).reindex(column.index)


def _in_units(rows: pd.DataFrame, origins: np.ndarray, means: np.ndarray, units: str) -> np.ndarray:
    """Compare the clusters' `means` with that of all `rows`, both measured from `origins`."""
    if units == "original":
        return origins + means
    overall, reach = rows.mean().to_numpy(), rows.abs().max().to_numpy()
    if units == "ratio":
        is_zero = np.abs(origins + overall) <= 1e-13 * reach  # as for z-scores, up to rounding
        return (origins + means) / np.where(is_zero, np.nan, origins + overall)
    if units == "z":
        return (means - overall) / np.where(reach > 0, reach * (rows / reach).std(), 1)
    return means - overall
