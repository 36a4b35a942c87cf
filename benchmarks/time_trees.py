"""Linkage beside fastcluster, and divisive trees beside the same steps in NumPy."""

import tracemalloc
from functools import partial

import fastcluster
import numpy as np
from scipy.spatial.distance import pdist, squareform

import labkit
from benchmarks.timing import Row, timed

METHODS = ["single", "complete", "average", "centroid", "ward"]
FROM_VECTORS = ["single", "centroid", "ward"]


def normal(n, d):
    return f"{n:,} x {d}", np.random.default_rng(0).normal(size=(n, d))


def college():
    return "College", labkit.zscore(labkit.load("college").select_dtypes("number")).to_numpy()


def linkage_row(name, X, method):
    peers = [fastcluster.linkage, fastcluster.linkage_vector][: 1 + (method in FROM_VECTORS)]
    if X.shape[1] == 2:  # with two columns, storing distances is always the slower way
        peers = peers[-1:]
    ours, Z = timed(partial(labkit.linkage, X, method), 0.3)
    results = {peer.__name__: timed(partial(peer, X, method), 0.3) for peer in peers}
    peer = min(results, key=lambda name: results[name][0])
    theirs, expected = results[peer]
    agrees = np.allclose(Z[:, 2], expected[:, 2])
    return Row(f"{method} linkage, {name}", ours, f"fastcluster.{peer}", theirs, 2, agrees)


def numpy_diana_heights(X):
    D, waiting, heights = squareform(pdist(X)), [np.arange(len(X))], []
    while waiting:
        members = waiting.pop()
        within = D[np.ix_(members, members)]
        heights.append(within.max())
        to_all, to_splinter = within.sum(axis=1), np.zeros(len(members))
        leaves, pull = np.zeros(len(members), bool), to_all
        for gone in range(1, len(members)):
            if pull[mover := pull.argmax()] <= 0:
                break
            leaves[mover] = True
            to_splinter += within[mover]
            to_rest = (to_all - to_splinter) / max(len(members) - gone - 1, 1)
            pull = np.where(leaves, 0, to_rest - to_splinter / gone)
        waiting += [side for side in (members[leaves], members[~leaves]) if len(side) > 1]
    return np.sort(heights)


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth_row(work, build, n):
    small, large = (partial(build, normal(size, 5)[1]) for size in (n // 10, n))
    before, after = timed(small, 0.3)[0], timed(large, 0.3)[0]
    memory = f"{peak_megabytes(small):,.1f} to {peak_megabytes(large):,.1f} MB allocated"
    note = f"{after / before:.0f}x the time of a tenth of the rows; {memory}"
    return Row(f"{work}, {n:,} x 5", after, note=note)


def rows(options):
    builders = {f"{method} linkage": partial(labkit.linkage, method=method) for method in METHODS}
    builders["divisive"] = labkit.divisive
    for build in builders.values():
        build(normal(9, 2)[1])
    tables = [normal(777, 2), college(), normal(777, 50), normal(5000, 10), normal(5000, 50)]
    for name, X in tables + ([] if options.quick else [normal(20_000, 2)]):
        for method in METHODS:
            yield linkage_row(name, X, method)
    if not options.quick:
        for method in ["average", "ward"]:
            yield linkage_row(*normal(20_000, 50), method)
    for name, X in [college(), normal(4000, 10)]:
        ours, Z = timed(partial(labkit.divisive, X))
        theirs, heights = timed(partial(numpy_diana_heights, X))
        agrees = np.allclose(Z[:, 2], heights)
        yield Row(f"divisive, {name}", ours, "the same steps in NumPy", theirs, 1, agrees)
    for work, build in builders.items():
        yield growth_row(work, build, 3000 if options.quick else 10_000)
