# %% [markdown]
r"""
# K-means from scratch

K-means is about twenty lines of code. You will write them, one small function at a time, and then
set your version beside labkit's to see where the two agree and where they part.

**Time:** about 90 minutes. **Read first:** [chapter 3](../chapters/03-kmeans.ipynb), on K-means,
and [chapter 5](../chapters/05-comparing-and-interpreting.ipynb), for Exercise 8.

By the end you will be able to:

- turn the assign step, the update step and the WCSS into code;
- deal with what the formulas leave out: whole numbers, empty clusters, bad starts;
- measure how far two clusterings agree, whatever their clusters are called.

**How this lab works.** Replace `raise NotImplementedError()` with your code, run the cell, then run
the check below it. Work each small example on paper first. When the lab is graded, your functions
also meet data that you have not seen.

**From scratch** means NumPy, pandas or plain Python: handing the work to labkit, SciPy or
scikit-learn earns nothing. Loops earn full marks. Where an exercise builds on an earlier one, call
your own function if it has passed. If not, call the working stand-in that the exercise names, so
that one slip does not cost you twice.

## The NumPy you need

Every table in this lab is a NumPy array, with one row per observation and one column per variable.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit
import labkit.kmeans

marks = np.array([[1, 2], [3, 4], [5, 9]])
print("rows and columns:      ", marks.shape)
print("row 2:                 ", marks[2])
print("rows 0 and 2:          ", marks[[0, 2]].tolist())
print("rows picked by a test: ", marks[np.array(["a", "b", "b"]) == "b"].tolist())
print("largest of each column:", marks.max(axis=0))
print("largest of each row:   ", marks.max(axis=1))
print("largest of all:        ", marks.max())
print("10 and 20 added:       ", (marks + np.array([10, 20])).tolist())

# %% [markdown]
"""
Two things to keep. `axis` names the direction that *disappears*: `axis=0` squashes the rows and
leaves one number per column. And arithmetic between a table and a single row applies that row to
every row of the table, which NumPy calls **broadcasting**.

## The two steps
"""

# %% tags=["spec"]
from itertools import combinations

from scipy.spatial import distance

from autograder.authoring import Exercise, Quiz, Written, case
from labkit.checking.rules import DistinctRows, Partition, Rows

CDIST = "scipy.spatial.distance.cdist"
STEPS = [CDIST, "labkit.kmeans.assign", "labkit.kmeans.update"]


def cloud(rng, n, p):
    return rng.normal(0, 3, (n, p)).round(3)


def some_labels(rng, n, k):
    """Labels that use every cluster, in unequal shares."""
    return rng.permutation(np.append(np.arange(k), rng.integers(k, size=n - k)))


# %% [markdown]
r"""
K-means measures with the **squared** Euclidean distance. Between a row $x$ and a centroid $c$ it is

$$\lVert x - c \rVert^2 = (x_1 - c_1)^2 + \dots + (x_p - c_p)^2.$$

Write `squared_distances(X, centroids)`. `X` has $n$ rows and `centroids` has $K$, with the same
columns. Return an array of **$n$ rows and $K$ columns**, whose entry `[i, k]` is the squared
distance from row `i` to centroid `k`.

For example, the row $(1, 2)$ and the centroids $(0, 0)$ and $(4, 6)$ give $1^2 + 2^2$ and
$3^2 + 4^2$, so the result is `[[5, 25]]`.
"""


# %%
def squared_distances(X, centroids):
    """The squared distance from each row (down the side) to each centroid (along the top)."""
    ### BEGIN SOLUTION
    gaps = X[:, None, :] - centroids[None, :, :]
    return (gaps**2).sum(axis=2)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    squared_distances,
    title="Measure the distances",
    points=(1, 1),
    from_scratch=True,
    checklist=(
        "Check in turn: entry [i, k] uses row i and centroid k; each difference is squared before "
        "you add; the total starts from 0 for every entry; the result can hold fractions."
    ),
    hints=[
        "Start with one row and one centroid: subtract, square, add up. Then repeat that.",
        "Make a table with np.zeros((len(X), len(centroids))), and fill it in two loops.",
        "For one loop fewer: X minus one centroid holds the differences for all the rows. Square "
        "them and add along each row, and you have one column of the result.",
    ],
    why="The added axes pair every row with every centroid, which gives an array of rows by "
    "centroids by columns. Summing the squares over the last axis leaves one number for "
    "each pair.",
)
exercise.visible(
    case(np.array([[1, 2], [4, 2], [0, 1]]), np.array([[0, 0], [4, 6]])),
    case(
        np.array([[1, 0, 2], [3, 1, 1], [0, 4, 2], [2, 2, 5]]),
        np.array([[0.5, 1.0, 1.5], [2.0, 2.5, 3.0]]),
        note="rows of whole numbers, centroids with fractions",
    ),
)


@exercise.hidden
def _(rng):
    yield case(cloud(rng, 7, 4), cloud(rng, 3, 4))
    yield case(rng.integers(9, size=(5, 2)), cloud(rng, 4, 2))
    yield case(cloud(rng, 3, 1), cloud(rng, 1, 1))


@exercise.mistake("These are the distances themselves. K-means wants them squared: take no root.")
def rooted(X, centroids):
    return np.sqrt(squared_distances(X, centroids))


@exercise.mistake("Your table is on its side. It needs one row for each row of X.")
def transposed(X, centroids):
    return squared_distances(centroids, X)


@exercise.mistake(
    "You added the differences and then squared, so +3 and -3 cancel. Square each one first."
)
def summed_before_squaring(X, centroids):
    return (X[:, None] - centroids).sum(axis=2) ** 2


@exercise.mistake(
    "You added over the centroids, which leaves one number per variable. Add over the variables: "
    "check the axis."
)
def squared_distances_wrong_axis(X, centroids):
    return ((X[:, None] - centroids) ** 2).sum(axis=1)


@exercise.mistake(
    "The fractions are cut off. An array of whole numbers drops them from whatever you store in "
    "it: make the result an array of floats."
)
def squared_distances_truncated(X, centroids):
    return squared_distances(X, centroids).astype(X.dtype)


@exercise.mistake(
    "You use only the first two columns. A table may have any number: add over all of them."
)
def two_columns(X, centroids):
    return squared_distances(X[:, :2], centroids[:, :2])


@exercise.mistake("You add up the differences without squaring them. Square each one first.")
def squared_distances_unsquared(X, centroids):
    return (X[:, None] - centroids).sum(axis=2)


@exercise.mistake(
    "These are sums of absolute differences. Square each difference, and add the squares."
)
def squared_distances_absolute(X, centroids):
    return np.abs(X[:, None] - centroids).sum(axis=2)


@exercise.mistake(
    "Only the last column counts in your distances. Add each column's squared difference to a "
    "total, with +=."
)
def last_column_only(X, centroids):
    return squared_distances(X[:, -1:], centroids[:, -1:])


@exercise.mistake(
    "Only the first row of your table is filled in. See that your loop reaches every row, and that "
    "`return` comes after it."
)
def first_row_only(X, centroids):
    return squared_distances(X, centroids) * (np.arange(len(X)) == 0)[:, None]


@exercise.mistake("In Python, ^ is not a power. Square with ** 2.")
def caret(X, centroids):
    return ((X[:, None] - centroids) ^ 2).sum(axis=2)


@exercise.also_correct
def squared_distances_with_loops(X, centroids):
    return [[sum((a - b) ** 2 for a, b in zip(x, c, strict=True)) for c in centroids] for x in X]


@exercise.also_correct
def multiplied_out(X, centroids):
    return pd.DataFrame((X**2).sum(1)[:, None] - 2 * X @ centroids.T + (centroids**2).sum(1))


# %% [markdown]
"""
The **assign** step holds the centroids still and sends each row to the nearest one.

