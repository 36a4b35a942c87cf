"""Chapter 9's explorer: clusters fading as columns of noise are added."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from labkit.distance.metrics import distances
from labkit.inputs import Labels, Table, as_labels, as_matrix
from labkit.kmeans import KMeans
from labkit.measures.agreement import adjusted_rand
from labkit.plots import PALETTE, clusters
from labkit.plots.canvas import INK, axes_for
from labkit.scaling import zscore
from labkit.widgets.explorer import Choice, Explorer, Slider

VIEWS = {"all columns": False, "2 principal components": True}
MARGINS = {"left": 0.08, "right": 0.98, "bottom": 0.14, "top": 0.92, "wspace": 0.28}


def with_noise(X: Table, count: int) -> np.ndarray:
    """The z-scores of `X` and of `count` random columns. A larger count keeps the earlier ones."""
    values = as_matrix(X)
    noise = np.random.default_rng(1).normal(size=(count, len(values)))
    return zscore(np.hstack([values, noise.T]))


def noise_columns(
    X: Table, groups: Labels, counts: Sequence[int] = (0, 2, 5, 10, 20, 50, 100, 500)
) -> Explorer:
    """Add random columns to a table, and show what K-means finds and what the distances become.

    Parameters
    ----------
    X : DataFrame or array
        The columns that hold the groups. The rows are always drawn on these.
    groups : Series, array or list
        The true group of each row.
    counts : list of int
        The numbers of random columns to offer. It opens at the smallest above 0.
    """
    codes, names = as_labels(groups, X)
    first, second = np.triu_indices(len(codes), 1)
    together = codes[first] == codes[second]

    def draw(figure: Figure, count: int, reduced: bool) -> str:
        table = with_noise(X, count)
        if reduced:
            table = PCA(2, random_state=0).fit_transform(table)
        labels = KMeans(len(names), random_state=0).fit_predict(table)
        figure.set_layout_engine("none")
        left, right = figure.subplots(1, 2, gridspec_kw=MARGINS)
        clusters(X, pd.factorize(labels)[0], legend=False, ax=left)
        left.set_title("What K-means finds", size="medium")
        _draw_distances(right, distances(table), together)
        return f"Adjusted Rand with the true groups: {adjusted_rand(codes, labels):z.2f}."

    return Explorer(
        draw,
        [
            Slider("count", "Noise columns", counts, default=min(filter(None, counts), default=0)),
            Choice("reduced", "Cluster on", VIEWS),
        ],
        alt="K-means clusters on the informative columns, beside histograms of the distances "
        "within and between the true groups.",
        figsize=(7.5, 3.6),
    )


def _draw_distances(ax: Axes, lengths: np.ndarray, together: np.ndarray) -> None:
    edges = np.histogram_bin_edges(lengths, 40)
    within, between = (np.histogram(lengths[pairs], edges)[0] for pairs in (together, ~together))
    axes_for(ax).stairs(within, edges, fill=True, color=PALETTE[4], label="same group")
    ax.stairs(between, edges, color=INK, lw=1.4, label="different groups")
    ax.set(
        xlabel="Distance between two rows", ylabel="Pairs", ylim=(0, 1.35 * max(*within, *between))
    )
    ax.set_title("What it has to go on", size="medium")
    ax.legend(loc="upper left", fontsize="small", frameon=False)
