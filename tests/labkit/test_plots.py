import subprocess
import sys
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

import labkit
from labkit import plots
from labkit.plots import NOISE, PALETTE

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def data():
    X = labkit.zscore(labkit.load("usarrests")).rename(columns={"Murder": "$x^$ ($)"})
    tree = hierarchy.linkage(X, "complete")
    labels = labkit.cut(tree, 3)
    table = labkit.choose_k(X, [1, 2, 3], n_references=2, n_resamples=2, random_state=0)
    names = plots.named(labels, ["$_$", "_b", "a"])
    path = labkit.convex_path(X, [0, 1, 1000], tol=1e-4)
    return SimpleNamespace(X=X, tree=tree, labels=labels, names=names, table=table, path=path)


@pytest.fixture
def ax():
    return Figure().add_subplot()


SINGLE = {
    "clusters": lambda d, **to: plots.clusters(d.X, d.names, centres=True, **to),
    "silhouette": lambda d, **to: plots.silhouette(d.X, d.names, **to),
    "crosstab": lambda d, **to: plots.crosstab(d.names, d.labels, **to),
    "profile": lambda d, **to: plots.profile(d.X, d.names, **to),
    "distribution": lambda d, **to: plots.distribution(d.X, d.names, d.X.columns[0], **to),
    "dendrogram": lambda d, **to: plots.dendrogram(d.tree, 3, names=d.X.index, **to),
    "convex_path": lambda d, **to: plots.convex_path(d.path, d.X, 1, **to),
    "gap": lambda d, **to: plots.gap(d.table, 2, **to),
}
GRIDS = {
    "pairs": lambda d, **to: plots.pairs(d.X.iloc[:, :2], d.names, **to),
    "distributions": lambda d, **to: plots.distributions(d.X, d.names, **to),
    "choose_k": lambda d, **to: plots.choose_k(d.table, **to),
}


def colours_in(ax):
    found = [line.get_color() for line in ax.lines]
    for collection in ax.collections:
        found += [*collection.get_facecolor(), *collection.get_edgecolor()]
    return {to_hex(colour) for colour in found}


def points_in(ax, colour):
    layers = [each for each in ax.collections if to_hex(each.get_facecolor()[0]) == colour]
    return np.asarray(layers[0].get_offsets())


@pytest.mark.parametrize("name", SINGLE)
def test_a_plot_draws_on_the_axes_given_and_labels_them(name, data, ax):
    figures = pyplot.get_fignums()
    assert SINGLE[name](data, ax=ax) is ax
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel() and ax.get_ylabel()
    assert pyplot.get_fignums() == figures
    if name not in ("gap", "convex_path"):
        assert colours_in(ax) & set(PALETTE) == set(PALETTE[:3])


@pytest.mark.parametrize("name", GRIDS)
def test_a_grid_draws_on_the_figure_given(name, data):
    part = Figure().subfigures(1, 2)[0]
    axes = [each for each in GRIDS[name](data, figure=part).flat if each]
    part.figure.draw_without_rendering()
    assert axes == part.axes
    assert axes[-1].get_xlabel() and axes[0].get_ylabel()


@pytest.mark.parametrize("name", [*SINGLE, *GRIDS])
def test_a_plot_makes_one_figure_and_changes_no_setting(name, data):
    pyplot.switch_backend("agg")
    pyplot.close("all")
    settings = dict(matplotlib.rcParams)
    (SINGLE | GRIDS)[name](data)
    assert len(pyplot.get_fignums()) == 1
    assert dict(matplotlib.rcParams) == settings
    pyplot.close("all")


def test_importing_loads_neither_seaborn_nor_pyplot_nor_ipywidgets():
    code = "import sys, labkit.plots, labkit.widgets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"seaborn", "matplotlib.pyplot", "ipywidgets"} & set(loaded)


def test_numbers_keep_their_colours_in_a_subset_and_when_named():
    labels = np.array([3, -1, 0, 3])
    expected = [PALETTE[3], NOISE, PALETTE[0], PALETTE[3]]
    names = plots.named(pd.Series(labels), {0: "zebra", 3: "ant"})
    assert names.tolist() == ["ant", "noise", "zebra", "ant"]
    for same in (labels, labels.astype(float), names, names.tolist()):
        assert plots.colours(same) == expected
        assert plots.colours(same[:2]) == expected[:2]


