"""Build a tree from the top: Kaufman and Rousseeuw's DIANA."""

import numpy as np

from labkit.compute import kernel, progress
from labkit.dissimilarity import pair_position, row_count, row_offset
from labkit.inputs import Table
from labkit.precomputed import as_condensed, given_distances
from labkit.trees.merges import as_linkage_matrix


def divisive(X: Table, metric: str = "euclidean") -> np.ndarray:
    """Start with one cluster, and split clusters until every row is alone.

    The row farthest on average from the rest of its cluster starts a splinter group. Others follow,
    keenest first, while they are on average closer to that group than to those who stay.

    Parameters
    ----------
    X, metric
        As for `linkage`.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        A matrix like that of `linkage`. A height is the diameter of the cluster that was split.
    """
    D = as_condensed(X, metric, given_distances(X, metric))
    n = row_count(D)
    waiting, splits = [np.arange(n)], []
    with progress("Splits", n - 1) as advance:
        while waiting:
            if len(members := waiting.pop()) > 1:
                leaves, diameter = _split(D, n, members)
                splinter, rest = members[leaves], members[~leaves]
                splits.append((splinter[0], rest[0], diameter))
                waiting += [splinter, rest]
                advance(1)
    return as_linkage_matrix(np.array(splits[::-1], dtype=np.float64), sort=True)


@kernel
def _split(D: np.ndarray, n: int, members: np.ndarray) -> tuple[np.ndarray, float]:
    """Return which of the sorted `members` leave, and the diameter of them all."""
    m = len(members)
    to_all, diameter = _sums_and_diameter(D, n, members)
    to_splinter, leaves = np.zeros(m), np.zeros(m, np.bool_)
    if diameter == 0:  # any split of equal rows will do, and halving is quickest
        leaves[m // 2 :] = True
        return leaves, diameter
    mover = to_all.argmax()
    for gone in range(1, m):
        leaves[mover], row = True, members[mover]
        mover, keenest = -1, 0.0
        for i in range(m if gone < m - 1 else 0):
            if not leaves[i]:
                to_splinter[i] += D[pair_position(row, members[i], n)]
                pull = (to_all[i] - to_splinter[i]) / (m - gone - 1) - to_splinter[i] / gone
                if pull > keenest:
                    mover, keenest = i, pull
        if mover < 0:
            break
    return leaves, diameter


@kernel
def _sums_and_diameter(D: np.ndarray, n: int, members: np.ndarray) -> tuple[np.ndarray, float]:
    sums, diameter = np.zeros(len(members)), 0.0
    for i in range(len(members)):
        offset, total = row_offset(members[i], n), sums[i]
        for j in range(i + 1, len(members)):
            distance = D[offset + members[j]]
            total += distance
            sums[j] += distance
            diameter = max(diameter, distance)
        sums[i] = total
    return sums, diameter
