"""Chapter 4: what each number of clusters does to the silhouettes."""

from collections.abc import Iterable, Mapping

from matplotlib.figure import Figure

from labkit import plots
from labkit.inputs import Table
from labkit.kmeans import KMeans
from labkit.measures.quality import silhouette
from labkit.widgets.explorer import Choice, Explorer, Slider


def k_explorer(tables: Mapping[str, Table], ks: Iterable[int] = range(2, 9)) -> Explorer:
    """Move K, and see K-means' clusters beside every row's silhouette.

    Parameters
    ----------
    tables : dict
        The data sets to choose from, by name, each ready to cluster.
    ks : iterable of int
        The values of K, from 2 upwards.
    """

    def draw(figure: Figure, name: str, k: int) -> str:
        X = tables[name]
        model = KMeans(k, random_state=0).fit(X)
        widths = silhouette(X, model.labels_)
        left, right = figure.subplots(1, 2)
        plots.clusters(X, model.labels_, centres=True, legend=False, ax=left)
        left.set_aspect("equal")
        plots.silhouette(widths, model.labels_, ax=right)
        right.get_legend().remove()  # it would hide a block, and the caption gives the mean
        right.locator_params(axis="x", nbins=4)
        left.locator_params(nbins=4)
        right.set_xlim(min(-0.2, widths.min()), 1)
        return f"K = {k}: WCSS {model.inertia_:,.0f}, mean silhouette {widths.mean():.2f}."

    return Explorer(
        draw,
        [Choice("name", "Data", list(tables)), Slider("k", "K", ks)],
        alt="Rows coloured by K-means cluster, beside their silhouettes as one block per cluster.",
        figsize=(7.4, 3.6),
    )
