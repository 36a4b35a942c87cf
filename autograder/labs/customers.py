# %% [markdown]
"""
# Customers: how many segments?

An online music shop has kept every purchase that 23,570 customers made over a year and a half. Its
marketing team wants them sorted into **exactly five segments**, one for each campaign it has
planned. You will turn the purchases into something that can be clustered, ask the data how many
segments it holds, and tell the team what its five would cost.

**Time:** about 90 minutes. **Read first:** [chapter 4](../chapters/04-choosing-k.ipynb) and
[chapter 5](../chapters/05-comparing-and-interpreting.ipynb).

By the end you will be able to:

- turn a list of transactions into one row per customer, and deal with skew;
- weigh the elbow, the silhouette, the gap and stability when they disagree;
- put a price on a K that someone else has chosen.

Replace each `raise NotImplementedError()` or `...` with your code, then run the check below it.
Your functions will be graded on other shops too, so work from their arguments. Cells that try a
function on the real shop are not graded, and stop with an error until you have written it. There,
`labkit.tidy` brings what you return to one form, whether it is a list, an array or a table.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import labkit

purchases = labkit.load("customers")
purchases.head(6)

# %% [markdown]
"""
Each line is a purchase: who made it, on what day, how many CDs it held, and what the whole line
cost in dollars. Customer 2 has two lines on one day, and that matters below.

## Get to know the shop
"""

# %% tags=["spec"]
from scipy import stats
from sklearn import cluster, metrics

from autograder.authoring import Exercise, MarkedCode, Quiz, Variable, Written, case
from labkit.checking.rules import Close

assert purchases["customer_id"].nunique() == 23_570


def ledger(*lines):
    table = pd.DataFrame(lines, columns=purchases.columns)
    return table.assign(date=pd.to_datetime(table["date"]))


def some_purchases(rng, n):
    """Another shop, with its lines in no order and some days that have two lines."""
    ids = rng.choice(np.arange(100, 999), n // 4, replace=False)
    days = pd.Timestamp("1998-01-01") + pd.to_timedelta(rng.integers(0, 150, n), unit="D")
    visits = list(zip(rng.choice(ids, n), days, strict=True))
    lines = [(*visit, rng.integers(1, 5), round(rng.uniform(5, 80), 2)) for visit in visits]
    lines += [(*visit, 1, round(rng.uniform(5, 20), 2)) for visit in visits[:3]]
    return ledger(*lines, lines[0]).sample(frac=1, random_state=rng).reset_index(drop=True)


def crowds(rng, places, size):
    """Tight groups of rows in two columns, one group at each place along a line."""
    rows = np.repeat(places, size)[:, None] * [0.8, 0.6]
    return (rows + rng.normal(0, 0.15, rows.shape)).round(2)


def column(*values):
    return np.array(values, dtype=float)[:, None]


# %% [markdown]
"""
Segments are worth having only if customers differ. Call someone a big spender if all their
purchases add up to **more than 200 dollars**. Work out `big_share`: the share of the shop's dollars
that came from big spenders, as a number between 0 and 1.

If three customers spent 300, 150 and 50 dollars in all, the share is 300 / 500 = 0.6.
"""

# %%
### BEGIN SOLUTION
spent = purchases.groupby("customer_id")["dollar_value"].sum()
big_share = spent[spent > 200].sum() / spent.sum()
### END SOLUTION

# %% tags=["spec"]
exercise = Variable(
    "big_share",
    given=["purchases"],
    title="Weigh the big spenders",
    points=(1, 1),
    checklist=(
        "Check in turn: you add up `dollar_value` for each customer; keep the totals above 200; "
        "and divide their sum by the sum of all the totals."
    ),
    hints=[
        "A line is a purchase, not a customer. First make one total for each customer.",
        "Group by customer_id and add up dollar_value. A comparison then picks the big totals.",
    ],
    why="Big spenders are customers, so the lines must be added up before the comparison. About "
    "one customer in eight brings well over half of the money: a first sign of a long tail.",
)


@exercise.hidden
def _(rng):
    yield from (case(some_purchases(rng, n)) for n in (40, 80))


@exercise.mistake(
    "This is the share of single purchases above 200 dollars. Add up each customer's lines first."
)
def big_lines(purchases):
    dollars = purchases["dollar_value"]
    return dollars[dollars > 200].sum() / dollars.sum()


@exercise.mistake(
    "This is the big spenders' share of the customers. Find their share of the money."
)
def of_the_customers(purchases):
    return (purchases.groupby("customer_id")["dollar_value"].sum() > 200).mean()


@exercise.also_correct
def line_by_line(purchases):
    is_big = purchases.groupby("customer_id")["dollar_value"].transform("sum") > 200
    return np.average(is_big, weights=purchases["dollar_value"])


assert 0.11 < (spent > 200).mean() < 0.14 and 0.55 < big_share < 0.65

# %% [markdown]
"""
Draw how many **different** customers bought something in each month, from the first month to the
last. Label the axes, start the count at 0, and give the plot a title that says what happened to the
shop. `purchases["date"].dt.to_period("M")` gives the month of each line.

A person marks this one, so it has no check.
"""

# %%
### BEGIN SOLUTION
buyers = purchases.groupby(purchases["date"].dt.to_period("M"))["customer_id"].nunique()
figure, ax = plt.subplots(figsize=(7, 3.2), layout="constrained")
ax.plot(buyers.index.to_timestamp(), buyers, marker="o")
ax.set(
    xlabel="Month",
    ylabel="Customers who bought",
    ylim=(0, None),
    title="After three months, most customers stopped coming",
)
plt.show()
### END SOLUTION

# %% tags=["spec"]
MarkedCode(
    "monthly_plot",
    title="Draw the shop's months",
    rubric=[
        (1, "Shows different customers, not lines, for each of the 18 months in order."),
        (1, "Has labelled axes, a count that starts at 0, and a title that names the fall."),
    ],
    model_answer="""
    The count peaks below 10,000 in early 1997, falls to under 3,000 in April, and then drifts down
    to about 1,500. A peak above 11,000 shows that lines were counted.
    """,
    why="Everyone in these records first bought in the first three months, so the fall shows how "
    "few came back. That is why the time since a customer's last purchase says so much.",
)
assert len(buyers) == 18 and 9000 < buyers.max() < 10_000 and 2500 < buyers.iloc[3] < 3000
assert 1400 < buyers.iloc[-1] < 1600
assert purchases.groupby(purchases["date"].dt.to_period("M")).size().max() > 11_000
assert purchases.groupby("customer_id")["date"].min().max() < pd.Timestamp("1997-04-01")

# %% [markdown]
"""
## From purchases to customers

Clustering needs one row per customer. Shops have long used three numbers: **recency** (how long
since they last bought), **frequency** (how often they bought) and **value** (how much they spent).
"""

# %% [markdown]
"""
Write `recency(purchases, today)`. `purchases` has the columns above, with its lines **in any
order**, and `today` is a `pd.Timestamp`. Return a Series, indexed by customer id, of the whole
number of days from each customer's latest purchase to `today`.

If today is 31 March, a customer who bought on 21 March and on 1 March has recency 10.
"""


# %%
def recency(purchases, today):
    """Days since each customer's latest purchase."""
    ### BEGIN SOLUTION
    latest = purchases.groupby("customer_id")["date"].max()
    return (today - latest).dt.days
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    recency,
    title="Measure recency",
    points=(1, 1),
    checklist=(
        "Check in turn: you group by `customer_id`; take each customer's largest date; subtract it "
        "from `today`; and turn that into whole days."
    ),
    hints=[
        "Group the lines by customer, and find one date in each group. Later dates are larger.",
        "One date minus another is a Timedelta. For a Series of those, look under .dt.",
    ],
    why="The latest purchase has the largest date. Taking it from today gives a length of "
    "time that grows as a customer stays away, and `.dt.days` turns that into a number.",
)
exercise.visible(
    case(
        ledger((7, "1998-03-21", 1, 12.0), (7, "1998-03-01", 2, 25.0), (9, "1998-03-28", 1, 9.0)),
        pd.Timestamp("1998-03-31"),
        note="the lines are not in date order",
    ),
    case(purchases.head(13), pd.Timestamp("1998-07-01")),
)


