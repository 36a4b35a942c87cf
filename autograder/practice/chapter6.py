# %% [markdown]
"""
# Exercises for chapter 6
"""

# %%
import numpy as np

import labkit

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case

# %% [markdown]
"""
Take the numbers 0, 2, 7 and 13.
"""

# %% tags=["spec"]
quiz = Quiz(
    "merges_by_hand",
    "Merge by pencil",
    UNGRADED,
    hints=[
        "Every linkage begins by merging 0 with 2.",
        "Next, compare the linkage from {0, 2} to 7 with the 6 between 7 and 13.",
    ],
    why="Single linkage joins 7 to {0, 2} at 5, and then 13 at 6. For complete linkage, 7 is "
    "7 from {0, 2}, so it joins 13 first, at 6. The average is of 7, 13, 5 and 11.",
)
quiz.number(
    "single",
    "Under single linkage, how high is the last merge?",
    right=6,
    wrong={
        5: "At 5, the 7 joins {0, 2}. One more merge is to come.",
        13: "Single linkage takes the closest pair, not the furthest.",
    },
)
quiz.number(
    "complete",
    "Under complete linkage, how high is the **second** merge?",
    right=6,
    wrong={
        7: "{0, 2} is 7 from the number 7, but another pair of clusters is closer.",
        5: "Complete linkage takes the furthest pair, so {0, 2} is 7 from the number 7.",
        13: "That is the third and last merge.",
    },
)
quiz.number(
    "average",
    "What is the average linkage between {0, 2} and {7, 13}?",
    right=9,
    wrong={
        36: "That is the sum over the four pairs. Take their mean.",
        18: "There are four pairs, so divide by 4.",
    },
)

# %% [markdown]
"""
Think of a table of 12 rows.
"""

# %% tags=["spec"]
quiz = Quiz(
    "reading_trees",
    "Reason about trees",
    UNGRADED,
    hints=[
        "Agglomeration picks a pair. Division picks one of the ways to make two groups.",
        'Look back at "Read up, not across".',
    ],
    why="Twelve rows make 12 × 11/2 pairs, but can be split in two in 2¹¹ - 1 ways. The "
    "branches at any merge can be swapped, so only the height at which two leaves join "
    "shows how alike they are.",
)
quiz.number(
    "merges",
    "Among how many options does agglomeration choose its first merge?",
    right=66,
    wrong={
        132: "A with B is the same merge as B with A.",
        11: "That is how many merges it makes. How many pairs could it begin with?",
        144: "A row cannot merge with itself, and each pair counts once.",
    },
)
quiz.number(
    "splits",
    "Among how many would division have to choose its first split?",
    right=2047,
    wrong={
        4096: "That counts each split twice, and allows an empty side.",
        2048: "One of those leaves a side empty.",
        4094: "That counts each split twice, once for each side.",
    },
)
quiz.choice(
    "leaves",
    "Two leaves stand side by side in the dendrogram. What follows?",
    {
        "A": "They are each other's nearest rows",
        "B": "They are in the same cluster at K = 2",
        "C": "Nothing, until you see the height at which they join",
    },
    right="C",
    wrong={
        "A": "Branches can swap places. Neighbouring leaves may first join at the very top.",
        "B": "The border between the two clusters also runs between two neighbouring leaves.",
    },
)

# %% [markdown]
"""
`tree` is a linkage matrix with no inversions, as a NumPy array. Return the number of clusters when
every merge at or below `height` has been made. Check it against the explorer with
`clusters_at(tree, 4)`.
"""


# %%
def clusters_at(tree, height):
    ### BEGIN SOLUTION
    # There is one cluster at the top, and each merge that is undone adds another.
    return 1 + np.sum(tree[:, 2] > height)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    clusters_at,
    "Count the clusters of a cut",
    UNGRADED,
    hints=[
        "The heights are in column 2: `tree[:, 2]`.",
        "Start from one cluster, and undo each merge that is above the cut.",
    ],
    why="Every merge joins two clusters into one. So starting from the single cluster at the "
    "top, each merge above the cut that is undone adds one.",
)
exercise.visible(
    case(np.array([[0, 1, 1, 2], [2, 5, 3, 3], [3, 4, 5, 2], [6, 7, 12, 5]]), 3),
    case(np.array([[0, 1, 1, 2], [2, 5, 3, 3], [3, 4, 5, 2], [6, 7, 12, 5]]), 6),
    case(np.array([[0, 1, 1, 2], [2, 5, 3, 3], [3, 4, 5, 2], [6, 7, 12, 5]]), 0.5),
)


@exercise.mistake(
    "That is the number of merges above the cut. Undoing them leaves one cluster more."
)
def merges_above(tree, height):
    return np.sum(tree[:, 2] > height)


@exercise.mistake("That is the number of merges made. Subtract it from the number of rows.")
def merges_below(tree, height):
    return np.sum(tree[:, 2] <= height)


@exercise.mistake("A merge exactly at the height has been made.")
def at_the_cut(tree, height):
    return 1 + np.sum(tree[:, 2] >= height)


@exercise.mistake("Column 3 holds the sizes. The heights are in column 2.")
def by_size(tree, height):
    return 1 + np.sum(tree[:, 3] > height)


@exercise.also_correct
def from_the_bottom(tree, height):
    return len(tree) + 1 - sum(merge[2] <= height for merge in tree)


# %% [markdown]
r"""
`A` and `B` are NumPy arrays that hold the rows of two clusters. Return $\Delta$, the rise in the
WCSS if they are merged.
"""


# %%
def merge_cost(A, B):
    ### BEGIN SOLUTION
    # Only the sizes and the distance between the means matter.
    apart = np.sum((A.mean(axis=0) - B.mean(axis=0)) ** 2)
    return len(A) * len(B) / (len(A) + len(B)) * apart
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    merge_cost,
    "Price a merge",
    UNGRADED,
    hints=[
        'The formula is under "Five linkages". `A.mean(axis=0)` is a cluster\'s mean.',
        "Square the differences between the means, add them, and multiply by the factor with "
        "the sizes.",
    ],
    why="Merging moves each cluster's centre to the common mean, and each of its rows pays "
    "that shift squared. Added up, this depends only on the two sizes and the distance "
    "between the means.",
)
exercise.visible(
    case(np.array([[0, 0], [2, 0]]), np.array([[4, 3]])),
    case(np.array([[1, 5], [2, 9], [6, 1]]), np.array([[9, 0], [7, 4], [8, 8], [4, 4]])),
)


@exercise.mistake(
    "That is Ward's height, the square root of twice the rise. Return the rise itself."
)
def height(A, B):
    return np.sqrt(2 * merge_cost(A, B))


@exercise.mistake(
    "That is the squared distance between the means. Multiply it by the factor with the sizes."
)
def no_sizes(A, B):
    return np.sum((A.mean(axis=0) - B.mean(axis=0)) ** 2)


@exercise.mistake(
    "`A.mean()` is one number for the whole array. Use axis=0 for the mean of each column."
)
def one_mean(A, B):
    return len(A) * len(B) / (len(A) + len(B)) * (A.mean() - B.mean()) ** 2


@exercise.also_correct
def before_and_after(A, B):
    rows = np.vstack([A, B])
    return labkit.wcss(rows, [0] * len(rows)) - labkit.wcss(rows, [0] * len(A) + [1] * len(B))
