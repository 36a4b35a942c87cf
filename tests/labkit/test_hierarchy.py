import signal
import tracemalloc
from contextlib import contextmanager
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

import labkit

METHODS = ["single", "complete", "average", "centroid", "ward"]
BUILDERS = [*METHODS, "divisive"]
DATASETS = ["usarrests", "iris", "college"]
TRIANGLE = np.array([[0, 0], [2, 0], [1, 1.8], [9, 9]])  # centroid merges at 2, then at 1.8


@pytest.fixture(params=["alone", "with a head start"])
def either_way(request, monkeypatch):
    """Let small tables have the head start of large ones."""
    if request.param != "alone":
        monkeypatch.setattr("labkit.hierarchy.agglomerative.HEAD_START", 18)
        monkeypatch.setattr("labkit.hierarchy.mutual.MANY_ROWS", 21)


def tree(X, method, metric="euclidean"):
    if method == "divisive":
        return labkit.divisive(X, metric)
    return labkit.linkage(X, method, metric)


def assert_equals_r(Z, result):
    if result["heights_tie_safe"]:
        assert_allclose(np.sort(Z[:, 2]), np.sort(result["heights"]), rtol=1e-9, atol=1e-12)
    for k, labels in result["cuts"].items():
        if result["cuts_tie_safe"][k]:
            assert_array_equal(labkit.cut(Z, int(k)), labels)


@pytest.mark.parametrize("dataset", DATASETS)
def test_linkage_equals_hclust(reference, reference_rows, dataset, either_way):
    values = reference(f"{dataset}_hclust")
    X = reference_rows(dataset, values)
    for result in values["results"]:
        method, metric = result["linkage"].removesuffix(".D2"), result["metric"]
        assert_equals_r(labkit.linkage(labkit.distances(X, metric), method), result)
        if metric == "euclidean" or method not in ("centroid", "ward"):
            assert_equals_r(labkit.linkage(X, method, metric), result)


@pytest.mark.parametrize("dataset", DATASETS)
def test_divisive_equals_diana(reference, reference_rows, dataset):
    values = reference(f"{dataset}_diana")
    for result in values["results"]:
        assert_equals_r(labkit.divisive(reference_rows(dataset, values), result["metric"]), result)


def awkward_tables():
    rng = np.random.default_rng(0)
    for shape in [(2, 1), (3, 2), (33, 1), (300, 5), (900, 60)]:
        yield rng.normal(size=shape)
    yield rng.lognormal(sigma=3, size=(200, 3))
    yield np.log(np.arange(1, 300))[:, None]  # one chain of neighbours runs through every row
    yield rng.normal(size=(200, 2)) + 1e6 * rng.integers(0, 3, (200, 1))  # beyond single precision


@pytest.mark.parametrize("method", METHODS)
def test_linkage_equals_scipy_from_rows_and_from_distances(method, either_way):
    for X in awkward_tables():
        expected, D = hierarchy.linkage(X, method), pdist(X)
        assert_allclose(labkit.linkage(X, method), expected, rtol=1e-6)
        assert_allclose(labkit.linkage(D, method), expected, rtol=1e-6)
        assert_allclose(labkit.linkage(squareform(D), method, "precomputed"), expected, rtol=1e-6)
        assert_array_equal(D, pdist(X))


def by_definition(A, B, method):
    if method in ("centroid", "ward"):
        factor = 2 * len(A) * len(B) / (len(A) + len(B)) if method == "ward" else 1
        return np.sqrt(factor) * np.linalg.norm(A.mean(axis=0) - B.mean(axis=0))
    return {"single": np.min, "complete": np.max, "average": np.mean}[method](cdist(A, B))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("prepare", [np.asarray, pdist])
