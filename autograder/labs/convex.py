# %% [markdown]
r"""
# Convex clustering from scratch

Give every row a centroid of its own, tie it to its row, and let the centroids of neighbouring rows
pull on each other. Pull hard enough and some of them meet: those rows are a cluster. In this lab
you build that machine from its parts, solver included, with no calculus.

**Time:** about 90 minutes. **Read first:** [chapter 7](../chapters/07-convex.ipynb), on convex
clustering.

By the end you will be able to:

- compute the objective and its neighbour weights;
- explain why centroids fuse exactly, and do not merely come close;
- write a small solver, and read clusters from what it finds.

**How this lab works.** Replace `raise NotImplementedError()` with your code, run the cell, then run
the check below it. Work each small example on paper first. When the lab is graded, your functions
also meet data that you have not seen.

**From scratch** means NumPy, pandas or plain Python: handing the work to labkit, SciPy or
scikit-learn earns nothing. The one exception is `cdist` from `scipy.spatial.distance`, which you
may use throughout: `cdist(X, X)` is the table of distances between the rows of `X`. Loops earn full
marks, and no exercise needs an earlier one to be right.

## The problem

Row $x_i$ has the centroid $u_i$. Convex clustering finds the centroids that minimise

$$\underbrace{\frac{1}{2} \sum_i \lVert x_i - u_i \rVert^2}_{\text{stay near your row}}
\; + \; \lambda
\underbrace{\sum_{i < j} w_{ij} \, \lVert u_i - u_j \rVert}_{\text{stay near each other}}$$

Here $\lVert v \rVert$ is the length of $v$, the square root of the sum of its squared entries:
`np.linalg.norm(v)` in NumPy. The weight $w_{ij}$ says how hard rows $i$ and $j$ pull on each other,
and $\lambda$ turns all the pulls up or down together. In code, the rows are an array `X`, the
centroids an array `U` of the same shape, and $\lambda$ is `lam`, as `lambda` is a Python keyword.

These ten points are few enough to follow one by one.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit

dots = pd.DataFrame(
    {
        "x": [0.0, 0.7, 0.2, 0.9, 2.6, 3.4, 3.1, 1.4, 2.2, 1.6],
        "y": [0.1, 0.0, 0.9, 0.65, 0.2, 0.1, 0.95, 2.3, 2.45, 3.0],
    }
)
points = dots.to_numpy()


def draw_graph(weights, ax):
    """Draw the points, with a line for each positive weight: the heavier, the thicker."""
    for i, j in np.argwhere(np.triu(weights, 1) > 0):
        ax.plot(*points[[i, j]].T, color="0.45", lw=0.3 + 4 * weights[i, j], zorder=0)
    labkit.plots.clusters(dots, ax=ax)
    ax.set_aspect("equal")


# %% tags=["figure"]
# Ten points in three groups: at the lower left, at the right and at the top.
figure, ax = plt.subplots(figsize=(4, 3.6), layout="constrained")
draw_graph(np.zeros((10, 10)), ax)

# %% [markdown]
"""
The eye finds three groups: four points at the lower left, three at the right and three at the top.

## Weights and the objective
"""

# %% tags=["spec"]
from itertools import combinations

from scipy.spatial import distance

from autograder.authoring import Exercise, Quiz, Written, case
from labkit.checking.rules import Close, Partition

CDIST = ["scipy.spatial.distance.cdist"]


def cloud(rng, n, p):
    return rng.normal(0, 1, (n, p)).round(4)


def apart(X):
    return np.linalg.norm(X[:, None] - X, axis=2)


def some_weights(rng, n, chords):
    """A ring of edges with a few more across it, in unequal weights."""
    W = np.zeros((n, n))
    ring = rng.permutation(n)
    for i, j in [*zip(ring, np.roll(ring, 1), strict=True), *ring[: 2 * chords].reshape(2, -1).T]:
        W[i, j] = W[j, i] = round(rng.uniform(0.2, 1.5), 2)
    return W


# %% [markdown]
r"""
Close rows should pull hard and distant rows hardly at all. The usual choice is

$$w_{ij} = \exp(-\phi \, \lVert x_i - x_j \rVert^2),$$

where $\phi$ (*phi*) sets how fast the weight fades. A row does not pull on itself: $w_{ii} = 0$.

Write `gaussian_weights(X, phi)`. For $n$ rows it returns the $n$ by $n$ array of these weights.

The rows $(0, 0)$ and $(1, 1)$ have a squared distance of 2. With `phi = 0.5` their weight is
$e^{-1}$, about 0.368, and the result is `[[0, 0.368], [0.368, 0]]`. Do not round yours.
"""


# %%
def gaussian_weights(X, phi):
    """A weight for every pair of rows, which fades with their distance."""
    ### BEGIN SOLUTION
    W = np.exp(-phi * ((X[:, None] - X) ** 2).sum(axis=2))
    np.fill_diagonal(W, 0)
    return W
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    gaussian_weights,
    title="Weigh the pairs",
    points=(1, 1),
    from_scratch=True,
    allow=CDIST,
    checklist=(
        "Check in turn: the distance is squared; the exponent is -phi times that; both halves of "
        "the table are filled; only the diagonal is set to 0."
    ),
    hints=[
        "Make the table of squared distances first. np.exp then works on all of it at once.",
        "The formula gives each row a weight of 1 with itself. Skip i == j in your loops, or look "
        "up np.fill_diagonal.",
    ],
    why="The exponential of minus the squared distance is near 1 for close rows and fades "
    "quickly, so near rows pull hardest. A row does not pull on itself, so the diagonal "
    "is set to 0.",
)
assert round(gaussian_weights(np.array([[0, 0], [1, 1]]), 0.5)[0, 1], 3) == 0.368
exercise.visible(
    case(np.array([[0, 0], [1, 1]]), 0.5),
    case(np.array([[0, 1, 0], [1, 0, 0], [2, 1, 2], [0, 1, 0]]), 0.2, note="two equal rows"),
)


@exercise.hidden
def _(rng):
    for X in cloud(rng, 6, 3), cloud(rng, 4, 1)[[0, 1, 2, 1, 3]]:
        yield case(X, round(rng.uniform(0.1, 1), 2))


@exercise.mistake("You put the distance into the exponent. It should be the squared distance.")
def not_squared(X, phi):
    return np.exp(-phi * apart(X)) - np.eye(len(X))


@exercise.mistake("Each row has a weight of 1 with itself. Set the diagonal to 0.")
def self_pairs(X, phi):
    return gaussian_weights(X, phi) + np.eye(len(X))


@exercise.mistake("Your weights grow with distance. The exponent needs its minus sign.")
def no_minus(X, phi):
    return gaussian_weights(X, -phi)


@exercise.mistake("You filled in only half of the table. W[j, i] must equal W[i, j].")
def one_triangle(X, phi):
    return np.triu(gaussian_weights(X, phi))


@exercise.mistake(
    "You gave 0 to every pair at distance 0. Two different rows that are equal pull hardest of "
    "all: only the diagonal is 0."
)
def equal_rows_dropped(X, phi):
    return gaussian_weights(X, phi) * (apart(X) > 0)


@exercise.mistake("You squared the whole weight. Square the distance, inside the exponent.")
def weight_squared(X, phi):
    return not_squared(X, phi) ** 2


@exercise.mistake(
    "phi is missing from your weights. It multiplies the squared distance in the exponent."
)
def no_phi(X, phi):
    return gaussian_weights(X, 1)


@exercise.mistake(
    "Two things to mend. The exponent needs the squared distance, and the diagonal must be 0."
)
def not_squared_with_self_pairs(X, phi):
    return np.exp(-phi * apart(X))


@exercise.also_correct
def gaussian_weights_with_loops(X, phi):
    rows = list(enumerate(X))
    return [[np.exp(-phi * sum((a - b) ** 2)) * (i != j) for j, b in rows] for i, a in rows]


@exercise.also_correct
def with_cdist(X, phi):
    return pd.DataFrame(np.exp(-phi * distance.cdist(X, X) ** 2) - np.eye(len(X)))


# %% [markdown]
r"""
Write `objective(X, U, W, lam)`. It returns the value of the formula at the top of the lab, for the
centroids `U` and the symmetric array of weights `W`. Read the formula closely: one term is squared
and the other is not, and $i < j$ takes each pair once.

