"""Tables as heat maps. Their shades are not cluster colours: a tab beside each cluster is."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from labkit.inputs import Labels, Table, as_frame
from labkit.measures import agreement, profiles
from labkit.plots.canvas import INK, axes_for, column_title, label_ticks, wrapped
from labkit.plots.colours import Groups
from labkit.splits import pick_columns

MOST_NUMBERED_CELLS = 300
MOST_CROSSED = 1000
LETTERS_PER_INCH = 13


def crosstab(a: Labels, b: Labels, *, ax: Axes | None = None) -> Axes:
    """Draw the count of rows in each cluster of `a` (down the side) and `b` (along the bottom)."""
    side, bottom = Groups(a), Groups(b, a)
    height, width = len(side.names), len(bottom.names)
    if max(height, width) > MOST_CROSSED:
        raise ValueError(
            f"A cross-table of {height:,} by {width:,} clusters is too large to draw (at most "
            f"{MOST_CROSSED:,} each way). Check that both hold cluster labels, not ids."
        )
    counts = agreement.crosstab(side.codes, bottom.codes).to_numpy()
    ax = axes_for(ax, (min(2.4 + 0.7 * width, 10), min(1.2 + 0.55 * height, 9)))
    image = _heat_map(ax, counts, counts, cmap="Purples", vmin=0)
    if counts.size > MOST_NUMBERED_CELLS:
        ax.figure.colorbar(image, ax=ax, label="Rows")
    _name_clusters(ax, "y", side, side.texts)
    _name_clusters(ax, "x", bottom, bottom.texts)
    if side.title == bottom.title:
        ax.set(ylabel="First clustering", xlabel="Second clustering")
    return ax


def profile(
    frame: Table,
    labels: Labels,
    columns: Sequence[Hashable] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the clusters' means: the numbers in original units, the shades against the overall mean.

    `columns` are all the numeric ones by default.
    """
    table = frame if columns is None else pick_columns(as_frame(frame), columns)
    groups, numbers = Groups(labels, frame), profiles.numeric_columns(table)
    means, z = (
        profiles.profile(numbers, groups.codes, units).to_numpy(float)[:, 1:].T
        for units in ("original", "z")
    )
    titles = [column_title(name) for name in numbers.columns]
    ax = axes_for(ax, _profile_size(titles, groups))
    reach = np.clip(np.abs(np.nan_to_num(z)).max(), 1, 3)
    image = _heat_map(ax, z, means, cmap="RdBu_r", vmin=-reach, vmax=reach)
    bar = ax.figure.colorbar(image, ax=ax, aspect=30, ticks=range(-3, 4))
    bar.set_label("SDs from the overall mean", size="small")
    bar.ax.tick_params(labelsize="small", length=0)
    bar.ax.set_frame_on(False)
    sizes = zip(groups.texts, np.bincount(groups.codes), strict=True)
    _name_clusters(ax, "x", groups, [f"{text}\nn={size:,}" for text, size in sizes])
    ax.set_yticks(range(len(titles)), titles)
    ax.set_ylabel("Mean of")
    return ax


def _profile_size(titles: list[str], groups: Groups) -> tuple[float, float]:
    """Inches that leave room for the cells, however long the columns' and clusters' names are."""
    lines = [title.split("\n") for title in titles]
    margin = max(len(line) for title in lines for line in title) / LETTERS_PER_INCH
    row = 0.12 + 0.16 * max(map(len, lines))
    column = 0.85 if max(map(len, groups.texts)) <= 10 else 1.3
    across = max(3.2, 2.2 + margin) + column * len(groups.texts)
    return min(across, 12), min(max(1.2 + row * len(titles), 3), 16)


def _heat_map(ax: Axes, shades: np.ndarray, numbers: np.ndarray, **scale: Any) -> Any:
    """Shade the cell in row i and column j, centred on (j, i), and write its number in it."""
    height, width = shades.shape
    numbered = shades.size <= MOST_NUMBERED_CELLS
    image = ax.pcolormesh(
        np.arange(width + 1) - 0.5,
        np.arange(height + 1) - 0.5,
        shades,
        edgecolors="white" if numbered else "none",
        linewidth=1,
        **scale,
    )
    if numbered:
        dark = image.to_rgba(shades)[..., :3] @ [0.3, 0.59, 0.11] < 0.53
        for (i, j), number in np.ndenumerate(numbers):
            if not np.isnan(number):
                colour = "white" if dark[i, j] else INK
                text = f"{number:,.0f}" if 100 <= abs(number) < 1e10 else f"{number:.3g}"
                ax.text(j, i, text, c=colour, size="small", ha="center", va="center", in_layout=0)
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5), frame_on=False)
    ax.tick_params(length=0)
    ax.grid(False)
    return image


def _name_clusters(ax: Axes, side: str, groups: Groups, texts: list[str]) -> None:
    """Name the clusters along the "x" or the "y" side, each with a tab of its colour."""
    axis, places = getattr(ax, f"{side}axis"), np.arange(len(texts))
    style = _fitted(texts, ax) if side == "x" else {}
    label_ticks(axis, places, texts, most=20, **style)
    axis.set_label_text(wrapped(groups.title))
    axis.set_tick_params(pad=7)
    draw, edge = (ax.hlines, ax.get_ylim()[0]) if side == "x" else (ax.vlines, -0.5)
    draw([edge] * len(places), places - 0.48, places + 0.48, groups.colours, lw=5, clip_on=False)


def _fitted(texts: list[str], ax: Axes) -> dict[str, Any]:
    """Wrap texts to stand side by side under `ax`, or slant them if a word is too long for that."""
    inches = min(ax.bbox.width / ax.figure.dpi / min(len(texts), 20), 1.3)
    letters = max(int(LETTERS_PER_INCH * inches), 1)
    if all(len(word) <= letters for text in texts for word in text.split()):
        return {"width": letters}
    return {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
