# %% [markdown]
"""
# Shapes: when K-means is the wrong tool

K-means looks for round, separate groups of similar spread, in columns that are all numbers. In this
lab you meet five kinds of data that break that promise. For each, you build the one idea that lets
another method cope.

**Time:** about 90 minutes. **Read first:** [chapter 2](../chapters/02-distance-and-scale.ipynb),
[chapter 8](../chapters/08-beyond-round-clusters.ipynb) and
[chapter 9](../chapters/09-high-dimensions.ipynb).

By the end you will be able to:

- explain how medians, mixtures and density each loosen an assumption of K-means;
- reduce columns with PCA, and say when that throws the clusters away;
- measure distance between rows of mixed kinds, with values missing;
- pick a method to suit the data.

Replace each `raise NotImplementedError()` with your code, then run the check below it. Your
functions will be graded on other data too, so work from their arguments. Cells that try a function
out are not graded, and stop with an error until you have written it. There,
`labkit.tidy` brings what you return to one form, whether it is a list, an array or a table.

Most worked examples have one column, and call each row by its value: "the rows 0, 2, 9" are the
array `[[0], [2], [9]]`. Your functions must work for any number of columns.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from sklearn.datasets import make_moons
from sklearn.mixture import GaussianMixture

import labkit

rng = np.random.default_rng(3)
strays = rng.normal(np.repeat([[0, 0], [6, 0], [18, 14]], [40, 40, 4], axis=0), 1)
moons = np.vstack([make_moons(300, noise=0.06, random_state=0)[0], rng.uniform(-1.5, 2.5, (20, 2))])
lanes = rng.normal(np.repeat([[0, -1], [0, 1]], 100, axis=0), [5, 0.2])

# %% tags=["figure"]
# K-means on three data sets: one with strays, two moons, and two long lanes.
figure, axes = plt.subplots(1, 3, figsize=(10, 3.2), layout="constrained")
for ax, (title, rows) in zip(
    axes, {"strays": strays, "moons": moons, "lanes": lanes}.items(), strict=True
):
    found = labkit.KMeans(2, random_state=0).fit_predict(rows)
    labkit.plots.clusters(rows, found, legend=False, ax=ax)
    ax.set(title=title, xlabel="x", ylabel="y")
    ax.set_aspect("equal", adjustable="datalim")

# %% [markdown]
"""
You can see two groups in each panel, and K-means with K = 2, in colour, misses them every time. It
spends a whole cluster on four strays, cuts straight through both moons, and splits the lanes across
instead of along. More restarts would not help: these wrong answers have the lower WCSS.

## Outliers: centres that hold still
"""

# %% tags=["spec"]
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn import decomposition

from autograder.authoring import Exercise, Quiz, Written, case
from labkit.checking.rules import Partition, UpToSign

for points, sizes in (strays, [40, 44]), (moons[:300], None), (lanes, [100, 100]):
    truth = np.repeat([0, 1], sizes) if sizes else make_moons(300, noise=0.06, random_state=0)[1]
    assert labkit.KMeans(2, random_state=0).fit(points).inertia_ < 0.9 * labkit.wcss(points, truth)
assert np.bincount(labkit.KMeans(2, random_state=0).fit_predict(strays)).min() == 4
SCIPY_DISTANCES = [f"scipy.spatial.distance.{name}" for name in ("cdist", "pdist", "squareform")]


def column(*values):
    return np.array(values)[:, None]


def between_all(X):
    return cdist(X, X)


# %% [markdown]
"""
One wild value can drag a mean anywhere. K-medoids uses a **medoid** instead: the member of a
cluster with the smallest total distance to the others. It needs only distances, not coordinates.

Write `medoid(D)`. `D` is a square array in which `D[i, j]` is the distance between rows `i` and
`j`. Return the position of the medoid, counting from 0. You may assume that there is no tie.

The five values 0, 1, 2, 3, 20 have total distances 26, 23, 22, 23 and 74, so the medoid is at
position 2. Their mean, 5.2, is near none of them.
"""


# %%
def medoid(D):
    """The position of the row whose distances to all the others add up to least."""
    ### BEGIN SOLUTION
    totals = D.sum(axis=1)
    return totals.argmin()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    medoid,
    title="Find the medoid",
    points=(1, 1),
    checklist=(
        "Check in turn: you add up each row of `D` as it is, and return the position of the "
        "smallest total."
    ),
    hints=[
        "Row i of D already holds the distances from row i to every other.",
        "Get one total per row. min gives the smallest total, and argmin says where it is.",
    ],
    why="Each row of `D` holds one row's distances to all the others, so its sum is the cost "
    "of making that row the centre. `argmin` gives the position of the cheapest.",
)
five_values = between_all(column(0, 1, 2, 3, 20))
assert list(five_values.sum(axis=1)) == [26, 23, 22, 23, 74]
exercise.visible(
    case(five_values),
    case(between_all(column(21, 0, 9, 1, 40, 2, 12))),
    case(between_all([[0, 0], [1, 0], [0, 1], [5, 5], [9, 0], [9, 9], [0, 8]]).round(2)),
    case(between_all(np.random.default_rng(4).lognormal(0, 1, (8, 2))).round(2)),
)


@exercise.hidden
def _(rng):
    for n in 7, 9, 10, 11, 12, 13:
        D = between_all(rng.lognormal(0, 1, (n, 3))).round(4)
        if np.diff(np.sort(D.sum(axis=1)))[0] > 0.01:
            yield case(D)


@exercise.mistake("This is the smallest total. Return the position of the row that has it.")
def total_for_position(D):
    return D.sum(axis=1).min()


@exercise.mistake(
    "This is the row with the smallest total of squared distances, which is the one nearest to the "
    "mean and lets the outlier pull again. Add the distances up as they are."
)
def squared(D):
    return medoid(D**2)


@exercise.mistake(
    "This is the row that you get by taking D for data, and measuring distances between its rows. "
    "D holds the distances already: add up each row."
)
def distances_as_data(D):
    return medoid(between_all(D))


@exercise.mistake("This row has the largest total, so it is the least central. Take the smallest.")
def least_central(D):
    return medoid(-D)


@exercise.mistake("Your position counts from 1. Count from 0.")
def from_one(D):
    return medoid(D) + 1


@exercise.mistake("This is the medoid's row of D. Return its position.")
def row_for_position(D):
    return D[medoid(D)]


@exercise.mistake(
    "You always get the last row. Save a position only when its total beats the smallest so far, "
    "and save that total too."
)
def always_the_last(D):
    return len(D) - 1


@exercise.mistake(
    "You always get 0. Make one total for each row first, with axis=1, and then find the position "
    "of the smallest. In a loop, the smallest so far begins at np.inf."
)
def no_row_totals(D):
    return D.argmin()


@exercise.also_correct
def with_min(D):
    return min(range(len(D)), key=lambda i: sum(D[i]))


@exercise.also_correct
def by_mean_distance(D):
    return pd.DataFrame(D).mean().idxmin()


# %% [markdown]
r"""
K-medians keeps the two steps of K-means, and changes what each one measures:

