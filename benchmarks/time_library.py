"""The library beside its peers, on tables drawn afresh from `--seed`."""

import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import cvxpy
import fastcluster
import kmedoids
import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn import cluster, metrics
from sklearn.datasets import make_blobs, make_moons

import labkit
from benchmarks.timing import Row, timed
from labkit.measures.choosing import REFERENCE_STARTS, RESAMPLE_STARTS

A3_BEST = 2.89374151e10  # the lowest WCSS known for a3 with K = 50
LAMBDAS = np.arange(551) * 0.2
FIRST_FIT = """
from {} import KMeans
import numpy as np
KMeans(3, n_init=25, random_state=0).fit(np.random.default_rng(0).normal(size=(150, 4)))
"""


def college():
    return labkit.zscore(labkit.load("college").select_dtypes("number")).to_numpy()


def shape(X):
    return f"{len(X):,} x {X.shape[1]}"


def beside(work, ours, peer, theirs, judge, goal=2):
    """Time both calls. `judge` takes their results, and returns whether they agree and a note."""
    (our_time, found), (their_time, expected) = timed(ours), timed(theirs, 0.5)
    goal = goal if their_time >= 0.5 else None
    return Row(work, our_time, peer, their_time, goal, *judge(found, expected))


def same(found, expected):
    return np.allclose(found, expected, atol=1e-6), ""


def kmeans_row(name, X, k):
    def judge(ours, theirs):
        excess = round(ours.inertia_ / theirs.inertia_ - 1, 7) + 0.0
        return True, f"{'**missed**: ' if excess > 0 else ''}WCSS {excess:+.3%}"

    ours, theirs = labkit.KMeans(k, random_state=0), cluster.KMeans(k, n_init=25, random_state=0)
    work = f"`KMeans`, {name}, {shape(X)}, K = {k}"
    return beside(work, partial(ours.fit, X), "scikit-learn", partial(theirs.fit, X), judge)


def a3_row(X):
    fits = [timed(partial(labkit.KMeans(50, random_state=s).fit, X), 1e-9) for s in range(20)]
    hits = sum(fit.inertia_ <= 1.001 * A3_BEST for _, fit in fits)
    note = f"{hits} seeds of 20 within 0.1% of the best known"
    return Row(
        "`KMeans`, a3, K = 50", np.median([t for t, _ in fits]), agrees=hits >= 19, note=note
    )


def linkage_row(X, method):
    """Beside the faster of fastcluster's two ways. With few columns, one is always slower."""
    peers = [fastcluster.linkage]
    if method in ("single", "centroid", "ward"):
        peers = [fastcluster.linkage_vector, *(peers if X.shape[1] > 10 else [])]
    ours, Z = timed(partial(labkit.linkage, X, method), 1.5)
    runs = [timed(partial(peer, X, method), 0.5) for peer in peers]
    theirs, expected = min(runs, key=lambda run: run[0])
    work, goal = f"`linkage`, {method}, {shape(X)}", 2 if theirs >= 0.5 else None
    return Row(work, ours, "fastcluster", theirs, goal, np.allclose(Z[:, 2], expected[:, 2]))


def distance_rows(X):
    for metric, in_scipy in ("euclidean", "euclidean"), ("manhattan", "cityblock"):
        ours, theirs = partial(labkit.distances, X, metric), partial(pdist, X, in_scipy)
        yield beside(f"`distances`, {metric}, {shape(X)}", ours, "SciPy", theirs, same)


def medoid_row(X, k):
    return beside(
        f"`KMedoids`, {shape(X)}, K = {k}",
        lambda: labkit.KMedoids(k).fit(X).inertia_,
        "FasterPAM",
        lambda: kmedoids.fasterpam(metrics.pairwise_distances(X), k, random_state=0).loss,
        lambda ours, theirs: (True, f"cost {ours / theirs - 1:+.2%}"),
    )


def silhouette_row(X, labels):
    ours, theirs = (partial(f, X, labels) for f in (labkit.silhouette, metrics.silhouette_samples))
    return beside(f"`silhouette`, {shape(X)}", ours, "scikit-learn", theirs, same, goal=5)


def sklearn_choose_k(X, repeats=10):
    """The work of `choose_k`: the same fits, with the same numbers of starts. Return the gaps."""
    rng, centred, gaps = np.random.default_rng(0), X - X.mean(axis=0), []
    sides = np.ptp(centred @ np.linalg.svd(centred, full_matrices=False).Vh.T, axis=0)

    def fit(k, rows, starts):
        return cluster.KMeans(k, n_init=starts, random_state=rng.integers(2**31)).fit(rows)

    for k in range(1, 11):
        model, references = fit(k, X, 25), (rng.random(X.shape) * sides for _ in range(repeats))
        logs = [np.log(fit(k, rows, REFERENCE_STARTS).inertia_) for rows in references]
        gaps.append(np.mean(logs) - np.log(model.inertia_))
        if k > 1:
            metrics.silhouette_score(X, model.labels_)
            for _ in range(repeats):
                again = fit(k, rng.permutation(X)[::2], RESAMPLE_STARTS).predict(X)
                metrics.adjusted_rand_score(model.labels_, again)
    return gaps


