"""Build a tree from the top, as in chapter 6: Kaufman and Rousseeuw's DIANA."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from labkit.compute import tracked
from labkit.distance.metrics import row_count, row_offsets
from labkit.distance.precomputed import as_condensed, given_distances
from labkit.hierarchy.trees import as_tree, require_two_rows
from labkit.inputs import Table


def split(members: ndarray, between: Callable[..., ndarray]) -> tuple[ndarray, float]:
    """Return which of a cluster's `members` form the splinter group, and the cluster's diameter."""
    m, to_all, diameter = len(members), np.empty(len(members)), 0.0
    for first in range(0, m, step := 1 + 30_000 // m):
        lines = between(members[first : first + step, None], members)
        to_all[first : first + step], diameter = lines.sum(axis=1), max(diameter, lines.max())
    if diameter == 0:  # any split of equal rows will do, and halving is quickest
        return np.arange(m) >= m // 2, diameter

    # The row that is furthest from the others on average leaves.
    in_splinter, to_splinter, mover = np.zeros(m, bool), np.zeros(m), to_all.argmax()
    in_splinter[mover] = True
    # Others follow, keenest first, while they are nearer on average to it than to those who stay.
    for gone in range(1, m - 1):
        to_splinter += between(members[mover], members)
        keenness = (to_all - to_splinter) / (m - gone - 1) - to_splinter / gone
        keenness[in_splinter] = 0
        if keenness[mover := keenness.argmax()] <= 0:
            break
        in_splinter[mover] = True
    return in_splinter, diameter


def divisive(X: Table, metric: str = "euclidean") -> ndarray:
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
    n = require_two_rows(row_count(D))
    offsets, waiting, splits = row_offsets(n), [np.arange(n)], []

    def between(i: ndarray, j: ndarray) -> ndarray:
        return np.where(i == j, 0, D[offsets[np.minimum(i, j)] + np.maximum(i, j)])

    for _ in tracked(range(n - 1), "Splits"):
        members = waiting.pop()
        in_splinter, diameter = split(members, between)
        splinter, rest = members[in_splinter], members[~in_splinter]
        splits.append((splinter[0], rest[0], diameter))
        waiting += [side for side in (splinter, rest) if len(side) > 1]
    return as_tree(np.array(splits[::-1]))
