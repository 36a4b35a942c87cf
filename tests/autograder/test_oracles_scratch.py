"""The from-scratch labs: their solutions equal R's values, labkit equals their solutions, and
only an answer that hands its work to a library is refused for it."""

from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

import labkit
import labkit.kmeans
from autograder.authoring import Exercise
from autograder.build.master import SHIPPED, read_master
from autograder.build.recording import verdict_on
from labkit.checking.judge import PASSED, WRONG
from labkit.checking.release import read_release
from labkit.paths import NOTEBOOKS

METHODS = ["single", "complete", "average", "centroid", "ward"]
each_seed = pytest.mark.parametrize("seed", range(3))
pytestmark = pytest.mark.xdist_group("from_scratch")


@cache
def solutions(lab):
    tasks = read_master(SHIPPED / f"{lab}.py").tasks
    return SimpleNamespace(**{t.name: t.solution for t in tasks if isinstance(t, Exercise)})


def blobs(seed, n):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 2 + seed)) + 2 * rng.normal(size=(4, 2 + seed))[np.arange(n) % 4]


def assert_same_clusters(a, b):
    a, b = np.asarray(a), np.asarray(b)
    assert_array_equal(a[:, None] == a, b[:, None] == b)


@pytest.fixture(scope="module")
def states(reference, reference_rows):
    return reference_rows("usarrests", reference("usarrests_kmeans")).to_numpy()


def test_kmeans_solutions_equal_r(reference, states):
    lab = solutions("kmeans")
    for result in reference("usarrests_kmeans")["results"]:
        k, labels = result["k"], np.array(result["labels"])
        centroids = lab.update(states, labels, np.zeros((k, 4)))
        assert lab.wcss(states, labels) == pytest.approx(result["wcss"], rel=1e-10)
        assert_array_equal(lab.assign(states, centroids), labels)
        assert_allclose(lab.lloyd(states, centroids), centroids)
        if k in (2, 4):  # for other K, few starts lead to the best clustering
            assert_same_clusters(lab.best_of(states, lab.random_starts(states, k, 100)), labels)
    tables = reference("college_tables")
    index = lab.jaccard(np.array(tables["groups"]), np.array(tables["clusters"]))
    assert index == pytest.approx(tables["jaccard"], rel=1e-10)


@each_seed
def test_labkit_equals_kmeans_solutions(seed):
    lab, X = solutions("kmeans"), blobs(seed, 120)
    starts = lab.random_starts(X, 4, 5)
    models = [labkit.KMeans(4, init=start, algorithm="lloyd").fit(X) for start in starts]
    for start, model in zip(starts, models, strict=True):
        labels = lab.assign(X, start)
        assert_array_equal(labkit.kmeans.assign(X, start), labels)
        assert_allclose(labkit.kmeans.update(X, labels), lab.update(X, labels, start))
        assert labkit.wcss(X, labels) == pytest.approx(lab.wcss(X, labels))
        assert_allclose(model.cluster_centers_, lab.lloyd(X, start))
        assert_allclose(model.transform(X) ** 2, lab.squared_distances(X, model.cluster_centers_))
        assert labkit.jaccard(labels, model.labels_) == lab.jaccard(labels, model.labels_)
    lowest = lab.wcss(X, lab.best_of(X, starts))
    assert min(model.inertia_ for model in models) == pytest.approx(lowest)
    assert labkit.KMeans(4, random_state=seed).fit(X).inertia_ <= lowest * (1 + 1e-9)


def solved_tree(X, method):
    lab = solutions("linkage")
    if method == "ward":
        return lab.build_tree(X)
    by_pairs = partial(lab.cluster_distance, method=method)
    return lab.build_tree(X, lab.centroid_distance if method == "centroid" else by_pairs)


@pytest.mark.parametrize("method", METHODS[:4])
def test_linkage_solutions_equal_r(reference, states, method):
    (result,) = (
        result
        for result in reference("usarrests_hclust")["results"]
        if result["metric"] == "euclidean" and result["linkage"] == method
    )
    Z = solved_tree(states, method)
    assert_allclose(Z[:, 2], result["heights"], rtol=1e-9)
    for k, labels in result["cuts"].items():
        assert_same_clusters(solutions("linkage").cut_tree(Z, int(k)), labels)


