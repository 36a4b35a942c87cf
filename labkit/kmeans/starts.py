"""The three ways to make the first guess at the centroids, once for each random generator."""

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from labkit.kmeans.rows import Rows

BLOCK = 128


def random_rows(rows: Rows, k: int, rngs: list[Generator]) -> ndarray:
    """Pick K different rows."""
    return np.array([_different_rows(rows, k, rng) for rng in rngs])


def random_partition(rows: Rows, k: int, rngs: list[Generator]) -> ndarray:
    """Deal the rows into K clusters at random, and take their centres."""
    return np.array([rows.centres(rng.permutation(len(rows)) % k) for rng in rngs])


def plus_plus(rows: Rows, k: int, rngs: list[Generator]) -> ndarray:
    """Pick one row, then favour rows far from those already picked: k-means++.

    A row's odds are D(x)², its squared distance to the nearest centroid so far, held in `costs`.
    As in scikit-learn, a few rows are drawn each time, and the one that helps most is kept. Each
    array has a line for each start.
    """
    random_numbers = np.stack([rng.random((k, 2 + int(np.log(k)), 2)) for rng in rngs], axis=1)
    starts = np.arange(len(rngs))
    picked = [_draw(np.tile(rows.weights, (len(rngs), 1)), random_numbers[0])[:, 0]]
    costs = rows.costs(rows.X[picked[0]])
    for few_numbers in random_numbers[1:]:
        drawn = _draw(rows.weights * costs, few_numbers)
        trials = rows.costs(rows.X[drawn.ravel()]).reshape(*drawn.shape, -1)
        np.minimum(trials, costs[:, None], out=trials)
        best = (trials @ rows.weights).argmin(axis=1)
        picked.append(drawn[starts, best])
        costs = trials[starts, best]
    return rows.X[np.transpose(picked)]


def _different_rows(rows: Rows, k: int, rng: Generator) -> ndarray:
    order = rng.permutation(len(rows))
    if np.ptp(rows.weights):  # heavier rows tend to come first
        order = np.argsort(rng.exponential(1 / rows.weights))
    drawn = {}
    for i in order:
        drawn[tuple(rows.X[i])] = i
        if len(drawn) == k:
            break
    return rows.X[np.resize(list(drawn.values()), k)]


def _draw(odds: ndarray, random_numbers: ndarray) -> ndarray:
    """Draw a row for each pair of random numbers: first a block of rows, for speed, then a row."""
    starts, n = odds.shape
    blocks = np.zeros((starts, -(-n // BLOCK), BLOCK))
    blocks.reshape(starts, -1)[:, :n] = odds
    block = _pick(blocks.sum(axis=2)[:, None], random_numbers[..., :1])
    return BLOCK * block + _pick(blocks[np.arange(starts)[:, None], block], random_numbers[..., 1:])


def _pick(odds: ndarray, random_numbers: ndarray) -> ndarray:
    totals = odds.cumsum(axis=-1)
    return (totals > random_numbers * totals[..., -1:]).argmax(axis=-1)


STARTS = {"k-means++": plus_plus, "random": random_rows, "partition": random_partition}
