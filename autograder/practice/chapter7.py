# %% [markdown]
"""
# Exercises for chapter 7
"""

# %%
import numpy as np
import pandas as pd

import labkit

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case

# %% [markdown]
"""
Take the numbers 2 and 12, with a weight of 0.5 between them.
"""

# %% tags=["spec"]
quiz = Quiz(
    "fusing_by_hand",
    "Two rows by pencil",
    UNGRADED,
    hints=[
        'Follow "Two rows by hand", with 0.5 times lambda in place of lambda.',
        "Each centroid moves by the weight times lambda, until they meet.",
    ],
    why="Each centroid moves λw towards the other: 2 when λ is 4, and the 5 that they need to "
    "meet when λ is 10. At 4 and 10, F is (4 + 4)/2 for straying, plus 2 × 6 for being "
    "apart.",
)
quiz.number(
    "centroid",
    "Where is the centroid of 2 when $\\lambda = 4$?",
    right=4,
    wrong={6: "The weight halves the pull.", 2: "That is how far it moves. Where does it end?"},
)
quiz.number(
    "fuse",
    "At which $\\lambda$ do the centroids fuse?",
    right=10,
    wrong={
        5: "The weight halves the pull, so lambda must be twice that.",
        20: "Both centroids move, so each has only half the way to go.",
        7: "That is where they meet. At which lambda?",
    },
)
quiz.number(
    "objective",
    "What is $F$ at its lowest when $\\lambda = 4$?",
    right=16,
    wrong={
        20: "The fit has a half in front.",
        28: "The penalty is multiplied by the weight too.",
        76: "The penalty's distance is not squared.",
    },
)

# %% [markdown]
"""
Choose one letter for each part.
"""

# %% tags=["spec"]
quiz = Quiz(
    "convex_or_not",
    "What does it promise?",
    UNGRADED,
    hints=["Which of your choices are part of the objective?", 'Look back at "When to choose it".'],
    why="The objective has one minimum, so no start or seed can change the result, but other "
    "weights make another objective. It suits a small table, where the weights can say "
    "which rows may join, and every level of detail is wanted.",
)
quiz.choice(
    "differ",
    "Two people run convex clustering on one table at one $\\lambda$, and get different "
    "clusters. What could explain it?",
    {
        "A": "They used different seeds",
        "B": "They used different weights",
        "C": "One of them met a local minimum",
    },
    right="B",
    wrong={
        "A": "There is one optimum, and no random start.",
        "C": "A convex objective has no second dip.",
    },
)
quiz.choice(
    "choose",
    "For which job is it the best fit?",
    {
        "A": "Five segments of a million customers, with new ones to place daily",
        "B": "The probability that each bird is of each of two overlapping species",
        "C": "Joining 200 districts into regions at every level of detail, where only adjoining "
        "districts should pull",
    },
    right="C",
    wrong={
        "A": "K-means gives a set K, speed and `predict`.",
        "B": "That needs soft membership, as in chapter 8's mixtures.",
    },
)

# %% [markdown]
r"""
Rows `i` and `j` of the NumPy array `X` are neighbours. Return their weight with the default $\phi$,
which is 2 divided by the sum of the columns' variances. For the variances use `X.var(axis=0)`. Does
the weight change if you multiply `X` by 1,000?
"""


# %%
def default_weight(X, i, j):
    ### BEGIN SOLUTION
    # Both the squared distance and the variances grow with the square of the unit.
    phi = 2 / X.var(axis=0).sum()
    return np.exp(-phi * np.sum((X[i] - X[j]) ** 2))
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    default_weight,
    "Work out a default weight",
    UNGRADED,
    hints=[
        "First find phi, and then the squared distance between `X[i]` and `X[j]`.",
        "The weight is `np.exp(-phi * squared_distance)`.",
    ],
    why="A change of unit multiplies the squared distance and the variances by the same "
    "factor. It cancels, so the weight stays the same.",
)
exercise.visible(
    case(np.array([[0, 0], [2, 0], [0, 4], [2, 4]]), 0, 1),
    case(np.array([[10, 1], [30, 7], [20, 9], [70, 3]]), 2, 1),
)


@exercise.mistake("The distance in the exponent must be squared.")
def not_squared(X, i, j):
    return np.exp(-2 / X.var(axis=0).sum() * np.linalg.norm(X[i] - X[j]))


@exercise.mistake("Your weight grows with distance. The exponent needs a minus sign.")
def growing(X, i, j):
    return 1 / default_weight(X, i, j)


@exercise.mistake(
    "`X.var()` is the variance of all the values together. Add up the variances of the columns."
)
def one_variance(X, i, j):
    return np.exp(-2 / X.var() * np.sum((X[i] - X[j]) ** 2))


@exercise.also_correct
def from_labkit(X, i, j):
    return labkit.convex_weights(X).toarray()[i, j]


# %% [markdown]
r"""
`counts` is a list of the numbers of clusters along a path, at values of $\lambda$ that are evenly
spaced on a log scale. Return the number of clusters that occurs most often, leaving out 1, which
lasts for ever. There are no ties. Try it on the geyser's `list(path.n_clusters)`.
"""


# %%
def longest_plateau(counts):
    ### BEGIN SOLUTION
    # The path ends in one cluster whatever the data, so that says nothing.
    counts = pd.Series(counts)
    return counts[counts > 1].value_counts().idxmax()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    longest_plateau,
    "Find the plateau",
    UNGRADED,
    hints=[
        "Drop the 1s first.",
        "`pd.Series(counts).value_counts()` says how often each occurs. You want the label of "
        "the largest.",
    ],
    why="With λ evenly spaced on a log scale, the count that occurs most often is the one "
    "that lasts longest. One cluster is left out, since it goes on for ever and so says "
    "nothing of the data.",
)
exercise.visible(case([9, 6, 3, 3, 3, 3, 2, 1, 1, 1, 1, 1]), case([40, 12, 7, 7, 5, 5, 5, 2, 1]))
exercise.visible(case([30, 8, 8, 8, 4, 2, 2, 1]), case([6, 4, 2, 2, 2, 1]))


@exercise.mistake("One cluster lasts for ever. Leave the 1s out.")
def keeps_one(counts):
    return pd.Series(counts).value_counts().idxmax()


@exercise.mistake("That is the plateau's length. Return its number of clusters.")
def length(counts):
    return max(counts.count(k) for k in counts if k > 1)


@exercise.mistake("That is the largest count. You need the one that occurs most often.")
def largest(counts):
    return max(counts)


@exercise.mistake("That is the last count before 1. You need the one that occurs most often.")
def last(counts):
    return min(k for k in counts if k > 1)


@exercise.also_correct
def plain_python(counts):
    return max(set(counts) - {1}, key=counts.count)
