"""Compiled twins of `primitives`. This is the only module that uses numba, and it is optional."""

import numba
import numpy as np
from numpy import ndarray

compiled = numba.njit(cache=True, error_model="numpy")
METRICS = {"sqeuclidean": 0, "cityblock": 1, "chebyshev": 2}


def sums_between(
    columns: ndarray, first: int, last: int, start: int, stop: int, metric: str
) -> ndarray:
    sums = np.empty((last - first, stop - start))
    _fill_sums(columns, first, start, METRICS[metric], sums)
    return sums


@compiled
def _fill_sums(columns: ndarray, first: int, start: int, metric: int, sums: ndarray) -> None:
    for tile in range(0, sums.shape[1], 1024):  # a tile's sums stay in the processor's cache
        for i in range(len(sums)):
            out = sums[i, tile : tile + 1024]
            out[:] = 0.0
            for c in range(len(columns)):
                own, others = columns[c, first + i], columns[c, start + tile :]
                for j in range(len(out)):
                    gap = abs(others[j] - own)
                    if metric == 2:
                        out[j] = max(out[j], gap)
                    else:
                        out[j] += gap if metric == 1 else gap * gap


@compiled
def capped_sums(D: ndarray, rows: ndarray, caps: ndarray) -> ndarray:
    totals = np.zeros(D.shape[1])
    for i in range(len(rows)):
        line, cap = D[rows[i]], caps[i]
        for j in range(len(line)):
            totals[j] += min(line[j], cap)
    return totals
