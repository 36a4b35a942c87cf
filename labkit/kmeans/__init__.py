"""K-means. Read `run` first: it is the algorithm, and the other modules serve it."""

from labkit.kmeans.estimator import KMeans
from labkit.kmeans.stepwise import Step, assign, replay, update

__all__ = ["KMeans", "Step", "assign", "replay", "update"]
