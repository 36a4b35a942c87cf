"""What a row costs at a centroid: its squared Euclidean, or its Manhattan, distance from it."""

import numpy as np
from numpy import ndarray

from labkit.compute import inner_kernel, kernel

TILE = 128
"""A tile holds this many rows column by column, so the processor can measure several at once."""


def unit_of(*tables: ndarray) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares finite."""
    largest = max(max(table.max(), -table.min()) for table in tables)
    return float(np.ldexp(0.5, np.frexp(largest)[1]))


@inner_kernel
def gap_cost(gap: float, manhattan: bool) -> float:
    """What one column adds to a cost."""
    return abs(gap) if manhattan else gap * gap


@inner_kernel
def row_cost(row: ndarray, centroid: ndarray, manhattan: bool) -> float:
    """What one row costs at `centroid`."""
    cost = 0.0
    for j in range(len(row)):
        cost += gap_cost(row[j] - centroid[j], manhattan)
    return cost


@inner_kernel
def tile_costs(tile: ndarray, centroid: ndarray, manhattan: bool, costs: ndarray) -> None:
    """Write into `costs` what each row of `tile` costs at `centroid`."""
    for place in range(TILE):
        costs[place] = 0
    fours = len(centroid) // 4
    for four in range(fours):  # taking four columns at a time saves trips to memory
        j = 4 * four
        a, b, c, d = centroid[j], centroid[j + 1], centroid[j + 2], centroid[j + 3]
        for place in range(len(costs)):
            costs[place] += (
                gap_cost(tile[j, place] - a, manhattan)
                + gap_cost(tile[j + 1, place] - b, manhattan)
                + gap_cost(tile[j + 2, place] - c, manhattan)
                + gap_cost(tile[j + 3, place] - d, manhattan)
            )
    for j in range(4 * fours, len(centroid)):
        a = centroid[j]
        for place in range(TILE):
            costs[place] += gap_cost(tile[j, place] - a, manhattan)


@kernel
def own_costs(X: ndarray, centroids: ndarray, labels: ndarray, manhattan: bool) -> ndarray:
    """What each row costs at its own centroid."""
    costs = np.empty(len(X))
    for i in range(len(X)):
        costs[i] = row_cost(X[i], centroids[labels[i]], manhattan)
    return costs
