"""Convex clustering: read `algorithm` first, then `weights`."""

from labkit.convex.estimator import ConvexClustering
from labkit.convex.path import ConvexPath, convex_path
from labkit.convex.weights import convex_weights

__all__ = ["ConvexClustering", "ConvexPath", "convex_path", "convex_weights"]