Let the rows be $(0, 0)$ and $(5, 6)$, with centroids $(1, 1)$ and $(4, 5)$, a weight of 2 and
$\lambda = 0.5$. The first term is $\frac{1}{2}(2 + 2) = 2$. The centroids are 5 apart, so the
second is $0.5 \times 2 \times 5 = 5$, and the objective is 7.
"""


# %%
def objective(X, U, W, lam):
    """The cost of the centroids `U`: for straying from their rows, and for staying apart."""
    ### BEGIN SOLUTION
    i, j = np.triu_indices(len(X), 1)
    penalty = (W[i, j] * np.linalg.norm(U[i] - U[j], axis=1)).sum()
    return 0.5 * ((X - U) ** 2).sum() + lam * penalty
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    objective,
    title="Compute the objective",
    points=(1, 2),
    from_scratch=True,
    allow=CDIST,
    checklist=(
        "Check in turn: the first term is half the sum of the squared differences between `X` and "
        "`U`; the second takes each pair once, as W[i, j] times the plain distance between "
        "centroids; only the second is multiplied by `lam`."
    ),
    hints=[
        "Compute the two terms separately, and hold each to the example.",
        "The first term needs no loop. For the second, loop over i, and over j from i + 1 on, and "
        "measure between rows of U.",
    ],
    why="The first term is half the squared distance from each row to its centroid. The "
    "second takes each pair once, with its distance not squared, which is what lets "
    "centroids fuse exactly.",
)
worked = np.array([[0, 0], [5, 6]]), np.array([[1, 1], [4, 5]]), np.array([[0, 2], [2, 0]]), 0.5
assert objective(*worked) == 7


def scored(rng, n, p):
    return case(cloud(rng, n, p), cloud(rng, n, p), some_weights(rng, n, 1), 1.5)


exercise.visible(case(*worked), scored(np.random.default_rng(1), 4, 3))


@exercise.hidden
def _(rng):
    return [scored(rng, 7, 2), scored(rng, 5, 4)]


@exercise.mistake(
    "You counted each pair twice, as (i, j) and as (j, i). Take only i < j, or halve the total."
)
def objective_each_edge_twice(X, U, W, lam):
    return objective(X, U, W, 2 * lam)


@exercise.mistake(
    "You squared the distances between centroids. That term takes plain lengths: with squares, "
    "centroids would come close but never fuse."
)
def squared_penalty(X, U, W, lam):
    return objective(X, U, W * apart(U), lam)


@exercise.mistake("The first term has lost its factor of one half.")
def no_half(X, U, W, lam):
    return 2 * objective(X, U, W, lam / 2)


@exercise.mistake("The second term measures between the rows of X. Measure between the centroids.")
def between_rows(X, U, W, lam):
    return objective(X, U, W, 0) + objective(X, X, W, lam)


@exercise.mistake(
    "The first term adds up distances from rows to centroids. It should add their squares."
)
def fit_not_squared(X, U, W, lam):
    return 0.5 * np.linalg.norm(X - U, axis=1).sum() + objective(U, U, W, lam)


@exercise.mistake("You left out lam. It multiplies the second term.")
def no_lambda(X, U, W, lam):
    return objective(X, U, W, 1)


@exercise.mistake("You multiply both terms by lam. It belongs to the second only.")
def lambda_on_both(X, U, W, lam):
    return lam * objective(X, U, W, 1)


@exercise.mistake("You left out the weights. Multiply each pair's distance by W[i, j].")
def objective_no_weights(X, U, W, lam):
    return objective(X, U, np.ones(W.shape), lam)


@exercise.mistake(
    "The second term is half what it should be. The one half belongs to the first term only, if "
    "you take each pair once."
)
def both_halved(X, U, W, lam):
    return objective(X, U, W, lam / 2)


@exercise.mistake(
    "Two things to mend in the second term. Take plain distances between the centroids, not their "
    "squares. And count each pair once, with i < j."
)
def squared_and_twice(X, U, W, lam):
    return objective(X, U, W * apart(U), 2 * lam)


@exercise.also_correct
def objective_with_loops(X, U, W, lam):
    total = sum(sum((x - u) ** 2) for x, u in zip(X, U, strict=True)) / 2
    for i, j in combinations(range(len(X)), 2):
        total += lam * W[i, j] * sum((U[i] - U[j]) ** 2) ** 0.5
    return total


@exercise.also_correct
def twice_and_halved(X, U, W, lam):
    return (np.linalg.norm(X - U) ** 2 + lam * np.sum(W * distance.cdist(U, U))) / 2


# %% [markdown]
"""
A thousand rows make half a million pairs, most with next to no weight. So in practice only
neighbours pull. Two rows are joined by an **edge** if *either* is among the other's $k$ nearest. A
row is not its own neighbour.

Take the numbers 0, 1 and 5, with $k = 1$. The nearest to 0 is 1, the nearest to 1 is 0, and the
nearest to 5 is 1. That makes two edges, and the table `[[0, 1, 0], [1, 0, 1], [0, 1, 0]]`.

Write `neighbour_graph(X, k)`. It returns the $n$ by $n$ array with 1 (or `True`) where two rows are
joined and 0 (or `False`) elsewhere. The checks hold no ties.
"""


# %%
def neighbour_graph(X, k):
    """Which pairs of rows are joined, because one is among the other's `k` nearest."""
    ### BEGIN SOLUTION
    gaps = np.linalg.norm(X[:, None] - X, axis=2)
    np.fill_diagonal(gaps, np.inf)
    chosen = gaps <= np.sort(gaps, axis=1)[:, [k - 1]]
    return (chosen | chosen.T).astype(int)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    neighbour_graph,
    title="Keep the neighbours",
    points=(2, 2),
    from_scratch=True,
    allow=CDIST,
    checklist=(
        "Check in turn: you sort each row's distances from the nearest; skip the row itself; take "
        "the next `k`; and set both [i, j] and [j, i] to 1."
    ),
    hints=[
        "Take one row at a time, and find its distance to every row. np.argsort then lists the "
        "rows from nearest to furthest.",
        "Which row always comes first in that list? Skip it, and take the next k.",
        "Whenever row i chooses row j, set both [i, j] and [j, i] to 1.",
    ],
    why="An infinite diagonal keeps a row from being its own neighbour. Being among the "
    "nearest is not mutual, so the table is combined with its transpose, and either row's "
    "choice makes an edge.",
)
numbers = np.array([[0], [1], [5]])
assert neighbour_graph(numbers, 1).tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
exercise.visible(
    case(numbers, 1),
    case(np.array([[0, 0], [1, 0], [0, 2], [4, 4], [9, 3], [4, 8]]), 2),
    case(cloud(np.random.default_rng(2), 8, 3).round(2), 3, note="three columns"),
)


