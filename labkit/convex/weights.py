"""Which pairs of rows pull on each other, and how hard."""

from numbers import Real

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from labkit.compute import require_memory, tracked
from labkit.inputs import Table, as_matrix, check_count

SMALLEST_WEIGHT = 1e-200  # an edge whose weight rounded to 0 would cut the graph
TIE = 1 + 1e-6  # distances within this ratio are equal, so that rounding never picks a neighbour
ROWS_PER_QUERY = 1024


def convex_weights(X: Table, n_neighbors: int = 10, phi: float | None = None) -> sparse.csr_array:
    """Weights exp(-phi * squared distance) between neighbouring rows.

    Two rows are joined if either is among the other's nearest. While that leaves separate groups,
    each group is also joined to the row closest to it, so that a path can end in one cluster.

    Parameters
    ----------
    X : table of shape (n, p)
    n_neighbors : int
        Neighbours per row. Rows tied for the last place all count.
    phi : float, optional
        How fast weights fall with distance; 0 makes them all 1. The default is 2 over the sum of
        the columns' variances, which gives the same weights in any units.

    Returns
    -------
    scipy.sparse.csr_array of shape (n, n)
        Symmetric and connected. No edge weighs less than 1e-200.
    """
    points, _, unit = rescaled_about_median(as_matrix(X))
    n = len(points)
    k = min(check_count(n_neighbors, "n_neighbors"), n - 1)
    if phi is not None and not (isinstance(phi, Real) and 0 <= phi < np.inf):
        raise ValueError(f"phi must be a number of at least 0, or None, not {phi!r}.")
    tree = KDTree(points)
    linked = _linked(_neighbours(tree, k), n)
    while (groups := connected_components(linked, directed=False))[0] > 1:
        linked += _linked(_bridges(tree, groups[1]), n)
    i, j = linked.nonzero()
    squared = sum((column[i] - column[j]) ** 2 for column in points.T)
    rate = 2 / (points.var(axis=0).sum() or 1) if phi is None else phi * unit * unit
    weights = np.maximum(np.exp(-rate * squared), SMALLEST_WEIGHT)
    return sparse.csr_array((weights, (i, j)), shape=(n, n))


def rescaled_about_median(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Return `points` near 0 and of size near 1, with X = origin + unit * points."""
    origin = np.median(X, axis=0)
    unit = 2.0 ** int(np.frexp(np.abs(X - origin).max())[1])
    return (X - origin) / unit, origin, unit


def _linked(pairs: np.ndarray, n: int) -> sparse.csr_array:
    i, j = pairs[:, pairs[0] != pairs[1]].astype(np.int32)
    one_way = sparse.csr_array((np.ones(len(i), bool), (i, j)), shape=(n, n))
    return one_way + one_way.T


def _require_room(n_pairs: int) -> None:
    instead = "Use fewer neighbours or fewer rows, and drop repeated rows."
    require_memory(120 * n_pairs, f"Weighting {n_pairs:,} pairs of neighbours", instead)


def _nearest(tree: KDTree, points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    blocks = np.array_split(points, len(points) // ROWS_PER_QUERY + 1)
    found = [tree.query(block, range(1, k + 1)) for block in tracked(blocks, "Neighbours")]
    distances, rows = zip(*found, strict=True)
    return np.vstack(distances), np.vstack(rows)


def _neighbours(tree: KDTree, k: int) -> np.ndarray:
    """Pair each row with itself, its `k` nearest, and any that tie with the last of them."""
    _require_room(tree.n * k)
    distances, nearest = _nearest(tree, tree.data, k + 2)
    tied = np.flatnonzero(distances[:, k + 1] <= TIE * distances[:, k])
    pairs = np.stack([np.arange(tree.n).repeat(k + 1), nearest[:, : k + 1].ravel()])
    return np.hstack([pairs, _within(tree, tied, distances[tied, k])])


def _within(tree: KDTree, rows: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Pair each of `rows` with every row within its `reach`."""
    counts = tree.query_ball_point(tree.data[rows], TIE * reach, return_length=True)
    _require_room(counts.sum())
    found = tree.query_ball_point(tree.data[rows], TIE * reach)
    return np.stack([rows.repeat(counts), np.concatenate([rows[:0], *found])])


def _bridges(tree: KDTree, groups: np.ndarray) -> np.ndarray:
    """The shortest pairs that lead out of each group."""
    way_out = np.full(tree.n, np.inf)
    # Two groups' numbers differ in some binary digit, so these few searches cover every pair.
    for digit in range(int(groups.max()).bit_length()):
        ones = (groups >> digit) % 2 == 1
        for side in (ones, ~ones):
            distances, _ = _nearest(KDTree(tree.data[~side]), tree.data[side], 1)
            way_out[side] = np.minimum(way_out[side], distances[:, 0])
    shortest = np.full(groups.max() + 1, np.inf)
    np.minimum.at(shortest, groups, way_out)
    exits = np.flatnonzero(way_out <= TIE * shortest[groups])
    pairs = _within(tree, exits, way_out[exits])
    return pairs[:, groups[pairs[0]] != groups[pairs[1]]]