@exercise.hidden
def _(rng):
    for n in 12, 24:
        today = pd.Timestamp("1998-06-02") + pd.Timedelta(days=rng.integers(90))
        yield case(some_purchases(rng, n), today)


@exercise.mistake(
    "Your numbers are negative: the subtraction is the wrong way round. The longer ago the "
    "purchase, the larger the recency."
)
def wrong_sign(purchases, today):
    return -recency(purchases, today)


@exercise.mistake("You counted from each customer's earliest purchase. Count from the latest.")
def since_the_first(purchases, today):
    return (today - purchases.groupby("customer_id")["date"].min()).dt.days


@exercise.mistake(
    "You counted from each customer's last line, but the lines need not be in date order. Take the "
    "largest date."
)
def last_line(purchases, today):
    return (today - purchases.groupby("customer_id")["date"].last()).dt.days


@exercise.mistake(
    "You counted from each customer's first line, but the lines need not be in any order. Take the "
    "largest date."
)
def first_line(purchases, today):
    return (today - purchases.groupby("customer_id")["date"].first()).dt.days


@exercise.mistake(
    "The lengths of time are right, but they are Timedeltas, which K-means cannot use. Return "
    "plain numbers of days."
)
def timedeltas(purchases, today):
    return today - purchases.groupby("customer_id")["date"].max()


@exercise.mistake("You counted up to the last date in the table. Count up to the argument today.")
def until_the_last_sale(purchases, today):
    return recency(purchases, purchases["date"].max())


@exercise.mistake(
    "One Timedelta has .days, but a Series of them keeps it under .dt: write .dt.days."
)
def days_without_dt(purchases, today):
    return timedeltas(purchases, today).days


@exercise.mistake(
    "You have one number per purchase. Group by customer_id, to get one per customer."
)
def one_per_line(purchases, today):
    return (today - purchases["date"]).dt.days


@exercise.mistake(
    "You subtracted days of the month, which leaves out the months and years. Subtract the whole "
    "dates, and then take .dt.days."
)
def days_of_the_month(purchases, today):
    return today.day - purchases.groupby("customer_id")["date"].max().dt.day


@exercise.also_correct
def with_a_dictionary(purchases, today):
    days = {}
    for line in purchases.itertuples():
        days[line.customer_id] = min((today - line.date).days, days.get(line.customer_id, np.inf))
    return days


@exercise.also_correct
def youngest_line(purchases, today):
    ages = (today - purchases["date"]) / pd.Timedelta(days=1)
    return ages.groupby(purchases["customer_id"], sort=False).min()


# %% [markdown]
"""
Write `frequency_and_value(purchases)`. Return a DataFrame indexed by customer id, with two columns:

- `frequency`: the number of **different days** on which the customer bought;
- `value`: the **total** of `dollar_value` over all their lines, even lines that look alike.

A customer who spent 10 and 10 dollars on 1 March, and 25 on 21 March, has frequency 2 and value 45.
"""


# %%
def frequency_and_value(purchases):
    """Each customer's number of shopping days, and the dollars that they spent in all."""
    ### BEGIN SOLUTION
    lines = purchases.groupby("customer_id")
    return lines.agg(frequency=("date", "nunique"), value=("dollar_value", "sum"))
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    frequency_and_value,
    title="Measure frequency and value",
    points=(1, 2),
    checklist=(
        "Check in turn: you group by `customer_id`; `frequency` counts different dates; `value` "
        "adds up `dollar_value` over all the lines, with none dropped."
    ),
    hints=[
        "Group by customer again. Each of the two results comes from a different column.",
        "count() counts lines, and nunique() counts different values. pd.DataFrame({...}) puts "
        "two Series side by side under the names that you give.",
    ],
    why="One visit can fill several lines, so frequency counts distinct dates and not lines. "
    "Value does need every line, so it is a sum.",
)
exercise.visible(
    case(
        ledger(
            (7, "1998-03-01", 1, 10.0),
            (7, "1998-03-01", 1, 10.0),
            (7, "1998-03-21", 2, 25.0),
            (9, "1998-03-28", 3, 30.0),
        ),
        note="two lines on one day",
    ),
    case(purchases.head(13)),
)


@exercise.hidden
def _(rng):
    return [case(some_purchases(rng, n)) for n in (12, 24)]


def summed_up(purchases, frequency=("date", "nunique"), value=("dollar_value", "sum")):
    return purchases.groupby("customer_id").agg(frequency=frequency, value=value)


@exercise.mistake(
    "You counted lines as visits. Two lines on the same day are one visit: count different dates."
)
def lines_as_visits(purchases):
    return summed_up(purchases, frequency=("date", "size"))


@exercise.mistake("Your frequency is the number of CDs. Count the days on which they were bought.")
def cds_as_visits(purchases):
    return summed_up(purchases, frequency=("number_of_cds", "sum"))


@exercise.mistake("Your value is the mean of a customer's lines. Add them up.")
def mean_value(purchases):
    return summed_up(purchases, value=("dollar_value", "mean"))


@exercise.mistake(
    "You dropped a day's further lines, and their money went with them. They are no new visit, "
    "but they do count towards value."
)
def money_dropped(purchases):
    return summed_up(purchases.drop_duplicates(["customer_id", "date"]))


@exercise.mistake(
    "Lines that look alike are counted once in your value. Each is a purchase: add them all."
)
def twins_dropped(purchases):
    return summed_up(purchases.drop_duplicates())


@exercise.mistake("Your value is the number of CDs. Add up dollar_value.")
def cds_as_value(purchases):
    return summed_up(purchases, value=("number_of_cds", "sum"))


@exercise.mistake(
    "You multiplied by the number of CDs. dollar_value already covers the whole line."
)
def times_quantity(purchases):
    return summed_up(purchases.eval("dollar_value = dollar_value * number_of_cds"))


@exercise.mistake("The numbers are right. Now name the two columns frequency and value.")
def old_names(purchases):
    return summed_up(purchases).set_axis(["date", "dollar_value"], axis=1)


@exercise.mistake("The customer ids are a column of your table. Make them its index.")
def ids_as_a_column(purchases):
    return summed_up(purchases).reset_index()


@exercise.also_correct
def day_by_day(purchases):
    days = purchases.groupby(["customer_id", "date"])["dollar_value"].sum().groupby(level=0)
    return pd.DataFrame({"value": days.sum(), "frequency": days.size()})


@exercise.also_correct
def customer_by_customer(purchases):
    rows = {
        who: [len(set(own.date)), sum(own.dollar_value)]
        for who, own in purchases.groupby("customer_id", sort=False)
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["frequency", "value"])


# %% [markdown]
"""
The records end in June 1998, so "today" is 1 July. We are about to cluster many times over, and to
keep that quick we work with every tenth customer, 2,357 in all.
"""

# %%
tenth = purchases[purchases["customer_id"] % 10 == 1]
ids = np.unique(tenth["customer_id"])
customers = labkit.tidy(frequency_and_value(tenth.copy()), ids, ["frequency", "value"])
customers.insert(0, "recency", labkit.tidy(recency(tenth.copy(), pd.Timestamp("1998-07-01")), ids))

figure, axes = plt.subplots(1, 3, figsize=(9, 2.6), sharey=True, layout="constrained")
for ax, (name, unit) in zip(
    axes, {"recency": "days", "frequency": "shopping days", "value": "dollars"}.items(), strict=True
):
    ax.hist(customers[name], bins=30, log=True, color=labkit.plots.PALETTE[0])
    ax.set(xlabel=f"{name} ({unit})", ylabel="customers (log scale)")
    ax.label_outer()

# %% [markdown]
"""
Each step up the axis is ten times as many customers. Recency has a hump on the right: about half of
these people bought on one day and never came back. Frequency and value have long, thin tails, with
a handful of customers far beyond all the rest.

## Skew, then scale

Z-scores shift and stretch a column, but leave its shape alone. The few giants would still be far
from everyone, and K-means, which squares distances, would spend whole clusters on them. A logarithm
does change the shape: it makes 10 to 100 as long a step as 100 to 1,000.
"""

