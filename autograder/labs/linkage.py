# %% [markdown]
r"""
# Hierarchical clustering from scratch

Start with every row alone, and merge the two closest clusters until one is left. That is the whole
algorithm. Everything interesting hides in the word *closest*, and you will write four meanings of
it, grow a tree with each, cut the trees, and make one of them grow downwards.

**Time:** about 90 minutes. **Read first:** [chapter 6](../chapters/06-hierarchical.ipynb), on
hierarchical clustering.

By the end you will be able to:

- compute single, complete, average and centroid linkage;
- write the merge loop, and read and cut the matrix in which libraries store a tree;
- explain an inversion, by building one.

**How this lab works.** Replace `raise NotImplementedError()` with your code, run the cell, then run
the check below it. Work each small example on paper first. When the lab is graded, your functions
also meet data that you have not seen.

**From scratch** means NumPy, pandas or plain Python: except in Exercise 8, handing the work to
labkit, SciPy or scikit-learn earns nothing. Loops earn full marks, and no exercise needs an earlier
one to be right. Every table is a NumPy array with one row per observation, so `X[[0, 2]]` holds
rows 0 and 2, `X.max(axis=0)` has one number per column, and `X.max(axis=1)` has one per row.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit

left = np.array([[0, 0], [0, 8]])
right = np.array([[6, 0], [6, 8]])

# %% tags=["figure"]
# Two clusters of two points, with the four lines that run between them.
figure, ax = plt.subplots(figsize=(4.2, 3.4), layout="constrained")
for one in left:
    for other in right:
        ax.plot(*np.transpose([one, other]), color="0.7", zorder=0)
labkit.plots.clusters(
    pd.DataFrame([*left, *right], columns=["x", "y"]), ["left", "left", "right", "right"], ax=ax
)
ax.set(xlim=(-3, 9), aspect="equal")
plt.show()

# %% [markdown]
"""
Two clusters of two rows each. Four lines run from one cluster to the other: two of length 6, and
two of length 10. So how far apart are the *clusters*? A rule that answers this is a **linkage**.

## Four meanings of closest
"""

# %% tags=["spec"]
from itertools import combinations

from scipy.cluster import hierarchy
from scipy.spatial import distance

from autograder.authoring import Exercise, Quiz, Written, case
from labkit.checking.rules import Inversion, Partition, Tree

CDIST = "scipy.spatial.distance.cdist"
BY_PAIRS = {"single": np.min, "complete": np.max, "average": np.mean}


def cloud(rng, n, p):
    """Rows in general position, so that no two merges tie."""
    return rng.normal(0, 3, (n, p)).round(4)


# %% [markdown]
r"""
First measure the lines. The Euclidean distance between rows $a$ and $b$ is

$$d(a, b) = \sqrt{(a_1 - b_1)^2 + \dots + (a_p - b_p)^2}.$$

Write `pair_distances(A, B)`. `A` and `B` hold the rows of two clusters, which may differ in size.
Return an array with **one row for each row of `A` and one column for each row of `B`**, whose entry
`[i, j]` is the distance from `A[i]` to `B[j]`. For the figure it is `[[6, 10], [10, 6]]`.
"""


# %%
def pair_distances(A, B):
    """The distance from each row of `A` (down the side) to each row of `B` (along the top)."""
    ### BEGIN SOLUTION
    return np.sqrt(((A[:, None, :] - B[None, :, :]) ** 2).sum(axis=2))
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    pair_distances,
    title="Measure every pair",
    points=(1, 1),
    from_scratch=True,
    checklist=(
        "Check in turn: entry [i, j] uses A[i] and B[j]; each difference is squared before you "
        "add; the root comes last; the result can hold fractions."
    ),
    hints=[
        "Start with one row of each: subtract, square, add up, take the root. Then repeat that.",
        "Make a table with np.zeros((len(A), len(B))), and fill it in two loops.",
    ],
    why="The added axes pair every row of `A` with every row of `B`. The squares are summed "
    "over the columns before the root is taken.",
)
assert pair_distances(left, right).tolist() == [[6, 10], [10, 6]]
exercise.visible(
    case(np.array([[0, 0], [0, 8]]), np.array([[6, 0], [6, 8], [0, 3]])),
    case(
        np.array([[1, 0, 2], [3, 1, 1], [0, 4, 2], [2, 2, 5]]),
        np.array([[0, 1, 1], [2, 3, 3]]),
        note="whole numbers, whose distances are not whole",
    ),
)


@exercise.hidden
def _(rng):
    yield case(cloud(rng, 5, 4), cloud(rng, 3, 4))
    yield case(rng.integers(9, size=(1, 2)), rng.integers(9, size=(4, 2)))


@exercise.mistake("These are squared distances. Take the square root of each.")
def pair_distances_no_root(A, B):
    return pair_distances(A, B) ** 2


@exercise.mistake(
    "You added absolute differences, which is Manhattan distance. If you take a root, take it "
    "after adding the squares, not before."
)
def root_too_soon(A, B):
    return np.abs(A[:, None] - B).sum(axis=2)


@exercise.mistake("Your table is on its side. It needs one row for each row of A.")
def transposed(A, B):
    return pair_distances(B, A)


@exercise.mistake(
    "The fractions are cut off. An array of whole numbers drops them from whatever you store in "
    "it: make the result an array of floats."
)
def pair_distances_truncated(A, B):
    return pair_distances(A, B).astype(A.dtype)


@exercise.mistake(
    "You added over the rows of B, which leaves one number per variable. Add over the variables: "
    "check the axis."
)
def pair_distances_wrong_axis(A, B):
    return np.linalg.norm(A[:, None] - B, axis=1)


@exercise.mistake(
    "You use only the first two columns. A table may have any number: add over all of them."
)
def two_columns(A, B):
    return pair_distances(A[:, :2], B[:, :2])


@exercise.mistake(
    "Only the first row of your table is filled in. See that your loop reaches every row, and that "
    "`return` comes after it."
)
def first_row_only(A, B):
    return pair_distances(A, B) * (np.arange(len(A)) == 0)[:, None]


@exercise.also_correct
def pair_distances_with_loops(A, B):
    return [[sum((a - b) ** 2) ** 0.5 for b in B] for a in A]


@exercise.also_correct
def column_by_column(A, B):
    return pd.DataFrame({j: np.linalg.norm(A - b, axis=1) for j, b in enumerate(B)})


# %% [markdown]
"""
Three linkages sum up the lines that run *between* the two clusters:

