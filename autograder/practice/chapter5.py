# %% [markdown]
"""
# Exercises for chapter 5
"""

# %%
import numpy as np
import pandas as pd

import labkit

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case

# %% [markdown]
"""
One clustering is {A, B, C} {D, E, F}. Another is {A, B} {C, D} {E, F}.
"""

# %% tags=["spec"]
quiz = Quiz(
    "pairs_by_hand",
    "Count pairs by pencil",
    UNGRADED,
    hints=[
        "List the pairs that are together in each: there are six in the first, and three in "
        "the second.",
        "Jaccard is the pairs in both lists, divided by the pairs in at least one.",
    ],
    why="The first clustering has 6 pairs and the second 3. AB and EF are in both, so 6 + 3 - "
    "2 = 7 are in either, and the index is 2/7.",
)
quiz.number(
    "both",
    "How many pairs are together in both?",
    right=2,
    wrong={
        4: "Count AB and BA as one pair. And count pairs, not rows.",
        3: "C and D are together in the second only.",
    },
)
quiz.number(
    "jaccard",
    "What is the Jaccard index, to two decimal places?",
    right=0.286,
    wrong={
        0.222: "You counted the shared pairs twice below the line. Seven pairs are together in at "
        "least one.",
        0.667: "Divide by the pairs that are together in either clustering, and leave out those "
        "apart in both.",
        0.333: "Below the line, count CD too: it is together in the second.",
    },
    within=0.007,
)

# %% [markdown]
"""
Choose the best reading of each result.
"""

# %% tags=["spec"]
quiz = Quiz(
    "weigh_evidence",
    "Weigh the evidence",
    UNGRADED,
    hints=["What would unrelated clusterings score?", "What would slices of one cloud show?"],
    why="Chance for two equal clusters is about 1/3, so 0.34 shows no agreement. Slices of a "
    "single cloud also differ in whatever is correlated with the columns that were cut, "
    "so such a difference does not prove separate groups.",
)
quiz.choice(
    "chance",
    "Two clusterings, each into two equal clusters, have a Jaccard index of 0.34.",
    {
        "A": "They agree on a third of the rows",
        "B": "They agree about as well as coin tosses would",
        "C": "They agree moderately well",
    },
    right="B",
    wrong={
        "A": "The index counts pairs, not rows. And see what chance gives.",
        "C": "For two equal clusters, chance alone gives 1 / (2K - 1), which is a third.",
    },
)
quiz.choice(
    "held_back",
    "Three clusters of customers, made from their spending, differ widely in age, which "
    "was held back.",
    {
        "A": "So there are three separate kinds of customer",
        "B": "So age leaked into the clustering",
        "C": "So the clusters tell us something about age",
    },
    right="C",
    wrong={
        "A": "Slices of one cloud would differ in age too, if age is correlated with spending.",
        "B": "Age need only be correlated with spending.",
    },
)

# %% [markdown]
"""
`labels` is a list with each row's cluster. Return the share of all pairs of different rows that are
in the same cluster. This is the $p$ in the formula for chance.
"""


# %%
def share_together(labels):
    ### BEGIN SOLUTION
    # A cluster of s rows holds s(s - 1)/2 pairs. The halves cancel.
    sizes, n = pd.Series(labels).value_counts(), len(labels)
    return (sizes * (sizes - 1)).sum() / (n * (n - 1))
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    share_together,
    "Share of pairs together",
    UNGRADED,
    hints=[
        "How many pairs are there among s rows?",
        "Add s(s - 1)/2 over the clusters, and divide by the same for all n rows.",
    ],
    why="A cluster of s rows holds s(s - 1)/2 pairs, and the whole table n(n - 1)/2. Counting "
    "from the sizes saves listing the pairs.",
)
exercise.visible(case([0, 0, 0, 0, 1]), case(["a", "b", "a", "c", "b", "a", "a"]))


@exercise.mistake("You paired each row with itself too. Among s rows there are s(s - 1)/2 pairs.")
def self_pairs(labels):
    return (pd.Series(labels).value_counts(normalize=True) ** 2).sum()


@exercise.mistake("That is the number of pairs together. Divide it by the number of all pairs.")
def count(labels):
    sizes = pd.Series(labels).value_counts()
    return (sizes * (sizes - 1) / 2).sum()


@exercise.mistake(
    "1/K is only near the truth, and only for clusters of equal size. Count the pairs."
)
def equal_sizes(labels):
    return 1 / len(set(labels))


@exercise.also_correct
def pair_by_pair(labels):
    return np.mean([a == b for i, a in enumerate(labels) for b in labels[:i]])


# %% [markdown]
"""
`inside` is a Series of True and False that marks one cluster's rows in the DataFrame `table`.
Return the name of the column on which the cluster's mean is furthest from the overall mean, above
**or below**, in standard deviations of the whole column. Try it with `clusters == 0` on the
colleges' numeric columns.
"""


# %%
def stands_out(table, inside):
    ### BEGIN SOLUTION
    # Standard deviations make the columns comparable.
    z = (table[inside].mean() - table.mean()) / table.std()
    return z.abs().idxmax()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    stands_out,
    "Find what sets a cluster apart",
    UNGRADED,
    hints=[
        "`table[inside].mean()` gives the cluster's means.",
        "Subtract the overall means, divide by `table.std()`, drop the signs, and use `idxmax`.",
    ],
    why="Dividing by each column's standard deviation makes the differences comparable. The "
    "absolute value lets a mean that is far below count as much as one far above.",
)
exercise.visible(
    case(
        pd.DataFrame({"fee": [9000, 1000, 2000, 7000], "size": [1, 1, 9, 9], "rate": [8, 5, 2, 4]}),
        pd.Series([True, True, False, False]),
    ),
    case(
        pd.DataFrame({"fee": [900, 100, 200, 700], "size": [5, 4, 6, 5], "rate": [2, 2, 2, 9]}),
        pd.Series([False, False, False, True]),
    ),
)
# A name is right by luck too often for two cases to tell one mistake from another.
rng = np.random.default_rng(0)
for _ in range(12):
    values = rng.normal([500, 20, 900, 6], [200, 6, 3, 1], (6, 4)).round(1)
    table = pd.DataFrame(values, columns=["fee", "size", "rate", "age"])
    exercise.visible(case(table, pd.Series(table.index < 2)))


@exercise.mistake(
    "In raw units, the column with the largest numbers wins. Divide by each column's "
    "standard deviation."
)
def raw_units(table, inside):
    return (table[inside].mean() - table.mean()).abs().idxmax()


@exercise.mistake("A cluster can stand out by being low. Drop the signs with `.abs()`.")
def only_above(table, inside):
    return ((table[inside].mean() - table.mean()) / table.std()).idxmax()


@exercise.mistake(
    "That is the column with the largest mean. Compare each mean with the overall one."
)
def largest_mean(table, inside):
    return table[inside].mean().idxmax()


@exercise.mistake("You divided by the variance. Divide by the standard deviation.")
def by_variance(table, inside):
    return ((table[inside].mean() - table.mean()) / table.var()).abs().idxmax()


@exercise.mistake("You divided by the overall mean. Divide by the standard deviation.")
def by_mean(table, inside):
    return (table[inside].mean() / table.mean() - 1).abs().idxmax()


@exercise.mistake(
    "That is how far it stands out. Return the column's name: use `idxmax` for `max`."
)
def value(table, inside):
    return ((table[inside].mean() - table.mean()) / table.std()).abs().max()


@exercise.also_correct
def from_z_scores(table, inside):
    return abs(labkit.zscore(table)[inside].mean()).sort_values().index[-1]