1. **Assign** each row to the nearest centre by **Manhattan** distance, $\sum_j |x_j - c_j|$.
2. **Update** each centre to the **median** of its rows, column by column. A centre that gets no
   rows stays where it is.

Write `median_step(X, centres)`, which does both once. Each argument is a two-dimensional array with
one point per row, and may hold whole numbers. Return the new centres, in the same order. No row is
equally near to two centres. Use NumPy, and if you like SciPy's `cdist`, which calls this distance
`"cityblock"`.

With the rows 0, 1, 8, 9, 50 and the centres 0 and 10, the clusters are 0, 1 and 8, 9, 50. The new
centres are 0.5 and 9.
"""


# %%
def median_step(X, centres):
    """The centres after one assignment and one update of K-medians."""
    ### BEGIN SOLUTION
    nearest = np.abs(X[:, None] - centres).sum(axis=2).argmin(axis=1)
    members = [X[nearest == c] for c in range(len(centres))]
    return np.array([np.median(m, axis=0) if len(m) else centres[c] for c, m in enumerate(members)])
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    median_step,
    title="Take a K-medians step",
    points=(1, 2),
    from_scratch=True,
    allow=SCIPY_DISTANCES,
    checklist=(
        "Check in turn: the distance adds absolute differences; each row takes its nearest centre; "
        "the median is taken with axis=0; a centre without rows is kept; the result can hold "
        "fractions."
    ),
    hints=[
        "First build a table of distances, with a row for each point and a column for each centre.",
        "np.abs(X - centre).sum(axis=1) is one column of it, and argmin along its rows assigns.",
        "Start the result as a copy of the centres, in floats. Overwrite those that have rows.",
    ],
    why="Manhattan distance and the median belong together: column by column, the median has "
    "the least total absolute difference. A centre with no rows has no median, so it "
    "stays where it is.",
)
exercise.visible(
    case(column(0, 1, 8, 9, 50), column(0, 10)),
    case(
        np.array([[0, 0], [3, 4], [5, 0], [7, 1], [2, 3]]),
        np.array([[3, 3], [5, 0]]),
        note="the first row's nearest centre depends on the kind of distance",
    ),
    case(column(1.0, 2, 6), column(0.0, 100), note="a centre that gets no rows"),
    case(*np.split(np.random.default_rng(3).uniform(0, 9, (19, 3)).round(2), [16])),
)


@exercise.hidden
def _(rng):
    for k, width, unit in (3, 2, 1), (4, 4, 1), (4, 3, 0.5):
        X, centres = rng.integers(0, 60, (30, width)), rng.integers(10, 50, (k, width))
        centres[rng.integers(k)] += 500 * (unit != 1)
        two_nearest = np.sort(cdist(X, centres, "cityblock"))[:, :2]
        yield case(X[two_nearest[:, 0] < two_nearest[:, 1]] * unit, centres * unit)


def one_step(X, centres, metric="cityblock", middle=np.median, dtype=float):
    nearest, moved = cdist(X, centres, metric).argmin(axis=1), centres.astype(dtype)
    for c in np.unique(nearest):
        moved[c] = middle(X[nearest == c], axis=0)
    return moved


@exercise.mistake(
    "These are the centres that assigning by Euclidean distance gives. The median minimises "
    "Manhattan distance, and both steps must work on the same objective: add up absolute "
    "differences."
)
def euclidean(X, centres):
    return one_step(X, centres, metric="euclidean")


@exercise.mistake(
    "You moved each centre to the mean, so an outlier still drags it. Use the median."
)
def means(X, centres):
    return one_step(X, centres, middle=np.mean)


@exercise.mistake(
    "Your medians have lost their halves. A copy of an array of whole numbers can hold only whole "
    "numbers: make the result an array of floats."
)
def truncated(X, centres):
    return one_step(X, centres, dtype=centres.dtype)


@exercise.mistake("A centre with no rows became NaN, the median of nothing. Leave it where it was.")
def empty_cluster(X, centres):
    nearest = cdist(X, centres, "cityblock").argmin(axis=1)
    return np.array([np.median(X[nearest == c], axis=0) for c in range(len(centres))])


@exercise.mistake(
    "The centre without rows has vanished. Return one row for every centre, and leave that one "
    "where it was."
)
def empty_dropped(X, centres):
    return one_step(X, centres)[np.unique(cdist(X, centres, "cityblock").argmin(axis=1))]


@exercise.mistake(
    "These are the rows' labels. Go on to the update step, and return the new centres."
)
def labels_for_centres(X, centres):
    return cdist(X, centres, "cityblock").argmin(axis=1)


@exercise.mistake(
    "You took one median of all a cluster's numbers. Take one for each column: axis=0."
)
def no_axis(X, centres):
    return one_step(X, centres, middle=lambda rows, axis: np.median(rows))


@exercise.mistake(
    "Two things to mend. You took one median of all a cluster's numbers: take one for each column, "
    "with axis=0. And your medians have lost their halves: make the result an array of floats."
)
def no_axis_and_truncated(X, centres):
    return no_axis(X, centres).astype(centres.dtype)


@exercise.mistake(
    "You added up the differences and then took the absolute value, so they can cancel. Take "
    "absolute values first."
)
def added_before_abs(X, centres):
    return one_step(X, centres, metric=lambda row, centre: abs(np.sum(row - centre)))


@exercise.also_correct
def with_cdist(X, centres):
    return one_step(X, centres)


@exercise.also_correct
def with_groupby(X, centres):
    nearest = np.array([np.argmin([sum(abs(row - centre)) for centre in centres]) for row in X])
    return pd.DataFrame(X).groupby(nearest).median().combine_first(pd.DataFrame(centres * 1.0))


# %%
medians = strays[[0, 1]]  # a poor start: both in the left group
for _ in range(10):
    medians = labkit.tidy(median_step(strays.copy(), medians))

ax = labkit.plots.clusters(strays, centres=medians)
ax.set(xlabel="x", ylabel="y", aspect="equal")
plt.show()

# %% [markdown]
"""
After ten of your steps, a cross sits in the middle of each crowd. The strays belong to the
right-hand cluster, but a median only counts how many rows lie on each side, not how far away they
are. The clusters are still compact blobs, though: medians and medoids would not mend the moons.

## Overlap: belonging by degrees
"""

# %% tags=["spec"]
assert np.abs(np.sort(medians, axis=0) - [[0, 0], [6, 0]]).max() < 0.6

# %% [markdown]
r"""
A Gaussian mixture says that each value came from one of several bell curves. Component $k$ has a
weight $w_k$ (its share of the rows), a mean $\mu_k$, a standard deviation $\sigma_k$ and density

$$f_k(x) = \frac{1}{\sigma_k \sqrt{2\pi}} \exp\left(-\frac{(x - \mu_k)^2}{2\sigma_k^2}\right).$$

Its **responsibility** for a value $x$ is the probability that $x$ came from it:

$$r_k(x) = \frac{w_k f_k(x)}{\sum_j w_j f_j(x)}.$$

Write `responsibilities(x, weights, means, sds)`. All four are one-dimensional arrays: `x` holds the
values, and the others have one entry per component. Return an array with **one row per value and
one column per component**. You may use `scipy.stats.norm`.

