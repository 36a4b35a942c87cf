"""Where a run's centroids start."""

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from labkit.compute import stop_if_abandoned, summing_kernel
from labkit.kmeans.costs import TILE, Data, tile_costs
from labkit.kmeans.steps import cluster_means


def random_rows(data: Data, n_clusters: int, rng: Generator) -> ndarray:
    """K rows drawn at random, no two of them equal."""
    drawn = {}
    for i in rng.permutation(len(data.X)):
        drawn[tuple(data.X[i])] = i
        if len(drawn) == n_clusters:
            break
    return data.X[list(drawn.values())]


def random_partition(data: Data, n_clusters: int, rng: Generator) -> ndarray:
    """The means of K groups into which the rows are dealt at random."""
    labels = rng.permutation(len(data.X)) % n_clusters
    return cluster_means(data.X, labels, np.bincount(labels))


def plus_plus(data: Data, n_clusters: int, rng: Generator) -> ndarray:
    """K rows, each drawn with a chance in proportion to its cost at the rows drawn before it.

    This is greedy k-means++, as in scikit-learn: each time, the best of a few draws is kept.
    """
    costs = np.full(len(data.X), np.inf)
    chosen = [
        keep_best(data.X, data.tiles, rng.integers(len(costs), size=1), costs, data.manhattan)
    ]
    for chances in rng.random((n_clusters - 1, 2 + int(np.log(n_clusters)))):
        stop_if_abandoned()
        chosen.append(add_centroid(data, costs, chances))
    return data.X[chosen]


def add_centroid(data: Data, costs: ndarray, chances: ndarray) -> int:
    totals = costs.cumsum()
    return keep_best(
        data.X, data.tiles, totals.searchsorted(chances * totals[-1]), costs, data.manhattan
    )


@summing_kernel
def keep_best(X: ndarray, tiles: ndarray, drawn: ndarray, costs: ndarray, manhattan: bool) -> int:
    """Return the drawn row that lowers the total cost most as a centroid, and lower `costs`."""
    trials, totals = np.empty((len(drawn), len(X))), np.zeros(len(drawn))
    for t in range(len(tiles)):
        now = costs[t * TILE : (t + 1) * TILE]
        for draw in range(len(drawn)):
            trial, total = trials[draw, t * TILE : (t + 1) * TILE], 0.0
            tile_costs(tiles[t], X[drawn[draw]], manhattan, trial)
            for place in range(len(now)):
                total += min(trial[place], now[place])
            totals[draw] += total
    best = 0
    for draw in range(len(drawn)):
        best = draw if totals[draw] < totals[best] else best
    for i in range(len(X)):
        costs[i] = min(costs[i], trials[best, i])
    return drawn[best]


STARTS = {"k-means++": plus_plus, "random": random_rows, "partition": random_partition}