Write `assign(X, centroids)`. It returns an array with one whole number per row of `X`: the position
of its nearest centroid, counting from 0. No row in the checks is equally near to two. If
you collect the labels in a list, finish with `np.array`: `labels == 0` tests each entry of an
array, but not of a list.

With centroids $(0, 0)$ and $(4, 6)$, the rows $(1, 2)$, $(5, 5)$ and $(0, 1)$ get `[0, 1, 0]`.

*Stand-in for Exercise 1:* after `from scipy.spatial.distance import cdist`, you may call
`cdist(X, centroids, "sqeuclidean")`.
"""


# %%
def assign(X, centroids):
    """For each row of `X`, the position of its nearest centroid."""
    ### BEGIN SOLUTION
    costs = [((X - centroid) ** 2).sum(axis=1) for centroid in centroids]
    return np.column_stack(costs).argmin(axis=1)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    assign,
    title="Assign each row",
    points=(1, 1),
    from_scratch=True,
    allow=[CDIST],
    checklist=(
        "Check in turn: each row is measured against every centroid, over all the columns; the "
        "smallest distance so far starts at np.inf for each row; you store that centroid's "
        "position."
    ),
    hints=[
        "Look at the table from Exercise 1. What do you need to know about each of its rows?",
        "min gives the smallest value, and argmin gives its position. Both take an axis.",
    ],
    why="The nearest centroid is the same by squared distance as by distance, so no root is "
    "needed. `argmin` along each row gives that centroid's position, where `min` would "
    "give the distance.",
)
exercise.visible(
    case(np.array([[1, 2], [5, 5], [0, 1]]), np.array([[0, 0], [4, 6]])),
    case(
        np.array([[0, 0], [6, 1], [2, 4], [-4, 0]]),
        np.array([[3.0, 0.0], [2.0, 2.0], [-5.0, 1.0]]),
        note="the first row is a close call",
    ),
    case(
        np.array([[1, 0], [9, 4], [-9, 8], [-3, -6]]) * 100_000,
        np.array([[0, 0], [6, 0], [-4, 3]]) * 100_000,
        note="large numbers, as house prices are",
    ),
    case(*np.split(cloud(np.random.default_rng(5), 28, 3).round(1), [24]), note="three columns"),
)


@exercise.hidden
def _(rng):
    yield case(cloud(rng, 30, 4), cloud(rng, 5, 4))
    yield case(cloud(rng, 20, 2) * 1000, cloud(rng, 3, 2) * 1000)


@exercise.mistake(
    "You found the nearest row for each centroid. Find the nearest centroid for each row: check "
    "the axis."
)
def assign_wrong_axis(X, centroids):
    return squared_distances(X, centroids).argmin(axis=0)


@exercise.mistake("This is how far away the nearest centroid is. Return which one it is.")
def distance_for_position(X, centroids):
    return squared_distances(X, centroids).min(axis=1)


@exercise.mistake("Each row went to its furthest centroid. It belongs with the nearest.")
def furthest(X, centroids):
    return squared_distances(X, centroids).argmax(axis=1)


@exercise.mistake("Your labels count from 1. Count from 0, so that centroids[label] works.")
def from_one(X, centroids):
    return assign(X, centroids) + 1


@exercise.mistake(
    "These are the nearest centroids by Manhattan distance, which adds absolute differences. "
    "Square each difference, and add the squares."
)
def manhattan(X, centroids):
    return np.abs(X[:, None] - centroids).sum(axis=2).argmin(axis=1)


@exercise.mistake(
    "This is one position in the whole table of distances. Find one for each row: give argmin an "
    "axis."
)
def assign_no_axis(X, centroids):
    return squared_distances(X, centroids).argmin()


@exercise.mistake("These are the nearest centroids themselves. Return their positions.")
def centroids_for_positions(X, centroids):
    return centroids[assign(X, centroids)]


@exercise.mistake(
    "Every row goes to the last centroid. Save a position only when that centroid beats the "
    "smallest distance so far, save the distance too, and use the saved position."
)
def always_the_last(X, centroids):
    return np.full(len(X), len(centroids) - 1)


@exercise.mistake(
    "The smallest distance so far is carried over from one row to the next. Set it back to np.inf "
    "for each row."
)
def smallest_not_reset(X, centroids):
    labels, smallest, nearest = [], np.inf, 0
    for costs in squared_distances(X, centroids):
        if costs.min() < smallest:
            smallest, nearest = costs.min(), costs.argmin()
        labels.append(nearest)
    return labels


@exercise.mistake(
    "Only the first two centroids are ever chosen. There may be any number: go through them all."
)
def two_centroids(X, centroids):
    return assign(X, centroids[:2])


@exercise.also_correct
def assign_with_loops(X, centroids):
    return [min(range(len(centroids)), key=lambda k: np.linalg.norm(x - centroids[k])) for x in X]


@exercise.also_correct
def assign_with_the_stand_in(X, centroids):
    return pd.DataFrame(distance.cdist(X, centroids, "sqeuclidean")).idxmin(axis=1)


# %% [markdown]
"""
The **update** step holds the labels still and moves each centroid to the mean of its rows: the
point with the smallest total squared distance to them.

A centroid can lose all its rows, and then there is no mean to move it to. Programs deal with that
in several ways. Ours is the simplest: **a centroid without rows stays where it is.**

Write `update(X, labels, centroids)`. `labels` is an array as from `assign`. Return a *new* array in
the shape of `centroids`, whose row `k` is the new place of centroid `k`. Leave `centroids` itself
as it was.

If the rows $(0, 0)$, $(1, 3)$, $(8, 4)$ have labels `[0, 0, 2]`, centroid 0 moves to $(0.5, 1.5)$,
centroid 1 stays, and centroid 2 moves to $(8, 4)$.
"""


# %%
def update(X, labels, centroids):
    """New centroids: the mean of each cluster's rows, or the old centroid if it has none."""
    ### BEGIN SOLUTION
    moved = centroids.astype(float)
    for k in np.unique(labels):
        moved[k] = X[labels == k].mean(axis=0)
    return moved
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    update,
    title="Move the centroids",
    points=(2, 2),
    from_scratch=True,
    keeps_arguments=True,
    checklist=(
        "Check in turn: you loop over every centroid; pick its rows with labels == k; take their "
        "mean with axis=0 if there are any; and store it in a copy of the centroids that holds "
        "floats."
    ),
    hints=[
        "Take the clusters one at a time. The first cell of the lab shows how a test picks rows.",
        "A centroid has one mean per column. Before you take it, ask whether there are any rows.",
        "Begin with a copy of the old centroids that can hold fractions, as astype(float) makes, "
        "and overwrite only the clusters that have rows.",
    ],
    why="The mean is the point with the least total squared distance to a cluster's rows. "
    "`astype(float)` makes a copy that can hold fractions, and a cluster with no rows is "
    "never visited, so it keeps its centroid.",
)
exercise.visible(
    case(
        np.array([[0, 0], [1, 3], [8, 4]]),
        np.array([0, 0, 1]),
        np.array([[1, 1], [7, 7]]),
        note="whole numbers, whose means are not whole",
    ),
    case(
        np.array([[8.0, 4.0], [0.0, 0.0], [1.0, 3.0], [2.0, 3.0]]),
        np.array([2, 0, 0, 0]),
        np.array([[1.0, 1.0], [20.0, 30.0], [7.0, 7.0]]),
        note="cluster 1 has no rows",
    ),
    case(
        np.array([[0.0, 1.0], [2.0, 5.0], [4.0, 0.0], [3.0, 3.0]]),
        np.array([0, 1, 0, 1]),
        np.array([[2.0, 0.0], [2.0, 4.0], [40.0, 50.0]]),
        note="the last cluster has no rows",
    ),
    case(
        np.array([[0.0, 0.0], [5.0, 1.0], [6.0, 4.0]]),
        np.array([0, 1, 1]),
        np.array([[1.0, 2.0], [4.0, 4.0]]),
        note="cluster 0 has one row, which is all zeros",
    ),
    case(
        np.array([[1.0, 2, 0], [4, 4, 1], [9, 0, 3], [2, 7, 7], [0, 1, 5], [8, 1, 1], [5, 3, 2]]),
        np.array([3, 1, 0, 2, 3, 0, 1]),
        np.array([[7.0, 2, 2], [4, 5, 0], [1, 6, 6], [0, 0, 0]]),
        note="four clusters, and three columns",
    ),
)


