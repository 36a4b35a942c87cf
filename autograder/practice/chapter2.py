# %% [markdown]
"""
# Exercises for chapter 2
"""

# %%
import numpy as np
import pandas as pd

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case

# %% [markdown]
"""
Take the rows (2, 9, 1) and (4, 3, 4).
"""

# %% tags=["spec"]
quiz = Quiz(
    "distances_by_hand",
    "Three distances by pencil",
    UNGRADED,
    hints=[
        "Write down the three differences, without their signs.",
        "Euclidean: square, add, take the root. Manhattan: add. Maximum: take the largest.",
    ],
    why="The differences are 2, 6 and 3. Their squares add up to 49, they themselves add up "
    "to 11, and the largest is 6.",
)
quiz.number(
    "euclidean",
    "What is their Euclidean distance?",
    right=7,
    wrong={
        49: "That is the squared distance. Take its square root.",
        11: "That is the Manhattan distance. Square the differences before you add them.",
    },
)
quiz.number(
    "manhattan",
    "What is their Manhattan distance?",
    right=11,
    wrong={
        1: "The differences cancelled. Drop their signs before you add them.",
        -1: "The differences cancelled, and no distance is negative. Drop their signs first.",
    },
)
quiz.number(
    "maximum",
    "What is their maximum distance?",
    right=6,
    wrong={
        3: "Drop the signs first: the second column differs by more.",
        9: "That is the largest value. You need the largest difference.",
    },
)

# %% [markdown]
"""
Give your answers to two decimal places.
"""

# %% tags=["spec"]
quiz = Quiz(
    "scales_by_hand",
    "Scale by pencil",
    UNGRADED,
    hints=[
        "A z-score divides by the standard deviation, with n - 1 under the root.",
        "A say goes with the variance. In Gower's distance, a missing value leaves its column "
        "out altogether.",
    ],
    why="The mean is 3 and the standard deviation 4, so z is 6/4. Shares go by variance: 9 "
    "out of 10. Gower's distance averages 0.25 for mass and 1 for island, and leaves the "
    "unknown sex out.",
)
quiz.number(
    "z",
    "A column holds 1, 1, 1 and 9. What is the z-score of the 9?",
    right=1.5,
    wrong={
        1.73: "You divided the sum of squares by n. Divide by n - 1.",
        0.375: "You divided by the variance. Divide by its square root.",
    },
    within=0.011,
)
quiz.number(
    "say",
    "Two columns have standard deviations of 3 and 1. On average, what share of a squared "
    "distance comes from the first, from 0 to 1?",
    right=0.9,
    wrong={
        0.75: "A column's say goes with its variance. Square the standard deviations.",
        90: "That is a percentage. Give it as a share of 1.",
    },
    within=0.011,
)
quiz.number(
    "gower",
    "Two birds differ by 900 g in mass, whose range is 3,600 g. They live on different "
    "islands. The sex of one is unknown. With equal weights, what is Gower's distance on "
    "these three columns?",
    right=0.625,
    wrong={
        0.417: "The unknown sex is left out of both sums, so divide by 2.",
        0.75: "An unknown value is not a disagreement. Leave that column out.",
        1.25: "That is the sum of the differences. Take their mean.",
    },
    within=0.011,
)

# %% [markdown]
"""
`x`, `y` and `weights` are NumPy arrays of the same length. Return the weighted Euclidean distance
between `x` and `y`, by the formula in the section "Weights".
"""


# %%
def weighted_distance(x, y, weights):
    ### BEGIN SOLUTION
    # Each weight multiplies a squared difference.
    return np.sqrt(np.sum(weights * (x - y) ** 2))
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    weighted_distance,
    "Weight the columns",
    UNGRADED,
    hints=[
        "`(x - y) ** 2` holds one squared difference for each column.",
        "Multiply by the weights, add up, and take the square root last.",
    ],
    why="Each weight multiplies a squared difference, and the root is taken last. A weight of "
    "4 is therefore the same as doubling that column.",
)
exercise.visible(
    case(np.array([1, 2]), np.array([3, 5]), np.array([4, 1])),
    case(np.array([0.5, 7, 2]), np.array([3, 1, 9]), np.array([2, 0.5, 0])),
)


