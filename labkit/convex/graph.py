"""The weight graph: a node for each row, and an edge for each pair of rows with a weight."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import sparse
from scipy.sparse import csgraph

from labkit.compute import require_memory
from labkit.kmeans.rows import means

LARGEST_LAMBDA = 1e300
TURNS = 8  # with more, momentum often goes astray


@dataclass
class Graph:
    """Nodes at `X`, and edges from nodes `i` to later nodes `j` with their `weights`.

    A node may stand for several rows that share a centroid. Then `X` has their mean, `sizes` their
    number, and `scatter` the part of the fit that lies between those rows and their means.
    """

    X: ndarray
    i: ndarray
    j: ndarray
    weights: ndarray
    sizes: ndarray
    scatter: float = 0.0
    turns: int = TURNS  # the most `parts` into which a large graph's edges are cut; 0 for a part

    def __post_init__(self) -> None:
        X, i, j, sizes, m = self.X, self.i, self.j, self.sizes, len(self.i)
        self.row_differences, ends = self.across(X), np.column_stack([i, j]).ravel()
        gives = np.tile([1, -1], m) / sizes[ends]  # a large node gives way less
        self._gives = sparse.csc_array((gives, ends, 2 * np.arange(m + 1)), (len(X), m))
        # The edges at a node must share the work of moving it, or together they would overshoot.
        crowding = np.bincount(ends, minlength=len(X)) / sizes
        stride = 1.25 if self.turns else 1  # parts that take turns must tread more gently
        self.step_sizes = stride / (crowding[i] + crowding[j])[:, None]
        count = min(self.turns, self.row_differences.size // 10_000)
        cuts = [slice(m * k // count, m * (k + 1) // count) for k in range(count) if count > 1]
        self.parts = [(at, Graph(X, i[at], j[at], self.weights[at], sizes, turns=0)) for at in cuts]

    def limits(self, lam: float) -> ndarray:
        """How hard each edge may pull: lambda times its weight, but neither 0 nor infinite."""
        with np.errstate(over="ignore"):
            return np.clip(lam * self.weights, 1e-300, 1e300)

    def across(self, U: ndarray) -> ndarray:
        """For each edge, the difference between the centroids at its ends."""
        return U.take(self.i, axis=0) - U.take(self.j, axis=0)

    def moves(self, pulls: ndarray) -> ndarray:
        """How far the pulls of its edges move each node's centroid."""
        return self._gives @ pulls

    def joined_by(self, chosen: ndarray) -> ndarray:
        """Number the groups that the `chosen` edges connect."""
        nodes, edges = np.arange(len(self.X)), np.flatnonzero(chosen)
        first, a, b = nodes.copy(), self.i[edges], self.j[edges]
        while len(a):
            np.minimum.at(first, np.maximum(a, b), np.minimum(a, b))  # point to an earlier group
            while ((further := first[first]) != first).any():
                first = further
            apart = np.flatnonzero(first[a] != first[b])
            a, b = first[a[apart]], first[b[apart]]
        return (np.cumsum(first == nodes) - 1)[first]

    def means(self, U: ndarray, labels: ndarray) -> ndarray:
        """The mean of `U` over the rows of each group."""
        return means(U, labels, self.sizes)

    def contracted(self, groups: ndarray, pulls: ndarray) -> tuple["Graph", ndarray]:
        """Make each group one node. Edges between the same two groups add up, as do their pulls."""
        X, a, b = self.means(self.X, groups), groups[self.i], groups[self.j]
        outer = np.flatnonzero(a != b)
        a, b = a[outer].astype(np.int64), b[outer].astype(np.int64)
        edge, pairs = pd.factorize(np.minimum(a, b) * len(X) + np.maximum(a, b))
        adding = sparse.csc_array(
            (np.sign(b - a), edge, np.arange(len(a) + 1)), (len(pairs), len(a))
        )
        i, j = np.array(np.divmod(pairs, len(X)), np.intp)
        weights, sizes = np.bincount(edge, self.weights[outer]), np.bincount(groups, self.sizes)
        scatter = self.scatter + 0.5 * self.sizes @ squares(self.X - X[groups])
        return Graph(X, i, j, weights, sizes, scatter), adding @ pulls[outer]


def squares(vectors: ndarray) -> ndarray:
    """The squared length of each row of `vectors`."""
    return (vectors * vectors) @ np.ones(vectors.shape[1])


def lengths(vectors: ndarray) -> ndarray:
    """The length of each row of `vectors`."""
    return np.sqrt(squares(vectors))


def overlay(first: ndarray, second: ndarray) -> ndarray:
    """Number the groups of rows that are together in both partitions."""
    return pd.factorize(first.astype(np.int64) * len(first) + second)[0]


def as_graph(points: ndarray, weights: Any) -> tuple[Graph, ndarray]:
    """Check the user's `weights`. Return their graph, and the node that stands for each row."""
    n, p = points.shape
    if np.shape(weights) != (n, n):
        raise ValueError(
            f"weights must have a row and a column for each of the {n:,} rows of X, but its shape "
            f"is {np.shape(weights)}. labkit.convex_weights(X) makes such a matrix."
        )
    weights = weights if sparse.issparse(weights) else np.asarray(weights, dtype=float)
    count = weights.nnz if sparse.issparse(weights) else np.count_nonzero(weights)
    instead = "Use fewer rows or columns, or sparser weights: convex_weights(X, n_neighbors=5)."
    require_memory(count * (80 + 128 * p), f"Convex clustering with {count // 2:,} edges", instead)
    matrix = sparse.csr_array(weights, dtype=float)
    if not (np.isfinite(matrix.data) & (matrix.data >= 0)).all():
        raise ValueError("weights must not be negative, missing or infinite.")
    upper, lower = sparse.triu(matrix, 1, "csr"), sparse.triu(matrix.T, 1, "csr")
    if lower.count_nonzero() and (abs(upper - lower) > 1e-6 * upper).count_nonzero():
        raise ValueError("weights must be symmetric. For a matrix W, pass (W + W.T) / 2.")
    rows = csgraph.reverse_cuthill_mckee(upper)  # neighbours are quicker to reach if stored nearby
    edges = sparse.triu((upper + upper.T)[rows][:, rows], 1)
    dealt = np.random.default_rng(0).integers(TURNS, size=edges.nnz).argsort(kind="stable")
    i, j = np.array(edges.coords, np.intp).take(dealt, axis=1)
    return Graph(points[rows], i, j, edges.data[dealt], np.ones(n)), rows.argsort()


def lambda_range(graph: Graph) -> tuple[float, float]:
    """A lambda at which no two different rows have met, and one at which all that can have."""
    n, i, j, gaps = len(graph.X), graph.i, graph.j, lengths(graph.row_differences)
    if not gaps.any():
        return 1.0, 1.0
    # A centroid moves at most lambda times the total weight of its edges.
    speeds = np.bincount(i, graph.weights, n) + np.bincount(j, graph.weights, n)
    low = (gaps / (speeds[i] + speeds[j]))[gaps > 0].min()
    # The heaviest spanning tree can fuse everything alone, and no edge has more than this to carry.
    edges = sparse.csr_array((-graph.weights, np.array([i, j], np.int32)), shape=(n, n))
    load = float(lengths(graph.X - graph.X.mean(axis=0)).sum())
    return low / 2, min(
        load / float(-csgraph.minimum_spanning_tree(edges).data.max()), LARGEST_LAMBDA
    )
