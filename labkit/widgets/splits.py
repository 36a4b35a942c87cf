"""Chapter 1's explorer: two cuts that divide the colleges into four groups."""

from matplotlib.figure import Figure

from labkit.datasets import load
from labkit.plots import PALETTE, clusters
from labkit.plots.canvas import INK
from labkit.splits import median_splits
from labkit.widgets.explorer import Explorer, Slider

ACROSS, UP = "Top10perc", "Expend"
OTHER_CUTS = {ACROSS: [10, 15, 30, 40, 55, 70], UP: [5000, 6500, 10000, 13000, 18000, 25000]}
GROUPS = ["00", "01", "10", "11"]


def college_splits() -> Explorer:
    """Move the cuts on `Top10perc` and `Expend`. Both start at their medians."""
    college = load("college")

    def slider(name: str, column: str) -> Slider:
        median = int(college[column].median())
        return Slider(name, f"Cut {column} at", sorted([*OTHER_CUTS[column], median]), median)

    def draw(figure: Figure, across: int, up: int) -> str:
        groups = median_splits(college, [ACROSS, UP], at={ACROSS: across, UP: up})
        sizes = groups.value_counts().reindex(GROUPS, fill_value=0)
        ax = figure.add_subplot()
        clusters(college, groups.map(GROUPS.index), ACROSS, UP, legend=False, ax=ax)
        ax.axvline(across, color=INK, lw=1.2)
        ax.axhline(up, color=INK, lw=1.2)
        ax.set(yscale="log", ylim=(2100, 80000), ylabel=f"{UP} (dollars, log scale)")
        ticks = [3000, 5000, 10000, 20000, 50000]
        ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
        ax.minorticks_off()
        for (group, size), colour in zip(sizes.items(), PALETTE, strict=False):
            right, top = map(int, group)
            ax.text(
                0.015 + 0.97 * right,
                0.03 + 0.94 * top,
                f"{group}: {size}",
                transform=ax.transAxes,
                ha="right" if right else "left",
                va="top" if top else "bottom",
                bbox={"boxstyle": "round", "facecolor": "white", "edgecolor": colour, "lw": 2},
            )
        return f"The largest group has {sizes.max()} colleges and the smallest has {sizes.min()}."

    return Explorer(
        draw,
        [slider("across", ACROSS), slider("up", UP)],
        alt="The colleges' spending against their selectivity, cut by two lines into four groups.",
    )