@pytest.mark.parametrize("seed", range(3))
def test_among_ties_every_merge_joins_a_closest_pair(method, prepare, seed, either_way):
    X = np.random.default_rng(seed).integers(0, 5, (26, 2)).astype(float)
    clusters = {i: X[[i]] for i in range(len(X))}
    for new, (a, b, height, _) in enumerate(labkit.linkage(prepare(X), method), len(X)):
        least = min(by_definition(*pair, method) for pair in combinations(clusters.values(), 2))
        joined = clusters.pop(a), clusters.pop(b)
        assert_allclose([height, by_definition(*joined, method)], least, atol=1e-12)
        clusters[new] = np.vstack(joined)


@pytest.mark.parametrize("method", BUILDERS)
def test_row_order_shift_and_units(method, either_way):
    rng = np.random.default_rng(2)
    X, order = rng.integers(0, 2**24, (80, 3)) / 2**20, rng.permutation(80)
    Z = tree(X, method)
    shuffled = squareform(hierarchy.cophenet(tree(X[order], method)))
    assert_allclose(shuffled, squareform(hierarchy.cophenet(Z))[order][:, order])
    assert_allclose(tree(np.column_stack([X + 1e8, np.full(80, 0.1)]), method), Z, rtol=1e-12)
    for unit in [1e-12, 1e-250, 1e250]:
        assert_allclose(tree(X * unit, method), Z * [1, 1, unit, 1])
        assert_allclose(tree(pdist(X) * unit, method), Z * [1, 1, unit, 1])


@pytest.mark.parametrize("method", BUILDERS)
@pytest.mark.parametrize(
    "X", [np.zeros((40, 2)), np.eye(12), np.indices((4, 4, 3)).reshape(3, -1).T % 3 / 10, TRIANGLE]
)
def test_cuts_have_exactly_k_nested_clusters_and_scipy_draws_the_tree(method, X):
    Z = tree(X, method)
    assert sorted(hierarchy.dendrogram(Z, no_plot=True)["leaves"]) == list(range(len(X)))
    assert method == "centroid" or hierarchy.is_monotonic(Z)
    coarser = np.zeros(len(X))
    for k in range(1, len(X) + 1):
        labels = labkit.cut(Z, k)
        assert list(pd.unique(labels)) == list(range(k))
        assert len(set(zip(labels, coarser, strict=True))) == k
        coarser = labels


@pytest.mark.parametrize("method", ["single", "complete", "average", "divisive"])
def test_gower_trees_take_mixed_frames(method):
    penguins = labkit.load("penguins")
    expected = tree(labkit.distances(penguins, "gower"), method)
    assert_array_equal(tree(penguins, method, "gower"), expected)


def test_a_square_table_may_be_off_by_rounding():
    D = cdist(TRIANGLE, TRIANGLE) - 1e-15 * np.tri(4)
    assert_allclose(labkit.linkage(D, "ward", "precomputed"), labkit.linkage(TRIANGLE, "ward"))


def test_a_cut_by_height_equals_scipy():
    Z = labkit.linkage(np.random.default_rng(3).integers(0, 9, (60, 2)), "average")
    for height in [*Z[:, 2], 0.5, np.inf]:
        expected = pd.factorize(hierarchy.fcluster(Z, height, "distance"))[0]
        assert_array_equal(labkit.cut(Z, height=height), expected)


def test_a_cut_by_height_is_refused_only_inside_an_inversion():
    Z = labkit.linkage(TRIANGLE, "centroid")
    assert_array_equal(labkit.cut(Z, height=1.7), [0, 1, 2, 3])
    assert_array_equal(labkit.cut(Z, height=2), [0, 0, 0, 1])
    with pytest.raises(ValueError, match=r"inversion: the merge at 1\.8 rests on a higher one"):
        labkit.cut(Z, height=1.9)