@exercise.hidden
def _(rng):
    yield case(
        rng.integers(20, size=(11, 3)), some_labels(rng, 11, 3), rng.integers(9, size=(3, 3))
    )
    yield case(cloud(rng, 12, 2), some_labels(rng, 12, 3), cloud(rng, 4, 2))
    yield case(cloud(rng, 9, 4), some_labels(rng, 9, 2) + 1, cloud(rng, 3, 4))
    labels = some_labels(rng, 7, 3)
    yield case(cloud(rng, 7, 2) * labels[:, None], labels, cloud(rng, 3, 2))


@exercise.mistake(
    "You took one mean of all a cluster's numbers, across its columns too. A centroid has one "
    "mean per column: give mean an axis."
)
def update_no_axis(X, labels, centroids):
    return update(X.mean(axis=1, keepdims=True), labels, centroids)


@exercise.mistake(
    "The means lost their fractions. A copy of an array of whole numbers holds whole numbers only, "
    "so 0.5 is stored as 0. Make it an array of floats."
)
def update_truncated(X, labels, centroids):
    return update(X, labels, centroids).astype(centroids.dtype)


@exercise.mistake(
    "A cluster without rows got NaN, the mean of nothing, which spoils every later distance. "
    "Leave that centroid where it was. The test for such a cluster is (labels == k).sum() == 0."
)
def empty_is_nan(X, labels, centroids):
    return np.array([X[labels == k].mean(axis=0) for k in range(len(centroids))])


@exercise.mistake(
    "The cluster without rows has vanished, and those after it have changed their numbers. Return "
    "one row for every old centroid."
)
def empty_is_dropped(X, labels, centroids):
    return pd.DataFrame(X).groupby(labels).mean().to_numpy()


@exercise.mistake("The centroid without rows jumped to zero. Leave it where it was.")
def empty_is_zero(X, labels, centroids):
    return update(X, labels, np.zeros(centroids.shape))


@exercise.mistake("These are the sums of each cluster's rows. Divide each by its number of rows.")
def sums_for_means(X, labels, centroids):
    sizes = np.bincount(labels, minlength=len(centroids))
    return update(X, labels, centroids) * np.maximum(sizes, 1)[:, None]


@exercise.mistake(
    "You divided each cluster's sum by the number of all the rows. Divide by the number in that "
    "cluster."
)
def over_all_rows(X, labels, centroids):
    sizes = np.bincount(labels, minlength=len(centroids))[:, None]
    return update(X, labels, centroids) * np.where(sizes, sizes / len(X), 1)


@exercise.mistake(
    "Only centroids 0 and 1 ever move. There may be any number: loop over all of them."
)
def two_clusters(X, labels, centroids):
    return update(X[labels < 2], labels[labels < 2], centroids)


@exercise.mistake(
    "When an earlier cluster has no rows, the last centroid does not move. Make your loop reach "
    "every centroid, also those after an empty one: len(centroids) says how many there are."
)
def counted_from_labels(X, labels, centroids):
    reached = labels < len(set(labels))
    return update(X[reached], labels[reached], centroids)


@exercise.mistake(
    "A cluster whose rows are all zeros is taken for empty, as it is by rows.any() or by a sum. "
    "Ask how many rows there are."
)
def zeros_taken_for_empty(X, labels, centroids):
    seen = np.isin(labels, labels[X.any(axis=1)])
    return update(X[seen], labels[seen], centroids)


@exercise.also_correct
def update_with_pandas(X, labels, centroids):
    return pd.DataFrame(X).groupby(labels).mean().combine_first(pd.DataFrame(centroids))


@exercise.also_correct
def update_with_loops(X, labels, centroids):
    groups = [[X[i] for i in range(len(X)) if labels[i] == k] for k in range(len(centroids))]
    return [sum(rows) / len(rows) if rows else centroids[k] for k, rows in enumerate(groups)]


# %% [markdown]
r"""
Both steps work to lower one number, the **within-cluster sum of squares**:

$$\text{WCSS} = \sum_{\text{clusters}} \; \sum_{\text{rows } x \text{ in it}}
\lVert x - \text{the cluster's mean} \rVert^2.$$

Write `wcss(X, labels)`, which returns that number. `labels` is an array that uses every whole
number from 0 to $K - 1$. Score the clusters as they are given, even if they are poor ones.

If $(0, 0)$ and $(2, 4)$ form one cluster and $(9, 9)$ another, the means are $(1, 2)$ and $(9, 9)$,
and the WCSS is $5 + 5 + 0 = 10$.

*Stand-ins:* `cdist` as before, and `labkit.kmeans.update(X, labels)`, which returns the means.
"""


# %%
def wcss(X, labels):
    """The total squared distance from the rows to the means of their clusters."""
    ### BEGIN SOLUTION
    clusters = [X[labels == k] for k in np.unique(labels)]
    return sum(((rows - rows.mean(axis=0)) ** 2).sum() for rows in clusters)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    wcss,
    title="Score a clustering",
    points=(1, 2),
    from_scratch=True,
    allow=STEPS,
    checklist=(
        "Check in turn: each cluster's mean is taken with axis=0; you subtract it from that "
        "cluster's rows only; square every entry; and add everything to one total."
    ),
    hints=[
        "Score one cluster first. The WCSS is the total of those scores.",
        "Subtract a cluster's column means from its rows, square every entry, and add them all.",
    ],
    why="Each row is measured to the mean of its own cluster. The result is a total of "
    "squares: there is no root and no averaging.",
)
exercise.visible(
    case(np.array([[0, 0], [2, 4], [9, 9]]), np.array([0, 0, 1])),
    case(
        np.array([[1, 0, 2], [7, 8, 8], [2, 2, 1], [9, 7, 6], [0, 3, 1], [4, 9, 0], [5, 7, 0]]),
        np.array([1, 0, 1, 0, 1, 2, 2]),
        note="three clusters, not all of one size",
    ),
    case(
        np.array([[0, 0], [8, 2], [9, 1], [11, 2]]),
        np.array([0, 0, 1, 1]),
        note="a poor clustering: row 1 is nearer to the other cluster's mean",
    ),
)


@exercise.hidden
def _(rng):
    yield case(cloud(rng, 14, 3), some_labels(rng, 14, 4))
    yield case(rng.integers(20, size=(9, 2)), some_labels(rng, 9, 2))
    yield case(cloud(rng, 5, 4), np.zeros(5, int))


