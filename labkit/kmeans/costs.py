"""What a row costs at a centroid: its squared Euclidean, or its Manhattan, distance from it."""

import numpy as np
from numpy import ndarray

from labkit.compute import kernel, summing_kernel

TILE = 128
"""Rows are measured this many at a time, stored column by column so that the processor can work
on several at once."""


def unit_of(*tables: ndarray) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares finite."""
    largest = max(max(table.max(), -table.min()) for table in tables)
    return float(np.ldexp(0.5, np.frexp(largest)[1]))


@kernel
def fill_tile(tile: ndarray, X: ndarray, rows: ndarray) -> None:
    """Copy up to `TILE` rows of `X` into the columns of `tile`."""
    for place in range(len(rows)):
        row = X[rows[place]]
        for j in range(len(row)):
            tile[j, place] = row[j]


@kernel
def tile_costs(tile: ndarray, centroid: ndarray, manhattan: bool, costs: ndarray) -> None:
    """Write what each row in `tile` costs at `centroid`."""
    for place in range(len(costs)):
        costs[place] = 0.0
    for j in range(len(centroid)):
        value = centroid[j]
        for place in range(len(costs)):
            gap = tile[j, place] - value
            costs[place] += abs(gap) if manhattan else gap * gap


@summing_kernel
def row_cost(X: ndarray, i: int, centroids: ndarray, k: int, manhattan: bool) -> float:
    """What row `i` costs at centroid `k`."""
    cost = 0.0
    for j in range(X.shape[1]):
        gap = X[i, j] - centroids[k, j]
        cost += abs(gap) if manhattan else gap * gap
    return cost


@kernel
def own_costs(X: ndarray, centroids: ndarray, labels: ndarray, manhattan: bool) -> ndarray:
    """What each row costs at its own centroid."""
    costs = np.empty(len(X))
    for i in range(len(X)):
        costs[i] = row_cost(X, i, centroids, labels[i], manhattan)
    return costs


class Data:
    """The rows to cluster, in a safe unit, both as they are (`X`) and cut into `tiles`."""

    manhattan = False

    def __init__(self, X: ndarray) -> None:
        self.unit = unit_of(X)
        padded = np.zeros((len(X) + -len(X) % TILE, X.shape[1]))
        self.X = np.divide(X, self.unit, out=padded[: len(X)])
        self.tiles = padded.reshape(-1, TILE, X.shape[1]).transpose(0, 2, 1).copy()

    def in_original_units(self, cost: float) -> float:
        """Undo the change of unit for a cost."""
        return cost * self.unit * (1.0 if self.manhattan else self.unit)