# %% tags=["spec"]
assert len(customers) == 2357 and 0.47 < (customers["frequency"] == 1).mean() < 0.53
assert (customers["value"] == 0).any()

# %% [markdown]
r"""
**Skewness** is 0 for a symmetric column, positive for a long tail on the right and negative for one
on the left. A DataFrame's `skew()` gives it for each column.

Write `tame_tails(X)`. It returns a DataFrame like `X`, in which every column whose skewness is
**above 1** has been replaced by $\ln(1 + x)$, the natural logarithm. Leave the other columns as
they are. No value is negative, but some customers spent nothing, which is why the 1 is there.

The column 0, 0, 0, 99 has skewness 2, so it becomes 0, 0, 0, 4.605. The column 1, 2, 3, 4 stays.
"""


# %%
def tame_tails(X):
    """`X`, with ln(1 + x) in place of each column that has a long tail on the right."""
    ### BEGIN SOLUTION
    return X.apply(lambda values: np.log1p(values) if values.skew() > 1 else values)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    tame_tails,
    title="Tame the long tails",
    points=(1, 1),
    checklist=(
        "Check in turn: you test each column's own skewness against 1; replace the whole column by "
        "ln(1 + x); keep the others; and return only after the last column."
    ),
    hints=[
        "Make a copy of X. Go through its columns, and decide for each one from its skewness.",
        "np.log1p(x) is ln(1 + x). Replace a whole column at once: table[name] = new_values.",
    ],
    why="A logarithm pulls in the few huge values that would otherwise get clusters to "
    "themselves. `log1p` copes with zeros, and `apply` decides for each column separately "
    "and returns a new table.",
)
tiny = pd.DataFrame({"frequency": [1, 2, 3, 4], "value": [0, 0, 0, 99]})
assert np.allclose(tiny.skew(), [0, 2]) and round(np.log(100), 3) == 4.605
exercise.visible(
    case(tiny),
    case(
        pd.DataFrame({"recency": [500, 510, 490, 505, 20], "frequency": [1, 1, 2, 1, 30]}),
        note="one tail on the left and one on the right",
    ),
    case(
        pd.DataFrame(
            {
                "recency": [3, 9, 4, 0, 7, 300],
                "frequency": [1, 1, 2, 3, 4, 6],
                "value": [12.5, 900, 0, 30, 18, 25],
            }
        ),
        note="two long tails, and one that is not long enough",
    ),
)


@exercise.hidden
def _(rng):
    for n in 8, 12:
        tails = rng.integers(0, 30, (2, n))
        tails[:, 0] = rng.integers(300, 500, 2)
        even = np.arange(n) * rng.integers(2, 9)
        shapes = [rng.permutation(values) for values in (tails[0], 600 - tails[1], even)]
        yield case(pd.DataFrame(dict(zip(rng.permutation(customers.columns), shapes, strict=True))))
    first, second = rng.integers(0, 30, (2, 6)) + np.eye(6, dtype=int)[:2] * 400
    mild = np.array([1, 1, 2, 3, 4, 6]) * rng.integers(2, 9)
    yield case(pd.DataFrame({"value": first, "frequency": mild, "recency": second}))


def changed_where(X, chosen, change=np.log1p):
    return X.assign(**{name: change(X[name]) for name in X.columns[chosen]})


@exercise.mistake("You took ln(x), which is minus infinity at 0. Add 1 first.")
def log_of_zero(X):
    return changed_where(X, X.skew() > 1, np.log)


@exercise.mistake(
    "You took the logarithm of every column. Change only those with skewness above 1."
)
def every_column(X):
    return np.log1p(X)


@exercise.mistake(
    "You also changed a column whose tail is on the left. A logarithm would make that tail longer "
    "still: test the skewness itself, not its absolute value."
)
def left_tails_too(X):
    return changed_where(X, X.skew().abs() > 1)


@exercise.mistake("You used logarithms to base 10. Use the natural logarithm.")
def base_ten(X):
    return changed_where(X, X.skew() > 1, lambda values: np.log10(1 + values))


@exercise.mistake(
    "You change frequency and value, whatever their skewness. In another shop other columns may be "
    "the skewed ones: let the skewness decide."
)
def chosen_by_name(X):
    return changed_where(X, X.columns != "recency")


@exercise.mistake(
    "You returned only the columns that you changed. Keep the others too, as they are."
)
def others_dropped(X):
    return np.log1p(X.loc[:, X.skew() > 1])


@exercise.mistake("You worked out 1 + ln(x). The 1 goes inside the logarithm: ln(1 + x).")
def one_outside(X):
    return changed_where(X, X.skew() > 1, lambda values: 1 + np.log(values))


@exercise.mistake(
    "Only the first skewed column is changed. Go through all the columns, and return after the "
    "loop."
)
def first_skewed_only(X):
    skewed = X.skew() > 1
    return changed_where(X, skewed & (skewed.cumsum() == 1))


@exercise.mistake(
    "Only the last skewed column is changed. Copy X once, before the loop, and make every change "
    "in that copy."
)
def last_skewed_only(X):
    return first_skewed_only(X.iloc[:, ::-1])[X.columns]


@exercise.mistake(
    "You also changed a column whose skewness is between 0 and 1. It must be above 1."
)
def mild_tails_too(X):
    return changed_where(X, X.skew() > 0.1)


@exercise.also_correct
def in_place(X):
    for name in X:
        if stats.skew(X[name]) > 1:
            X[name] = np.log(X[name] + 1)
    return X


@exercise.also_correct
def with_where(X):
    return np.where(X.skew() > 1, np.log1p(X), X)


# %%
Z = labkit.zscore(labkit.tidy(tame_tails(customers.copy()), ids, customers.columns)).to_numpy()
for name, rows in ("scaled only", labkit.zscore(customers)), ("tamed, then scaled", Z):
    sizes = np.bincount(labkit.KMeans(5, random_state=0).fit_predict(rows))
    print(f"{name}: five clusters of {sorted(sizes.tolist())} customers")

# %% [markdown]
"""
Compare the smallest cluster on each line: nobody plans a campaign for a handful of people. From
here on we use `Z`, the array of tamed and scaled columns.

## How many segments?

We will hear four witnesses: the elbow, the silhouette, the gap and stability.
"""

# %% [markdown]
"""
Write `wcss_curve(Z, ks)`. `Z` is an array that is ready to cluster, and `ks` is a list of values of
K. For each, run K-means with **25 starts**, from labkit or scikit-learn. Return a list of the
within-cluster sums of squares (WCSS), in the order of `ks`.

Say that `Z` has one column, with the values 0, 2, 10, 12. For `ks = [1, 2]`, return `[104, 4]`: one
cluster has its mean at 6, which gives 36 + 16 + 16 + 36, and with two clusters every row is 1 from
its mean.
"""


# %%
def wcss_curve(Z, ks):
    """The WCSS that K-means reaches on `Z` for each K in `ks`."""
    ### BEGIN SOLUTION
    return [labkit.KMeans(size, random_state=0).fit(Z).inertia_ for size in ks]
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    wcss_curve,
    title="Trace the elbow",
    points=(1, 1),
    compare=Close(rtol=0.01),
    starts=25,
    checklist=(
        "Check in turn: each K in `ks` gets a new model with that many clusters and 25 starts; it "
        "is fitted to `Z` as it is; you keep its `inertia_`."
    ),
    hints=[
        "Fit a new model for each K, and keep one number from each.",
        "A fitted model knows its own WCSS. In both libraries it is called inertia_.",
    ],
    why="Each K needs a fit of its own, whose WCSS is `inertia_`. Many starts for each keep a "
    "poor local minimum from putting a false kink in the curve.",
)
assert np.allclose(wcss_curve(column(0, 2, 10, 12), [1, 2]), [104, 4])
exercise.visible(
    case(column(0, 2, 10, 12), [1, 2]),
    case(crowds(np.random.default_rng(1), [0, 2, 7, 20], 4), [4, 2], note="ks in no order"),
)