def means_of(X, labels):
    return update(X, labels, np.zeros((labels.max() + 1, X.shape[1])))


def residuals(X, labels):
    return X - means_of(X, labels)[labels]


def cluster_scores(X, labels):
    return np.bincount(labels, (residuals(X, labels) ** 2).sum(axis=1))


@exercise.mistake("You divided by the number of rows. The WCSS is a sum, not a mean.")
def mean_over_rows(X, labels):
    return wcss(X, labels) / len(X)


@exercise.mistake(
    "You averaged within each cluster, as a variance does, so a small cluster counts as much as a "
    "large one. Add up every row's squared distance."
)
def mean_in_each_cluster(X, labels):
    return sum(X[labels == k].var(axis=0).sum() for k in np.unique(labels))


@exercise.mistake("You added up distances. Add up squared distances: take no square root.")
def not_squared(X, labels):
    return np.linalg.norm(residuals(X, labels), axis=1).sum()


@exercise.mistake(
    "You add up each row's differences before you square, so +3 and -3 cancel. Square each one "
    "first."
)
def wcss_summed_before_squaring(X, labels):
    return (residuals(X, labels).sum(axis=1) ** 2).sum()


@exercise.mistake("These are the clusters' own scores. Add them up to one number.")
def not_added_up(X, labels):
    return cluster_scores(X, labels)


@exercise.mistake(
    "You have one total for each column, as Python's own sum gives for a table. Add up all the "
    "entries, with .sum()."
)
def one_per_column(X, labels):
    return (residuals(X, labels) ** 2).sum(axis=0)


@exercise.mistake(
    "You measured from one mean of all a cluster's numbers. Its mean is a point, with one value "
    "per column: give mean an axis."
)
def wcss_no_axis(X, labels):
    return sum(((X[labels == k] - X[labels == k].mean()) ** 2).sum() for k in np.unique(labels))


@exercise.mistake(
    "You measured from the mean of the whole table, so the labels make no difference. Measure "
    "from the mean of each row's own cluster."
)
def overall_mean(X, labels):
    return wcss(X, 0 * labels)


@exercise.mistake(
    "The last cluster is left out. See that your loop reaches the largest label: "
    "range(labels.max()), for one, stops before it."
)
def last_cluster_left_out(X, labels):
    return cluster_scores(X, labels)[:-1].sum()


@exercise.mistake(
    "This is the score of the last cluster alone. Add each cluster's score to the total, with +=."
)
def last_cluster_only(X, labels):
    return cluster_scores(X, labels)[-1]


@exercise.mistake(
    "This is the score of the first cluster alone. Add up every cluster's, and return after the "
    "loop."
)
def first_cluster_only(X, labels):
    return cluster_scores(X, labels)[0]


@exercise.mistake(
    "Each cluster is counted once for every row in it. Loop over the different labels, which "
    "np.unique gives."
)
def once_per_row(X, labels):
    return cluster_scores(X, labels)[labels].sum()


@exercise.mistake(
    "You measure each row to the nearest mean, which need not be that of its own cluster. Use the "
    "row's label."
)
def nearest_mean(X, labels):
    return squared_distances(X, means_of(X, labels)).min(axis=1).sum()


@exercise.mistake(
    "You add each row's squared distance to every mean. Only the mean of its own cluster counts."
)
def every_mean(X, labels):
    return squared_distances(X, means_of(X, labels)).sum()


@exercise.also_correct
def wcss_with_pandas(X, labels):
    table = pd.DataFrame(X)
    return (table - table.groupby(labels).transform("mean")).pow(2).sum().sum()


@exercise.also_correct
def wcss_with_the_stand_in(X, labels):
    means = labkit.kmeans.update(X, labels)
    return sum(np.linalg.norm(X[i] - means[labels[i]]) ** 2 for i in range(len(X)))


# %% [markdown]
"""
Watch your steps at work on 272 eruptions of the Old Faithful geyser, from a poor start. (Cells like
this one are not graded. They stop with an error until the functions that they use are written.)
`labkit.tidy` brings what you return to one form, whether it is a list, an array or a table.
"""

# %%
geyser = labkit.zscore(labkit.load("faithful"))
eruptions = geyser.to_numpy()

# %%
places = np.array([[-1.5, 1.5], [1.5, -1.5]])
figure, axes = plt.subplots(1, 4, figsize=(11, 3), sharey=True, layout="constrained")
for round_number, ax in enumerate(axes, 1):
    sides = labkit.tidy(assign(eruptions.copy(), places.copy()))
    places = labkit.tidy(update(eruptions.copy(), sides.copy(), places.copy()))
    score = labkit.tidy(wcss(eruptions.copy(), sides.copy()))
    labkit.plots.clusters(geyser, sides, centres=places, legend=False, ax=ax)
    ax.set_title(f"Round {round_number}: WCSS {score:.1f}")

# %% tags=["spec"]
falling = [float(ax.get_title().split()[-1]) for ax in axes]
assert len(eruptions) == 272 and (np.diff(falling) < 0).all()

# %% [markdown]
"""
Each panel shows the z-scores after one round, with crosses for the centroids. The first border runs
through both clouds. Then the centroids draw apart, the border swings into the gap, and the WCSS
falls in every round. If yours ever rises, one of your functions is wrong.

## The whole algorithm
"""

# %% [markdown]
"""
Repeating the two steps until nothing changes is **Lloyd's algorithm**. Here it is on the numbers 0,
2, 3, 9 and 12 (a table of one column), starting from centroids at 0 and 2:

| Round | Clusters after assign | Centroids after update |
|---|---|---|
| 1 | {0} and {2, 3, 9, 12} | 0 and 6.5 |
| 2 | {0, 2, 3} and {9, 12} | 1.67 and 10.5 |
| 3 | the same | the same, so stop |

Write `lloyd(X, start)`. `start` is an array of $K$ centroids. Return the **final centroids**, as an
array of the same shape. Give your loop a limit of 100 rounds, so that a slip cannot make it run for
ever. No cluster becomes empty in the checks.

To ask whether two arrays are the same, use `np.array_equal(a, b)`. Writing `a == b` gives one
answer for each entry, which `if` cannot use.

*Stand-ins:* `labkit.kmeans.assign(X, centroids)` and `labkit.kmeans.update(X, labels)`. Unlike your
`update`, the second takes no centroids, and leaves out a cluster without rows.
"""