@exercise.mistake("That is the squared distance. Take its square root.")
def no_root(x, y, weights):
    return np.sum(weights * (x - y) ** 2)


@exercise.mistake(
    "Your weights are squared along with the differences. Square first, and then multiply."
)
def weights_squared(x, y, weights):
    return np.sqrt(np.sum((weights * (x - y)) ** 2))


@exercise.mistake(
    "That is the plain Euclidean distance. Multiply each squared difference by its weight."
)
def unweighted(x, y, weights):
    return np.sqrt(np.sum((x - y) ** 2))


@exercise.mistake("You took the root of each term. Add the terms up first.")
def root_first(x, y, weights):
    return np.sum(np.sqrt(weights * (x - y) ** 2))


@exercise.also_correct
def by_stretching(x, y, weights):
    return np.linalg.norm(np.sqrt(weights) * (x - y))


# %% [markdown]
"""
Return the name of the **other** row of the DataFrame `table` that is nearest to the row `name`, by
Euclidean distance. Do not scale. Then compare `nearest_other(college, "Reed College")` with
`nearest_other(Z, "Reed College")`.
"""


# %%
def nearest_other(table, name):
    ### BEGIN SOLUTION
    # A row is always nearest to itself, so drop it first.
    differences = table.drop(name) - table.loc[name]
    return (differences**2).sum(axis="columns").idxmin()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    nearest_other,
    "Find the nearest neighbour",
    UNGRADED,
    hints=[
        "`table - table.loc[name]` subtracts that row from every row.",
        "Square, and add along each row. Drop `name` itself, and use `idxmin`.",
    ],
    why="A row is at distance 0 from itself, so it is dropped first. The smallest squared "
    "distance is also the smallest distance, so no root is needed.",
)
exercise.visible(
    case(
        pd.DataFrame({"x": [0, 3, 5, -9], "y": [0, 3, 0, -8]}, ["Ash", "Birch", "Cedar", "Damson"]),
        "Ash",
    ),
    case(
        pd.DataFrame({"x": [1, 8, 2, 7], "y": [30, 4, 20, 50]}, ["Elm", "Fir", "Gum", "Hazel"]),
        "Hazel",
    ),
)
# A name is right by luck too often for two cases to tell one mistake from another.
rng = np.random.default_rng(0)
for _ in range(10):
    table = pd.DataFrame(rng.permutation(99)[:18].reshape(6, 3), list("ABCDEF"), list("xyz"))
    exercise.visible(case(table, "C"))


@exercise.mistake(
    "Every row is at distance 0 from itself. Drop that row before you look for the smallest."
)
def itself(table, name):
    return name


@exercise.mistake("That is the nearest by Manhattan distance. Square the differences.")
def manhattan(table, name):
    return (table.drop(name) - table.loc[name]).abs().sum(axis="columns").idxmin()


@exercise.mistake("That is the furthest row. Take the smallest distance.")
def furthest(table, name):
    return ((table - table.loc[name]) ** 2).sum(axis="columns").idxmax()


@exercise.mistake("That is the distance. Return the name of the row: use `idxmin` for `min`.")
def distance(table, name):
    return np.linalg.norm(table.drop(name) - table.loc[name], axis=1).min()


@exercise.mistake("Differences of opposite sign cancel. Square them before you add them up.")
def signed(table, name):
    return (table.drop(name) - table.loc[name]).sum(axis="columns").idxmin()


@exercise.mistake("That is a position. Return the name of the row: use `idxmin` for `argmin`.")
def position(table, name):
    return ((table.drop(name) - table.loc[name]) ** 2).sum(axis="columns").argmin()


@exercise.also_correct
def second_in_order(table, name):
    return table.index[np.argsort(np.linalg.norm(table - table.loc[name], axis=1))[1]]
