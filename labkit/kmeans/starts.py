"""Where a run's centroids start."""

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from labkit.compute import inner_kernel, stop_if_abandoned, summing_kernel
from labkit.kmeans.costs import TILE, tile_costs
from labkit.kmeans.data import Data


def random_rows(data: Data, n_clusters: int, rng: Generator) -> ndarray:
    """K rows drawn at random, no two of them equal."""
    drawn = {}
    for i in rng.permutation(len(data.X)):
        drawn[tuple(data.X[i])] = i
        if len(drawn) == n_clusters:
            break
    return data.X[np.resize(list(drawn.values()), n_clusters)]


def random_partition(data: Data, n_clusters: int, rng: Generator) -> ndarray:
    """The centres of K groups into which the rows are dealt at random."""
    labels = (rng.permutation(len(data.X)) % n_clusters).astype(np.uint32)
    return data.centres(labels, np.bincount(labels))


def plus_plus(data: Data, n_clusters: int, rng: Generator) -> ndarray:
    """K rows, each drawn with a chance in proportion to its cost at the rows chosen before it.

    This is greedy k-means++, as in scikit-learn: each time, the best of a few draws is kept.
    Single precision is twice as fast, and is enough unless the clusters are minute.
    """
    chances = rng.random((n_clusters, 2 + int(np.log(n_clusters)), 2))
    chosen, mean_cost = _choose_rows(data, data.tiles, chances)
    if mean_cost < (1e-5 if data.manhattan else 1e-10):
        chosen, _ = _choose_rows(data, data.tiled(np.float64), chances)
    return data.X[chosen]


def _choose_rows(data: Data, tiles: ndarray, chances: ndarray) -> tuple[list[int], float]:
    costs = np.zeros((len(tiles), TILE), tiles.dtype)
    costs.reshape(-1)[: len(data.X)] = 1e30  # with no centroid yet, all rows cost alike
    trials = np.empty((chances.shape[1], *costs.shape), tiles.dtype)
    chosen = [_best_draw(tiles, costs, chances[0, :1], trials, data.manhattan)]
    for draws in chances[1:]:
        stop_if_abandoned()
        chosen.append(_best_draw(tiles, costs, draws, trials, data.manhattan))
    return chosen, costs.sum() / len(data.X)


@summing_kernel
def _best_draw(
    tiles: ndarray, costs: ndarray, chances: ndarray, trials: ndarray, manhattan: bool
) -> int:
    """Draw some rows. Return the one that is best as a new centroid, and lower `costs` to suit."""
    weights = np.empty(len(tiles), costs.dtype)
    for t in range(len(tiles)):
        weights[t] = _sum_of_lower(costs[t], costs[t])
    drawn, totals = np.empty(len(chances), np.int64), np.zeros(len(chances))
    points = np.empty((len(chances), tiles.shape[1]), costs.dtype)
    for draw in range(len(chances)):  # first a tile, then a row in it
        t = _weighted_choice(weights, chances[draw, 0])
        place = _weighted_choice(costs[t], chances[draw, 1])
        drawn[draw] = t * TILE + place
        for j in range(tiles.shape[1]):
            points[draw, j] = tiles[t, j, place]
    for t in range(len(tiles)):
        for draw in range(len(drawn)):
            tile_costs(tiles[t], points[draw], manhattan, trials[draw, t])
            totals[draw] += _sum_of_lower(trials[draw, t], costs[t])
    best = 0
    for draw in range(len(drawn)):
        best = draw if totals[draw] < totals[best] else best
    for t in range(len(tiles)):
        for place in range(TILE):
            costs[t, place] = min(costs[t, place], trials[best, t, place])
    return drawn[best]


@inner_kernel
def _sum_of_lower(a: ndarray, b: ndarray) -> np.floating:
    total = np.float32(0)
    for place in range(TILE):
        total += min(a[place], b[place])
    return total


@inner_kernel
def _weighted_choice(weights: ndarray, chance: float) -> int:
    """Turn a `chance` between 0 and 1 into a position, each in proportion to its weight."""
    left = 0.0
    for weight in weights:
        left += chance * weight
    for i in range(len(weights)):
        left -= weights[i]
        if left < 0:
            return i
    return 0


STARTS = {"k-means++": plus_plus, "random": random_rows, "partition": random_partition}