# %%
def lloyd(X, start):
    """The centroids at which assigning and updating, from `start`, come to rest."""
    ### BEGIN SOLUTION
    centroids = start.astype(float)
    for _ in range(100):
        before = centroids.copy()
        labels = ((X[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)
        for k in np.unique(labels):
            centroids[k] = X[labels == k].mean(axis=0)
        if np.array_equal(centroids, before):
            break
    return centroids
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    lloyd,
    title="Repeat until nothing changes",
    points=(2, 3),
    compare=Rows(),
    from_scratch=True,
    allow=STEPS,
    checklist=(
        "Check in turn: each round assigns to the latest centroids; updates a copy that holds "
        "floats; and stops only when all the centroids are unchanged, or after 100 rounds."
    ),
    hints=[
        "Each round is one assign and one update. To see that nothing changed, you must still "
        "have the centroids from before the round.",
        "old = centroids makes a second name for the same array, not a copy. If your update "
        "changes that array, old changes with it.",
        "Use a for loop, and leave it with break once np.array_equal finds the old and the new "
        "centroids the same.",
    ],
    why="Once the centroids stop moving, the next assignment would be the same, so nothing "
    "can change again. The copy matters: without it, `before` and `centroids` are one "
    "array, and always equal.",
)


def rounds(X, start):
    """The centroids after each round, or none if a tie or an empty cluster leaves any doubt."""
    seen = [start]
    while len(seen) < 2 or not np.array_equal(seen[-1], seen[-2]):
        costs = squared_distances(X, seen[-1])
        labels = costs.argmin(axis=1)
        if len(set(labels)) < len(start) or np.diff(np.sort(costs)[:, :2]).min() < 1e-6:
            return []
        seen.append(update(X, labels, seen[-1]))
    return seen[1:]


def slow_run(rng):
    """Whole numbers on which the centroids creep along for more than ten rounds."""
    while True:
        X = np.cumsum(rng.integers(50, 100, size=(30, 1)), axis=0)
        if len(rounds(X, X[:4])) > 11:
            return X, X[:4]


def plain_run(rng):
    while True:
        X = cloud(rng, 20, 3)
        if len(rounds(X, X[:3])) > 3:
            return X, X[:3]


line = np.array([[0], [2], [3], [9], [12]])
assert np.allclose(np.hstack(rounds(line, line[:2])).T, [[0, 6.5], [5 / 3, 10.5], [5 / 3, 10.5]])
exercise.visible(
    case(line, line[:2]),
    case(*plain_run(np.random.default_rng(1)), note="three columns and three clusters"),
    case(*slow_run(np.random.default_rng(1)), note="a run that takes many rounds"),
)


@exercise.hidden
def _(rng):
    return [case(*plain_run(rng)), case(*slow_run(rng))]


@exercise.mistake(
    "You get no further than round 1. Does each round assign to the latest centroids, and not to "
    "start? And are the old and the new centroids one array under two names, and so always equal? "
    "Keep a copy, and compare before you overwrite it."
)
def aliased(X, start):
    return rounds(X, start)[0]


@exercise.mistake(
    "You stop in the first round in which any one number is unchanged, while others still move. "
    "Stop when all of them are unchanged."
)
def any_unchanged(X, start):
    seen = [start, *rounds(X, start)]
    return next(new for old, new in zip(seen, seen[1:], strict=False) if (old == new).any())


@exercise.mistake("You stop after ten rounds, but some runs need more. Allow 100.")
def ten_rounds(X, start):
    return rounds(X, start)[:10][-1]


@exercise.mistake("These are the centroids after two rounds. Go on until a round changes nothing.")
def two_rounds(X, start):
    return rounds(X, start)[1]


@exercise.mistake(
    "The centroids lose their fractions, because you store them in an array of whole numbers like "
    "start. Turn it into floats first."
)
def lloyd_truncated(X, start):
    for _ in range(30):
        start = update(X, assign(X, start), start).astype(start.dtype)
    return start


@exercise.mistake("These are the final labels. Return the final centroids.")
def labels_for_centroids(X, start):
    return assign(X, lloyd(X, start))


@exercise.mistake(
    "You return the start as it was. See that each round hands its new centroids on to the next, "
    "and that those are what you return. And the labels must be an array: with a list, labels == k "
    "picks no rows."
)
def never_moved(X, start):
    return start


@exercise.mistake(
    "You stop once any number is unchanged, and return the centroids from before that round. Stop "
    "only when np.array_equal finds them all unchanged."
)
def any_unchanged_before(X, start):
    moved = update(X, assign(X, start), start)
    return start if (moved == start).any() else any_unchanged_before(X, moved)


@exercise.also_correct
def lloyd_with_the_stand_ins(X, start):
    old, labels = None, labkit.kmeans.assign(X, start)
    while not np.array_equal(old, labels):
        centroids = labkit.kmeans.update(X, labels)
        old, labels = labels, labkit.kmeans.assign(X, centroids)
    return centroids


@exercise.also_correct
def with_own_steps_in_another_order(X, start):
    moved = update(X, assign(X, start), start)
    return moved[::-1] if np.allclose(moved, start) else with_own_steps_in_another_order(X, moved)


# %% [markdown]
"""
Where should a run start? The simplest choice is $K$ rows of the data, drawn at random. They must be
$K$ **different points**: of two centroids in one place, one gets no rows. Real tables often hold
the same row twice, so different row numbers are not enough.

Write `random_starts(X, k, n_starts)`. It returns a list of `n_starts` starts, each drawn afresh. A
start is an array of `k` rows of `X`, no two of them equal. Every row must have a chance.

From the rows $(0, 0)$, $(0, 0)$, $(5, 1)$ and $(2, 7)$, with `k = 2`, one possible start is
`[[2, 7], [0, 0]]`, but `[[0, 0], [0, 0]]` is not.

For random numbers, make a generator with `rng = np.random.default_rng()`, and read the help that
`rng.choice?` shows. The check looks at the rules above, so your draws need not match its own.
"""


# %%
def random_starts(X, k, n_starts):
    """A list of `n_starts` arrays, each of `k` different rows of `X` drawn at random."""
    ### BEGIN SOLUTION
    rng = np.random.default_rng(0)
    distinct = np.unique(X, axis=0)
    return [rng.choice(distinct, k, replace=False) for _ in range(n_starts)]
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    random_starts,
    title="Draw the starts",
    points=(1, 2),
    compare=DistinctRows(),
    from_scratch=True,
    checklist=(
        "Check in turn: you drop repeated rows once; draw `k` of those that are left, without "
        "replacement; do that afresh `n_starts` times; and return the rows themselves."
    ),
    hints=[
        "Two things can put one point into a start twice: the way you draw, and the table itself.",
        "np.unique can drop repeated rows, if you give it an axis.",
        "Make the generator once, before the loop. rng.choice draws with replacement unless you "
        "tell it otherwise.",
    ],
    why="Two equal centroids would leave one of them without rows, so repeated rows are "
    "removed before drawing without replacement. One generator serves all the starts, so "
    "that they differ.",
)
exercise.visible(
    case(np.array([[0, 0], [5, 1], [2, 7], [6, 4]]), 2, 50),
    case(
        np.array([[0, 0], [0, 0], [5, 1], [0, 0], [2, 7], [5, 1], [3, 3]]),
        3,
        50,
        note="a table with repeated rows",
    ),
)


@exercise.hidden
def _(rng):
    yield case(cloud(rng, 6, 3), 4, 30)
    yield case(cloud(rng, 5, 2)[rng.permutation(10) % 5], 3, 40)


@exercise.mistake(
    "Some starts hold one row twice, even from a table without repeats. Draw all k rows at once, "
    "without replacement."
)
def with_replacement(X, k, n_starts):
    return X[np.random.randint(len(X), size=(n_starts, k))]


@exercise.mistake(
    "When the table has repeated rows, some of your starts hold two that are equal. Drop the "
    "repeats before you draw, and take your rows from what is left, not from X."
)
def repeated_rows(X, k, n_starts):
    return [np.random.permutation(X)[:k] for _ in range(n_starts)]


@exercise.mistake(
    "All your starts are the same, so restarting gains nothing. Draw inside the loop, and set any "
    "seed once, before it. If you shuffle one array again and again, copy each start: a slice "
    "changes with its array."
)
def one_start_repeated(X, k, n_starts):
    return random_starts(X, k, 1) * n_starts


@exercise.mistake(
    "Your starts hold single numbers where they should hold rows. Return the rows, not their row "
    "numbers. If you call np.unique, give it an axis, or it flattens the table."
)
def row_numbers(X, k, n_starts):
    return [np.random.choice(len(X), k, replace=False) for _ in range(n_starts)]