| `method` | The clusters are as far apart as | In the figure |
|---|---|---|
| `"single"` | their closest pair | 6 |
| `"complete"` | their furthest pair | 10 |
| `"average"` | the mean over all their pairs | 8 |

Write `cluster_distance(A, B, method)`, which returns that one number.

*Stand-in for Exercise 1:* after `from scipy.spatial.distance import cdist`, you may call
`cdist(A, B)`.
"""


# %%
def cluster_distance(A, B, method):
    """How far cluster `A` is from cluster `B` under single, complete or average linkage."""
    ### BEGIN SOLUTION
    lines = np.linalg.norm(A[:, None] - B, axis=2)
    return {"single": lines.min(), "complete": lines.max(), "average": lines.mean()}[method]
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    cluster_distance,
    title="Single, complete and average linkage",
    points=(1, 2),
    from_scratch=True,
    allow=[CDIST],
    checklist=(
        "Check in turn: you measure every row of `A` against every row of `B`; single takes the "
        "smallest, complete the largest, and average the mean of them all."
    ),
    hints=[
        "All three begin from the same table, the one from Exercise 1.",
        "Each method boils the whole table down to one number, so you need no axis.",
    ],
    why="All three linkages start from the same table of distances between the two clusters' "
    "rows. They differ only in whether they take its smallest entry, its largest or its "
    "mean.",
)
assert [cluster_distance(left, right, method) for method in BY_PAIRS] == [6, 10, 8]
tall, near = np.array([[0, 0], [0, 12], [1, 5]]), np.array([[5, 0], [3, 4]])
exercise.visible(*(case(A, B, m) for A, B in ((left, right), (tall, near)) for m in BY_PAIRS))


@exercise.hidden
def _(rng):
    for method in BY_PAIRS:
        yield case(cloud(rng, 4, 3), cloud(rng, 3, 3), method)
        yield case(cloud(rng, 1, 2), cloud(rng, 5, 2), method)


@exercise.mistake(
    "For average linkage you measured between the two means, which is centroid linkage. Measure "
    "every pair first, and then take the mean."
)
def centroid_for_average(A, B, method):
    if method == "average":
        return np.linalg.norm(A.mean(axis=0) - B.mean(axis=0))
    return cluster_distance(A, B, method)


@exercise.mistake(
    "Single and complete are the wrong way round. Single linkage needs just one close pair."
)
def swapped(A, B, method):
    swap = {"single": "complete", "complete": "single"}
    return cluster_distance(A, B, swap.get(method, method))


@exercise.mistake(
    "For average linkage you return the total of the distances. Divide by the number of pairs."
)
def total_for_average(A, B, method):
    return cluster_distance(A, B, method) * (len(A) * len(B) if method == "average" else 1)


@exercise.mistake("For average linkage you took the median of the distances. Take their mean.")
def median_for_average(A, B, method):
    return (BY_PAIRS | {"average": np.median})[method](pair_distances(A, B))


@exercise.mistake(
    "For average linkage you divided by the number of rows. Divide by the number of pairs: the "
    "size of A times the size of B."
)
def divided_by_rows(A, B, method):
    if method == "average":
        return pair_distances(A, B).sum() / (len(A) + len(B))
    return cluster_distance(A, B, method)


@exercise.mistake("You worked with squared distances. Take each pair's square root first.")
def cluster_distance_no_root(A, B, method):
    return BY_PAIRS[method](pair_distances(A, B) ** 2)


@exercise.mistake(
    "You included pairs from within one cluster. Use only pairs with one row in A and one in B."
)
def pairs_within(A, B, method):
    return BY_PAIRS[method]([np.linalg.norm(a - b) for a, b in combinations([*A, *B], 2)])


@exercise.mistake(
    "For average linkage you went halfway between the closest and the furthest pair. Take the "
    "mean over all the pairs."
)
def halfway(A, B, method):
    lines = pair_distances(A, B)
    return BY_PAIRS[method]([lines.min(), lines.max()])


@exercise.mistake(
    "For average linkage you divided by the size of A alone. Divide by the number of pairs: the "
    "size of A times the size of B."
)
def divided_by_one_size(A, B, method):
    return cluster_distance(A, B, method) * (len(B) if method == "average" else 1)


@exercise.also_correct
def cluster_distance_with_loops(A, B, method):
    lengths = sorted(np.linalg.norm(a - b) for a in A for b in B)
    if method == "average":
        return sum(lengths) / len(lengths)
    return lengths[0 if method == "single" else -1]


@exercise.also_correct
def cluster_distance_with_the_stand_in(A, B, method):
    return BY_PAIRS[method](distance.cdist(B, A))


# %% [markdown]
"""
**Centroid** linkage ignores the lines. It replaces each cluster by its mean, and takes the
Euclidean distance between those two points. In the figure they are $(0, 4)$ and $(6, 4)$, which are
6 apart, although the average line has length 8.

Write `centroid_distance(A, B)`, which returns that one number. You may call `cdist` here too, but
it takes two tables, as `pair_distances` does: `[point]` is a table of one row.
"""


# %%
def centroid_distance(A, B):
    """The distance between the means of clusters `A` and `B`."""
    ### BEGIN SOLUTION
    shift = A.mean(axis=0) - B.mean(axis=0)
    return np.sqrt(shift @ shift)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    centroid_distance,
    title="Centroid linkage",
    points=(1, 1),
    from_scratch=True,
    allow=[CDIST],
    checklist=(
        "Check in turn: each cluster's mean is taken with axis=0; you square the differences "
        "between the two means, add them, and take the root."
    ),
    hints=[
        "A cluster's mean is a point: it has one value for each column.",
        "axis=0 squashes the rows. After that, you need the distance between just two points.",
    ],
    why="Here the rows are averaged first, and one distance is measured afterwards. Average "
    "linkage does these in the other order, and is never smaller.",
)
assert centroid_distance(left, right) == 6
exercise.visible(case(left, right), case(tall, near), case(np.array([[0, 0, 1]]), np.eye(3) * 6))


@exercise.hidden
def _(rng):
    return [case(cloud(rng, a, p), cloud(rng, b, p)) for a, b, p in ((4, 4, 3), (1, 5, 2))]


@exercise.mistake(
    "This is the mean of the distances, which is average linkage. Take the means first, and then "
    "one distance."
)
def average_for_centroid(A, B):
    return cluster_distance(A, B, "average")


@exercise.mistake("This is the squared distance between the means. Take its square root.")
def centroid_distance_no_root(A, B):
    return centroid_distance(A, B) ** 2


@exercise.mistake(
    "You took one mean of all a cluster's numbers. Its mean is a point, with one value per column: "
    "give mean an axis."
)
def no_axis(A, B):
    return abs(A.mean() - B.mean())


@exercise.mistake(
    "This is the Manhattan distance between the means. Square the differences, add them, and then "
    "take the root."
)
def manhattan(A, B):
    return np.abs(A.mean(axis=0) - B.mean(axis=0)).sum()


@exercise.mistake(
    "You use only the first two columns. A table may have any number: add over all of them."
)
def centroid_distance_two_columns(A, B):
    return centroid_distance(A[:, :2], B[:, :2])


@exercise.mistake("You took the mean of each row. Take the mean of each column: check the axis.")
def centroid_distance_wrong_axis(A, B):
    return np.linalg.norm(A.mean(axis=1) - B.mean(axis=1))


@exercise.mistake(
    "cdist takes two tables, and a mean is a single point. Put each mean in a list, to make a "
    "table of one row."
)
def points_for_tables(A, B):
    return distance.cdist(A.mean(axis=0), B.mean(axis=0))


@exercise.also_correct
def with_pandas(A, B):
    return (pd.DataFrame(A).mean() - pd.DataFrame(B).mean()).pow(2).sum() ** 0.5


@exercise.also_correct
def centroid_distance_with_the_stand_in(A, B):
    return distance.cdist([sum(A) / len(A)], [sum(B) / len(B)])


# %% [markdown]
"""
Libraries do not go back to the rows after every merge. They keep a table of the distances between
clusters, and work out a new cluster's distances from those of its two parts.

