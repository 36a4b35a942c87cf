"""K-means one step at a time, for chapters, labs and the widget."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from labkit.inputs import Labels, Table, as_labels, as_matrix
from labkit.kmeans.estimator import KMeans, as_centroids, nearest
from labkit.kmeans.steps import cluster_means


@dataclass(frozen=True, eq=False)
class Step:
    """Where a run stands after a step of one `kind`: "start", "assign", "update" or "move".

    A "move" is one sweep through the rows, in which one or more of them moved. At the "start"
    there are no `labels` yet, and `wcss` counts each row at its nearest centroid.
    """

    kind: str
    labels: ndarray | None
    centroids: ndarray
    wcss: float


def assign(X: Table, centroids: Table) -> ndarray:
    """Return the number of the nearest of `centroids` for each row of `X`, the first if tied."""
    return nearest(as_matrix(X), as_centroids(centroids, X), manhattan=False)


def update(X: Table, labels: Labels) -> ndarray:
    """Return the mean of each cluster: one row for each label that occurs, in sorted order."""
    values, (codes, _) = as_matrix(X), as_labels(labels, X)
    return cluster_means(values, codes.astype(np.uint32), np.bincount(codes))


def replay(
    X: Table, n_clusters: int, *, init: Any = "random", random_state: Any = None
) -> list[Step]:
    """Record each step of the run that `KMeans` makes with these arguments and `n_init=1`."""
    data, start, (seed,) = KMeans(n_clusters, init=init, n_init=1, random_state=random_state)._plan(
        X
    )
    run = start(seed)

    def record(kind: str) -> Step:
        centroids, wcss = data.original_points(run.centroids), data.original_cost(run.objective())
        return Step(kind, run.labels.astype(np.int64), centroids, wcss)

    values, first = as_matrix(X), data.original_points(run.centroids)
    wcss = float(np.square(values - first[assign(values, first)]).sum())
    *steps, last = [Step("start", None, first, wcss), *map(record, run.steps())]
    return [*steps, record(last.kind)]  # a finished run has cleared its centroids of rounding