@exercise.hidden
def _(rng):
    return [case(cloud(rng, n, p), k) for n, p, k in ((10, 3, 3), (8, 2, 1))]


def choices(X, first, last):
    """Row i marks the rows that stand `first` to `last` in its ranking. It stands at 0 itself."""
    ranks = apart(X).argsort(axis=1).argsort(axis=1)
    return (first <= ranks) & (ranks <= last)


@exercise.mistake(
    "Each row counts itself among its k nearest, at distance 0, and so has one real neighbour too "
    "few. Skip it."
)
def own_neighbour(X, k):
    return choices(X, 0, k - 1) | choices(X, 0, k - 1).T


@exercise.mistake(
    "Each row has one neighbour too few. After you pass over the row itself, you still need k more."
)
def one_too_few(X, k):
    return choices(X, 1, k - 1) | choices(X, 1, k - 1).T


@exercise.mistake(
    "Your edges run one way only. If j is among the nearest of i, mark [j, i] as well as [i, j]."
)
def one_way(X, k):
    return choices(X, 1, k)


@exercise.mistake(
    "You join two rows only if each chooses the other, which leaves outlying rows with no edge. "
    "One choice is enough."
)
def mutual(X, k):
    return choices(X, 1, k) & choices(X, 1, k).T


@exercise.mistake(
    "Rows that choose each other get a 2, so their edge counts twice. An edge is there or not: 1 "
    "or 0."
)
def neighbour_graph_each_edge_twice(X, k):
    return choices(X, 1, k).astype(int) + choices(X, 1, k).T


@exercise.mistake(
    "Each row is joined to itself. Its k neighbours are right, but the diagonal must be 0."
)
def joined_to_itself(X, k):
    return neighbour_graph(X, k) + np.eye(len(X))


@exercise.mistake("Each row chooses only its k-th nearest. It should choose all of the k nearest.")
def kth_only(X, k):
    return choices(X, k, k) | choices(X, k, k).T


@exercise.mistake("Each row has one neighbour too many. After the row itself, take exactly k.")
def one_too_many(X, k):
    return choices(X, 1, k + 1) | choices(X, 1, k + 1).T


@exercise.mistake("Each row is joined to those furthest from it. Take the k smallest distances.")
def furthest(X, k):
    return choices(X, len(X) - k, len(X)) | choices(X, len(X) - k, len(X)).T


@exercise.mistake(
    "Two things to mend. Each row counts itself among its k nearest: skip it. And each edge must "
    "be marked both as [i, j] and as [j, i]."
)
def own_neighbour_one_way(X, k):
    return choices(X, 0, k - 1)


@exercise.mistake(
    "These are the edges that you get by reading argsort's result as ranks. It holds row numbers, "
    "from the nearest row to the furthest: use them as positions."
)
def order_for_ranks(X, k):
    chosen = np.isin(apart(X).argsort(axis=1), range(1, k + 1))
    return chosen | chosen.T


@exercise.also_correct
def neighbour_graph_with_loops(X, k):
    joined = [[False] * len(X) for _ in X]
    for i in range(len(X)):
        for j in np.argsort([np.linalg.norm(X[i] - x) for x in X])[1 : k + 1]:
            joined[i][j] = joined[j][i] = True
    return joined


@exercise.also_correct
def neighbour_graph_with_pandas(X, k):
    near = pd.DataFrame(distance.cdist(X, X)).rank().isin(range(2, k + 2))
    return near | near.T


# %% [markdown]
"""
Multiply your two tables entry by entry, and you have the weights. (Cells like this one are not
graded. They stop with an error until the functions that they use are written.)
`labkit.tidy` brings what you return to one form, whether it is a list, an array or a table.
"""

# %%
fading = labkit.tidy(gaussian_weights(points.copy(), 0.5))
our_weights = {k: fading * labkit.tidy(neighbour_graph(points.copy(), k)) for k in (9, 3, 2)}
figure, axes = plt.subplots(1, 3, figsize=(10, 3.3), sharey=True, layout="constrained")
for ax, n_neighbours in zip(axes, our_weights, strict=True):
    draw_graph(our_weights[n_neighbours], ax)
    ax.set_title(f"k = {n_neighbours}: {np.count_nonzero(our_weights[n_neighbours]) // 2} edges")

# %% [markdown]
"""
With nine neighbours every pair has an edge. Three neighbours keep the thick lines within the groups
and drop most of the thin ones between them. Look at what is left with two.

## Why centroids fuse
"""

# %% [markdown]
r"""
With just two rows, the problem can be solved by thinking of forces. The first term of the objective
is a spring: it draws a centroid back to its row with a force equal to the distance between them.
The second term is a pull between the centroids of constant strength $\lambda w$, however near or
far they are. So each centroid leaves its row and goes straight towards the other, **a distance of
$\lambda w$**, where the forces balance. If they meet on the way, they stop there: they have fused.

For the rows $(0, 0)$ and $(6, 8)$, which are 10 apart, and $w = 0.5$:

| $\lambda$ | Each moves | Centroids |
|---|---|---|
| 2 | 1 | $(0.6, 0.8)$ and $(5.4, 7.2)$ |
| 20 | 5, where they meet | $(3, 4)$ and $(3, 4)$ |

Write `solve_pair(X, w, lam)`. `X` has two different rows, and `w` is their weight, a number. Return
the two centroids, as an array in the shape of `X`.
"""


# %%
def solve_pair(X, w, lam):
    """The best centroids for just two rows."""
    ### BEGIN SOLUTION
    across = X[1] - X[0]
    move = across * min(lam * w / np.linalg.norm(across), 0.5)
    return np.array([X[0] + move, X[1] - move])
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    solve_pair,
    title="Solve it for two rows",
    points=(1, 2),
    from_scratch=True,
    allow=CDIST,
    checklist=(
        "Check in turn: the direction is the arrow between the rows divided by its length; each "
        "moves lam * w, but at most half the distance; they move towards each other; the result "
        "can hold fractions."
    ),
    hints=[
        "You need a direction and a distance. An arrow divided by its own length has length 1.",
        "Neither centroid can go further than half the way. Take the smaller of that and lam * w.",
    ],
    why="Each centroid moves λw towards the other, whatever the distance between them. They "
    "meet halfway, and a larger λ cannot take them further, which is why the share is "
    "capped at 0.5.",
)
two = np.array([[0, 0], [6, 8]])
assert np.allclose(solve_pair(two, 0.5, 2), [[0.6, 0.8], [5.4, 7.2]])
assert np.allclose(solve_pair(two, 0.5, 20), [3, 4])
exercise.visible(
    case(two, 0.5, 2),
    case(two, 0.5, 14, note="a pull that is more than enough to fuse them"),
    case(np.array([[1.0, 5.0, 2.0], [3.0, 4.0, 0.0]]), 2.0, 0.15, note="three columns"),
    case(np.array([[0.0], [1.0]]), 1.0, 8, note="a very strong pull"),
)


@exercise.hidden
def _(rng):
    for p, share in (2, 0.2), (4, 0.4), (3, 0.7), (1, 3):
        X, w = cloud(rng, 2, p), rng.uniform(0.2, 0.8)
        yield case(X, w, share * apart(X)[0, 1] / w)
    yield case(rng.choice(20, (2, 2), replace=False), 0.3, 1)


