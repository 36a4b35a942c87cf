"""The course's six tables."""

from functools import cache
from typing import Any

import pandas as pd

from labkit.paths import DATA

_READ_OPTIONS: dict[str, dict[str, Any]] = {
    "iris": {},
    "college": {"index_col": "College"},
    "customers": {"parse_dates": ["date"]},
    "penguins": {"dtype": dict.fromkeys(["species", "island", "sex"], "category")},
    "usarrests": {"index_col": "State"},
    "faithful": {},
}


def load(name: str) -> pd.DataFrame:
    """Return a fresh copy of one of the course's tables.

    Parameters
    ----------
    name : {"iris", "college", "customers", "penguins", "usarrests", "faithful"}
        Colleges and states are indexed by name. Penguins' text columns are categories.
    """
    if name not in _READ_OPTIONS:
        raise ValueError(f"There is no data set {name!r}. Choose from {', '.join(_READ_OPTIONS)}.")
    return _read(name).copy()


@cache
def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / f"{name}.csv", **_READ_OPTIONS[name])
