"""Compile every kernel, or load it from the cache, by running each method once on a small table."""

import numpy as np

import labkit


def warm() -> None:
    """In the order in which the course needs them."""
    X = np.random.default_rng(0).normal(size=(60, 3))
    labels = labkit.KMeans(3, random_state=0).fit(X).predict(X)
    labkit.kmeans.replay(X, 3, init="partition", random_state=0)
    labkit.KMeans(2, random_state=0).fit([[0], [1]])
    labkit.kmeans.update(X, labels)
    labkit.silhouette(X, labels)
    labkit.adjusted_rand(labels, labels)
    labkit.profile(X, labels)
    for metric in ("euclidean", "manhattan", "maximum", "correlation", "gower"):
        labkit.distances(X, metric)
    for method in ("single", "complete", "average", "centroid", "ward"):
        labkit.cut(labkit.linkage(X, method), 3)
        labkit.linkage(labkit.distances(X), method)
    labkit.divisive(X)
    labkit.convex_path(X).labels(1)
    labkit.KMedians(3, random_state=0).fit(X)
    labkit.KMedoids(3).fit(X)


if __name__ == "__main__":
    warm()
