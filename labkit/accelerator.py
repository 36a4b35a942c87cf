"""Compiled twins of `primitives`. This is the only module that uses numba, and it is optional."""

from typing import Any, no_type_check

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
    in_fours = len(columns) // 4 * 4  # four columns for each trip through `out`
    for tile in range(0, sums.shape[1], 1024):  # a tile's sums stay in the processor's cache
        for i in range(len(sums)):
            out, own, at = (
                sums[i, tile : tile + 1024],
                columns[:, first + i],
                np.uintp(start + tile),
            )
            out[:] = 0.0
            for c in range(0, in_fours, 4):
                w, x, y, z = own[c], own[c + 1], own[c + 2], own[c + 3]
                for j in range(np.uintp(len(out))):
                    total = _add(out[j], w - columns[c, at + j], metric)
                    total = _add(total, x - columns[c + 1, at + j], metric)
                    total = _add(total, y - columns[c + 2, at + j], metric)
                    out[j] = _add(total, z - columns[c + 3, at + j], metric)
            for c in range(in_fours, len(columns)):
                w = own[c]
                for j in range(np.uintp(len(out))):
                    out[j] = _add(out[j], w - columns[c, at + j], metric)


@compiled
def _add(total: float, gap: float, metric: int) -> float:
    if metric == 2:
        return max(total, abs(gap))
    return total + (abs(gap) if metric == 1 else gap * gap)


@compiled
def capped_sums(D: ndarray, rows: ndarray, caps: ndarray) -> ndarray:
    totals = np.zeros(D.shape[1])
    for i in range(len(rows)):
        line, cap = D[rows[i]], caps[i]
        for j in range(len(line)):
            totals[j] += min(line[j], cap)
    return totals


def with_momentum(
    graph: Any, limits: ndarray, pulls: ndarray, before: ndarray, streak: int
) -> tuple[ndarray, ndarray, bool]:
    # A tuple's length is known when compiling, so the loops over a few columns are unrolled.
    width = (0,) * pulls.shape[1] if pulls.shape[1] <= 4 else np.empty(pulls.shape[1])
    tables = (each.reshape(-1) for each in (graph.X, graph.step_sizes, pulls, before))
    ends = graph.i.view(np.uintp), graph.j.view(np.uintp)
    new, strengths, way = _pull(width, *tables, *ends, graph.sizes, limits, streak / (streak + 3))
    return new.reshape(pulls.shape), strengths, way >= 0


@numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "nnan"})
@no_type_check
def _pull(width, X, steps, pulls, before, i, j, sizes, limits, momentum):
    p, edges, way = np.uintp(len(width)), np.uintp(len(i)), 0.0
    U, new, strengths = np.zeros(len(X)), np.empty(len(pulls)), np.empty(len(i))
    for edge in range(edges):
        e, a, b = edge * p, i[edge] * p, j[edge] * p
        for c in range(p):
            ahead = pulls[e + c] + momentum * (pulls[e + c] - before[e + c])
            U[a + c] += ahead
            U[b + c] -= ahead
    for node in range(np.uintp(len(sizes))):
        for c in range(p):
            U[node * p + c] = X[node * p + c] - U[node * p + c] / sizes[node]
    for edge in range(edges):
        e, a, b, step, square = edge * p, i[edge] * p, j[edge] * p, steps[edge], 0.0
        for c in range(p):
            ahead = pulls[e + c] + momentum * (pulls[e + c] - before[e + c])
            new[e + c] = wanted = ahead + step * (U[a + c] - U[b + c])
            square += wanted * wanted
        strengths[edge] = square
    strengths = np.sqrt(strengths)
    shrinks = limits / np.maximum(strengths, limits)
    for edge in range(edges):
        e, shrink = edge * p, shrinks[edge]
        for c in range(p):
            new[e + c] = capped = shrink * new[e + c]
            change = pulls[e + c] - capped
            way += change * (change + momentum * (pulls[e + c] - before[e + c]))
    return new, strengths, way
