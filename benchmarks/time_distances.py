"""Distances and Gower beside SciPy, and K-medoids beside the kmedoids package."""

from functools import partial

import kmedoids
import numpy as np
from scipy.spatial.distance import pdist
from sklearn.metrics import pairwise_distances

import labkit
from benchmarks.time_trees import college, growth_row, normal
from benchmarks.timing import Row, timed

IN_SCIPY = {"euclidean": "euclidean", "manhattan": "cityblock", "correlation": "correlation"}


def scipy_gower(frame):
    """Gower's distance for a frame with no missing values."""
    numbers, others = frame.select_dtypes("number"), frame.select_dtypes(exclude="number")
    codes = np.column_stack([column.factorize()[0] for _, column in others.items()])
    total = pdist(numbers / (numbers.max() - numbers.min()), "cityblock")
    return (total + pdist(codes, "hamming") * others.shape[1]) / frame.shape[1]


def distance_row(work, ours, peer, theirs):
    (our_time, D), (their_time, expected) = timed(ours, 0.4), timed(theirs, 0.4)
    return Row(work, our_time, peer, their_time, 1, np.allclose(D, expected))


def medoid_rows(name, X, k):
    """FastPAM1 takes PAM's steps. FasterPAM takes others, and can end higher or lower."""
    ours, model = timed(lambda: labkit.KMedoids(k).fit(X), 0.5)
    for peer in [kmedoids.fastpam1, partial(kmedoids.fasterpam, random_state=0)]:
        is_pam = peer is kmedoids.fastpam1
        peer = partial(peer, init="build") if is_pam else peer
        theirs, found = timed(lambda peer=peer: peer(pairwise_distances(X), k), 0.5)
        ratio = model.inertia_ / found.loss
        work, peer_name = f"KMedoids, {name}, K = {k}", f"kmedoids.{peer.func.__name__}"
        agrees = not is_pam or ratio < 1 + 1e-6
        yield Row(work, ours, peer_name, theirs, 1, agrees, f"{ratio:.4f} of its cost")


def rows(options):
    n = 2000 if options.quick else 8000
    penguins = labkit.load("penguins").dropna()
    labkit.KMedoids(2, metric="gower").fit(penguins)
    for name, X in [college(), normal(n, 2), normal(n, 50)]:
        for metric, in_scipy in IN_SCIPY.items():
            ours, theirs = partial(labkit.distances, X, metric), partial(pdist, X, in_scipy)
            yield distance_row(f"{metric} distances, {name}", ours, "SciPy's pdist", theirs)
    for frame in [penguins, penguins.sample(n, replace=True, random_state=0)]:
        ours, theirs = partial(labkit.distances, frame, "gower"), partial(scipy_gower, frame)
        yield distance_row(f"Gower, {len(frame):,} penguins", ours, "two calls of pdist", theirs)
    yield from medoid_rows(*college(), 4)
    yield from medoid_rows(*normal(150, 4), 3)
    yield from medoid_rows(*normal(2000, 2), 30)
    yield from medoid_rows(*normal(n * 5 // 8, 20), 10)
    yield growth_row("distances", labkit.distances, n)
    yield growth_row("KMedoids, K = 5", labkit.KMedoids(5).fit, n)