Halfway between two components of equal spread the densities cancel, so with weights 0.75 and 0.25
that value's row is `[0.75, 0.25]`.
"""


# %%
def responsibilities(x, weights, means, sds):
    """For each value, the probability that it came from each component."""
    ### BEGIN SOLUTION
    claims = weights / sds * np.exp(-0.5 * ((x[:, None] - means) / sds) ** 2)
    return claims / claims.sum(axis=1, keepdims=True)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    responsibilities,
    title="Share out the responsibility",
    points=(1, 2),
    checklist=(
        "Check in turn: the exponent is -(x - mean)² / (2σ²), with brackets round the bottom; the "
        "density is divided by σ; it is multiplied by the weight; each row is divided by its own "
        "total."
    ),
    hints=[
        "First fill a table with weight times density, for every value and every component.",
        "x[:, None] is a column, so x[:, None] - means has the shape of the result.",
        "Each row must add up to 1. sum(axis=1, keepdims=True) gives the totals to divide by.",
    ],
    why="This is Bayes' rule: each component's weight times its density, divided by the total "
    "over the components. The factor 1/sd must stay, since it differs between components, "
    "while the constant √(2π) cancels.",
)
exercise.visible(
    case(np.array([1.0]), np.array([0.75, 0.25]), np.array([0.0, 2]), np.array([1.0, 1])),
    case(
        np.array([0.0, 1, 4]),
        np.array([0.6, 0.4]),
        np.array([0.0, 3]),
        np.array([0.5, 2]),
        note="one narrow component and one wide",
    ),
)


@exercise.hidden
def _(rng):
    for n, k in (6, 2), (4, 4), (5, 3):
        values, centres = rng.uniform(0, 6, n).round(2), rng.uniform(0, 6, k).round(2)
        yield case(values, rng.dirichlet([4] * k), centres, rng.uniform(0.7, 2.5, k).round(2))


def weighted_densities(x, weights, means, sds):
    return weights * stats.norm.pdf(x[:, None], means, sds)


@exercise.mistake(
    "You left out the weights, so a rare component claims as much as a common one. Multiply each "
    "density by its weight."
)
def no_weights(x, weights, means, sds):
    return responsibilities(x, 1, means, sds)


@exercise.mistake(
    "The weights are missing from your denominator. Multiply by them first, and then divide each "
    "row by its total."
)
def weights_on_top_only(x, weights, means, sds):
    return weights * responsibilities(x, 1, means, sds)


@exercise.mistake(
    "These are weights times densities. Divide each row by its total, to add up to 1."
)
def not_normalised(x, weights, means, sds):
    return weighted_densities(x, weights, means, sds)


@exercise.mistake(
    "Your columns add up to 1. Each value is shared out, so it is the rows that must."
)
def columns_add_to_one(x, weights, means, sds):
    claims = weighted_densities(x, weights, means, sds)
    return claims / claims.sum(axis=0)


@exercise.mistake(
    "You left out the 1/σ in front of the exponential. It differs between components, so it does "
    "not cancel: a wider bell is a lower one."
)
def no_height(x, weights, means, sds):
    return responsibilities(x, weights * sds, means, sds)


@exercise.mistake("You took sds for variances. They are standard deviations: σ, not σ squared.")
def sds_as_variances(x, weights, means, sds):
    return responsibilities(x, weights, means, np.sqrt(sds))


@exercise.mistake("Your whole table adds up to 1. Divide each row by its own total: axis=1.")
def table_adds_to_one(x, weights, means, sds):
    claims = weighted_densities(x, weights, means, sds)
    return claims / claims.sum()


@exercise.mistake("Your table is on its side. Give each value a row, and each component a column.")
def on_its_side(x, weights, means, sds):
    return responsibilities(x, weights, means, sds).T


@exercise.mistake(
    "Your exponent is multiplied by σ squared, where it should be divided. Put brackets round the "
    "whole of 2σ²."
)
def times_the_variance(x, weights, means, sds):
    return responsibilities(x, weights / sds**2, means, 1 / sds)


@exercise.mistake(
    "You used σ squared where σ belongs. SciPy's norm takes the standard deviation as it is."
)
def variances_as_sds(x, weights, means, sds):
    return responsibilities(x, weights, means, sds**2)


@exercise.also_correct
def with_scipy(x, weights, means, sds):
    claims = pd.DataFrame(weighted_densities(x, weights, means, sds))
    return claims.div(claims.sum(axis=1), axis=0)


@exercise.also_correct
def value_by_value(x, weights, means, sds):
    components = list(zip(weights, means, sds, strict=True))
    rows = [[w * np.exp(-((v - m) ** 2) / (2 * s * s)) / s for w, m, s in components] for v in x]
    return [[claim / sum(row) for claim in row] for row in rows]


# %%
minutes = labkit.load("faithful")[["waiting"]].to_numpy()
mixture = GaussianMixture(2, means_init=[[50], [80]], random_state=0).fit(minutes)
grid = np.linspace(40, 100, 121)
middles, spreads = mixture.means_.ravel(), np.sqrt(mixture.covariances_.ravel())
shares = labkit.tidy(responsibilities(grid.copy(), mixture.weights_, middles, spreads))

figure, (top, bottom) = plt.subplots(2, figsize=(6, 4), sharex=True, layout="constrained")
top.hist(minutes, bins=np.arange(40.5, 100, 3), color="grey")
top.set(ylabel="eruptions")
bottom.set_prop_cycle(color=labkit.plots.PALETTE[:2], linestyle=["-", "--"])
bottom.plot(grid, shares, label=["short wait", "long wait"])
bottom.set(xlabel="minutes between eruptions of Old Faithful", ylabel="responsibility")
legend = bottom.legend()

# %% [markdown]
"""
The geyser has short waits and long ones. Under each hump one component takes nearly all the
responsibility. In the valley, at about 66 minutes, the curves cross and the mixture says that it
cannot tell. K-means would give such a wait a label as firmly as any other.

## Any shape: follow the density

DBSCAN has no centres. It finds the rows that stand in a crowd, and lets clusters grow from one such
row to the next, wherever the crowd leads.
"""

# %% tags=["spec"]
assert abs(grid[np.abs(shares[:, 0] - 0.5).argmin()] - 66) <= 1

# %% [markdown]
"""
A row is a **core point** if at least `min_samples` rows, **counting itself**, lie within Euclidean
distance `eps` of it. A row at exactly `eps` counts.

Write `core_points(X, eps, min_samples)` for a two-dimensional array `X`. Return one True or False
per row. Use NumPy, and SciPy's `cdist` or `pdist` if you like.

