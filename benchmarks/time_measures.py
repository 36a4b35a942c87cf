"""The measures beside scikit-learn and pandas, and the time to redraw each plot."""

import tracemalloc

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import (
    adjusted_rand_score,
    pair_confusion_matrix,
    silhouette_samples,
    silhouette_score,
)

import labkit
from benchmarks.time_kmeans import college, customer_features
from benchmarks.timing import Row, timed
from labkit.measures.choosing import REFERENCE_STARTS, RESAMPLE_STARTS
from labkit.widgets import Explorer


def labelled_blobs(n, columns, k):
    rng = np.random.default_rng(0)
    labels = rng.integers(k, size=n)
    return 3 * rng.normal(size=(k, columns))[labels] + rng.normal(size=(n, columns)), labels


def silhouette_row(name, X, labels):
    ours, widths = timed(lambda: labkit.silhouette(X, labels), 0.5)
    theirs, expected = timed(lambda: silhouette_samples(X, labels), 0.5)
    agrees = np.allclose(widths, expected, atol=1e-6)
    return Row(f"`silhouette`, {name}", ours, "scikit-learn", theirs, 5, agrees)


def silhouette_growth(n):
    def cost(rows):
        X, labels = labelled_blobs(rows, 3, 5)
        seconds, _ = timed(lambda: labkit.silhouette(X, labels), 0.3)
        tracemalloc.start()
        labkit.silhouette(X, labels)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([seconds, peak])

    small, large = cost(n), cost(10 * n)
    time, memory = large / small
    note = (
        f"{time:.0f}x the time and {memory:.0f}x the memory of {n:,} rows; {large[1] / 1e6:.0f} MB"
    )
    return Row(f"`silhouette`, {10 * n:,} x 3, K = 5", large[0], note=note)


def sklearn_choose_k(X, ks, repeats=10):
    """The work of `choose_k`: the same fits, with the same numbers of starts."""
    rng = np.random.default_rng(0)
    centred = X - X.mean(axis=0)
    sides = np.ptp(centred @ np.linalg.svd(centred, full_matrices=False).Vh.T, axis=0)

    def fit(k, rows, starts):
        return KMeans(k, n_init=starts, random_state=rng.integers(2**31)).fit(rows)

    def measures(k):
        model = fit(k, X, 25)
        references = (rng.random(X.shape) * sides for _ in range(repeats))
        logs = [np.log(fit(k, rows, REFERENCE_STARTS).inertia_) for rows in references]
        row = {"wcss": model.inertia_, "gap": np.mean(logs) - np.log(model.inertia_)}
        if k > 1:
            halves = (rng.permutation(X)[::2] for _ in range(repeats))
            again = [fit(k, half, RESAMPLE_STARTS).predict(X) for half in halves]
            row["stability"] = np.mean([adjusted_rand_score(model.labels_, b) for b in again])
            row["silhouette"] = silhouette_score(X, model.labels_)
        return row

    return pd.DataFrame([measures(k) for k in ks], index=ks)


def choose_k_row(name, X, target):
    ks = range(1, 11)
    labkit.choose_k(X[:100], [2])  # compiles
    ours, table = timed(lambda: labkit.choose_k(X, ks, random_state=0))
    theirs, expected = timed(lambda: sklearn_choose_k(X, ks))
    agrees = np.allclose(table["wcss"], expected["wcss"], rtol=0.02)
    agrees &= np.allclose(table["gap"], expected["gap"], atol=0.05)
    return Row(f"`choose_k`, K = 1 to 10, {name}", ours, "scikit-learn", theirs, target, agrees)


def jaccard_row(n, k):
    a, b = np.random.default_rng(0).integers(k, size=(2, n))
    ours, index = timed(lambda: labkit.jaccard(a, b), 0.3)
    theirs, pairs = timed(lambda: pair_confusion_matrix(a, b), 0.3)
    agrees = np.isclose(index, pairs[1, 1] / (pairs.sum() - pairs[0, 0]), atol=0)
    return Row(f"`jaccard`, {n:,} labels, K = {k:,}", ours, "scikit-learn", theirs, 1, agrees)


def profile_row(n, columns, k):
    X, labels = labelled_blobs(n, columns, k)
    frame = pd.DataFrame(X)

    def with_pandas():
        groups = frame.groupby(labels)
        table = groups.mean()
        table.insert(0, "n", groups.size())
        return table

    labkit.profile(frame[:5], labels[:5])  # compiles
    ours, table = timed(lambda: labkit.profile(frame, labels), 0.3)
    theirs, expected = timed(with_pandas, 0.3)
    work = f"`profile`, {n:,} x {columns}, K = {k}"
    return Row(work, ours, "pandas", theirs, 1, np.allclose(table, expected))


def redraw_row(name, plot, X, labels):
    def draw(figure):
        plot(X, labels, ax=figure.add_subplot())

    Explorer(draw, [], name).frame()  # imports and fonts
    seconds, _ = timed(lambda: Explorer(draw, [], name).frame())
    return Row(f"Redraw `plots.{plot.__name__}`, {name}", seconds, target=0.3)


def rows(options):
    colleges = college().to_numpy()
    customers = customer_features().to_numpy()[:: 5 if options.quick else 1]
    for name, X, k in [("College", colleges, 4), (f"{len(customers):,} customers", customers, 5)]:
        labels = labkit.KMeans(k, random_state=0).fit_predict(X)
        widths = labkit.silhouette(X, labels)
        yield silhouette_row(f"{name}, K = {k}", X, labels)
        yield choose_k_row(name, X, 5 if len(X) > 20_000 else None)
        yield redraw_row(name, labkit.plots.clusters, X, labels)
        yield redraw_row(name, labkit.plots.profile, X, labels)
        yield redraw_row(name, labkit.plots.silhouette, widths, labels)
    for n, columns, k in [
        (150, 4, 3),
        (5000, 2, 100),
        (5000, 16, 8),
        (5000, 50, 5),
        (3000, 200, 5),
    ]:
        yield silhouette_row(f"{n:,} x {columns}, K = {k}", *labelled_blobs(n, columns, k))
    yield silhouette_growth(1000 if options.quick else 10_000)
    for n, k in [(777, 4), (100_000, 10), (1_000_000, 10), (1_000_000, 1_000_000)]:
        yield jaccard_row(n, k)
    for shape in [(777, 17, 4), (2000, 300, 5), (100_000, 8, 10), (1_000_000, 8, 10)]:
        yield profile_row(*shape)
