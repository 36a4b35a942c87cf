from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_moons

import labkit
from labkit.convex import graph
from labkit.convex.algorithm import solve, with_momentum

CLOUD = np.random.default_rng(0).normal(size=(40, 3))


def objective(X, weights, lam, U):
    edges = sparse.triu(weights, 1)
    lengths = np.linalg.norm(U[edges.row] - U[edges.col], axis=1)
    return 0.5 * np.sum((X - U) ** 2) + lam * edges.data @ lengths


def plain_solution(X, weights, lam):
    """Accelerated projected gradient on the dual, with nothing fused along the way."""
    edges = sparse.triu(weights, 1)
    D = np.eye(len(X))[edges.row] - np.eye(len(X))[edges.col]
    step, limits = 1 / np.linalg.norm(D, 2) ** 2, lam * edges.data[:, None]
    flows = ahead = np.zeros((len(D), X.shape[1]))
    for count in range(3000):
        new = ahead + step * (D @ (X - D.T @ ahead))
        new *= limits / np.maximum(np.linalg.norm(new, axis=1, keepdims=True), limits)
        flows, ahead = new, new + count % 500 / (count % 500 + 3) * (new - flows)
    return X - D.T @ flows


@pytest.fixture(scope="module")
def moons():
    X = make_moons(400, noise=0.1, random_state=0)[0]
    return X, labkit.convex_weights(X, 10, 2.0), np.arange(60) * 0.4


def test_path_equals_the_reference(reference, reference_rows):
    values = reference("usarrests_convex")
    X, results = reference_rows("usarrests", values), values["results"]
    lambdas = [result["lambda"] for result in results]
    path = labkit.convex_path(X, lambdas, weights=labkit.convex_weights(X, 5, 0.5))
    for i, result in enumerate(results):
        assert path.n_clusters[i] == result["n_clusters"]
        assert path.labels(i).tolist() == result["labels"]
        assert path.objectives[i] == pytest.approx(result["objective"], rel=1e-8)
        assert path.objectives[i] * (1 - path.gaps[i]) <= result["objective"] * (1 + 1e-11)
        np.testing.assert_allclose(path.centroids(i), result["centroids"], atol=1e-4)


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_any_graph_gives_the_plain_solvers_answer(columns):
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(25, columns))
    weights = np.triu(rng.exponential(size=(25, 25)) * (rng.random((25, 25)) < 0.2), 1)
    path = labkit.convex_path(X, [0.1, 0.4, 1.0], weights=weights + weights.T)
    for i, lam in enumerate(path.lambdas):
        U = plain_solution(X, weights, lam)
        np.testing.assert_allclose(path.centroids(i), U, atol=1e-4)
        together = np.linalg.norm(U[:, None] - U, axis=2) < 1e-6
        np.testing.assert_array_equal(path.labels(i)[:, None] == path.labels(i), together)


@pytest.mark.slow
@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-7])
def test_gaps_are_true_and_within_tol(moons, tol):
    X, weights, lambdas = moons
    path = labkit.convex_path(X, lambdas, weights=weights, tol=tol)
    exact = labkit.convex_path(X, lambdas, weights=weights, tol=1e-9)
    reached = [objective(X, weights, lam, path.centroids(i)) for i, lam in enumerate(lambdas)]
    np.testing.assert_allclose(path.objectives, reached, rtol=1e-11, atol=1e-20)
    assert ((path.gaps >= 0) & (path.gaps <= tol)).all()
    assert (path.objectives * (1 - path.gaps) <= exact.objectives * (1 + 1e-12)).all()
    if tol < 1e-6:
        np.testing.assert_array_equal(path.n_clusters, exact.n_clusters)


@pytest.mark.slow
def test_edges_that_take_turns_reach_the_same_solution():
    X = labkit.zscore(labkit.load("college").select_dtypes("number")).to_numpy()
    whole, _ = graph.as_graph(X, labkit.convex_weights(X))
    assert len(whole.parts) == graph.TURNS
    ends = []
    for each in whole, replace(whole, turns=1):
        # At this lambda the turns send the momentum astray, and the solver must cut their number.
        rounds = islice(solve(each, 1.0, 0 * whole.row_differences, with_momentum), 14)
        ends.append(next(now.solution for now in rounds if now.solution.gap < 1e-7))
    assert ends[0].objective == pytest.approx(ends[1].objective, rel=1e-7)


@pytest.mark.parametrize("share", [0, 0.1, 0.3, 1])
def test_groups_are_the_connected_components(moons, share):
    whole, _ = graph.as_graph(*moons[:2])
    chosen = np.random.default_rng(0).random(len(whole.i)) < share
    edges = sparse.coo_array((chosen[chosen], (whole.i[chosen], whole.j[chosen])), (400, 400))
    expected = sparse.csgraph.connected_components(edges, directed=False)[1]
    np.testing.assert_array_equal(whole.joined_by(chosen), expected)


