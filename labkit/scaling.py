"""Put variables on one scale."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.inputs import Table, as_matrix


def zscore(X: Table) -> Any:
    """Subtract each column's mean and divide by its standard deviation.

    The standard deviation divides by n - 1, as R's `scale` does. A constant column becomes 0.

    Parameters
    ----------
    X : DataFrame, Series or array
        Numbers, with one column for each variable, or a single variable.

    Returns
    -------
    DataFrame, Series or array
        The z-scores, with the shape and the names of `X`.
    """
    if isinstance(X, pd.Series):
        return zscore(X.to_frame()).iloc[:, 0].rename(X.name)
    if np.iterable(X) and np.isscalar(next(iter(X), None)) and not hasattr(X, "columns"):
        return zscore(np.asanyarray(X).reshape(-1, 1))[:, 0]
    values = as_matrix(X)
    values = values - values[0]  # makes a constant column exactly 0, and removes a large offset
    reach = np.abs(values).max(axis=0)
    values /= np.where(reach > 0, reach, 1)  # so that no square overflows or vanishes
    values -= values.mean(axis=0)
    spread = np.sqrt(np.square(values).sum(axis=0) / max(len(values) - 1, 1))
    values /= np.where(spread > 0, spread, 1)
    return pd.DataFrame(values, X.index, X.columns) if isinstance(X, pd.DataFrame) else values
