# %% [markdown]
"""
# College: are there kinds of college?

In 1995 a magazine collected 17 figures on each of 777 American colleges. Nobody has sorted them
into kinds, so there is no answer to look up. You will say what you expect, group the colleges by
hand, let K-means group them, and measure how far the three views agree.

**Time:** about 90 minutes. **Read first:** [chapter 1](../chapters/01-exploration.ipynb), and
work as far as Question 2 before you go on to chapters [2](../chapters/02-distance-and-scale.ipynb),
[3](../chapters/03-kmeans.ipynb), [4](../chapters/04-choosing-k.ipynb) and
[5](../chapters/05-comparing-and-interpreting.ipynb).

By the end you will be able to:

- explore a table, and commit to a prediction before you cluster it;
- compare two groupings by counting pairs, and judge the result against chance;
- turn cluster numbers into names that you can defend.

Replace each `raise NotImplementedError()` or `...` with your code, then run the check below it.
Your functions will be graded on other tables too, so work from their arguments. Cells that try a
function on the real colleges are not graded, and stop with an error until you have written it.
There, `labkit.tidy` brings what you return to one form, whether it is a list, an array or a table.
"""

# %%
import numpy as np
import pandas as pd

import labkit

college = labkit.load("college")
college.head(3)

# %% [markdown]
"""
Each row is a college, and the index holds its name. These columns matter most here:

| Column | Meaning |
|---|---|
| `Private` | `"Yes"` for a private college, `"No"` for a public one: the only column of text |
| `Apps` | Applications received |
| `F.Undergrad` | Full-time undergraduates |
| `Top10perc` | Percentage of new students from the top tenth of their school class |
| `Outstate` | Yearly fees for a student from another state, in dollars |
| `Expend` | What the college spends on teaching, in dollars per student |
| `S.F.Ratio` | Students per member of the teaching staff |
| `Grad.Rate` | Percentage of students who graduate |

## Look before you cluster
"""

# %% tags=["spec"]
from itertools import combinations
from math import comb

from sklearn import cluster, preprocessing

from autograder.authoring import Exercise, MarkedCode, Quiz, Variable, Written, case
from labkit.checking.rules import InOrder, KMeansFit, Members

assert college.shape == (777, 1 + 17)
TREES = ["Ash", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gum", "Hazel"]
SHOWN = ["Top10perc", "Expend", "Outstate", "F.Undergrad", "S.F.Ratio"]


def made_up(**columns):
    """A table of invented colleges, small enough to work by hand."""
    table = pd.DataFrame(columns)
    return table.set_axis(TREES[: len(table)])


def some_colleges(rng, n, columns):
    return college.sample(n, random_state=rng)[columns]


# %% [markdown]
"""
Write `count_sectors(colleges)`. It returns two whole numbers: how many colleges in the DataFrame
are private, then how many are public. If `Private` holds `"No"`, `"Yes"`, `"No"`, return `(1, 2)`.
"""


# %%
def count_sectors(colleges):
    """The number of private colleges, then the number of public ones."""
    ### BEGIN SOLUTION
    private = colleges["Private"] == "Yes"
    return private.sum(), (~private).sum()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    count_sectors,
    title="Count private and public",
    points=(1, 1),
    checklist=(
        "Check in turn: you compare the column `Private` with 'Yes' and with 'No'; count the rows "
        "that pass; and return the private count first."
    ),
    hints=[
        "Comparing a column with a value gives True or False for every row.",
        "A sum counts each True as 1. To return two things, put a comma between them.",
    ],
    why="A comparison gives True or False for each row, and a sum counts the Trues. Unlike "
    "`value_counts`, this keeps the order fixed whichever kind is commoner.",
)
exercise.visible(
    case(made_up(Private=["No", "Yes", "No"]), note="more public than private"),
    case(college[["Private", "Expend"]].iloc[::60]),
)


@exercise.hidden
def _(rng):
    for sector in "Yes", "No":
        most = college[college["Private"] == sector].sample(rng.integers(9, 20), random_state=rng)
        rest = college[college["Private"] != sector].sample(rng.integers(2, 8), random_state=rng)
        yield case(pd.concat([most, rest]).sample(frac=1, random_state=rng)[["Private", "Expend"]])


@exercise.mistake(
    "The larger count comes first in your result, as it does in value_counts. The private count "
    "comes first even when it is the smaller: pick each count by its label."
)
def larger_first(colleges):
    return tuple(colleges["Private"].value_counts())


@exercise.mistake('The counts are the wrong way round. Private colleges ("Yes") come first.')
def public_first(colleges):
    return tuple(colleges.groupby("Private").size())


@exercise.mistake(
    "Both numbers are the length of the table. A comparison keeps every row, True or False, and "
    "len() and count() see them all. Count only the rows that pass the test."
)
def length_of_the_mask(colleges):
    return len(colleges["Private"] == "Yes"), len(colleges["Private"] == "No")


@exercise.mistake(
    "Both your counts are 0. The column holds the text 'Yes' and 'No', with capitals: compare with "
    "those."
)
def no_match(colleges):
    return (colleges["Private"] == "yes").sum(), (colleges["Private"] == "no").sum()


@exercise.mistake(
    "You counted in the whole table college, whatever was passed in. Use the argument colleges, "
    "with an s."
)
def whole_college_table(colleges):
    return count_sectors(college)


@exercise.mistake(
    "A DataFrame's count() gives one number for each column. Use len() for its number of rows."
)
def count_per_column(colleges):
    return tuple(colleges[colleges["Private"] == answer].count() for answer in ("Yes", "No"))


@exercise.mistake(
    "Your second number is all the colleges. Count only the public ones, whose `Private` is 'No'."
)
def all_for_public(colleges):
    return count_sectors(colleges)[0], len(colleges)


@exercise.also_correct
def counts_by_label(colleges):
    return colleges["Private"].value_counts()[["Yes", "No"]]


@exercise.also_correct
def counts_in_a_list(colleges):
    return [list(colleges.Private).count(answer) for answer in ("Yes", "No")]


# %% [markdown]
"""
How unequal is spending? Write `spending_range(colleges)`. It returns three things: the name of the
college with the lowest `Expend`, the name of the one with the highest, and the difference between
the two amounts. You may assume that neither is tied.

If Ash spends 9000, Birch 4000 and Cedar 15000, return `("Birch", "Cedar", 11000)`.
"""


# %%
def spending_range(colleges):
    """The lowest spender's name, the highest spender's name, and the gap in dollars."""
    ### BEGIN SOLUTION
    spending = colleges["Expend"]
    return spending.idxmin(), spending.idxmax(), spending.max() - spending.min()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    spending_range,
    title="Find the range of spending",
    points=(1, 1),
    checklist=(
        "Check in turn: the first two values are the index labels of the lowest and the highest "
        "`Expend`; the third is the highest amount minus the lowest."
    ),
    hints=[
        "The names are in the index. You need both the extreme values and where they stand.",
        "Beside min and max, a Series has two methods that give their index labels: idx...",
    ],
    why="`min` and `max` give the values, while `idxmin` and `idxmax` give the names of the "
    "rows that hold them.",
)
exercise.visible(
    case(made_up(Outstate=[5000, 7000, 6000], Expend=[9000, 4000, 15000])),
    case(college[["Private", "Outstate", "Expend"]].iloc[5::80]),
)


