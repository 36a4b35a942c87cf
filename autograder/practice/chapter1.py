# %% [markdown]
"""
# Exercises for chapter 1
"""

# %%
import pandas as pd

# %% tags=["spec"]
from autograder.authoring import UNGRADED, Exercise, Quiz, case
from labkit.checking.rules import Members

# %% [markdown]
"""
Choose one letter for each part, and put it in place of the `"?"`.
"""

# %% tags=["spec"]
quiz = Quiz(
    "kinds_of_task",
    "Name the task",
    UNGRADED,
    hints=[
        "Is there a column of right answers to learn from?",
        "For the second, ask how many groups one row may be in.",
    ],
    why="A task is unsupervised when no column holds the right answer. A row that belongs "
    "partly to several groups is in clusters that overlap by shares.",
)
quiz.choice(
    "task",
    "Which of these is unsupervised?",
    {
        "A": "Predicting which students will drop out, from records of who did",
        "B": "Sorting 10,000 complaints into themes that nobody has listed",
        "C": 'Sorting emails into "spam" and "not spam", given 5,000 sorted ones',
    },
    right="B",
    wrong={
        "A": "The records say who dropped out, so there is an answer to learn from.",
        "C": "It makes groups, but the groups are given, with examples. That is supervised.",
    },
)
quiz.choice(
    "film",
    "A film is listed as 0.7 comedy and 0.3 romance. What kind of clusters are these?",
    {"A": "Exclusive", "B": "Overlapping, in full", "C": "Overlapping, by shares"},
    right="C",
    wrong={
        "A": "In exclusive clusters the film would be in one and no other.",
        "B": "In full, it would have a 1 for both. These shares add up to 1.",
    },
)

# %% [markdown]
"""
Cut both columns at their medians, as in this chapter. The first digit is for `x`.

| Row | A | B | C | D | E | F | G |
|---|---|---|---|---|---|---|---|
| `x` | 1 | 2 | 3 | 4 | 5 | 6 | 21 |
| `y` | 9 | 2 | 4 | 8 | 1 | 7 | 5 |
"""

# %% tags=["spec"]
quiz = Quiz(
    "splits_by_hand",
    "Split by pencil",
    UNGRADED,
    hints=[
        "Sort a column, and take the middle value.",
        "A value that equals the median gets the digit 1.",
    ],
    why="The median is the middle value, however large the last one is. Rows D, F and G are "
    "at or above both medians, 4 and 5. Each further column doubles the number of groups.",
)
quiz.number(
    "median",
    "What is the median of `x`?",
    right=4,
    wrong={
        6: "That is the mean, which the 21 pulls up. Take the middle value.",
        11: "That is halfway between the extremes. Take the middle value.",
    },
)
quiz.number(
    "both_high",
    "How many rows are in group 11?",
    right=3,
    wrong={
        1: "A value at the median goes up: D is at the median of x, and G at that of y.",
        2: "A value at the median goes up. Look again at D and G.",
        4: "Four rows are high on x, but one of them is low on y.",
    },
)
quiz.number(
    "possible",
    "How many groups would be possible with five columns?",
    right=32,
    wrong={
        10: "Each column doubles the number of groups. It does not add two.",
        25: "That is 5 squared. You need 2 to the power of 5.",
    },
)

# %% [markdown]
"""
Every column of the DataFrame `table` is a percentage. Return the names (the index) of the rows that
have a value above 100 in **any** column. Then try it on `college[["PhD", "Grad.Rate"]]`.
"""


# %%
def impossible(table):
    ### BEGIN SOLUTION
    # A row is suspect as soon as one of its values is.
    return table.index[(table > 100).any(axis="columns")]
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    impossible,
    "Catch impossible values",
    UNGRADED,
    hints=[
        "`table > 100` is a table of True and False.",
        '`.any(axis="columns")` gives one True or False for each row. Use that to pick from '
        "`table.index`.",
    ],
    compare=Members(),
    why="The comparison marks every value above 100, and `any` along the columns turns that "
    "into one True or False for each row.",
)
exercise.visible(
    case(
        pd.DataFrame(
            {"PhD": [103, 100, 70, 120], "Grad.Rate": [60, 90, 118, 101]},
            ["Ash", "Birch", "Cedar", "Damson"],
        )
    ),
    case(pd.DataFrame({"a": [5, 100], "b": [6, 7], "c": [150, 8]}, ["Elm", "Fir"])),
)


@exercise.mistake("Exactly 100% is possible. Use > and not >=.")
def at_least(table):
    return table.index[(table >= 100).any(axis="columns")]


@exercise.mistake(
    "You kept the rows that are above 100 in every column. One column is enough: use `any`."
)
def in_all(table):
    return table.index[(table > 100).all(axis="columns")]


@exercise.mistake(
    'Those are the names of columns. Ask for one answer per row, with axis="columns", and '
    "pick from the index."
)
def columns(table):
    return table.columns[(table > 100).any()]


@exercise.mistake("Those are the right rows. Return only their names: add `.index`.")
def whole_rows(table):
    return table[(table > 100).any(axis="columns")]


@exercise.also_correct
def by_largest(table):
    return [name for name, row in table.iterrows() if max(row) > 100]


# %% [markdown]
"""
`groups` is a Series with each row's group, as `labkit.median_splits` gives. Return the share of the
**rows**, from 0 to 1, that are alone in their group. Then see how it grows as you split on more of
the colleges' columns.
"""


# %%
def share_alone(groups):
    ### BEGIN SOLUTION
    # Each group of size 1 holds one lone row.
    return (groups.value_counts() == 1).sum() / len(groups)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    share_alone,
    "Count who is left alone",
    UNGRADED,
    hints=[
        "`groups.value_counts()` gives the size of each group.",
        "Count the sizes that equal 1, and divide by the number of rows.",
    ],
    why="A group of size 1 holds exactly one lone row, so counting those groups counts those "
    "rows. The share is of all rows, not of all groups.",
)
exercise.visible(
    case(pd.Series(["00", "00", "00", "01", "11"])),
    case(pd.Series(["000", "001", "001", "010", "111", "111", "111", "101"])),
)


@exercise.mistake("You divided by the number of groups. Divide by the number of rows.")
def of_groups(groups):
    return (groups.value_counts() == 1).mean()


@exercise.mistake("That is the number of lone rows. Divide it by the number of all rows.")
def count(groups):
    return (groups.value_counts() == 1).sum()


@exercise.mistake("You counted every group. Count only those of size 1.")
def every_group(groups):
    return groups.nunique() / len(groups)


@exercise.also_correct
def by_duplicates(groups):
    return 1 - groups.duplicated(keep=False).mean()
