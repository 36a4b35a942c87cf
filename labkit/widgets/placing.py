"""Chapter 3's first explorer: centroids to place by hand."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from labkit.inputs import Table, as_matrix
from labkit.kmeans import KMeans, assign
from labkit.plots import borders
from labkit.widgets.explorer import Explorer, Slider

COLOURS = ["Blue", "Orange", "Green", "Pink", "Sky blue", "Red"]  # as in plots.PALETTE


def place_centroids(X: Table, centroids: Table) -> Explorer:
    """Move each centroid with two sliders, and see the borders and the sum of squares follow.

    Parameters
    ----------
    X : DataFrame or array with two columns
    centroids : list
        Where each centroid starts, as a pair of coordinates. In the book only the last one moves.
    """
    points, starts = as_matrix(X), as_matrix(centroids)
    if points.shape[1] != 2 or starts.shape[1] != 2 or len(starts) > len(COLOURS):
        raise ValueError(f"Give two columns, and up to {len(COLOURS)} centroids such as [3, 1].")
    best = KMeans(len(starts), random_state=0).fit(points).inertia_
    notches = [
        MaxNLocator(14, steps=[1, 2, 5, 10]).tick_values(column.min(), column.max())
        for column in np.vstack([points, starts]).T
    ]
    sliders = [
        Slider(
            f"{axis}{k}",
            f"{COLOURS[k]} {axis}",
            np.union1d(np.round(notches[j], 9), centre[j]).tolist(),
            default=centre[j],
            in_book=k == len(starts) - 1,
        )
        for k, centre in enumerate(starts)
        for j, axis in enumerate("xy")
    ]

    def draw(figure: Figure, **places: float) -> str:
        centres = np.array([[places[f"x{k}"], places[f"y{k}"]] for k in range(len(starts))])
        ax = figure.subplots()
        ax.update_datalim([[each[end] for each in notches] for end in (0, -1)])  # axes hold still
        borders(X, centres, ax=ax)
        labels = assign(points, centres)
        total = ((points - centres[labels]) ** 2).sum()
        sizes = ", ".join(map(str, np.bincount(labels, minlength=len(centres))))
        return f"Sum of squares: {total:,.0f}. The best known is {best:,.0f}. Sizes: {sizes}."

    alt = "Rows coloured by their nearest centroid, with straight borders between the centroids."
    return Explorer(draw, sliders, alt, figsize=(6.4, 4.4))