@exercise.hidden
def _(rng):
    for n in 7, 15:
        yield case(some_colleges(rng, n, ["Private", *SHOWN]).drop_duplicates("Expend"))


@exercise.mistake("These are row positions, as argmin and argmax give. Return the colleges' names.")
def positions(colleges):
    spending = colleges["Expend"]
    return spending.argmin(), spending.argmax(), np.ptp(spending)


@exercise.mistake("The first two are amounts of money. Return the names of those colleges.")
def amounts(colleges):
    spending = colleges["Expend"]
    return spending.min(), spending.max(), np.ptp(spending)


@exercise.mistake("The names are the wrong way round. The lowest spender comes first.")
def highest_first(colleges):
    lowest, highest, gap = spending_range(colleges)
    return highest, lowest, gap


@exercise.mistake("You used Outstate, which is what students pay. What colleges spend is Expend.")
def fees_for_spending(colleges):
    return spending_range(colleges.assign(Expend=colleges["Outstate"]))


@exercise.mistake("Your difference is negative. Take the lowest amount from the highest.")
def negative_gap(colleges):
    lowest, highest, gap = spending_range(colleges)
    return lowest, highest, -gap


@exercise.mistake(
    "Each of your names is still inside an Index of length one. Take the name out, with [0]."
)
def index_for_name(colleges):
    spending = colleges["Expend"]
    ends = (spending[spending == end].index for end in (spending.min(), spending.max()))
    return *ends, spending.max() - spending.min()


@exercise.also_correct
def by_sorting(colleges):
    ranked = colleges.sort_values("Expend")
    return [
        ranked.index[0],
        ranked.index[-1],
        float(ranked.Expend.iloc[-1] - ranked.Expend.iloc[0]),
    ]


# %%
print("private, public:", *labkit.tidy(count_sectors(college.copy())))
print("lowest, highest, gap:", *labkit.tidy(spending_range(college.copy())), sep="\n  ")

# %% [markdown]
"""
Set that gap beside `Top10perc`, which cannot differ by more than 100. Keep the contrast in mind: it
comes back when we measure distances.

A **pair plot** draws every two of a few variables against each other. Run the next cell. Then swap
one or two of the five names for other columns that you suspect are related, and run it again.
"""

# %% tags=["figure"]
# A pair plot of the chosen variables, with private and public colleges in two colours.
chosen = ["Top10perc", "Expend", "Outstate", "F.Undergrad", "S.F.Ratio"]
sector = college["Private"].map({"Yes": "private", "No": "public"})
axes = labkit.plots.pairs(college, sector, chosen)

# %% [markdown]
"""
The diagonal shows each variable alone: look for long tails. In the other panels, a cloud that
slopes up is a positive correlation and one that slopes down a negative one. Notice which variables
pull the two colours apart, and whether any panel has an empty gap between groups.
"""

# %% [markdown]
"""
A pair plot has room for only a few of the 17 variables. Which of them set the two sectors apart?
Make `sector_ratios`, a Series with one value for each numeric column of `college`: its median among
private colleges, divided by its median among public ones. Put the **largest ratio first**.

If the median fee is 12,000 at private colleges and 6,000 at public ones, that column's ratio is 2.
"""

# %%
### BEGIN SOLUTION
sector_medians = college.groupby("Private").median()
sector_ratios = (sector_medians.loc["Yes"] / sector_medians.loc["No"]).sort_values(ascending=False)
### END SOLUTION

# %% tags=["spec"]
exercise = Variable(
    "sector_ratios",
    given=["college"],
    title="Set the sectors side by side",
    points=(1, 1),
    compare=InOrder(),
    checklist=(
        "Check in turn: you take medians, of every numeric column; divide private by public; and "
        "sort from the largest down."
    ),
    hints=[
        "First make a table with one row of medians for each sector. groupby can do that.",
        "Pick out its two rows with .loc, divide one by the other, and look at the arguments of "
        "sort_values.",
    ],
    why="A ratio has no units, so dollars and head counts can be ranked together. Medians keep a "
    "few giants from deciding it. The columns at both ends are those that part the sectors.",
)


@exercise.hidden
def _(rng):
    for n in 15, 24:
        yield case(college.groupby("Private").sample(n, random_state=rng))


def ratios_of(college, summary="median", top="Yes", bottom="No"):
    rows = college.groupby("Private").agg(summary)
    return (rows.loc[top] / rows.loc[bottom]).sort_values(ascending=False)


@exercise.mistake("These are ratios of means, which a few giants pull about. Use medians.")
def of_means(college):
    return ratios_of(college, "mean")


@exercise.mistake("These ratios are public over private. Divide the other way round.")
def public_on_top(college):
    return ratios_of(college, top="No", bottom="Yes")


@exercise.mistake(
    "These are differences, so the columns in dollars dwarf the rest. Divide the two medians."
)
def gaps_for_ratios(college):
    rows = college.groupby("Private").median()
    return (rows.loc["Yes"] - rows.loc["No"]).sort_values(ascending=False)


@exercise.also_correct
def one_column_at_a_time(college):
    private = college["Private"] == "Yes"
    found = {
        name: np.median(values[private]) / np.median(values[~private])
        for name, values in college.select_dtypes("number").items()
    }
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))


assert set(sector_ratios.index[:2]) == {"perc.alumni", "Outstate"}
assert set(sector_ratios.index[-2:]) == {"F.Undergrad", "P.Undergrad"}

# %% [markdown]
"""
Draw a scatter plot of your own that tells private from public colleges as clearly as you can.
Choose its two variables from the two ends of your ranking, and give each sector its own colour.
Label the axes in words, with units, and add a legend. If a long tail squeezes most colleges into
one corner, use a logarithmic axis. Give the plot a title that says what it shows.

Use matplotlib, seaborn or pandas' own `plot`. A person marks this one, so it has no check.
"""

# %%
import matplotlib.pyplot as plt

### BEGIN SOLUTION
figure, ax = plt.subplots(figsize=(6, 4), layout="constrained")
for answer, name in ("Yes", "private"), ("No", "public"):
    rows = college[college["Private"] == answer]
    ax.scatter(rows["Outstate"], rows["F.Undergrad"], s=12, alpha=0.6, label=name)
ax.set(
    xlabel="Yearly fees from out of state (dollars)",
    ylabel="Full-time undergraduates (log scale)",
    yscale="log",
    title="Private colleges are smaller, and charge more",
)
ax.legend()
plt.show()
### END SOLUTION

# %% tags=["spec"]
MarkedCode(
    "sector_plot",
    title="Draw the two sectors",
    rubric=[
        (1, "The sectors have their own colours, and lie mostly apart on the variables chosen."),
        (1, "It can be read alone: axes in words, a legend, and a title that the plot bears out."),
    ],
    model_answer="""
    Fees against size is the clearest pair, but any that parts the sectors will do. Public colleges
    lie towards low fees and many students, and the two clouds touch with no gap between them.
    """,
    why="Variables from opposite ends of the ranking carry different news, so together they part "
    "the sectors better than either alone. The logarithm spreads out the many small colleges.",
)

