"""Build a tree from the bottom, by the algorithm that suits the method and the input."""

import numpy as np

from labkit.compute import progress
from labkit.dissimilarity import as_points, require_distances, row_count, safe_unit
from labkit.gower import as_frame
from labkit.inputs import Table
from labkit.precomputed import as_condensed, as_square, given_distances
from labkit.trees.centres import centre_merges
from labkit.trees.chain import METHODS, chain_merges
from labkit.trees.merges import as_linkage_matrix
from labkit.trees.spanning import spanning_merges


def linkage(X: Table, method: str, metric: str = "euclidean") -> np.ndarray:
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
    if method not in METHODS:
        raise ValueError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    given, uses_means = given_distances(X, metric), method in ("centroid", "ward")
    if uses_means and metric not in ("euclidean", "precomputed"):
        raise ValueError(
            f"{method.title()} linkage measures between the means of clusters, which makes sense "
            f"only for Euclidean distance. With metric={metric!r}, use 'average' or 'complete'."
        )
    if given is None and uses_means:
        merges = centre_merges(as_points(X, metric), ward=method == "ward")
        if method == "ward":  # among ties, rounding must not look like an inversion
            merges[:, 2] = np.maximum.accumulate(merges[:, 2])
    elif given is not None and method == "centroid":
        merges = _centroid_merges(given)
    elif given is not None or metric == "gower":
        if given is None:  # Gower's distances, and the chain's table beside them
            X = as_frame(X)
            require_distances(len(X) ** 2, len(X))
        merges = chain_merges(as_condensed(X, metric, given), METHODS.index(method))
    elif method == "single":
        merges = spanning_merges(as_points(X, metric))
    else:
        merges = chain_merges(as_points(X, metric), METHODS.index(method))
    return as_linkage_matrix(merges, sort=method != "centroid")


def _centroid_merges(given: np.ndarray) -> np.ndarray:
    """Centroid linkage from distances alone. A gap is a lower bound until it is looked at again."""
    n, unit = row_count(given), safe_unit(given.max())
    require_distances(2 * n * n, n)
    D = (as_square(given) / unit) ** 2
    size, gap, merges = np.ones(n), np.zeros(n), np.empty((n - 1, 3))
    np.fill_diagonal(D, np.inf)
    with progress("Linkage", n - 1) as advance:
        for step in range(n - 1):
            while D[(a := gap.argmin()), (b := D[a].argmin())] > gap[a]:
                gap[a] = D[a, b]
            merges[step] = a, b, np.sqrt(D[a, b]) * unit
            share = size[a] / (size[a] + size[b])
            D[b] = D[:, b] = share * D[a] + (1 - share) * (D[b] - share * D[a, b])
            D[:, a] = gap[a] = np.inf
            size[b], gap[b] = size[a] + size[b], 0.0
            advance(1)
    return merges