@each_seed
def test_labkit_equals_linkage_solutions(seed):
    lab, X = solutions("linkage"), blobs(seed, 13)
    assert_allclose(squareform(labkit.distances(X)), lab.pair_distances(X, X))
    for method in METHODS:
        ours, theirs = labkit.linkage(X, method), solved_tree(X, method)
        assert_allclose(ours, theirs)
        for k in range(1, len(X) + 1):
            assert_same_clusters(labkit.cut(ours, k), lab.cut_tree(theirs, k))
    pair = X[:2, :2]
    first, second = labkit.linkage([*pair, lab.third_point(pair)], "centroid")
    assert list(first[:2]) == [0, 1] and second[2] < first[2]


@pytest.mark.parametrize("method", METHODS[:3])
def test_updated_distances_equal_those_from_the_rows(method):
    lab, (A, B, *others) = solutions("linkage"), np.split(blobs(1, 14), [5, 7, 8, 11])
    from_a, from_b, from_both = (
        np.array([lab.cluster_distance(rows, other, method) for other in others])
        for rows in (A, B, np.vstack([A, B]))
    )
    assert_allclose(lab.merged_distances(from_a, from_b, len(A), len(B), method), from_both)


def test_convex_solutions_equal_cvxpy(reference, states):
    lab, known = solutions("convex"), reference("usarrests_convex")
    W = lab.gaussian_weights(states, 0.5) * lab.neighbour_graph(states, 5)
    edges = [[i, j, W[i, j]] for i, j in np.argwhere(np.triu(W))]
    assert_allclose(edges, known["edges"], rtol=1e-9)
    for result in known["results"]:
        lam, U = result["lambda"], np.array(result["centroids"])
        assert_allclose(lab.solve(states, W, lam, rounds=4000), U, atol=5e-3)
        assert lab.objective(states, U, W, lam) == pytest.approx(result["objective"], rel=1e-7)
        assert_same_clusters(lab.fused_clusters(U, 1e-5), result["labels"])


@each_seed
def test_labkit_equals_convex_solutions(seed):
    lab, X = solutions("convex"), blobs(seed, 12)
    W = lab.gaussian_weights(X, 0.05) * lab.neighbour_graph(X, 6)
    assert_allclose(labkit.convex_weights(X, 6, 0.05).toarray(), W)
    path = labkit.convex_path(X, [0, 0.2, 1, 8], weights=W, tol=1e-10)
    for at, lam in enumerate(path.lambdas):
        U = path.centroids(at)
        assert_allclose(U, lab.solve(X, W, lam, rounds=1000), atol=5e-3)
        assert path.objectives[at] == pytest.approx(lab.objective(X, U, W, lam), rel=1e-6)
        assert_same_clusters(path.labels(at), lab.fused_clusters(U, 1e-9))
        two = labkit.convex_path(X[:2], [lam], weights=[[0, 0.7], [0.7, 0]], tol=1e-10).centroids(0)
        assert_allclose(two, lab.solve_pair(X[:2], 0.7, lam), atol=1e-4)
        gap = lab.shrink(np.diff(X[:2], axis=0), np.array([2 * 0.7 * lam]))
        assert_allclose(np.diff(two, axis=0), gap, atol=1e-4)


IMPORTS = """
import numpy as np, pandas as pd, scipy, labkit
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree, cKDTree
from scipy.spatial.distance import cdist
from sklearn import cluster, metrics, neighbors
"""


def notebook_answer(lab, exercise, source):
    """An exercise's record, and the function `source` as a student's notebook would hold it."""
    record = read_release(NOTEBOOKS / "labs" / f"{lab}.ipynb").records[exercise]
    notebook = {"__name__": "__main__", "by_hand": getattr(solutions(lab), exercise)}
    exec(f"{IMPORTS}\nanswer = {source}", notebook)
    return record, notebook["answer"]