# %% [markdown]
"""
Now put a number on the pair plot's slopes. Write `strongest_pair(X)` for a DataFrame of numeric
columns. It returns the names of the two **different** columns whose correlation is furthest from 0,
in either order.

If a and b have correlation 0.6, a and c have -0.9, and b and c have -0.3, return `("a", "c")`.
"""


# %%
def strongest_pair(X):
    """The names of the two columns of `X` that are most strongly correlated, up or down."""
    ### BEGIN SOLUTION
    strength = X.corr().abs() - np.eye(X.shape[1])
    return strength.stack().idxmax()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    strongest_pair,
    title="Find what goes together",
    points=(1, 2),
    compare=Members(),
    checklist=(
        "Check in turn: you skip each column paired with itself; compare absolute correlations; "
        "save the absolute value of the best so far, with its pair; and return the two names."
    ),
    hints=[
        "X.corr() gives every correlation in a square table. Print it: what is on the diagonal?",
        "Take absolute values, put the diagonal out of the running, and find the largest entry.",
        "Two loops over the column names will do. Keep the best pair so far, and skip a column "
        "paired with itself.",
    ],
    why="A correlation of -0.9 is stronger than one of 0.5, so compare absolute values. Every "
    "column correlates perfectly with itself, and subtracting the identity matrix takes "
    "those out.",
)
exercise.visible(
    case(
        made_up(fees=[10, 30, 20, 40], spending=[10, 20, 30, 40], ratio=[4, 3, 2, 0]),
        note="the strongest correlation is negative",
    ),
    case(college[["Top10perc", "Expend", "Apps", "Top25perc"]].iloc[::50]),
    case(
        college[["S.F.Ratio", "Expend", "Grad.Rate", "Apps", "Books"]].iloc[::40],
        note="a strong negative correlation comes before weaker ones",
    ),
    case(college[["Books", "Outstate", "Apps", "Enroll", "PhD"]].iloc[7::60]),
)


@exercise.hidden
def _(rng):
    for sign in -1, 1, -1:
        X = some_colleges(rng, 14, list(rng.permutation(SHOWN)))
        twin = rng.choice(["Top10perc", "S.F.Ratio"])
        noisy = sign * X[twin] / X[twin].std() + rng.normal(0, 0.1, len(X))
        X.insert(rng.integers(1, 5), "Score", noisy.round(2))
        yield case(X)
    yield case(X[["Score", twin, *X.columns.drop(["Score", twin])]])


def largest_entry(square):
    return square.mask(np.eye(len(square), dtype=bool)).stack().idxmax()


@exercise.mistake(
    "You paired a column with itself. Every column has correlation 1 with itself, so leave the "
    "diagonal out."
)
def with_itself(X):
    return X.corr().abs().stack().idxmax()


@exercise.mistake(
    "This is the pair with the highest correlation, but a negative one is further from 0. -0.9 is "
    "a closer tie than 0.6: compare absolute values."
)
def signed(X):
    return largest_entry(X.corr())


@exercise.mistake(
    "This is the pair with the largest covariance, which favours columns of large numbers. Use "
    "the correlation, which has no units."
)
def covariance(X):
    return largest_entry(X.cov().abs())


@exercise.mistake("This is the strength of the correlation. Return the names of the two columns.")
def strength_for_names(X):
    return X.corr().abs().loc[largest_entry(X.corr().abs())]


@exercise.mistake("These are the columns' positions. Look their names up in X.columns.")
def positions_for_names(X):
    return tuple(X.columns.get_indexer(strongest_pair(X)))


@exercise.mistake(
    "This is the pair with the lowest correlation. The strongest may be positive: compare absolute "
    "values, and keep the largest."
)
def most_negative(X):
    return largest_entry(-X.corr())


@exercise.mistake(
    "A strong negative correlation loses to a weaker one that comes after it. Save the absolute "
    "value as the best so far, as well as comparing with it."
)
def signed_best_kept(X):
    correlations, best = X.corr(), 0
    for pair in combinations(X, 2):
        if abs(correlations.loc[pair]) > best:
            best, strongest = correlations.loc[pair], pair
    return strongest


@exercise.mistake(
    "You always return the last two columns. Keep a pair only if it beats the best so far, save "
    "that strength too, and return the pair that you kept."
)
def last_pair(X):
    return list(X.columns[-2:])


@exercise.mistake(
    "You return the last column twice, which is where two loops over the columns end. Save the "
    "pair whenever it beats the best so far, and return that."
)
def last_column_twice(X):
    return [X.columns[-1]] * 2


@exercise.mistake(
    "You pair the second column with itself. The diagonal holds a 1 for every column, so all of it "
    "must be left out."
)
def second_with_itself(X):
    return [X.columns[1]] * 2


@exercise.mistake(
    "This is the strongest pair of neighbouring columns. Compare every column with every other."
)
def neighbours_only(X):
    neighbours = zip(X.columns, X.columns[1:], strict=False)
    return max(neighbours, key=lambda pair: abs(X.corr().loc[pair]))


@exercise.mistake(
    "You write into a table's .values or .to_numpy(), which pandas only lends for reading. Work on "
    "an array of your own, from .to_numpy(copy=True)."
)
def read_only_values(X):
    values = X.corr().to_numpy()
    values.flags.writeable = False
    np.fill_diagonal(values, 0)


@exercise.also_correct
def over_combinations(X):
    pair = max(combinations(X, 2), key=lambda two: abs(np.corrcoef(X[two[0]], X[two[1]])[0, 1]))
    return [pair[1], pair[0]]


@exercise.also_correct
def largest_below_one(X):
    ranked = X.corr().abs().unstack().sort_values()
    return set(ranked[ranked < 1].index[-1])


# %%
five = ["Top10perc", "Expend", "Outstate", "Apps", "S.F.Ratio"]
print("of five:", *labkit.tidy(strongest_pair(college[five].copy())))
print("of all: ", *labkit.tidy(strongest_pair(college.drop(columns="Private"))))

# %% [markdown]
"""
Columns that are strongly correlated say much the same thing, and a distance then counts that one
thing several times.
"""

# %% [markdown]
"""
Answer this **before you go on**, and do not change it afterwards: a prediction that turns out wrong
costs no marks. From your pair plot, name two variables that rise together and two that go opposite
ways. Then describe the three kinds of college that you expect K-means to find, each by two or more
variables. Do you expect gaps between them? Five or six sentences are enough. Chapter 3 gives the
kinds away, so answer before you read it. If you made a list in chapter 1, start from that.
"""

