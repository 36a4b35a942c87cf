"""Single linkage in O(n) memory: its merges are the edges of the minimum spanning tree."""

import numpy as np

from labkit.compute import kernel, progress
from labkit.dissimilarity import Points, row_blocks, sums_from, sums_to_distances
from labkit.trees.merges import argmin


def spanning_merges(points: Points) -> np.ndarray:
    """Prim's algorithm: grow one tree, always by the row that is closest to it."""
    columns, n = points.columns, points.columns.shape[1]
    rows, nearest, gap = np.arange(n), np.zeros(n, np.int64), np.full(n, np.inf)
    with progress("Linkage", n - 1) as advance:
        for first, last in row_blocks(n - 1, columns):
            _grow(columns, points.metric, rows, nearest, gap, n - 1 - first, n - 1 - last)
            advance(last - first)
    sums_to_distances(gap, points.metric, points.unit)
    return np.column_stack([rows, nearest, gap])[:-1]


@kernel
def _grow(
    columns: np.ndarray,
    metric: int,
    rows: np.ndarray,
    nearest: np.ndarray,
    gap: np.ndarray,
    outside: int,
    until: int,
) -> None:
    """Rows outside the tree stand first, and the row that joined last stands just after them."""
    sums = np.empty(outside)
    for newest in range(outside, until, -1):
        sums_from(columns, newest, 0, metric, sums[:newest])
        joined = rows[newest]
        for j in range(newest):
            nearest[j] = joined if sums[j] < gap[j] else nearest[j]
            gap[j] = min(sums[j], gap[j])
        a, b = argmin(gap[:newest].view(np.int64)), newest - 1
        rows[a], rows[b] = rows[b], rows[a]
        nearest[a], nearest[b] = nearest[b], nearest[a]
        gap[a], gap[b] = gap[b], gap[a]
        for c in range(len(columns)):
            columns[c, a], columns[c, b] = columns[c, b], columns[c, a]
