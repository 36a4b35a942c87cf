"""Compiled twins of `primitives`. This is the only module that uses numba, and it is optional."""

from typing import Any, no_type_check

import numba
import numpy as np
from numpy import ndarray

from labkit.distance.metrics import row_offsets
from labkit.hierarchy.linkages import LINKAGES
from labkit.hierarchy.mutual import Nearest, Round

compiled = numba.njit(cache=True, error_model="numpy")
METRICS = {"sqeuclidean": 0, "cityblock": 1, "chebyshev": 2}
RULES = ["single", "complete", "average", "ward"]
_single, _complete, _average, _ward = (
    numba.njit(LINKAGES[name], error_model="numpy") for name in RULES
)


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


def merge_lines(D: ndarray, method: str, now: Round) -> Nearest:
    places = (each.astype(np.uintp) for each in (now.a, now.b, now.kept))
    offsets = row_offsets(len(now.sizes))
    return _merge_lines(D, offsets, now.sizes, *places, now.heights, RULES.index(method))


@compiled
@no_type_check
def _merge_lines(D, offsets, sizes, a, b, kept, heights, method):
    n, m, pair, end = len(sizes), len(kept), 0, 0
    nearest, later, earlier = np.zeros(m, np.intp), np.full(m, np.inf), np.full(m, np.inf)
    for place in range(m - 1):
        i, size = np.intp(kept[place]), sizes[kept[place]]
        line, first = D[offsets[i] + i + 1 : offsets[i] + n], np.uintp(i + 1)
        if pair < len(a) and a[pair] == i:
            j, height, others = np.intp(b[pair]), heights[pair], sizes[first:]
            from_j = np.append(D[offsets[first:j] + j], D[offsets[j] + j : offsets[j] + n])
            for k in range(len(line)):
                line[k] = _rule(method, line[k], from_j[k], height, size, sizes[j], others[k])
            size, pair = size + sizes[j], pair + 1
        for k in range(np.uintp(pair), np.uintp(len(a))):
            p, q = a[k] - first, b[k] - first
            line[p] = _rule(method, line[p], line[q], heights[k], sizes[a[k]], sizes[b[k]], size)
        new, columns, lows = D[end:], kept[place + 1 :], earlier[place + 1 :]
        best, least, end = 0, np.inf, end + len(columns)
        for k in range(len(columns)):
            new[k] = height = line[columns[k] - first]
            lows[k] = min(lows[k], height)
            if height < least:
                best, least = k, height
        nearest[place], later[place] = place + 1 + best, least
    return nearest, later, earlier


@compiled
@no_type_check
def _rule(method, d_a, d_b, d_ab, n_a, n_b, n):
    if method == 0:
        return _single(d_a, d_b, d_ab, n_a, n_b, n)
    if method == 1:
        return _complete(d_a, d_b, d_ab, n_a, n_b, n)
    if method == 2:
        return _average(d_a, d_b, d_ab, n_a, n_b, n)
    return _ward(d_a, d_b, d_ab, n_a, n_b, n)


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
