"""The compiled loops of a run: find nearest centroids, take means, move single rows.

Each row has some `slack`: how much further off its second-nearest centroid is than its own. Moving
centroids use the slack up, and until it is gone the row need not be measured again (Hamerly, 2010).
"""

import numpy as np
from numpy import ndarray

from labkit.compute import kernel
from labkit.kmeans.costs import TILE, row_cost, tile_costs

ROUNDING = 1 + 1e-10
"""Two numbers within this ratio may differ by rounding alone."""


@kernel
def rows_in_doubt(
    before: ndarray, centroids: ndarray, labels: ndarray, slack: ndarray, manhattan: bool
) -> ndarray:
    """Take the centroids' drift from `before` off the slack; list the rows that have none left."""
    drifts, furthest = np.empty(len(centroids)), 0.0
    for k in range(len(centroids)):
        cost = row_cost(before[k], centroids[k], manhattan)
        drifts[k] = cost if manhattan else np.sqrt(cost)
        furthest = max(furthest, drifts[k])
    rows, count = np.empty(len(labels), np.uint32), np.uint64(0)
    for i in range(len(labels)):
        slack[i] -= drifts[labels[i]] + furthest
    for i in range(len(labels)):
        rows[count] = i
        count += np.uint64(slack[i] <= 0)
    return rows[:count]


@kernel
def nearest_centroids(
    X: ndarray, rows: ndarray, centroids: ndarray, slack: ndarray, manhattan: bool
) -> ndarray:
    """Return the nearest centroid of each of `rows`, the first if tied, and renew their slack."""
    labels = np.empty(len(rows), np.uint32)
    tile = np.zeros((X.shape[1], TILE + 8))  # a width of exactly TILE would crowd the cache
    costs, best, second, nearest = np.empty(TILE), np.empty(TILE), np.empty(TILE), np.empty(TILE)
    for start in range(0, len(rows), TILE):
        batch = rows[start : start + TILE]
        for place in range(len(batch)):
            i = batch[place]
            for j in range(X.shape[1]):
                tile[j, place] = X[i, j]
        for place in range(TILE):
            nearest[place], best[place], second[place] = 0, np.inf, np.inf
        for k in range(len(centroids)):
            tile_costs(tile, centroids[k], manhattan, costs)
            for place in range(TILE):
                cost, lowest, runner_up = costs[place], best[place], second[place]
                # k only grows, so this max is an `if cost < lowest` that needs no branch
                nearest[place] = max(nearest[place], k * (cost < lowest))
                second[place] = min(runner_up, max(lowest, cost))
                best[place] = min(lowest, cost)
        if not manhattan:
            for place in range(TILE):
                best[place], second[place] = np.sqrt(best[place]), np.sqrt(second[place])
        for place in range(len(batch)):
            labels[start + place] = nearest[place]
            slack[batch[place]] = second[place] - best[place] * ROUNDING
    return labels


@kernel
def relabel(
    X: ndarray,
    rows: ndarray,
    nearest: ndarray,
    labels: ndarray,
    centroids: ndarray,
    sizes: ndarray,
    pulls: ndarray,
) -> int:
    """Give `rows` their `nearest` labels and return how many changed.

    A row that joins a cluster pulls its centroid nearer, and one that leaves stops pulling.
    """
    changed = 0
    for place in range(len(rows)):
        i, new = rows[place], nearest[place]
        old = labels[i]
        if new != old:
            labels[i] = new
            sizes[old] -= 1
            sizes[new] += 1
            for j in range(X.shape[1]):
                pulls[old, j] -= X[i, j] - centroids[old, j]
                pulls[new, j] += X[i, j] - centroids[new, j]
            changed += 1
    return changed


@kernel
def cluster_means(X: ndarray, labels: ndarray, sizes: ndarray) -> ndarray:
    """The mean of each cluster. Summing gaps from one of its rows keeps an offset harmless."""
    means, anchors = np.zeros((len(sizes), X.shape[1])), np.empty(len(sizes), np.uint32)
    for i in range(len(X)):
        anchors[labels[i]] = i
    for i in range(len(X)):
        k = labels[i]
        anchor = anchors[k]
        for j in range(X.shape[1]):
            means[k, j] += X[i, j] - X[anchor, j]
    for k in range(len(sizes)):
        for j in range(X.shape[1]):
            means[k, j] = X[anchors[k], j] + means[k, j] / sizes[k]
    return means


@kernel
def move_rows(
    X: ndarray, rows: ndarray, labels: ndarray, centroids: ndarray, sizes: ndarray, slack: ndarray
) -> int:
    """Move each of `rows` in turn to wherever it lowers the WCSS most; return how many moved.

    Leaving a cluster of n rows saves n / (n - 1) times a row's cost there, and joining one adds
    n / (n + 1) times its cost. So a move can pay although the row's own centroid is the nearest.
    """
    moved = 0
    for i in rows:
        old = new = labels[i]
        if sizes[old] == 1:
            continue
        fall = row_cost(X[i], centroids[old], False) * sizes[old] / (sizes[old] - 1)
        rise = np.inf
        for k in range(len(centroids)):
            cost = row_cost(X[i], centroids[k], False) * (sizes[k] / (sizes[k] + 1))
            if cost < rise and k != old:
                new, rise = k, cost
        slack[i] = np.sqrt(rise) - np.sqrt(fall)
        if rise * ROUNDING < fall:
            labels[i] = new
            sizes[old] -= 1
            sizes[new] += 1
            for j in range(X.shape[1]):
                centroids[old, j] -= (X[i, j] - centroids[old, j]) / sizes[old]
                centroids[new, j] += (X[i, j] - centroids[new, j]) / sizes[new]
            moved += 1
    return moved