@exercise.mistake(
    "With a strong pull, your centroids pass each other. They stop when they meet, halfway."
)
def overshoot(X, w, lam):
    return X + lam * w * (X[::-1] - X) / apart(X)[0, 1]


@exercise.mistake(
    "Your centroids stop only after the whole distance between the rows. Both are moving, so they "
    "meet after half of it."
)
def whole_way(X, w, lam):
    return X + min(lam * w / apart(X)[0, 1], 1) * (X[::-1] - X)


@exercise.mistake(
    "You move by lam * w times the whole arrow between the rows. The distance moved is lam * w "
    "itself: divide the arrow by its length first."
)
def arrow_not_scaled(X, w, lam):
    return X + (0.5 if lam * w >= apart(X)[0, 1] / 2 else lam * w) * (X[::-1] - X)


@exercise.mistake("You left out the weight. The pull is lam times w.")
def no_weight(X, w, lam):
    return solve_pair(X, 1, lam)


@exercise.mistake(
    "The centroids lost their fractions. A copy of an array of whole numbers holds whole numbers "
    "only: make it an array of floats."
)
def solve_pair_truncated(X, w, lam):
    return solve_pair(X, w, lam).astype(X.dtype)


@exercise.mistake(
    "You move by lam * w, or half the distance, times the whole arrow between the rows. Divide "
    "the arrow by its length first."
)
def capped_arrow_not_scaled(X, w, lam):
    return X + min(lam * w, apart(X)[0, 1] / 2) * (X[::-1] - X)


@exercise.mistake(
    "You fuse them only once lam * w is the whole distance, and before that they pass each other. "
    "Both move, so half the distance is enough."
)
def fused_too_late(X, w, lam):
    return (solve_pair if lam * w >= apart(X)[0, 1] else overshoot)(X, w, lam)


@exercise.mistake("When they fuse you return one point. Return it twice, once for each row.")
def one_centroid(X, w, lam):
    return X.mean(axis=0) if lam * w >= apart(X)[0, 1] / 2 else solve_pair(X, w, lam)


@exercise.mistake("Both centroids move the same way. The second must come back towards the first.")
def same_direction(X, w, lam):
    return X + solve_pair(X, w, lam)[0] - X[0]


@exercise.mistake(
    "Two things to mend. Divide the arrow between the rows by its length, so that each centroid "
    "moves lam * w. And stop them when they meet, halfway."
)
def neither_scaled_nor_stopped(X, w, lam):
    return X + lam * w * (X[::-1] - X)


@exercise.mistake(
    "You add the whole distance to every coordinate. Move along the line between the rows: "
    "multiply the distance by their arrow, divided by its length."
)
def no_direction(X, w, lam):
    return X + min(lam * w, apart(X)[0, 1] / 2) * np.array([[1], [-1]])


@exercise.also_correct
def from_the_middle(X, w, lam):
    middle, half = X.mean(axis=0), distance.cdist(X, X)[0, 1] / 2
    if lam * w >= half:
        return middle, middle
    return [middle + (x - middle) * (1 - lam * w / half) for x in X]


# %% [markdown]
r"""
Look at what happened to the *arrow* from one centroid to the other. It kept its direction and lost
a fixed amount of length, or vanished if it had no more to lose. This is called **shrinkage**, and
it is why centroids fuse exactly: taking away a fixed amount can reach 0, while taking away a fixed
share never does.

Write `shrink(V, amounts)`. Each row of `V` is an arrow, and the array `amounts` holds one number
for each. Return an array in the shape of `V`, in which each arrow is shorter by its amount, or is
all zeros if it was no longer than that.

| Arrow | Length | Amount | Result |
|---|---|---|---|
| $(3, 4)$ | 5 | 1 | $(2.4, 3.2)$ |
| $(3, 4)$ | 5 | 7 | $(0, 0)$ |
| $(0, 0)$ | 0 | 1 | $(0, 0)$ |
"""


# %%
def shrink(V, amounts):
    """Each row of `V`, shortened by its amount, but never past zero."""
    ### BEGIN SOLUTION
    lengths = np.linalg.norm(V, axis=1)
    kept = np.maximum(lengths - amounts, 0) / np.where(lengths > 0, lengths, 1)
    return V * kept[:, None]
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    shrink,
    title="Shrink the arrows",
    points=(2, 2),
    from_scratch=True,
    allow=CDIST,
    checklist=(
        "Check in turn: each row has its own length and its own amount; a row that is no longer "
        "than its amount becomes zeros; any other is multiplied by (length - amount) / length, in "
        "floats."
    ),
    hints=[
        "Multiplying an arrow by a positive number changes its length and keeps its direction. By "
        "what was (3, 4) multiplied in the first example?",
        "Take one row at a time. Deal first with a length that is at most the amount, and you "
        "will never divide by 0.",
    ],
    why="A row is shortened as a whole, so it keeps its direction. The maximum stops it at "
    "zero, and a row of length 0 is divided by 1 so that it does not become NaN.",
)
assert np.allclose(shrink(np.array([[3, 4]]), np.array([1])), [2.4, 3.2])
exercise.visible(
    case(np.array([[3, 4], [3, 4]]), np.array([1, 7])),
    case(
        np.array([[0.0, 0.0], [-6.0, 8.0], [0.0, -2.0]]),
        np.array([1.0, 2.5, 0.0]),
        note="an arrow of length 0, and an amount of 0",
    ),
    case(np.array([[1.0, -2.0, 2.0], [0.5, 0.1, 0.2]]), np.array([0.5, 0.3]), note="three columns"),
)


@exercise.hidden
def _(rng):
    V = cloud(rng, 6, 3)
    yield case(V, np.linalg.norm(V, axis=1) * rng.permutation([0, 0.2, 0.5, 0.9, 1.3, 2]))
    yield case(rng.integers(1, 9, size=(4, 2)) * [[1], [0], [-1], [1]], rng.uniform(0.5, 1, 4))


@exercise.mistake(
    "You shrank each coordinate on its own, which turns the arrow. Shrink its length, by "
    "multiplying the whole row by one number."
)
def shrink_each_coordinate(V, amounts):
    return np.sign(V) * np.maximum(np.abs(V) - amounts[:, None], 0)


@exercise.mistake(
    "An arrow that is shorter than its amount comes out pointing backwards. It should become zero."
)
def past_zero(V, amounts):
    return V * (1 - amounts / np.maximum(np.linalg.norm(V, axis=1), 1e-12))[:, None]


@exercise.mistake(
    "An arrow of length 0 comes out as NaN, because you divide by its length. Fused centroids "
    "give just such arrows: return zeros for them."
)
def zero_over_zero(V, amounts):
    lengths = np.linalg.norm(V, axis=1)
    return V * (np.maximum(lengths - amounts, 0) / lengths)[:, None]


@exercise.mistake(
    "You took one length for the whole table. Each row has its own: give np.linalg.norm an axis."
)
def no_axis(V, amounts):
    return V * np.maximum(1 - amounts / np.linalg.norm(V), 0)[:, None]


@exercise.mistake(
    "The results lost their fractions. An array made like V holds whole numbers if V does: make "
    "it an array of floats."
)
def shrink_truncated(V, amounts):
    return shrink(V, amounts).astype(V.dtype)


@exercise.mistake(
    "An arrow that is no longer than its amount is left as it was. It should become zero."
)
def short_arrows_kept(V, amounts):
    return np.where(shrink(V, amounts).any(axis=1, keepdims=True), shrink(V, amounts), V)


