import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

import labkit


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Found no lambda")
def test_passes_scikit_learns_checks():
    check_estimator(labkit.ConvexClustering(), on_skip=None)


def test_finds_the_two_moons():
    moons, truth = make_moons(400, noise=0.05, random_state=0)
    assert labkit.ConvexClustering(2).fit_predict(moons).tolist() == (truth ^ truth[0]).tolist()


@pytest.fixture(scope="module")
def X():
    return labkit.zscore(labkit.load("usarrests").select_dtypes("number"))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_reaches_every_count_on_the_path(X):
    for k in np.unique(labkit.convex_path(X).n_clusters)[::3]:
        model = labkit.ConvexClustering(k).fit(X)
        path = labkit.convex_path(X, [model.lambda_])
        assert model.n_clusters_ == len(set(model.labels_)) == k
        centroids = model.cluster_centers_[model.labels_]
        np.testing.assert_allclose(centroids, path.centroids(0), atol=1e-3)


def test_says_when_no_lambda_gives_the_count():
    with pytest.warns(ConvergenceWarning, match="no lambda that gives 3 .* from 4 to 2"):
        model = labkit.ConvexClustering(3).fit([[0], [1], [10], [11]])
    assert model.n_clusters_ == len(set(model.labels_)) == 4


@pytest.mark.slow
def test_rounding_next_to_a_large_fusion_is_not_taken_for_a_count(X):
    with pytest.warns(ConvergenceWarning, match="no lambda that gives 35"):
        labkit.ConvexClustering(35).fit(X)


def test_refuses_more_clusters_than_distinct_rows():
    with pytest.raises(ValueError, match="2 distinct"):
        labkit.ConvexClustering(3).fit([[0], [0], [1], [1]])