With `eps=2`, the rows 0, 2, 3, 9 have 2, 3, 2 and 1 rows within reach. For `min_samples=3`, return
`[False, True, False, False]`.
"""


# %%
def core_points(X, eps, min_samples):
    """For each row, whether at least `min_samples` rows lie within `eps` of it."""
    ### BEGIN SOLUTION
    within_reach = np.linalg.norm(X[:, None] - X, axis=2) <= eps
    return within_reach.sum(axis=1) >= min_samples
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    core_points,
    title="Find the core points",
    points=(1, 2),
    from_scratch=True,
    allow=SCIPY_DISTANCES,
    checklist=(
        "Check in turn: the distances are Euclidean, between every two rows; you count those that "
        "are <= eps, the row itself among them; and test that count with >= min_samples."
    ),
    hints=[
        "For one row: take its distance to every row, and count those that are small enough.",
        "A row is at distance 0 from itself, so it counts without any help. Both comparisons "
        "include equality.",
    ],
    why="A row is at distance 0 from itself, so it counts among its own neighbours, as in "
    "scikit-learn. Both comparisons include their boundary.",
)
exercise.visible(
    case(column(0.0, 2, 3, 9), 2, 3, note="two rows exactly eps apart"),
    case(np.array([[0.0, 0], [3, 3], [0, 4], [1, 4], [7, 5], [8, 5], [20, 0]]), 4.5, 3),
    case(column(0.0, 0.25, 0.875, 1.5), 0.5, 2),
    case(np.random.default_rng(1).normal(0, 1, (20, 3)).round(2), 1.25, 4, note="three columns"),
)


@exercise.hidden
def _(rng):
    yield case(rng.integers(0, 9, (30, 2)).astype(float), 2, 5)
    yield case(rng.normal(0, 1, (30, 3)), 1.3, 4)


@exercise.mistake(
    "You ask for one row too many. Either you do not count the row itself, or you test with > "
    "where at least min_samples means >=."
)
def one_too_many(X, eps, min_samples):
    return core_points(X, eps, min_samples + 1)


@exercise.mistake("You left out rows at a distance of exactly eps. They count: use <=.")
def border_left_out(X, eps, min_samples):
    return (between_all(X) < eps).sum(axis=1) >= min_samples


@exercise.mistake(
    "These are the core points that you get by comparing squared distances with eps. Take the "
    "square root, or square eps."
)
def no_square_root(X, eps, min_samples):
    return core_points(X, np.sqrt(eps), min_samples)


@exercise.mistake("These are the positions of the core points. Return True or False for every row.")
def positions(X, eps, min_samples):
    return np.flatnonzero(core_points(X, eps, min_samples))


@exercise.mistake(
    "You ask for one row too few, as when the row itself is counted twice. It is already among the "
    "rows within eps of it."
)
def itself_twice(X, eps, min_samples):
    return core_points(X, eps, min_samples - 1)


@exercise.mistake(
    "These are the core points by Manhattan distance. Measure the Euclidean distance."
)
def manhattan(X, eps, min_samples):
    return (cdist(X, X, "cityblock") <= eps).sum(axis=1) >= min_samples


@exercise.mistake("These are the numbers of rows within reach. Compare each with min_samples.")
def counts_for_flags(X, eps, min_samples):
    return (between_all(X) <= eps).sum(axis=1)


@exercise.also_correct
def row_by_row(X, eps, min_samples):
    return [int(np.sum(((X - row) ** 2).sum(axis=1) <= eps**2) >= min_samples) for row in X]


@exercise.also_correct
def by_kth_neighbour(X, eps, min_samples):
    return np.sort(cdist(X, X))[:, min_samples - 1] <= eps


# %% [markdown]
"""
Now grow the clusters. Write `grow_clusters(X, core, eps)`, where `core` is an array of True and
False that says which rows of `X` are core points. Return one label per row:

- Core points within `eps` of each other share a cluster, and so do all those that a **chain** of
  such steps links. Give each cluster a number of its own, 0 or more.
- Any other row within `eps` of a core point is a **border point**. It joins that cluster, but no
  chain passes through it. You may assume that it is within reach of one cluster only.
- The rest are **noise**, with the label -1.

