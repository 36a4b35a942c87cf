"""Compiled twins of `primitives`. This is the only module that uses numba, and it is optional.

No compiled function returns a tuple of arrays: numba would turn a Ctrl-C into a `SystemError`.
"""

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
    offsets, m = row_offsets(len(now.sizes)), len(now.kept)
    found = np.zeros(m, np.intp), np.full(m, np.inf), np.full(m, np.inf)
    _merge_lines(D, offsets, now.sizes, *places, now.heights, RULES.index(method), *found)
    return found


@compiled
@no_type_check
def _merge_lines(D, offsets, sizes, a, b, kept, heights, method, nearest, later, earlier):
    n, m, pair, end = len(sizes), len(kept), 0, 0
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
    graph: Any, limits: ndarray, pulls: ndarray, before: ndarray, streak: int, steps: int
) -> tuple[ndarray, ndarray, int, ndarray]:
    # A tuple's length is known when compiling, so the loops over a few columns are unrolled.
    p, parts = pulls.shape[1], [part for _, part in graph.parts] or [graph]
    width, cuts = (0,) * p if p <= 4 else np.empty(p), np.cumsum([0] + [len(x.i) for x in parts])
    edges = [each.astype(np.intp, copy=False).view(np.uintp) for each in (cuts, graph.i, graph.j)]
    step_sizes = np.concatenate([part.step_sizes.ravel() for part in parts])
    squares = np.empty(len(limits))
    fixed = width, graph.X.ravel(), 1 / graph.sizes, *edges, step_sizes, limits, squares
    new, old, most = pulls.flatten(), before.flatten(), 1 + 10**8 // (1 + pulls.size)
    for done in range(0, steps, most):  # Ctrl-C is heard only between compiled calls
        streak = _pull(*fixed, new, old, streak, taken := min(most, steps - done))
        if taken % 2:  # the two change places at each step
            new, old = old, new
    return new.reshape(-1, p), old.reshape(-1, p), streak, np.sqrt(squares)


@numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "nnan"})
@no_type_check
def _pull(width, X, gives, cuts, i, j, step_sizes, limits, squares, pulls, before, streak, steps):
    p = np.uintp(len(width))
    U, earlier, ahead = X.copy(), X.copy(), np.empty(len(pulls))
    for edge in range(cuts[-1]):
        e, a, b, give_a, give_b = edge * p, i[edge] * p, j[edge] * p, gives[i[edge]], gives[j[edge]]
        for c in range(p):
            U[a + c] -= give_a * pulls[e + c]
            U[b + c] += give_b * pulls[e + c]
            earlier[a + c] -= give_a * before[e + c]
            earlier[b + c] += give_b * before[e + c]
    for _ in range(steps):
        momentum, streak, way = streak / (streak + 3), streak + 1, 0.0
        for k in range(len(X)):
            U[k], earlier[k] = U[k] + momentum * (U[k] - earlier[k]), U[k]
        pulls, before = before, pulls  # the new pulls are written over the oldest
        for turn in range(len(cuts) - 1):
            first, last = cuts[turn], cuts[turn + 1]
            for edge in range(first, last):
                e, w, a, b, square = edge * p, (edge - first) * p, i[edge] * p, j[edge] * p, 0.0
                step = step_sizes[edge]
                for c in range(p):
                    ahead[w + c] = start = before[e + c] + momentum * (before[e + c] - pulls[e + c])
                    pulls[e + c] = wanted = start + step * (U[a + c] - U[b + c])
                    square += wanted * wanted
                squares[edge] = square
            for edge in range(first, last):
                e, w, a, b = edge * p, (edge - first) * p, i[edge] * p, j[edge] * p
                limit, give_a, give_b = limits[edge], gives[i[edge]], gives[j[edge]]
                shrink = limit / np.sqrt(squares[edge]) if squares[edge] > limit * limit else 1.0
                for c in range(p):
                    new, start = shrink * pulls[e + c], ahead[w + c]
                    pulls[e + c], change = new, new - start
                    U[a + c] -= give_a * change
                    U[b + c] += give_b * change
            if streak % 8 == 0:
                for k in range(first * p, last * p):
                    way += (ahead[k - first * p] - pulls[k]) * (before[k] - pulls[k])
        if way < 0:
            streak = 0
    return streak
