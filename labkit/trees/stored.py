"""Any linkage on stored distances, which Lance and Williams's formulas keep up to date.

Each cluster remembers the nearest of those after it and the gap to it. A merge can leave a gap too
small but never too large, so a search is repeated only when its gap becomes the smallest of all.
"""

import numpy as np

from labkit.compute import kernel, progress
from labkit.dissimilarity import row_count, row_offset, safe_unit
from labkit.trees.merges import argmin

METHODS = ("single", "complete", "average", "centroid", "ward")
SINGLE, COMPLETE, AVERAGE, CENTROID, WARD = range(len(METHODS))


def stored_merges(D: np.ndarray, method: int) -> np.ndarray:
    """Merge the two closest clusters until one is left. The condensed `D` is overwritten."""
    n, squared = row_count(D), method in (CENTROID, WARD)
    if squared:
        unit = safe_unit(D.max(initial=0))
        np.square(np.divide(D, unit, out=D), out=D)
    active, size = np.arange(n), np.ones(n)
    nearest, gap = np.arange(1, n + 1), np.append(np.zeros(n - 1), np.inf)
    merges = np.empty((n - 1, 3))
    with progress("Linkage", n - 1) as advance:
        for done in range(0, n - 1, 256):
            batch = merges[done : done + 256]
            _merge(D, method, active[: n - done], size, nearest, gap, batch)
            advance(len(batch))
    if squared:
        merges[:, 2] = np.sqrt(merges[:, 2]) * unit
    return merges


@kernel
def _merge(
    D: np.ndarray,
    method: int,
    active: np.ndarray,
    size: np.ndarray,
    nearest: np.ndarray,
    gap: np.ndarray,
    merges: np.ndarray,
) -> None:
    n = len(size)
    for step in range(len(merges)):
        a = argmin(gap)
        while size[nearest[a]] == 0 or D[row_offset(a, n) + nearest[a]] != gap[a]:
            nearest[a], gap[a] = _search(D, size, a)
            a = argmin(gap)
        b, height = nearest[a], gap[a]
        merges[step, 0], merges[step, 1], merges[step, 2] = a, b, height
        count = 0
        for k in active[: len(active) - step]:
            if k != a and k != b:
                ka = row_offset(min(k, a), n) + max(k, a)
                kb = row_offset(min(k, b), n) + max(k, b)
                D[kb] = _joined(method, D[ka], D[kb], height, size[a], size[b], size[k])
                if k < b and D[kb] < gap[k]:
                    nearest[k], gap[k] = b, D[kb]
            active[count] = k
            count += k != a
        size[a], size[b], gap[a] = 0, size[a] + size[b], np.inf
        nearest[b], gap[b] = _search(D, size, b)


@kernel
def _search(D: np.ndarray, size: np.ndarray, i: int) -> tuple[int, float]:
    n = len(size)
    if i == n - 1:
        return i, np.inf
    row, later = D[row_offset(i, n) + i + 1 : row_offset(i, n) + n], size[i + 1 :]
    for j in range(len(row)):
        row[j] = row[j] if later[j] > 0 else np.inf
    j = argmin(row)
    return i + 1 + j, row[j]


@kernel
def _joined(method: int, ka: float, kb: float, ab: float, a: float, b: float, k: float) -> float:
    """The distance from cluster k to the union of a and b, given three distances and sizes."""
    if method == SINGLE:
        return min(ka, kb)
    if method == COMPLETE:
        return max(ka, kb)
    if method == WARD:
        return ((a + k) * ka + (b + k) * kb - k * ab) / (a + b + k)
    share = b / (a + b)
    mean = ka + (kb - ka) * share
    return mean if method == AVERAGE else mean - share * (1 - share) * ab
