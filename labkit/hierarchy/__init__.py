"""Hierarchical clustering: build a tree from the bottom or from the top, then cut it.

Read `agglomerative` first.
"""

from labkit.hierarchy.agglomerative import linkage
from labkit.hierarchy.splinters import divisive
from labkit.hierarchy.trees import cut

__all__ = ["cut", "divisive", "linkage"]
