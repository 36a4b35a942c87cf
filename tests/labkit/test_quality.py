import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import silhouette_samples

import labkit
from labkit import compactness, connectedness, separability, silhouette, wcss

POWER_OF_UNIT = {wcss: 2, compactness: 1, separability: 1, connectedness: 0, silhouette: 0}


def sample(seed, n=80, columns=3, k=4):
    rng = np.random.default_rng(seed)
    labels = rng.integers(k, size=n)
    return rng.normal(size=(n, columns)) + labels[:, None], labels


@pytest.mark.parametrize("name", ["college", "iris", "iris_raw", "usarrests"])
def test_wcss_and_silhouettes_equal_r(name, reference, reference_rows):
    values = reference(f"{name}_kmeans")
    X = reference_rows(values["dataset"], values)
    for result in values["results"]:
        assert wcss(X, result["labels"]) == pytest.approx(result["wcss"], rel=1e-11)
        if result["k"] > 1:
            widths = silhouette(X, result["labels"])
            assert widths.mean() == pytest.approx(result["mean_silhouette"], rel=1e-11)
        if result["k"] == 3:
            np.testing.assert_allclose(widths, result["silhouette"], atol=1e-11)
            assert widths.index.equals(X.index)


def test_five_rows_by_hand():
    X, labels = [[0], [2], [7], [11], [30]], list("aabbc")
    assert wcss(X, labels) == 10
    assert compactness(X, labels).to_dict() == {"a": 1, "b": 2, "c": 0}
    assert separability(X, labels).to_dict() == {"a": 8, "b": 8, "c": 21}
    assert connectedness(X, labels, n_neighbors=2).tolist() == [0.5, 0.5, 0.5, 0.5, 0]
    assert silhouette(X, labels).tolist() == pytest.approx([7 / 9, 5 / 7, 1 / 3, 0.6, 0])


@pytest.mark.parametrize("shape", [(1500, 2, 2), (900, 7, 150), (30, 40, 20), (700, 70, 3)])
def test_silhouette_matches_the_full_distance_matrix(shape):
    X, labels = sample(0, *shape)
    X[10:20] = X[:10]
    X[labels == 0] += 1e7
    expected = silhouette_samples(cdist(X, X), labels, metric="precomputed")
    np.testing.assert_allclose(silhouette(X, labels), expected, atol=1e-10)


def test_silhouette_stores_no_distance_matrix():
    X, labels = sample(0, n=6000, k=300)
    tracemalloc.start()
    silhouette(X, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(X)


def test_silhouette_of_identical_rows_is_zero():
    assert silhouette(np.full((4, 2), 0.1), [0, 0, 1, 1]).tolist() == [0] * 4


@pytest.mark.parametrize("metric", ["manhattan", "gower"])
def test_silhouette_with_other_metrics(metric):
    penguins = labkit.load("penguins")
    X = penguins.drop(columns="species") if metric == "gower" else penguins.dropna().iloc[:, 2:6]
    labels = penguins["species"][X.index]
    square = squareform(labkit.distances(X, metric))
    expected = silhouette_samples(square, labels, metric="precomputed")
    np.testing.assert_allclose(silhouette(X, labels, metric), expected, atol=1e-12)


def test_connectedness_sees_rings_that_the_silhouette_does_not():
    angles, ring = np.linspace(0, 2 * np.pi, 200, endpoint=False), np.arange(200) % 2
    X = (1 + ring[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)])
    assert connectedness(X, ring).min() == 1
    assert silhouette(X, ring).mean() < 0.2


def test_connectedness_with_ties_ignores_the_order_of_rows():
    grid = pd.DataFrame(np.indices((12, 12)).reshape(2, -1).T)
    labels, shuffled = grid[0] // 3, grid.sample(frac=1, random_state=0)
    assert connectedness(shuffled, labels).sort_index().equals(connectedness(grid, labels))


@pytest.mark.parametrize("measure", [silhouette, connectedness])
def test_values_for_an_array_take_the_index_of_the_labels(measure):
    X, labels = sample(0)
    assert list(measure(X, pd.Series(labels, range(80, 0, -1))).index) == list(range(80, 0, -1))


def test_a_row_is_not_its_own_neighbour_even_among_duplicates():
    assert connectedness([[1], [1], [5], [5]], [0, 1, 2, 3], n_neighbors=1).tolist() == [0] * 4


@pytest.mark.parametrize("measure", POWER_OF_UNIT)
@pytest.mark.parametrize("seed", range(3))
def test_order_of_rows_and_names_of_clusters_do_not_matter(measure, seed):
    X, labels = sample(seed)
    shuffled = pd.DataFrame(X).sample(frac=1, random_state=seed)
    result = measure(shuffled, pd.Series(np.array(list("dcba"))[labels]))
    if measure is not wcss:
        result = result.sort_index(ascending=len(result) == len(X))
    np.testing.assert_allclose(result, measure(X, labels), atol=1e-12)


@pytest.mark.parametrize(("measure", "power"), POWER_OF_UNIT.items())
@pytest.mark.parametrize(("unit", "shift"), [(1, 1e8), (1e-12, 0), (1e-200, 0), (1e120, 0)])
@pytest.mark.parametrize("columns", [3, 60])
def test_shifts_units_and_constant_columns(measure, power, unit, shift, columns):
    X, labels = sample(0, columns=columns)
    X = (X + shift) - shift
    changed = np.column_stack([X * unit + shift, np.full(len(X), 0.1)])
    np.testing.assert_allclose(measure(changed, labels), measure(X, labels) * unit**power, 1e-9)


@pytest.mark.parametrize("measure", POWER_OF_UNIT)
def test_bad_input_is_named(measure):
    iris = labkit.load("iris")
    with pytest.raises(ValueError, match="'Species' holds"):
        measure(iris, iris["Species"])
    with pytest.raises(ValueError, match="149 labels for 150 rows"):
        measure(iris.iloc[:, :4], iris["Species"][1:])


def test_measures_that_need_more_say_so():
    for measure in (silhouette, separability):
        with pytest.raises(ValueError, match="at least 2 clusters"):
            measure([[0], [1]], [0, 0])
    with pytest.raises(ValueError, match="n_neighbors=10 is too many"):
        connectedness([[0], [1]], [0, 1])


@pytest.mark.parametrize("measure", POWER_OF_UNIT)
@pytest.mark.parametrize("form", [int, float, str])
def test_noise_is_left_out(measure, form):
    X, labels = sample(0)
    labels[::5] = -1
    real, labels = labels >= 0, labels.astype(form)
    found, expected = measure(X, labels), measure(X[real], labels[real])
    if measure in (silhouette, connectedness):
        assert found[~real].isna().all()
        found = found[real]
    np.testing.assert_allclose(found, expected)
    with pytest.raises(ValueError, match="hold 0, besides noise"):
        measure(X, np.full(len(X), -1))
