"""The five linkages of chapter 6, and two ways to hold clusters while they merge."""

import numpy as np
from numpy import ndarray
from scipy.spatial import KDTree

from labkit.compute import tracked
from labkit.distance.euclidean import Ruler
from labkit.distance.metrics import row_offsets
from labkit.primitives import fastest, sums_between

MANY_ROWS = 1000

# How far the union of A and B is from each other cluster, given how far A is (d_a), how far B is
# (d_b), how far apart they were (d_ab), and the sizes. `Dissimilarities` uses these rules.
LINKAGES = {
    "single": lambda d_a, d_b, d_ab, n_a, n_b, n: np.minimum(d_a, d_b),
    "complete": lambda d_a, d_b, d_ab, n_a, n_b, n: np.maximum(d_a, d_b),
    "average": lambda d_a, d_b, d_ab, n_a, n_b, n: (n_a * d_a + n_b * d_b) / (n_a + n_b),
    # These two serve only distances that the user supplies, and work on their squares. Given the
    # rows themselves, centroid and Ward linkage use the chapter's formulas, in `Means` below.
    "centroid": lambda d_a, d_b, d_ab, n_a, n_b, n: (
        (n_a * d_a + n_b * d_b - n_a * n_b / (n_a + n_b) * d_ab) / (n_a + n_b)
    ),
    "ward": lambda d_a, d_b, d_ab, n_a, n_b, n: (
        ((n_a + n) * d_a + (n_b + n) * d_b - n * d_ab) / (n_a + n_b + n)
    ),
}


class Dissimilarities:
    """Clusters held as the condensed dissimilarities `D` between them, which are overwritten.

    A cluster takes over the line of `D` that belonged to the first of its rows.
    """

    def __init__(self, D: ndarray, method: str, sizes: ndarray) -> None:
        n = len(sizes)
        self.D, self.method, self.offsets = D, method, row_offsets(n)
        self.line_of, self.cluster_at = list(range(n)), list(range(n))
        # The lines still in use, with their offsets and their clusters' sizes.
        self.used = np.array([np.arange(n), self.offsets, sizes], np.intp)

    def nearest(self, a: int) -> tuple[float, int, int]:
        """The nearest of the clusters on later lines, so that each pair is checked only once."""
        line, n = self.line_of[a], len(self.offsets)
        if self.method == "centroid":  # its merges can bring clusters closer, so check them all
            others = self.used[0]
            heights = np.where(others == line, np.inf, self.D[self._positions(line)])
            return heights.min(), a, self.cluster_at[others[heights.argmin()]]
        if line == n - 1:
            return np.inf, a, a
        heights = self.D[self.offsets[line] + line + 1 : self.offsets[line] + n]
        best = heights.argmin()
        return heights.item(best), a, self.cluster_at[line + 1 + best]

    def merge(self, a: int, b: int) -> None:
        """Replace a and b by their union, which gets the next number."""
        kept, gone = sorted([self.line_of[a], self.line_of[b]])
        lines, _, sizes = self.used
        p, q = lines.searchsorted([gone, kept])
        from_gone, from_kept = self._positions(gone), self._positions(kept)
        from_gone[p] = from_kept[q] = between = from_gone[q]
        D, rule = self.D, LINKAGES[self.method]
        D[from_kept] = rule(D[from_gone], D[from_kept], D[between], sizes[p], sizes[q], sizes)
        D[from_gone[:p]] = np.inf
        sizes[q] += sizes[p]
        self.used[:, 1 : p + 1] = self.used[:, :p]
        self.used = self.used[:, 1:]
        self.cluster_at[kept] = len(self.line_of)
        self.line_of.append(kept)

    def _positions(self, line: int) -> ndarray:
        """Where `D` has the dissimilarity between this line and each line in use."""
        place = self.used[0].searchsorted(line)
        positions = self.used[0] + self.offsets[line]
        np.add(self.used[1, :place], line, out=positions[:place])
        return positions