# %% tags=["spec"]
Written(
    "expected_groups",
    title="Say what you expect",
    rubric=[
        (1, "Names one positive and one negative correlation that the data bear out."),
        (1, "Predicts three groups, each by two or more variables. They need not prove right."),
        (1, "Argues from the plot whether the groups have gaps between them or shade together."),
    ],
    model_answer="""
    Spending rises with fees and with Top10perc (correlations of 0.67 and 0.66), and falls as the
    number of students per teacher grows (-0.58). The number of undergraduates has almost nothing
    to do with spending, so size is a second, separate direction. I expect selective private
    colleges with high fees and high spending; large public universities with low fees; and a
    crowd of small colleges that are neither selective nor rich. No panel has an empty gap, only
    a dense cloud with long tails, so I expect the groups to shade into one another.
    """,
    why="A prediction made beforehand is something that the clusters can contradict. Once you "
    "have seen them, almost any clusters seem to be what you expected.",
)
with_spending = college[SHOWN].corr()["Expend"].round(2)
assert list(with_spending) == [0.66, 1, 0.67, 0.02, -0.58]

# %% [markdown]
"""
## Group by hand

The simplest way to make groups is to cut two variables in half, and see which halves each college
falls in.
"""

# %% [markdown]
"""
Write `split_groups(colleges, first, second)`, where `first` and `second` are column names. Return
one label per row, as **text of two digits**. The first digit is 1 if the row is **at or above** the
median of the column `first`, and otherwise 0. The second digit does the same for `second`.

| | `first` (median 20) | `second` (median 6) | label |
|---|---|---|---|
| Ash | 10 | 9 | `"01"` |
| Birch | 20 | 5 | `"10"` |
| Cedar | 90 | 6 | `"11"` |

Write it with pandas or NumPy, without `labkit.median_splits`.
"""


# %%
def split_groups(colleges, first, second):
    """One of "00", "01", "10" and "11" for each row."""
    ### BEGIN SOLUTION
    two = colleges[[first, second]]
    digits = (two >= two.median()).astype(int).astype(str)
    return digits[first] + digits[second]
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    split_groups,
    title="Split at the medians",
    points=(1, 2),
    from_scratch=True,
    checklist=(
        "Check in turn: each digit compares a column with that same column's median, using >=; the "
        "digit for `first` is on the left; both are text before you join them."
    ),
    hints=[
        "Take one column at a time. Which rows are at or above its median?",
        "astype(int) turns True and False into 1 and 0, and astype(str) turns those into text. "
        "Adding two Series of text joins them row by row.",
    ],
    why="Comparing each column with its own median gives one digit, and `>=` sends a value at "
    'the median up. As text, the digits are joined rather than added, and "01" keeps its '
    "zero.",
)
exercise.visible(
    case(made_up(Top10perc=[10, 20, 90], Expend=[9, 5, 6]), "Top10perc", "Expend"),
    case(college[["Private", "Outstate", "Apps"]].iloc[::70], "Apps", "Outstate"),
)


@exercise.hidden
def _(rng):
    for n in 11, 16:
        yield case(some_colleges(rng, n, ["Private", *SHOWN]), *rng.permutation(SHOWN)[:2].tolist())


def two_digits(high):
    return ["".join(str(int(flag)) for flag in row) for row in high.to_numpy()]


@exercise.mistake("A value exactly at the median went into the low half. It goes up: use >=.")
def median_goes_down(colleges, first, second):
    two = colleges[[first, second]]
    return two_digits(two > two.median())


@exercise.mistake(
    "These are the groups from a split at the mean. A few very large values pull the mean up, so "
    "the halves come out unequal: split at the median."
)
def at_the_mean(colleges, first, second):
    two = colleges[[first, second]]
    return two_digits(two >= two.mean())


@exercise.mistake("The digits are the wrong way round. The left one belongs to the column `first`.")
def digits_swapped(colleges, first, second):
    return split_groups(colleges, second, first)


@exercise.mistake("Your digits are 1 for the low half. A row at or above the median gets the 1.")
def low_is_one(colleges, first, second):
    two = colleges[[first, second]]
    return two_digits(two < two.median())


@exercise.mistake(
    "Both digits are cut at the median of `first`. Compare each column with its own median."
)
def one_median(colleges, first, second):
    return two_digits(colleges[[first, second]] >= colleges[first].median())


@exercise.mistake(
    "Your labels have only the digit for `second`. Join the digit for `first` in front of it."
)
def second_digit_only(colleges, first, second):
    return split_groups(colleges, first, second).str[1]


@exercise.mistake('The groups are right, but as numbers, so "01" has become 1. Return text.')
def numbers_for_text(colleges, first, second):
    return split_groups(colleges, first, second).astype(int)


@exercise.mistake(
    'You added the digits as numbers, so "01" and "10" have become one group. Turn each digit into '
    "text before you join them."
)
def digits_added(colleges, first, second):
    two = colleges[[first, second]]
    return (two >= two.median()).sum(axis=1)


@exercise.mistake(
    "Your labels spell out True and False. Turn those into 1 and 0 before you turn them into text."
)
def words_for_digits(colleges, first, second):
    return [
        f"{label[0] == '1'}{label[1] == '1'}" for label in split_groups(colleges, first, second)
    ]


@exercise.mistake(
    "Your labels were numbers before they were text, so 01 has lost its 0. Turn each digit into "
    "text, and then join the two."
)
def leading_zero_lost(colleges, first, second):
    return numbers_for_text(colleges, first, second).astype(str)


@exercise.mistake(
    "You added the digits and then made text of the sum, so 01 and 10 are one group. Make text of "
    "each digit first."
)
def added_then_text(colleges, first, second):
    return digits_added(colleges, first, second).astype(str)


@exercise.also_correct
def row_by_row(colleges, first, second):
    a, b = np.median(colleges[first]), np.median(colleges[second])
    return [f"{int(row[first] >= a)}{int(row[second] >= b)}" for _, row in colleges.iterrows()]


@exercise.also_correct
def as_categories(colleges, first, second):
    return split_groups(colleges, first, second).astype("category")


# %%
groups = labkit.tidy(split_groups(college.copy(), "Top10perc", "Expend"), college.index).to_numpy()
pd.Series(groups).value_counts()

# %% [markdown]
"""
Each cut makes two halves, yet the four groups are far from equal, because the two variables are
correlated. Nor does the method stretch: cutting all 17 variables would make 131,072 groups for 777
colleges.

## Let K-means use all 17 variables

K-means adds up squared differences, whatever their units. Unless we scale, a few columns of dollars
and head counts will decide everything.
"""

# %% [markdown]
r"""
Write `z_scores(X)` for a DataFrame of numeric columns. Return a table of the same shape, in which
each value $x$ has become

$$z = \frac{x - \bar{x}}{s}, \qquad s = \sqrt{\frac{1}{n - 1} \sum_i (x_i - \bar{x})^2},$$

with the mean $\bar{x}$ and standard deviation $s$ of its own column. The column 10, 20, 30 has mean
20 and $s = 10$, so it becomes -1, 0, 1. A **constant column** tells no colleges apart: make it all
zeros.

Write it with pandas or NumPy, without `labkit.zscore`, SciPy or scikit-learn.
"""


# %%
def z_scores(X):
    """Each column of `X` in standard deviations from its own mean."""
    ### BEGIN SOLUTION
    spread = X.std(ddof=1).where(X.nunique() > 1, np.inf)
    return (X - X.mean()) / spread
    ### END SOLUTION