@exercise.mistake(
    "Some rows can never be drawn. Draw from all of them, and remember that the upper end of a "
    "range is already left out."
)
def last_row_left_out(X, k, n_starts):
    return random_starts(np.unique(X, axis=0)[:-1], k, n_starts)


@exercise.also_correct
def random_starts_with_pandas(X, k, n_starts):
    distinct = pd.DataFrame(X).drop_duplicates()
    return [distinct.sample(k).to_numpy() for _ in range(n_starts)]


@exercise.also_correct
def by_drawing_again(X, k, n_starts):
    starts = [set() for _ in range(n_starts)]
    for start in starts:
        while len(start) < k:
            start.add(tuple(X[np.random.randint(len(X))]))
    return np.array([sorted(start) for start in starts])


# %% [markdown]
"""
Does the start matter? Here are 25 of your runs with $K = 4$ on the 50 American states, described by
the z-scores of three arrest rates and of the share of people living in towns.
"""

# %%
states = labkit.zscore(labkit.load("usarrests")).to_numpy()

# %%
scores = []
for start in labkit.tidy(random_starts(states.copy(), 4, 25)):
    end = labkit.tidy(lloyd(states.copy(), start))
    scores.append(labkit.wcss(states, labkit.tidy(assign(states.copy(), end))))
figure, ax = plt.subplots(figsize=(6.5, 3), layout="constrained")
ax.plot(range(1, 26), sorted(scores), "o", color=labkit.plots.PALETTE[0])
ax.set(xlabel="Run, from best to worst", ylabel="Final WCSS")
print(f"best {min(scores):.1f}, worst {max(scores):.1f}")

# %% [markdown]
"""
Each dot is a run that went on until nothing changed. Look at how many runs reach the lowest level,
and at how far above it the others came to rest. Your dots depend on your draws.
"""

# %% [markdown]
"""
A friend runs K-means once and says: "It converged, so these are the best four clusters." Reply in
three or four sentences, with numbers from your figure. What does convergence promise, what does it
not, and what can be done about that?
"""

# %% tags=["spec"]
Written(
    "converged",
    title="Is converged the same as best?",
    rubric=[
        (1, "Says that convergence means only that neither step can lower the WCSS any further."),
        (1, "Quotes different final WCSS values from the runs, and puts them down to the start."),
        (1, "Advises many starts, keeping the lowest WCSS, and says that even this is no proof."),
    ],
    model_answer="""
    Convergence promises only that every row is with its nearest centroid and every centroid is at
    its cluster's mean, so that neither step can improve things: a local minimum. All 25 of my runs
    converged, yet their WCSS ranged from 56.4 to above 70, depending on the start alone. My friend
    should run from 20 to 50 starts and keep the lowest WCSS. That makes a poor result unlikely,
    although it does not prove that no better clustering exists.
    """,
    why="Each step only goes downhill from where it is. Stopping shows that these steps can "
    "do no more, and says nothing of what another start would reach.",
)
assert round(labkit.KMeans(4, random_state=0).fit(states).inertia_, 1) == 56.4
assert min(scores) > 56.4 and max(scores) > min(scores) + 5 and len(states) == 50

# %% [markdown]
"""
Write `best_of(X, starts)`. `starts` is a list of starts. Run Lloyd's algorithm from each, and
return the **labels** of the run that ends with the lowest WCSS. Use these starts and no others.

If three runs end with a WCSS of 25, 1 and 25, return the labels from the second. What the clusters
are called does not matter.

*Stand-ins:* those above, `labkit.wcss(X, labels)`, and, for the labels from one run,
`labkit.KMeans(len(start), init=start, algorithm="lloyd").fit(X).labels_`.
"""


# %%
def best_of(X, starts):
    """The labels from whichever of the `starts` leads to the lowest WCSS."""
    ### BEGIN SOLUTION
    best_labels, lowest = None, np.inf
    for start in starts:
        centroids, before = start.astype(float), None
        while not np.array_equal(centroids, before):
            before = centroids.copy()
            labels = ((X[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)
            for k in np.unique(labels):
                centroids[k] = X[labels == k].mean(axis=0)
        score = ((X - centroids[labels]) ** 2).sum()
        if score < lowest:
            best_labels, lowest = labels, score
    return best_labels
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    best_of,
    title="Keep the best run",
    points=(2, 2),
    compare=Partition(),
    from_scratch=True,
    allow=[*STEPS, "labkit.wcss", "labkit.KMeans"],
    checklist=(
        "Check in turn: each start is run to its end; its labels come from the final centroids; "
        "you save the labels and the WCSS together when the WCSS is the lowest so far."
    ),
    hints=[
        "For each start you need the final centroids, the labels that they give, and their WCSS.",
        "Carry two things through the loop: the lowest WCSS so far, and its labels. Begin with "
        "np.inf, and replace both whenever a run does better.",
    ],
    why="Runs end in different local minima, and the WCSS says which is best. The labels are "
    "stored together with the lowest score so far, so the best run is returned and not "
    "the last.",
)


def runs(X, starts):
    return [assign(X, lloyd(X, start)) for start in starts]


def contest(rng):
    """Five starts that end differently. The winner is in the middle, and did not look best."""
    while True:
        X = cloud(rng, 16, 2)
        starts = [rng.choice(X, 4, replace=False) for _ in range(5)]
        if not all(rounds(X, start) for start in starts):
            continue
        final = np.array([wcss(X, labels) for labels in runs(X, starts)])
        ranked = np.argsort(final)
        starts = [starts[i] for i in ranked[[2, 4, 0, 1, 3]]]
        at_first = [squared_distances(X, start).min(axis=1).sum() for start in starts]
        if np.diff(final[ranked]).min() > 0.1 and np.argmin(at_first) != 2:
            return X, starts


corners = np.array([[0, 0], [0, 1], [5, 0], [5, 1]])
three_starts = [corners[[0, 1]], corners[[0, 2]], corners[[2, 3]]]
assert [wcss(corners, labels) for labels in runs(corners, three_starts)] == [25, 1, 25]
exercise.visible(
    case(corners, three_starts),
    case(corners, three_starts[:1] * 2, note="the best of these starts is not the best possible"),
    case(*contest(np.random.default_rng(1))),
)


@exercise.hidden
def _(rng):
    X, starts = contest(rng)
    return [case(X, starts), case(X, starts[:2]), case(X, starts[1:3])]


@exercise.mistake(
    "These are the labels of the last run, not the best. Save the labels only when a run beats the "
    "lowest WCSS so far, save that WCSS too, and return the saved labels."
)
def last_kept(X, starts):
    return runs(X, starts[-1:])[0]


@exercise.mistake(
    "These are the labels of the first run. See that `return` comes after the loop, that each run "
    "uses its own start, and that the lowest WCSS so far begins at np.inf: no run can beat 0."
)
def first_kept(X, starts):
    return runs(X, starts[:1])[0]


@exercise.mistake("These are the labels of the run with the highest WCSS. Lower is better.")
def highest_kept(X, starts):
    return max(runs(X, starts), key=lambda labels: wcss(X, labels))


@exercise.mistake(
    "These are the labels that a start gives as it is. A start that looks poor can end best: run "
    "Lloyd's algorithm from each, and take the labels from its final centroids."
)
def never_run(X, starts):
    return min((assign(X, start) for start in starts), key=lambda labels: wcss(X, labels))


@exercise.mistake("These are the centroids of the best run. Return its labels.")
def centroids_for_labels(X, starts):
    return min((lloyd(X, start) for start in starts), key=lambda end: wcss(X, assign(X, end)))


@exercise.mistake("This is the lowest WCSS itself. Return the labels of the run that reached it.")
def score_for_labels(X, starts):
    return wcss(X, best_of(X, starts))


@exercise.mistake(
    "This is the position of the best start. Return the labels that its run ends with."
)
def position_for_labels(X, starts):
    return np.argmin([wcss(X, labels) for labels in runs(X, starts)])


@exercise.mistake(
    "Your clusters are better than Lloyd's algorithm can reach from these starts. Use each start "
    "as given. If you use labkit.KMeans, pass init=start and algorithm='lloyd', or it searches "
    "further."
)
def past_lloyd(X, starts):
    models = [labkit.KMeans(len(start), init=start).fit(X) for start in starts]
    return min(models, key=lambda model: model.inertia_).labels_


@exercise.also_correct
def best_of_with_the_stand_ins(X, starts):
    models = [labkit.KMeans(len(start), init=start, algorithm="lloyd") for start in starts]
    return min((model.fit(X).labels_ for model in models), key=lambda found: labkit.wcss(X, found))


@exercise.also_correct
def renamed(X, starts):
    found = runs(X, starts[::-1])
    return ["abcd"[k] for k in found[np.argmin([wcss(X, labels) for labels in found])]]


# %% [markdown]
"""
## Do two clusterings agree?
"""

# %% [markdown]
r"""
Cluster 0 of one run may be cluster 3 of the next, so labels cannot be compared one by one. Pairs of
rows can: whatever the clusters are called, two rows are either together or apart.

$$\text{Jaccard} = \frac{\text{pairs together in both clusterings}}
{\text{pairs together in at least one}}$$

A pair is two *different* rows. Take `a = [0, 0, 0, 1]` and `b = [1, 1, 0, 0]`:

| Rows | 0, 1 | 0, 2 | 0, 3 | 1, 2 | 1, 3 | 2, 3 |
|---|---|---|---|---|---|---|
| Together in `a` | yes | yes | | yes | | |
| Together in `b` | yes | | | | | yes |

One pair is together in both, and four in at least one, so the index is 0.25.

Write `jaccard(a, b)` for two arrays of labels, which may be numbers or text. You may assume that
some pair is together. Do not round the result.
"""


# %%
def jaccard(a, b):
    """Of the pairs of rows that either clustering puts together, the share that both do."""
    ### BEGIN SOLUTION
    i, j = np.triu_indices(len(a), 1)
    in_a, in_b = a[i] == a[j], b[i] == b[j]
    return (in_a & in_b).sum() / (in_a | in_b).sum()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    jaccard,
    title="Count the pairs",
    points=(2, 2),
    from_scratch=True,
    allow=["scipy.special.comb"],
    checklist=(
        "Check in turn: each pair i < j comes up once; it is together in `a` if a[i] == a[j], and "
        "likewise in `b`; the top counts pairs with both, and the bottom pairs with either or "
        "both."
    ),
    hints=[
        "Never compare a label in a with a label in b. Compare two labels within a, and the same "
        "two places within b.",
        "Loop over i, and over j from i + 1 on, so that each pair comes up once. Keep two counts.",
    ],
    why="Asking whether two rows share a cluster does not depend on what the clusters are "
    "called. The upper triangle lists each pair once, and never pairs a row with itself.",
)
exercise.visible(
    case(np.array([0, 0, 0, 1]), np.array([1, 1, 0, 0])),
    case(np.array([0, 0, 1, 1, 2]), np.array([2, 2, 0, 0, 1]), note="the same clusters, renamed"),
    case(np.array([0, 1, 2, 0, 1, 2, 0]), np.array(list("xyyxyxx")), note="text labels"),
    case(np.array([0, 1, 0, 1, 1, 1]), np.array([0, 0, 0, 1, 1, 1])),
)


