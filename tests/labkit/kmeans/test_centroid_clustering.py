"""What K-means and K-medians must both do."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from labkit import KMeans, KMedians

INITS = ["k-means++", "random", "partition"]
METHODS = {"hartigan": KMeans, "lloyd": partial(KMeans, algorithm="lloyd"), "medians": KMedians}


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


@pytest.fixture(scope="module")
def blobs():
    rng = np.random.default_rng(0)
    return np.round(rng.normal(size=(120, 3)) * 8 + np.tile(np.eye(3) * 60, (40, 1)))


def assert_consistent(fit, X):
    centre, metric = (
        (np.median, "cityblock") if isinstance(fit, KMedians) else (np.mean, "sqeuclidean")
    )
    assert set(fit.labels_) == set(range(fit.n_clusters))
    centres = [centre(X[fit.labels_ == k], axis=0) for k in range(fit.n_clusters)]
    np.testing.assert_allclose(fit.cluster_centers_, centres, atol=1e-12)
    costs = cdist(X, centres, metric)[np.arange(len(X)), fit.labels_]
    assert fit.inertia_ == pytest.approx(costs.sum())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [KMeans(3), KMedians(3)], ids=repr)
def test_scikit_learns_own_checks(estimator):
    reason = "Repeating rows changes the random starts, as it does for scikit-learn's KMeans."
    excused = {"check_sample_weight_equivalence_on_dense_data": reason}
    check_estimator(estimator, expected_failed_checks=excused)


@pytest.mark.parametrize("n_init", [1, 4])
def test_results_are_consistent_on_awkward_tables(method, n_init, awkward_tables):
    for seed, (X, k) in enumerate(awkward_tables):
        fit = method(k, init=INITS[seed % 3], n_init=n_init, random_state=seed).fit(X)
        assert_consistent(fit, X)
        assert fit.n_iter_ < 100
        np.testing.assert_array_equal(fit.predict(X), fit.labels_)
        assert fit.score(X) == pytest.approx(-fit.inertia_)


def test_a_run_cut_short_is_still_consistent(method, blobs):
    fit = method(7, max_iter=1, random_state=0).fit(blobs)
    assert fit.n_iter_ == 1
    assert_consistent(fit, blobs)


def test_starts_that_attract_no_row_are_refilled(method, blobs):
    assert_consistent(method(4, init=np.full((4, 3), 1e6)).fit(blobs), blobs)


def test_as_many_clusters_as_distinct_rows_cost_nothing(method):
    X = np.repeat(np.arange(12.0).reshape(6, 2) / 10, [90, 1, 2, 30, 1, 5], axis=0)
    for init in INITS:
        assert method(6, init=init, n_init=1, random_state=0).fit(X).inertia_ == 0


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-12, 0), (1e-170, 0), (1e140, 0), (1, 1e8), (1, -1e14)]
)
def test_units_and_offsets_change_nothing(method, blobs, scale, shift):
    plain = method(3, random_state=0).fit(blobs)
    X = blobs * scale + shift
    fit = method(3, random_state=0).fit(X)
    assert adjusted_rand_score(fit.labels_, plain.labels_) == 1
    np.testing.assert_array_equal(fit.predict(X), fit.labels_)
    np.testing.assert_array_equal(fit.transform(X).argmin(axis=1), fit.labels_)
    expected = plain.inertia_ * scale * (1 if method is KMedians else scale)
    assert fit.inertia_ == pytest.approx(expected, rel=1e-9, abs=0)


def test_row_order_dtypes_and_a_constant_column_change_nothing(method, blobs):
    plain = method(3, random_state=0).fit(blobs)
    frame = pd.DataFrame(blobs, columns=list("abc")).astype({"a": int, "b": "Int64"})
    frame = frame.assign(constant=0.1).sample(frac=1, random_state=0)
    fit = method(3, random_state=0).fit(frame)
    assert adjusted_rand_score(fit.labels_, plain.labels_[frame.index]) == 1
    assert fit.inertia_ == pytest.approx(plain.inertia_)


def test_medians_ignore_an_outlier_that_drags_a_mean():
    X = np.array([0, 1, 2, 3, 4, 20, 21, 22, 23, 36.0])[:, None]
    assert sorted(KMedians(2, random_state=0).fit(X).cluster_centers_.ravel()) == [2, 22]
    assert max(KMeans(2, random_state=0).fit(X).cluster_centers_.ravel()) == pytest.approx(24.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be a whole number of at least 1, not 0"),
        ({"n_clusters": 4}, "more than the 3 distinct"),
        ({"n_init": "auto"}, "n_init must be a whole number"),
        ({"max_iter": 0}, "max_iter must be a whole number"),
        ({"random_state": -1}, "random_state must be"),
        ({"init": "kmeans++"}, "'partition' or an array of 2 centroids, not 'kmeans"),
        ({"init": [[0], [1], [2]]}, r"2 centroids, not an array of shape \(3, 1\)"),
        ({"init": [[0, 0], [1, 1]]}, r"1 column\(s\) of X"),
    ],
)
def test_bad_options_are_named(method, options, message):
    with pytest.raises(ValueError, match=message):
        method(**{"n_clusters": 2} | options).fit([[0], [1], [2], [2]])