Say that `eps=1`, and that of the rows 0, 1, 2, 3, 4, 9 only 0, 1 and 2 are core. Then 3 is a border
point, and 4 is near no core point, so return `[0, 0, 0, 0, -1, -1]`. Use NumPy, and SciPy's `cdist`
or `pdist` if you like.
"""


# %%
def grow_clusters(X, core, eps):
    """DBSCAN's labels: a cluster's number for each row, or -1 for noise."""
    ### BEGIN SOLUTION
    near = np.linalg.norm(X[:, None] - X, axis=2) <= eps
    labels = np.full(len(X), -1)
    while (waiting := np.flatnonzero(core & (labels < 0))).size:
        number, reached = labels.max() + 1, near[waiting[0]]
        while reached.any():
            labels[reached] = number
            reached = near[reached & core].any(axis=0) & (labels < 0)
    return labels
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    grow_clusters,
    title="Grow the clusters",
    points=(2, 3),
    compare=Partition(noise=-1),
    from_scratch=True,
    allow=SCIPY_DISTANCES,
    checklist=(
        "Check in turn: every row begins at -1; only a core point without a label starts a "
        "cluster; every row within eps of a core point joins; only core points bring in further "
        "rows; each new cluster has a new number."
    ),
    hints=[
        "Label every row -1 to begin with. Each core point that is still -1 when you come to it "
        "starts a new cluster.",
        "Keep a to-do list, at first of that core point alone. Take a row off the list, and give "
        "the cluster's number to every row within eps of it that is still -1.",
        "Of the rows that you have just labelled, only the core points go on the to-do list. The "
        "cluster is complete when the list is empty.",
    ],
    why="A cluster starts from a core row that has no label, and spreads to everything within "
    "reach. Only core rows pass it on, so border rows join without extending it. Whatever "
    "is never reached stays -1.",
)


def on_threads(rng, count):
    """Wavering threads of rows, far apart, each ending in a border point and then a stray."""
    pieces = []
    for thread in range(count):
        along = np.cumsum([*rng.uniform(0.3, 0.45, rng.integers(8, 12)), 0.9, 0.9])
        pieces.append(np.column_stack([along, rng.normal(5 * thread, 0.03, len(along))]))
    scale = rng.choice([0.5, 2, 3])
    X = (rng.permutation(np.vstack([*pieces, [[-4, 2], [20, 1]]])) * scale).round(3)
    return case(X, core_points(X, scale, 4), float(scale))


exercise.visible(
    case(column(0.0, 1, 2, 3, 4, 9), np.arange(6) < 3, 1),
    case(
        column(0.0, 6, 2, 8, 4, 20, 22, 24),
        np.arange(8) < 7,
        2.5,
        note="two clusters, with one chain's rows out of order",
    ),
    on_threads(np.random.default_rng(1), 2),
)


@exercise.hidden
def _(rng):
    yield from (on_threads(rng, count) for count in (2, 3))
    steps = column(*rng.permutation([0.0, 1, 2, 3, 7, 8, 9, 15])) + rng.integers(50)
    yield case(steps, core_points(steps, 1, 3), 1)


@exercise.mistake(
    "Your clusters grow on through border points. A border point joins a cluster, but only a core "
    "point brings in its neighbours."
)
def through_border_points(X, core, eps):
    linked = grow_clusters(X, np.ones(len(X), dtype=bool), eps)
    return np.where(np.isin(linked, linked[core]), linked, -1)


@exercise.mistake("You left the border points as noise. A row within eps of a core point joins it.")
def borders_as_noise(X, core, eps):
    return np.where(core, grow_clusters(X, core, eps), -1)


@exercise.mistake(
    "Every row has the cluster of its nearest core point, however far. Beyond eps it is noise."
)
def no_noise(X, core, eps):
    return grow_clusters(X, core, eps)[core][cdist(X, X[core]).argmin(axis=1)]


@exercise.mistake(
    "Your clusters stop one step from the core point that starts them. Each core point that joins "
    "must bring in its own neighbours, until none is left."
)
def one_step_only(X, core, eps):
    labels = np.full(len(X), -1)
    for i in np.flatnonzero(core):
        if labels[i] < 0:
            labels[(between_all(X)[i] <= eps) & (labels < 0)] = labels.max() + 1
    return labels


@exercise.mistake(
    "A cluster reaches only the neighbours of the core point that starts it, and a later cluster "
    "can take those away. Go on from each core point that joins, until none is left."
)
def one_step_and_overwritten(X, core, eps):
    labels = np.full(len(X), -1)
    for i in np.flatnonzero(core):
        if labels[i] < 0:
            labels[between_all(X)[i] <= eps] = i
    return labels


@exercise.mistake(
    "A chain whose rows come out of order breaks into pieces, as it does in a single pass through "
    "the rows. Follow each cluster to its end before you start the next."
)
def one_pass(X, core, eps):
    labels = np.full(len(X), -1)
    for i in np.flatnonzero(core):
        labels[between_all(X)[i] <= eps] = labels[i] if labels[i] >= 0 else labels.max() + 1
    return labels


@exercise.mistake("Your noise has a label like a cluster's. Give it -1.")
def noise_as_zero(X, core, eps):
    return grow_clusters(X, core, eps) + 1


@exercise.mistake("A row at a distance of exactly eps is left out. It is within reach: use <=.")
def eps_left_out(X, core, eps):
    return grow_clusters(X, core, np.nextafter(eps, 0))


@exercise.mistake(
    "All your clusters have one label. Move on to a new number whenever you start a cluster."
)
def one_label(X, core, eps):
    return np.minimum(grow_clusters(X, core, eps), 0)


@exercise.mistake(
    "A chain is cut into pieces, as when every core point starts a cluster of its own. Start one "
    "only from a core point that has no label yet, and follow it to its end."
)
def every_core_point_starts(X, core, eps):
    labels = np.full(len(X), -1)
    for i in np.flatnonzero(core):
        labels[between_all(X)[i] <= eps] = i
    return labels


@exercise.also_correct
def with_a_to_do_list(X, core, eps):
    labels = [-1] * len(X)
    for start in reversed(range(len(X))):
        to_do = [start] if core[start] and labels[start] == -1 else []
        while to_do:
            for j in np.flatnonzero(cdist(X[[to_do.pop()]], X)[0] <= eps):
                to_do += [j] if core[j] and labels[j] == -1 else []
                labels[j] = start
    return labels


@exercise.also_correct
def by_spreading_the_largest_label(X, core, eps):
    reaches, labels = (between_all(X) <= eps) & core, np.arange(len(X))
    for _ in X:
        labels = np.where(reaches, labels, -1).max(axis=1)
    return labels


# %%
figure, axes = plt.subplots(1, 3, figsize=(10, 3.4), sharey=True, layout="constrained")
by_density = {}
for ax, eps in zip(axes, [0.08, 0.18, 0.45], strict=True):
    core = labkit.tidy(core_points(moons.copy(), eps, 5)).astype(bool)
    by_density[eps] = labkit.tidy(grow_clusters(moons.copy(), core, eps))
    labkit.plots.clusters(moons, by_density[eps], legend=False, ax=ax)
    ax.set(
        title=f"eps = {eps}, clusters: {len(set(by_density[eps]) - {-1})}", xlabel="x", ylabel="y"
    )

kept = by_density[0.18] != -1
by_kmeans = labkit.KMeans(2, random_state=0).fit_predict(moons[kept])
for method, labels in ("DBSCAN, eps = 0.18", by_density[0.18][kept]), ("K-means", by_kmeans):
    print(f"{method}: mean silhouette {labkit.silhouette(moons[kept], labels).mean():.2f}")

# %% [markdown]
"""
Your two functions make a whole DBSCAN. In the middle panel it traces both moons and leaves the
scattered rows, in grey, as noise. It was never told K, but the choice has only moved: too small an
`eps` shatters the moons, and too large a one joins them. The silhouettes printed above the figure
are both for the rows that the middle panel keeps.
"""

# %% [markdown]
"""
DBSCAN finds the two moons and K-means cuts through them, yet K-means has the higher mean
silhouette. Explain why. How else could you judge between the two without true labels? And on what
kind of data would no single `eps` work? Write four or five sentences.
"""

# %% tags=["spec"]
Written(
    "silhouette_of_moons",
    title="When the score prefers the wrong answer",
    rubric=[
        (
            1,
            "Explains that the silhouette rewards compact groups, and a moon's ends are far apart.",
        ),
        (1, "Offers a check that does not assume round groups: connectedness, a plot or the like."),
        (1, "Names clusters of very different density, or ones joined by a dense bridge."),
    ],
    model_answer="""
    The silhouette compares mean distances, so it shares K-means' taste for compact, round groups.
    A row at the tip of one moon is far from that moon's other end and close to much of the other
    moon, so the true grouping scores about 0.3, against about 0.5 for K-means' two blobs. I would
    look at a plot, and at connectedness, which asks only whether a row's nearest neighbours share
    its cluster: K-means loses there, because its border runs through dense stretches. No single
    eps works when one cluster is much sparser than the gap between two others, since a radius that
    holds the sparse one together also merges those two. HDBSCAN is made for that case.
    """,
    why="Every score builds in an idea of what a cluster is. One that shares a method's idea "
    "will favour that method, whether or not the idea fits the data.",
)
counts = [len(set(found) - {-1}) for found in by_density.values()]
assert counts[0] > 5 and counts[1:] == [2, 1]
rivals = by_density[0.18][kept], by_kmeans
assert [round(labkit.silhouette(moons[kept], c).mean(), 1) for c in rivals] == [0.3, 0.5]
assert np.greater(*(labkit.connectedness(moons[kept], c).mean() for c in rivals))

# %% [markdown]
"""
## Many columns: PCA first

Principal component analysis (PCA) turns the axes so that the first lies along the greatest spread,
the second along the greatest that is left, and so on. Keeping only the first few can strip out
noise before you cluster.
"""

# %% [markdown]
"""
Write `leading_scores(X, share)` for a two-dimensional array `X`. Centre its columns, without
scaling them. Keep the **fewest** principal components that together hold at least `share` of the
variance, where `share` is between 0 and 1. Return the **scores**: each row's coordinates on those
components, one column per component, the largest first.

Use scikit-learn's `PCA` or NumPy. A component may point either way, so a column's sign is free.