@exercise.mistake("These are the parts that are taken off. Return what is left of each arrow.")
def part_removed(V, amounts):
    return V - shrink(V, amounts)


@exercise.mistake("Each arrow is multiplied by its new length. Divide it by its old length too.")
def not_divided(V, amounts):
    return shrink(V, amounts) * np.linalg.norm(V, axis=1)[:, None]


@exercise.mistake(
    "You subtract the amount from each coordinate, which turns the arrow. Take it off the length, "
    "by multiplying the whole row by one number."
)
def subtracted(V, amounts):
    return np.maximum(V - amounts[:, None], 0)


@exercise.also_correct
def shrink_with_loops(V, amounts):
    rows = zip(V, np.hypot.reduce(V, axis=1), amounts, strict=True)
    return [v - amount * v / length if length > amount else 0 * v for v, length, amount in rows]


@exercise.also_correct
def shrink_with_pandas(V, amounts):
    table = pd.DataFrame(V)
    return table.mul(
        (1 - amounts / table.pow(2).sum(axis=1) ** 0.5).clip(lower=0).fillna(0), axis=0
    )


# %% [markdown]
"""
## A small solver
"""

# %% [markdown]
r"""
With more rows there is no formula, but there is a tug of war. Each edge $(i, j)$, with $i < j$ and
$w_{ij} > 0$, carries a **pull** $p_{ij}$: an arrow that moves $u_i$ by $p_{ij}$ and $u_j$ by
$-p_{ij}$. An edge pulls harder for as long as its ends are apart, up to its limit $\lambda w_{ij}$.

Begin with every pull at zero and `U` equal to `X`. `X` may hold whole numbers, so make `U` with
`X.astype(float)`, a copy that can hold fractions. Then repeat, `rounds` times:

1. **Pull harder.** For each edge, add $(u_j - u_i) / n$ to $p_{ij}$, where $n$ is the number of
   rows. (Dividing by $n$ keeps the centroids from swinging to and fro.)
2. **Keep to the limit.** If $p_{ij}$ is now longer than $\lambda w_{ij}$, scale it back to that
   length. The part that you take off is what `shrink` would return, but you can do without it.
3. **Place the centroids.** Start again from `X`. For each edge, add $p_{ij}$ to row $i$ and
   subtract it from row $j$. The result is the new `U`.

Follow it on the numbers 0, 3 and 9, which are rows 0, 1 and 2 of a table of one column. The edges
$(0, 1)$ and $(1, 2)$ have a weight of 1, and $\lambda = 2$:

| After round | $p_{01}$ | $p_{12}$ | Centroids |
|---|---|---|---|
| 1 | 1 | 2 | 1, 4, 7 |
| 2 | 2 | 3, cut back to 2 | 2, 3, 7 |
| 3 and later | 2 | 2 | 2, 3, 7 |

In the end each edge has either fused its ends or is pulling at its limit, and that is exactly the
minimum of the objective. (The method is called AMA, the alternating minimisation algorithm.)

Write `solve(X, W, lam, rounds)`, which returns `U`. The check leaves `rounds` at 300, and accepts
centroids within 0.01 of the minimum in every coordinate. There is only one minimum, so any other
algorithm of your own that gets there passes too.
"""


# %%
def solve(X, W, lam, rounds=300):
    """The centroids that minimise the objective, one for each row of `X`."""
    ### BEGIN SOLUTION
    i, j = np.nonzero(np.triu(W, 1))
    limits = lam * W[i, j][:, None]
    pulls, U = np.zeros((len(i), X.shape[1])), X.astype(float)
    for _ in range(rounds):
        pulls += (U[j] - U[i]) / len(X)
        lengths = np.sqrt((pulls**2).sum(axis=1, keepdims=True))
        pulls *= np.minimum(lengths, limits) / np.maximum(lengths, 1e-300)
        U = X.astype(float)
        np.add.at(U, i, pulls)
        np.subtract.at(U, j, pulls)
    return U
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    solve,
    title="Write the solver",
    points=(3, 4),
    compare=Close(rtol=0, atol=0.01),
    from_scratch=True,
    allow=CDIST,
    checklist=(
        "Check in turn: only edges with i < j and a positive weight pull; each pull is kept "
        "between rounds, and grows by (U[j] - U[i]) / n; its length is cut back to lam * W[i, j]; "
        "U is rebuilt from a fresh copy of `X` in floats."
    ),
    hints=[
        "Before the loop, list the edges, and make an array of zeros with one row per edge and as "
        "many columns as X. The pulls are kept from round to round; U is rebuilt each time.",
        "Try rounds=1 and rounds=2 on the example, and compare with the table.",
        "In each round, loop over the edges twice: once for steps 1 and 2, and once for step 3, on "
        "a fresh copy of X in floats. To scale an arrow back, multiply it by limit / length.",
    ],
    why="Each edge holds a pull that grows while its centroids are apart, up to a length of λ "
    "times its weight. A centroid is its row plus all its pulls. `np.add.at` is needed "
    "because a row is in several edges, and `U[i] += pulls` would count only one.",
)
line, chain = np.array([[0], [3], [9]]), np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
table = [solve(line, chain, 2, rounds).ravel() for rounds in (1, 2, 300)]
assert np.allclose(table, [[1, 4, 7], [2, 3, 7], [2, 3, 7]])


def partly_fused(rng, n, p):
    """A problem in which some centroids fuse, and that is solved well within the rounds given."""
    while True:
        X, W = 2 * cloud(rng, n, p), some_weights(rng, n, 1)
        lam = round(rng.uniform(0.5, 1.5), 2)
        exact = labkit.convex_path(X, [lam], weights=W, tol=1e-10)
        if (
            1 < exact.n_clusters[0] < n
            and abs(solve(X, W, lam, 100) - exact.centroids(0)).max() < 1e-4
        ):
            return case(X, W, lam, note="some centroids fuse, and some do not")


exercise.visible(
    case(line, chain, 2, note="the example in the table"),
    case(
        np.array([[0, 0], [3, 4]]), chain[:2, :2], 1, note="whole numbers, whose centroids are not"
    ),
    partly_fused(np.random.default_rng(1), 4, 2),
)


@exercise.hidden
def _(rng):
    return [partly_fused(rng, 5, 3), case(rng.choice(20, (3, 2), replace=False), chain, 1.3)]


def cut_back(pulls, limits):
    return pulls - shrink(pulls, limits)


def moved(U, i, j, pulls):
    """`U`, changed in place by the pull of each edge in turn."""
    for first, second, pull in zip(i, j, pulls, strict=True):
        U[first] += pull
        U[second] -= pull
    return U


def placed_afresh(X, U, *edges):
    return moved(X.astype(float), *edges)


def harder(pulls, gaps, n):
    return pulls + gaps / n


def tug(X, W, lam, limited=cut_back, *, pulled=harder, edges=np.triu, place=placed_afresh):
    """The solver, with each of its steps open to change."""
    i, j = np.nonzero(edges(W))
    pulls, U = np.zeros((len(i), X.shape[1])), X
    for _ in range(300):
        pulls = limited(pulled(pulls, U[j] - U[i], len(X)), lam * W[i, j])
        U = place(X, U, i, j, pulls)
    return U


@exercise.mistake("Each edge pulls twice, as (i, j) and as (j, i). List only the edges with i < j.")
def solve_each_edge_twice(X, W, lam):
    return tug(X, W, lam, edges=np.asarray)


