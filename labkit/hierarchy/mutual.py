"""A head start for large trees: make many of the early merges at once.

Except in centroid linkage, a union is never nearer to a third cluster than the nearer of its parts
was. So two clusters that are each other's nearest stay so, and will merge whatever happens first.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.spatial import KDTree

from labkit.compute import progress
from labkit.distance.metrics import row_offsets
from labkit.hierarchy.linkages import LINKAGES, MANY_ROWS

# For each cluster: the nearest of those looked at, its height, and a floor under all other heights.
Nearest = tuple[ndarray, ndarray, ndarray]


class Round(NamedTuple):
    """Each cluster in `b` joins its `a` at its height. All but those in `b` are `kept`."""

    a: ndarray
    b: ndarray
    heights: ndarray
    kept: ndarray
    sizes: ndarray


def head_start(merge: Callable[[Round], Nearest], n: int) -> tuple[ndarray, ndarray, ndarray]:
    """Merge clusters that are each other's nearest, round by round, while there are many.

    Return the merges, each as a row from either side and the height. Also return a row from each
    cluster that is left, and the sizes.
    """
    merges, rows, sizes = [], np.arange(n), np.ones(n)
    a, b, heights = rows[:0], rows[:0], np.empty(0)  # the first round only looks
    with progress("Merges", n) as advance:
        while True:
            merges.append(np.column_stack([rows[a], rows[b], heights]))
            kept = np.delete(np.arange(len(rows)), b)
            nearest = merge(Round(a, b, heights, kept, sizes))
            sizes[a] += sizes[b]
            rows, sizes = rows[kept], sizes[kept]
            advance(len(a))
            a, b, heights = _mutual(*nearest)
            if len(rows) < MANY_ROWS or len(a) < len(rows) / 30:
                return np.vstack(merges), rows, sizes


def _mutual(nearest: ndarray, heights: ndarray, floors: ndarray) -> tuple[ndarray, ...]:
    """The pairs that have nothing nearer than each other. Among ties, the first are taken."""
    least, taken, firsts = np.minimum(heights, floors), set(), []
    sure = np.flatnonzero((heights == least) & (heights == least[nearest]))
    for a, b in zip(sure.tolist(), nearest[sure].tolist(), strict=True):
        if a not in taken and b not in taken:
            taken |= {a, b}
            firsts.append(a)
    return np.array(firsts, np.intp), nearest[firsts], heights[firsts]


def merge_lines(D: ndarray, method: str, now: Round) -> Nearest:
    """A round on condensed dissimilarities. Those that are kept move to the front of `D`."""
    a, b, heights, kept, sizes = now
    n, m, rule, n_a, n_b = len(sizes), len(kept), LINKAGES[method], sizes[a], sizes[b]
    nearest, later, earlier = np.zeros(m, np.intp), np.full(m, np.inf), np.full(m, np.inf)
    offsets, line, p, end = row_offsets(n), np.zeros(n), 0, 0
    for place, i in enumerate(kept[:-1].tolist()):
        after, size = slice(i + 1, n), sizes[i]
        line[after] = D[offsets[i] + i + 1 : offsets[i] + n]
        if p < len(a) and a[p] == i:  # this cluster is in the next pair
            j = b[p]
            from_j = np.append(D[offsets[i + 1 : j] + j], D[offsets[j] + j : offsets[j] + n])
            line[after] = rule(line[after], from_j, heights[p], size, sizes[j], sizes[after])
            size, p = size + sizes[j], p + 1
        line[a[p:]] = rule(line[a[p:]], line[b[p:]], heights[p:], n_a[p:], n_b[p:], size)
        start, end = end, end + m - place - 1
        D[start:end] = new = line[kept[place + 1 :]]
        nearest[place], later[place] = place + 1 + (best := new.argmin()), new[best]
        np.minimum(earlier[place + 1 :], new, out=earlier[place + 1 :])
    return nearest, later, earlier


def merge_means(X: ndarray, now: Round) -> Nearest:
    """A round of Ward linkage on means with few columns. Those kept move to the front of `X`."""
    a, b, _, kept, sizes = now
    sizes, rows = sizes.copy(), np.arange(len(kept))
    sizes[a] += sizes[b]
    X[a] += (X[b] - X[a]) * (sizes[b] / sizes[a])[:, None]
    X[rows], halves = X[kept], 0.5 / sizes[kept]
    gaps, others = KDTree(means := X[rows]).query(means, 10)
    heights = gaps**2 / (halves[:, None] + halves[others])  # as in `Means`
    heights[others == rows[:, None]] = np.inf
    best = rows, heights.argmin(axis=1)
    return others[best], heights[best], gaps[:, -1] ** 2 / (halves + halves.max())