@exercise.hidden
def _(rng):
    places = np.array([0, 2, 7, 20, 60]) * rng.uniform(1, 2)
    yield case(rng.permutation(crowds(rng, places[:3], 6)), [2, 1])
    yield case(rng.permutation(crowds(rng, places, 4)), [rng.integers(3, 6)])


@exercise.mistake("You divided by the number of rows. The WCSS is a sum, not a mean.")
def wcss_as_a_mean(Z, ks):
    return np.divide(wcss_curve(Z, ks), len(Z))


@exercise.mistake(
    "You added up distances. The WCSS adds up squared distances: take no square root."
)
def distances_not_squared(Z, ks):
    return [labkit.KMeans(k, random_state=0).fit_transform(Z).min(axis=1).sum() for k in ks]


@exercise.mistake("Your numbers are negative, as a model's score is. Its WCSS is inertia_.")
def score_for_wcss(Z, ks):
    return np.negative(wcss_curve(Z, ks))


@exercise.mistake("You scaled the data again. Z is ready to cluster: use it as it is.")
def scaled_again(Z, ks):
    return wcss_curve(labkit.zscore(Z), ks)


@exercise.mistake(
    "These are the values for K = 1, 2, ..., whatever was asked for. Loop over the values in ks."
)
def counts_from_one(Z, ks):
    return wcss_curve(Z, range(1, len(ks) + 1))


@exercise.mistake(
    "This is the WCSS for the first K alone. Collect one for each K, and return after the loop."
)
def first_k_only(Z, ks):
    return wcss_curve(Z, ks[:1])


@exercise.also_correct
def with_scikit_learn(Z, ks):
    return pd.Series({k: cluster.KMeans(k, n_init=25).fit(Z).inertia_ for k in ks})


@exercise.also_correct
def from_the_labels(Z, ks):
    return {k: labkit.wcss(Z, labkit.KMeans(k, random_state=4).fit_predict(Z)) for k in ks}


# %%
ks = list(range(1, 9))
noise = np.random.default_rng(0).uniform(size=(400, 3))

figure, ax = plt.subplots(figsize=(6, 3.4))
for name, rows, style in ("customers", Z, "o-"), ("uniform noise", noise, "s--"):
    curve = labkit.tidy(wcss_curve(rows.copy(), ks.copy()))
    ax.plot(ks, curve / curve[0], style, label=name)
ax.set(xlabel="K", ylabel="WCSS, as a share of that at K = 1", ylim=(0, 1.05))
legend = ax.legend()

# %% [markdown]
"""
Both curves fall all the way, and both bend, although the dashed one comes from rows with no groups
in them at all. So a bend alone proves nothing. The customers' first step is far steeper, but
even that needs care: their three columns are correlated, and halving any long cloud saves a lot.
"""

# %% [markdown]
r"""
The silhouette asks each row whether it is nearer to its own cluster than to the next best:

$$s = \frac{b - a}{\max(a, b)}.$$

Here $a$ is the row's mean Euclidean distance to the **other** rows of its own cluster. For $b$,
take its mean distance to the rows of each other cluster in turn, and keep the smallest.

Say that the values 0, 2, 4 form one cluster, 8, 12 a second and 20, 22 a third. The first row has
$a = 3$, and $b$ is the smaller of 10 and 21, so $s = 0.7$.

Write `row_silhouette(Z, labels, i)` **with NumPy alone**. `Z` and `labels` are arrays, and `i` is
the position of a row. Return that row's $s$. Every cluster has at least two rows, and two rows may
be alike.
"""


# %%
def row_silhouette(Z, labels, i):
    """The silhouette of row `i`, from -1 to 1."""
    ### BEGIN SOLUTION
    away = np.linalg.norm(Z - Z[i], axis=1)
    own = labels == labels[i]
    a = away[own].sum() / (own.sum() - 1)
    b = min(away[labels == other].mean() for other in set(labels[~own]))
    return (b - a) / max(a, b)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    row_silhouette,
    title="Work out a silhouette",
    points=(2, 2),
    from_scratch=True,
    checklist=(
        "Check in turn: the distances are Euclidean, one per row; a is the mean over the rest of "
        "row i's cluster; b is the smallest mean over each other cluster; you divide b - a by the "
        "larger of the two."
    ),
    hints=[
        "Begin with one array: the distance from row i to every row. Both a and b come from it.",
        "labels == c picks out cluster c's entries of that array. Row i's own cluster includes "
        "row i, at distance 0: what does that do to a mean?",
        "For b, collect one mean for each label but row i's own, and take the smallest.",
    ],
    why="A row is at distance 0 from itself, so a divides by one less than its cluster's "
    "size. b is the mean distance to the nearest other cluster as a whole, not to the "
    "nearest other row.",
)
seven_rows = column(0, 2, 4, 8, 12, 20, 22), np.array([0, 0, 0, 1, 1, 2, 2])
assert np.isclose(row_silhouette(*seven_rows, 0), 0.7)
exercise.visible(
    case(*seven_rows, 0),
    case(
        np.array([[0.0, 0], [3, 4], [6, 8], [0, 3], [4, 0], [9, 12], [12, 9]]),
        np.array([2, 2, 2, 0, 0, 1, 1]),
        0,
        note="a row that is nearer to another cluster than to its own",
    ),
    case(column(1, 1, 4, 7, 9), np.array([0, 0, 0, 1, 1]), 1, note="another row equals row i"),
)


@exercise.hidden
def _(rng):
    for k, width in (2, 2), (3, 3), (4, 2), (3, 2):
        rows = rng.normal(0, 1, (4 * k, width)).round(2)
        yield case(rows, rng.permutation(4 * k) % k, int(rng.integers(4 * k)))
    yield case(np.tile(rng.normal(0, 1, (6, 2)).round(2), (2, 1)), np.arange(12) % 3, 0)


def mean_distances(Z, labels, i, power=1):
    """Row i's mean distance to the rest of its cluster, and to each other cluster."""
    away = pd.Series(np.linalg.norm(Z - Z[i], axis=1) ** power).drop(i)
    means = away.groupby(np.delete(labels, i)).mean()
    return means[labels[i]], means.drop(labels[i])


def width_from(a, b):
    return (b - a) / max(a, b)


@exercise.mistake(
    "Your a includes the row's distance to itself, which is 0 and makes it look too well placed. "
    "Average over the other rows of its cluster."
)
def counts_itself(Z, labels, i):
    a, others = mean_distances(Z, labels, i)
    return width_from(a * (1 - 1 / np.sum(labels == labels[i])), others.min())


@exercise.mistake(
    "Your b pools all the other clusters, so the distant ones flatter the row. Take one mean for "
    "each other cluster, and keep the smallest."
)
def others_pooled(Z, labels, i):
    return row_silhouette(Z, labels == labels[i], i)


@exercise.mistake(
    "Two things to mend. Your a includes the row's distance to itself: average over the other "
    "rows. And your b pools all the other clusters: take one mean for each, and keep the smallest."
)
def counts_itself_and_pooled(Z, labels, i):
    return counts_itself(Z, labels == labels[i], i)


@exercise.mistake("You used squared distances. The silhouette needs the square root.")
def no_square_root(Z, labels, i):
    a, others = mean_distances(Z, labels, i, power=2)
    return width_from(a, others.min())


@exercise.mistake(
    "You added absolute differences, which is Manhattan distance. Add the squares, and take the "
    "root."
)
def manhattan(Z, labels, i):
    away = pd.Series(np.abs(Z - Z[i]).sum(axis=1)).drop(i).groupby(np.delete(labels, i)).mean()
    return width_from(away[labels[i]], away.drop(labels[i]).min())


@exercise.mistake(
    "You measured to the clusters' means. Measure to each row, and then take the mean of those "
    "distances."
)
def to_the_means(Z, labels, i):
    means = pd.DataFrame(Z).groupby(labels).mean()
    away = ((means - Z[i]) ** 2).sum(axis=1) ** 0.5
    return width_from(away[labels[i]], away.drop(labels[i]).min())