@exercise.mistake(
    "You add the pulls to the last round's U, so they pile up. In step 3, start again from a fresh "
    "copy of X."
)
def piled_up(X, W, lam):
    return tug(X, W, lam, place=lambda X, U, *edges: moved(U.astype(float), *edges))


@exercise.mistake(
    "You limit each coordinate of a pull on its own, as np.clip does. Limit its length, by scaling "
    "the whole arrow."
)
def solve_each_coordinate(X, W, lam):
    return tug(X, W, lam, lambda pulls, limits: np.clip(pulls.T, -limits, limits).T)


@exercise.mistake(
    "In step 2 you keep what shrink returns. That is the part beyond the limit: take it off the "
    "pull, and keep the rest."
)
def kept_the_excess(X, W, lam):
    return tug(X, W, lam, shrink)


@exercise.mistake(
    "A row with several edges feels only some of them. U[rows] += pulls adds only once to a row "
    "that is listed twice: loop over the edges, or use np.add.at."
)
def repeated_index(X, W, lam):
    return tug(X, W, lam, place=lambda X, U, i, j, p: moved(X.astype(float), [i], [j], [p]))


@exercise.mistake(
    "You add fractions into an array of whole numbers, which NumPy refuses. A copy of X, or an "
    "array made like it, is one if X is. Make U with X.astype(float), and the pulls with np.zeros."
)
def whole_numbers_refused(X, W, lam):
    return tug(X, W, lam, place=lambda X, U, *edges: moved(X.copy(), *edges))


@exercise.mistake(
    "U = X gives X a second name, so moving the centroids moves the rows too. Make U with "
    "X.astype(float), which copies."
)
def rows_moved(X, W, lam):
    return tug(X, W, lam, place=lambda X, U, *edges: moved(X, *edges))


@exercise.mistake(
    "Your pulls start from zero in every round. Keep them from one round to the next, and add to "
    "them."
)
def pulls_forgotten(X, W, lam):
    return tug(X, W, lam, pulled=lambda pulls, gaps, n: gaps / n)


@exercise.mistake(
    "Your edges push the centroids apart. The pull grows by U[j] - U[i], and is added to row i "
    "and subtracted from row j."
)
def pushed_apart(X, W, lam):
    return tug(X, W, lam, pulled=lambda pulls, gaps, n: pulls - gaps / n)


@exercise.mistake("Your centroids swing to and fro. In step 1, divide by the number of rows.")
def steps_too_long(X, W, lam):
    return tug(X, W, lam, pulled=lambda pulls, gaps, n: pulls + gaps)


@exercise.mistake("Every edge has the same limit. The limit is lam times that edge's own weight.")
def solve_no_weights(X, W, lam):
    return solve(X, W > 0, lam)


@exercise.mistake(
    "These are the centroids after one round. See that `return` comes after the loop, and that "
    "each round builds on the one before."
)
def one_round(X, W, lam):
    return solve(X, W, lam, 1)


@exercise.mistake(
    "Your pulls grow with the gaps between the rows of X, which never close. Use the gaps between "
    "the centroids."
)
def gaps_between_rows(X, W, lam):
    i, j = np.nonzero(np.triu(W))
    fixed = X[j] - X[i]
    return tug(X, W, lam, pulled=lambda pulls, gaps, n: pulls + fixed / n)


@exercise.mistake(
    "Every pull is scaled to its limit, even a shorter one. Scale it only if it is longer than the "
    "limit."
)
def always_at_the_limit(X, W, lam):
    def stretched(pulls, limits):
        return pulls * (limits / np.linalg.norm(pulls, axis=1))[:, None]

    return tug(X, W, lam, stretched)


@exercise.mistake(
    "A pull that is too long becomes the number lam * w in every coordinate. Keep its direction: "
    "multiply it by limit / length."
)
def limit_for_pull(X, W, lam):
    def flattened(pulls, limits):
        return np.where(np.linalg.norm(pulls, axis=1) > limits, limits, pulls.T).T

    return tug(X, W, lam, flattened)


@exercise.mistake(
    "Your pulls have no limit, so all the centroids that are linked fuse. In step 2, cut each pull "
    "back to the length lam * W[i, j]."
)
def no_limit(X, W, lam):
    return tug(X, W, lam, lambda pulls, limits: pulls)


@exercise.mistake(
    "The centroids lose their fractions, because U holds whole numbers as X does. Make it with "
    "X.astype(float)."
)
def solve_truncated(X, W, lam):
    def place(X, U, *edges):
        U = X.copy()
        for i, j, pull in zip(*edges, strict=True):
            U[i], U[j] = U[i] + pull, U[j] - pull
        return U

    return tug(X, W, lam, place=place)


@exercise.also_correct
def solve_with_loops(X, W, lam):
    pulls = {(i, j): 0.0 for i, j in combinations(range(len(X)), 2) if W[i, j]}
    U = X
    for _ in range(300):
        placed = X.astype(float)
        for i, j in pulls:
            pull = pulls[i, j] + (U[j] - U[i]) / len(X)
            if (length := np.linalg.norm(pull)) > lam * W[i, j]:
                pull *= lam * W[i, j] / length
            pulls[i, j] = pull
            placed[i] += pull
            placed[j] -= pull
        U = placed
    return U


@exercise.also_correct
def by_reweighted_least_squares(X, W, lam):
    U = X
    for _ in range(300):
        springs = lam * W / (distance.cdist(U, U) + 1e-9)
        U = np.linalg.solve(np.diag(1 + springs.sum(axis=1)) - springs, X)
    return pd.DataFrame(U)


# %% [markdown]
"""
A solver stops after so many rounds, so centroids that have fused still differ in their last digits.
To read off clusters, call two centroids **fused** if the distance between them is at most `tol`. A
cluster is everything that is linked by such steps, directly or through other centroids.

With `tol = 0.1`, the centroids 0, 0.16, 5 and 0.08 form two clusters: 0 and 0.16 are too far apart
themselves, but 0.08 links them. The labels are `[0, 0, 1, 0]`.

Write `fused_clusters(U, tol)`. It returns one label for each row of `U`. What the clusters are
called does not matter.
"""


# %%
def fused_clusters(U, tol):
    """One label per centroid, shared by all those that steps of at most `tol` can link."""
    ### BEGIN SOLUTION
    labels = np.arange(len(U))
    for i, j in np.argwhere(np.linalg.norm(U[:, None] - U, axis=2) <= tol):
        labels[labels == labels[j]] = labels[i]
    return labels
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    fused_clusters,
    title="Read off the clusters",
    points=(2, 2),
    compare=Partition(),
    from_scratch=True,
    allow=CDIST,
    checklist=(
        "Check in turn: you test every pair's distance with <= tol; for a fused pair, save one of "
        "the two labels, and give the other to every row that has it."
    ),
    hints=[
        "Begin with a different label for every row, and then go through all the pairs.",
        "When a pair is fused, their two clusters become one. Relabel every row of one cluster, "
        "not only the row in the pair.",
    ],
    why="Being fused carries along a chain, even where its ends are further apart than `tol`. "
    "So each close pair relabels a whole cluster, and not only one row.",
)
linked = np.array([[0], [0.16], [5], [0.08]])
assert labkit.jaccard(fused_clusters(linked, 0.1), [0, 0, 1, 0]) == 1
exercise.visible(
    case(linked, 0.1, note="the last centroid links the first two"),
    case(
        np.array([[1.0, 2.0], [4.0, 4.0], [1.0, 2.25], [4.0, 4.01], [1.0, 7.0], [1.08, 7.08]]),
        0.1,
        note="pairs that are close, but not all close enough",
    ),
    case(np.array([[0.0], [2.4], [0.8], [3.2], [9.0], [1.6]]), 1.0, note="a chain, out of order"),
    case(np.array([[0.0], [3.0], [0.5]]), 0.5, note="two centroids exactly tol apart"),
    case(np.array([[1.6], [0.0], [0.8], [2.4], [9.0]]), 1.0, note="a chain, begun midway"),
)


