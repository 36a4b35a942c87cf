# %% [markdown]
"""
# Exercises for chapter 3
"""

# %%
import pandas as pd

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case

# %% [markdown]
"""
Take the numbers 0, 2, 4, 9 and 11, with centroids at 0 and 6. Assign once, and update once.
"""

# %% tags=["spec"]
quiz = Quiz(
    "one_round",
    "One round by pencil",
    UNGRADED,
    hints=[
        "The border is halfway between the centroids.",
        "The clusters are {0, 2} and {4, 9, 11}. Take their means.",
    ],
    why="The border starts at 3, so the clusters are {0, 2} and {4, 9, 11}, with means 1 and "
    "8. Their sums of squares are 2 and 26, and the new border is halfway between the "
    "means.",
)
quiz.number(
    "centroid",
    "Where is the right-hand centroid now?",
    right=8,
    wrong={
        10: "4 is nearer to 6 than to 0, so in this round it is in the right-hand cluster.",
        9: "That is the median. A centroid is the mean.",
        6: "That is where it started. Move it to the mean of its rows.",
    },
)
quiz.number(
    "wcss",
    "What is the WCSS of these two clusters?",
    right=28,
    wrong={
        42: "Measure from the centroids after the update, not before.",
        10: "Here the WCSS is larger. Square each distance, and keep 4 in the right-hand cluster.",
        5.6: "That is the mean of the squared distances. The WCSS is their sum.",
    },
)
quiz.number(
    "border",
    "Where is the border now?",
    right=4.5,
    wrong={
        3: "That was the border before the update.",
        3.5: "That is half the distance between the centroids. Add it to the left-hand one.",
    },
)

# %% [markdown]
"""
The numbers 0, 8 and 14 are in the clusters {0, 8} and {14}.
"""

# %% tags=["spec"]
quiz = Quiz(
    "stuck_or_not",
    "Stuck or not?",
    UNGRADED,
    hints=[
        "The centroids are 4 and 14. Which is nearer to 8?",
        "Work out the WCSS before and after the move, each time with its own centroids.",
    ],
    why="8 is 4 from its own centroid and 6 from the other, so Lloyd's steps leave it. But "
    "moving it moves both centroids too, and the WCSS falls from 32 to 18.",
)
quiz.choice(
    "lloyd",
    "What do Lloyd's steps do next?",
    {"A": "Move 8 to the other cluster", "B": "Nothing", "C": "Move 0 to the other cluster"},
    right="B",
    wrong={
        "A": "8 is 4 from its own centroid and 6 from the other, so it stays.",
        "C": "0 is 4 from its own centroid and 14 from the other, so it stays.",
    },
)
quiz.number(
    "change",
    "Move 8 anyway. By how much does the WCSS change? A fall is negative.",
    right=-14,
    wrong={
        14: "The size is right, but the WCSS falls, so the change is negative.",
        20: "You held the centroids still. Both of them follow the move.",
        18: "That is the new WCSS. Subtract the old one.",
    },
)

# %% [markdown]
"""
One start finds the best clustering with probability `p`. Return the probability that **at least
one** of `starts` independent starts finds it. How many starts would you want if `p` were 0.02?
"""


# %%
def chance_of_best(p, starts):
    ### BEGIN SOLUTION
    # "At least one" is the opposite of "all miss".
    return 1 - (1 - p) ** starts
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    chance_of_best,
    "How many starts?",
    UNGRADED,
    hints=[
        "What is the chance that one start misses? And that all of them do?",
        "Subtract the chance that all miss from 1.",
    ],
    why="The only way to fail is for every start to miss. The starts are independent, so "
    "their chances of missing multiply.",
)
exercise.visible(case(0.25, 2), case(0.2, 20), case(0.02, 25))


@exercise.mistake("That is the chance that every start misses. Subtract it from 1.")
def all_miss(p, starts):
    return (1 - p) ** starts


@exercise.mistake(
    "Chances do not add up like that: yours can pass 1. Find the chance that all miss."
)
def added(p, starts):
    return p * starts


@exercise.mistake("That is the chance that every start finds it. One is enough.")
def all_hit(p, starts):
    return p**starts


@exercise.mistake(
    "That is the chance that at least one start misses. Raise 1 - p to the power, not p."
)
def not_all_hit(p, starts):
    return 1 - p**starts


@exercise.also_correct
def start_by_start(p, starts):
    return sum(p * (1 - p) ** misses for misses in range(starts))


# %% [markdown]
"""
A model was fitted to the z-scores of the DataFrame `old`. Return the rows of `new` in the same
units, ready for `model.predict`. Both tables have the same columns.
"""


# %%
def ready_to_predict(new, old):
    ### BEGIN SOLUTION
    # The centroids are in the units of the old table.
    return (new - old.mean()) / old.std()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    ready_to_predict,
    "Prepare new rows",
    UNGRADED,
    hints=[
        "A z-score needs a mean and a standard deviation. Whose?",
        "Take both from `old`, column by column.",
    ],
    why="The centroids are in the old table's z-scores. Scaling the new rows by their own "
    "means and spreads would put them in other units.",
)
exercise.visible(
    case(
        pd.DataFrame({"x": [10, 18], "y": [1, 0]}), pd.DataFrame({"x": [2, 6, 10], "y": [1, 2, 3]})
    ),
    case(pd.DataFrame({"x": [0, 1, 5]}), pd.DataFrame({"x": [1, 1, 1, 9]})),
)


@exercise.mistake(
    "You scaled the new rows by their own mean and spread, so even a table of giants "
    "would look average. Use those of `old`."
)
def own_scale(new, old):
    return (new - new.mean()) / new.std()


@exercise.mistake(
    "You pooled the two tables, which changes the units that the model learnt. Use `old` alone."
)
def pooled(new, old):
    both = pd.concat([old, new])
    return (new - both.mean()) / both.std()


@exercise.mistake(
    "Your standard deviation divides by n. `labkit.zscore` divides by n - 1, as `old.std()` does."
)
def by_n(new, old):
    return (new - old.mean()) / old.std(ddof=0)


@exercise.mistake("Only the mean is divided. Put brackets round the subtraction.")
def no_brackets(new, old):
    return new - old.mean() / old.std()


@exercise.also_correct
def with_numpy(new, old):
    return (new.to_numpy() - old.to_numpy().mean(axis=0)) / old.to_numpy().std(axis=0, ddof=1)
