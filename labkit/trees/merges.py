"""What the tree builders share. A merge is recorded as a row of each side, and the height."""

import numpy as np

from labkit.compute import kernel

BLOCK = 128


def as_linkage_matrix(merges: np.ndarray, sort: bool) -> np.ndarray:
    """Return SciPy's matrix for `merges`, taken in their own order or from the lowest up."""
    if len(merges) == 0:
        raise ValueError("A tree needs at least 2 rows, and X has 1.")
    if sort:
        merges = merges[np.argsort(merges[:, 2], kind="stable")]
    return _number_clusters(merges)


@kernel
def _number_clusters(merges: np.ndarray) -> np.ndarray:
    n = len(merges) + 1
    Z, parent = np.empty((n - 1, 4)), np.arange(2 * n - 1)
    for step in range(n - 1):
        a, b = _root(parent, int(merges[step, 0])), _root(parent, int(merges[step, 1]))
        parent[a] = parent[b] = n + step
        size = (Z[a - n, 3] if a >= n else 1.0) + (Z[b - n, 3] if b >= n else 1.0)
        Z[step, 0], Z[step, 1], Z[step, 2], Z[step, 3] = min(a, b), max(a, b), merges[step, 2], size
    return Z


@kernel
def _root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def argmin(bits: np.ndarray) -> int:
    """The position of the first smallest of some distances, passed as a view of integers.

    Floats that are not negative sort as their bits do, and integers are compared several at once.
    """
    least, position = bits[0], 0
    for start in range(0, len(bits), BLOCK):
        lowest = least
        for j in range(np.uint64(start), np.uint64(min(start + BLOCK, len(bits)))):
            lowest = min(lowest, bits[j])
        if lowest < least:
            least, position = lowest, start
    while bits[position] != least:
        position += 1
    return position
