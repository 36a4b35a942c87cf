"""K-means one step at a time, for chapters, labs and the widget."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from labkit.inputs import Labels, Table, as_labels, as_matrix
from labkit.kmeans.estimator import KMeans, nearest
from labkit.kmeans.steps import cluster_means


@dataclass(frozen=True)
class Step:
    kind: str
    labels: ndarray | None
    centroids: ndarray
    wcss: float


def assign(X: Table, centroids: Table) -> ndarray:
    return nearest(as_matrix(X), as_matrix(centroids), False)


def update(X: Table, labels: Labels) -> ndarray:
    codes, _ = as_labels(labels, X)
    return cluster_means(as_matrix(X), codes, np.bincount(codes))


def replay(
    X: Table, n_clusters: int, *, init: Any = "random", random_state: Any = None
) -> list[Step]:
    start, seeds = KMeans(n_clusters, init=init, n_init=1, random_state=random_state)._starter(
        as_matrix(X)
    )
    run = start(seeds[0])
    data = run.data
    first = run.centroids * data.unit
    later = [
        Step(
            kind,
            run.labels.copy(),
            run.centroids * data.unit,
            data.in_original_units(run.objective()),
        )
        for kind in run.steps()
    ]
    return [Step("start", None, first, later[0].wcss), *later]
