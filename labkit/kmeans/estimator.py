"""K-means and K-medians as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from numpy import ndarray
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from labkit.distance.euclidean import unit_of
from labkit.inputs import (
    Table,
    as_centroids,
    as_generator,
    as_row_weights,
    check_count,
    check_n_clusters,
    estimator_input,
)
from labkit.kmeans.rows import ManhattanRows, Rows, Run, means
from labkit.kmeans.search import Search
from labkit.kmeans.starts import STARTS


def nearest(X: ndarray, centroids: ndarray, rows: type[Rows] = Rows) -> ndarray:
    """The number of each row's nearest centroid, in any units."""
    unit = unit_of(X, centroids)
    return rows(X / unit).nearest(centroids / unit)


class CentroidClustering(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """What `KMeans` and `KMedians` have in common."""

    _rows = Rows

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int = 25,
        random_state: Any = None,
        max_iter: int = 10_000,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter

    def fit(self, X: Table, y: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        search, seeds = self._plan(X)
        return self._keep(search.rows, search.best(seeds) if seeds[1:] else search.restarts(seeds))

    def predict(self, X: Table) -> ndarray:
        """Return the number of the nearest centroid for each row of `X`."""
        return nearest(estimator_input(self, X, fitting=False), self.cluster_centers_, self._rows)

    def transform(self, X: Table) -> ndarray:
        """Return the distance from each row of `X` to each centroid."""
        values = estimator_input(self, X, fitting=False)
        unit = unit_of(values, self.cluster_centers_)
        costs = cdist(values / unit, self.cluster_centers_ / unit, self._rows.metric)
        return costs ** (1 / self._rows.power) * unit

    def score(self, X: Table, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the objective of `X` at the fitted centroids, so that higher is better."""
        rows = self._rows(estimator_input(self, X, fitting=False), as_row_weights(sample_weight, X))
        return -float(rows.own_costs(self.predict(X), self.cluster_centers_).sum())

    def _plan(self, X: Table, weights: Any = None, moves: bool = False) -> tuple[Search, list[int]]:
        """Check the input. Return the search, and the seed of each start."""
        values = estimator_input(self, X, fitting=True)
        if weights is not None:
            values, weights = values[weights > 0], weights[weights > 0]
        k, n_init = check_n_clusters(self.n_clusters, values), check_count(self.n_init, "n_init")
        # Shifting the columns that vary little for their size is exact, and keeps means precise.
        steady = (np.abs(values - values[0]) <= np.abs(values[0]) / 1000).all(axis=0)
        self._origin = np.where(steady, values[0], 0)
        values = values - self._origin
        self._unit = unit_of(values)
        rows = self._rows(values / self._unit, weights)
        max_iter = check_count(self.max_iter, "max_iter")
        if np.shape(self.init)[:1] == (k,):
            given = (as_centroids(self.init, X) - self._origin) / self._unit
            return Search(rows, k, lambda *_: given[None], moves, max_iter), [0]
        if not isinstance(self.init, str) or self.init not in STARTS:
            shape = np.shape(self.init)
            raise ValueError(
                f"init must be {', '.join(map(repr, STARTS))} or an array of {k} centroids, "
                f"not {f'an array of shape {shape}' if shape else repr(self.init)}."
            )
        seeds = as_generator(self.random_state).integers(2**63, size=n_init).tolist()
        return Search(rows, k, STARTS[self.init], moves, max_iter), seeds

    def _keep(self, rows: Rows, run: Run) -> Self:
        """Set the fitted attributes from `run`, in the user's units."""
        if rows.power == 2 and run.kind in ("update", "move"):
            run = run._replace(centroids=means(rows.X, run.labels, rows.weights))
        self.labels_, self.n_iter_ = run.labels, run.n_iter
        self.cluster_centers_ = run.centroids * self._unit + self._origin
        cost = float(rows.own_costs(run.labels, run.centroids).sum())
        self.inertia_ = cost * self._unit * self._unit ** (rows.power - 1)
        self._n_features_out = len(run.centroids)
        return self


class KMeans(CentroidClustering):
    """Find K clusters with a low within-cluster sum of squares (WCSS).

    Parameters
    ----------
    n_clusters : int
        K, the number of clusters. None is ever empty.
    init : {"k-means++", "random", "partition"} or array of shape (K, columns)
        Start from K well-spread rows, from K random rows, from the means of a random partition,
        or (once only) from the given centroids.
    n_init : int
        The number of starts. With 1, the fit is exactly one run from one start.
    random_state : int, RandomState, Generator or None
        Fixes the starts, and so the result.
    algorithm : {"hartigan", "lloyd"}
        "lloyd" assigns and updates until nothing changes, from each start, and keeps the best.
        "hartigan" follows Lloyd's steps with moves of single rows. Given several starts, it drops
        those that lag, then tries relocating the winner's centroids: see `labkit.kmeans.search`.
    max_iter : int
        The most updates and sweeps of moves that one run may make.

    Attributes
    ----------
    labels_ : array of shape (rows,)
        Each row's cluster, from 0 to K - 1.
    cluster_centers_ : array of shape (K, columns)
        Each cluster's mean.
    inertia_ : float
        The WCSS of `labels_`.
    n_iter_ : int
        The updates and sweeps of the run that was kept. It is `max_iter` if that was cut short.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int = 25,
        random_state: Any = None,
        algorithm: str = "hartigan",
        max_iter: int = 10_000,
    ) -> None:
        super().__init__(
            n_clusters, init=init, n_init=n_init, random_state=random_state, max_iter=max_iter
        )
        self.algorithm = algorithm

    def fit(self, X: Table, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored.

        A row with a `sample_weight` of 3 counts three times in its cluster's mean and in the WCSS.
        A row of weight 0 counts for nothing, and is given the label of its nearest centroid.
        """
        if self.algorithm not in ("hartigan", "lloyd"):
            raise ValueError(f"algorithm must be 'hartigan' or 'lloyd', not {self.algorithm!r}.")
        weights = as_row_weights(sample_weight, X)
        search, seeds = self._plan(X, weights, moves=self.algorithm == "hartigan")
        racing = search.moves and len(seeds) > 1
        self._keep(search.rows, search.best(seeds) if racing else search.restarts(seeds))
        if weights is not None and not weights.all():
            counted, self.labels_ = self.labels_, self.predict(X)
            self.labels_[weights > 0] = counted
        return self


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

    _rows = ManhattanRows
