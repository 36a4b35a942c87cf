"""The part of the plane that each cluster claims."""

import numpy as np
from matplotlib.axes import Axes

from labkit.inputs import Table, as_matrix
from labkit.kmeans import assign
from labkit.plots.canvas import INK, Plane, axes_for
from labkit.plots.colours import Groups, colours
from labkit.plots.scatter import draw_centres, draw_points


def borders(X: Table, centroids: Table, *, ax: Axes | None = None) -> Axes:
    """Colour each row by its nearest centroid, and draw the borders between the centroids.

    Parameters
    ----------
    X : DataFrame or array with two columns
    centroids : list or array
        One pair of coordinates for each cluster, such as a fitted model's `cluster_centers_`.
    ax : Axes, optional
    """
    if as_matrix(X).shape[1] != 2:
        raise ValueError("Borders can be drawn only for a table of two columns.")
    plane = Plane(X)
    centres = plane.project(centroids)
    shades = np.array(colours(np.arange(len(centres))))
    ax = axes_for(ax)
    draw_points(ax, plane.points, Groups(assign(plane.points, centres)))
    draw_centres(ax, centres, shades)
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    frame = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    for k, centre in enumerate(centres):
        if (centres[:k] == centre).all(axis=1).any():
            continue  # of two centroids in one place, the first takes every row
        corners = frame
        for rival in centres:
            corners = _nearer_part(corners, centre, rival)
        ax.fill(*corners.T, facecolor=(shades[k], 0.12), edgecolor=INK, lw=0.8, zorder=0)
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    plane.label(ax)
    return ax


def _nearer_part(corners: np.ndarray, centre: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """Cut a polygon along the line halfway between two points, and keep the side of `centre`."""
    beyond = (corners - (centre + rival) / 2) @ (rival - centre)
    kept = []
    for this in range(len(corners)):
        last = this - 1
        if (beyond[last] > 0) != (beyond[this] > 0):
            share = beyond[last] / (beyond[last] - beyond[this])
            kept.append(corners[last] + share * (corners[this] - corners[last]))
        if beyond[this] <= 0:
            kept.append(corners[this])
    return np.reshape(kept, (-1, 2))


def ellipses(means: Table, covariances: np.ndarray, share: float = 0.9, *, ax: Axes) -> Axes:
    """On a plot of two columns, outline where each bell curve of a mixture holds `share` of itself.

    `means` and `covariances` are a `GaussianMixture`'s `means_` and `covariances_`.
    """
    centres = as_matrix(means)
    if np.shape(covariances) != (len(centres), 2, 2) or not 0 < share < 1:
        raise ValueError("Give a 2 by 2 covariance matrix for each mean, and a share below 1.")
    angles = np.linspace(0, 2 * np.pi, 100)
    circle = np.sqrt(-2 * np.log(1 - share)) * np.column_stack([np.cos(angles), np.sin(angles)])
    for k, shade in enumerate(colours(np.arange(len(centres)))):
        outline = centres[k] + circle @ np.linalg.cholesky(covariances[k]).T
        ax.plot(outline[:, 0], outline[:, 1], color=shade)
    return ax