The rows (7, 5), (3, 5), (5, 6), (5, 4) have their mean at (5, 5). The first axis holds 0.8 of the
variance, so for `share=0.75` return one column: 2, -2, 0, 0.
"""


# %%
def leading_scores(X, share):
    """The rows of `X` on the fewest principal components that hold `share` of its variance."""
    ### BEGIN SOLUTION
    centred = X - X.mean(axis=0)
    _, spreads, directions = np.linalg.svd(centred, full_matrices=False)
    held = np.cumsum(spreads**2) / np.sum(spreads**2)
    return centred @ directions[: np.sum(held < share) + 1].T
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    leading_scores,
    title="Keep the leading components",
    points=(1, 2),
    compare=UpToSign(atol=1e-7),
    checklist=(
        "Check in turn: the columns are centred and not scaled; the components go from the largest "
        "variance down; you keep the fewest whose shares add up to `share`; and return the rows' "
        "coordinates on those."
    ),
    hints=[
        "Fit scikit-learn's PCA with all its components. It centres for you. Then look at "
        "explained_variance_ratio_, and at what transform returns.",
        "np.cumsum gives the share held by the first one, two, three... If the first total that is "
        "enough stands at position 1, how many components is that?",
    ],
    why="After centring, the singular vectors are the principal directions, and the squared "
    "singular values are in proportion to their variances. Count the components that "
    "still fall short of the share, and take one more.",
)


def tilted(rng, n, spreads, keep):
    """A turned and shifted cloud, and a share that takes `keep` components with room to spare."""
    turn = np.linalg.qr(rng.normal(size=(len(spreads),) * 2))[0]
    X = (rng.normal(0, spreads, (n, len(spreads))) @ turn + rng.uniform(5, 20, len(turn))).round(2)
    held = decomposition.PCA().fit(X).explained_variance_ratio_.cumsum()
    return case(X, round(0.3 * held[keep - 2] + 0.7 * held[keep - 1], 4))


exercise.visible(
    case(np.array([[7.0, 5], [3, 5], [5, 6], [5, 4]]), 0.75),
    tilted(np.random.default_rng(1), 8, [5, 3, 1, 0.5], 2),
    tilted(np.random.default_rng(2), 8, [6, 5, 3, 1, 0.5], 3),
)


@exercise.hidden
def _(rng):
    return [tilted(rng, 15, [6, 3, 1, 1], 2), tilted(rng, 20, [9, 6, 4, 2, 1, 1], 3)]


def scores_and_count(X, share):
    pca = decomposition.PCA().fit(X)
    return pca.transform(X), np.searchsorted(pca.explained_variance_ratio_.cumsum(), share) + 1


@exercise.mistake(
    "You kept one component too few, and so stop just short of the share. Keep the one that "
    "carries the total over it as well."
)
def one_too_few(X, share):
    return leading_scores(X, share)[:, :-1]


@exercise.mistake(
    "The directions are right, but you projected X itself. Project the centred rows, so that each "
    "column of scores has mean 0."
)
def not_centred(X, share):
    return X @ decomposition.PCA(share).fit(X).components_.T


@exercise.mistake("These are the components' directions. Return the scores: one row per row of X.")
def directions_for_scores(X, share):
    return decomposition.PCA(share).fit(X).components_


@exercise.mistake(
    "You keep too many components: as many as shares of the singular values, or of the standard "
    "deviations, call for. Take shares of the variances, and stop at the first total that is "
    "enough."
)
def spreads_not_squared(X, share):
    spreads = decomposition.PCA().fit(X).singular_values_
    enough = np.searchsorted(spreads.cumsum() / spreads.sum(), share) + 1
    return scores_and_count(X, share)[0][:, :enough]


@exercise.mistake("You kept every component. Keep only as many as it takes to reach the share.")
def all_components(X, share):
    return scores_and_count(X, share)[0]


@exercise.mistake("You scaled the columns first. That is often wise, but here only centre them.")
def scaled_first(X, share):
    return leading_scores(labkit.zscore(X), share)


@exercise.mistake(
    "You scaled the columns first, as StandardScaler does. Leave that out: here, only centre them."
)
def standard_scaler_first(X, share):
    return decomposition.PCA(share).fit_transform((X - X.mean(axis=0)) / X.std(axis=0))


@exercise.mistake("You always keep two components. Let share decide how many.")
def always_two(X, share):
    return scores_and_count(X, share)[0][:, :2]


@exercise.mistake(
    "These are the components with the least variance. np.linalg.eigh lists the smallest first: "
    "turn the order round."
)
def smallest_first(X, share):
    scores, enough = scores_and_count(X, share)
    return scores[:, ::-1][:, :enough]


@exercise.also_correct
def with_scikit_learn(X, share):
    return decomposition.PCA(n_components=share).fit_transform(X)


@exercise.also_correct
def with_eigenvectors(X, share):
    vectors = np.linalg.eigh(np.cov(X.T))[1][:, ::-1]
    return pd.DataFrame((X - X.mean(axis=0)) @ -vectors[:, : scores_and_count(X, share)[1]])


# %%
penguins = labkit.load("penguins")
measured = penguins.dropna(subset="body_mass_g")
bodies = labkit.zscore(measured.loc[:, "bill_length_mm":"body_mass_g"]).to_numpy()
bird_scores = labkit.tidy(leading_scores(bodies.copy(), 0.85))
lane_scores = labkit.tidy(leading_scores(lanes.copy(), 0.85))

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
labkit.plots.clusters(bird_scores, measured["species"], ax=left)
left.set(title="penguins: 4 columns to 2", xlabel="first component", ylabel="second component")
right.hist(
    [lane_scores[:100], lane_scores[100:]],
    color=labkit.plots.PALETTE[:2],
    label=["lower lane", "upper lane"],
)
right.set(title="lanes: 2 columns to 1", xlabel="first component", ylabel="rows")
legend = right.legend()

# %% [markdown]
"""
Both panels keep at least 85% of the variance, and are coloured by the true groups. On the left the
species are still there to be found: one stands apart, and two partly overlap. On the right the two
lanes lie on top of each other. The component that we dropped held only 4% of the variance, and all
of the gap. PCA looks for spread, and knows nothing of groups.

## Mixed columns: Gower's distance

A penguin has a weight in grams, an island and a sex, and some of these were not recorded. There is
no mean of two islands, so K-means is out. But there can still be a distance, and a distance is all
that K-medoids or a tree needs.
"""

# %% tags=["spec"]
assert bird_scores.shape[1] == 2 and lane_scores.shape == (200,)
assert round(1 - lane_scores.var() / lanes.var(axis=0).sum(), 2) == 0.04

# %% [markdown]
r"""
Gower gives each column $c$ a difference $d_c$ from 0 to 1, and takes their weighted mean:

$$d = \frac{\sum_c w_c \, d_c}{\sum_c w_c}.$$

- For a column of **numbers**, $d_c$ is the absolute difference divided by the column's range (its
  largest value minus its smallest, over the whole table).
- For a column of **categories**, $d_c$ is 0 if the two are the same, and otherwise 1.
- If **either value is missing**, the column is left out of both sums for that pair.

| | `mass` (weight 3) | `island` (weight 1) | distance from row 0 |
|---|---|---|---|
| 0 | 3000 | Dream | 0 |
| 1 | 5000 | Dream | (3 × 1 + 1 × 0) / 4 = 0.75 |
| 2 | 4000 | Biscoe | (3 × 0.5 + 1 × 1) / 4 = 0.625 |
| 3 | missing | Biscoe | (1 × 1) / 1 = 1 |

