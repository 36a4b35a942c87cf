"""The silhouette's a and b: a row's mean distance to its own cluster and to the nearest other."""

import numpy as np
from numpy import ndarray

from labkit.compute import in_threads, progress, stop_if_abandoned, summing_kernel
from labkit.dissimilarity import row_offset

ROWS, TILE = 8, 264  # distances worked on at once: few enough to stay in the processor's cache
BLOCK = 256  # rows given to a thread at a time
BATCH = 32  # blocks in hand at once, each with a result of up to n numbers
FEW_TERMS = 1e6  # less work than this is not worth starting threads for


def from_rows(points: ndarray, codes: ndarray) -> ndarray:
    """Find a and b from Euclidean distances, each measured once and none stored.

    The rows are sorted by cluster and taken in blocks. A block is measured against the rows after
    it, which tells its own rows about later clusters, and those later rows about its cluster.
    """
    n, order, sizes = len(codes), np.argsort(codes, kind="stable"), np.bincount(codes)
    columns, edges = np.ascontiguousarray(points[order].T), np.append(0, sizes.cumsum())
    blocks = [(c, i) for c in range(len(sizes)) for i in range(edges[c], edges[c + 1], BLOCK)]
    own, nearest, received = np.zeros(n), np.full(n, np.inf), np.zeros(n)

    def measure(block: tuple[int, int]) -> ndarray:
        stop_if_abandoned()
        return _measure_block(columns, edges, *block, own, nearest)

    with progress("Silhouette", len(blocks)) as advance:
        for start in range(0, len(blocks), BATCH):
            batch = blocks[start : start + BATCH]
            results = in_threads(measure, batch, "Silhouette", small=n * points.size < FEW_TERMS)
            for (cluster, first), totals in zip(batch, results, strict=True):
                received += totals
                if first + BLOCK >= (end := edges[cluster + 1]):  # the cluster's last block
                    own[edges[cluster] : end] += received[edges[cluster] : end]
                    nearest[end:] = np.minimum(nearest[end:], received[end:] / sizes[cluster])
                    received[:] = 0
            advance(len(batch))
    means = np.empty((2, n))
    means[:, order] = own / np.maximum(sizes - 1, 1).repeat(sizes), nearest
    return means


@summing_kernel
def _measure_block(
    columns: ndarray, edges: ndarray, cluster: int, first: int, own: ndarray, nearest: ndarray
) -> ndarray:
    """Update `own` and `nearest` for one block; return each later row's total distance from it."""
    last = min(first + BLOCK, edges[cluster + 1])
    received, totals, squares = np.zeros(len(own)), np.empty(BLOCK), np.empty((ROWS, TILE))
    for other in range(cluster, len(edges) - 1):
        begin, end = max(edges[other], first), edges[other + 1]
        totals[:] = 0.0
        for start in range(begin, end, TILE):
            tile = received[start : min(start + TILE, end)]
            for top in range(first, last, ROWS):
                rows = range(top, min(top + ROWS, last))
                _squared_distances(columns, rows, start, len(tile), squares)
                for i in rows:
                    totals[i - first] += _add_roots(squares[i - top], tile)
        for i in range(first, last):
            if other == cluster:
                own[i] = totals[i - first]
            else:
                nearest[i] = min(nearest[i], totals[i - first] / (end - begin))
    received[first:last] = 0.0  # pairs within the block are already in `own`, both ways
    return received


@summing_kernel
def _squared_distances(columns: ndarray, rows: range, start: int, width: int, out: ndarray) -> None:
    """Fill `out` with the squared distances from `rows` to the `width` rows from `start` on."""
    out[:] = 0.0
    in_fours = len(columns) // 4 * 4  # four columns a pass: storing a sum costs more than adding
    for f in range(0, in_fours, 4):
        A, B = columns[f][start:], columns[f + 1][start:]
        C, D = columns[f + 2][start:], columns[f + 3][start:]
        for place, i in enumerate(rows):
            a, b, c, d = columns[f, i], columns[f + 1, i], columns[f + 2, i], columns[f + 3, i]
            sums = out[place]
            for j in range(width):
                sums[j] += (A[j] - a) ** 2 + (B[j] - b) ** 2 + (C[j] - c) ** 2 + (D[j] - d) ** 2
    for f in range(in_fours, len(columns)):
        for place, i in enumerate(rows):
            value, others, sums = columns[f, i], columns[f][start:], out[place]
            for j in range(width):
                sums[j] += (others[j] - value) ** 2


@summing_kernel
def _add_roots(squares: ndarray, tile: ndarray) -> float:
    """Add one row's distances to `tile`, and return their sum."""
    total = 0.0
    for j in range(len(tile)):
        distance = np.sqrt(squares[j])
        tile[j] += distance
        total += distance
    return total


def from_distances(condensed: ndarray, codes: ndarray) -> ndarray:
    """Find a and b from stored distances in SciPy's order."""
    n, sizes = len(codes), np.bincount(codes)
    rows = np.arange(n)
    offsets = np.array([row_offset(i, n) for i in range(n)])
    means = np.empty((2, n))
    for i, cluster in enumerate(codes):
        before, after = condensed[offsets[:i] + i], condensed[offsets[i] + rows[i + 1 :]]
        totals = np.bincount(codes, np.concatenate([before, [0.0], after]))
        means[:, i] = (
            totals[cluster] / max(sizes[cluster] - 1, 1),
            np.delete(totals / sizes, cluster).min(),
        )
    return means