def test_plain_names_keep_their_colours_and_never_share_one():
    first = plots.palette(["oak", "ash", "yew"])
    assert plots.palette(["yew"]) == {"yew": first["yew"]}
    plots.palette(["elm"])
    assert len(set(plots.palette(["oak", "ash", "yew", "elm", "fir"]).values())) == 5


def test_more_clusters_than_colours(ax):
    assert len(set(plots.colours(range(30)))) == 30
    plots.clusters(np.arange(1000).reshape(500, 2), np.arange(500), ax=ax)
    assert sum(len(layer.get_offsets()) for layer in ax.collections) == 500
    assert len(ax.collections) == 30 and ax.get_legend() is None


def test_points_and_centres_lie_on_the_columns_asked_for(data, ax):
    centres = data.X.groupby(data.labels).mean()
    backwards = pd.Series(data.labels, data.X.index)[::-1]
    plots.clusters(data.X, backwards, "Rape", "Assault", centres=centres.to_numpy(), ax=ax)
    shown = ["Rape", "Assault"]
    np.testing.assert_equal(points_in(ax, PALETTE[1]), data.X[data.labels == 1][shown].to_numpy())
    np.testing.assert_allclose(ax.collections[-1].get_offsets(), centres[shown])
    assert [ax.get_xlabel(), ax.get_ylabel()] == shown


@pytest.mark.parametrize(("unit", "shift"), [(1, 0), (1, 1e8), (1e-200, 0)])
def test_principal_components_equal_r(data, ax, unit, shift):
    plots.clusters(data.X * unit + shift, np.zeros(50), ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("PC1 (62% of variance)", "PC2 (25% of variance)")
    spread = (points_in(ax, PALETTE[0]) / unit).std(axis=0, ddof=1)
    assert spread == pytest.approx([1.5748783, 0.9948694])


@pytest.mark.parametrize(("labels", "slots"), [([1, 2, -1], [1, 2]), ([1, 1, 1], [0, 1])])
def test_given_centres_take_their_clusters_colours(ax, labels, slots):
    plots.clusters(np.eye(3, 2), labels, centres=np.eye(2), ax=ax)
    assert [to_hex(c) for c in ax.collections[-1].get_facecolor()] == [PALETTE[i] for i in slots]


def test_one_column_is_drawn_against_the_row_number(ax):
    plots.clusters([[5], [7], [9]], [0, 0, -1], centres=True, ax=ax)
    assert points_in(ax, NOISE).tolist() == [[9, 2]]
    assert ax.collections[-1].get_offsets().tolist() == [[6, 0.5]]


def test_dendrogram_has_scipys_leaves_in_the_colours_of_the_cut(data, ax):
    plots.dendrogram(data.tree, 3, names=data.X.index, ax=ax)
    order = hierarchy.dendrogram(data.tree, no_plot=True)["leaves"]
    assert [text.get_text() for text in ax.get_xticklabels()] == list(data.X.index[order])
    *branches, cut = ax.lines
    feet = {x: line.get_color() for line in branches for x, y in line.get_xydata() if y == 0}
    assert [feet[x] for x in range(50)] == plots.colours(data.labels[order])
    assert labkit.cut(data.tree, height=cut.get_ydata()[0]).tolist() == data.labels.tolist()


def test_no_line_pretends_to_cut_through_an_inversion(ax):
    plots.dendrogram(hierarchy.linkage([[0, 0], [2, 0], [1, 1.8]], "centroid"), 2, ax=ax)
    assert {line.get_linestyle() for line in ax.lines} == {"-"}
    assert set(PALETTE[:2]) <= colours_in(ax)


def test_a_long_chain_can_be_drawn(ax):
    plots.dendrogram(hierarchy.linkage(np.arange(1500.0)[:, None] ** 2, "single"), ax=ax)
    assert np.nanmax(ax.lines[0].get_ydata()) == 1499**2 - 1498**2


def test_convex_trails_run_from_the_rows_to_their_mean(data, ax):
    plots.convex_path(data.path, data.X, x="Rape", y="Assault", ax=ax)
    trails = ax.lines[-1].get_xydata().reshape(50, -1, 2)
    np.testing.assert_allclose(trails[:, 0], data.X[["Rape", "Assault"]])
    np.testing.assert_allclose(trails[:, -2], 0, atol=1e-9)


def test_heat_maps_show_their_numbers():
    left, right = Figure().subplots(1, 2)
    plots.crosstab(list("aab"), [0, 1, 1], ax=left)
    assert [text.get_text() for text in left.texts] == ["1", "1", "0", "1"]
    plots.profile(pd.DataFrame({"n": [1000, 2000, 6000], "text": "x"}), [0, 0, 1], ax=right)
    assert [text.get_text() for text in right.texts] == ["1,500", "6,000"]
    assert right.collections[0].get_array().ravel().tolist() == pytest.approx([-0.567, 1.134], 1e-3)


def test_silhouette_bars_span_each_clusters_values(ax):
    widths = np.linspace(-0.4, 0.9, 3000)
    plots.silhouette(widths, widths > 0.5, ax=ax)
    low, high = (layer.get_paths()[0].vertices[:, 0] for layer in ax.collections)
    assert (low.min(), high.max()) == (-0.4, 0.9)
    assert ax.get_legend().get_texts()[0].get_text() == "mean 0.25"


def test_boxes_span_the_quartiles_of_the_known_values(ax):
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 5, None, None]}, dtype="Int64")
    plots.distribution(frame, [0, 0, 0, 0, 0, 0, 1], "x", ax=ax)
    assert (ax.patches[0].get_x(), ax.patches[0].get_width()) == (2, 2)
    ax.figure.draw_without_rendering()