Suppose that A, with 3 rows, merges with B, with 1 row. A third cluster is the single row $c$. It is
1, 2 and 3 from the rows of A, and 6 from the row of B. Then:

| `method` | A to $c$ | B to $c$ | Merged cluster to $c$ |
|---|---|---|---|
| `"single"` | 1 | 6 | 1 |
| `"complete"` | 3 | 6 | 6 |
| `"average"` | 2 | 6 | 3 |

Find the rule that gives the last column from the two before it, and from the sizes if need be.

Write `merged_distances(from_a, from_b, size_a, size_b, method)`. The arrays `from_a` and `from_b`
hold the distances from A and from B to each of the other clusters. Return an array of the same
length, with the distance from the merged cluster to each of them.
"""


# %%
def merged_distances(from_a, from_b, size_a, size_b, method):
    """The distances to the other clusters after A and B have merged."""
    ### BEGIN SOLUTION
    if method == "single":
        return np.minimum(from_a, from_b)
    if method == "complete":
        return np.maximum(from_a, from_b)
    return (size_a * from_a + size_b * from_b) / (size_a + size_b)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    merged_distances,
    title="Update without the rows",
    points=(2, 2),
    from_scratch=True,
    checklist=(
        "Check in turn: single takes the smaller and complete the larger, place by place; average "
        "adds each distance times its cluster's size, and divides all that by the two sizes "
        "together."
    ),
    hints=[
        "The lines from the merged cluster are A's lines together with B's. For the average, ask "
        "how many of the four lines in the example each of the two numbers stands for.",
        "A mean times its count gives back a total. Totals can be added; means cannot.",
        "np.min gives one number for a whole array. np.minimum compares two arrays place by place.",
    ],
    why="The nearest or furthest row of the merged cluster lies in one of its two parts. For "
    "the average, each part counts by its size, since it brings that many of the pairs.",
)
for method, merged in zip(BY_PAIRS, (1, 6, 3), strict=True):
    assert merged_distances(BY_PAIRS[method]([1, 2, 3]), 6, 3, 1, method) == merged
exercise.visible(*(case(np.array([2, 9, 5]), np.array([6, 4, 7]), 3, 1, m) for m in BY_PAIRS))
exercise.visible(case(np.array([1.5, 8.0]), np.array([4.0, 2.5]), 2, 5, "average"))


@exercise.hidden
def _(rng):
    for method in *BY_PAIRS, "average":
        sizes = rng.choice(np.arange(1, 9), 2, replace=False)
        yield case(*rng.uniform(1, 9, (2, 6)).round(2), *sizes, method)
    yield case(*rng.integers(1, 30, (2, 6)), 2, 5, "average")


@exercise.mistake(
    "For average linkage you took the plain mean of the two distances, so one row counts as much "
    "as a whole cluster. Weigh each by the size of its cluster."
)
def sizes_ignored(from_a, from_b, size_a, size_b, method):
    return merged_distances(from_a, from_b, 1, 1, method)


@exercise.mistake("The sizes are crossed: size_a belongs with from_a, and size_b with from_b.")
def sizes_crossed(from_a, from_b, size_a, size_b, method):
    return merged_distances(from_a, from_b, size_b, size_a, method)


@exercise.mistake(
    "Single and complete are the wrong way round. Single linkage keeps the smaller distance."
)
def merged_distances_swapped(from_a, from_b, size_a, size_b, method):
    swap = {"single": "complete", "complete": "single"}
    return merged_distances(from_a, from_b, size_a, size_b, swap.get(method, method))


@exercise.mistake(
    "For average linkage, only part of the sum is divided by the whole size. Put brackets round "
    "the top of the fraction and round the bottom."
)
def no_brackets(from_a, from_b, size_a, size_b, method):
    if method == "average":
        return size_a * from_a + size_b * from_b / (size_a + size_b)
    return merged_distances(from_a, from_b, size_a, size_b, method)


@exercise.mistake(
    "For average linkage the sizes are missing from the top of your fraction. Multiply each "
    "distance by its cluster's size."
)
def sizes_below_only(from_a, from_b, size_a, size_b, method):
    if method == "average":
        return (from_a + from_b) / (size_a + size_b)
    return merged_distances(from_a, from_b, size_a, size_b, method)


@exercise.mistake(
    "For average linkage you weighed by the sizes, and then divided by 2. Divide by the size of "
    "the merged cluster."
)
def divided_by_two(from_a, from_b, size_a, size_b, method):
    stretch = (size_a + size_b) / 2 if method == "average" else 1
    return stretch * merged_distances(from_a, from_b, size_a, size_b, method)


@exercise.mistake(
    "For single and complete linkage you return one number. Return one for each of the other "
    "clusters, by comparing the two arrays place by place."
)
def one_number(from_a, from_b, size_a, size_b, method):
    merged = merged_distances(from_a, from_b, size_a, size_b, method)
    return merged if method == "average" else BY_PAIRS[method](merged)


@exercise.mistake(
    "The distances lost their fractions. An array made like from_a holds whole numbers if from_a "
    "does: make it an array of floats."
)
def merged_distances_truncated(from_a, from_b, size_a, size_b, method):
    return merged_distances(from_a, from_b, size_a, size_b, method).astype(from_a.dtype)


@exercise.mistake(
    "For single and complete linkage you compare two whole arrays, which `if` and Python's min and "
    "max cannot do. Loop over the places, or look up np.minimum and np.maximum."
)
def python_min(from_a, from_b, size_a, size_b, method):
    if method == "average":
        return merged_distances(from_a, from_b, size_a, size_b, method)
    return (min if method == "single" else max)(from_a, from_b)


@exercise.also_correct
def merged_distances_with_loops(from_a, from_b, size_a, size_b, method):
    pairs = zip(from_a, from_b, strict=True)
    return [BY_PAIRS[method]([a] * size_a + [b] * size_b) for a, b in pairs]


# %% [markdown]
"""
## Grow the tree
"""

# %% [markdown]
"""
labkit and SciPy store a tree as a **linkage matrix**, with one row per merge, in the order in which
the merges happen. The $n$ rows of the data are clusters 0 to $n - 1$. The first merge makes cluster
$n$, the next makes $n + 1$, and so on: no number is used again. Here is single linkage on the
numbers 10, 11, 15 and 17, which are clusters 0, 1, 2 and 3:

| One cluster | The other | Height | Size | *which makes* |
|---|---|---|---|---|
| 0 | 1 | 1 | 2 | *cluster 4: {10, 11}* |
| 2 | 3 | 2 | 2 | *cluster 5: {15, 17}* |
| 4 | 5 | 4 | 4 | *cluster 6: all four* |

The height is the distance between the two clusters merged, and the size counts the rows in the new
one. Either of the two may be named first.

Write `build_tree(X, between)`, which returns that matrix: $n - 1$ rows and 4 columns. `between` is
a *function*: `between(A, B)` gives the distance between two clusters, from the arrays of their
rows. So one loop serves every linkage. Both must be tables, even for a cluster of one row: `X[[3]]`
is a table, and `X[3]` is not. Measure afresh in each round: the tables here are small, and hold no
ties.

The check uses two more linkages, which are written for you: Ward's, which asks how much a merge
would raise the WCSS, and a made-up relative of it. Keep the lines that are given, and call only
`between` in your own code.
"""


# %%
def ward(A, B):
    """The square root of twice the rise in WCSS if clusters `A` and `B` merged."""
    merged, a, b = (len(rows) * np.var(rows, axis=0).sum() for rows in (np.vstack([A, B]), A, B))
    return np.sqrt(2 * max(merged - a - b, 0))


def ward_per_row(A, B):
    """Ward's distance, shared among the rows. Its merges do not always get higher."""
    return ward(A, B) / (len(A) + len(B))


def build_tree(X, between=ward):
    """The linkage matrix from always merging the two clusters that `between` finds closest."""
    if between == "ward_per_row":  # the check asks for this linkage by its name
        between = ward_per_row
    ### BEGIN SOLUTION
    members = {i: [i] for i in range(len(X))}
    merges = []
    while len(members) > 1:
        pairs = [(a, b) for a in members for b in members if a < b]
        height, a, b = min((between(X[members[a]], X[members[b]]), a, b) for a, b in pairs)
        joined = members.pop(a) + members.pop(b)
        members[len(X) + len(merges)] = joined
        merges.append([a, b, height, len(joined)])
    return np.array(merges)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    build_tree,
    title="Write the merge loop",
    points=(3, 3),
    compare=Tree(),
    from_scratch=True,
    allow=[CDIST],
    checklist=(
        "Check in turn: the smallest distance starts at np.inf in every round; only different "
        "clusters are compared; both leave after the merge; their union gets the next number from "
        "len(X) on; its size counts rows."
    ),
    hints=[
        "Keep the clusters that are left in a dictionary, from each cluster's number to the list "
        "of its row numbers. X[that list] gives its rows.",
        "In each round: find the closest pair of different clusters, write down the merge, remove "
        "both from the dictionary, and add their union under the next free number.",
        "itertools.combinations(clusters, 2) gives each pair of keys once. The next free number is "
        "len(X) plus the number of merges made before this one.",
    ],
    why="A dictionary of the clusters that are left keeps each one's number and rows "
    "together. Each round takes out the closest two and adds their union under the next "
    "free number, as a linkage matrix expects.",
)
numbers = np.array([[10], [11], [15], [17]])
example = build_tree(numbers, lambda A, B: cluster_distance(A, B, "single"))
assert example.tolist() == [[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 4, 4]]
exercise.visible(
    case(np.array([[0], [1], [5]]), note="Ward's linkage on three numbers"),
    case(np.array([[9, 9], [0, 0], [4, 1], [0, 1], [9, 7], [1, 4]]), note="Ward's linkage"),
    case(np.array([[0, 0], [10, 0], [5, 9], [70, 3]]), "ward_per_row", note="another linkage"),
)


@exercise.hidden
def _(rng):
    yield from (case(cloud(rng, n, p)) for n, p in ((7, 3), (5, 1), (2, 2)))
    yield case(cloud(rng, 9, 3), "ward_per_row")


def renumbered(Z, name):
    """The tree with its clusters called `name(cluster, those left, each one's lowest row)`."""
    n, named = len(Z) + 1, Z.copy()
    lowest = {i: i for i in range(n)}
    for step, pair in enumerate(Z[:, :2].astype(int)):
        named[step, :2] = [name(cluster, lowest) for cluster in pair]
        lowest[n + step] = min(lowest.pop(cluster) for cluster in pair)
    return named


@exercise.mistake(
    "You wrote down positions in the list of clusters that are left, and those shift after every "
    "merge. Keep each cluster's own number with it."
)
def positions_for_numbers(X, between=ward):
    return renumbered(build_tree(X, between), lambda cluster, lowest: list(lowest).index(cluster))


@exercise.mistake(
    "A merged cluster keeps the number of one of its parts. Give it a new one: n for the first "
    "merge, n + 1 for the next."
)
def number_kept(X, between=ward):
    return renumbered(build_tree(X, between), lambda cluster, lowest: lowest[cluster])


@exercise.mistake(
    "Your new clusters are numbered from n + 1. The rows take 0 to n - 1, so the first is n."
)
def numbered_one_too_high(X, between=ward):
    return renumbered(build_tree(X, between), lambda cluster, lowest: cluster + (cluster >= len(X)))