Write `gower_from(table, i, weights)` with pandas or NumPy. Each column of the DataFrame `table` is
numeric or has the dtype `category`, and `weights` is a dictionary from column name to weight.
Return the distance from the row at **position** `i` to every row, itself included. No numeric
column is constant, and every pair has some column to compare.
"""


# %%
def gower_from(table, i, weights):
    """Gower's distance from the row at position `i` to each row of `table`."""
    ### BEGIN SOLUTION
    total = counted = 0
    for name, values in table.items():
        if pd.api.types.is_numeric_dtype(values):
            difference = (values - values.iloc[i]).abs() / (values.max() - values.min())
        else:
            difference = values != values.iloc[i]
        known = values.notna() & pd.notna(values.iloc[i])
        total += weights[name] * difference.astype(float).where(known, 0)
        counted += weights[name] * known
    return total / counted
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    gower_from,
    title="Measure a mixed distance",
    points=(2, 3),
    from_scratch=True,
    checklist=(
        "Check in turn: a number's difference is absolute, and divided by its column's range; a "
        "category's is 0 or 1; a column adds to the top and to the bottom only where both values "
        "are known; both sums use the weights."
    ),
    hints=[
        "Loop over the columns. Keep two running totals with one entry per row: the top of the "
        "fraction and the bottom.",
        "pd.api.types.is_numeric_dtype tells the two kinds of column apart. A Series' max and min "
        "skip missing values.",
        "For each column, mark the rows where both their own value and row i's are known. Only "
        "those add to either total. Beware that NaN times 0 is still NaN.",
    ],
    why="Dividing by the range puts a number's difference between 0 and 1, like a category's. "
    "A column that is missing for either row is left out of both the total and the "
    "weights, so it counts as neither alike nor different.",
)
four_birds = pd.DataFrame(
    {"mass": [3000, 5000, 4000, np.nan], "island": pd.Categorical(["Dream"] * 2 + ["Biscoe"] * 2)}
)
assert list(gower_from(four_birds, 0, {"mass": 3, "island": 1})) == [0, 0.75, 0.625, 1]
TRAITS = ["island", "bill_length_mm", "body_mass_g", "sex"]
exercise.visible(
    case(four_birds, 0, {"mass": 3, "island": 1}),
    case(
        penguins.loc[[0, 8, 30, 160, 300], TRAITS].reset_index(drop=True),
        1,
        {"sex": 2, "island": 1, "bill_length_mm": 4, "body_mass_g": 1},
        note="row i itself has a missing value",
    ),
    case(
        penguins.loc[[20, 47, 200, 3], TRAITS].set_axis(list("abcd")),
        2,
        {"island": 0.5, "bill_length_mm": 1, "body_mass_g": 1, "sex": 2},
        note="the rows have names, and i is a position",
    ),
)


@exercise.hidden
def _(rng):
    for n in 8, 12:
        birds = penguins.dropna().sample(n, random_state=rng)[TRAITS].reset_index(drop=True)
        for name, row in zip(TRAITS[1:], rng.permutation(n), strict=False):
            birds.loc[row, name] = np.nan
        weights = {str(name): int(rng.integers(1, 6)) for name in rng.permutation(TRAITS)}
        yield case(birds, int(birds["sex"].isna().argmax() + (n == 8)) % n, weights)
    yield case(birds.iloc[::-1], 2, weights)  # a row's name is not its position


def differences(table, i, spread=lambda values: values.max() - values.min()):
    """One difference per row and column, NaN where either value is missing."""
    numbers, kinds = table.select_dtypes("number"), table.select_dtypes("category").astype(object)
    parts = [(numbers - numbers.iloc[i]).abs() / spread(numbers), kinds.ne(kinds.iloc[i]) * 1.0]
    return pd.concat(parts, axis=1).where(table.notna() & table.iloc[i].notna())


def weighted_mean(parts, weights):
    return (parts * pd.Series(weights)).sum(axis=1) / (parts.notna() @ pd.Series(weights))


@exercise.mistake(
    "A missing value counts as a perfect match, because its column's weight is still in your "
    "denominator. For that pair, leave the weight out too."
)
def missing_as_a_match(table, i, weights):
    return weighted_mean(differences(table, i).fillna(0), weights)


@exercise.mistake(
    "A missing category counts as a mismatch. (NaN differs from everything, even from itself.) "
    "Leave that column out for the pair, as for a missing number."
)
def missing_as_a_mismatch(table, i, weights):
    ones = dict.fromkeys(table.select_dtypes("category"), 1)
    return weighted_mean(differences(table, i).fillna(ones), weights)


@exercise.mistake(
    "You did not divide the numbers' differences by their column's range, so grams drown "
    "everything else."
)
def no_range(table, i, weights):
    return weighted_mean(differences(table, i, spread=lambda values: 1), weights)


@exercise.mistake(
    "You divided the numbers' differences by their column's largest value. Divide by its range: "
    "the largest minus the smallest."
)
def over_the_largest(table, i, weights):
    return weighted_mean(differences(table, i, spread=lambda values: values.max()), weights)


@exercise.mistake("You gave every column the same weight. Use the weights in both sums.")
def weights_ignored(table, i, weights):
    return differences(table, i).mean(axis=1)


@exercise.mistake(
    "You divided by the number of columns compared. Divide by the sum of their weights."
)
def over_the_count(table, i, weights):
    return (differences(table, i) * pd.Series(weights)).mean(axis=1)


@exercise.mistake(
    "The weights are missing from the top of your fraction. Multiply each difference by its "
    "column's weight."
)
def weights_below_only(table, i, weights):
    parts = differences(table, i)
    return parts.sum(axis=1) / (parts.notna() @ pd.Series(weights))


@exercise.mistake(
    "You skip a column when the other row's value is missing, but not when row i's is. Test both."
)
def own_gap_ignored(table, i, weights):
    gaps = table.notna() & table.iloc[i].isna()
    return weighted_mean(differences(table, i).mask(gaps, 1), weights)


@exercise.mistake(
    "Your categories score 1 when they are the same. This is a distance: the same is 0."
)
def likeness_for_difference(table, i, weights):
    parts, kinds = differences(table, i), table.select_dtypes("category").columns
    parts[kinds] = 1 - parts[kinds]
    return weighted_mean(parts, weights)


@exercise.mistake("Some of your differences are negative. Take absolute values.")
def signed_differences(table, i, weights):
    numbers = table.select_dtypes("number")
    parts = differences(table, i)
    parts[numbers.columns] *= np.sign(numbers - numbers.iloc[i])
    return weighted_mean(parts, weights)


@exercise.mistake(
    "A missing number makes your whole distance NaN, since even NaN times 0 is NaN. Put 0 in its "
    "place before you add, and leave its weight out."
)
def gap_spreads(table, i, weights):
    return gower_from(table, i, weights).mask(table.select_dtypes("number").isna().any(axis=1))


@exercise.also_correct
def whole_table_at_once(table, i, weights):
    return weighted_mean(differences(table, i), weights).to_numpy()


