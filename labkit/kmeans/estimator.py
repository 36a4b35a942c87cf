"""K-means as a scikit-learn estimator."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from labkit.compute import in_threads
from labkit.inputs import as_generator, as_matrix, check_count, check_n_clusters, estimator_input
from labkit.kmeans.costs import Data, unit_of
from labkit.kmeans.run import Run
from labkit.kmeans.starts import STARTS
from labkit.kmeans.steps import nearest_centroids


def nearest(X, centroids, manhattan):
    unit = unit_of(X, centroids)
    return nearest_centroids(
        X / unit, np.arange(len(X)), centroids / unit, np.empty((2, len(X))), manhattan
    )


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-means clustering."""

    def __init__(
        self,
        n_clusters=8,
        *,
        init="k-means++",
        n_init=25,
        random_state=None,
        algorithm="hartigan",
        max_iter=1000,
    ):
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.algorithm = algorithm
        self.max_iter = max_iter

    def _starter(self, X):
        k, data = check_n_clusters(self.n_clusters, X), Data(X)

        def start(seed):
            c = (
                STARTS[self.init](data, k, np.random.default_rng(seed))
                if isinstance(self.init, str)
                else as_matrix(self.init) / data.unit
            )
            return Run(data, c, self.algorithm == "hartigan", self.max_iter)

        return start, as_generator(self.random_state).integers(
            2**63, size=check_count(self.n_init, "n_init")
        )

    def fit(self, X, y=None):
        start, seeds = self._starter(estimator_input(self, X, fitting=True))
        run = min(
            in_threads(lambda seed: start(seed).finish(), seeds, "K-means"), key=Run.objective
        )
        self.labels_, self.cluster_centers_ = run.labels, run.centroids * run.data.unit
        self.inertia_, self.n_iter_ = run.data.in_original_units(run.objective()), run.n_iter
        self._n_features_out = self.n_clusters
        return self

    def predict(self, X):
        return nearest(estimator_input(self, X, fitting=False), self.cluster_centers_, False)

    def transform(self, X):
        return cdist(estimator_input(self, X, fitting=False), self.cluster_centers_)

    def score(self, X, y=None):
        return -float(np.square(np.asarray(self.transform(X)).min(axis=1)).sum())