# %% tags=["spec"]
assert 2**17 == 131_072
exercise = Exercise(
    z_scores,
    title="Put the columns on one scale",
    points=(1, 2),
    from_scratch=True,
    checklist=(
        "Check in turn: the mean and the standard deviation are taken down each column; the latter "
        "has ddof=1; you subtract before you divide; a constant column becomes zeros and leaves "
        "the others alone."
    ),
    hints=[
        "A DataFrame's mean() and std() give one number per column, and arithmetic between a "
        "DataFrame and such a Series works column by column.",
        "pandas divides by n - 1, and NumPy by n unless you pass ddof=1.",
        "In a constant column the top of the fraction is already 0. Any divisor but 0 will do.",
    ],
    why="Subtracting the mean and dividing by the standard deviation removes the units. A "
    "constant column has no spread to divide by, so dividing it by infinity makes it 0 "
    "and not NaN.",
)
exercise.visible(
    case(made_up(Top10perc=[10, 20, 30], Expend=[9000, 5000, 7000])),
    case(made_up(Apps=[100, 100, 100, 500], Books=[450] * 4), note="a constant column"),
    case(college[SHOWN].iloc[::100]),
)


@exercise.hidden
def _(rng):
    yield case(some_colleges(rng, 9, SHOWN))
    yield case(some_colleges(rng, 6, SHOWN[:3]).assign(Year=rng.integers(1990, 2000)))


@exercise.mistake(
    "The constant column came out as NaN, because its standard deviation is 0 and so you divided "
    "0 by 0. Make that column all zeros."
)
def constant_column(X):
    return (X - X.mean()) / X.std()


@exercise.mistake(
    "Your standard deviation divides by n, as NumPy's does by default. Divide by n - 1: ddof=1."
)
def divides_by_n(X):
    return ((X - X.mean()) / X.std(ddof=0)).fillna(0)


@exercise.mistake(
    "Two things to mend. Your standard deviation divides by n, where it should by n - 1 (ddof=1). "
    "And the constant column came out as NaN, from 0 / 0: make it all zeros."
)
def by_n_and_constant(X):
    return (X - X.mean()) / X.std(ddof=0)


@exercise.mistake("You divided by the variance. Divide by its square root, the standard deviation.")
def by_the_variance(X):
    return ((X - X.mean()) / X.var()).fillna(0)


@exercise.mistake(
    "You scaled each row, which mixes dollars with percentages. Take the mean and the standard "
    "deviation down each column: check the axis."
)
def along_rows(X):
    return X.sub(X.mean(axis=1), axis=0).div(X.std(axis=1), axis=0)


@exercise.mistake(
    "Only the mean was divided by the standard deviation. Put brackets round the subtraction, so "
    "that it happens first."
)
def no_brackets(X):
    return X - X.mean() / X.std()


@exercise.mistake("The columns are centred, but not scaled. Divide each by its standard deviation.")
def only_centred(X):
    return X - X.mean()


@exercise.mistake("The columns are scaled, but not centred. Subtract each one's mean first.")
def only_scaled(X):
    return X / X.std().replace(0, np.inf)


@exercise.mistake("The constant column has kept its values. Make it all zeros.")
def constant_kept(X):
    return constant_column(X).fillna(X)


@exercise.mistake(
    "You scaled each column by its range, from 0 to 1. Subtract the mean, and divide by the "
    "standard deviation."
)
def by_the_range(X):
    return (X - X.min()) / (X.max() - X.min())


@exercise.mistake(
    "You took one mean and one standard deviation of the whole table, as NumPy does without an "
    "axis. Each column needs its own: axis=0."
)
def one_mean_for_all(X):
    return (X - X.to_numpy().mean()) / X.to_numpy().std()


@exercise.also_correct
def with_numpy(X):
    values = X.to_numpy(float)
    spread = values.std(axis=0, ddof=1)
    return (values - values.mean(axis=0)) / np.where(spread == 0, 1, spread)


@exercise.also_correct
def column_by_column(X):
    return X.apply(lambda column: (column - column.mean()) / column.std()).fillna(0)


# %%
three = ["Top10perc", "Expend", "F.Undergrad"]
labkit.tidy(z_scores(college[three].copy()), college.index, three).head(3)

# %% [markdown]
"""
Percentages, dollars and head counts now read alike: -0.5 is half a standard deviation below the
average college, in any column.
"""

# %% [markdown]
"""
Write `cluster_colleges(colleges, k)`. The DataFrame holds `Private` and some numeric columns. Leave
`Private` out, so that we can ask later whether the clusters rediscover it. Turn all the other
columns into z-scores and run K-means with `k` clusters and **25 starts**. Return one label per row.

Here you may use any library, and `labkit.zscore` or scikit-learn's `StandardScaler` in place of
your own function. Any seed will do: the labels `[0, 0, 1]` and `[1, 1, 0]` are the same answer.
"""


# %%
def cluster_colleges(colleges, k):
    """One K-means label per college, from the z-scores of its numeric columns."""
    ### BEGIN SOLUTION
    scaled = labkit.zscore(colleges.drop(columns="Private"))
    return labkit.KMeans(k, random_state=0).fit(scaled).labels_
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    cluster_colleges,
    title="Cluster the colleges",
    points=(1, 2),
    compare=KMeansFit(),
    starts=25,
    checklist=(
        "Check in turn: `Private` alone is left out; every other column becomes z-scores; the "
        "model has `k` clusters and 25 starts, and is fitted to the z-scores."
    ),
    hints=[
        "Three steps, each working on the result of the last: drop a column, scale, fit.",
        "drop(columns=...) and labkit.zscore both return a new table, so keep what they return. "
        "The fitted model has the labels in labels_.",
    ],
    why="Without scaling, the columns in thousands of dollars or students would drown the "
    "percentages. `Private` is left out: it is not a measurement, and it can then serve "
    "to describe the clusters.",
)


def judged_on_z_scores(colleges, k, note=""):
    numbers = colleges.drop(columns="Private")
    return case(colleges, k, judged_on=(numbers - numbers.mean()) / numbers.std(), note=note)


def clear_kinds(rng, k, size):
    """Kinds that differ in three columns of small numbers, but not in spending or in sector."""
    kind = np.repeat(rng.permutation(k), size)
    small = kind[:, None] * [20, 15, -4] + [15, 45, 20] + rng.normal(0, [2, 2, 0.5], (k * size, 3))
    table = pd.DataFrame(small.round(1), columns=["Top10perc", "Grad.Rate", "S.F.Ratio"])
    table.insert(0, "Private", rng.choice(["Yes", "No"], len(table)))
    table["Expend"] = rng.integers(5000, 15000, len(table))
    table.index = [f"College {number}" for number in rng.permutation(len(table))]
    return table.sort_index()


def sector_cuts_across(rng):
    """Two loose kinds, each half private: a coded `Private` would be the cleaner split."""
    low, high = rng.integers(5, 20), rng.integers(55, 70)
    shares = np.repeat([low, high], 4) + rng.permutation(8) * 2
    return made_up(Private=["Yes", "No"] * 4, Top10perc=shares).sample(frac=1, random_state=rng)