@exercise.hidden
def _(rng):
    yield case(some_labels(rng, 30, 3), some_labels(rng, 30, 5))
    yield case(np.array(list("pqrs"))[some_labels(rng, 17, 4)], some_labels(rng, 17, 2))


def together(a, b, nearest=1):
    i, j = np.triu_indices(len(a), nearest)
    return a[i] == a[j], b[i] == b[j]


@exercise.mistake(
    "You compared the sets of label values. That tells only whether the same names are in use. "
    "Count pairs of rows."
)
def sets_of_labels(a, b):
    return len(set(a) & set(b)) / len(set(a) | set(b))


@exercise.mistake(
    "You counted the rows whose two labels are equal, but cluster names are arbitrary. Ask of each "
    "pair of rows whether it is together in a, and whether it is together in b."
)
def equal_labels(a, b):
    return np.mean([x == y for x, y in zip(a, b, strict=True)])


@exercise.mistake(
    "You paired each row with itself. A row is always with itself, which inflates the index: "
    "leave out i == j, the diagonal of a table of pairs."
)
def self_pairs(a, b):
    in_a, in_b = a[:, None] == a, b[:, None] == b
    return (in_a & in_b).sum() / (in_a | in_b).sum()


@exercise.mistake(
    "Each row is paired with itself once, as when the inner loop begins at i. Begin it one row "
    "later."
)
def inner_loop_from_i(a, b):
    in_a, in_b = together(a, b, nearest=0)
    return (in_a & in_b).sum() / (in_a | in_b).sum()


@exercise.mistake(
    "You also counted pairs that are apart in both, which gives the Rand index. Jaccard leaves "
    "them out, above and below the line."
)
def rand_index(a, b):
    return np.equal(*together(a, b)).mean()


@exercise.mistake(
    "Below the line you count the pairs that are together in just one clustering. At least one "
    "includes those in both: count them there too. (An elif would skip them.)"
)
def in_just_one(a, b):
    in_a, in_b = together(a, b)
    return int((in_a & in_b).sum()) / int((in_a ^ in_b).sum())


@exercise.mistake(
    "Below the line you add the pairs of a to the pairs of b, so those in both count twice. Count "
    "each pair once."
)
def shared_pairs_twice(a, b):
    in_a, in_b = together(a, b)
    return (in_a & in_b).sum() / (in_a.sum() + in_b.sum())


@exercise.mistake(
    "Above the line you count the pairs on which a and b agree, even by keeping them apart. Count "
    "only those that are together in both."
)
def apart_in_both(a, b):
    in_a, in_b = together(a, b)
    return (in_a == in_b).sum() / (in_a | in_b).sum()


@exercise.mistake(
    "You divided by all the pairs there are. Below the line, count only those that are together in "
    "at least one clustering."
)
def over_all_pairs(a, b):
    return np.logical_and(*together(a, b)).mean()


@exercise.mistake(
    "You compare each row with the next one only. Every row pairs with every later one: use two "
    "loops."
)
def neighbours_only(a, b):
    in_a, in_b = a[1:] == a[:-1], b[1:] == b[:-1]
    return (in_a & in_b).sum() / (in_a | in_b).sum()


@exercise.mistake(
    "Below the line you count the pairs that are together in a. Count those that are together only "
    "in b as well."
)
def pairs_of_a_only(a, b):
    in_a, in_b = together(a, b)
    return (in_a & in_b).sum() / in_a.sum()


@exercise.also_correct
def with_sets_of_pairs(a, b):
    pairs = list(combinations(range(len(a)), 2))
    in_a, in_b = ({(i, j) for i, j in pairs if labels[i] == labels[j]} for labels in (a, b))
    return len(in_a & in_b) / len(in_a | in_b)


@exercise.also_correct
def from_a_cross_table(a, b):
    table = pd.crosstab(a, b).to_numpy()
    both, in_a, in_b = ((n * (n - 1)).sum() for n in (table, table.sum(1), table.sum(0)))
    return both / (in_a + in_b - both)


