"""Pictures of clusterings, in which a cluster keeps its colour from plot to plot.

A single plot takes `ax=` and returns it. A grid of panels takes `figure=` and returns its axes.
With either given, pyplot is not used.
"""

from labkit.plots.colours import NOISE, PALETTE, colours, named, palette
from labkit.plots.curves import choose_k, elbow, gap, mean_silhouette, stability
from labkit.plots.fusion import convex_path, dendrogram
from labkit.plots.regions import borders, ellipses
from labkit.plots.scatter import clusters, pairs
from labkit.plots.spread import distribution, distributions, silhouette
from labkit.plots.tables import crosstab, profile

__all__ = [
    "NOISE",
    "PALETTE",
    "borders",
    "choose_k",
    "clusters",
    "colours",
    "convex_path",
    "crosstab",
    "dendrogram",
    "distribution",
    "distributions",
    "elbow",
    "ellipses",
    "gap",
    "mean_silhouette",
    "named",
    "pairs",
    "palette",
    "profile",
    "silhouette",
    "stability",
]