@exercise.mistake(
    "The heights lost their fractions, because the matrix holds whole numbers. Make it of floats."
)
def build_tree_truncated(X, between=ward):
    return build_tree(X, between).astype(int)


@exercise.mistake("The last merge is missing. Go on until one cluster is left: n - 1 merges.")
def build_tree_one_merge_short(X, between=ward):
    return build_tree(X, between)[:-1]


@exercise.mistake(
    "You always use Ward's linkage. Call between, so that the loop serves any linkage."
)
def always_ward(X, between=ward):
    return build_tree(X)


@exercise.mistake(
    "The check names one of its linkages in text. Put back the two given lines at the top of "
    "build_tree: if between == 'ward_per_row', set between = ward_per_row."
)
def given_lines_removed(X, between=ward):
    return build_tree(X, lambda A, B: between(A, B))


@exercise.mistake(
    "You sorted the merges by height. Keep the order in which they happen, even where one is "
    "lower than the last."
)
def sorted_by_height(X, between=ward):
    return sorted(build_tree(X, between), key=lambda merge: merge[2])


@exercise.mistake(
    "Every size is 2. The size counts the rows in the new cluster, not the clusters that were "
    "merged."
)
def size_always_two(X, between=ward):
    return build_tree(X, between) * [1, 1, 1, 0] + [0, 0, 0, 2]


@exercise.mistake(
    "The column of sizes is missing. After the two clusters and the height, add the number of rows "
    "in the new cluster."
)
def no_sizes(X, between=ward):
    return build_tree(X, between)[:, :3]


@exercise.mistake(
    "Your sizes count numbers, not rows: an array's size is its rows times its columns. Use len."
)
def size_counts_numbers(X, between=ward):
    return build_tree(X, between) * [1, 1, 1, X.shape[1]]


@exercise.mistake(
    "You hand between a single row as a flat array, which it reads as several rows of one number. "
    "Hand it a table: X[[i]], not X[i]."
)
def flat_rows(X, between=ward):
    measure = ward_per_row if between == "ward_per_row" else between
    return build_tree(X, lambda *pair: measure(*(A[0] if len(A) == 1 else A for A in pair)))


@exercise.mistake(
    "You hand between the rows' numbers. It needs the rows themselves: index X with each list."
)
def numbers_for_rows(X, between=ward):
    measure = ward_per_row if between == "ward_per_row" else between
    return build_tree(np.arange(len(X)), measure)


@exercise.also_correct
def with_lists_in_another_order(X, between=ward):
    between = ward_per_row if between == "ward_per_row" else between
    clusters, merges = [(i, X[i : i + 1]) for i in range(len(X))], []
    for number in range(len(X), 2 * len(X) - 1):
        pairs = combinations(range(len(clusters)), 2)
        i, j = min(pairs, key=lambda pair: between(*(clusters[at][1] for at in pair)))
        (b, B), (a, A) = clusters.pop(j), clusters.pop(i)
        clusters.insert(0, (number, np.vstack([A, B])))
        merges.append((b, a, between(A, B), len(A) + len(B)))
    return pd.DataFrame(merges, columns=["one", "other", "height", "size"])


# %% [markdown]
"""
Now put your four linkages into your loop, and grow four trees for the first 16 American states,
from the z-scores of three arrest rates and of the share of people living in towns. (Cells like this
one are not graded. They stop with an error until the functions that they use are written.)
`labkit.tidy` brings what you return to one form, whether it is a list, an array or a table.
"""

# %%
all_states = labkit.zscore(labkit.load("usarrests"))
some_states = all_states.head(16)
states = some_states.to_numpy()

# %%
linkages = {
    "single": lambda A, B: labkit.tidy(cluster_distance(A.copy(), B.copy(), "single")),
    "complete": lambda A, B: labkit.tidy(cluster_distance(A.copy(), B.copy(), "complete")),
    "average": lambda A, B: labkit.tidy(cluster_distance(A.copy(), B.copy(), "average")),
    "centroid": lambda A, B: labkit.tidy(centroid_distance(A.copy(), B.copy())),
}
trees = {name: labkit.tidy(build_tree(states.copy(), rule)) for name, rule in linkages.items()}
figure, axes = plt.subplots(2, 2, figsize=(10, 7), sharey=True, layout="constrained")
for ax, name in zip(axes.flat, trees, strict=True):
    labkit.plots.dendrogram(trees[name], 3, names=some_states.index, legend=False, ax=ax)
    ax.set(title=f"{name.title()} linkage", xlabel="", ylim=(0, 5.5))

# %% [markdown]
"""
The colours show three clusters, and all four panels share one scale of height. Compare how tall the
trees are, and the sizes of their clusters. Then find Connecticut and Hawaii in the centroid tree:
the bar that takes them in hangs *below* the bar that joins them. You will come back to that.
"""

# %% [markdown]
"""
The same 16 states gave different trees. Compare single with complete linkage in three or four
sentences: how do their heights and their three clusters differ, and how does each difference follow
from the definitions? Describe data for which you would still prefer single linkage.
"""

# %% tags=["spec"]
Written(
    "single_or_complete",
    title="Single or complete?",
    rubric=[
        (
            1,
            "Says that complete linkage is taller, as it takes the furthest pair, not the closest.",
        ),
        (1, "Contrasts the cluster sizes, and explains chaining: one close pair is enough."),
        (
            1,
            "Gives a use for single linkage: long or curved groups with gaps, or finding outliers.",
        ),
    ],
    model_answer="""
    The complete tree is over twice as tall, 5.3 against 2.3, because it measures to the furthest
    pair, which grows with the clusters, while single linkage measures only the gap between them.
    Single linkage gives clusters of 14, 1 and 1 states: one close pair is enough to merge, so one
    cluster swallows its neighbours in a chain and only the outliers are left. Complete linkage
    makes a wide cluster costly to add to, and here gives 8, 5 and 3. I would still prefer single
    linkage for long or curved groups with clear gaps between them, such as two rings.
    """,
    why="Both trees come from the same distances. Their heights and shapes differ only "
    "because one linkage listens to the closest pair of rows and the other to the "
    "furthest.",
)
for name, top, sizes in ("single", 2.3, [1, 1, 14]), ("complete", 5.3, [3, 5, 8]):
    assert round(trees[name][-1, 2], 1) == top
    assert sorted(np.bincount(labkit.cut(trees[name], 3))) == sizes
hanging = trees["centroid"][np.diff(trees["centroid"][:, 2]).argmin()]
assert list(some_states.index[hanging[:2].astype(int)]) == ["Connecticut", "Hawaii"]
assert np.diff(trees["centroid"][:, 2]).min() < -0.05