@exercise.also_correct
def pair_by_pair(table, i, weights):
    def difference(name, a, b):
        return a != b if isinstance(a, str) else abs(a - b) / np.ptp(table[name].dropna())

    rows, result = table.to_dict("records"), []
    for row in rows:
        names = [name for name in row if pd.notna(row[name]) and pd.notna(rows[i][name])]
        parts = [difference(name, row[name], rows[i][name]) for name in names]
        result.append(np.average(parts, weights=[weights[name] for name in names]))
    return result


# %%
birds = penguins[["island", "sex", "bill_length_mm", "flipper_length_mm", "body_mass_g"]]
equal = dict.fromkeys(birds.columns, 1)
for title, weights in ("equal weights", equal), ("island ignored", equal | {"island": 0}):
    some = birds if weights["island"] else birds.dropna(subset="body_mass_g")
    distance = labkit.tidy(gower_from(some.copy(), 0, weights.copy()), some.index)
    print(f"Nearest to penguin 0, {title}:")
    display(some.assign(distance=distance).nsmallest(5, "distance").round(3))

# %% [markdown]
"""
With equal weights, all the neighbours come from penguin 0's own island: a category differs by 0 or
by 1, while two numbers seldom differ by their whole range. Give the island no weight, and birds
from elsewhere move in. Notice also penguin 3, a perfect match only because nothing but its island
is known. Skipping missing values is no cure for a nearly empty row.

## Pick the method
"""

# %% tags=["spec"]
assert set(birds.loc[gower_from(birds, 0, equal).nsmallest(5).index, "island"]) == {"Torgersen"}
assert some.assign(distance=distance).nsmallest(5, "distance")["island"].nunique() > 1
assert gower_from(birds, 0, equal)[3] == 0 and birds.loc[3].count() == 1

# %% [markdown]
"""
Choose the method that suits each task best. Replace each `"?"` with an option's letter in quotation
marks.
"""

# %% tags=["spec"]
quiz = Quiz(
    "methods",
    title="Match the method to the data",
    points=(3, 2),
    hints=[
        "For each task, find the one thing that K-means cannot cope with or cannot deliver.",
        "Ask three questions. Can a mean be taken? Must every row get a cluster? Is a cluster a "
        "blob around a centre?",
    ],
    why="Winding shapes with strays call for density, and chances of belonging for a mixture. "
    "Medians shrug off a few wild values. Mixed columns need Gower's distance, and a "
    "medoid is a real respondent. Tilted ellipses can follow long, slanting groups.",
)
quiz.choice(
    "roads",
    "Accidents on a map lie thickly along winding roads, with a few scattered in between. You want "
    "the dangerous stretches, and do not know how many there are.",
    {"A": "K-medoids.", "B": "A Gaussian mixture.", "C": "DBSCAN."},
    right="C",
    wrong={
        "A": "It resists outliers, but it needs K, and its clusters are still compact blobs.",
        "B": "An ellipse can stretch, but it cannot bend with a road.",
    },
)
quiz.choice(
    "blood",
    "A blood test's results form two overlapping humps, one three times as wide as the other. For "
    "each patient, a doctor wants the chance of belonging to either.",
    {"A": "A Gaussian mixture.", "B": "K-medians.", "C": "DBSCAN."},
    right="A",
    wrong={
        "B": "It gives firm labels, and puts the border halfway whatever the humps' widths.",
        "C": "It gives firm labels, and needs a thinly filled gap between the clusters.",
    },
)
quiz.choice(
    "shops",
    "Shops fall into three compact groups by sales and floor area, but a few figures were typed "
    "with an extra zero. Every shop must be given one of three groups.",
    {"A": "K-means with more restarts.", "B": "K-medians.", "C": "DBSCAN."},
    right="B",
    wrong={
        "A": "Restarts find a lower WCSS, and it is the WCSS itself that the wild values rule.",
        "C": "It would leave the mistyped shops without a group, and cannot be told to find three.",
    },
)
quiz.choice(
    "survey",
    "A survey records age, income, region and occupation, with some answers missing. You want four "
    "groups, each shown by one real respondent.",
    {
        "A": "K-means, with regions and occupations numbered 1, 2, 3...",
        "B": "K-medians on z-scores of age and income.",
        "C": "K-medoids on Gower's distance.",
    },
    right="C",
    wrong={
        "A": "Numbering puts region 1 nearer to 2 than to 5, and a mean is no real respondent.",
        "B": "That drops two columns, and medians taken column by column need be nobody's answers.",
    },
    hidden=True,
)
quiz.choice(
    "stripes",
    "Two long, thin, straight groups lie side by side and slant across the plot. Their long "
    "direction holds 96% of the variance.",
    {
        "A": "K-means on the first principal component.",
        "B": "A Gaussian mixture in which each component has its own tilted ellipse.",
        "C": "K-medoids.",
    },
    right="B",
    wrong={
        "A": "That component runs along both groups. The gap is in the one that you would drop.",
        "C": "A medoid resists outliers, but the clusters around it are as round as ever.",
    },
    hidden=True,
)

# %% [markdown]
"""
A clinic has 2,000 patients. For each it holds 40 laboratory measurements, many of them strongly
correlated and a few with wild values, and also blood group and whether they smoke. About one entry
in twenty is missing. A colleague proposes: "Number the blood groups 1 to 4, put 0 for whatever is
missing, keep the components that hold 90% of the variance, and run K-means."

Name three things that could go wrong. Then propose a plan of your own, and say how you would check
its clusters. Write one short paragraph. There is more than one good plan.
"""

# %% tags=["spec"]
Written(
    "clinic_plan",
    title="Review a plan",
    rubric=[
        (2, "Explains three faults: false order, zeros, no scaling, outliers, or what PCA drops."),
        (1, "Proposes a distance or encoding, and a method, that suit mixed and missing values."),
        (1, "Deals with the weight of the many correlated columns, or with the wild values."),
        (1, "Gives a check that needs no true labels, such as stability or an outside outcome."),
    ],
    model_answer="""
    Numbering the blood groups invents an order and distances that do not exist. A 0 for a missing
    measurement is a wild value of its own, so patients may be grouped by which tests they missed.
    And nothing is scaled, so PCA will follow the columns with the largest units and the outliers,
    while the 10% that it drops may be just where the groups differ. I would use Gower's distance,
    which handles categories and skips what is missing. I would first take logarithms of the skewed
    measurements and check the wild values, since one of them can stretch a column's range, and I
    would lower the weights of columns that repeat one another. Then I would run K-medoids, whose
    centres are real patients. I would trust only clusters that come back under resampling and
    other sensible weights, and that differ in something not used, such as later diagnoses.
    """,
    why='Coding, filling in and scaling all decide what "similar" means before any clustering '
    "starts. So review a plan by asking what each step does to the distances.",
)

# %% [markdown]
"""
## Recap

- Medians and medoids resist outliers. They do not free the clusters' shape.
- A mixture gives each cluster its own size and spread, and says how sure it is of each row.
- DBSCAN follows any shape and leaves noise out, but trades the choice of K for that of `eps`.
- PCA keeps spread, which need not be where the groups are.
- Gower's distance takes mixed columns and missing values. Its weights are your judgement.

Before you hand in, choose **Kernel > Restart Kernel and Run All Cells**, look over the checks, and
save. Then try these methods on a table of your own.
"""
