"""K-means at its default settings beside scikit-learn's with 25 starts: speed, then quality."""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import cluster
from sklearn.datasets import make_blobs

import labkit
from benchmarks.timing import Row, timed

COLLEGE_BEST = Path(__file__).parents[1] / "tests/reference/college_kmeans.json"
A3_BEST = 2.89374151e10  # the lowest WCSS known for a3 with K = 50


def college():
    return labkit.zscore(labkit.load("college").select_dtypes("number"))


def customer_features():
    """Each customer's recency, frequency and value, as z-scores of logarithms."""
    lines = labkit.load("customers").assign(date=lambda table: pd.to_datetime(table["date"]))
    customers = lines.groupby("customer_id")
    features = {
        "recency": (lines["date"].max() - customers["date"].max()).dt.days,
        "frequency": customers["date"].nunique(),
        "value": customers["dollar_value"].sum(),
    }
    return labkit.zscore(np.log1p(pd.DataFrame(features)))


def blobs(n, columns, k, spread=1.0):
    return make_blobs(n, columns, centers=k, cluster_std=spread, random_state=0)[0]


def noise(n, columns):
    return np.random.default_rng(0).normal(size=(n, columns))


def outside(options, name):
    return np.loadtxt(options.outside / f"{name}.data.gz")


def inputs(options):
    yield "iris", labkit.load("iris").select_dtypes("number"), 3
    yield from (("College", college(), k) for k in (4, 10))
    yield from (("customers", customer_features(), k) for k in (2, 5, 10))
    yield "blobs", blobs(5000, 100, 30), 30
    yield "noise", noise(5000, 2), 20
    yield "noise", noise(20_000, 8), 8
    yield "noise", noise(5000, 100), 10
    yield "noise", noise(2000, 50), 100
    if options.outside:
        yield "a3", outside(options, "a3"), 50
    if not options.quick:
        yield "blobs", blobs(200_000, 16, 10), 10
        yield "overlapping blobs", blobs(200_000, 16, 20, spread=6), 20
        if options.outside:
            yield "birch1", outside(options, "birch1"), 100


def speed(name, X, k):
    ours, fit = timed(lambda: labkit.KMeans(k, random_state=0).fit(X))
    theirs, peer = timed(lambda: cluster.KMeans(k, n_init=25, random_state=0).fit(X))
    excess = round(fit.inertia_ / peer.inertia_ - 1, 9) + 0.0
    work = f"KMeans, {name}, {len(X):,} x {X.shape[1]}, K = {k}"
    return Row(work, ours, "scikit-learn", theirs, 2, excess <= 0, f"WCSS {excess:+.4%}")


def excesses(X, k, best):
    """The mean seconds of a fit, and how far each of 20 seeds ends above the `best` WCSS."""
    started = time.perf_counter()
    found = np.array([labkit.KMeans(k, random_state=seed).fit(X).inertia_ for seed in range(20)])
    return (time.perf_counter() - started) / len(found), np.maximum(found / best - 1, 0)


def quality(options):
    for best in json.loads(COLLEGE_BEST.read_text(encoding="utf-8"))["results"][1:]:
        seconds, excess = excesses(college(), best["k"], best["wcss"])
        note = f"median of 20 seeds {np.median(excess):.3%} above the best known"
        yield Row(f"College, K = {best['k']}", seconds, agrees=np.median(excess) <= 1e-3, note=note)
    if options.outside:
        seconds, excess = excesses(outside(options, "a3"), 50, A3_BEST)
        hits = np.sum(excess <= 1e-3)
        note = f"{hits} seeds of 20 within 0.1% of the best known"
        yield Row("a3, K = 50", seconds, agrees=hits >= 19, note=note)


def growth(method, n):
    small, large = blobs(n, 16, 10), blobs(10 * n, 16, 10)
    before, _ = timed(lambda: method(10, random_state=0).fit(small))
    after, _ = timed(lambda: method(10, random_state=0).fit(large))
    note = f"{after / before:.1f} times the time for {n:,} rows"
    return Row(f"{method.__name__}, blobs, {10 * n:,} x 16, K = 10", after, note=note)


def rows(options):
    for method in (labkit.KMeans, labkit.KMedians):
        method(2).fit(noise(100, 2))  # compile before any clock starts
    yield from (speed(*case) for case in inputs(options))
    yield from quality(options)
    for method in (labkit.KMeans, labkit.KMedians):
        yield growth(method, 2000 if options.quick else 20_000)