exercise.visible(
    judged_on_z_scores(
        made_up(Private=["Yes", "No", "Yes", "No"], Top10perc=[10, 20, 60, 70]),
        2,
        "each group holds a private and a public college",
    ),
    judged_on_z_scores(clear_kinds(np.random.default_rng(3), 3, 6), 3, "columns in unlike units"),
)


@exercise.hidden
def _(rng):
    yield judged_on_z_scores(sector_cuts_across(rng), 2)
    yield judged_on_z_scores(clear_kinds(rng, 2, 10), 2)
    yield judged_on_z_scores(clear_kinds(rng, 3, 6).drop(columns="Expend"), 3)


@exercise.mistake(
    "These are the same clusters as the unscaled numbers give, in which the dollars drown the "
    "percentages. See that each whole column is divided by its own standard deviation, and that "
    "the model is fitted to that result."
)
def not_scaled(colleges, k):
    return labkit.KMeans(k, random_state=0).fit_predict(colleges.drop(columns="Private"))


@exercise.mistake(
    "These are the clusters that you get with Private among the columns, as a number. Leave it "
    "out: clusters that were told the sector cannot be said to discover it."
)
def private_coded(colleges, k):
    coded = colleges.assign(Private=(colleges["Private"] == "Yes").astype(int))
    return labkit.KMeans(k, random_state=0).fit_predict(labkit.zscore(coded))


@exercise.mistake("You get 3 clusters whatever k is. Use the argument k.")
def always_three(colleges, k):
    return cluster_colleges(colleges, 3)


@exercise.mistake("You returned the model itself. Return its labels_, one for each college.")
def model_for_labels(colleges, k):
    return labkit.KMeans(k, random_state=0).fit(labkit.zscore(colleges.drop(columns="Private")))


@exercise.also_correct
def with_scikit_learn(colleges, k):
    scaled = preprocessing.StandardScaler().fit_transform(colleges.select_dtypes("number"))
    return cluster.KMeans(k, n_init=25).fit_predict(scaled)


@exercise.also_correct
def renamed(colleges, k):
    found = labkit.KMeans(k, random_state=5).fit_predict(z_scores(colleges.iloc[:, 1:]))
    return pd.Series(found, index=colleges.index).map("kind {}".format)


# %%
found = labkit.tidy(cluster_colleges(college.copy(), 3))
labels = pd.factorize(found, sort=True)[0]  # numbered 0, 1, 2, whatever you called them
ax = labkit.plots.clusters(college, labels, "Outstate", "F.Undergrad")

# %% [markdown]
"""
The figure shows fees against size, two of the 17 variables. Find the cluster that climbs the size
axis, and the two that share the bottom of the figure. The colours overlap, because the other 15
variables have a say too, and no empty space lies between them.

## Do the two groupings agree?
"""

# %%
by_hand = pd.crosstab(labels, groups, rownames=["cluster"], colnames=["group"])
by_hand

# %% [markdown]
"""
One cluster lies mostly within one of your groups, while another is spread over all four. To say in
one number how well they agree, we cannot match label to label: the names are arbitrary, and there
are three of one kind and four of the other. So we count **pairs of colleges**.
"""

# %% [markdown]
r"""
The **Jaccard index** asks: of the pairs that at least one grouping puts together, what share do
both put together?

$$J = \frac{\text{pairs together in both}}{\text{pairs together in at least one}}$$

A cross-table has all that you need, since $m$ colleges make $m(m - 1)/2$ pairs. Take five colleges:

| | group x | group y |
|---|---|---|
| **cluster 0** | 2 | 1 |
| **cluster 1** | 0 | 2 |

Two pairs share a cell, and so are together in both. Four pairs share a cluster and four share a
group. Both counts include those two, so there are 4 + 4 - 2 = 6 different pairs, and $J = 2/6$.

Write `table_jaccard(table)`. It takes a DataFrame of counts, of any shape, and returns $J$.
"""


# %%
def table_jaccard(table):
    """The pair-counting Jaccard index of the two groupings that `table` cross-tabulates."""
    ### BEGIN SOLUTION
    cells = table.to_numpy()
    both, in_rows, in_columns = (
        (m * (m - 1) / 2).sum() for m in (cells, cells.sum(axis=1), cells.sum(axis=0))
    )
    return both / (in_rows + in_columns - both)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    table_jaccard,
    title="Count the pairs that agree",
    points=(2, 2),
    checklist=(
        "Check in turn: m(m - 1)/2 is taken of each cell, each row total and each column total "
        "before you add up; the result is cells / (rows + columns - cells)."
    ),
    hints=[
        "Write a small function that takes some counts and adds up the pairs that each one makes.",
        "Use it three times: on the cells, on the row totals and on the column totals.",
        "A pair that shares a cell is among the rows' pairs and also among the columns' pairs. "
        "In the denominator it must count once.",
    ],
    why="A group of m rows holds m(m - 1)/2 pairs. The cells give the pairs that are together "
    "in both groupings, and the margins those in each. Adding the margins' pairs counts "
    "the shared ones twice, so they are taken off once.",
)
five_colleges = pd.DataFrame([[2, 1], [0, 2]], columns=["x", "y"])
assert np.isclose(table_jaccard(five_colleges), 2 / 6)
exercise.visible(
    case(five_colleges),
    case(pd.DataFrame([[0, 3], [4, 0]], columns=["x", "y"]), note="the same groups, renamed"),
    case(pd.DataFrame([[1, 0, 6], [5, 2, 1]], columns=["x", "y", "z"])),
    case(pd.DataFrame([[7, 2], [3, 4], [0, 5]], columns=["x", "y"])),
)


@exercise.hidden
def _(rng):
    for height, width in (3, 4), (4, 2), (3, 3):
        yield case(pd.DataFrame(rng.integers(0, 30, (height, width)), columns=list("wxyz")[:width]))


def pair_totals(table, pairs=lambda m: comb(m, 2)):
    counts = table.to_numpy().ravel(), table.sum(axis=1), table.sum(axis=0)
    return [sum(pairs(m) for m in sizes) for sizes in counts]


@exercise.mistake(
    "You counted each college as a pair with itself, which flatters the agreement. m colleges "
    "make m(m - 1)/2 pairs, not m squared."
)
def self_pairs(table):
    both, in_rows, in_columns = pair_totals(table, lambda m: m * m)
    return both / (in_rows + in_columns - both)


@exercise.mistake(
    "Your denominator counts the pairs that are together in both groupings twice: once with the "
    "rows and once with the columns. Take them off once."
)
def overlap_twice(table):
    both, in_rows, in_columns = pair_totals(table)
    return both / (in_rows + in_columns)


@exercise.mistake(
    "You divided by all the pairs there are. Pairs that both groupings keep apart play no part "
    "in the Jaccard index."
)
def over_all_pairs(table):
    return pair_totals(table)[0] / comb(table.to_numpy().sum(), 2)