# %% [markdown]
"""
Work these out on paper, and then test yourself with your functions if you like. Replace each `"?"`
with a number, or with an option's letter in quotation marks.
"""

# %% tags=["spec"]
quiz = Quiz(
    "reasoning",
    title="Reason about the algorithm",
    points=(2, 2),
    hints=[
        "Draw the points. For each clustering, mark the means and add the squared distances.",
        "When a row changes cluster, both means move. For the last part, see what your jaccard "
        "gives for two long arrays of random labels.",
    ],
    why="The rectangle is split along its long sides, so each corner is 3 from its centroid: "
    "4 × 9 = 36. A falling WCSS can never return to an earlier clustering. {0} and {4, 7} "
    "cost 2 × 1.5² = 4.5. Chance for four equal clusters is about 1/7, which is 0.14.",
)
quiz.number(
    "rectangle",
    "The rows are (0, 0), (0, 2), (6, 0) and (6, 2). Lloyd's algorithm starts with centroids at "
    "the first two. What is the WCSS when it stops?",
    right=36,
    wrong={
        4: "That is the best clustering, but can the steps get there? Follow them from this start.",
        72: "That is measured from the starting centroids. Update them first.",
        18: "That is the total for one cluster. Add the other's.",
        12: "That is the sum of the distances. Square each one.",
        9: "That is the mean over the rows. The WCSS is their sum.",
    },
)
quiz.choice(
    "stops",
    "With no limit on the rounds, and no ties, why must Lloyd's algorithm still stop?",
    {
        "A": "The WCSS falls until it reaches 0.",
        "B": "Each row can change cluster only once.",
        "C": "Every change lowers the WCSS, and there are only so many clusterings.",
        "D": "The centroids move half as far in each round.",
    },
    right="C",
    wrong={
        "A": "A WCSS of 0 needs every row to sit on its centroid. Your runs stopped far above it.",
        "B": "A row can change many times, as the borders sweep past it.",
        "D": "Nothing sets how far they move: a late round can move them more than an early one.",
    },
)
quiz.number(
    "one_move",
    "On the numbers 0, 4 and 7, Lloyd's algorithm can stop at the clusters {0, 4} and {7}, since 4 "
    "is nearer to its own centroid. Move 4 to the other cluster anyway. What is the WCSS then?",
    right=4.5,
    wrong={
        8: "That is the WCSS before the move.",
        13: "That is measured from centroids at 2 and 7. Both means change when the row moves.",
        9: "That is measured from a second centroid at 7. It moves to the mean of 4 and 7.",
    },
    hidden=True,
)
quiz.choice(
    "chance",
    "Two clusterings of 1,000 rows each have four clusters of equal size, and their Jaccard index "
    "is 0.14. What does that show?",
    {
        "A": "They agree about as much as unrelated clusterings would.",
        "B": "They are weakly related, since unrelated clusterings score 0.",
        "C": "They give 14% of the rows the same label.",
    },
    right="A",
    wrong={
        "B": "Some pairs are together in both by luck. With K equal clusters, chance gives about "
        "1 / (2K - 1).",
        "C": "The index counts pairs of rows, and never compares one label with another.",
    },
    hidden=True,
)
box, trio = np.array([[0, 0], [0, 2], [6, 0], [6, 2]]), np.array([[0], [4], [7]])
assert wcss(box, best_of(box, [box[:2]])) == 36 and wcss(trio, np.array([0, 1, 1])) == 4.5
assert list(best_of(trio, [trio[1:]])) == [0, 0, 1]
assert round(labkit.jaccard_chance(np.arange(1000) % 4, np.arange(1000) // 250), 2) == 0.14

# %% [markdown]
"""
## Your code against labkit

First the parts that leave nothing to chance: from one start, both must give the same numbers.
"""

# %%
first_four = states[:4]
our_end = labkit.tidy(lloyd(states.copy(), first_four.copy()))
our_labels = labkit.tidy(assign(states.copy(), our_end))
model = labkit.KMeans(4, init=first_four, algorithm="lloyd").fit(states)
halves = np.arange(50) // 25
pd.DataFrame(
    {
        "yours": [
            labkit.tidy(wcss(states.copy(), our_labels.copy())),
            labkit.tidy(jaccard(our_labels.copy(), halves.copy())),
        ],
        "labkit": [model.inertia_, labkit.jaccard(model.labels_, halves)],
    },
    index=["WCSS from the first four states", "Jaccard with the two halves of the alphabet"],
)

# %% [markdown]
"""
The two columns should match in every digit shown. Now a contest: your best of 25 starts against
`labkit.KMeans` with its usual settings, which also makes 25 starts.
"""

# %%
results = {}
for n_clusters in 2, 4, 8, 10:
    drawn = list(labkit.tidy(random_starts(states.copy(), n_clusters, 25)))
    our_best = labkit.tidy(best_of(states.copy(), drawn))
    rival = labkit.KMeans(n_clusters, random_state=0).fit(states)
    results[f"K = {n_clusters}"] = {
        "your WCSS": labkit.wcss(states, our_best),
        "labkit's WCSS": rival.inertia_,
        "Jaccard": labkit.tidy(jaccard(our_best, rival.labels_)),
    }
pd.DataFrame(results).T.round(2)

# %% [markdown]
"""
Read down the table: a Jaccard index of 1 means that you both found the very same clusters.
"""

# %% [markdown]
"""
For which $K$ does labkit reach a lower WCSS than your code? Does that mean that your code is wrong?
Name two things that labkit does differently (see [chapter 3](../chapters/03-kmeans.ipynb)), and say
why each helps. Four or five sentences are enough.
"""

# %% tags=["spec"]
Written(
    "against_labkit",
    title="Why does labkit do better?",
    rubric=[
        (1, "Reads the table, and argues from the shared start that the code is not at fault."),
        (1, "Names k-means++, and says that it spreads the starting centroids out."),
        (
            1,
            "Names single-point moves, or relocating a centroid, as a way past Lloyd's stop.",
        ),
    ],
    model_answer="""
    With my draws we tie for K = 2 and K = 4, and labkit is lower for K = 8 and K = 10, where there
    are many more local minima. My code is not wrong: from the same start, and with Lloyd's steps
    alone, we gave the same WCSS. But labkit starts with k-means++, which favours rows far from the
    centroids already chosen, so it seldom wastes two on one group. And when Lloyd's steps stop, it
    tries moving single rows, allowing for the shift of both means, which can lower the WCSS even
    though every row was with its nearest centroid.
    """,
    why="Both programs lower the same WCSS, so any difference comes from how they search. "
    "Running both from one start, with the same steps, tells a bug from a weaker search.",
)
leads = [row["your WCSS"] - row["labkit's WCSS"] for row in results.values()]
assert np.isclose(leads[0], 0) and min(leads) > -1e-6 and max(leads[2:]) > 0.1
assert np.isclose(wcss(states, our_labels), model.inertia_)

# %% [markdown]
"""
## Recap

- K-means takes turns: the best labels for the centroids, then the best centroids for the labels.
- The formulas are the easy part. Whole-number arrays, empty clusters, repeated rows and two names
  for one array all give wrong results without an error message.
- Compare clusterings by pairs of rows, never by the labels' values.
- To test an algorithm that uses chance, fix the start and compare it with a version you trust.

Before you hand in, choose **Kernel > Restart Kernel and Run All Cells**, look over the checks, and
save. Then go on to [chapter 6](../chapters/06-hierarchical.ipynb), where clusters are built by
merging.
"""
