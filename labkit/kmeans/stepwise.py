"""K-means one step at a time, for chapters, labs and the widget."""

from dataclasses import dataclass
from typing import Any

from numpy import ndarray

from labkit.inputs import Labels, Table, as_centroids, as_labels, as_matrix
from labkit.kmeans.algorithm import steps
from labkit.kmeans.estimator import KMeans, nearest
from labkit.kmeans.rows import Run, means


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
    return nearest(as_matrix(X), as_centroids(centroids, X))


def update(X: Table, labels: Labels) -> ndarray:
    """Return the mean of each cluster: one row for each label that occurs, in sorted order."""
    return means(as_matrix(X), as_labels(labels, X)[0])


def replay(
    X: Table, n_clusters: int, *, init: Any = "random", random_state: Any = None
) -> list[Step]:
    """Record each step of the run that `KMeans` makes with these arguments and `n_init=1`."""
    model = KMeans(n_clusters, init=init, n_init=1, random_state=random_state)
    search, seeds = model._plan(X)
    rows, start = search.rows, next(search.starts(search.rows, seeds))

    def record(run: Run) -> Step:
        labels = rows.nearest(run.centroids) if run is start else run.labels
        model._keep(rows, run._replace(labels=labels))
        return Step(run.kind, run.labels, model.cluster_centers_, model.inertia_)

    return [record(start), *map(record, steps(rows, start, moves=True))]
