"""Chapter 7's explorer: the path of convex clustering, as lambda and the weights change."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy import sparse

from labkit import plots
from labkit.convex import convex_path, convex_weights
from labkit.inputs import Table
from labkit.plots.canvas import Plane
from labkit.widgets.explorer import Explorer, Slider

LAMBDAS = (0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 300)
TRAIL = np.geomspace(0.005, 200, 30)  # further lambdas, which make the trails smooth
MOST_SIZES_TOLD = 6
MARGINS = {"left": 0.08, "right": 0.99, "bottom": 0.14, "top": 0.92, "wspace": 0.06}


def fusing_centroids(
    X: Table, neighbours: Sequence[int] = (5, 15), phis: Sequence[float] = (0, 2)
) -> Explorer:
    """Show the weight graph beside the centroids that it gives at one lambda.

    Parameters
    ----------
    X : DataFrame or array
        The slider's lambdas suit columns with a spread of about 1, such as z-scores.
    neighbours, phis : lists
        The values of `convex_weights`' two settings to offer. "All" neighbours is always offered.
    """
    plane, lambdas = Plane(X), np.union1d(LAMBDAS, TRAIL)
    counts = {str(k): k for k in neighbours} | {"all": len(plane.points) - 1}
    graphs = {(k, phi): convex_weights(X, k, phi) for k in counts.values() for phi in phis}
    paths = {key: convex_path(X, lambdas, weights=graph, tol=1e-4) for key, graph in graphs.items()}

    def draw(figure: Figure, lam: float, k: int, phi: float) -> str:
        path, step = paths[k, phi], int(np.searchsorted(lambdas, lam))
        figure.set_layout_engine("none")
        left, right = figure.subplots(1, 2, sharex=True, sharey=True, gridspec_kw=MARGINS)
        plots.clusters(X, ax=left)
        _draw_edges(left, plane.points, graphs[k, phi])
        plots.convex_path(path, X, step, ax=right)
        right.set_ylabel("")
        sizes = sorted(np.bincount(path.labels(step)).tolist(), reverse=True)
        more = ", ..." if len(sizes) > MOST_SIZES_TOLD else "."
        return f"Cluster sizes: {', '.join(map(str, sizes[:MOST_SIZES_TOLD]))}{more}"

    return Explorer(
        draw,
        [
            Slider("lam", "λ", LAMBDAS, default=1),
            Slider("k", "Neighbours", counts),
            Slider("phi", "φ", phis),
        ],
        alt="Rows joined by their weights, beside the trails and clusters of their centroids.",
        figsize=(8, 3.4),
    )


def _draw_edges(ax: Axes, points: np.ndarray, weights: sparse.csr_array) -> None:
    """A line for each pair with a weight: the heavier, the darker."""
    edges = sparse.triu(weights, format="coo")
    ends = np.stack([points[edges.row], points[edges.col]], axis=1)
    shades = edges.data * np.clip(250 / edges.data.sum(), 0.05, 0.9)
    seen = shades > 0.005
    lines = LineCollection(list(ends[seen]), colors="black", lw=0.7, zorder=0.5)
    ax.add_collection(lines).set_alpha(shades[seen] if seen.any() else 0)
    ax.set_title(f"Weights: {edges.nnz:,} edges", size="medium")
