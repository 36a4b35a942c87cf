# %% [markdown]
"""
# Exercises for chapter 4
"""

# %%
import numpy as np
import pandas as pd

import labkit

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case
from labkit.checking.rules import Close

# %% [markdown]
"""
The clusters are {0, 2, 4}, {7, 11} and {20}. Take the row 4.
"""

# %% tags=["spec"]
quiz = Quiz(
    "silhouette_by_hand",
    "A silhouette by pencil",
    UNGRADED,
    hints=[
        "For a, leave the row itself out.",
        "For b, take the mean distance to each other cluster, and keep the smaller.",
    ],
    why="From 4, its own cluster's other rows are 4 and 2 away, so a is 3. The nearest other "
    "cluster's are 3 and 7 away, so b is 5. The silhouette is (5 - 3)/5.",
)
quiz.number(
    "a",
    "What is its $a$?",
    right=3,
    wrong={
        2: "Average its distances to the two other rows, 0 and 2. It does not count itself, and "
        "the centroid plays no part.",
        6: "That is the sum of the distances. Take their mean.",
    },
)
quiz.number(
    "b",
    "What is its $b$?",
    right=5,
    wrong={
        3: "That is its distance to the nearest row. Take the mean over the whole of that cluster.",
        8.67: "You pooled the other clusters. Take each by itself, and keep the nearer.",
        16: "That is the further cluster. Take the nearer one.",
    },
    within=0.04,
)
quiz.number(
    "s",
    "What is its silhouette?",
    right=0.4,
    wrong={-0.4: "It is b - a on top, not a - b.", 0.67: "Divide by the larger of a and b."},
    within=0.01,
)

# %% [markdown]
"""
Here are some gaps, each with a standard error of 0.05.

| K | 1 | 2 | 3 | 4 | 5 | 6 |
|---|---|---|---|---|---|---|
| Gap | 0.10 | 0.40 | 0.69 | 0.72 | 0.80 | 0.75 |
"""

# %% tags=["spec"]
quiz = Quiz(
    "gap_by_hand",
    "Read a gap table",
    UNGRADED,
    hints=[
        "Go up from K = 1. Does the next gap beat this one by more than its standard error?",
        "A gap is the logarithm of the ratio of the noise's WCSS to yours.",
    ],
    why="K = 3 is the first whose gap is within a standard error of the next one's. The gap "
    "is a difference of natural logarithms, and e to the power 0.69 is about 2.",
)
quiz.number(
    "stop",
    "At which K does the rule stop?",
    right=3,
    wrong={
        5: "That is the highest gap. The rule stops earlier, at the first K that the next does "
        "not clearly beat.",
        4: "K = 4 is the one that fails to do clearly better, so the rule stops just before it.",
        2: "K = 3 beats K = 2 by far more than 0.05, so go on.",
    },
)
quiz.number(
    "ratio",
    "At K = 3, about how many times larger is the WCSS of noise than yours?",
    right=2,
    wrong={
        0.69: "That is the logarithm of the ratio. Undo it with the exponential.",
        0.5: "That is yours divided by that of noise. Turn it over.",
        4.9: "The logarithm is the natural one, so raise e to the power, not 10.",
    },
    within=0.06,
)

# %% [markdown]
"""
Draw a table of `n` rows and `p` columns of **uniform** random numbers from 0 to 1. Cluster it with
`labkit.KMeans(k)`, and return the mean silhouette. Any seed will do: the check allows for chance.
"""


# %%
def noise_silhouette(n, p, k):
    ### BEGIN SOLUTION
    # Whatever this scores, it scores with nothing there to find.
    rows = np.random.default_rng(0).uniform(size=(n, p))
    labels = labkit.KMeans(k, random_state=0).fit_predict(rows)
    return round(labkit.silhouette(rows, labels).mean(), 2)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    noise_silhouette,
    "Simulate data with no clusters",
    UNGRADED,
    hints=[
        "`np.random.default_rng().uniform(size=(n, p))` draws the table.",
        "`fit_predict` gives the labels. `labkit.silhouette(rows, labels)` gives one value "
        "for each row.",
    ],
    compare=Close(rtol=0, atol=0.04),
    why="K-means cuts any data into compact pieces, so even noise scores above 0. That score, "
    "for a table of the same size, is the yardstick for your own.",
)
exercise.visible(case(1000, 2, 4), case(300, 10, 3))


@exercise.mistake("That is what a bell-shaped cloud scores. Draw with `uniform`, not `normal`.")
def bell_shaped(n, p, k):
    rows = np.random.default_rng(0).normal(size=(n, p))
    labels = labkit.KMeans(k, random_state=0).fit_predict(rows)
    return round(labkit.silhouette(rows, labels).mean(), 2)


@exercise.mistake(
    "That is what labels drawn at random score. Let K-means choose them: it finds tight "
    "pieces even in noise."
)
def random_labels(n, p, k):
    rng = np.random.default_rng(0)
    return round(labkit.silhouette(rng.uniform(size=(n, p)), rng.integers(k, size=n)).mean(), 2)


@exercise.mistake("That is what two columns score. Draw p columns.")
def two_columns(n, p, k):
    return noise_silhouette(n, 2, k)


@exercise.also_correct
def another_draw(n, p, k):
    rows = pd.DataFrame(np.random.RandomState(5).rand(p, n).T)
    return np.mean(labkit.silhouette(rows, labkit.KMeans(k).fit(rows).labels_))


# %% [markdown]
"""
In a new cell, draw 500 rows of uniform noise in 2 columns, call them `rows`, and run
`labkit.choose_k(rows, range(1, 7))`. Do it again with 10 columns. There are no clusters in either.
"""

# %% tags=["spec"]
quiz = Quiz(
    "what_noise_scores",
    "See what the measures make of it",
    UNGRADED,
    hints=[
        "`rows = np.random.default_rng().uniform(size=(500, 2))`",
        "Read down each column of the table, and look at the differences between its lines.",
    ],
    why="Only a measure that compares with data that have no clusters can tell that there are "
    "none. With more columns, distances grow alike, so a comes close to b and the "
    "silhouette falls.",
)
quiz.choice(
    "honest",
    "In 2 columns, which measure shows that there are no clusters?",
    {
        "A": "The WCSS: it does not fall",
        "B": "The silhouette: it is near 0",
        "C": "The gap: it stays about level, where real groups would make it climb",
        "D": "Stability: it is low for every K",
    },
    right="C",
    wrong={
        "A": "It falls at every K, and fastest at first.",
        "B": "It is about 0.4, which many a report would call fair.",
        "D": "At K = 4 it is usually high, since every sample cuts the square into its quarters.",
    },
)
quiz.choice(
    "wide",
    "What happens to the mean silhouette in 10 columns?",
    {"A": "It falls to about 0.1", "B": "It stays at about 0.4", "C": "It rises above 0.5"},
    right="A",
    wrong={
        "B": "Run it and see. A silhouette's yardstick depends on the number of columns.",
        "C": "Run it and see. With more columns, distances grow more alike.",
    },
)
