# %% [markdown]
"""
# Exercises for chapter 8
"""

# %%
import numpy as np

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case

# %% [markdown]
"""
For the first two parts, a cluster holds the rows (0, 5), (1, 0), (2, 1), (4, 2) and (43, 3).
"""

# %% tags=["spec"]
quiz = Quiz(
    "centres_by_hand",
    "Centres and shares by pencil",
    UNGRADED,
    hints=[
        "K-medians takes the median of each column by itself.",
        "Multiply each share by its density. Then divide by the sum of the products.",
    ],
    why="The median of 0, 1, 2, 4 and 43 takes no notice of how large 43 is. Only a medoid is "
    "chosen from among the rows. Share times density gives 0.15 and 0.10, and 0.15 is 0.6 "
    "of their sum.",
)
quiz.number(
    "median",
    "What is the first coordinate of its K-medians centre?",
    right=2,
    wrong={10: "That is the mean, which the 43 drags along."},
)
quiz.choice(
    "is_a_row",
    "Which method's centre is sure to be one of the rows?",
    {"A": "K-means", "B": "K-medians", "C": "K-medoids"},
    right="C",
    wrong={
        "A": "A mean is seldom one of the rows.",
        "B": "Its coordinates can come from different rows. Here it is (2, 2), which is no row.",
    },
)
quiz.number(
    "responsibility",
    "Two components have shares 0.75 and 0.25. At some row their densities are 0.2 and "
    "0.4. What is the first one's responsibility?",
    right=0.6,
    wrong={
        0.333: "You left out the shares. Multiply each density by its share first.",
        0.15: "Divide by the sum of both products.",
        0.4: "That is the second component's.",
    },
    within=0.01,
)

# %% [markdown]
r"""
Take the numbers 0, 1, 2, 3, 7, 8, 15, 16 and 17, with $\varepsilon = 1.5$ and $m = 3$.
"""

# %% tags=["spec"]
quiz = Quiz(
    "dbscan_by_hand",
    "DBSCAN by pencil",
    UNGRADED,
    hints=[
        "For each number, count those within 1.5 of it, itself included.",
        "A number that is not core is still in a cluster if a core point is within reach.",
    ],
    why="Counting itself, each of 1, 2 and 16 has three numbers within 1.5. Neither 7 nor 8 "
    "is a core point or near one. With m = 2 they are both core points, and make a third "
    "cluster.",
)
quiz.number(
    "core",
    "How many core points are there?",
    right=3,
    wrong={
        0: "A row counts itself among the m.",
        7: "That includes the border points, which have only two numbers within reach.",
    },
)
quiz.number(
    "noise",
    "How many numbers are noise?",
    right=2,
    wrong={
        6: "A number within reach of a core point is a border point, not noise.",
        0: "7 and 8 are near each other, but neither is near a core point.",
    },
)
quiz.number(
    "clusters",
    "How many clusters are there with $m = 2$ instead?",
    right=3,
    wrong={2: "With m = 2, the numbers 7 and 8 are core points too."},
)

# %% [markdown]
"""
`distances` is a NumPy array with a row for each row of data and a column for each centroid, as
`model.transform` gives. Return, for each row, its smallest distance divided by its **second**
smallest.
"""


# %%
def doubt(distances):
    ### BEGIN SOLUTION
    # Sorting each row puts its two nearest centroids first.
    ordered = np.sort(distances, axis=1)
    return ordered[:, 0] / ordered[:, 1]
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    doubt,
    "Let K-means show its doubts",
    UNGRADED,
    hints=[
        "`np.sort(distances, axis=1)` sorts within each row.",
        "Divide column 0 of the result by column 1.",
    ],
    why="Sorting each row puts its two nearest centroids first. Their ratio is near 0 beside "
    "a centroid and 1 on a border, where K-means is guessing.",
)
exercise.visible(
    case(np.array([[1, 4, 2], [9, 3, 3], [5, 8, 1]])),
    case(np.array([[2.0, 0.5], [1.5, 2.5], [6.0, 3.0]])),
)


@exercise.mistake("You divided by the largest distance. The rival is the second nearest centroid.")
def by_furthest(distances):
    return distances.min(axis=1) / distances.max(axis=1)


@exercise.mistake("You used the first two centroids. Sort each row, to find its own nearest two.")
def unsorted(distances):
    return distances[:, 0] / distances[:, 1]


@exercise.mistake("The ratio is upside down. Put the smallest distance on top.")
def upside_down(distances):
    return 1 / doubt(distances)


@exercise.mistake("You sorted down the columns. Sort within each row, with axis=1.")
def down_columns(distances):
    ordered = np.sort(distances, axis=0)
    return ordered[:, 0] / ordered[:, 1]


@exercise.also_correct
def row_by_row(distances):
    return [sorted(row)[0] / sorted(row)[1] for row in distances]


# %% [markdown]
"""
`labels` is a NumPy array from DBSCAN. Return the number of clusters. Then use it to look for a
range of `eps` that holds still on `shapes["uneven density"][["x", "y"]]`. Does that range find all
three groups?
"""


# %%
def count_clusters(labels):
    ### BEGIN SOLUTION
    # The label -1 marks noise, and may or may not occur.
    return len(set(labels) - {-1})
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    count_clusters,
    "Do not count the noise",
    UNGRADED,
    hints=["`set(labels)` holds each label once.", "Take out -1 if it is there."],
    why="Noise is labelled -1 but is not a cluster. Taking it out of the set is right whether "
    "or not there is any noise, which subtracting 1 is not.",
)
exercise.visible(
    case(np.array([0, 0, -1, 1, 1, -1])), case(np.array([0, 1, 2, 2])), case(np.array([-1, -1]))
)


@exercise.mistake("You counted -1 as a cluster. It marks noise.")
def with_noise(labels):
    return len(set(labels))


@exercise.mistake(
    "You subtract 1 even when there is no noise, or take the largest label. Clusters are "
    "numbered from 0."
)
def always_less(labels):
    return len(set(labels)) - 1


@exercise.mistake("That is the largest label. Clusters are numbered from 0, so there is one more.")
def largest_label(labels):
    return labels.max()


@exercise.mistake("That is the number of rows in clusters. Count the different labels.")
def rows(labels):
    return np.sum(labels != -1)


@exercise.also_correct
def from_the_largest(labels):
    return labels.max() + 1
