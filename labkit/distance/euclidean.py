"""Euclidean distances that are quick on large tables, and right in any units."""

import numpy as np
from numpy import ndarray
from scipy.spatial.distance import cdist

from labkit.inputs import Table, as_matrix

NEAR = 1e-7  # a squared distance below this share of a row's squared length has lost its digits


class Ruler:
    """Measures from any points to the rows `X` with one matrix product.

    The product is |p - x|² = |p|² - 2 p·x + |x|². It rounds badly for a point very near a row, so
    those pairs are measured again by subtracting.
    """

    def __init__(self, X: ndarray) -> None:
        self.X, self.middle = X, middle_of(X)
        self.columns = np.ones((X.shape[1] + 2, len(X)))
        centred = np.subtract(X.T, self.middle[:, None], out=self.columns[:-2])
        self.lengths = np.einsum("ij,ij->j", centred, centred, out=self.columns[-1])

    def factors(self, points: ndarray) -> ndarray:
        """What to multiply `columns` by: -2p, |p|² and 1, for each point p."""
        factors, centred = np.ones((len(points), len(self.columns))), points - self.middle
        factors[:, :-2], factors[:, -2] = -2 * centred, np.einsum("ij,ij->i", centred, centred)
        return factors

    def squares(self, points: ndarray, part: slice = slice(None)) -> ndarray:
        """Squared distances, with a line for each point and a column for each row in `part`."""
        rows = self.X[part]
        if len(points) * rows.size < 40_000:
            return cdist(points, rows, "sqeuclidean")
        squares = self.factors(points) @ self.columns[:, part]
        if squares.min() > NEAR * self.lengths[part].max():
            return squares
        near = np.flatnonzero(squares <= NEAR * self.lengths[part])
        if len(near) > squares.size / 10:
            return cdist(points, rows, "sqeuclidean")
        gaps = points[near // len(rows)] - rows[near % len(rows)]
        squares.put(near, np.einsum("ij,ij->i", gaps, gaps))
        return squares


def middle_of(X: ndarray) -> ndarray:
    """A middling value from each column, which no outlier can drag."""
    sample = np.sort(X[:: 1 + len(X) // 100], axis=0)
    return sample[len(sample) // 2]


def unit_of(*tables: ndarray) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares finite."""
    largest = max(max(table.max(), -table.min()) for table in tables)
    return float(np.ldexp(0.5, np.frexp(largest)[1]))


def rescaled(X: Table) -> tuple[ndarray, float]:
    """The rows around 0, in a unit whose squares neither vanish nor overflow, and that unit."""
    values = as_matrix(X)
    points = values - middle_of(values)
    unit = unit_of(points)
    return points / unit, unit
