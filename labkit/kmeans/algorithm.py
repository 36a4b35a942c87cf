"""One run of K-means, as in chapter 3: Lloyd's two steps, then Hartigan's single-point moves.

`starts` makes the first guess, `search` makes the restarts, and `rows` does the arithmetic.
"""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from labkit.kmeans.rows import Rows, Run


def lloyd(rows: Rows, run: Run) -> Iterator[Run]:
    """Assign and update until no row changes cluster. Yield each step."""
    _, labels, centroids, n_iter = run
    while True:
        # Assign: put each row in the cluster of its nearest centroid.
        before, labels = labels, rows.nearest(centroids)
        labels, centroids = restart_empty_clusters(rows, labels, centroids)
        if np.array_equal(labels, before):
            return
        yield Run("assign", labels, centroids, n_iter)

        # Update: move each centroid to the mean of its rows.
        centroids, n_iter = rows.centres(labels), n_iter + 1
        yield Run("update", labels, centroids, n_iter)


def hartigan(rows: Rows, run: Run) -> Iterator[Run]:
    """Sweep through the rows, moving any whose move lowers the WCSS. Yield each sweep."""
    while True:
        labels, centroids, sizes = run.labels.copy(), run.centroids.copy(), rows.sizes(run.labels)
        # Screen all rows at once, with a margin for rounding. `move` then decides exactly.
        falls, rises = rows.falls_and_rises(run)
        candidates = np.flatnonzero(rises < 1.000001 * falls).tolist()
        moved = [i for i in candidates if move(rows, i, labels, centroids, sizes)]
        if not moved:
            return
        run = Run("move", labels, rows.centres(labels), run.n_iter + 1)
        yield run


def move(rows: Rows, i: int, labels: ndarray, centroids: ndarray, sizes: ndarray) -> bool:
    """Move row i from its cluster a to the best other, b, if that pays. Say whether it did."""
    # The weight is 1 unless the row stands for several.
    a, weight, gaps = labels[i], rows.weights[i], rows.X[i] - centroids
    if sizes[a] <= weight * (1 + 1e-9):  # the row is alone, and no cluster may be left empty
        return False
    costs = np.vecdot(gaps, gaps)
    fall = sizes[a] / (sizes[a] - weight) * costs[a]
    rises = sizes / (sizes + weight) * costs
    rises[a] = np.inf
    b = rises.argmin()
    if rises[b] >= fall * (1 - 1e-10):  # a smaller gain may be rounding
        return False
    labels[i], sizes[a], sizes[b] = b, sizes[a] - weight, sizes[b] + weight
    centroids[a] -= gaps[a] * (weight / sizes[a])
    centroids[b] += gaps[b] * (weight / sizes[b])
    return True


def restart_empty_clusters(
    rows: Rows, labels: ndarray, centroids: ndarray
) -> tuple[ndarray, ndarray]:
    """Put each centroid that no row chose on the worst-served row that its cluster can spare."""
    while not (counts := np.bincount(labels, minlength=len(centroids))).all():
        worst = np.where(counts[labels] > 1, rows.own_costs(labels, centroids), -1).argmax()
        empty, centroids = counts.argmin(), centroids.copy()
        labels[worst], centroids[empty] = empty, rows.X[worst]
    return labels, centroids


def steps(rows: Rows, run: Run, moves: bool) -> Iterator[Run]:
    """A whole run: Lloyd's steps, and once they have stopped, the `moves` if they are wanted."""
    latest = run
    for latest in lloyd(rows, run):
        yield latest
    if moves:
        yield from hartigan(rows, latest)
