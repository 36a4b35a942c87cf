"""Turn a table and its weights into a graph, and find the range of lambda in which it changes."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from labkit.compute import require_memory
from labkit.convex.graph import Graph

LARGEST_LAMBDA = 1e300


def as_graph(points: np.ndarray, weights: Any) -> Graph:
    """One node per row and one edge per pair of rows with a positive weight."""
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
    edges = upper.tocoo()
    # Edges in a row that share a node would make the solver slower and its momentum unstable.
    order = np.random.default_rng(0).permutation(np.flatnonzero(edges.data))
    ends = np.column_stack([edges.row[order], edges.col[order]]).astype(np.uint32)
    return Graph(points, np.ones(n), ends, edges.data[order], 0.0)


def lambda_range(graph: Graph) -> tuple[float, float]:
    """A lambda at which no two different rows have met, and one at which all that can have."""
    n, (i, j) = len(graph.points), graph.ends.T.astype(np.int32)
    lengths = np.linalg.norm(graph.points[i] - graph.points[j], axis=1)
    if not lengths.any():
        return 1.0, 1.0
    # A centroid moves at most lambda times the total weight of its edges.
    speeds = np.bincount(graph.ends.ravel(), graph.weights.repeat(2))
    low = (lengths / (speeds[i] + speeds[j]))[lengths > 0].min()
    # The heaviest spanning tree can fuse everything alone, and no edge has more than this to carry.
    tree = csgraph.minimum_spanning_tree(sparse.csr_array((-graph.weights, (i, j)), shape=(n, n)))
    load = np.linalg.norm(graph.points - graph.points.mean(axis=0), axis=1).sum()
    return low / 2, min(float(load) / float(-tree.data.max()), LARGEST_LAMBDA)
