"""K-medians: the runs of K-means, with Manhattan distance and medians."""

import numpy as np
from numpy import ndarray

from labkit.compute import kernel
from labkit.kmeans.data import Data
from labkit.kmeans.estimator import CentroidClustering


@kernel
def cluster_medians(X: ndarray, orders: ndarray, labels: ndarray, sizes: ndarray) -> ndarray:
    """Walk up each sorted column, and average the one or two middle values of each cluster."""
    medians = np.zeros((len(sizes), X.shape[1]))
    for j in range(X.shape[1]):
        seen = np.zeros(len(sizes), np.int64)
        for i in orders[j]:
            k = labels[i]
            past_middle = 2 * seen[k] + 1 - sizes[k]
            if abs(past_middle) <= 1:
                medians[k, j] += X[i, j] if past_middle == 0 else X[i, j] / 2
            seen[k] += 1
    return medians


class SortedData(Data):
    """Rows measured by Manhattan distance, with each column sorted once for all the medians."""

    manhattan = True

    def __init__(self, X: ndarray, n_clusters: int) -> None:
        super().__init__(X, n_clusters)
        self.orders = self.X.T.argsort(axis=1).astype(np.uint32, order="C")

    def offsets(self, X: ndarray) -> ndarray:
        """None: a median gathers no rounding."""
        return np.zeros(X.shape[1])

    def centres(self, labels: ndarray, sizes: ndarray) -> ndarray:
        """Each cluster's median in each column."""
        return cluster_medians(self.X, self.orders, labels, sizes)


class KMedians(CentroidClustering):
    """Find K clusters with a low sum of Manhattan distances to their medians.

    An outlier pulls a median far less than a mean. The starts, the race between them and the
    relocations are those of `KMeans`; there are no moves of single rows.

    Parameters
    ----------
    n_clusters, init, n_init, random_state, max_iter
        As for `KMeans`.

    Attributes
    ----------
    labels_, n_iter_
        As for `KMeans`.
    cluster_centers_ : array of shape (K, columns)
        Each cluster's median in each column.
    inertia_ : float
        The sum of Manhattan distances from the rows to their clusters' centres.
    """

    _data_type = SortedData
