# %% [markdown]
"""
# Exercises for chapter 9
"""

# %%
import numpy as np
import pandas as pd

import labkit

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case

# %% [markdown]
"""
In one column, row A differs from B by 1, and from C by 7.
"""

# %% tags=["spec"]
quiz = Quiz(
    "dimensions_by_hand",
    "Many columns by pencil",
    UNGRADED,
    hints=[
        "Add the squared differences, and then take the root.",
        "The shares of the components add up.",
    ],
    why="The 15 columns add 15 to both squared distances, which become 16 and 64, so a ratio "
    "of 7 shrinks to 2. The components hold 50%, then 75%, then 90% of the variance.",
)
quiz.number(
    "ratio",
    "Add 15 columns, in each of which A differs from both by 1. How many times further "
    "from A is C than B?",
    right=2,
    wrong={
        7: "That was before the 15 columns were added.",
        4: "That is the ratio of the squared distances. Take its root.",
        1.375: "That is for Manhattan distance. Use Euclidean.",
    },
    within=0.01,
)
quiz.number(
    "components",
    "Five z-scored columns have principal components with variances 2.5, 1.25, 0.75, 0.3 "
    "and 0.2. How many components hold at least 80% of the variance?",
    right=3,
    wrong={2: "Two hold 3.75 of 5, which is 75%.", 4: "Three already hold 4.5 of 5."},
)

# %% [markdown]
"""
You want to predict what each customer will spend next year, with a cluster as one feature.
"""

# %% tags=["spec"]
quiz = Quiz(
    "leak_or_not",
    "Spot the leak",
    UNGRADED,
    hints=["What will you know on the day that you predict?", "What does PCA look for?"],
    why="Clusters made from the target carry the answer into the feature, however the folds "
    "are drawn. PCA keeps variance and not separation, so groups may lie along a "
    "direction that it drops.",
)
quiz.choice(
    "feature",
    "Which clusters leak the target?",
    {
        "A": "Those made from age and last year's spending",
        "B": "Those made from age and next year's spending, on the training rows only",
        "C": "Those made from postcode, inside a pipeline",
    },
    right="B",
    wrong={
        "A": "Both are known when you predict, so they are fair.",
        "C": "The postcode is known, and the pipeline refits in each fold.",
    },
)
quiz.choice(
    "pca",
    "The first two components hold 90% of the variance, and show no groups. What follows?",
    {
        "A": "There are no groups",
        "B": "K-means will do worse on all the columns",
        "C": "Any groups lie in directions with less variance, or overlap in this view",
    },
    right="C",
    wrong={
        "A": "They could lie along a component with little variance.",
        "B": 'It may do better, as in "When PCA backfires".',
    },
)

# %% [markdown]
"""
Return the standard deviation of the Euclidean distances between all pairs of rows of `X`, divided
by their mean. Use `labkit.distances` and `np.std`. Then try it on random tables of 2, 20 and 200
columns.
"""


# %%
def distance_spread(X):
    ### BEGIN SOLUTION
    # Dividing by the mean makes tables of any width comparable.
    distances = labkit.distances(X)
    return np.std(distances) / np.mean(distances)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    distance_spread,
    "Measure the concentration",
    UNGRADED,
    hints=["`labkit.distances(X)` lists each pair once.", "Divide `np.std` of that by its mean."],
    why="Distances grow with the number of columns, so their spread is taken as a share of "
    "their mean. As that share falls, the nearest row is hardly nearer than any other.",
)
exercise.visible(
    case(np.array([[0, 0], [3, 4], [6, 0]])),
    case(np.array([[1, 5, 2], [2, 9, 0], [6, 1, 1], [9, 9, 9]])),
)


@exercise.mistake("That is the standard deviation alone. Divide it by the mean distance.")
def not_relative(X):
    return np.std(labkit.distances(X))


@exercise.mistake("You used the variance. Take the standard deviation.")
def variance(X):
    return np.var(labkit.distances(X)) / np.mean(labkit.distances(X))


@exercise.mistake("That is the spread of the values in X. Work out the distances first.")
def of_values(X):
    return np.std(X) / np.mean(X)


@exercise.also_correct
def pair_by_pair(X):
    distances = [np.linalg.norm(a - b) for i, a in enumerate(X) for b in X[:i]]
    return np.std(distances) / np.mean(distances)


# %% [markdown]
"""
`labels` is a NumPy array of cluster numbers from 0 to `k - 1`. Return a table with a row for each
label and **`k` columns**, with a 1 in the cluster's column and 0 elsewhere. A test fold may hold no
row of some cluster, and must still get that column.
"""


# %%
def membership_columns(labels, k):
    ### BEGIN SOLUTION
    # Compare each label with every possible cluster number.
    return (labels[:, None] == np.arange(k)).astype(int)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    membership_columns,
    "Turn clusters into features",
    UNGRADED,
    hints=["Start from `np.zeros((len(labels), k))`.", "In row i, set column `labels[i]` to 1."],
    why="Comparing with every number from 0 to k - 1 always gives k columns. Columns made "
    "from the labels that happen to occur would differ from fold to fold.",
)
exercise.visible(case(np.array([0, 2, 1, 2]), 3), case(np.array([3, 0, 3]), 4))


@exercise.mistake(
    "A cluster that has no rows here lost its column, so the model would misread the "
    "others. Always make k columns."
)
def only_those_seen(labels, k):
    return pd.get_dummies(labels).astype(int)


@exercise.mistake(
    "Cluster numbers are arbitrary, so they cannot go in as one column. Make k columns of "
    "0s and 1s."
)
def one_column(labels, k):
    return labels


@exercise.also_correct
def from_identity(labels, k):
    return np.eye(k)[labels]
