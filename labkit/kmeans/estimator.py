"""K-means as a scikit-learn estimator, and the part of it that K-medians shares."""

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

from labkit.inputs import (
    Table,
    as_generator,
    as_matrix,
    check_count,
    check_n_clusters,
    estimator_input,
)
from labkit.kmeans.costs import unit_of
from labkit.kmeans.data import Data
from labkit.kmeans.run import Run
from labkit.kmeans.search import Start, plain_restarts, race, relocate
from labkit.kmeans.starts import STARTS
from labkit.kmeans.steps import nearest_centroids


def as_centroids(centroids: Table, X: Table) -> ndarray:
    """Check `centroids` against the table `X`. Two DataFrames' columns are paired by name."""
    if hasattr(X, "columns") and set(getattr(centroids, "columns", ())) == set(X.columns):
        centroids = centroids if centroids.columns.equals(X.columns) else centroids[X.columns]
    if np.shape(centroids)[1:] != np.shape(X)[1:]:
        raise ValueError(
            f"The centroids need a row for each cluster and the {np.shape(X)[1]} column(s) of X, "
            f"but their shape is {np.shape(centroids)}."
        )
    return as_matrix(centroids)


def nearest(X: ndarray, centroids: ndarray, manhattan: bool) -> ndarray:
    """The number of each row's nearest centroid."""
    unit, rows = unit_of(X, centroids), np.arange(len(X), dtype=np.uint32)
    labels = nearest_centroids(X / unit, rows, centroids / unit, np.empty(len(X)), manhattan)
    return labels.astype(np.int64)


class CentroidClustering(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """What `KMeans` and `KMedians` have in common."""

    _data_type = Data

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
        data, start, seeds = self._plan(X)
        if len(seeds) > 1 and self._races():
            (winner,) = race(data, start, seeds)
            run = relocate(winner, np.random.default_rng(seeds))
        else:
            run = plain_restarts(data, start, seeds)
        run.recentre()
        self.labels_ = run.labels.astype(np.int64)
        self.cluster_centers_ = data.original_points(run.centroids)
        self.inertia_ = data.original_cost(run.objective())
        self.n_iter_ = run.n_iter
        self._n_features_out = len(run.centroids)
        return self

    def predict(self, X: Table) -> ndarray:
        """Return the number of the nearest centroid for each row of `X`."""
        values = estimator_input(self, X, fitting=False)
        return nearest(values, self.cluster_centers_, self._data_type.manhattan)

    def transform(self, X: Table) -> ndarray:
        """Return the distance from each row of `X` to each centroid."""
        return self._distances(X)

    def score(self, X: Table, y: Any = None) -> float:
        """Return minus the objective of `X` at the fitted centroids, so that higher is better."""
        distances = self._distances(X).min(axis=1)
        return -float(np.sum(distances if self._data_type.manhattan else distances**2))

    def _distances(self, X: Table) -> ndarray:
        values = estimator_input(self, X, fitting=False)
        unit = unit_of(values, self.cluster_centers_)
        metric = "cityblock" if self._data_type.manhattan else "euclidean"
        return cdist(values / unit, self.cluster_centers_ / unit, metric) * unit

    def _plan(self, X: Table) -> tuple[Data, Start, list[int]]:
        """Check the input. Return the prepared rows, how to start a run, and each run's seed."""
        values = estimator_input(self, X, fitting=True)
        k, n_init = check_n_clusters(self.n_clusters, values), check_count(self.n_init, "n_init")
        moves, max_iter = self._moves(), check_count(self.max_iter, "max_iter")
        data = self._data_type(values, k)
        if np.shape(self.init)[:1] == (k,):
            given = (as_centroids(self.init, X) - data.origin) / data.unit
            return data, lambda _: Run(data, given, moves, max_iter), [0]
        if not isinstance(self.init, str) or self.init not in STARTS:
            shape = np.shape(self.init)
            raise ValueError(
                f"init must be {', '.join(map(repr, STARTS))} or an array of {k} centroids, "
                f"not {f'an array of shape {shape}' if shape else repr(self.init)}."
            )

        def start(seed: int) -> Run:
            centroids = STARTS[self.init](data, k, np.random.default_rng(seed))
            return Run(data, centroids, moves, max_iter)

        return data, start, as_generator(self.random_state).integers(2**63, size=n_init).tolist()

    def _moves(self) -> bool:
        return False

    def _races(self) -> bool:
        return True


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
        A seed gives the same result on any number of threads.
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

    def _moves(self) -> bool:
        if self.algorithm not in ("hartigan", "lloyd"):
            raise ValueError(f"algorithm must be 'hartigan' or 'lloyd', not {self.algorithm!r}.")
        return self.algorithm == "hartigan"

    _races = _moves
