"""Centroid and Ward linkage in O(n) memory, from the clusters' centres and sizes.

Clusters stand in order of age, and each remembers the nearest of those before it and the gap to
it. If that one has since been merged away, the gap is still a lower bound, so the search is
repeated only when that gap becomes the smallest of all.
"""

import numpy as np

from labkit.compute import in_threads, kernel, progress
from labkit.dissimilarity import CACHED_VALUES, SQEUCLIDEAN, Points, centred, row_blocks, sums_from
from labkit.trees.merges import argmin


def centre_merges(points: Points, ward: bool) -> np.ndarray:
    """Merge the two closest clusters until one is left."""
    d, n = points.columns.shape
    room = n + n // 16 + 16
    centres, size, rows = np.empty((d, room)), np.ones(room), np.arange(room)
    nearest, gap = np.zeros(room, np.int64), np.full(room, np.inf)
    centres[:, :n] = centred(points.columns.T).T
    blocks = row_blocks(n, centres)
    in_threads(lambda block: _first_search(centres, nearest, gap, *block), blocks, "Neighbours")
    merges, done = np.empty((n - 1, 3)), 0
    with progress("Linkage", n - 1) as advance:
        while done < n - 1:
            batch = merges[done : done + min((n - done) // 16 + 16, 10**9 // centres.size + 1)]
            _merge(centres, size, rows, nearest, gap, ward, n - done, batch)
            done += len(batch)
            advance(len(batch))
    merges[:, 2] = np.sqrt(merges[:, 2]) * points.unit
    return merges


@kernel
def _first_search(
    centres: np.ndarray, nearest: np.ndarray, gap: np.ndarray, first: int, last: int
) -> None:
    width = max(256, CACHED_VALUES // len(centres))
    squares = np.empty(width)
    for start in range(0, last, width):
        for i in range(max(first, start + 1), last):
            part = squares[: min(width, i - start)]
            sums_from(centres, i, start, SQEUCLIDEAN, part)
            j = argmin(part)
            if part[j] < gap[i]:
                nearest[i], gap[i] = start + j, part[j]


@kernel
def _merge(
    centres: np.ndarray,
    size: np.ndarray,
    rows: np.ndarray,
    nearest: np.ndarray,
    gap: np.ndarray,
    ward: bool,
    count: int,
    merges: np.ndarray,
) -> None:
    """Fill `merges`, starting from `count` clusters. One that is gone has an infinite centre."""
    squares = np.empty(len(gap))
    for step in range(len(merges)):
        new = count + step
        a = argmin(gap[:new])
        while nearest[a] < 0 or centres[0, nearest[a]] == np.inf:
            nearest[a], gap[a] = _search(centres, size, ward, a, squares[:a])
            a = argmin(gap[:new])
        b = nearest[a]
        merges[step, 0], merges[step, 1], merges[step, 2] = rows[a], rows[b], gap[a]
        rows[new], size[new] = rows[a], size[a] + size[b]
        for c in range(len(centres)):
            centres[c, new] = centres[c, a] + (centres[c, b] - centres[c, a]) * size[b] / size[new]
        centres[0, a] = centres[0, b] = gap[a] = gap[b] = np.inf
        nearest[new], gap[new] = _search(centres, size, ward, new, squares[:new])
    _close_ranks(centres, size, rows, nearest, gap, count + len(merges))


@kernel
def _search(
    centres: np.ndarray, size: np.ndarray, ward: bool, i: int, squares: np.ndarray
) -> tuple[int, float]:
    if i == 0:
        return 0, np.inf
    sums_from(centres, i, 0, SQEUCLIDEAN, squares)
    if ward:
        own = size[i]
        for j in range(i):
            squares[j] *= 2 * own * size[j] / (own + size[j])
    j = argmin(squares)
    return j, squares[j]


@kernel
def _close_ranks(
    centres: np.ndarray,
    size: np.ndarray,
    rows: np.ndarray,
    nearest: np.ndarray,
    gap: np.ndarray,
    used: int,
) -> None:
    """Move the remaining clusters to the front, so that searches skip those that are gone."""
    place, kept, count = np.full(used + 1, -1), np.empty(used, np.int64), 0
    for i in range(used):
        if centres[0, i] < np.inf:
            place[i], kept[count] = count, i
            size[count], rows[count], gap[count] = size[i], rows[i], gap[i]
            nearest[count] = place[nearest[i]]
            count += 1
    for c in range(len(centres)):
        for i in range(count):
            centres[c, i] = centres[c, kept[i]]