# %% [markdown]
"""
A tree holds a clustering for every $K$. Each merge leaves one cluster fewer, so to get $K$ clusters
you replay the merges from the first row of the matrix, and stop when $K$ are left.

Write `cut_tree(Z, k)`. `Z` is a linkage matrix, an array of floats. Return one label for each row
of the original data, in the order of those rows. What the clusters are called does not matter.

For the matrix in Exercise 5, `k = 3` gives `[0, 0, 1, 2]` and `k = 2` gives `[0, 0, 1, 1]`. Any `k`
from 1 to $n$ may be asked for, and heights need not rise from one merge to the next.
"""


# %%
def cut_tree(Z, k):
    """One label per row of the data: the clusters at the moment when `k` are left."""
    ### BEGIN SOLUTION
    n = len(Z) + 1
    labels = np.arange(n)
    for step in range(n - k):
        labels[np.isin(labels, Z[step, :2])] = n + step
    return pd.factorize(labels)[0]  # renamed 0, 1, 2...
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    cut_tree,
    title="Cut the tree",
    points=(2, 3),
    compare=Partition(),
    from_scratch=True,
    checklist=(
        "Check in turn: there are len(Z) + 1 rows; you replay the first n - k merges; merge i "
        "gives the label n + i to every row of both its clusters."
    ),
    hints=[
        "Z has one row fewer than the data. How many merges take n clusters down to k?",
        "Begin by labelling each row with its own number. A merge gives a new label to every row "
        "that carries either of its two numbers.",
        "The new label must be the number by which later merges know that cluster. To use a number "
        "from Z as an index, turn it into an int.",
    ],
    why="Every merge leaves one cluster fewer, so k are left after n - k of them. Counting "
    "merges, and not comparing heights, also works with ties and inversions.",
)


def inverted_cut(rng, n):
    """A centroid tree, and a number of clusters that no single height gives."""
    while True:
        Z = hierarchy.linkage(cloud(rng, n, 4), "centroid")
        if len(falls := np.flatnonzero(np.diff(Z[:, 2]) < 0)):
            return Z, int(n - 1 - falls[0])


exercise.visible(
    case(example, 3),
    case(example, 2),
    case(hierarchy.linkage([[9], [0], [4], [1], [20], [11.5]], "complete"), 3),
    case(*inverted_cut(np.random.default_rng(1), 6), note="heights that do not always rise"),
    case(example, 4, note="every row alone"),
    case(example, 1, note="all rows together"),
)


@exercise.hidden
def _(rng):
    yield case(*inverted_cut(rng, 9))
    for n, k, method in (12, 3, "average"), (10, 5, "ward"), (5, 1, "single"):
        yield case(hierarchy.linkage(cloud(rng, n, 2), method), k)


@exercise.mistake(
    "You stop one merge too soon. It takes n - k merges, where n, the number of rows in the data, "
    "is len(Z) + 1."
)
def cut_tree_one_merge_short(Z, k):
    return cut_tree(Z, k + 1)


@exercise.mistake("You make one merge too many. Count how many take n clusters down to k.")
def one_merge_over(Z, k):
    return cut_tree(Z, k - 1)


@exercise.mistake("You make k merges. It is the clusters that are left that must number k.")
def k_merges(Z, k):
    return cut_tree(Z, len(Z) + 1 - k)


@exercise.mistake("You replay the first k merges. To leave k of the n clusters, replay n - k.")
def first_k_merges(Z, k):
    return cut_tree(Z, len(Z) + 1 - len(Z[:k]))


@exercise.mistake(
    "You get the wrong number of clusters when a later merge is lower than an earlier one, as a "
    "cut at a height does. Count merges instead."
)
def by_height(Z, k):
    made = len(Z) + 1 - k
    return cut_tree(Z, len(Z) + 1 - (Z[:, 2] <= Z[:made, 2].max(initial=0)).sum())


@exercise.mistake(
    "Merges that name a cluster n, n + 1 and so on find no rows in your labels. After each merge, "
    "give all its rows the new number: n for the first merge, n + 1 for the next."
)
def old_label_kept(Z, k):
    labels = np.arange(len(Z) + 1)
    for a, b in Z[: len(labels) - k, :2]:
        labels[labels == b] = a
    return labels


@exercise.mistake("Your labels come cluster by cluster. Put each one at the position of its row.")
def in_cluster_order(Z, k):
    clusters = {row: [row] for row in range(len(Z) + 1)}
    for number, (a, b) in enumerate(Z[: len(clusters) - k, :2], len(clusters)):
        clusters[number] = clusters.pop(a) + clusters.pop(b)
    return [number for number, rows in clusters.items() for _ in rows]


@exercise.mistake(
    "The numbers in Z are floats, and a float cannot be a position in a list. Turn each cluster "
    "number into an int."
)
def float_positions(Z, k):
    clusters = [[row] for row in range(len(Z) + 1)]
    for a, b in Z[: len(clusters) - k, :2]:
        clusters.append(clusters[a] + clusters[b])
    return cut_tree(Z, k)


@exercise.also_correct
def from_the_top(Z, k):
    n = len(Z) + 1
    names = {}
    for cluster in range(2 * n - 2, n - 1, -1):
        for child in Z[cluster - n, :2].astype(int):
            names[child] = f"c{child}" if cluster > 2 * n - 1 - k else names.get(cluster, "root")
    return [names[row] for row in range(n)]


# %% [markdown]
"""
## A tree that grows downwards
"""

# %% [markdown]
"""
One expects each merge to be higher than the last, since the closest pair always goes first. A merge
that is *lower* than the one before it is an **inversion**, and with centroid linkage three points
are enough to make one.

Write `third_point(pair)`. `pair` is an array of two rows, $a$ and $b$: different points in the
plane. Return the two coordinates of any point $c$ such that, under centroid linkage on all three:

1. $a$ and $b$ merge first, with no tie;
2. $c$ then joins them at a lower height.

Begin on paper with $a = (0, 0)$ and $b = (2, 0)$. The point $(1, 3)$ meets the first condition, but
it joins at height 3, after a merge at height 2. Shade the places that each condition allows. Then
make your construction work for a pair of any length, in any direction. One fact will help: an arrow
$(x, y)$ turned through a right angle is $(-y, x)$.
"""