@pytest.mark.parametrize("method", ["single", "centroid", "ward"])
def test_three_methods_store_no_distances(method):
    X = np.random.default_rng(4).normal(size=(5000, 2))
    tracemalloc.start()
    labkit.linkage(X, method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(X)


@pytest.mark.parametrize("method", BUILDERS)
def test_ctrl_c_is_heard_part_way(monkeypatch, method):
    shares = []

    @contextmanager
    def interrupting(title, total):
        def advance(steps):
            if title in ("Merges", "Splits"):
                shares.append(steps / total)
                signal.raise_signal(signal.SIGINT)

        yield advance

    monkeypatch.setattr("labkit.compute.progress", interrupting)
    with pytest.raises(KeyboardInterrupt):
        tree(np.random.default_rng(5).normal(size=(300, 8)), method)
    assert 0 < sum(shares) < 0.5


@pytest.mark.parametrize(
    ("X", "method", "metric", "message"),
    [
        (TRIANGLE, "median", "euclidean", "no method 'median'. Choose from single"),
        (TRIANGLE, "single", "cosine", "no metric 'cosine'"),
        (TRIANGLE, "ward", "manhattan", "means of clusters.*only for Euclidean"),
        (pdist(TRIANGLE), "centroid", "gower", "only for Euclidean"),
        (cdist(TRIANGLE, TRIANGLE), "ward", "euclidean", "looks like a table of distances"),
        (cdist(TRIANGLE, TRIANGLE), "divisive", "euclidean", "metric='precomputed'"),
        (TRIANGLE, "single", "precomputed", "square, symmetric"),
        (np.tri(4, k=-1), "single", "precomputed", "square, symmetric"),
        ([1, 2, 3, 4], "single", "euclidean", "flat list of 4 values"),
        ([1, -2, 3], "single", "euclidean", "value 1 is -2"),
        ([1, 2, np.nan], "divisive", "euclidean", "value 2 is nan"),
        ([[1, 2], [3], [4]], "single", "euclidean", "different lengths"),
        (pd.Series([1, 2, 3]), "single", "euclidean", "for one variable"),
        (labkit.load("iris"), "ward", "euclidean", "Column '[Ss]pecies'"),
        *[([[1, 2]], method, "euclidean", "at least 2 rows") for method in BUILDERS],
        *[
            (np.zeros((40_000, 1)), method, "euclidean", "GB of memory.*Ward")
            for method in ["complete", "average", "divisive"]
        ],
    ],
)
def test_building_refusals(X, method, metric, message):
    with pytest.raises(ValueError, match=message):
        tree(X, method, metric)


def test_cutting_refusals():
    cut = partial(labkit.cut, labkit.linkage(TRIANGLE, "single"))
    for call, message in [
        (cut, "either n_clusters or height"),
        (partial(cut, 2, 1.0), "either n_clusters or height"),
        (partial(cut, 0), "at least 1, not 0"),
        (partial(cut, 2.5), "whole number"),
        (partial(cut, 5), "more than the 4 rows"),
        (partial(cut, height=np.nan), "height must be a number"),
        (partial(labkit.cut, np.ones((5, 4)), 2), "not a tree"),
        (partial(labkit.cut, TRIANGLE, 2), "not a tree"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("method", ["centroid", "ward"])
@pytest.mark.parametrize("columns", [2, 9])
def test_a_large_table_with_far_groups_and_repeated_rows_equals_scipy(method, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, columns)) + 1e6 * rng.integers(0, 3, (1200, 1))
    X[:40] = X[rng.integers(40, 50, 40)]
    found, expected = labkit.linkage(X, method), hierarchy.linkage(X, method)
    assert_allclose(hierarchy.cophenet(found), hierarchy.cophenet(expected), rtol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "columns"), [("ward", 1), ("ward", 4), ("average", 9)])
@pytest.mark.parametrize("repeated", [40, 4000])
def test_a_table_large_enough_for_a_head_start_equals_scipy(method, columns, repeated):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(5500, columns)) + 1e4 * rng.integers(0, 3, (5500, 1))
    X[:repeated] = X[rng.integers(-30, 0, repeated)]
    found, expected = labkit.linkage(X, method), hierarchy.linkage(X, method)
    assert_allclose(hierarchy.cophenet(found), hierarchy.cophenet(expected), rtol=1e-6)