@exercise.mistake(
    "You took the share of colleges on the diagonal, which matches label to label. Labels are "
    "arbitrary: count pairs of colleges."
)
def on_label_values(table):
    return np.trace(table) / table.to_numpy().sum()


@exercise.mistake(
    "You divided by the pairs that share a row. A pair that shares only a column is also together "
    "in one grouping, and belongs in the denominator."
)
def rows_only(table):
    both, in_rows, _ = pair_totals(table)
    return both / in_rows


@exercise.mistake(
    "You divided by the pairs that share a column. A pair that shares only a row is also together "
    "in one grouping, and belongs in the denominator."
)
def columns_only(table):
    return rows_only(table.T)


@exercise.mistake(
    "You took the pairs that are together in both off twice. They belong in the denominator once."
)
def overlap_left_out(table):
    both, in_rows, in_columns = pair_totals(table)
    return both / (in_rows + in_columns - 2 * both)


@exercise.mistake(
    "For the pairs that are together in both, you counted all the pairs in the table. Count the "
    "pairs within each cell, and add those up."
)
def all_pairs_as_shared(table):
    _, in_rows, in_columns = pair_totals(table)
    every = comb(table.to_numpy().sum(), 2)
    return every / (in_rows + in_columns - every)


def cell_of_each_college(table):
    return [cell for cell, count in table.stack().items() for _ in range(count)]


@exercise.mistake(
    "You got one number per column, because a DataFrame's sum() totals each column. The pairs in "
    "the cells need a total over the whole table."
)
def summed_by_column(table):
    _, in_rows, in_columns = pair_totals(table)
    both = (table * (table - 1) / 2).sum()
    return both / (in_rows + in_columns - both)


@exercise.mistake(
    "You counted the pairs in the diagonal cells only. Two colleges that share any cell are "
    "together in both groupings."
)
def diagonal_cells_only(table):
    _, in_rows, in_columns = pair_totals(table)
    both = sum(comb(m, 2) for m in np.diag(table))
    return both / (in_rows + in_columns - both)


@exercise.also_correct
def with_labkit(table):
    return labkit.jaccard(*map(list, zip(*cell_of_each_college(table), strict=True)))


@exercise.also_correct
def pair_by_pair(table):
    shared = [(a == c, b == d) for (a, b), (c, d) in combinations(cell_of_each_college(table), 2)]
    return sum(map(all, shared)) / sum(map(any, shared))


# %%
by_sector = pd.crosstab(labels, college["Private"].to_numpy())
for name, other, counts in ("splits", groups, by_hand), ("sector", college["Private"], by_sector):
    chance = labkit.jaccard_chance(labels, other)
    index = labkit.tidy(table_jaccard(counts.copy()))
    print(f"clusters against {name}: J = {index:.2f}, by chance {chance:.2f}")

# %% [markdown]
"""
Unrelated groupings do not score 0, because some pairs fall together in both by luck. The second
number on each line is what shuffled labels would score. Read each index against its own.

## Say what the clusters are
"""

# %% [markdown]
"""
A **profile** describes each cluster by its means. They are easiest to read as multiples of the
average college: 2 is twice the average, and 0.5 is half.

Write `relative_profile(X, labels)`. `X` is a DataFrame of numeric columns in their original units,
and `labels` is an array with one cluster number per row. Return a DataFrame with **one row per
cluster**, indexed by its number, and the columns of `X`. Each entry is the cluster's mean divided
by the mean of all the rows.

For the column 10, 30, 80 and the labels 0, 0, 1, the overall mean is 40 and the clusters' means are
20 and 80, so the entries are 0.5 and 2.
"""


# %%
def relative_profile(X, labels):
    """Each cluster's mean of each column, as a multiple of the overall mean."""
    ### BEGIN SOLUTION
    return X.groupby(labels).mean() / X.mean()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    relative_profile,
    title="Profile the clusters",
    points=(1, 2),
    checklist=(
        "Check in turn: you take each cluster's mean of each column, and divide by the mean of "
        "that same column over all the rows of `X`."
    ),
    hints=[
        "You need a table of means with one row per cluster, and one overall mean per column.",
        "groupby accepts an array of labels, so there is no need to add them to X as a column.",
    ],
    why="Dividing by the overall mean puts dollars and percentages on one scale, where 1 is "
    "ordinary. You can then read along a row to see what sets a cluster apart.",
)
exercise.visible(
    case(made_up(Top10perc=[10, 30, 80], Apps=[500, 700, 300]), np.array([0, 0, 1])),
    case(college[SHOWN[:3]].iloc[::100], np.array([2, 0, 0, 1, 0, 2, 0, 1])),
)


@exercise.hidden
def _(rng):
    for sizes in [3, 8], [7, 3, 4, 1]:
        numbers = np.repeat(range(len(sizes)), sizes)
        yield case(some_colleges(rng, sum(sizes), SHOWN), rng.permutation(numbers))


@exercise.mistake(
    "You divided by the mean of the clusters' means, in which a small cluster counts as much as a "
    "large one. Divide by the mean of all the rows."
)
def mean_of_means(X, labels):
    means = X.groupby(labels).mean()
    return means / means.mean()


@exercise.mistake("These are the clusters' plain means. Divide each by its column's overall mean.")
def plain_means(X, labels):
    return X.groupby(labels).mean()


@exercise.mistake("You divide each cluster's median by the overall mean. Take the cluster's mean.")
def medians(X, labels):
    return X.groupby(labels).median() / X.mean()


@exercise.mistake(
    "These are each cluster's shares of the column totals. Divide its mean by the overall mean."
)
def shares_of_totals(X, labels):
    return X.groupby(labels).sum() / X.sum()


@exercise.mistake(
    "You have a row for each college. Give each cluster one: loop over the different labels."
)
def row_per_college(X, labels):
    return relative_profile(X, labels).loc[labels].reset_index(drop=True)


@exercise.mistake(
    "You always make three rows. There may be any number of clusters: take them from `labels`."
)
def three_clusters(X, labels):
    return relative_profile(X, labels).reindex(range(3))


@exercise.mistake("You subtracted the overall mean, which leaves the units in. Divide by it.")
def differences(X, labels):
    return X.groupby(labels).mean() - X.mean()


@exercise.mistake("Your table is on its side. Give each cluster a row, and keep the columns of X.")
def on_its_side(X, labels):
    return relative_profile(X, labels).T


@exercise.mistake("Your table has the column n, which is a count and not a ratio. Drop it.")
def sizes_left_in(X, labels):
    return labkit.profile(X, labels, units="ratio")


@exercise.mistake(
    "The labels that you added to X have come back as a column of NaN. Take the overall means "
    "before you add them, or give the array straight to groupby."
)
def labels_left_in(X, labels):
    X = X.assign(cluster=labels)
    return X.groupby("cluster").mean() / X.mean()


@exercise.mistake(
    "Your table is empty. That happens when the labels are in a Series: pandas matches it to X by "
    "index, and X is indexed by name. Group by the array of labels as it is."
)
def labels_as_a_series(X, labels):
    return X.groupby(pd.Series(labels)).mean() / X.mean()


@exercise.also_correct
def from_labkit(X, labels):
    return labkit.profile(X, labels, units="ratio").drop(columns="n")


