"""Build a tree from the bottom, as in chapter 6. The five linkages are defined in `linkages`."""

from functools import partial
from heapq import heapify, heappop, heappush

import numpy as np
from numpy import ndarray

from labkit.compute import tracked
from labkit.distance.metrics import Points, row_count, safe_unit, without_offset
from labkit.distance.precomputed import as_condensed, given_distances
from labkit.hierarchy.linkages import LINKAGES, Dissimilarities, Means
from labkit.hierarchy.mutual import head_start, merge_lines, merge_means
from labkit.hierarchy.trees import as_tree, require_two_rows
from labkit.inputs import Table
from labkit.primitives import fastest, sums_between


def agglomerate(clusters: Dissimilarities | Means, n: int) -> ndarray:
    """Merge the two closest clusters until one is left. Return the linkage matrix."""
    # 1. Start with every row in a cluster of its own, and note each cluster's nearest.
    sizes, merges = dict.fromkeys(range(n), 1), []
    pairs = [clusters.nearest(row) for row in tracked(range(n), "Neighbours")]
    heapify(pairs)  # so that `heappop` gives the lowest (height, a, b)
    for new in tracked(range(n, 2 * n - 1), "Merges"):
        # 2. Merge the two closest clusters. If b has been merged away, a must look again.
        height, a, b = heappop(pairs)
        while a not in sizes or b not in sizes:
            if a in sizes:
                heappush(pairs, clusters.nearest(a))
            height, a, b = heappop(pairs)
        clusters.merge(a, b)
        sizes[new] = sizes.pop(a) + sizes.pop(b)
        merges.append((min(a, b), max(a, b), height, sizes[new]))
        heappush(pairs, clusters.nearest(new))
        # 3. Repeat step 2 until one cluster is left, which takes n - 1 merges.
    return np.array(merges, dtype=float)


def linkage(X: Table, method: str, metric: str = "euclidean") -> ndarray:
    """Start with every row alone, and merge the two closest clusters until one is left.

    Parameters
    ----------
    X : DataFrame or array
        The rows, or their condensed distances as `distances` returns them.
    method : {"single", "complete", "average", "centroid", "ward"}
        How far apart two clusters are: their closest pair of rows, their farthest pair, the mean
        over all pairs, the distance between their means, or the square root of twice the rise in
        WCSS on merging them (R's "ward.D2"). The last two need Euclidean distances, and take
        given distances to be so.
    metric : str
        Any metric of `distances`, or "precomputed" when `X` is a square table of distances.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        SciPy's linkage matrix. Row i holds the two clusters merged, the height and the new size.
        The rows of `X` are clusters 0 to n - 1, and merge i makes cluster n + i.
    """
    if method not in LINKAGES:
        raise ValueError(f"There is no method {method!r}. Choose from {', '.join(LINKAGES)}.")
    given, uses_means = given_distances(X, metric), method in ("centroid", "ward")
    if uses_means and metric not in ("euclidean", "precomputed"):
        raise ValueError(
            f"{method.title()} linkage measures between the means of clusters, which makes sense "
            f"only for Euclidean distance. With metric={metric!r}, use 'average' or 'complete'."
        )
    if given is None and (uses_means or (method == "single" and metric != "gower")):
        points = Points(X, metric)
        n, unit = require_two_rows(len(points)), points.unit
        if method == "single":
            return _chain(points)
        Z = _build(without_offset(points.values), method, n)
    else:
        D = as_condensed(X, metric, given, copy=True)
        n = require_two_rows(row_count(D))
        if uses_means:
            D /= (unit := safe_unit(D.max()))
            D *= D
        Z = _build(D, method, n)
    if uses_means:
        Z[:, 2] = np.sqrt(Z[:, 2].clip(0)) * unit
    if method != "centroid":  # among ties, rounding must not look like an inversion
        Z[:, 2] = np.maximum.accumulate(Z[:, 2])
    return Z


HEAD_START = 5000  # rows, below which it gains nothing
FEW_COLUMNS = 4  # beyond these, its k-d tree is slower than looking at every mean


def _build(held: ndarray, method: str, n: int) -> ndarray:
    """The tree of `n` rows, `held` as a table or as condensed dissimilarities, and overwritten."""
    holder = Means if held.ndim == 2 else Dissimilarities
    if n < HEAD_START or method == "centroid" or (holder is Means and held.shape[1] > FEW_COLUMNS):
        return agglomerate(holder(held, method, np.ones(n)), n)
    if holder is Means:
        early, survivors, sizes = head_start(partial(merge_means, held), n)
    else:
        merge = fastest(merge_lines, work=25 * n * n)
        early, survivors, sizes = head_start(partial(merge, held, method), n)
    late, rows = agglomerate(holder(held, method, sizes), len(sizes)), survivors.tolist()
    children = late[:, :2].astype(np.intp)
    for a in children[:, 0].tolist():  # `as_tree` knows each cluster by one of its rows
        rows.append(rows[a])
    late[:, :2] = np.take(rows, children)
    return as_tree(np.vstack([early, late[:, :3]]))


def _chain(points: Points) -> ndarray:
    """Single linkage with no stored distances: grow one cluster, always by the row closest to it.

    Each row's gap on joining is the height of one merge (Prim's algorithm). The rows still outside
    stand first in each array, and the row that joined last stands just after them.
    """
    n, columns = len(points), points.values.T.copy()
    rows, gaps = np.arange(n), np.full(n, np.inf)
    measure = fastest(sums_between, work=n * n * (len(columns) + 4) / 2)
    for last in tracked(range(n - 1, 0, -1), "Merges"):
        outside = gaps[:last]
        np.minimum(
            outside, measure(columns, last, last + 1, 0, last, points.summing)[0], out=outside
        )
        a, b = outside.argmin(), last - 1
        rows[a], rows[b], gaps[a], gaps[b] = rows[b], rows[a], gaps[b], gaps[a]
        columns[:, a], columns[:, b] = columns[:, b], columns[:, a].copy()
    return as_tree(np.column_stack([rows[1:], rows[:-1], points.from_sums(gaps[:-1])])[::-1])
