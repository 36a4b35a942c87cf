"""The few pieces of arithmetic on which large jobs spend their time.

Each has a compiled twin of the same name in `accelerator`, which gives the same results.
"""

import os
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

import numpy as np
from numpy import ndarray
from scipy.spatial.distance import cdist

Primitive = TypeVar("Primitive", bound=Callable)

LARGE_WORK = 6e8  # steps of arithmetic on which numba saves about the time that it takes to load


def fastest(primitive: Primitive, work: float) -> Primitive:
    """The `primitive`, or its compiled twin if numba is at hand and there is `work` to repay it."""
    if work < LARGE_WORK or os.environ.get("LABKIT_NUMBA") == "0":
        return primitive
    try:
        return getattr(import_module("labkit.accelerator"), primitive.__name__)
    except (ImportError, RuntimeError):  # no numba, or nowhere for it to keep compiled code
        return primitive


def sums_between(
    columns: ndarray, first: int, last: int, start: int, stop: int, metric: str
) -> ndarray:
    """SciPy's `cdist`, between rows first:last and rows start:stop of a transposed table."""
    return cdist(columns[:, first:last].T, columns[:, start:stop].T, metric)


def capped_sums(D: ndarray, rows: ndarray, caps: ndarray) -> ndarray:
    """Add up some `rows` of `D`, after lowering the values in each to at most its cap."""
    totals, step = np.zeros(D.shape[1]), 1 + 60_000 // D.shape[1]
    for first in range(0, len(rows), step):
        block = D[rows[first : first + step]]
        totals += np.minimum(block, caps[first : first + step, None], out=block).sum(axis=0)
    return totals