@pytest.mark.parametrize(
    ("lab", "exercise", "source"),
    [
        ("kmeans", "squared_distances", "lambda X, C: cdist(X, C, 'sqeuclidean')"),
        ("kmeans", "assign", "labkit.kmeans.assign"),
        ("kmeans", "assign", "lambda X, C: metrics.pairwise_distances_argmin(X, C)"),
        ("kmeans", "assign", "lambda X, C: cKDTree(C).query(X)[1]"),
        ("kmeans", "wcss", "lambda X, labels: labkit.wcss(X, labels)"),
        ("kmeans", "lloyd", "lambda X, s: cluster.KMeans(len(s), init=s).fit(X).cluster_centers_"),
        (
            "kmeans",
            "lloyd",
            "lambda X, s: labkit.KMeans(len(s), init=s, algorithm='lloyd').fit(X).cluster_centers_",
        ),
        (
            "kmeans",
            "best_of",
            "lambda X, starts: min((cluster.KMeans(len(s), init=s).fit(X) for s in starts),"
            " key=lambda model: model.inertia_).labels_",
        ),
        ("kmeans", "jaccard", "lambda a, b: labkit.jaccard(a, b)"),
        ("linkage", "build_tree", "lambda X: labkit.linkage(X, 'ward')"),
        ("linkage", "build_tree", "lambda X: hierarchy.ward(X)"),
        ("linkage", "cut_tree", "lambda Z, k: labkit.cut(Z, k)"),
        (
            "convex",
            "neighbour_graph",
            "lambda X, k: (G := neighbors.kneighbors_graph(X, k)).maximum(G.T)",
        ),
        (
            "convex",
            "solve",
            "lambda X, W, lam: labkit.convex_path(X, [lam], weights=W).centroids(0)",
        ),
        ("convex", "fused_clusters", "lambda U, tol: connected_components(cdist(U, U) <= tol)[1]"),
    ],
)
def test_a_right_answer_from_a_library_earns_nothing(lab, exercise, source):
    record, answer = notebook_answer(lab, exercise, source)
    # No library has the made-up linkage that one case asks for.
    record = replace(record, cases=[c for c in record.cases if "ward_per_row" not in c.args])
    assert verdict_on(replace(record, from_scratch=False), answer).state == PASSED
    verdict = verdict_on(record, answer)
    assert (verdict.state, list(verdict.mistakes)) == (WRONG, ["handed_to_a_library"])


@pytest.mark.parametrize(
    ("lab", "exercise", "source"),
    [
        ("kmeans", "assign", "lambda X, C: scipy.spatial.distance.cdist(X, C).argmin(1)"),
        ("kmeans", "assign", "lambda X, C: (labkit.load('iris'), by_hand(X, C))[1]"),
        (
            "kmeans",
            "best_of",
            "lambda X, starts: min((labkit.KMeans(len(s), init=s, algorithm='lloyd').fit_predict(X)"
            " for s in starts), key=lambda labels: labkit.wcss(X, labels))",
        ),
        (
            "linkage",
            "cut_tree",
            "lambda Z, k: (labkit.plots.dendrogram(Z).figure.clear(), by_hand(Z, k))[1]",
        ),
        ("convex", "neighbour_graph", "lambda X, k: scipy.sparse.csr_array(by_hand(X, k))"),
    ],
)
def test_stand_ins_drawing_and_containers_are_not_delegation(lab, exercise, source):
    assert verdict_on(*notebook_answer(lab, exercise, source)).state == PASSED


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("lambda pair: pair[0] + 0.3 * (pair[1] - pair[0])", "need not merge first"),
        ("lambda pair: 3 * by_hand(pair) - pair.sum(axis=0)", "The second must be lower"),
        ("lambda pair: [np.nan, np.nan]", "need not merge first"),
        ("lambda pair: [*pair, by_hand(pair)]", "should be 2 values"),
        ("lambda pair: pair.mean(0) + np.diff(pair, axis=0)[0, ::-1] * [1, -1]", "exactly"),
    ],
)
def test_a_point_without_an_inversion_is_told_why(source, words):
    verdict = verdict_on(*notebook_answer("linkage", "third_point", source))
    assert verdict.state == WRONG and words in verdict.message