@exercise.mistake(
    "Your b is the distance to the nearest single row outside the cluster. It should be the mean "
    "distance to the nearest whole cluster."
)
def nearest_outsider(Z, labels, i):
    nearest = np.linalg.norm(Z[labels != labels[i]] - Z[i], axis=1).min()
    return width_from(mean_distances(Z, labels, i)[0], nearest)


@exercise.mistake(
    "You always divide by b. Divide by the larger of a and b, so that s is at least -1."
)
def over_b(Z, labels, i):
    a, others = mean_distances(Z, labels, i)
    return 1 - a / others.min()


@exercise.mistake(
    "Other rows that equal row i are left out of your a, as when you drop every distance of 0. "
    "Leave out position i alone."
)
def twins_left_out(Z, labels, i):
    keep = (Z[i] != Z).any(axis=1) | (np.arange(len(Z)) == i)
    return row_silhouette(Z[keep], labels[keep], keep[:i].sum())


@exercise.mistake(
    "Your b is the smallest mean over all the clusters, the row's own among them. Skip its own."
)
def own_cluster_in_b(Z, labels, i):
    away = pd.Series(np.linalg.norm(Z - Z[i], axis=1))
    return width_from(mean_distances(Z, labels, i)[0], away.groupby(labels).mean().min())


@exercise.mistake(
    "Your b is the mean distance to the furthest other cluster. Keep the smallest of those means."
)
def furthest_cluster(Z, labels, i):
    a, others = mean_distances(Z, labels, i)
    return width_from(a, others.max())


@exercise.also_correct
def with_loops(Z, labels, i):
    away = {label: [] for label in labels}
    for j, row in enumerate(Z):
        if j != i:
            away[labels[j]].append(sum((row - Z[i]) ** 2) ** 0.5)
    return width_from(np.mean(away.pop(labels[i])), min(map(np.mean, away.values())))


@exercise.also_correct
def with_pandas(Z, labels, i):
    a, others = mean_distances(Z, labels, i)
    return width_from(a, others.min())


# %% [markdown]
"""
`labkit.silhouette` does that for every row. The next cell clusters the customers for each K from 2
to 8, and draws the mean silhouette. Beside it is the **gap**: how far the log of the WCSS lies
below that of uniform noise, in a box as long and thin as the customers' cloud.
"""

# %%
segments = {k: labkit.KMeans(k, random_state=0).fit_predict(Z) for k in range(2, 9)}
evidence = labkit.gap_statistic(Z, range(1, 9), n_references=5, random_state=0)
evidence["silhouette"] = pd.Series({k: labkit.silhouette(Z, segments[k]).mean() for k in segments})

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
labkit.plots.mean_silhouette(evidence, ax=left)
labkit.plots.gap(evidence, ax=right)
evidence.round(3).T

# %% [markdown]
"""
Higher is better in both panels. The silhouette has one clear peak, and is nearly flat from K = 4
on. The gap has no peak: it climbs quickly and then slowly, by steps that are mostly longer than its
error bars. Those reach one standard error each way.
"""

# %% tags=["spec"]
assert np.ptp(evidence.loc[4:, "silhouette"]) < 0.05 and evidence["silhouette"].idxmax() == 2
assert evidence.loc[:7, "gap"].is_monotonic_increasing and evidence["gap_se"].max() < 0.04

# %% [markdown]
"""
The gap often creeps upwards, so its inventors do not take the highest. They stop at the first K
that the next one fails to beat by more than a standard error: the smallest K with

> gap(K) ≥ gap(K + 1) - se(K + 1).

| K | `gap` | `gap_se` | Stop here? |
|---|---|---|---|
| 1 | 0.20 | 0.02 | No: 0.20 is below 0.60 - 0.02 |
| 2 | 0.60 | 0.02 | Yes: 0.60 is at least 0.65 - 0.10 |
| 3 | 0.65 | 0.10 | |

Write `gap_choice(table)`. The DataFrame has those two columns and is indexed by K, which rises in
steps of one but need not start at 1. Return the K at which the rule stops. If it never does, return
the largest K in the table.
"""


# %%
def gap_choice(table):
    """The smallest K whose gap is within a standard error of the next one's, or above it."""
    ### BEGIN SOLUTION
    to_beat = (table["gap"] - table["gap_se"]).shift(-1, fill_value=-np.inf)
    return (table["gap"] >= to_beat).idxmax()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    gap_choice,
    title="Apply the gap's rule",
    points=(1, 2),
    checklist=(
        "Check in turn: you go up through the values of K in the index; stop at the first with "
        "gap(K) >= gap(K + 1) - se(K + 1); return that K; and otherwise return the largest K."
    ),
    hints=[
        "Loop over every K but the last, and return as soon as the condition holds.",
        "table.loc[k + 1, 'gap'] looks up by K, not by position. What is left to return if the "
        "loop runs to its end?",
    ],
    why="Shifting the table up puts each K beside the next one's gap, less that one's "
    "standard error. `idxmax` finds the first True, and the last K, which has nothing to "
    "beat, is always one.",
)


def gaps(gap, gap_se, start=1):
    index = pd.Index(np.arange(len(gap)) + start, name="K")
    return pd.DataFrame({"gap": gap, "gap_se": gap_se}, index=index)


exercise.visible(
    case(gaps([0.2, 0.6, 0.65], [0.02, 0.02, 0.1])),
    case(gaps([0.3, 0.5, 0.8, 0.7, 0.9, 0.85], [0.05] * 6, start=2), note="K starts at 2"),
    case(gaps([0.1, 0.4, 0.7, 0.95], [0.05] * 4, start=3), note="the rule never stops"),
    case(gaps([0.25, 0.5, 1.0], [0.25] * 3), note="the two sides are equal"),
    case(gaps([0.1, 0.4, 0.5, 0.8, 0.83, 1.2], [0.01, 0.02, 0.02, 0.01, 0.05, 0.02], start=3)),
    case(gaps([0.5, 0.45, 0.9, 0.6], [0.1] * 4), note="the rule stops at once"),
)


@exercise.hidden
def _(rng):
    for stops in [rng.integers(3), 5], [rng.integers(3, 6)], [0], []:
        rises, errors = rng.uniform(0.15, 0.3, 8), rng.uniform(0.01, 0.02, 8)
        after = np.array(stops, dtype=int) + 1
        rises[after], errors[after] = 0.05, 0.09
        yield case(gaps(rises.cumsum().round(3), errors.round(3), start=rng.integers(2, 5)))
    eighths = np.cumsum(rng.permutation([1, 2, 3, 2]).tolist() + [3]) / 8  # exact as floats
    yield case(gaps([0, *eighths], [0.125] * 6))


def stopping_places(table, margin):
    return [k for k in table.index[:-1] if table.gap[k] >= table.gap[k + 1] - margin(k)]


@exercise.mistake(
    "This is the K with the highest gap. The rule stops earlier, once a further rise is small."
)
def highest_gap(table):
    return table["gap"].idxmax()


@exercise.mistake(
    "These are the choices that the standard error of K gives. The rule uses that of K + 1."
)
def own_error(table):
    return [*stopping_places(table, lambda k: table.gap_se[k]), table.index[-1]][0]


@exercise.mistake(
    "You stop only once the gap falls, as if the standard error were left out or added. Subtract "
    "it from the next gap."
)
def no_error(table):
    return [*stopping_places(table, lambda k: 0), table.index[-1]][0]


@exercise.mistake(
    "When the rule stops, you return the K after that. Return the K whose gap is on the left of "
    "the condition."
)
def next_k(table):
    return min(gap_choice(table) + 1, table.index[-1])


@exercise.mistake(
    "Your result counts the table's rows from 1. Return K itself, from the index, which need not "
    "start at 1."
)
def position_for_k(table):
    return table.index.get_loc(gap_choice(table)) + 1


@exercise.mistake(
    "Your result is a position in the table, counted from 0. Return K itself, from the index."
)
def position_from_zero(table):
    return position_for_k(table) - 1


