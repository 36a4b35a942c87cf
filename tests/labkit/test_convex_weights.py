import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import labkit


@pytest.fixture(scope="module")
def iris():
    return labkit.load("iris").select_dtypes("number").to_numpy()


def test_weights_equal_the_reference(reference, reference_rows):
    values = reference("usarrests_convex")
    expected = np.zeros((50, 50))
    for i, j, weight in values["edges"]:
        expected[i, j] = expected[j, i] = weight
    weights = labkit.convex_weights(reference_rows("usarrests", values), 5, 0.5)
    np.testing.assert_allclose(weights.toarray(), expected, rtol=1e-10)


def test_separate_groups_are_joined_by_their_closest_rows():
    X = np.array([[0], [1], [5], [6.5], [30], [32], [40], [41.2]])
    weights = labkit.convex_weights(X, 1, 0.01).toarray()
    chain = np.abs(np.subtract.outer(range(8), range(8))) == 1
    np.testing.assert_allclose(weights, chain * np.exp(-0.01 * (X - X.T) ** 2))


@pytest.mark.parametrize("n_neighbors", [1, 5, 500])
@pytest.mark.parametrize("phi", [None, 0, 3.0])
def test_outliers_and_far_groups_stay_connected(n_neighbors, phi):
    cloud = np.random.default_rng(0).normal(size=(40, 2))
    X = np.vstack([cloud, cloud + 1e4, [[-1e6, 0]]])
    weights = labkit.convex_weights(X, n_neighbors, phi).toarray()
    assert connected_components(weights > 0)[0] == 1
    assert (weights == weights.T).all()
    assert not weights.diagonal().any()


def test_tied_neighbours_all_count():
    X = np.indices((4, 4)).reshape(2, -1).T
    weights = labkit.convex_weights(X, 1, 0).toarray()
    np.testing.assert_array_equal(weights, cdist(X, X) == 1)


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e-12, 0), (1e150, 0), (1, 1e8)])
def test_defaults_ignore_units_offset_and_row_order(iris, unit, offset):
    order = np.random.default_rng(0).permutation(len(iris))
    expected = labkit.convex_weights(iris).toarray()[np.ix_(order, order)]
    moved = labkit.convex_weights(iris[order] * unit + offset)
    np.testing.assert_allclose(moved.toarray(), expected, rtol=1e-6)


@pytest.mark.parametrize("bad", [{"phi": -1}, {"phi": np.nan}, {"phi": "1"}, {"n_neighbors": 0}])
def test_bad_settings_are_named(iris, bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        labkit.convex_weights(iris, **bad)


def test_too_many_repeated_rows_are_refused(monkeypatch):
    monkeypatch.setenv("LABKIT_MEMORY_GB", "0.01")
    with pytest.raises(ValueError, match="drop repeated rows"):
        labkit.convex_weights(np.zeros((1000, 2)))