def test_curves_show_their_own_columns(data):
    axes = plots.choose_k(data.table, figure=Figure())
    for ax, column in zip(axes.flat, ["wcss", "silhouette", "gap", "stability"], strict=True):
        np.testing.assert_equal(ax.lines[0].get_xydata().T, [[1, 2, 3], data.table[column].array])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: plots.clusters(d.X, d.labels, "Rape"), "both x and y"),
        (lambda d: plots.clusters(d.X, d.labels, "Rape", "rape"), "no column 'rape'"),
        (lambda d: plots.clusters(d.X, d.labels[1:]), "49 labels for 50 rows"),
        (lambda d: plots.clusters(d.X, centres=True), "needs labels"),
        (lambda d: plots.clusters(d.X, centres=[[1, 2]]), "centres have 2 columns"),
        (lambda d: plots.pairs(labkit.load("college")), "not 17"),
        (lambda d: plots.elbow(d.X), "choose_k"),
        (lambda d: plots.elbow(d.table, 9), "K = 9"),
        (lambda d: plots.dendrogram(d.X), "not a tree"),
        (lambda d: plots.dendrogram(d.tree, names=["a"]), "1 names"),
        (lambda d: plots.convex_path(d.path, d.X, 0.5), "position in path.lambdas"),
        (lambda d: plots.crosstab(range(2000), range(2000)), "too large"),
        (lambda d: plots.named([0, 1], ["a", "a"]), "a name of its own"),
    ],
)
def test_bad_input_is_named_and_leaves_no_empty_figure(call, message, data):
    figures = pyplot.get_fignums()
    with pytest.raises(ValueError, match=message):
        call(data)
    assert pyplot.get_fignums() == figures


@pytest.mark.parametrize("letters", [80, 300])
def test_long_names_leave_room_for_the_plot_and_stay_distinct(letters):
    question = ("How satisfied were you with the service " * 8)[:letters]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4))).add_prefix(question)
    labels = plots.named(np.arange(30) % 3, [f"{question} {k}" for k in range(3)])
    profile = plots.profile(frame, labels)
    assert len({label.get_text() for label in profile.get_yticklabels()}) == 4
    for ax in profile, plots.clusters(frame.iloc[:, :2], labels):
        ax.figure.canvas.draw()
        assert ax.get_position().width > 0.4 and ax.get_position().height > 0.4


@pytest.mark.parametrize("seed", range(5))
def test_each_row_lies_within_the_borders_of_its_nearest_centroid(seed):
    rng = np.random.default_rng(seed)
    points, centres = rng.normal(size=(60, 2)), rng.normal(size=(seed + 1, 2))
    nearest = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    regions = plots.borders(points, centres).patches
    inside = np.array([region.get_path().contains_points(points) for region in regions])
    assert (inside == (nearest == np.arange(len(centres))[:, None])).all()
