"""The compiled loops of a run: find nearest centroids, take means, move single rows.

Each row keeps two bounds (Hamerly, 2010). Its own centroid is at most `upper` away and every other
is at least `lower` away. While upper < lower it cannot change cluster, and need not be measured.
"""

import numpy as np
from numpy import ndarray

from labkit.compute import kernel
from labkit.kmeans.costs import TILE, fill_tile, row_cost, tile_costs

ROUNDING = 1 + 1e-10
"""Two numbers within this ratio may differ by rounding alone."""


@kernel
def rows_in_doubt(
    before: ndarray,
    centroids: ndarray,
    labels: ndarray,
    bounds: ndarray,
    margins: ndarray,
    manhattan: bool,
) -> ndarray:
    """Loosen the bounds by how far the centroids went; list rows with upper * margin >= lower."""
    drifts, furthest = np.empty(len(centroids)), 0.0
    for k in range(len(centroids)):
        cost = row_cost(before, k, centroids, k, manhattan)
        drifts[k] = cost if manhattan else np.sqrt(cost)
        furthest = max(furthest, drifts[k])
    upper, lower = bounds[0], bounds[1]
    rows, count = np.empty(len(labels), np.int64), 0
    for i in range(len(labels)):
        upper[i] += drifts[labels[i]]
        lower[i] -= furthest
        rows[count] = i
        count += upper[i] * margins[labels[i]] >= lower[i]
    return rows[:count]


@kernel
def nearest_centroids(
    X: ndarray, rows: ndarray, centroids: ndarray, bounds: ndarray, manhattan: bool
) -> ndarray:
    """Return the nearest centroid of each of `rows`, the first if tied, and reset their bounds."""
    labels, tile = np.empty(len(rows), np.int64), np.empty((X.shape[1], TILE))
    costs, best, second = np.empty(TILE), np.empty(TILE), np.empty(TILE)
    for start in range(0, len(rows), TILE):
        batch, nearest = rows[start : start + TILE], labels[start : start + TILE]
        fill_tile(tile, X, batch)
        for place in range(len(batch)):
            nearest[place], best[place], second[place] = 0, np.inf, np.inf
        for k in range(len(centroids)):
            tile_costs(tile, centroids[k], manhattan, costs[: len(batch)])
            for place in range(len(batch)):
                nearest[place] = k if costs[place] < best[place] else nearest[place]
                second[place] = min(second[place], max(best[place], costs[place]))
                best[place] = min(best[place], costs[place])
        for place in range(len(batch)):
            bounds[0, batch[place]] = best[place] if manhattan else np.sqrt(best[place])
            bounds[1, batch[place]] = second[place] if manhattan else np.sqrt(second[place])
    return labels


@kernel
def cluster_means(X: ndarray, labels: ndarray, sizes: ndarray) -> ndarray:
    """The mean of each cluster. Summing gaps from one of its rows keeps an offset harmless."""
    means, anchors = np.zeros((len(sizes), X.shape[1])), np.empty(len(sizes), np.int64)
    for i in range(len(X)):
        anchors[labels[i]] = i
    for i in range(len(X)):
        mean, row, anchor = means[labels[i]], X[i], X[anchors[labels[i]]]
        for j in range(len(row)):
            mean[j] += row[j] - anchor[j]
    for k in range(len(sizes)):
        for j in range(X.shape[1]):
            means[k, j] = X[anchors[k], j] + means[k, j] / sizes[k]
    return means


@kernel
def move_rows(
    X: ndarray, rows: ndarray, labels: ndarray, centroids: ndarray, sizes: ndarray
) -> int:
    """Move each of `rows` in turn to wherever it lowers the WCSS most; return how many moved."""
    moved = 0
    for i in rows:
        old = new = labels[i]
        if sizes[old] == 1:
            continue
        best = row_cost(X, i, centroids, old, False) * sizes[old] / (sizes[old] - 1) / ROUNDING
        for k in range(len(centroids)):
            rise = row_cost(X, i, centroids, k, False) * sizes[k] / (sizes[k] + 1)
            if rise < best and k != old:
                new, best = k, rise
        if new != old:
            labels[i] = new
            sizes[old] -= 1
            sizes[new] += 1
            for j in range(X.shape[1]):
                centroids[old, j] -= (X[i, j] - centroids[old, j]) / sizes[old]
                centroids[new, j] += (X[i, j] - centroids[new, j]) / sizes[new]
            moved += 1
    return moved
