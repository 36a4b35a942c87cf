import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, squareform
from sklearn.utils.estimator_checks import check_estimator

import labkit
from labkit import KMedoids


@pytest.mark.parametrize("dataset", ["usarrests", "iris", "college"])
def test_costs_no_more_than_pam(reference, reference_rows, dataset):
    values = reference(f"{dataset}_pam")
    X = reference_rows(dataset, values)
    for result in values["results"]:
        model = KMedoids(result["k"], metric=result["metric"]).fit(X)
        assert model.inertia_ == pytest.approx(result["cost"], rel=1e-11)


def plain_pam(D, k):
    def cost(medoids):
        return D[medoids].min(axis=0).sum()

    medoids, rows = [], range(len(D))
    for _ in range(k):
        medoids = min(([*medoids, row] for row in reversed(rows)), key=cost)
    while True:
        medoids.sort()
        swaps = ([*medoids[:m], row, *medoids[m + 1 :]] for row in rows for m in range(k))
        if cost(best := min(swaps, key=cost)) >= cost(medoids):
            return medoids
        medoids = best


@pytest.mark.parametrize("seed", range(20))
def test_takes_the_steps_of_pam_even_among_ties(seed):
    rng = np.random.default_rng(seed)
    X, k = rng.integers(0, 7, (50, 3)), int(rng.integers(2, 9))
    D = np.minimum(cdist(X, X, "cityblock"), 10)  # with this maximum, no sum is ever rounded
    assert_array_equal(KMedoids(k, metric="precomputed").fit(D).medoid_indices_, plain_pam(D, k))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "maximum", "correlation", "gower"])
@pytest.mark.parametrize("k", [1, 4, 60])
def test_attributes_agree_with_each_other_and_with_precomputed(metric, k):
    X = np.random.default_rng(0).normal(size=(60, 4))
    model, condensed = KMedoids(k, metric=metric).fit(X), labkit.distances(X, metric)
    D = squareform(condensed)
    to_medoid = D[np.arange(60), model.medoid_indices_[model.labels_]]
    assert model.inertia_ == pytest.approx(to_medoid.sum())
    assert_array_equal(model.cluster_centers_, X[model.medoid_indices_])
    assert_array_equal(model.predict(X[:7]), model.labels_[:7])
    for given in D, condensed:
        other = KMedoids(k, metric="precomputed").fit(given)
        assert_array_equal(other.labels_, model.labels_)
        assert_array_equal(other.predict(D[:7]), model.labels_[:7])


def test_row_order_shift_and_units():
    rng = np.random.default_rng(1)
    X, order = rng.normal(size=(150, 3)), rng.permutation(150)
    model = KMedoids(4).fit(X)
    assert set(order[KMedoids(4).fit(X[order]).medoid_indices_]) == set(model.medoid_indices_)
    for shift, unit in [(1e8, 1), (0, 1e-12), (0, 1e-250), (0, 1e250)]:
        moved = KMedoids(4).fit(X * unit + shift)
        assert_array_equal(moved.labels_, model.labels_)
        assert_allclose(moved.inertia_, model.inertia_ * unit)


def test_more_starts_escape_the_local_optimum_of_pam(reference):
    pam, penguins = reference("penguins_gower")["results"][0]["pam"], labkit.load("penguins")
    assert KMedoids(3, metric="gower").fit(penguins).inertia_ == pytest.approx(pam["cost"])
    model = KMedoids(3, metric="gower", n_init=20, random_state=0).fit(penguins)
    assert model.inertia_ == pytest.approx(pam["lowest_cost_seen"])


def test_gower_predicts_on_the_ranges_and_levels_that_it_was_fitted_on():
    grade = pd.Categorical(["low", "low", "high", "high"], ["low", "mid", "high"], ordered=True)
    table = pd.DataFrame({"size": [0, 1, 99, 100], "colour": list("rrbb"), "grade": grade})
    model = KMedoids(2, metric="gower").fit(table)
    new = pd.DataFrame({"size": [45, 55, None], "colour": ["g", None, "r"], "grade": "mid"})
    assert_array_equal(model.predict(new), [0, 1, 0])
    with pytest.raises(ValueError, match="'grade' has the unknown level 'top'"):
        model.predict(new.assign(grade="top"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_is_a_scikit_learn_estimator():
    check_estimator(KMedoids(3))


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (KMedoids(0), np.eye(3), "at least 1, not 0"),
        (KMedoids(3), [[1], [1], [2], [2]], "more than the 2 distinct"),
        (KMedoids(10**12), np.eye(3), "more than the 3 distinct"),
        (KMedoids(2), 1 - np.eye(3), "metric='precomputed'"),
        (KMedoids(4, metric="precomputed"), 1 - np.eye(3) + 1e-12, "more than the 3 distinct"),
        (KMedoids(2), labkit.load("penguins"), "Column 'species'"),
        (KMedoids(2, metric="cosine"), np.eye(3), "no metric 'cosine'"),
        (KMedoids(2, metric="precomputed"), np.eye(3), "zeros on its diagonal"),
        (KMedoids(2), np.arange(30_000)[:, None], "7.2 GB of memory.*sample"),
    ],
)
def test_refusals(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)