@pytest.mark.slow
@pytest.mark.parametrize("columns", [2, 9])
def test_the_compiled_twin_takes_the_same_steps(columns):
    accelerator = pytest.importorskip("labkit.accelerator")
    X = np.random.default_rng(0).normal(size=(4000, columns))
    whole, _ = graph.as_graph(X, labkit.convex_weights(X))
    merged, pulls = whole.contracted(np.arange(4000) * 2 // 3, 0 * whole.row_differences)
    assert merged.parts
    start = merged, merged.limits(0.02), pulls, merged.row_differences, 7, 30
    plain, compiled = with_momentum(*start), accelerator.with_momentum(*start)
    assert plain[2] < 30  # the momentum, which began the wrong way, was dropped
    for ours, twins in zip(plain, compiled, strict=True):
        np.testing.assert_allclose(twins, ours, atol=1e-10)


def test_a_stored_weight_of_zero_is_no_edge():
    weights = sparse.csr_array(([1.0, 0.0], ([0, 1], [1, 2])), (3, 3))
    assert labkit.convex_path([[0], [1], [5]], weights=weights).labels(-1).tolist() == [0, 0, 1]


def test_clusters_split_again_with_lambdas_in_any_order():
    weights = [[0, 0.1, 1], [0.1, 0, 0], [1, 0, 0]]
    path = labkit.convex_path([[0], [1], [10]], [2, 0.9, 100, 0, 0.9], weights=weights)
    assert path.lambdas.tolist() == [2, 0.9, 100, 0, 0.9]
    assert path.n_clusters.tolist() == [3, 2, 1, 3, 2]
    assert path.labels(1).tolist() == [0, 0, 1]
    np.testing.assert_allclose(path.centroids(0).ravel(), [1.8, 1.2, 8], atol=1e-4)


def test_two_rows_fuse_exactly_when_they_meet():
    path = labkit.convex_path([[0], [1]], [0.4999, 0.5, 1e308], weights=[[0, 1], [0, 0]])
    assert path.n_clusters.tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    "X",
    [
        CLOUD,
        CLOUD[:1],
        np.full((5, 2), 0.1),
        np.vstack([CLOUD, CLOUD[:10]]),
        np.vstack([CLOUD, CLOUD + 1e7]),
        np.vstack([CLOUD, [[1e3, 0, 0]]]),
    ],
    ids=["cloud", "one row", "constant", "duplicates", "far groups", "outlier"],
)
@pytest.mark.slow
@pytest.mark.parametrize("phi", [None, 1.0])
def test_grid_runs_from_all_apart_to_one_cluster(X, phi):
    path = labkit.convex_path(X, weights=labkit.convex_weights(X, phi=phi))
    assert path.n_clusters[0] == len(np.unique(X, axis=0))
    assert path.n_clusters[-1] == 1
    assert (path.n_clusters[:-1] > 1).all()
    assert (np.diff(path.lambdas) > 0).all()
    assert path.gaps.max() <= 1e-6
    assert len(set(path.n_clusters)) >= min(path.n_clusters[0], 8)


def test_a_disconnected_graph_ends_at_the_means_of_its_parts():
    weights = sparse.block_diag([np.ones((30, 30)), np.ones((10, 10))])
    path = labkit.convex_path(CLOUD, weights=weights)
    assert path.labels(-1).tolist() == [0] * 30 + [1] * 10
    np.testing.assert_allclose(path.centroids(-1)[-1], CLOUD[30:].mean(axis=0))


def test_equal_centroids_are_one_cluster_without_any_edge():
    path = labkit.convex_path([[5], [2], [5]], [0, 1], weights=np.zeros((3, 3)))
    assert [path.labels(i).tolist() for i in (0, 1)] == [[0, 1, 0]] * 2
    assert path.gaps.tolist() == path.objectives.tolist() == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e-12, 0), (7e100, 0), (1, 1e8)])
def test_default_path_ignores_units_and_offset(unit, offset):
    path, moved = labkit.convex_path(CLOUD), labkit.convex_path(CLOUD * unit + offset)
    np.testing.assert_allclose(moved.lambdas / unit, path.lambdas, rtol=1e-5)
    for i in range(len(path.lambdas)):
        np.testing.assert_array_equal(moved.labels(i), path.labels(i))


@pytest.mark.slow
def test_counts_are_right_next_to_a_fusion_of_many_clusters():
    X = labkit.zscore(labkit.load("usarrests"))
    path = labkit.convex_path(X)
    near = np.flatnonzero((path.lambdas > 0.55) & (path.lambdas < 0.7))
    strict = [labkit.convex_path(X, [lam], tol=1e-12).n_clusters[0] for lam in path.lambdas[near]]
    assert len(near) >= 3 and path.n_clusters[near].tolist() == strict
    assert labkit.convex_path(X, [0.6425]).n_clusters[0] == 37


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lambdas": [1, -2]}, "one is -2"),
        ({"lambdas": [np.nan]}, "one is nan"),
        ({"lambdas": []}, "one or more"),
        ({"tol": 0}, "tol must be"),
        ({"weights": np.ones((3, 3))}, "each of the 40 rows"),
        ({"weights": -np.ones((40, 40))}, "negative"),
        ({"weights": np.tri(40)}, "symmetric"),
        ({"lambdas": np.arange(1e7)}, "fewer lambdas"),
    ],
)
def test_bad_input_is_explained(settings, message):
    with pytest.raises(ValueError, match=message):
        labkit.convex_path(CLOUD, **settings)


def test_too_many_edges_are_refused(monkeypatch):
    monkeypatch.setenv("LABKIT_MEMORY_GB", "0.0001")
    with pytest.raises(ValueError, match="780 edges.*sparser weights"):
        labkit.convex_path(CLOUD, [1.0], weights=1 - np.eye(40))
