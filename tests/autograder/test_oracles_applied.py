"""labkit against the reference solutions of the college, customers and shapes labs."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform
from sklearn import cluster, mixture

import labkit
from autograder.authoring import Exercise
from autograder.build.master import SHIPPED, read_master
from labkit.checking.rules import Close, Mismatch

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("oracles_applied")]


@cache
def solutions(lab):
    tasks = read_master(SHIPPED / f"{lab}.py").tasks
    return SimpleNamespace(**{t.name: t.solution for t in tasks if isinstance(t, Exercise)})


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def colleges(rng):
    return labkit.load("college").drop(columns="Private").sample(61, random_state=rng)


def test_median_splits(colleges, rng):
    columns = list(rng.choice(colleges.columns, 2, replace=False))
    expected = solutions("college").split_groups(colleges, *columns)
    assert list(labkit.median_splits(colleges, columns)) == list(expected)


def test_zscore(colleges):
    table = colleges.assign(constant=0.1)
    pd.testing.assert_frame_equal(labkit.zscore(table), solutions("college").z_scores(table))


def test_jaccard(rng):
    a, b = rng.integers(0, 3, 200), rng.integers(0, 5, 200)
    expected = solutions("college").table_jaccard(pd.crosstab(a, b))
    assert labkit.jaccard(a, b) == pytest.approx(expected, rel=1e-12)


def test_profile(colleges, rng):
    labels = rng.integers(0, 4, len(colleges))
    ratios = labkit.profile(colleges, labels, units="ratio").drop(columns="n")
    np.testing.assert_allclose(ratios, solutions("college").relative_profile(colleges, labels))


def test_silhouette(rng):
    Z, labels = rng.normal(size=(40, 3)), rng.permutation(40) % 4
    expected = [solutions("customers").row_silhouette(Z, labels, i) for i in range(40)]
    np.testing.assert_allclose(labkit.silhouette(Z, labels), expected, atol=1e-9)


def test_choose_k_leads_the_gap_rule_to_planted_groups(rng):
    Z = rng.normal(np.repeat([[0, 0], [10, 0], [5, 9]], 25, axis=0))
    table = labkit.choose_k(Z, range(2, 6), n_resamples=2, random_state=0)
    assert solutions("customers").gap_choice(table) == 3
    np.testing.assert_allclose(table["wcss"], solutions("customers").wcss_curve(Z, range(2, 6)))


def test_kmedoids_centres_are_their_clusters_medoids(rng):
    X = rng.lognormal(size=(45, 3))
    fit = labkit.KMedoids(3).fit(X)
    for label, centre in enumerate(fit.cluster_centers_):
        members = X[fit.labels_ == label]
        D = squareform(labkit.distances(members))
        own = D[(members == centre).all(axis=1)].sum()  # a cluster of two has two medoids
        assert own == pytest.approx(D[solutions("shapes").medoid(D)].sum())


def test_kmedians_ends_where_a_step_changes_nothing(rng):
    X = rng.lognormal(size=(60, 3))
    centres = labkit.KMedians(3, random_state=0).fit(X).cluster_centers_
    np.testing.assert_allclose(solutions("shapes").median_step(X, centres), centres)


def test_gower(rng):
    birds = labkit.load("penguins").drop(columns="clutch_completion").sample(20, random_state=rng)
    gaps = rng.random(birds.shape) < 0.15
    gaps[:, 0] = False  # so that every pair has a column to compare
    birds = birds.mask(gaps)
    weights = dict(zip(birds.columns, rng.uniform(0.5, 3, birds.shape[1]), strict=True))
    D = squareform(labkit.distances(birds, "gower", weights=weights))
    for i in 0, 7, 19:
        np.testing.assert_allclose(D[i], solutions("shapes").gower_from(birds, i, weights))


def test_the_two_density_exercises_make_dbscan(rng):
    X, shapes = rng.uniform(size=(150, 2)), solutions("shapes")
    fit = cluster.DBSCAN(0.08, min_samples=4).fit(X)
    core = shapes.core_points(X, 0.08, 4)
    labels = shapes.grow_clusters(X, core, 0.08)
    assert list(np.flatnonzero(core)) == list(fit.core_sample_indices_)
    assert list(labels < 0) == list(fit.labels_ < 0)
    assert labkit.jaccard(labels[core], fit.labels_[core]) == 1


def test_responsibilities_are_those_of_a_fitted_mixture(rng):
    x = rng.normal(np.repeat([0, 3, 7], 30), np.repeat([1, 0.5, 2], 30))
    fit = mixture.GaussianMixture(3, init_params="k-means++", random_state=0).fit(x[:, None])
    parts = fit.weights_, fit.means_.ravel(), np.sqrt(fit.covariances_.ravel())
    shares = solutions("shapes").responsibilities(x, *parts)
    np.testing.assert_allclose(shares, fit.predict_proba(x[:, None]), atol=1e-12)


def test_z_scores_of_shuffled_rows_pass_with_a_new_index_or_sorted_by_the_old(colleges, rng):
    shuffled = colleges.set_axis(rng.permutation(len(colleges)))
    expected, got = solutions("college").z_scores(shuffled), labkit.zscore(shuffled)
    Close().require(got.reset_index(drop=True), expected, shuffled)
    Close().require(got.sort_index(), expected, shuffled)
    with pytest.raises(Mismatch):
        Close().require(got[::-1].reset_index(drop=True), expected, shuffled)
