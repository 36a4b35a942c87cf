"""How well one clustering fits its data. Every label counts as a cluster, noise (-1) included."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from labkit.compute import in_threads, summing_kernel
from labkit.inputs import Labels, Table, as_labels, as_matrix, check_count
from labkit.kmeans import update
from labkit.kmeans.costs import unit_of

TILE = 512  # distances worked on at once: few enough to stay in the processor's nearest cache
BLOCK = 128  # rows given to a thread at a time


def wcss(X: Table, labels: Labels) -> float:
    """The within-cluster sum of squares: squared distances from rows to their cluster's mean."""
    (points, unit), (codes, _) = rescaled(X), as_labels(labels, X)
    return float(_squares_to_centre(points, codes).sum()) * unit * unit


def compactness(X: Table, labels: Labels) -> pd.Series:
    """For each cluster, the mean distance from its rows to its centre. Smaller is tighter."""
    (points, unit), (codes, names) = rescaled(X), as_labels(labels, X)
    radii = np.bincount(codes, np.sqrt(_squares_to_centre(points, codes))) / np.bincount(codes)
    return pd.Series(radii * unit, index=names.rename("cluster"), name="compactness")


def separability(X: Table, labels: Labels) -> pd.Series:
    """For each cluster, the distance from its centre to the nearest other. Larger is clearer."""
    (points, unit), (codes, names) = rescaled(X), as_labels(labels, X)
    _require_two_clusters(names, "Separability")
    centres = update(points, codes)
    gaps = KDTree(centres).query(centres, k=2)[0][:, 1]
    return pd.Series(gaps * unit, index=names.rename("cluster"), name="separability")


def connectedness(X: Table, labels: Labels, n_neighbors: int = 10) -> pd.Series:
    """For each row, the share of its `n_neighbors` nearest rows that are in its own cluster.

    It is 1 inside a cluster of any shape and falls at a border. Among equally distant rows, which
    ones count as neighbours is arbitrary.
    """
    from sklearn.neighbors import NearestNeighbors

    (points, _), (codes, _) = rescaled(X), as_labels(labels, X)
    if check_count(n_neighbors, "n_neighbors") >= len(points):
        raise ValueError(
            f"n_neighbors={n_neighbors} is too many: each row has only {len(points) - 1:,} others."
        )
    neighbours = NearestNeighbors(n_neighbors=n_neighbors).fit(points).kneighbors()[1]
    return _per_row((codes[neighbours] == codes[:, None]).mean(axis=1), X, "connectedness")


def silhouette(X: Table, labels: Labels, metric: str = "euclidean") -> pd.Series:
    """For each row, (b - a) / max(a, b): near 1 if it sits well, below 0 if it seems misplaced.

    Here a is the row's mean distance to the rest of its cluster, and b is its mean distance to
    the nearest other cluster. A row alone in its cluster scores 0, as in R.

    Parameters
    ----------
    X : DataFrame or array
    labels : Series, array or list
    metric : str
        Any metric of `labkit.distances`. Euclidean distances are never stored, so memory grows
        with n; for the others it grows with n squared.
    """
    codes, names = as_labels(labels, X)
    _require_two_clusters(names, "The silhouette")
    if metric == "euclidean":
        own, nearest = _euclidean_means(rescaled(X)[0], codes)
    else:
        from labkit.dissimilarity import distances

        own, nearest = _stored_means(distances(X, metric), codes)
    larger = np.maximum(own, nearest)
    defined = (np.bincount(codes)[codes] > 1) & (larger > 0)
    widths = np.divide(nearest - own, larger, out=np.zeros(len(codes)), where=defined)
    return _per_row(widths, X, "silhouette")


def _euclidean_means(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The silhouette's a and b for every row, from the rows themselves."""
    columns = np.ascontiguousarray(points[np.argsort(codes, kind="stable")].T)
    edges = np.append(0, np.bincount(codes).cumsum())
    means = np.empty((2, len(points)))

    def measure(first: int) -> None:
        rows = slice(first, first + BLOCK)
        _block_means(points[rows], codes[rows], columns, edges, means[0, rows], means[1, rows])

    in_threads(measure, range(0, len(points), BLOCK), "Silhouette")
    return means


@summing_kernel
def _block_means(
    rows: np.ndarray,
    codes: np.ndarray,
    columns: np.ndarray,
    edges: np.ndarray,
    own: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Fill `own` and `nearest` for a few rows. Cluster c is `columns[:, edges[c]:edges[c + 1]]`."""
    squares, totals = np.empty(TILE), np.empty(len(rows))
    nearest[:] = np.inf
    for cluster in range(len(edges) - 1):
        first, last = edges[cluster], edges[cluster + 1]
        totals[:] = 0.0
        for start in range(first, last, TILE):
            tile = squares[: min(TILE, last - start)]
            for i in range(len(rows)):
                totals[i] += _sum_of_distances(rows[i], columns, start, tile)
        for i in range(len(rows)):
            if codes[i] == cluster:
                own[i] = totals[i] / max(last - first - 1, 1)
            else:
                nearest[i] = min(nearest[i], totals[i] / (last - first))


@summing_kernel
def _sum_of_distances(row: np.ndarray, columns: np.ndarray, start: int, tile: np.ndarray) -> float:
    """Add up the distances from `row` to `len(tile)` rows of the data, from `start` on."""
    tile[:] = 0.0
    for f in range(len(row)):
        value, others = row[f], columns[f][start:]
        for j in range(len(tile)):
            tile[j] += (others[j] - value) ** 2
    total = 0.0
    for j in range(len(tile)):
        total += np.sqrt(tile[j])
    return total


def _stored_means(condensed: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The silhouette's a and b for every row, from distances in SciPy's order."""
    n, sizes = len(codes), np.bincount(codes)
    rows = np.arange(n)
    offsets = rows * (2 * n - rows - 3) // 2 - 1  # the pair i < j is at offsets[i] + j
    means = np.empty((2, n))
    for i, cluster in enumerate(codes):
        before, after = condensed[offsets[:i] + i], condensed[offsets[i] + rows[i + 1 :]]
        totals = np.bincount(codes, np.concatenate([before, [0.0], after]))
        means[:, i] = (
            totals[cluster] / max(sizes[cluster] - 1, 1),
            np.delete(totals / sizes, cluster).min(),
        )
    return means


def rescaled(X: Table) -> tuple[np.ndarray, float]:
    """The rows around 0, in a unit whose squares neither vanish nor overflow, and that unit."""
    values = as_matrix(X)
    points = values - np.median(values[:: 1 + len(values) // 100], axis=0)
    unit = unit_of(points)
    return points / unit, unit


def _squares_to_centre(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    offsets = points - update(points, codes)[codes]
    return np.einsum("ij,ij->i", offsets, offsets)


def _require_two_clusters(names: pd.Index, measure: str) -> None:
    if len(names) < 2:
        raise ValueError(f"{measure} needs at least 2 clusters, but the labels hold {len(names)}.")


def _per_row(values: np.ndarray, X: Table, name: str) -> pd.Series:
    return pd.Series(values, index=X.index if isinstance(X, pd.DataFrame) else None, name=name)
