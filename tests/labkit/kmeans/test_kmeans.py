"""K-means against R's values, a plain reference and its own definition."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import labkit
from labkit import KMeans
from labkit.kmeans import assign, replay, update

INITS = ["k-means++", "random", "partition"]


@pytest.fixture(scope="module")
def college():
    return labkit.zscore(labkit.load("college").select_dtypes("number")).to_numpy()


def wcss(X, labels):
    return sum(np.square(X[labels == k] - X[labels == k].mean(axis=0)).sum() for k in set(labels))


@pytest.mark.slow
def test_college_reaches_the_best_known_wcss_for_99_seeds_in_100(college, reference):
    best = reference("kmeans_restarts")["results"][0]["best_wcss"]
    found = np.array([KMeans(4, random_state=seed).fit(college).inertia_ for seed in range(100)])
    assert np.isclose(found, best, rtol=1e-9).sum() >= 99


def test_restarts_do_as_well_as_in_r(reference, reference_rows):
    for case in reference("kmeans_restarts")["results"][1:]:
        X = reference_rows(case["dataset"], reference(f"{case['dataset']}_kmeans") | case)
        for seed in range(15):
            found = KMeans(case["k"], random_state=seed).fit(X).inertia_
            assert found == pytest.approx(case["best_wcss"], rel=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["college", "iris", "iris_raw", "usarrests"])
def test_each_k_against_the_best_of_2000_starts_in_r(name, reference, reference_rows):
    values = reference(f"{name}_kmeans")
    X = reference_rows(values["dataset"], values)
    for best in values["results"]:
        fits = [KMeans(best["k"], random_state=seed).fit(X) for seed in range(7)]
        margin = 1.001 if name == "college" else 1.01
        assert np.median([fit.inertia_ for fit in fits]) <= best["wcss"] * margin
        if best["k"] <= 4:
            assert fits[0].inertia_ == pytest.approx(best["wcss"], rel=1e-9)
            assert adjusted_rand_score(fits[0].labels_, best["labels"]) == 1


def test_relocation_finds_many_clusters_that_restarts_miss():
    truth = np.repeat(np.arange(64), 30)
    X = np.c_[truth // 8, truth % 8] + np.random.default_rng(0).normal(0, 0.12, (len(truth), 2))
    for seed in range(5):
        options = {"init": "random", "random_state": seed}
        assert KMeans(64, **options).fit(X).inertia_ <= wcss(X, truth) * 1.001
        assert KMeans(64, algorithm="lloyd", **options).fit(X).inertia_ > wcss(X, truth) * 1.05


@pytest.mark.parametrize("columns", [1, 2, 4, 7, 33])
def test_lloyd_takes_the_same_path_as_scikit_learn(columns):
    X = np.random.default_rng(columns).normal(size=(700, columns))
    for max_iter in (2, 1000):
        ours = KMeans(6, init=X[:6], algorithm="lloyd", max_iter=max_iter).fit(X)
        theirs = cluster.KMeans(6, init=X[:6], n_init=1, tol=0, max_iter=max_iter).fit(X)
        np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
        assert ours.inertia_ == pytest.approx(wcss(X, ours.labels_))


@pytest.mark.parametrize("n_init", [1, 4])
def test_no_single_move_improves_the_result(n_init, awkward_tables):
    for seed, (X, k) in enumerate(awkward_tables):
        fit = KMeans(k, init=INITS[seed % 3], n_init=n_init, random_state=seed).fit(X)
        sizes, own = np.bincount(fit.labels_), np.eye(k, dtype=bool)[fit.labels_]
        costs = cdist(X, update(X, fit.labels_), "sqeuclidean")
        fall = costs[own] * (sizes / np.maximum(sizes - 1, 1))[fit.labels_]
        rise = np.where(own, np.inf, costs * sizes / (sizes + 1)).min(axis=1)
        assert (fall <= rise * (1 + 1e-9)).all()


def test_large_clusters_are_also_finished_with_moves():
    X = np.random.default_rng(0).normal(size=(4000, 5))
    fit = KMeans(6, random_state=0).fit(X)
    again = KMeans(6, init=fit.cluster_centers_).fit(X)
    assert again.n_iter_ == 1
    np.testing.assert_array_equal(again.labels_, fit.labels_)


def test_a_move_escapes_where_lloyd_is_stuck():
    X, start = [[0], [2], [3.5]], [[1], [3.5]]
    assert KMeans(2, init=start, algorithm="lloyd").fit(X).inertia_ == 2
    assert KMeans(2, init=start).fit(X).inertia_ == 1.125


def test_an_outlier_passing_through_a_cluster_leaves_no_trace():
    X = np.r_[np.random.default_rng(0).normal(size=(200, 2)), [[1e17, 0]]]
    for algorithm in ("lloyd", "hartigan"):
        fit = KMeans(3, init=X[:3], algorithm=algorithm).fit(X)
        assert fit.inertia_ == pytest.approx(wcss(X, fit.labels_))
        np.testing.assert_array_equal(fit.predict(X), fit.labels_)


def test_plus_plus_tells_apart_minute_clusters_far_from_the_first_row():
    truth = np.repeat(np.arange(8), 20)
    X = (truth + 1e9 * (truth > 3) + np.random.default_rng(0).normal(0, 0.001, 160))[:, None]
    for seed in range(5):
        labels = KMeans(8, n_init=1, random_state=seed).fit_predict(X)
        assert adjusted_rand_score(labels, truth) == 1


def test_as_a_pipeline_step_under_cross_validation():
    iris = labkit.load("iris")
    X, species = iris.select_dtypes("number"), iris["Species"]
    model = make_pipeline(KMeans(5, random_state=0), LogisticRegression(max_iter=1000))
    assert cross_val_score(model, X, species, error_score="raise").mean() > 0.9
    features = KMeans(2).set_output(transform="pandas").fit_transform(X)
    assert list(features.columns) == ["kmeans0", "kmeans1"]


def test_an_unknown_algorithm_is_named():
    with pytest.raises(ValueError, match="'hartigan' or 'lloyd', not 'elkan'"):
        KMeans(2, algorithm="elkan").fit([[0], [1]])


def test_assign_and_update_on_four_numbers():
    X = [[1], [2], [8], [9]]
    assert assign(X, [[0], [4]]).tolist() == [0, 0, 1, 1]  # 2 is tied, and goes to the first
    assert update(X, ["b", "b", "a", "a"]).tolist() == [[8.5], [1.5]]
    with pytest.raises(ValueError, match=r"1 column\(s\) of X, but their shape is \(1, 2\)"):
        assign(X, [[0, 4]])


def test_assign_and_update_pair_pandas_objects_by_name():
    X = pd.DataFrame({"a": [0, 9], "b": [9, 0]}, index=["x", "y"])
    assert assign(X, X[["b", "a"]]).tolist() == [0, 1]
    assert update(X, pd.Series({"y": 0, "x": 1})).tolist() == [[9, 0], [0, 9]]


@pytest.mark.parametrize("init", INITS)
def test_replay_shows_the_run_that_fit_makes(init, college):
    kinds = set()
    for seed in range(4):
        start, *steps = replay(college, 4, init=init, random_state=seed)
        fit = KMeans(4, init=init, n_init=1, random_state=seed).fit(college)
        assert (start.kind, start.labels) == ("start", None)
        np.testing.assert_array_equal(steps[-1].labels, fit.labels_)
        np.testing.assert_array_equal(steps[-1].centroids, fit.cluster_centers_)
        assert steps[-1].wcss == fit.inertia_
        for before, step in zip([start, *steps], steps, strict=False):
            kinds.add(step.kind)
            assert step.wcss <= before.wcss * (1 + 1e-12)
            assert step.wcss == pytest.approx(
                np.square(college - step.centroids[step.labels]).sum()
            )
            if step.kind == "assign":
                np.testing.assert_array_equal(step.labels, assign(college, step.centroids))
            else:
                np.testing.assert_allclose(step.centroids, update(college, step.labels), atol=1e-12)
    assert kinds == {"assign", "update", "move"}


def test_a_random_start_never_repeats_a_row():
    X = [[0]] * 50 + [[1], [2]]
    assert sorted(replay(X, 3, random_state=0)[0].centroids.ravel()) == [0, 1, 2]


@pytest.mark.parametrize("n", [40, 6000])
def test_a_weight_counts_like_repeats_of_its_row(n):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(n, 3)), rng.integers(4, size=n)
    repeated = X.repeat(weights, axis=0)
    plain = KMeans(4, init=X[:4], algorithm="lloyd")
    expected = plain.fit(repeated).cluster_centers_
    np.testing.assert_allclose(plain.fit(X, sample_weight=weights).cluster_centers_, expected)
    for init in INITS:
        fit = KMeans(4, init=init, random_state=0).fit(X, sample_weight=weights)
        assert fit.inertia_ == pytest.approx(wcss(repeated, fit.labels_.repeat(weights)))
        assert fit.inertia_ <= plain.inertia_ * (1 + 1e-9)
        assert fit.score(X, sample_weight=weights) == pytest.approx(-fit.inertia_)
        np.testing.assert_array_equal(fit.labels_, fit.predict(X))


def test_weights_are_paired_by_index_and_checked():
    X, weights = pd.DataFrame({"x": [0, 4]}, index=["a", "b"]), pd.Series({"b": 3, "a": 1})
    assert KMeans(1).fit(X, sample_weight=weights).cluster_centers_.tolist() == [[3]]
    for bad in ([1], [1, -1], [0, 0], [1, np.nan]):
        with pytest.raises(ValueError, match="sample_weight"):
            KMeans(1).fit(X, sample_weight=bad)


@pytest.mark.parametrize("far", [0, 1e9])
def test_on_a_large_table_ties_and_far_groups_are_assigned_exactly(far):
    rng = np.random.default_rng(0)
    X = rng.integers(8, size=(9000, 3)) + far * rng.integers(2, size=(9000, 1))
    np.testing.assert_array_equal(assign(X, X[:12]), cdist(X, X[:12], "sqeuclidean").argmin(axis=1))


def test_a_few_far_rows_in_a_large_table_get_their_own_cluster():
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    X[:3] += 1000
    assert np.bincount(KMeans(3, random_state=0).fit_predict(X)).min() == 3
