"""Turn what users pass into clean arrays, or say what is wrong in words they can act on."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

Table = Any
"""Rows by columns: a DataFrame, an array or a list of lists."""

Labels = Any
"""One cluster name per row: a Series, an array or a list."""


def as_matrix(X: Table) -> np.ndarray:
    """Return `X` as finite floats, rows by columns. The result may be `X` itself: do not write."""
    if sparse.issparse(X):
        raise TypeError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    if isinstance(X, pd.DataFrame):
        names, values = list(X.columns), _frame_values(X)
    else:
        values = _array_values(X)
        names = list(range(values.shape[1]))
    for count, what in zip(values.shape, ("sample(s)", "feature(s)"), strict=True):
        if count == 0:
            raise ValueError(
                f"X is empty: 0 {what} (shape={values.shape}) while a minimum of 1 is required."
            )
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        where = f"Column {names[column]!r} has"
        first = f"first in row {X.index[row] if isinstance(X, pd.DataFrame) else row}"
        if np.isnan(values[row, column]):
            raise ValueError(
                f"{where} missing values (NaN), {first}. "
                "Drop those rows with .dropna() or fill them with .fillna()."
            )
        raise ValueError(
            f"{where} infinite values (inf), {first}. Look for a division by 0 or a log of 0."
        )
    return np.require(values, np.float64, ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE", "ENSUREARRAY"])


def as_frame(X: Table) -> pd.DataFrame:
    """`X` with column names: an array's are its column numbers."""
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(as_matrix(X))


def _frame_values(frame: pd.DataFrame) -> np.ndarray:
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "biuf":
            continue
        column = frame.iloc[:, position].dropna()
        strays = [value for value in column if not isinstance(value, int | float | np.number)]
        if strays or dtype != np.dtype(object):
            example = f", such as {(strays or list(column))[0]!r}" if len(column) else ""
            raise ValueError(
                f"Column {column.name!r} holds {dtype} values{example}, not numbers. Leave it out "
                "with .select_dtypes('number'), or convert it with pd.to_numeric if it should be "
                "numbers."
            )
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def _array_values(X: Table) -> np.ndarray:
    try:
        values = np.asarray(X)
    except ValueError:
        raise ValueError("The rows of X have different lengths.") from None
    if values.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but its shape is {values.shape}. Reshape your "
            "data: for one variable use frame[['name']] or array.reshape(-1, 1)."
        )
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")
    if values.dtype.kind in "mM":
        return _frame_values(pd.DataFrame(values))
    if np.ma.is_masked(X):
        values = np.where(X.mask, np.nan, values)
    if values.dtype.kind == "O":
        values = np.where(pd.isna(values), np.nan, values)
    try:
        return values.astype(np.float64, copy=False)
    except ValueError:
        return _frame_values(pd.DataFrame(values))


def estimator_input(estimator: Any, X: Table, *, fitting: bool) -> np.ndarray:
    """`as_matrix`, which also records (or checks) an estimator's column count and names."""
    from sklearn.utils.validation import check_is_fitted, validate_data

    if not fitting:
        check_is_fitted(estimator)
    values = as_matrix(X)
    named = X if isinstance(X, pd.DataFrame) else values
    validate_data(estimator, named, reset=fitting, skip_check_array=True)
    return values


def as_labels(labels: Labels, rows: Any = None) -> tuple[np.ndarray, pd.Index]:
    """Number the clusters 0, 1, ... in sorted order; return the numbers and the clusters' names.

    `rows` is the table, or other labels, that these describe. When both are pandas objects they
    are paired by index, never by position.
    """
    if not isinstance(labels, pd.Series | pd.Index | pd.Categorical | np.ndarray):
        labels = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if labels.ndim != 1:
        raise ValueError(f"Labels must be one value per row, but their shape is {labels.shape}.")
    if rows is not None and len(labels) != len(rows):
        raise ValueError(
            f"There are {len(labels):,} labels for {len(rows):,} rows. "
            "Were rows dropped from one and not the other?"
        )
    if isinstance(labels, pd.Series) and isinstance(rows, pd.Series | pd.DataFrame):
        labels = in_order_of(labels, rows.index)
    codes, names = pd.factorize(labels, sort=True)
    if (codes < 0).any():
        raise ValueError(f"The label at position {codes.argmin()} is missing. Drop or fill it.")
    return codes, pd.Index(names).infer_objects()


def in_order_of(series: pd.Series, index: pd.Index) -> pd.Series:
    """Reorder `series` to match `index`, or refuse when the two name different rows."""
    if series.index.equals(index):
        return series
    if series.index.is_unique and index.is_unique and index.isin(series.index).all():
        return series.reindex(index)
    raise ValueError(
        f"The two indexes differ ({list(series.index[:2])}... and {list(index[:2])}...), so rows "
        "cannot be paired. If the order is the same, pass the labels as .to_numpy()."
    )


def as_centroids(centroids: Table, X: Table) -> np.ndarray:
    """Check `centroids` against the table `X`. Two DataFrames' columns are paired by name."""
    if hasattr(X, "columns") and set(getattr(centroids, "columns", ())) == set(X.columns):
        centroids = centroids if centroids.columns.equals(X.columns) else centroids[X.columns]
    if np.shape(centroids)[1:] != np.shape(X)[1:]:
        raise ValueError(
            f"The centroids need a row for each cluster and the {np.shape(X)[1]} column(s) of X, "
            f"but their shape is {np.shape(centroids)}."
        )
    return as_matrix(centroids)


def as_row_weights(weights: Any, X: Table) -> np.ndarray | None:
    """Check a `sample_weight`: None, one number, or one for each row of `X`."""
    if weights is None:
        return None
    values, n = np.asarray(weights, dtype=np.float64), len(as_matrix(X))
    if values.shape not in ((), (n,)):
        raise ValueError(f"sample_weight has the shape {values.shape}, but X has {n:,} rows.")
    if isinstance(weights, pd.Series) and isinstance(X, pd.DataFrame):
        values = in_order_of(weights, X.index).to_numpy(np.float64)
    if not (values.min() >= 0 and 0 < values.max() < np.inf):
        raise ValueError("Each sample_weight must be a finite number, 0 or more, and not all zero.")
    return np.full(n, values)


def check_count(value: Any, name: str, minimum: int = 1) -> int:
    """Return `value` if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_n_clusters(n_clusters: Any, X: np.ndarray) -> int:
    """Return `n_clusters` if `X` has that many distinct rows."""
    k = check_count(n_clusters, "n_clusters")
    distinct: set[bytes] = set()
    for row in X:
        distinct.add((row + 0.0).tobytes())  # adding 0.0 turns -0.0 into 0.0
        if len(distinct) >= k:
            return k
    raise too_many_clusters(k, len(distinct), len(X))


def too_many_clusters(k: int, distinct: int, n: int) -> ValueError:
    """The error for asking `k` clusters of `n` rows, of which fewer are `distinct`."""
    return ValueError(
        f"n_clusters={k} is more than the {distinct:,} distinct row(s) of X "
        f"(n_samples={n}). Ask for at most {distinct:,}."
    )


def as_generator(random_state: Any) -> np.random.Generator:
    """Return the generator for a seed, a RandomState, a Generator or None (NumPy's own state)."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return np.random.default_rng((random_state or np.random).randint(2**31 - 1, size=4))
    if isinstance(random_state, np.random.Generator):
        return random_state
    return np.random.default_rng(check_count(random_state, "random_state", minimum=0))