@exercise.also_correct
def cluster_by_cluster(X, labels):
    return pd.DataFrame({c: X[labels == c].mean() / X.mean() for c in pd.unique(labels)}).T


# %%
telling = ["Apps", "F.Undergrad", "Top10perc", "Outstate", "Expend", "S.F.Ratio", "Grad.Rate"]
ratios = labkit.tidy(relative_profile(college[telling].copy(), labels.copy()), [0, 1, 2], telling)
ratios.assign(
    colleges=by_sector.sum(axis=1), private=by_sector["Yes"] / by_sector.sum(axis=1)
).round(2)

# %% [markdown]
"""
Read along each row for the entries furthest from 1: they are what a name should say. The last two
columns give the cluster's size and the share of it that is private, which K-means never saw.
"""

# %% [markdown]
"""
These questions need none of your results. Replace each `"?"` with a number, or with an option's
letter in quotation marks.
"""

# %% tags=["spec"]
quiz = Quiz(
    "judgements",
    title="Judge the evidence",
    points=(2, 2),
    hints=[
        "What would you see if there were nothing to find? Compare each claim with that.",
        "A squared distance is a sum with one term for each column. For pairs, sketch the "
        "cross-table and count.",
    ],
    why="Read an index against its chance level: 0.38 is 0.17 above it, and 0.40 only 0.06. "
    "Halving two clusters of six keeps 12 of their 30 pairs. Four columns that all "
    "measure size count it about four times. J looks only at pairs, so cluster numbers do "
    "not matter.",
)
quiz.choice(
    "chance",
    "Some clusters score J = 0.40 against grouping P, where chance is 0.34, and J = 0.38 against "
    "grouping Q, where chance is 0.21. Which do they follow more closely?",
    {
        "A": "P, since its index is higher.",
        "B": "Q, since its index is further above chance.",
        "C": "Neither at all, since both indices are below 0.5.",
    },
    right="B",
    wrong={
        "A": "Large groups put many pairs together by luck. How much of 0.40 would luck give?",
        "C": "0.5 is no threshold. What an unrelated grouping would score is given for each.",
    },
)
quiz.number(
    "halves",
    "Twelve colleges form two clusters of six. Each cluster is then cut in half, which makes four "
    "groups of three. What is J between the clusters and the groups, to two decimal places?",
    right=0.4,
    within=0.01,
    wrong={
        1: "No group straddles two clusters, but many pairs in a cluster have been parted.",
        0.5: "Count pairs of different colleges: six make 15 pairs, and three make 3.",
        0.29: "That is 12 / 42. Below the line, count the pairs that are together in both once.",
        0.18: "That is a share of all 66 pairs. Leave out those that neither puts together.",
    },
)
assert np.isclose(labkit.jaccard(np.arange(12) // 6, np.arange(12) // 3), 0.4)
quiz.choice(
    "repeats",
    "`Apps`, `Accept`, `Enroll` and `F.Undergrad` all measure size, and are strongly correlated. "
    "Once every column is a z-score, how much does size count in a squared distance?",
    {
        "A": "As much as `Grad.Rate`: z-scores give every idea the same weight.",
        "B": "Less than `Grad.Rate`: correlated columns cancel out.",
        "C": "About four times as much as `Grad.Rate`.",
    },
    right="C",
    wrong={
        "A": "Z-scores give every column the same weight, and size has four columns.",
        "B": "Squared differences are never negative, so nothing cancels.",
    },
    hidden=True,
)
assert college[["Apps", "Accept", "Enroll", "F.Undergrad"]].corr().min(axis=None) > 0.8
quiz.choice(
    "numbers",
    "In your run the costliest colleges are cluster 0. In a friend's they are cluster 2, and J "
    "between the two runs is 1. What follows?",
    {
        "A": "You found the same clusters.",
        "B": "One of you stopped in a worse local minimum.",
        "C": "There really are three separate kinds of college.",
    },
    right="A",
    wrong={
        "B": "J = 1 means that the same pairs are together, so the WCSS is the same too.",
        "C": "K-means can cut one unbroken cloud in the same places every time.",
    },
    hidden=True,
)

# %% [markdown]
"""
Give each of your three clusters a name that a newspaper could print, and back it with two figures
from the profile. Then look back at Question 2: what did you foresee, and what not? Last, use the
Jaccard index and its chance level to say how well the median splits match the clusters, and explain
which cluster they miss. Write one short paragraph.
"""

# %% tags=["spec"]
Written(
    "name_the_clusters",
    title="Name the clusters, and face your prediction",
    rubric=[
        (2, "Gives three fitting names, each backed by two figures from their own profile."),
        (1, "Compares the clusters with the prediction, saying what matched and what did not."),
        (1, "Reads J (0.38) against chance (0.21): related, but far from the same."),
        (1, "Explains that the splits cannot see the large universities, as neither uses size."),
    ],
    model_answer="""
    The "selective private colleges" (246, of which 97% are private) spend 1.4 times the average
    and charge 1.4 times the average fees. The "large state universities" (93, only 12% private)
    have 4.0 times the undergraduates and 3.4 times the applications. The "small local colleges"
    (438) have 0.6 times the undergraduates and 0.7 times the share of top students. I foresaw all
    three, but took the first for a small elite, and it holds nearly a third of the colleges.
    Against the median splits J is 0.38 where chance gives 0.21, so the groupings are related but
    far from the same. The splits catch the selective colleges, 209 of which are in group 11, but
    scatter the large universities over all four groups, because neither variable measures size.
    """,
    why="A name is a claim about the profile, so each needs numbers behind it. Setting the "
    "clusters against your prediction shows what the data taught you.",
)
local, selective, large = ratios.sort_values("Apps").index
assert list(by_sector.sum(axis=1)[[selective, large, local]]) == [246, 93, 438]
assert list((by_sector["Yes"] / by_sector.sum(axis=1))[[selective, large]].round(2)) == [0.97, 0.12]
assert list(ratios.loc[selective, ["Expend", "Outstate"]].round(1)) == [1.4, 1.4]
assert list(ratios.loc[large, ["F.Undergrad", "Apps"]].round(1)) == [4.0, 3.4]
assert list(ratios.loc[local, ["F.Undergrad", "Top10perc"]].round(1)) == [0.6, 0.7]
assert by_hand.loc[selective, "11"] == 209 and by_hand.loc[large].min() > 10
assert round(table_jaccard(by_hand), 2) == 0.38
assert round(labkit.jaccard_chance(labels, groups), 2) == 0.21

# %% [markdown]
"""
## Recap

- Look first, and write down what you expect. Any clustering seems obvious once you have seen it.
- Median splits are easy to explain, and blind to every variable that they leave out.
- Z-scores take the units out of a distance. Which columns go into it is still your choice.
- Compare groupings by their pairs, and read the index against chance, not against 0.
- A cluster's name comes from its profile, never from its number.

Before you hand in, choose **Kernel > Restart Kernel and Run All Cells**, look over the checks, and
save. Here you were given K. In the `customers` lab you have to choose it.
"""