# %%
def third_point(pair):
    """A point that gives centroid linkage an inversion, with the two rows of `pair`."""
    ### BEGIN SOLUTION
    x, y = pair[1] - pair[0]
    # Anything between sqrt(3) / 2 and 1 will do in place of 0.93.
    return pair.mean(axis=0) + 0.93 * np.array([-y, x])
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    third_point,
    title="Find an inversion",
    points=(2, 2),
    compare=Inversion(),
    from_scratch=True,
    checklist=(
        "Check in turn: you set off from the middle of the pair; at a right angle to b - a; by a "
        "share of the pair's own length that meets both conditions."
    ),
    hints=[
        "Call the distance from a to b d. Your point must be more than d from a and from b, but "
        "less than d from the middle of the pair. Draw the three circles.",
        "Set off from the middle at a right angle to the pair. If you go a distance h, Pythagoras "
        "tells you how far you are from a and from b. Which values of h meet both conditions?",
        "b - a, turned through a right angle, points the right way and has length d. Add a "
        "suitable multiple of it to the middle.",
    ],
    why="The point must be further from both rows than they are from each other, so that they "
    "merge first, yet nearer than that to their midpoint. Straight out from the midpoint, "
    "that holds between √3/2 and 1 times their distance.",
)
assert labkit.linkage([[0, 0], [2, 0], [1, 3]], "centroid")[:, 2].tolist() == [2, 3]
exercise.visible(
    case(np.array([[0, 0], [2, 0]])),
    case(np.array([[1.0, 2.0], [7.0, 10.0]]), note="a longer pair, on a slant"),
    case(np.array([[3.0, 0.5], [3.0, 0.0]]), note="a short, upright pair"),
)


@exercise.hidden
def _(rng):
    for length in 0.4, 4, 80:
        a, angle = cloud(rng, 1, 2)[0], rng.uniform(0, 2 * np.pi)
        yield case(np.array([a, a + length * np.array([np.cos(angle), np.sin(angle)])]).round(4))


def beside(pair, share):
    x, y = pair[1] - pair[0]
    return pair.mean(axis=0) + share * np.array([-y, x])


@exercise.mistake(
    "A point in the middle is closer to a and b than they are to each other, so they would not "
    "merge first. Move it out to the side."
)
def the_middle(pair):
    return beside(pair, 0)


@exercise.mistake(
    "Your triangle has three equal sides, so the first merge is a tie. You are close: move the "
    "point a little further out."
)
def equal_sides(pair):
    return beside(pair, 3**0.5 / 2)


@exercise.mistake(
    "Your point joins at exactly the height of the first merge. An inversion is lower: move the "
    "point in a little."
)
def equal_heights(pair):
    return beside(pair, 1)


@exercise.mistake(
    "You always move straight up from the middle, which suits only a level pair. Move at a right "
    "angle to the line from a to b."
)
def straight_up(pair):
    return pair.mean(axis=0) + [0, 0.9 * np.linalg.norm(pair[1] - pair[0])]


@exercise.mistake(
    "Your sideways arrow is (y, x), which is a mirror image. A turn through a right angle needs a "
    "minus sign: (-y, x)."
)
def mirrored(pair):
    return pair.mean(axis=0) + 0.9 * (pair[1] - pair[0])[::-1]


@exercise.mistake(
    "Your sideways arrow is right, but it sets off from (0, 0). Add the middle of the pair to it."
)
def from_the_origin(pair):
    return beside(pair, 0.9) - pair.mean(axis=0)


@exercise.also_correct
def on_the_other_side(pair):
    return tuple(beside(pair, -0.88))


@exercise.also_correct
def with_complex_numbers(pair):
    a, b = (complex(*row) for row in pair)
    c = a + (b - a) * (0.52 + 0.97j)
    return [c.real, c.imag]


# %%
slanted = np.array([[0.0, 0.0], [4.0, 1.0]])
third = labkit.tidy(third_point(slanted.copy()))
triangle = pd.DataFrame([*slanted, third], list("abc"), ["x", "y"])
figure, axes = plt.subplots(1, 2, figsize=(8, 3.4), layout="constrained")
labkit.plots.clusters(triangle, ax=axes[0])
axes[0].scatter(*slanted.mean(axis=0), marker="x", color="black")
for letter, place in triangle.iterrows():
    axes[0].annotate(letter, place, xytext=(6, -3), textcoords="offset points")
axes[0].set_aspect("equal", adjustable="datalim")
labkit.plots.dendrogram(labkit.linkage(triangle, "centroid"), names=triangle.index, ax=axes[1])
plt.show()

# %% [markdown]
"""
On the left, a cross marks the centroid of $a$ and $b$: a new point, where no row is. On the right,
the bar that brings in $c$ hangs below the bar that joins $a$ and $b$. A level line between those
two heights would keep the second merge but not the first, on which it rests. That is why your
`cut_tree` counts merges.

## Your code against labkit
"""

# %% [markdown]
"""
Sometimes there are no rows at all, only distances: journey times between towns, say. They usually
come as a square table, like this one for three towns:

| | 0 | 1 | 2 |
|---|---|---|---|
| **0** | 0 | 4 | 9 |
| **1** | 4 | 0 | 7 |
| **2** | 9 | 7 | 0 |

Under average linkage, towns 0 and 1 merge at height 4, and town 2 joins them at height 8.

Write `tree_from_table(D, method)`. It returns the linkage matrix for the square array of distances
`D`, where `method` is `"single"`, `"complete"` or `"average"`. This time **use a library**:
`labkit.linkage`, or `linkage` from `scipy.cluster.hierarchy`. Read its help first, to see how it
tells distances from data.
"""


# %%
def tree_from_table(D, method):
    """The linkage matrix for things whose distances are in the square table `D`."""
    ### BEGIN SOLUTION
    above_the_diagonal = D[np.triu_indices(len(D), 1)]
    return labkit.linkage(above_the_diagonal, method)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    tree_from_table,
    title="Start from distances",
    points=(1, 1),
    compare=Tree(),
    checklist=(
        "Check in turn: the library is told that `D` holds distances, or gets them in condensed "
        "form; `method` is passed on; you return the matrix as it comes."
    ),
    hints=[
        "Given a table, both libraries take its rows for observations unless told otherwise. Run "
        "labkit.linkage? and read about X and metric.",
        "Both accept distances in condensed form: a flat array with each pair once. "
        "scipy.spatial.distance.squareform makes it from a square table.",
    ],
    why="Given a square table, `linkage` would take its rows for data and measure distances "
    "between them. The entries above the diagonal, as one flat list, are read as "
    "distances.",
)