@exercise.hidden
def _(rng):
    for p, tol in (2, 0.01), (3, 0.2):
        steps = rng.permutation([0.8] * 9 + [1.2, 1.3, 40])
        direction = rng.choice([-1, 1], p) / p**0.5
        yield case(
            rng.permutation(cloud(rng, 1, p) + np.outer(steps.cumsum() * tol, direction)), tol
        )
    yield case(rng.permutation([0, 1, 2, 3, 4, 5, 6, 7, 9, 10])[:, None] / 4, 0.25)


@exercise.mistake(
    "Every centroid is a cluster of its own. Compare each distance with tol, since a solver leaves "
    "small differences, and see that a fused pair really ends up with one label."
)
def exactly_equal(U, tol):
    return fused_clusters(U, 0)


@exercise.mistake(
    "These are the clusters that you get by comparing the squared distance with tol. Compare the "
    "distance itself."
)
def squared(U, tol):
    return fused_clusters(U, tol**0.5)


@exercise.mistake(
    "Two clusters do not join when a later row links them, as if each row took the label of the "
    "first close row that it finds. When a pair is fused, relabel the whole of one cluster."
)
def first_match(U, tol):
    labels = np.arange(len(U))
    for i, close in enumerate(apart(U) <= tol):
        labels[i] = labels[close.argmax()]
    return labels


@exercise.mistake(
    "Chains break apart, as they do when only one row of a fused pair is relabelled. Relabel every "
    "row that shares its label."
)
def one_row_relabelled(U, tol):
    labels = np.arange(len(U))
    for i, j in np.argwhere(np.triu(apart(U) <= tol)):
        labels[j] = labels[i]
    return labels


@exercise.mistake(
    "These are the groups that rounding the centroids gives. Two very close numbers can round "
    "apart, and two distant ones together. Measure the distances between them."
)
def rounded(U, tol):
    return np.unique(np.round(U / tol), axis=0, return_inverse=True)[1]


@exercise.mistake("Centroids that are exactly tol apart are fused too. At most means <=.")
def tol_left_out(U, tol):
    return fused_clusters(U, np.nextafter(tol, 0))


@exercise.mistake(
    "You fuse two centroids that are within tol in each coordinate, but further apart than that. "
    "Compare the distance, which takes in all the coordinates."
)
def coordinate_by_coordinate(U, tol):
    return np.linalg.matrix_power(np.abs(U[:, None] - U).max(axis=2) <= tol, len(U)).argmax(axis=1)


@exercise.mistake(
    "Part of a chain is left behind. That happens if the label that you are looking for changes "
    "while you relabel its cluster: save the old label first, and relabel every row that has it."
)
def label_changes_midway(U, tol):
    labels = np.arange(len(U))
    for i, j in np.argwhere(np.triu(apart(U) <= tol)):
        labels[: j + 1][labels[: j + 1] == labels[j]] = labels[i]
    return labels


@exercise.mistake(
    "Only centroids in neighbouring rows are fused. The rows are in no order: compare every pair."
)
def neighbouring_rows(U, tol):
    return np.cumsum([0, *(np.diag(apart(U), 1) > tol)])


@exercise.mistake(
    "Your clusters reach only one step from the centroid that starts them. Follow each chain to "
    "its end: whatever is fused with a member joins too."
)
def one_step_only(U, tol):
    labels = np.full(len(U), -1)
    for i, close in enumerate(apart(U) <= tol):
        if labels[i] < 0:
            labels[close] = i
    return labels


@exercise.also_correct
def by_spreading_out(U, tol):
    names = {}
    for first in reversed(range(len(U))):
        waiting = [first]
        while waiting:
            if (row := waiting.pop()) not in names:
                names[row] = f"cluster of {first}"
                waiting += [j for j in range(len(U)) if np.linalg.norm(U[row] - U[j]) <= tol]
    return [names[row] for row in range(len(U))]


@exercise.also_correct
def by_matrix_powers(U, tol):
    return np.linalg.matrix_power(distance.cdist(U, U) <= tol, len(U)).argmax(axis=1)


# %% [markdown]
r"""
Now run the whole machine on the ten points, with three neighbours and three values of $\lambda$.
"""

# %%
lambdas = [0.1, 2, 20]

# %%
our_centroids = [labkit.tidy(solve(points.copy(), our_weights[3].copy(), each)) for each in lambdas]
our_labels = [pd.factorize(labkit.tidy(fused_clusters(U.copy(), 0.01)))[0] for U in our_centroids]
figure, axes = plt.subplots(1, 3, figsize=(10, 3.3), sharey=True, layout="constrained")
for ax, each, found, groups in zip(axes, lambdas, our_centroids, our_labels, strict=True):
    ax.plot(*np.stack([points, found]).transpose(2, 0, 1), color="0.7", lw=1, zorder=0)
    labkit.plots.clusters(dots, groups, legend=False, ax=ax)
    ax.scatter(*found.T, marker="x", color="black")
    ax.set(title=f"λ = {each}, clusters: {groups.max() + 1}", aspect="equal")

# %% tags=["spec"]
assert [len(set(groups)) for groups in our_labels] == [10, 3, 1]
assert np.allclose(our_centroids[-1], points.mean(axis=0), atol=0.01)

# %% [markdown]
"""
Crosses are centroids, and a grey line ties each to its row. On the left they have set out, but none
have met. In the middle they have fused into the three groups that you saw. On the right all ten are
at the mean of the data.
"""

# %% [markdown]
"""
In the middle panel, compare each cross with the place where K-means would put the centroid of the
same cluster. How do they differ, and why? Then give one thing that convex clustering offers and
K-means does not. Three or four sentences are enough.
"""

# %% tags=["spec"]
Written(
    "against_kmeans",
    title="Are these the K-means centroids?",
    rubric=[
        (
            1,
            "Sees that the centroids lie off the cluster means, towards the other clusters.",
        ),
        (1, "Explains this by the edges between clusters, which go on pulling."),
        (1, "Names an advantage: one minimum whatever the start, or a path over all K."),
    ],
    model_answer="""
    K-means would put each centroid at the mean of its cluster, but these lie off the means, towards
    the middle of the picture. The pulls within a cluster cancel out, while the edges that lead to
    other clusters are still pulling at their limits, and drag the fused centroid their way. In
    return the objective has a single minimum, so the result does not depend on a start and no
    restarts are needed.
    """,
    why="The penalty goes on pulling between clusters after it has fused the rows within "
    "them. That one fact explains why the centroids are not the means.",
)
means = dots.groupby(our_labels[1]).transform("mean").to_numpy()
from_middle = [np.linalg.norm(U - points.mean(axis=0), axis=1) for U in (our_centroids[1], means)]
assert (from_middle[0] < from_middle[1] - 0.05).all()

# %% [markdown]
"""
Work these out on paper or with your functions. Replace each `"?"` with a number, or with an
option's letter in quotation marks.
"""