class Means:
    """Clusters held as their means and sizes, which is all that centroid and Ward linkage need.

    Squared, the heights are |mean_a - mean_b|² for centroid linkage, and for Ward's
    2 n_a n_b / (n_a + n_b) |mean_a - mean_b|², whose factor is 1 / (0.5 / n_a + 0.5 / n_b).

    The clusters stand in order of age. One that has been merged away has an infinite mean.
    """

    def __init__(self, X: ndarray, method: str, sizes: ndarray) -> None:
        n, self.ward, X = len(sizes), method == "ward", X[: len(sizes)]
        self.measure = fastest(sums_between, work=n * n * (X.shape[1] + 4))
        # Lone rows go first, with the central ones last: they are nearest to many, and this
        # repeats fewer searches.
        order = np.lexsort([-Ruler(X).lengths if n > MANY_ROWS else np.zeros(n), sizes])
        self.means, self.half_over_size = np.empty((X.shape[1], 2 * n)), np.empty(2 * n)
        self.means[:, :n], self.half_over_size[:n], self.gone = X[order].T, 0.5 / sizes[order], 0
        self.cluster_at, self.place_of = order.tolist(), order.argsort().tolist()
        lone = X[order[: np.sum(sizes == 1)]]
        self.first_looks = _first_looks(lone) if len(lone) > MANY_ROWS else {}

    def nearest(self, a: int) -> tuple[float, int, int]:
        """The nearest of the older clusters, by squared height. Each pair is checked only once."""
        if (place := self.place_of[a]) == 0:
            return np.inf, a, a
        if place in self.first_looks:
            height, best = self.first_looks.pop(place)
            return height, a, self.cluster_at[best]
        heights = self.measure(self.means, place, place + 1, 0, place, "sqeuclidean")[0]
        if self.ward and self.half_over_size[place] < 0.5:  # between lone rows the factor is 1
            heights /= self.half_over_size[:place] + self.half_over_size[place]
        best = heights.argmin()
        return heights.item(best), a, self.cluster_at[best]

    def merge(self, a: int, b: int) -> None:
        """Replace a and b by their union, which gets the next number."""
        p, q, new, means = self.place_of[a], self.place_of[b], len(self.cluster_at), self.means
        part_of_b = self.half_over_size[p] / (self.half_over_size[p] + self.half_over_size[q])
        means[:, new] = means[:, p] + (means[:, q] - means[:, p]) * part_of_b
        self.half_over_size[new] = self.half_over_size[q] * part_of_b
        means[0, p] = means[0, q] = np.inf
        self.cluster_at.append(len(self.place_of))
        self.place_of.append(new)
        self.gone += 2
        if self.gone > 64 + new / 8:  # close ranks, so that searches skip those that are gone
            kept = np.flatnonzero(means[0, : new + 1] < np.inf)
            means[:, : len(kept)], self.half_over_size[: len(kept)] = (
                means[:, kept],
                self.half_over_size[kept],
            )
            self.cluster_at, self.gone = [self.cluster_at[place] for place in kept.tolist()], 0
            for place, cluster in enumerate(self.cluster_at):
                self.place_of[cluster] = place


def _first_looks(X: ndarray) -> dict[int, tuple[float, int]]:
    """For each row but the first, the squared distance to a row as near as any earlier, and which.

    Many rows at once are much quicker than one at a time.
    """
    n, ruler = len(X), Ruler(X)
    if X.shape[1] <= 6:
        two = KDTree(X).query(X, 2)[1]
        nearest = np.where(two[:, 0] == np.arange(n), two[:, 1], two[:, 0])
    else:
        nearest = np.empty(n, np.intp)
        for first in tracked(range(0, n, 48), "Neighbours"):
            squares = ruler.squares(X[first : first + 48], slice(first + 48))
            squares[:, first:][np.triu_indices(len(squares))] = np.inf
            nearest[first : first + 48] = squares.argmin(axis=1)
    heights = np.square(X - X[nearest]).sum(axis=1)
    return dict(enumerate(zip(heights[1:].tolist(), nearest[1:].tolist(), strict=True), 1))
