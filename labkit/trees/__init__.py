"""Hierarchical clustering: build a tree from the bottom or from the top, then cut it."""

from labkit.trees.agglomerative import linkage
from labkit.trees.cutting import cut
from labkit.trees.diana import divisive

__all__ = ["cut", "divisive", "linkage"]
