"""Chapter 8's explorers: each method on each shape of data, and an outlier to drag."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, clone

from labkit.inputs import Table, as_matrix
from labkit.measures.agreement import adjusted_rand
from labkit.plots import clusters
from labkit.widgets.explorer import Choice, Explorer, Slider

GROUP = "group"
PAIR_MARGINS = {"left": 0.08, "right": 0.99, "bottom": 0.13, "top": 0.92, "wspace": 0.08}
STRIP_MARGINS = {"left": 0.08, "right": 0.99, "bottom": 0.11, "top": 0.93, "hspace": 0.4}


def made_up_shapes() -> dict[str, pd.DataFrame]:
    """Simulated tables with columns x, y and the true `group`, which is -1 for noise."""
    rng = np.random.default_rng(0)

    def blob(n: int, x: float, y: float, spread: float) -> np.ndarray:
        return rng.normal([x, y], spread, (n, 2))

    def ring(n: int, radius: float) -> np.ndarray:
        angles = np.linspace(0, 2 * np.pi, n, endpoint=False)
        return radius * np.column_stack([np.cos(angles), np.sin(angles)]) + blob(n, 0, 0, 0.17)

    def streak(x: float) -> np.ndarray:
        return blob(100, 0, 0, 1) @ [[1.5, 1.5], [0.12, -0.12]] + [x, 0]

    def trio(spread: float) -> list[np.ndarray]:
        return [blob(100, x, y, spread) for x, y in [(-2.5, -1.5), (2.5, -1.5), (0, 2.5)]]

    return {
        "round": _table(trio(0.6)),
        "overlapping": _table(trio(1.25)),
        "stretched": _table([streak(-2.2), streak(0), streak(2.2)]),
        "unequal sizes": _table([blob(270, -1, 0, 1.4), blob(30, 3.8, 0, 0.3)]),
        "uneven density": _table(
            [blob(100, -2, 0, 1.3), *(blob(100, 4, y, 0.15) for y in (-0.6, 0.6))]
        ),
        "rings": _table([ring(200, 4), ring(100, 1.6)]),
        "noisy": _table(trio(0.4), noise=rng.uniform(-6, 6, (80, 2))),
    }


def _table(groups: list[np.ndarray], noise: np.ndarray | None = None) -> pd.DataFrame:
    parts = dict(enumerate(groups)) | ({} if noise is None else {-1: noise})
    tables = (pd.DataFrame(rows, columns=["x", "y"]).assign(group=k) for k, rows in parts.items())
    return pd.concat(tables, ignore_index=True)


def find_groups(model: BaseEstimator, table: pd.DataFrame) -> np.ndarray:
    """Cluster a table without its `group` column. A model that needs K is told the true one."""
    model, k = clone(model), int(table[GROUP].max()) + 1
    model.set_params(**dict.fromkeys({"n_clusters", "n_components"} & set(model.get_params()), k))
    return model.fit_predict(table.drop(columns=GROUP))


def methods_on_shapes(
    models: Mapping[str, BaseEstimator], shapes: Mapping[str, pd.DataFrame]
) -> Explorer:
    """Show the true groups of a table beside the clusters that a method finds in it.

    Parameters
    ----------
    models : dict from name to estimator
    shapes : dict from name to DataFrame
        Each has two numeric columns and `group`, as from `made_up_shapes`.
    """

    def draw(figure: Figure, shape: str, method: str) -> str:
        table = shapes[shape]
        truth, found = table[GROUP].to_numpy(), find_groups(models[method], table)
        panels = {"True groups": truth, method: _in_order_met(found)}
        figure.set_layout_engine("none")
        axes = figure.subplots(1, 2, sharex=True, sharey=True, gridspec_kw=PAIR_MARGINS)
        for ax, (title, labels) in zip(axes, panels.items(), strict=True):
            clusters(table.drop(columns=GROUP), labels, legend=False, ax=ax)
            ax.set(title=title, aspect="equal")
            ax.label_outer()
        return (
            f"Clusters: {found.max() + 1}. Rows called noise (grey): {(found < 0).sum()}. "
            f"Adjusted Rand with the true groups: {adjusted_rand(truth, found):z.2f}."
        )

    return Explorer(
        draw,
        [Choice("shape", "Data", list(shapes)), Choice("method", "Method", list(models))],
        alt="The true groups of a simulated table, beside the clusters that one method finds.",
        figsize=(7.5, 3.8),
    )


def _in_order_met(labels: np.ndarray) -> np.ndarray:
    """Renumber clusters from the first row down, so that colours hold still. Noise stays -1."""
    return pd.factorize(np.where(labels < 0, np.nan, labels))[0]


def drag_outlier(
    X: Table, models: Mapping[str, BaseEstimator], places: Sequence[float]
) -> Explorer:
    """Add one row to a table of two columns, and slide it along the first.

    Parameters
    ----------
    X : DataFrame or array
    models : dict from name to estimator
        Each has a panel, and must have `cluster_centers_` once it is fitted.
    places : list of float
        The outlier's values in the first column. In the second it is at the mean.
    """
    points = as_matrix(X)
    level, (low, high) = points[:, 1].mean(), np.percentile([*points[:, 0], *places], [0, 100])

    def draw(figure: Figure, place: float) -> str:
        rows = pd.DataFrame([*points, [place, level]], columns=["x", "y"])
        figure.set_layout_engine("none")
        axes = np.ravel(figure.subplots(len(models), sharex=True, gridspec_kw=STRIP_MARGINS))
        sizes = []
        for ax, (name, model) in zip(axes, models.items(), strict=True):
            fitted = clone(model).fit(rows)
            labels = _in_order_met(fitted.labels_)
            centres = fitted.cluster_centers_[pd.unique(fitted.labels_)]
            clusters(rows, labels, centres=centres, legend=False, ax=ax)
            ax.scatter(place, level, s=260, facecolors="none", edgecolors="black")
            at = " and ".join(f"{x:z.1f}" for x in centres[:, 0])
            ax.set_title(f"{name}: centres at x = {at}", loc="left", y=1, size="medium")
            ax.set(xlim=(low - 1, high + 2), ymargin=0.15, yticks=[0])
            ax.label_outer()
            sizes.append(f"{name} {' and '.join(map(str, np.bincount(labels)))}")
        return f"Cluster sizes: {'; '.join(sizes)}."

    return Explorer(
        draw,
        [Slider("place", "Outlier at x", places)],
        alt="The clusters and centres that each method finds as one ringed row moves away.",
        figsize=(7, 0.6 + 1.3 * len(models)),
    )