def choose_k_row(name, X):
    return beside(
        f"`choose_k`, {name}",
        lambda: labkit.choose_k(X, random_state=0)["gap"],
        "scikit-learn",
        partial(sklearn_choose_k, X),
        lambda ours, theirs: (np.allclose(ours, theirs, atol=0.05), ""),
    )


def clarabel_row(X):
    weights = labkit.convex_weights(X)
    ours, path = timed(lambda: labkit.convex_path(X, weights=weights), 6)
    middle, edges, U = len(path.lambdas) // 2, sparse.triu(weights, 1), cvxpy.Variable(X.shape)
    penalty = path.lambdas[middle] * edges.data @ cvxpy.norm(U[edges.row] - U[edges.col], 2, axis=1)
    loss = cvxpy.Minimize(0.5 * cvxpy.sum_squares(X - U) + penalty)
    theirs, value = timed(lambda: cvxpy.Problem(loss).solve("CLARABEL"))
    agrees = path.gaps.max() <= 1e-6 and abs(value / path.objectives[middle] - 1) <= 1e-6
    work = f"`convex_path`, College, {len(path.lambdas)} lambdas"
    return Row(work, ours, "Clarabel, one lambda", theirs, 20, agrees)


def moons_row(n, seed, budget=4):
    """Both sides get their weights ready-made. CCMM is timed if it is installed."""
    X = make_moons(n, noise=0.1, random_state=seed)[0]
    weights = labkit.convex_weights(X, 15, 2.0)
    ours, path = timed(lambda: labkit.convex_path(X, LAMBDAS, weights=weights, tol=1e-4), budget)
    work = f"`convex_path`, two moons, {shape(X)}, {len(LAMBDAS)} lambdas, `tol=1e-4`"
    row = Row(work, ours, agrees=path.gaps.max() <= 1e-4)
    if find_spec("ccmmpy"):
        import ccmmpy

        its_weights = ccmmpy.SparseWeights(X, 15, 2.0, scale=False, connection_type="MST")
        model = partial(ccmmpy.CCMM, X, its_weights, center=False, scale=False)
        row.peer, (row.theirs, _) = "CCMM", timed(lambda: model().convex_clusterpath(LAMBDAS))
    return row


def first_fit_row():
    def first_fit(module):
        subprocess.run([sys.executable, "-c", FIRST_FIT.format(module)], check=True)

    ours, theirs = (timed(partial(first_fit, name), 4)[0] for name in ("labkit", "sklearn.cluster"))
    return Row("Import and first fit", ours, "scikit-learn", theirs, 1)


def rows(options):
    def blobs(n, columns, groups, spread):
        return make_blobs(n, columns, centers=groups, cluster_std=spread, random_state=options.seed)

    yield first_fit_row()
    yield kmeans_row("College", college(), 4)
    yield kmeans_row("overlapping groups", blobs(30_000, 4, 20, 3)[0], 20)
    yield kmeans_row("clear groups", blobs(200_000, 16, 10, 1)[0], 10)
    yield kmeans_row("no groups", blobs(5000, 100, 1, 1)[0], 10)
    if options.outside:
        yield a3_row(np.loadtxt(options.outside / "a3.data.gz"))
    yield linkage_row(college(), "ward")
    for size, methods in [
        ((20_000, 2), ["single", "ward"]),
        ((10_000, 8), ["complete", "average", "centroid"]),
        ((8000, 40), ["single", "average", "ward"]),
    ]:
        yield from (linkage_row(blobs(*size, 8, 4)[0], method) for method in methods)
    yield from distance_rows(blobs(9000, 40, 8, 4)[0])
    yield medoid_row(blobs(6000, 20, 10, 6)[0], 10)
    yield silhouette_row(*blobs(20_000, 3, 5, 3))
    yield silhouette_row(*blobs(10_000, 50, 8, 6))
    yield choose_k_row("College", college())
    yield moons_row(5000, options.seed)
    if not options.quick:
        small, large = moons_row(2000, options.seed, 1), moons_row(20_000, options.seed, 1)
        large.note = f"{large.ours / small.ours:.0f} times as long for ten times the rows"
        yield large
        yield clarabel_row(college())
