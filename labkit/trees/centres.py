"""Centroid and Ward linkage in O(n) memory, from the clusters' centres and sizes.

Clusters stand in order of age, and each remembers the nearest of those before it and the gap to
it. If that one has since been merged away, the gap is still a lower bound, so the search is
repeated only when that gap becomes the smallest of all.

A search runs in single precision, at twice the speed, and then measures exactly every cluster that
rounding could have put out of first place.
"""

import math
from typing import NamedTuple

import numpy as np

from labkit.compute import in_threads, kernel, progress
from labkit.dissimilarity import (
    CACHED_VALUES,
    SQEUCLIDEAN,
    Points,
    row_blocks,
    sums_from,
    without_offset,
)
from labkit.trees.merges import argmin

SHRINK = 2.0**-365  # takes the values of `Points` into the range of single precision
ROUNDING = 2.0**-22  # a safe bound on the relative error of one step in single precision
LANES = 32  # a loop whose length is a multiple of this has no slow remainder


class Clusters(NamedTuple):
    """One entry per cluster, oldest first. A cluster that is gone has an infinite rough centre."""

    rows: np.ndarray  # one row of each cluster
    size: np.ndarray
    nearest: np.ndarray
    gap: np.ndarray  # squared
    rough: np.ndarray  # centres in single precision, transposed
    centres: np.ndarray  # looked up by `rows`


def centre_merges(points: Points, ward: bool) -> np.ndarray:
    """Merge the two closest clusters until one is left."""
    centres = np.ascontiguousarray(without_offset(points.columns.T))
    (n, d), room = centres.shape, len(centres) * 9 // 8 + 64 + LANES
    rows, rough = np.zeros(room, np.int64), np.zeros((d, room), np.float32)
    # Rows in the middle are nearest to many and merge early. Put last, they outdate few gaps.
    outward = points.columns - points.columns.mean(axis=1, keepdims=True)
    rows[:n] = np.argsort(-np.square(outward).sum(axis=0), kind="stable")
    rough[:, :n] = centres[rows[:n]].T * SHRINK
    size, nearest, gap = np.ones(room, np.float32), np.zeros_like(rows), np.full(room, np.inf)
    clusters = Clusters(rows, size, nearest, gap, rough, centres)
    in_threads(lambda block: _first_search(clusters, *block), row_blocks(n, rough), "Neighbours")
    merges, done = np.empty((n - 1, 3)), 0
    with progress("Linkage", n - 1) as advance:
        while done < n - 1:
            batch = merges[done : done + min((n - done) // 8 + 64, 10**9 // rough.size + 1)]
            _merge(clusters, ward, n - done, batch)
            done += len(batch)
            advance(len(batch))
    merges[:, 2] = np.sqrt(merges[:, 2]) * points.unit
    return merges


@kernel
def _first_search(clusters: Clusters, first: int, last: int) -> None:
    width = max(256, 2 * CACHED_VALUES // len(clusters.rough))
    squares = np.empty(width + LANES, np.float32)
    for start in range(0, last, width):
        for i in range(max(first, start + 1), last):
            _search(clusters, np.bool_(False), i, start, min(start + width, i), squares)


@kernel
def _merge(clusters: Clusters, ward: bool, count: int, merges: np.ndarray) -> None:
    """Fill `merges`, starting from `count` clusters."""
    rows, size, nearest, gap, rough, centres = clusters
    squares, start = np.empty(len(gap), np.float32), np.int64(0)
    for step in range(len(merges)):
        new = count + step
        a = argmin(gap[:new].view(np.int64))
        while nearest[a] < 0 or rough[0, nearest[a]] == np.inf:
            gap[a] = np.inf
            _search(clusters, ward, a, start, a, squares)
            a = argmin(gap[:new].view(np.int64))
        b = nearest[a]
        merges[step, 0], merges[step, 1], merges[step, 2] = rows[a], rows[b], gap[a]
        rows[new], size[new] = rows[a], size[a] + size[b]
        for c in range(len(rough)):
            centres[rows[a], c] += (centres[rows[b], c] - centres[rows[a], c]) * size[b] / size[new]
            rough[c, new] = centres[rows[a], c] * SHRINK
        rough[0, a] = rough[0, b] = gap[a] = gap[b] = gap[new] = np.inf
        _search(clusters, ward, new, start, new, squares)
    _close_ranks(clusters, count + len(merges))


@kernel
def _search(
    clusters: Clusters, ward: bool, i: int, start: int, stop: int, work: np.ndarray
) -> None:
    """Lower the gap of cluster i if one of those from `start` to `stop` is nearer."""
    rows, size, nearest, gap, rough, centres = clusters
    squares, own = work[: (stop - start + LANES - 1) // LANES * LANES], size[i]
    sums_from(rough, i, start, SQEUCLIDEAN, squares)
    for j in range(len(squares) if ward else 0):
        theirs = size[np.uint64(start + j)]
        squares[j] *= (own + own) * theirs / (own + theirs)
    for j in range(stop - start, len(squares)):
        squares[j] = np.inf
    length = 0.0
    for c in range(len(rough)):
        length += rough[c, i] ** 2
    error = (ROUNDING * math.sqrt(length) + 1e-18) * math.sqrt(2 * own)
    limit, first, last = _contenders(squares, error, 1 + ROUNDING * (len(rough) + 8))
    for j in range(start + first, start + last + 1):
        if gap[i] == 0:
            break
        if squares[j - start] < limit:
            exact, other = 0.0, np.float64(size[j])
            for c in range(len(rough)):
                exact += (centres[rows[i], c] - centres[rows[j], c]) ** 2
            exact *= 2 * other * own / (other + own) if ward else 1.0
            if exact < gap[i]:
                nearest[i], gap[i] = j, exact


@kernel
def _contenders(squares: np.ndarray, error: float, factor: float) -> tuple:
    """A limit that the true nearest is below, and the first and last positions below it."""
    bits, least = squares.view(np.int32), np.float32(np.inf).view(np.int32)
    for j in range(len(bits)):
        least = min(least, bits[j])
    limit = np.float32((math.sqrt(np.int32(least).view(np.float32)) + 2 * error) ** 2 * factor)
    first, last = np.int32(len(bits)), np.int32(-1)
    for j in range(len(bits)):
        first = min(first, np.int32(j if squares[j] < limit else len(bits)))
        last = max(last, np.int32(j if squares[j] < limit else -1))
    return limit, first, last


@kernel
def _close_ranks(clusters: Clusters, used: int) -> None:
    """Move the remaining clusters to the front, so that searches skip those that are gone."""
    rows, size, nearest, gap, rough, _ = clusters
    place, kept, count = np.full(used + 1, -1), np.empty(used, np.uint64), 0
    for i in range(used):
        if rough[0, i] < np.inf:
            place[i], kept[count] = count, i
            size[count], rows[count], gap[count] = size[i], rows[i], gap[i]
            nearest[count] = place[nearest[i]]
            count += 1
    for c in range(len(rough)):
        for i in range(count):
            rough[c, i] = rough[c, kept[i]]
