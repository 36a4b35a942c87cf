"""Convex clustering paths beside CCMM (when ccmmpy is importable) and cvxpy with Clarabel."""

import tracemalloc
from importlib.util import find_spec

import numpy as np
from scipy import sparse
from sklearn.datasets import make_blobs, make_moons

import labkit
from benchmarks.timing import Row, timed

LAMBDAS = np.arange(551) * 0.2


def objective(X, weights, lam, U):
    edges = sparse.triu(weights, 1)
    lengths = np.linalg.norm(U[edges.row] - U[edges.col], axis=1)
    return 0.5 * np.sum((X - U) ** 2) + lam * edges.data @ lengths


def beside_ccmm(name, X, phi, lambdas, target=None):
    """Both sides get their weights ready-made, and both keep the centroids of every lambda."""
    weights = labkit.convex_weights(X, 15, phi)
    ours, path = timed(lambda: labkit.convex_path(X, lambdas, weights=weights, tol=1e-4), 2)
    work = f"convex_path, {name}, {len(lambdas)} lambdas, tol 1e-4"
    if not find_spec("ccmmpy"):
        return Row(work, ours, agrees=path.gaps.max() <= 1e-4, note="ccmmpy is not installed")
    import ccmmpy

    its_weights = ccmmpy.SparseWeights(X, 15, phi, scale=False, connection_type="MST")

    def ccmm(keep):
        model = ccmmpy.CCMM(X, its_weights, center=False, scale=False)
        return model.convex_clusterpath(lambdas, save_clusterpath=keep)

    theirs, model = timed(lambda: ccmm(True), 2)
    bare, _ = timed(lambda: ccmm(False))
    centroids = model.coordinates.reshape(len(lambdas), *X.shape)
    reached = [objective(X, weights, lam, U) for lam, U in zip(lambdas, centroids, strict=True)]
    excess = reached[1:] / path.objectives[1:] - 1
    agrees = path.gaps.max() <= 1e-4 and (excess >= -path.gaps[1:] - 1e-12).all()
    note = f"{bare / ours:.1f}x if CCMM keeps no centroids; its objective is up to "
    return Row(work, ours, "CCMM", theirs, target, agrees, f"{note}{excess.max():.0e} higher")


def beside_clarabel(name, target=None):
    import cvxpy

    X = labkit.zscore(labkit.load(name).select_dtypes("number")).to_numpy()
    weights = labkit.convex_weights(X)
    ours, path = timed(lambda: labkit.convex_path(X, weights=weights), 3)
    middle, edges, U = len(path.lambdas) // 2, sparse.triu(weights, 1), cvxpy.Variable(X.shape)
    penalty = path.lambdas[middle] * edges.data @ cvxpy.norm(U[edges.row] - U[edges.col], 2, axis=1)
    loss = cvxpy.Minimize(0.5 * cvxpy.sum_squares(X - U) + penalty)
    theirs, value = timed(lambda: cvxpy.Problem(loss).solve("CLARABEL"))
    agrees = path.gaps.max() <= 1e-6 and abs(value / path.objectives[middle] - 1) <= 1e-6
    work = f"convex_path, {name}, {len(path.lambdas)} lambdas"
    return Row(work, ours, "Clarabel, one lambda", theirs, target, agrees)


def moons(n):
    return make_moons(n, noise=0.1, random_state=0)[0]


def growth(small):
    X = moons(50_000)
    weights = labkit.convex_weights(X, 15, 2.0)
    ours, path = timed(lambda: labkit.convex_path(X, LAMBDAS, weights=weights, tol=1e-4))
    tracemalloc.start()
    labkit.convex_path(X, LAMBDAS, weights=labkit.convex_weights(X, 15, 2.0), tol=1e-4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note = f"{ours / small.ours:.0f} times 5,000 rows; {peak / 1e6:.0f} MB of arrays (limit 1 GB)"
    return Row("convex_path, moons, 50,000 rows", ours, agrees=path.gaps.max() <= 1e-4, note=note)


def rows(options):
    yield beside_ccmm("moons, 500 rows", moons(500), 2.0, LAMBDAS)
    yield (small := beside_ccmm("moons, 5,000 rows", moons(5000), 2.0, LAMBDAS, target=2))
    blobs = make_blobs(2000, 6, centers=5, center_box=(-2, 2), random_state=0)[0]
    yield beside_ccmm("blobs, 2,000 x 6", blobs, 0.1, LAMBDAS[:100])
    yield beside_clarabel("usarrests")
    if not options.quick:
        yield beside_clarabel("college", target=20)
        yield growth(small)