# %% tags=["spec"]
quiz = Quiz(
    "reasoning",
    title="Reason about the path",
    points=(2, 2),
    hints=[
        "For the first two parts, ask how far an edge can move a centroid.",
        "For the others, make X (one column) and a symmetric W, and run your solver, or "
        "labkit.convex_path(X, [lam], weights=W).centroids(0).",
    ],
    why="Each row moves λw, so two rows 6 apart meet when 2 × 0.25 × λ = 6. Only λ times the "
    "weight matters. The strong edge drags the first centroid onto the second and then "
    "past it: at λ = 2 it is pulled 2 to the right and 0.2 back, to 1.8.",
)
quiz.number(
    "meeting",
    "Two rows are 6 apart and have a weight of 0.25. What is the smallest λ at which they fuse?",
    right=12,
    wrong={
        24: "That would carry one centroid all the way. Both of them move.",
        3: "That is the distance that each must move. The pull is λ times the weight.",
        1.5: "Each moves half the distance, and the pull is λ times the weight: solve for λ.",
        0.75: "A lighter edge needs a larger λ: divide by the weight.",
    },
)
quiz.choice(
    "doubling",
    "You double every weight. Which change gives back the centroids that you had before?",
    {"A": "Halving λ.", "B": "Doubling λ.", "C": "Dividing λ by 4.", "D": "None is needed."},
    right="A",
    wrong={
        "B": "That makes every limit four times what it was.",
        "C": "The weights are not squared in the objective.",
        "D": "Only the second term has doubled, so the balance between the terms has changed.",
    },
)
quiz.choice(
    "splitting",
    "The rows are the numbers 0, 1 and 10. The first has an edge of weight 0.1 to the second, and "
    "one of weight 1 to the third. There is no other edge. What are the first two centroids doing "
    "at λ = 0.9 and at λ = 2?",
    {
        "A": "They are apart at both.",
        "B": "They are apart at 0.9 and fused at 2.",
        "C": "They are fused at 0.9 and apart at 2.",
        "D": "They are fused at both.",
    },
    right="C",
    wrong={
        "A": "The third row drags the first centroid up to the second. Solve for λ = 0.9.",
        "B": "Solve both. The first centroid moves fast, because of its heavy edge to the third.",
        "D": "Unlike a merge in a tree, a fusion can come undone: the heavy edge drags the first "
        "centroid on, and the light one cannot hold the second to it.",
    },
    hidden=True,
)
quiz.number(
    "dragged",
    "For the same three rows at λ = 2, where is the first centroid? Give one decimal.",
    right=1.8,
    within=0.02,
    wrong={
        2.2: "By now it has passed the second centroid, so the light edge pulls it back.",
        2: "That is the pull of the heavy edge alone. The light edge pulls too.",
        1.5: "That is where the first two would be if they were fused. Can their edge hold them?",
    },
    hidden=True,
)
trio, forked = np.array([[0], [1], [10]]), np.array([[0, 0.1, 1], [0.1, 0, 0], [1, 0, 0]])
assert np.allclose([solve(trio, forked, lam)[:2, 0] for lam in (0.9, 2)], [[0.95] * 2, [1.8, 1.2]])
meeting = [np.ptp(solve_pair(np.array([[0], [6]]), 0.25, lam)) for lam in (11.9, 12)]
assert meeting[0] > meeting[1] == 0

# %% [markdown]
"""
## Your code against labkit

labkit builds its own weights from the same settings, and solves until it can prove that its
objective is within a millionth of the minimum.
"""

# %%
their_weights = labkit.convex_weights(points, n_neighbors=3, phi=0.5)
path = labkit.convex_path(points, lambdas, weights=their_weights)

# %%
print("same weights:", np.allclose(our_weights[3], their_weights.toarray()))
comparison = {
    f"λ = {each}": {
        "your objective": labkit.tidy(
            objective(points.copy(), our_centroids[at].copy(), our_weights[3].copy(), each)
        ),
        "labkit's objective": path.objectives[at],
        "largest gap in centroids": np.abs(our_centroids[at] - path.centroids(at)).max(),
        "Jaccard": labkit.jaccard(our_labels[at], path.labels(at)),
    }
    for at, each in enumerate(lambdas)
}
pd.DataFrame(comparison).T.round(3)

# %% tags=["spec"]
assert np.allclose(our_weights[3], their_weights.toarray())
assert np.diff(np.sort(apart(points))[:, 2:5]).min() > 0.01  # no tie for the last neighbour
for ours, theirs, gap, agreement in pd.DataFrame(comparison).T.to_numpy():
    assert abs(ours - theirs) < 0.005 and gap < 0.001 and agreement == 1

# %% [markdown]
r"""
Two different programs, and one answer, to two decimals or better: that is what a single
minimum buys. A Jaccard index of 1 means the same clusters.

With *two* neighbours, though, the two programs part. Here are both graphs, and the number of
clusters that each gives when $\lambda$ is huge.
"""

# %%
graphs = {"Yours": our_weights[2], "labkit's": labkit.convex_weights(points, 2, 0.5).toarray()}
figure, axes = plt.subplots(1, 2, figsize=(7, 3.3), sharey=True, layout="constrained")
endings = [labkit.convex_path(points, [1000], weights=graph) for graph in graphs.values()]
for ax, owner, ending in zip(axes, graphs, endings, strict=True):
    draw_graph(graphs[owner], ax)
    ax.set_title(f"{owner}, clusters at λ = 1000: {ending.n_clusters[0]}")

# %% [markdown]
"""
Look for the lines that are in one panel and not in the other.
"""

# %% [markdown]
r"""
Why can no $\lambda$ give one cluster with your two-neighbour weights? What has labkit done about
it? And is your graph's answer, three clusters over an endless range of $\lambda$, good evidence
that the data hold three clusters? Three to five sentences are enough.
"""

# %% tags=["spec"]
Written(
    "disconnected",
    title="A path that never ends in one cluster",
    rubric=[
        (1, "Says that the graph is in three pieces, and that without an edge there is no pull."),
        (1, "Sees that labkit adds short edges between the pieces, to connect the graph."),
        (1, "Says that the count comes from the choice of k, so it is weak evidence by itself."),
    ],
    model_answer="""
    With two neighbours my graph falls into three pieces. Lambda only multiplies the weights, so
    between pieces the pull stays 0, and each piece ends at its own mean. labkit adds the shortest
    edges between pieces until the graph is connected, two of them here, so its path can end in one
    cluster. My three clusters are just the pieces of the graph, settled by k before any solving: a
    small k breaks up even structureless data. I would trust them only if they also last over a long
    range of lambda with a connected graph, and for other values of k.
    """,
    why="λ scales the pulls that exist, and cannot make new ones. So the number of clusters "
    "at the end of the path is set by the graph, and is not a finding about the data.",
)
assert [ending.n_clusters[0] for ending in endings] == [3, 1]
assert np.count_nonzero(graphs["labkit's"]) - np.count_nonzero(graphs["Yours"]) == 2 * 2

# %% [markdown]
r"""
## Recap

- The objective trades staying near the rows against staying near each other, and $\lambda$ sets the
  rate.
- A penalty on plain lengths takes a fixed amount off each gap, so gaps close exactly.
- A solver is a tug of war in which each edge pulls until its ends meet or it reaches its limit.
- The weights are part of the model. Look at their graph before you trust the clusters.

Before you hand in, choose **Kernel > Restart Kernel and Run All Cells**, look over the checks, and
save. Then go on to [chapter 8](../chapters/08-beyond-round-clusters.ipynb), on clusters that
are not round.
"""
