"""K-means and K-medians. Read `algorithm` first: the other modules serve it."""

from labkit.kmeans.estimator import KMeans, KMedians
from labkit.kmeans.stepwise import Step, assign, replay, update

__all__ = ["KMeans", "KMedians", "Step", "assign", "replay", "update"]
