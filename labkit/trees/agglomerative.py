"""Build a tree from the bottom, by the algorithm that suits the method and the input."""

import numpy as np

from labkit.dissimilarity import as_points, given_distances
from labkit.inputs import Table
from labkit.trees.centres import centre_merges
from labkit.trees.merges import as_linkage_matrix, own_distances
from labkit.trees.spanning import spanning_merges
from labkit.trees.stored import METHODS, stored_merges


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
    if given is None and method == "single" and metric != "gower":
        return as_linkage_matrix(spanning_merges(as_points(X, metric)), sort=True)
    if given is None and uses_means:
        merges = centre_merges(as_points(X, metric), ward=method == "ward")
    else:
        merges = stored_merges(own_distances(X, metric, given), METHODS.index(method))
    if method != "centroid":  # among ties, rounding must not look like an inversion
        merges[:, 2] = np.maximum.accumulate(merges[:, 2])
    return as_linkage_matrix(merges, sort=False)
