"""How well one clustering fits its data.

Rows labelled -1 are noise, which is no cluster. Each measure is that of the other rows alone.
"""

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.spatial import KDTree

from labkit.compute import tracked
from labkit.distance import gower
from labkit.distance.euclidean import rescaled
from labkit.distance.metrics import Points
from labkit.inputs import Labels, Table, as_labels, as_matrix, check_count
from labkit.kmeans.rows import means

NOISE = [-1, "-1", "noise"]  # the label, as it may be read from a file, and as `plots.named` has it
BLOCK, TILE = 400, 120_000  # rows, and distances from them, that fit in the processor's cache


def wcss(X: Table, labels: Labels) -> float:
    """The within-cluster sum of squares: squared distances from rows to their cluster's mean."""
    kept, codes, _ = _clusters(X, labels, "The WCSS")
    points, unit = rescaled(as_matrix(X)[kept])
    return float(_squares_to_centre(points, codes).sum()) * unit * unit


def compactness(X: Table, labels: Labels) -> pd.Series:
    """For each cluster, the mean distance from its rows to its centre. Smaller is tighter."""
    kept, codes, names = _clusters(X, labels, "Compactness")
    points, unit = rescaled(as_matrix(X)[kept])
    radii = np.bincount(codes, np.sqrt(_squares_to_centre(points, codes))) / np.bincount(codes)
    return pd.Series(radii * unit, index=names, name="compactness")


def separability(X: Table, labels: Labels) -> pd.Series:
    """For each cluster, the distance from its centre to the nearest other. Larger is clearer."""
    kept, codes, names = _clusters(X, labels, "Separability", least=2)
    points, unit = rescaled(as_matrix(X)[kept])
    centres = means(points, codes)
    gaps = KDTree(centres).query(centres, k=2)[0][:, 1]
    return pd.Series(gaps * unit, index=names, name="separability")


def connectedness(X: Table, labels: Labels, n_neighbors: int = 10) -> pd.Series:
    """For each row, the share of its `n_neighbors` nearest rows that are in its own cluster.

    It is 1 inside a cluster of any shape and falls at a border. Among equally distant rows, which
    ones count as neighbours is arbitrary. Noise (-1) is nobody's neighbour, and scores NaN.
    """
    from sklearn.neighbors import NearestNeighbors

    kept, codes, _ = _clusters(X, labels, "Connectedness")
    values = as_matrix(X)[kept]
    if check_count(n_neighbors, "n_neighbors") >= len(values):
        raise ValueError(
            f"n_neighbors={n_neighbors} is too many: each row has only {len(values) - 1:,} others."
        )
    order = np.lexsort(values.T)  # so that ties fall the same way whatever the order of the rows
    search = NearestNeighbors(n_neighbors=n_neighbors).fit(rescaled(values[order])[0])
    neighbours = order[search.kneighbors()[1]][order.argsort()]
    shares = (codes[neighbours] == codes[:, None]).mean(axis=1)
    return _per_row(shares, kept, X, labels, "connectedness")


def silhouette(X: Table, labels: Labels, metric: str = "euclidean") -> pd.Series:
    """For each row, (b - a) / max(a, b): near 1 if it sits well, below 0 if it seems misplaced.

    Here a is the row's mean distance to the rest of its cluster, and b is its mean distance to
    the nearest other cluster. A row alone in its cluster scores 0, as in R. Noise (-1) is left
    out, and scores NaN.

    Parameters
    ----------
    X : DataFrame or array
    labels : Series, array or list
    metric : str
        Any metric of `labkit.distances`. No distances are stored.
    """
    kept, codes, _ = _clusters(X, labels, "The silhouette", least=2)
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    rows = gower.as_frame(X) if metric == "gower" else as_matrix(X)
    points = Points(rows.take(kept[order], axis=0), metric)
    a, b = _mean_distances(points, sizes)[:, order.argsort()]
    defined = (sizes[codes] > 1) & (np.maximum(a, b) > 0)
    widths = np.divide(b - a, np.maximum(a, b), out=np.zeros(len(codes)), where=defined)
    return _per_row(widths, kept, X, labels, "silhouette")


def _mean_distances(points: Points, sizes: ndarray) -> ndarray:
    """The silhouette's a and b, for rows that are sorted by cluster. Each pair is measured once.

    A block of a cluster's rows is measured against all rows from itself on. That tells it about
    the later clusters, and tells the later rows about its cluster.
    """
    n, edges = len(points), np.append(0, sizes.cumsum())
    a, b, received = np.zeros(n), np.full(n, np.inf), np.zeros(n)
    blocks = [(c, i) for c in range(len(sizes)) for i in range(edges[c], edges[c + 1], BLOCK)]
    for c, first in tracked(blocks, "Silhouette"):
        end = edges[c + 1]
        last = min(first + BLOCK, end)
        totals, step = np.zeros((last - first, len(sizes))), TILE // (last - first)
        for start in range(first, n, step):
            D = points.between(first, last, start, stop := min(start + step, n))
            low, high = edges.searchsorted(start, "right") - 1, edges.searchsorted(stop)
            totals[:, low:high] += np.add.reduceat(D, (edges[low:high] - start).clip(0), axis=1)
            received[max(start, last) : stop] += (np.ones(len(D)) @ D)[max(last - start, 0) :]
        a[first:last] = totals[:, c] + received[first:last]
        later = (totals[:, c + 1 :] / sizes[c + 1 :]).min(axis=1, initial=np.inf)
        b[first:last] = np.minimum(b[first:last], later)
        if last == end:
            b[end:], received[:] = np.minimum(b[end:], received[end:] / sizes[c]), 0
    return np.array([a / np.maximum(sizes - 1, 1).repeat(sizes), b])


def _clusters(
    X: Table, labels: Labels, measure: str, least: int = 1
) -> tuple[ndarray, ndarray, pd.Index]:
    """The positions of the rows that are not noise, their clusters' numbers, and the names."""
    codes, names = as_labels(labels, X)
    real = ~names.astype(object).isin(NOISE)
    if real.sum() < least:
        besides = "" if real.all() else ", besides noise (-1)"
        raise ValueError(
            f"{measure} needs at least {least} cluster{'s' if least > 1 else ''}, "
            f"but the labels hold {real.sum()}{besides}."
        )
    kept = np.flatnonzero(real[codes])
    return kept, (real.cumsum() - 1)[codes[kept]], names[real].rename("cluster")


def _squares_to_centre(points: ndarray, codes: ndarray) -> ndarray:
    offsets = points - means(points, codes)[codes]
    return np.einsum("ij,ij->i", offsets, offsets)


def _per_row(values: ndarray, kept: ndarray, X: Table, labels: Labels, name: str) -> pd.Series:
    indexes = (each.index for each in (X, labels) if isinstance(each, pd.DataFrame | pd.Series))
    everyone = np.full(len(labels), np.nan)
    everyone[kept] = values
    return pd.Series(everyone, index=next(indexes, None), name=name)
