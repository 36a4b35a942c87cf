"""How well one clustering fits its data. Every label counts as a cluster, noise (-1) included."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from labkit.dissimilarity import distances
from labkit.inputs import Labels, Table, as_labels, as_matrix, check_count
from labkit.kmeans import update
from labkit.kmeans.costs import unit_of
from labkit.measures import mean_distances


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

    values, (codes, _) = as_matrix(X), as_labels(labels, X)
    if check_count(n_neighbors, "n_neighbors") >= len(values):
        raise ValueError(
            f"n_neighbors={n_neighbors} is too many: each row has only {len(values) - 1:,} others."
        )
    order = np.lexsort(values.T)  # so that ties fall the same way whatever the order of the rows
    search = NearestNeighbors(n_neighbors=n_neighbors).fit(rescaled(values[order])[0])
    neighbours = order[search.kneighbors()[1]][order.argsort()]
    return _per_row((codes[neighbours] == codes[:, None]).mean(axis=1), X, labels, "connectedness")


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
        own, nearest = mean_distances.from_rows(rescaled(X)[0], codes)
    else:
        own, nearest = mean_distances.from_distances(distances(X, metric), codes)
    larger = np.maximum(own, nearest)
    defined = (np.bincount(codes)[codes] > 1) & (larger > 0)
    widths = np.divide(nearest - own, larger, out=np.zeros(len(codes)), where=defined)
    return _per_row(widths, X, labels, "silhouette")


def rescaled(X: Table) -> tuple[np.ndarray, float]:
    """The rows around 0, in a unit whose squares neither vanish nor overflow, and that unit."""
    values = as_matrix(X)
    sample = np.sort(values[:: 1 + len(values) // 100], axis=0)
    points = values - sample[len(sample) // 2]  # a middling value, which no outlier can drag
    unit = unit_of(points)
    return points / unit, unit


def _squares_to_centre(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    offsets = points - update(points, codes)[codes]
    return np.einsum("ij,ij->i", offsets, offsets)


def _require_two_clusters(names: pd.Index, measure: str) -> None:
    if len(names) < 2:
        raise ValueError(f"{measure} needs at least 2 clusters, but the labels hold {len(names)}.")


def _per_row(values: np.ndarray, X: Table, labels: Labels, name: str) -> pd.Series:
    indexes = (each.index for each in (X, labels) if isinstance(each, pd.DataFrame | pd.Series))
    return pd.Series(values, index=next(indexes, None), name=name)