@exercise.mistake("This is the last K that meets the condition. Stop at the first.")
def last_that_stops(table):
    return [table.index[-1], *stopping_places(table, lambda k: table.gap_se[k + 1])][-1]


@exercise.mistake("When no K meets the condition you return nothing. Return the largest K then.")
def nothing_at_the_end(table):
    return next(iter(stopping_places(table, lambda k: table.gap_se[k + 1])), None)


@exercise.mistake("You go on when the two sides are equal. The rule stops there too: use >=.")
def equal_goes_on(table):
    return [*stopping_places(table, lambda k: table.gap_se[k + 1] - 1e-9), table.index[-1]][0]


@exercise.mistake(
    "Your loop reaches the last K and looks for K + 1, which is not in the table. Stop one short."
)
def past_the_end(table):
    return next(k for k in table.index if table.gap[k] >= table.gap[k + 1] - table.gap_se[k + 1])


@exercise.mistake(
    "When no K meets the condition you return the first K. (So does idxmax, if all are False.) "
    "Return the largest K then."
)
def first_when_none(table):
    return [*stopping_places(table, lambda k: table.gap_se[k + 1]), table.index[0]][0]


@exercise.mistake(
    "When no K meets the condition you return the last K but one. Return the largest K then."
)
def last_but_one(table):
    return min(gap_choice(table), table.index[-2])


@exercise.mistake(
    "When no K meets the condition you return the number of rows. Return the largest K, from the "
    "index."
)
def length_at_the_end(table):
    return [*stopping_places(table, lambda k: table.gap_se[k + 1]), len(table)][0]


@exercise.also_correct
def with_a_loop(table):
    for k in table.index[:-1]:
        if table.loc[k + 1, "gap"] - table.loc[k, "gap"] <= table.loc[k + 1, "gap_se"]:
            return k
    return max(table.index)


@exercise.also_correct
def with_arrays(table):
    stops = np.append(np.diff(table["gap"]) <= table["gap_se"].to_numpy()[1:], True)
    return table.index[stops][0]


# %%
print("K =", labkit.tidy(gap_choice(evidence[["gap", "gap_se"]].copy())))

# %% [markdown]
"""
Take a choice at or near the end of the table as a warning. It says that each further cluster still
helps more than it would in a uniform box, as happens when customers crowd along a ridge. It does
not say that so many separate groups exist.
"""

# %% [markdown]
"""
The last witness asks whether the segments would come back with other customers. Write
`mean_stability(Z, labels, samples)`. The array `labels` clusters all the rows of the array `Z`,
and `samples` is a list of arrays of row positions. For each sample:

1. fit K-means with **25 starts** to those rows only, with as many clusters as `labels` has;
2. give **every** row of `Z` the label of its nearest centre in that fit;
3. take the **adjusted Rand index** (`labkit.adjusted_rand`) between these labels and `labels`.

Return the mean of the indices. You may use labkit or scikit-learn.

Say that the values 0, 1, 4, 5, 20, 21 have labels 0, 0, 0, 0, 1, 1. The sample `[0, 2, 4]` picks
the values 0, 4 and 20. It leads to the same two clusters, and scores 1. The sample `[0, 1, 2, 3]`
puts the border between the values 1 and 4, and scores -0.07. The mean is 0.46.
"""


# %%
def mean_stability(Z, labels, samples):
    """How well K-means on each sample reproduces `labels`: 1 is perfectly, and 0 is chance."""
    ### BEGIN SOLUTION
    model = labkit.KMeans(len(set(labels)), random_state=0)
    refits = [model.fit(Z[rows]).predict(Z) for rows in samples]
    return np.mean([labkit.adjusted_rand(labels, refit) for refit in refits])
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    mean_stability,
    title="Test the stability",
    points=(2, 2),
    starts=25,
    checklist=(
        "Check in turn: the model has as many clusters as `labels` has different values; it is "
        "fitted to `Z[rows]`; it predicts all of `Z`; you average the adjusted Rand indices "
        "against `labels`."
    ),
    hints=[
        "Z[rows] is one sample's data. A fitted model's labels_ cover only the rows that it was "
        "fitted to, so you need another way to label all of Z.",
        "A fitted model's predict gives each row its nearest centre, and labkit.adjusted_rand "
        "compares two labellings. Collect one index per sample in a list.",
    ],
    why="Each sample holds different rows, so its model labels all the rows with `predict`, "
    "and that can be compared with the original. Adjusted Rand ignores the clusters' "
    "numbers, and is about 0 for chance.",
)
six_rows = column(0, 1, 4, 5, 20, 21), np.array([0, 0, 0, 0, 1, 1])
two_samples = [np.array([0, 2, 4]), np.array([0, 1, 2, 3])]
assert round(mean_stability(*six_rows, two_samples[1:]), 2) == -0.07
assert round(mean_stability(*six_rows, two_samples), 2) == 0.46


def samples_that_miss_crowds(rng, k, misses):
    """Each sample leaves one crowd out, and has one clear best clustering of the rest."""
    places, size = np.array([0, 2, 7, 20, 60])[: k + 2], rng.integers(3, 6)
    crowd = np.repeat(range(k + 2), size)
    samples = [rng.permutation(np.flatnonzero(crowd != missed))[:-1] for missed in misses]
    rows = crowds(rng, places * rng.uniform(1, 2), size)
    return case(rows, np.maximum(crowd - 2, 0), samples)


exercise.visible(
    case(*six_rows, two_samples), samples_that_miss_crowds(np.random.default_rng(2), 3, [4, 0])
)


@exercise.hidden
def _(rng):
    return [samples_that_miss_crowds(rng, k, [k + 1, rng.integers(2)]) for k in (2, 3)]


def refitted(Z, labels, samples):
    return [labkit.KMeans(labels.max() + 1, random_state=0).fit(Z[r]).predict(Z) for r in samples]


@exercise.mistake(
    "You compared the two clusterings on the sampled rows only. Label every row of Z from the "
    "sample's centres: the rows left out are the harder test."
)
def sampled_rows_only(Z, labels, samples):
    trials = zip(samples, refitted(Z, labels, samples), strict=True)
    return np.mean([labkit.adjusted_rand(labels[rows], refit[rows]) for rows, refit in trials])


@exercise.mistake(
    "You always get 1, so the labels that you compare do not depend on the sample. Fit to the "
    "sample alone, and only predict for Z: fit_predict(Z) would fit afresh. Then compare those "
    "labels with the ones that you are given."
)
def fitted_to_everything(Z, labels, samples):
    return mean_stability(Z, labels, [np.arange(len(Z))])


@exercise.mistake("This is the last sample's index alone. Keep them all, and return their mean.")
def last_sample(Z, labels, samples):
    return mean_stability(Z, labels, samples[-1:])


@exercise.mistake("You used the plain Rand index, which is high by chance. Use the adjusted one.")
def plain_rand(Z, labels, samples):
    return np.mean([metrics.rand_score(labels, refit) for refit in refitted(Z, labels, samples)])


@exercise.mistake(
    "You used the Jaccard index. Its chance level changes with K, which would favour a small K: "
    "use the adjusted Rand index."
)
def jaccard_for_rand(Z, labels, samples):
    return np.mean([labkit.jaccard(labels, refit) for refit in refitted(Z, labels, samples)])


@exercise.mistake(
    "These are the scores of fits with one cluster too few. The labels start at 0, so the largest "
    "is not their number: count the different labels."
)
def one_cluster_short(Z, labels, samples):
    return np.mean(
        [labkit.adjusted_rand(labels, refit) for refit in refitted(Z, labels - 1, samples)]
    )


@exercise.mistake(
    "These are the scores of fits with two clusters, whatever `labels` holds. Count its different "
    "values."
)
def always_two(Z, labels, samples):
    refits = refitted(Z, np.minimum(labels, 1), samples)
    return np.mean([labkit.adjusted_rand(labels, refit) for refit in refits])