def journeys(rng, n):
    return distance.squareform(rng.uniform(10, 99, n * (n - 1) // 2).round(4))


towns = np.array([[0.0, 4, 9], [4, 0, 7], [9, 7, 0]])
assert tree_from_table(towns, "average")[:, 2].tolist() == [4, 8]
exercise.visible(
    case(towns, "average"),
    *(case(journeys(np.random.default_rng(1), 5), method) for method in ("single", "complete")),
)


@exercise.hidden
def _(rng):
    return [case(journeys(rng, 7), method) for method in BY_PAIRS]


@exercise.mistake(
    "The table of distances was taken for data: each of its rows became a point, and distances "
    "were measured between those. Tell the library that these are distances already."
)
def distances_taken_for_data(D, method):
    return hierarchy.linkage(D, method)


@exercise.mistake(
    "You flattened the triangle below the diagonal, which lists the pairs in another order. The "
    "condensed form reads the triangle above it, row by row."
)
def lower_triangle(D, method):
    return hierarchy.linkage(D[np.tril_indices(len(D), -1)], method)


@exercise.mistake(
    "You flattened the zeros on the diagonal too, so the library saw one town more than there is. "
    "Take only the entries above the diagonal."
)
def diagonal_included(D, method):
    return hierarchy.linkage(D[np.triu_indices(len(D))], method)


@exercise.mistake("You always get single linkage, whatever `method` is. Pass it on.")
def method_left_out(D, method):
    return hierarchy.linkage(distance.squareform(D))


@exercise.mistake(
    "SciPy's linkage has no metric called precomputed. Give it the distances in condensed form, "
    "as its help describes."
)
def precomputed_in_scipy(D, method):
    return hierarchy.linkage(D, method, metric="precomputed")


@exercise.also_correct
def with_scipy(D, method):
    return hierarchy.linkage(distance.squareform(D), method)


@exercise.also_correct
def as_precomputed(D, method):
    return labkit.linkage(D, method, metric="precomputed")


# %% [markdown]
"""
Replace each `"?"` with a number, or with an option's letter in quotation marks. Use any library.
"""

# %% tags=["spec"]
quiz = Quiz(
    "reading_trees",
    title="Reason about trees",
    points=(2, 2),
    hints=[
        "Column 2 of a linkage matrix holds the heights, and np.diff gives their changes.",
        "For the choices, go back to your rules in Exercise 4. Can the merged cluster be closer to "
        "a third than both its parts were? And which rules use only the order of the distances?",
    ],
    why="An inversion is a merge lower than the one before it, so count the falls in the "
    "heights. An average lies between its parts, and so cannot undercut both. Squaring "
    "keeps the order of distances, which is all that a minimum or a maximum uses. One "
    "more cluster undoes just one merge.",
)
falls = np.diff(labkit.linkage(all_states, "centroid")[:, 2]) < 0
assert (falls.sum(), (~falls).sum()) == (5, 43)
in_sixteen = int((np.diff(trees["centroid"][:, 2]) < 0).sum())
quiz.number(
    "inversions",
    "How many inversions has the centroid tree of all 50 states, in `all_states`?",
    right=5,
    wrong={
        43: "That many merges are higher than the one before. Count those that are lower.",
        in_sixteen: "The tree of the first 16 states has that many. Use all_states.",
        0: "Check that the linkage is centroid, and that you did not sort the heights.",
    },
)
quiz.choice(
    "never_inverts",
    "Why can average linkage never give an inversion?",
    {
        "A": "The merges are sorted by height afterwards.",
        "B": "A merged cluster is never closer to a third than the nearer of its parts was.",
        "C": "Larger clusters are always further apart than smaller ones.",
    },
    right="B",
    wrong={
        "A": "Your loop sorts nothing, and a merge cannot be moved before one that it rests on.",
        "C": "Two large clusters can be close, while two single rows are far apart.",
    },
)
quiz.choice(
    "squared",
    "You square every distance before clustering. Which linkages are sure to make the same merges "
    "in the same order as before?",
    {
        "A": "Single only.",
        "B": "Single and complete.",
        "C": "Single, complete and average.",
        "D": "None of them.",
    },
    right="B",
    wrong={
        "A": "Squaring keeps the distances in order, so the furthest pair stays the furthest too.",
        "C": "Lines of 1 and 5 average less than 3.5 and 3.5, but their squares average more.",
        "D": "The heights change, but the closest and the furthest pairs stay the same pairs.",
    },
    hidden=True,
)
quiz.choice(
    "nested",
    "You cut one tree into 3 clusters and then into 4. How are the two results related?",
    {
        "A": "One cluster is split in two, and the others are unchanged.",
        "B": "The largest cluster is split in two, and the others are unchanged.",
        "C": "The new cluster may take rows from all three.",
    },
    right="A",
    wrong={
        "B": "The cluster that splits is the one that was made last, whatever its size.",
        "C": "That can happen with K-means. In a tree, one more cluster undoes exactly one merge.",
    },
    hidden=True,
)

# %% [markdown]
"""
Finally, set your four trees, and your cuts of them, beside labkit's.
"""

# %%
agreement = {}
for method_name, our_tree in trees.items():
    their_tree = labkit.linkage(states, method_name)
    agreement[method_name] = {
        "largest gap in height": np.abs(our_tree[:, 2] - their_tree[:, 2]).max(),
        "lowest Jaccard over all cuts": min(
            labkit.jaccard(labkit.tidy(cut_tree(our_tree.copy(), k)), labkit.cut(their_tree, k))
            for k in range(1, 17)
        ),
    }
pd.DataFrame(agreement).T.round(10)

# %% tags=["spec"]
assert np.allclose(pd.DataFrame(agreement).T, [0, 1])

# %% [markdown]
"""
Gaps of 0 and indices of 1 mean the same trees. With no start to draw and no ties to break, two
right programs must agree. What labkit adds is speed: your loop measures every pair of clusters in
every round, so ten times the rows take about a thousand times as long. By reusing distances, as in
Exercise 4, and remembering near neighbours, labkit brings that down to about a hundred.

## Recap

- One loop serves every linkage. Only the distance between clusters changes.
- The mean of the distances is not the distance between the means.
- A linkage matrix is a list of merges, and a cut replays the first of them.
- Centroid linkage can invert, so cut by the number of clusters.
- A table of distances can pass for data. You must tell a library which it is.

Before you hand in, choose **Kernel > Restart Kernel and Run All Cells**, look over the checks, and
save. Then go on to [chapter 7](../chapters/07-convex.ipynb), where clusters merge because one
objective tells them to.
"""