@exercise.mistake("These are the samples' own indices. Return one number, their mean.")
def not_averaged(Z, labels, samples):
    return [mean_stability(Z, labels, [rows]) for rows in samples]


@exercise.mistake("This is the total of the indices. Divide by the number of samples.")
def total_for_mean(Z, labels, samples):
    return mean_stability(Z, labels, samples) * len(samples)


@exercise.mistake(
    "This is the first sample's index alone. Keep them all, and return their mean after the loop."
)
def first_sample(Z, labels, samples):
    return mean_stability(Z, labels, samples[:1])


@exercise.also_correct
def from_the_centres(Z, labels, samples):
    total = 0
    for rows in samples:
        centres = cluster.KMeans(len(np.unique(labels)), n_init=25).fit(Z[rows]).cluster_centers_
        total += metrics.adjusted_rand_score(metrics.pairwise_distances_argmin(Z, centres), labels)
    return total / len(samples)


@exercise.also_correct
def another_seed(Z, labels, samples):
    fits = [labkit.KMeans(labels.max() + 1, random_state=9).fit(Z[rows]) for rows in samples]
    return pd.Series([labkit.adjusted_rand(fit.predict(Z), labels) for fit in fits]).mean()


# %%
rng = np.random.default_rng(0)
quarters = [rng.choice(len(Z), len(Z) // 4, replace=False) for _ in range(6)]
steadiness = pd.Series(dtype=float)
for k in range(2, 7):
    samples = [rows.copy() for rows in quarters]
    steadiness[k] = labkit.tidy(mean_stability(Z.copy(), segments[k].copy(), samples))
steadiness.rename_axis("K").round(2)

# %% [markdown]
"""
Each sample is a random quarter of the customers. Near 1, the same segments come back every time.
Lower down, some customers' segment depends on who else happened to be in the data.
"""

# %% [markdown]
"""
These questions need none of your results. Replace each `"?"` with an option's letter in quotation
marks.
"""

# %% tags=["spec"]
quiz = Quiz(
    "witnesses",
    title="Cross-examine the witnesses",
    points=(2, 2),
    hints=[
        "Ask what each measure would report on data that have no clusters at all.",
        "Go back to the definitions. What does the silhouette's b need? What can a shift and a "
        "stretch do to a histogram?",
    ],
    why="The best WCSS falls with K on any data. Z-scores shift and stretch a column without "
    "changing its shape, so the skewness stays. The gap can choose K = 1 because it "
    "compares with data that have no clusters. A stable cut is repeatable, which does not "
    "make it a real divide.",
)
quiz.choice(
    "falling",
    "The WCSS is lower at K = 8 than at K = 5. What does that show?",
    {
        "A": "Eight segments describe real groups better than five do.",
        "B": "Eight segments will hold up better on next year's customers.",
        "C": "Nothing about groups: the best WCSS falls with K on any data.",
    },
    right="C",
    wrong={
        "A": "The curve for uniform noise fell too, and there were no groups in that.",
        "B": "The WCSS is measured on the rows that were fitted. It is not cross-validation.",
    },
)
quiz.choice(
    "skew",
    "A column has skewness 17. What is the skewness of its z-scores?",
    {"A": "0", "B": "1", "C": "17"},
    right="C",
    wrong={
        "A": "It is the mean that becomes 0. Does the long tail go anywhere?",
        "B": "It is the standard deviation that becomes 1. Does the long tail go anywhere?",
    },
)
quiz.choice(
    "no_clusters",
    "You suspect that the customers are one cloud, with no clusters. Which measure can say so, by "
    "choosing K = 1?",
    {"A": "The mean silhouette.", "B": "The gap.", "C": "Stability."},
    right="B",
    wrong={
        "A": "Its b needs a second cluster, so it has no value at K = 1.",
        "C": "One cluster comes back in every sample of any data, so that is no evidence.",
    },
    hidden=True,
)
quiz.choice(
    "steady",
    "In another shop, K = 2 has a stability of 0.99. What may you conclude?",
    {
        "A": "A similar sample of customers would be cut in much the same place.",
        "B": "There is an empty gap between the two segments.",
        "C": "No larger K can be useful.",
    },
    right="A",
    wrong={
        "B": "One long, unbroken cloud is also cut across its middle every time.",
        "C": "Several values of K can be stable, and usefulness depends on the purpose.",
    },
    hidden=True,
)

# %% [markdown]
"""
If the choice were yours, which K would you take for these customers? Weigh all four witnesses, and
quote your figures. Give one strength and one weakness of the elbow, and the same for the
silhouette. Write one short paragraph. More than one K can be defended.
"""

# %% tags=["spec"]
Written(
    "which_k",
    title="Choose K",
    rubric=[
        (1, "Commits to a K, and supports it with figures from at least three of the measures."),
        (1, "Gives a strength and a weakness of the elbow, such as: cheap, but noise bends too."),
        (1, "Does so for the silhouette, such as: has a peak, but favours few, round clusters."),
        (1, "Notes that the measures disagree, and that the data may be more ridge than groups."),
    ],
    model_answer="""
    I would take K = 2. The elbow is there, since the second cluster removes 65% of the WCSS;
    the silhouette peaks there at 0.59; and stability is above 0.95. The gap disagrees and
    keeps climbing, which suggests a ridge of ever better customers more than further separate
    groups, so K = 3 (silhouette 0.51) is a fair choice too. The elbow is cheap and shows what each
    further cluster buys, but it always falls, even noise has a bend, and the bend is judged by
    eye. The silhouette has a peak to point to and shows which customers fit badly, but it favours
    a few round, distant clusters, cannot judge K = 1, and needs the distance between every pair.
    """,
    why="Each measure asks a different question, so they need not agree. What counts is a "
    "choice that is backed by several of them, and that owns up to those against it.",
)
assert round(1 - labkit.wcss(Z, segments[2]) / labkit.wcss(Z, np.zeros(len(Z))), 2) == 0.65
assert steadiness[2] > 0.95
assert list(evidence.loc[[2, 3], "silhouette"].round(2)) == [0.59, 0.51]

# %% [markdown]
"""
## Marketing wants five

"The data prefer another number" is no answer to a team with five campaigns to run. K-means will
give them five segments. The useful question is what they gain by that, and what they give up.
"""

# %% [markdown]
"""
Write `price_of(Z, preferred, imposed)`. Both `preferred` and `imposed` are arrays of cluster labels
for the rows of the array `Z`. Return three numbers, in this order:

1. **WCSS saved**, as a share of the preferred clustering's WCSS;
2. **silhouette lost**: the preferred clustering's mean silhouette minus the imposed one's;
3. **rows worse off**: the share of rows whose own silhouette is lower under the imposed labels.

Shares run from 0 to 1. You may use labkit or scikit-learn.

If the WCSS goes from 200 to 50, and four rows' silhouettes go from 0.8, 0.8, 0.6, 0.6 to 0.9, 0.5,
0.3, 0.3, return `(0.75, 0.2, 0.75)`.
"""


# %%
def price_of(Z, preferred, imposed):
    """The share of WCSS saved, the mean silhouette lost, and the share of rows that fit worse."""
    ### BEGIN SOLUTION
    saved = 1 - labkit.wcss(Z, imposed) / labkit.wcss(Z, preferred)
    lost = labkit.silhouette(Z, preferred) - labkit.silhouette(Z, imposed)
    return saved, lost.mean(), (lost > 0).mean()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    price_of,
    title="Price the five segments",
    points=(1, 2),
    checklist=(
        "Check in turn: saved is (old WCSS - new) / old; lost is the old mean silhouette minus the "
        "new; the third is the share of rows whose new silhouette is below their old one."
    ),
    hints=[
        "There is nothing to fit. labkit.wcss and labkit.silhouette both take the data and labels.",
        "Keep the silhouettes row by row, since the last two numbers both come from their "
        "differences. The mean of an array of True and False is the share that is True.",
    ],
    why="More clusters nearly always save WCSS, so that alone cannot show a cost. Subtracting "
    "the silhouettes row by row gives both the average loss and the share of customers "
    "who bear it.",
)
exercise.visible(
    case(column(0, 1, 3, 4, 20, 22), np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 2, 2])),
    case(
        column(0, 1, 2, 10, 11, 30, 32, 33, 35),
        np.array([0, 0, 0, 0, 0, 1, 1, 1, 1]),
        np.array([0, 0, 0, 1, 1, 2, 2, 3, 3]),
        note="some rows gain and some lose",
    ),
)


@exercise.hidden
def _(rng):
    for sizes in [4, 3, 5, 3, 6], [3, 6, 4, 4, 3]:
        five = np.repeat(range(5), sizes)
        rows = np.array([0, 5, 12, 12.5, 13])[five, None] + rng.normal(0, 0.4, (len(five), 2))
        order = rng.permutation(len(five))
        yield case(rows.round(3)[order], (five[order] > 1).astype(int), five[order])
    # The last two rows fit better on their own, yet still worse than the mean was before.
    rows = column(0, 0.2, 0.4, 0.6, 0.8, 1, 20, 20.2, 20.4, 20.6, 20.8, 21, 26, 30)
    rows = rows + rng.normal(0, 0.02, rows.shape).round(3)
    yield case(rows, np.repeat([0, 1], [6, 8]), np.repeat([0, 1, 2], [6, 6, 2]))


@exercise.mistake(
    "Your first number is the share of the WCSS that remains. Return the share that is saved."
)
def share_remaining(Z, preferred, imposed):
    saved, lost, worse = price_of(Z, preferred, imposed)
    return 1 - saved, lost, worse


@exercise.mistake(
    "You divided the saving by the imposed clustering's WCSS. Divide by the preferred one's, which "
    "is where you started."
)
def wrong_baseline(Z, preferred, imposed):
    saved, lost, worse = price_of(Z, preferred, imposed)
    return saved / (1 - saved), lost, worse


@exercise.mistake(
    "Your second number has the wrong sign. It is a loss: positive when the imposed clustering has "
    "the lower silhouette."
)
def gain_for_loss(Z, preferred, imposed):
    saved, lost, worse = price_of(Z, preferred, imposed)
    return saved, -lost, worse


@exercise.mistake("Your third number is a count of rows. Divide it by the number of rows.")
def count_for_share(Z, preferred, imposed):
    saved, lost, worse = price_of(Z, preferred, imposed)
    return saved, lost, worse * len(Z)


@exercise.mistake(
    "Your third number is the share of silhouettes below 0. A row is worse off if its silhouette "
    "is below what it had before: compare the two, row by row."
)
def negative_silhouettes(Z, preferred, imposed):
    return *price_of(Z, preferred, imposed)[:2], (labkit.silhouette(Z, imposed) < 0).mean()


@exercise.mistake(
    "Your third number is the share of rows below the old mean silhouette. Compare each row with "
    "its own old silhouette."
)
def against_the_mean(Z, preferred, imposed):
    worse = labkit.silhouette(Z, imposed) < labkit.silhouette(Z, preferred).mean()
    return *price_of(Z, preferred, imposed)[:2], worse.mean()


@exercise.mistake(
    "Your first number is the amount of WCSS saved. Divide it by the preferred clustering's WCSS."
)
def amount_for_share(Z, preferred, imposed):
    saved, lost, worse = price_of(Z, preferred, imposed)
    return saved * labkit.wcss(Z, preferred), lost, worse


@exercise.mistake(
    "Your third number is the share of rows that are better off. Turn the comparison round."
)
def better_for_worse(Z, preferred, imposed):
    saved, lost, worse = price_of(Z, preferred, imposed)
    return saved, lost, 1 - worse


@exercise.mistake(
    "Your third number is 0 or 1, from comparing the two means. Compare the silhouettes row by "
    "row, and take the share that fell."
)
def means_compared(Z, preferred, imposed):
    saved, lost, _ = price_of(Z, preferred, imposed)
    return saved, lost, float(lost > 0)


@exercise.also_correct
def by_hand_and_scikit_learn(Z, preferred, imposed):
    table, both = pd.DataFrame(Z), (preferred, imposed)
    old, new = (((table - table.groupby(c).transform("mean")) ** 2).sum().sum() for c in both)
    before, after = (metrics.silhouette_samples(Z, c) for c in both)
    return [(old - new) / old, before.mean() - after.mean(), sum(after < before) / len(Z)]


# %%
saved, lost, worse = labkit.tidy(price_of(Z.copy(), segments[2].copy(), segments[5].copy()))
print(f"From 2 segments to 5: {saved:.0%} of the WCSS saved, {lost:.2f} of mean silhouette lost,")
print(f"and {worse:.0%} of the customers fit their segment less clearly.")

five = labkit.profile(customers, segments[5])
five["% of sales"] = 100 * five["n"] * five["value"] / customers["value"].sum()
five.sort_values("value").round(1)

# %% [markdown]
"""
The profile is in days, visits and dollars, which the team can read. Look for segments that would
call for different campaigns, and for two that you could hardly treat differently.
"""

# %% tags=["spec"]
smallest = [
    np.bincount(labkit.KMeans(5, random_state=0).fit_predict(rows)).min()
    for rows in (labkit.zscore(customers), Z)
]
assert smallest[0] < 10 and smallest[1] > 200

# %% [markdown]
"""
Write your reply to the head of marketing, who knows no statistics, in at most 200 words. Can they
have five segments? Say what five gain and cost against two, describe the segments in the shop's own
terms, and recommend what to do, including how to find out whether the segments are worth having.
"""

# %% tags=["spec"]
Written(
    "reply_to_marketing",
    title="Answer the marketing team",
    rubric=[
        (1, "Says that five can be made, but are cuts in a continuum, not five natural groups."),
        (1, "States a gain and a cost from their own figures, in words that a manager can follow."),
        (1, "Describes the segments in days, visits or dollars, not by their numbers."),
        (1, "Recommends an action and a test of it, such as a campaign with a control group."),
    ],
    model_answer="""
    Yes, you can have five, but think of them as sizes of shirt and not as five kinds of people.
    The one clear divide is between customers who still buy and those who have stopped. Five
    segments remove over half of the variation left within those two. The price is vaguer borders:
    our score for how clearly people belong falls from 0.59 to about 0.4, most customers fit less
    clearly, and more would change segment if we repeated the study.

    The five are: loyal customers, about one in eight, who shopped some ten times and bring half of
    our sales; occasional customers who are still active; repeat buyers who have been away for
    about a year; and two groups who mostly bought once, over a year ago, and differ only in the
    size of that order.

    I would give the first three their own campaigns, and the last two a single cheap one. Keep a
    random tenth of each segment out of its campaign. If the segments do not respond differently,
    merge them.
    """,
    why="Segments can be useful without being natural groups. A good reply gives the team "
    "what they asked for, says in plain words what it costs, and does not present the "
    "borders as a discovery.",
)
small, larger, *middle, loyal = five.sort_values("value").itertuples()
active, away = sorted(middle, key=lambda segment: segment.recency)
assert 0.5 < saved < 0.6 and 0.38 < evidence.loc[5, "silhouette"] < 0.43 and worse > 0.5
assert steadiness[5] < steadiness[2] and 0.1 < loyal.n / len(Z) < 0.14
assert 9.5 < loyal.frequency < 11.5 and 47 < five["% of sales"].max() < 55
assert active.recency < 183 and 330 < away.recency < 430 and away.frequency > 2
assert max(small.frequency, larger.frequency) < 1.5 and min(small.recency, larger.recency) > 365

# %% [markdown]
"""
## Recap

- The features are a choice too. What counts as a visit shapes the segments before K-means starts.
- Z-scores do not mend skew. Tame the tails first, and then scale.
- No measure settles K. Ask what each would say of noise, and expect them to disagree.
- A K that the data do not favour can still be useful. Say what it costs, and test it in use.

Before you hand in, choose **Kernel > Restart Kernel and Run All Cells**, look over the checks, and
save. Then go on to [chapter 6](../chapters/06-hierarchical.ipynb), whose trees give a clustering
for every K at once.
"""
