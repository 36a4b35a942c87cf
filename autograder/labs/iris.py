# %% [markdown]
"""
# Iris: does K-means find the species?

A botanist measured 150 irises, 50 from each of three species. Hide the species, give K-means only
the measurements, and see how much of the botany it rediscovers.

**Time:** about 60 minutes. **Read first:** [chapter 3](../chapters/03-kmeans.ipynb), on K-means.

By the end you will be able to:

- choose the columns to cluster on, and run K-means on them;
- compare clusters with known groups, although cluster numbers mean nothing;
- say which columns drive the result, and what scaling changes.

**How a lab works.** Replace `raise NotImplementedError()` with your code, run the cell, then run
the check below it. A check says *passed*, *not attempted* or *wrong*, and names your mistake when
it knows it. When the lab is graded, your functions also meet data that you have not seen, so use
their arguments, not the table loaded below. No exercise needs an earlier one to be right.
"""

# %%
import numpy as np
import pandas as pd

import labkit

iris = labkit.load("iris")
iris.sample(5, random_state=1)

# %% [markdown]
"""
Each row is one flower. Sepals are the outer, drooping parts of an iris and petals the inner,
upright ones. All four measurements are in centimetres.

## Cluster the flowers
"""

# %% tags=["spec"]
from sklearn import cluster, preprocessing

from autograder.authoring import Exercise, Quiz, Written, case
from labkit.checking.rules import KMeansFit, Rows

COLUMNS = ["Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width"]
SPECIES = ["setosa", "versicolor", "virginica"]


def some_flowers(rng, n):
    """Other flowers: a sample of the real ones, measured again with a little error."""
    flowers = iris.sample(n, random_state=rng).reset_index(drop=True)
    flowers[COLUMNS] = (flowers[COLUMNS] + rng.normal(0, 0.05, (n, 4))).round(2)
    return flowers


def counts(rows, names=SPECIES):
    return pd.DataFrame(rows, columns=names).rename_axis("cluster")


def some_counts(rng, k):
    """A cross-table without ties in any row."""
    return counts([rng.choice(60, 3, replace=False) for _ in range(k)])


def beds(rng, k, size):
    """Clear groups in three columns of small numbers, beside one of large, idle ones."""
    centres = np.repeat(rng.permutation(k), size)
    X = rng.normal(0, 1, (k * size, 4)) * [30, 0.03, 0.03, 0.03] + [200, 3, 4, 1]
    X[:, 1:] += centres[:, None] * [0.6, 0.9, 0.4]
    return pd.DataFrame(X.round(2), columns=COLUMNS).sample(frac=1, random_state=rng)


def settled(draw, k, scale=np.asarray):
    """Data on which single starts agree, so that hidden marks do not hang on a lucky seed."""
    while True:
        X = draw()
        good = 1.005 * labkit.KMeans(k, random_state=0).fit(scale(X)).inertia_
        starts = (cluster.KMeans(k, n_init=1, random_state=seed) for seed in [*range(12), 42])
        if all(start.fit(scale(X)).inertia_ <= good for start in starts):
            return X


# %% [markdown]
"""
Clustering must not see the answer, nor anything that merely numbers the rows.

Write `measurements(flowers)`. It returns a DataFrame of the four columns `Sepal.Length`,
`Sepal.Width`, `Petal.Length` and `Petal.Width`. The table `flowers` may hold other columns too, in
any order: many copies of these data come with an `Id`.
"""


# %%
def measurements(flowers):
    """The four measurement columns of `flowers`."""
    ### BEGIN SOLUTION
    return flowers[["Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width"]]
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    measurements,
    title="Choose the columns",
    points=(1, 1),
    checklist=(
        "Check in turn: the result has the four named columns and no other, and every row of "
        "`flowers` as it was."
    ),
    hints=[
        "It is safer to name the columns that you want than to drop those that you do not.",
        "A list of names inside the brackets selects several columns: table[['a', 'b']].",
    ],
    why="Naming the columns that you want works whatever else the table holds, and in any "
    "order. Dropping the ones that you know of would let an `Id` through.",
)
three = iris.iloc[[0, 50, 100]].reset_index(drop=True)
exercise.visible(
    case(three),
    case(three.assign(Id=[1, 2, 3])[["Id", *iris.columns]], note="a table with an Id column"),
    case(iris.iloc[::20].assign(Altitude=310.5), note="a table with some other column"),
)


@exercise.hidden
def _(rng):
    yield case(some_flowers(rng, 6))
    yield case(some_flowers(rng, 8).assign(Id=range(8))[["Species", "Id", *COLUMNS]])
    yield case(some_flowers(rng, 4).assign(Rainfall=rng.uniform(40, 90, 4)).iloc[:, ::-1])


@exercise.mistake("Species is still in the table. It is the answer: K-means must not see it.")
def species_left_in(flowers):
    return flowers


@exercise.mistake(
    "The Id column is still in the table. It is a number, but not a measurement: K-means would "
    "group flowers by the order in which they were written down. Select the four columns by name."
)
def id_left_in(flowers):
    return flowers.drop(columns="Species")


@exercise.mistake(
    "These are the first four columns, which fails as soon as another column comes first. Choose "
    "them by name."
)
def by_position(flowers):
    return flowers.iloc[:, :4]


@exercise.mistake(
    "You returned columns of the whole iris table, whatever was passed in. Use the argument "
    "flowers."
)
def whole_iris_table(flowers):
    return iris[COLUMNS]


@exercise.mistake(
    "Several names need two pairs of brackets: the outer pair selects, and the inner pair makes a "
    "list."
)
def single_brackets(flowers):
    return flowers[tuple(COLUMNS)]


@exercise.mistake(
    "These are the columns' names. Use them to select from flowers, and return that table."
)
def names_only(flowers):
    return COLUMNS


@exercise.also_correct
def by_pattern(flowers):
    return flowers.filter(regex="Sepal|Petal").iloc[:, ::-1]


@exercise.also_correct
def as_array(flowers):
    return flowers[COLUMNS].to_numpy()


# %% [markdown]
"""
Write `cluster_flowers(X, k)`. `X` is a DataFrame that holds measurements only. Run K-means with `k`
clusters on it as it is, without scaling, and return one cluster label per row.

Make **25 starts**: `labkit.KMeans` does, and scikit-learn's `KMeans` needs `n_init=25`. Any seed
will do: the check looks at how good the clusters are, not at what they are called.
"""


# %%
def cluster_flowers(X, k):
    """One K-means label per row of `X`."""
    ### BEGIN SOLUTION
    return labkit.KMeans(k, random_state=0).fit(X).labels_
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    cluster_flowers,
    title="Run K-means",
    points=(1, 2),
    compare=KMeansFit(),
    starts=25,
    checklist=(
        "Check in turn: the model has `k` clusters and 25 starts; it is fitted to all the columns "
        "of `X`, unscaled; you return its labels."
    ),
    hints=[
        "There are three steps: make the model, fit it to the data, and read off the labels.",
        "The number of clusters is the model's first argument. After fit, look at labels_.",
    ],
    why="`labkit.KMeans` tries many starts and keeps the best, so the result does not hang on "
    "one lucky start. `labels_` then holds one cluster number for each row.",
)
exercise.visible(
    case(iris[COLUMNS].iloc[[0, 1, 2, 50, 51, 52]], 2),
    case(iris[COLUMNS], 3),
    case(beds(np.random.default_rng(1), 2, 10), 2, note="one column in much larger numbers"),
)


@exercise.hidden
def _(rng):
    yield case(settled(lambda: some_flowers(rng, 90)[COLUMNS], 3), 3)
    yield case(settled(lambda: some_flowers(rng, 40)[COLUMNS], 2), 2)
    yield case(settled(lambda: beds(rng, 2, 12), 2), 2)


@exercise.mistake("You get 3 clusters whatever k is. Pass on the argument k.")
def always_three(X, k):
    return labkit.KMeans(3, random_state=0).fit(X).labels_


@exercise.mistake("These are the cluster centres. Return the labels: one cluster number per row.")
def centres_for_labels(X, k):
    return labkit.KMeans(k, random_state=0).fit(X).cluster_centers_


@exercise.mistake("This is the fitted model. Return its labels: one cluster number per row.")
def model_for_labels(X, k):
    return labkit.KMeans(k, random_state=0).fit(X)


@exercise.mistake("This is the WCSS. Return the labels: one cluster number per row.")
def wcss_for_labels(X, k):
    return labkit.KMeans(k, random_state=0).fit(X).inertia_


@exercise.mistake(
    "These are the clusters that scaled columns give. Scaling comes later: here, cluster X as it "
    "is."
)
def scaled_too_soon(X, k):
    return labkit.KMeans(k, random_state=0).fit(labkit.zscore(X)).labels_


@exercise.mistake("You clustered the whole iris table, whatever was passed in. Use the argument X.")
def ignores_the_argument(X, k):
    return labkit.KMeans(k, random_state=0).fit(iris[COLUMNS]).labels_


@exercise.also_correct
def with_scikit_learn(X, k):
    return cluster.KMeans(k, n_init=25).fit_predict(X)


@exercise.also_correct
def renamed(X, k):
    return pd.Series(labkit.KMeans(k, random_state=7).fit_predict(X)).map("group {}".format)


# %% [markdown]
"""
Now use your two functions on the real flowers. (Cells like this one are not graded. They stop with
an error until the functions that they use are written.)
`labkit.tidy` brings what you return to one form, whether it is a list, an array or a table.
"""

# %%
import seaborn as sns

X = labkit.tidy(measurements(iris.copy()), iris.index, iris.columns.drop("Species"))
found = labkit.tidy(cluster_flowers(X.copy(), 3))
raw_labels = pd.factorize(found, sort=True)[0]  # numbered 0, 1, 2, whatever you called them
grid = sns.pairplot(
    X.assign(cluster=raw_labels.astype(str)),
    hue="cluster",
    palette="colorblind",
    corner=True,
    height=1.7,
)

# %% [markdown]
"""
Each panel shows two measurements, with the flowers coloured by cluster. Look for the cluster that
stands apart, and for the place where K-means has drawn a border through a crowd.

## Compare the clusters with the species
"""

# %% [markdown]
"""
Write `species_table(labels, species)`. Both arguments have one entry per flower. Return a DataFrame
with **one row per cluster and one column per species**, which counts the flowers of each species in
each cluster. For labels `[0, 0, 1]` and species `["a", "b", "b"]` it is:

| | a | b |
|---|---|---|
| **0** | 1 | 1 |
| **1** | 0 | 1 |
"""


# %%
def species_table(labels, species):
    """Counts of flowers: clusters down the side, species along the top."""
    ### BEGIN SOLUTION
    return pd.crosstab(labels, species)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    species_table,
    title="Cross-tabulate",
    points=(1, 1),
    compare=Rows(),
    checklist=(
        "Check in turn: each cluster has a row and each species a column; every flower adds 1 to "
        "one cell; a cell without flowers holds 0."
    ),
    hints=[
        "pandas has one function that counts every combination of two variables.",
        "Look up pd.crosstab. Its first argument goes down the side.",
    ],
    why="Cluster numbers mean nothing, so they cannot be compared with species one to one. A "
    "cross-table counts every pairing and lets you see which cluster stands for which "
    "species.",
)
exercise.visible(
    case(np.array([0, 0, 1, 1, 1]), pd.Series(["setosa", "virginica", *["virginica"] * 3])),
    case(
        np.array([2, 0, 1, 1, 3, 2, 0, 0]),
        pd.Series([SPECIES[i] for i in (0, 1, 2, 2, 2, 0, 1, 2)]),
    ),
)


@exercise.hidden
def _(rng):
    for n, k in (12, 4), (40, 2):
        yield case(rng.permutation(n) % k, some_flowers(rng, n)["Species"])


@exercise.mistake("Your table is on its side. Put the clusters in rows and the species in columns.")
def transposed(labels, species):
    return pd.crosstab(species, labels)


@exercise.mistake("These are shares of each cluster. Return counts of flowers.")
def shares(labels, species):
    return pd.crosstab(labels, species, normalize="index")


@exercise.mistake("Leave out the row and column of totals: they would pass for one more cluster.")
def with_totals(labels, species):
    return pd.crosstab(labels, species, margins=True)


@exercise.mistake("A combination that never occurs shows as NaN in your table. Its count is 0.")
def gaps_for_zeros(labels, species):
    return species.groupby(labels).value_counts().unstack()


@exercise.mistake(
    "The counts are in one long column. Give each species a column of its own, with 0 where a "
    "cluster has none of it."
)
def one_long_column(labels, species):
    return species.groupby([labels, species]).size()


@exercise.also_correct
def with_groupby(labels, species):
    return species.groupby(labels).value_counts().unstack(fill_value=0).iloc[::-1, ::-1]


@exercise.also_correct
def with_labkit(labels, species):
    return labkit.crosstab(labels, species)


# %%
names = ["setosa", "versicolor", "virginica"]
raw_table = labkit.tidy(species_table(raw_labels.copy(), iris["Species"].copy()), [0, 1, 2], names)
raw_table

# %% [markdown]
"""
Read it row by row: which species fills most of each cluster? Do not expect the large counts on the
diagonal. With another seed the same three clusters come out in another order.
"""

# %% [markdown]
r"""
How well do clusters and species line up? Let each cluster stand for its commonest species, and ask
what share of all $n$ flowers is then named rightly. This is the **purity**:

$$\text{purity} = \frac{1}{n} \sum_{\text{clusters}} (\text{the largest count in that cluster}).$$

If one cluster holds 8 and 2 flowers of two species, and the other holds 4 and 1, both stand for the
first species, and the purity is $(8 + 4) / 15 = 0.8$.

Write `purity(table)` for a DataFrame of counts, with clusters in rows and species in columns.
"""


# %%
def purity(table):
    """The share of flowers, from 0 to 1, that belong to their cluster's commonest species."""
    ### BEGIN SOLUTION
    return table.max(axis=1).sum() / table.to_numpy().sum()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    purity,
    title="Measure the agreement",
    points=(1, 2),
    checklist=(
        "Check in turn: you take the largest count of each row; add those up; and divide once, by "
        "the total of the whole table."
    ),
    hints=[
        "You need one number from each row of the table, and the total of the whole table.",
        "axis=1 works along each row. A DataFrame's sum() gives one total per column, so the "
        "grand total takes a second sum().",
    ],
    why="Each cluster is credited with its commonest species, which is the largest count in "
    "its row. The diagonal would be right only if the clusters happened to be numbered in "
    "the species' order.",
)
exercise.visible(
    case(counts([[8, 2], [4, 1]], SPECIES[:2])),
    case(counts([[0, 9, 3], [10, 0, 0], [0, 1, 7], [1, 6, 2]]), note="more clusters than species"),
    case(counts([[5, 13, 2], [11, 3, 7]]), note="fewer clusters than species"),
)


@exercise.hidden
def _(rng):
    return [case(some_counts(rng, k)) for k in (2, 3, 5)]


@exercise.mistake(
    "You added up the diagonal, which takes cluster 0 for the first species, and so on. Cluster "
    "numbers are arbitrary: take each row's largest count, wherever it stands."
)
def diagonal(table):
    return np.trace(table) / table.to_numpy().sum()


@exercise.mistake(
    "You took the largest count of each species (column). Purity takes the largest count of each "
    "cluster (row): check the axis."
)
def wrong_axis(table):
    return table.max(axis=0).sum() / table.to_numpy().sum()


@exercise.mistake(
    "You averaged the clusters' own purities, so a small cluster counts as much as a large one. "
    "Add up the counts first, and divide once."
)
def mean_of_clusters(table):
    return (table.max(axis=1) / table.sum(axis=1)).mean()


@exercise.mistake("You divided by 150, but tables differ in size. Divide by this table's total.")
def always_150(table):
    return table.max(axis=1).sum() / 150


@exercise.mistake(
    "This is the number of flowers that are rightly named. Divide it by the number of all the "
    "flowers."
)
def count_for_share(table):
    return table.max(axis=1).sum()


@exercise.mistake(
    "You took the one largest count of the whole table. Take the largest of each row, and add "
    "those up."
)
def largest_of_all(table):
    return table.to_numpy().max() / table.to_numpy().sum()


@exercise.mistake(
    "You added up the clusters' own purities. Add up the counts first, and divide once, by the "
    "total of the whole table."
)
def sum_of_clusters(table):
    return (table.max(axis=1) / table.sum(axis=1)).sum()


@exercise.mistake(
    "You got one number per species, because table.sum() totals each column. Divide by the total "
    "of the whole table."
)
def column_totals(table):
    return table.max(axis=1).sum() / table.sum()


@exercise.mistake(
    "You divided by the number of clusters, which is what len(table) gives. Divide by the number "
    "of flowers: the sum of all the counts."
)
def over_the_rows(table):
    return table.max(axis=1).sum() / len(table)


@exercise.mistake(
    "You divided by the number of cells in the table. Divide by the number of flowers: the sum of "
    "all the counts."
)
def over_the_cells(table):
    return table.max(axis=1).sum() / table.size


@exercise.mistake("This is a percentage. Return a share, from 0 to 1.")
def percentage(table):
    return 100 * purity(table)


@exercise.also_correct
def with_loops(table):
    rows = table.to_numpy().tolist()
    return sum(max(row) for row in rows) / sum(sum(row) for row in rows)


# %% [markdown]
"""
Purity does not say *which* flowers go astray. Call a flower **misplaced** if its cluster stands for
another species than its own. In the example above, both clusters stand for the first species, so
none of its flowers is misplaced, and all 2 + 1 flowers of the second species are.

Write `misplaced(table)`. It returns a Series, indexed by species, of how many flowers of each are
misplaced, with 0 for a species that has none. You may assume that no row has a tie for its largest
count.
"""


# %%
def misplaced(table):
    """For each species, the number of its flowers in clusters that stand for another species."""
    ### BEGIN SOLUTION
    commonest = table.eq(table.max(axis=1), axis=0)
    return table.mask(commonest, 0).sum(axis=0)
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    misplaced,
    title="Find the flowers that go astray",
    points=(2, 2),
    checklist=(
        "Check in turn: each row stands for the species of its largest count; every other count in "
        "that row is misplaced; you add those up for each species, down the columns."
    ),
    hints=[
        "In each row, the largest count is the flowers that are rightly placed. All the rest of "
        "that row are misplaced.",
        "Copy the table, set each row's largest count to 0, and total what is left in each column. "
        "table.idxmax(axis=1) tells you where the largest counts are.",
    ],
    why="The largest count in a row belongs to the species that the cluster stands for. With "
    "those set to 0, what is left in a column are that species' flowers that ended up "
    "elsewhere.",
)
exercise.visible(
    case(counts([[8, 2], [4, 1]], SPECIES[:2])),
    case(counts([[0, 9, 3], [10, 0, 0], [0, 1, 7], [1, 6, 2]]), note="two clusters, one species"),
    case(counts([[5, 13, 5], [11, 3, 17]]), note="fewer clusters than species"),
)


@exercise.hidden
def _(rng):
    return [case(some_counts(rng, k)) for k in (2, 3, 5)]


@exercise.mistake(
    "You counted the strays in each cluster. Count them for each species: total down the columns."
)
def per_cluster(table):
    return table.sum(axis=1) - table.max(axis=1)


@exercise.mistake(
    "You counted the flowers outside each species' largest cluster. But a species can fill two "
    "clusters, or none. Decide first what each cluster stands for, row by row."
)
def outside_largest_cluster(table):
    return table.sum(axis=0) - table.max(axis=0)


@exercise.mistake("These are the flowers that are rightly placed. Count the others.")
def rightly_placed(table):
    return table.where(table.eq(table.max(axis=1), axis=0), 0).sum(axis=0)


@exercise.mistake(
    "A species that no cluster stands for came out as NaN. None of its flowers is rightly placed, "
    "so all of them count as misplaced."
)
def gap_for_a_species(table):
    return table.sum() - table.max(axis=1).groupby(table.idxmax(axis=1)).sum()


@exercise.mistake("This is the total over all the species. Return one count for each.")
def grand_total(table):
    return misplaced(table).sum()


@exercise.mistake(
    "Only the last cluster's strays are counted. Add each cluster's counts to the totals."
)
def last_cluster_only(table):
    return misplaced(table.tail(1))


@exercise.mistake(
    "These are each species' smallest counts. A flower is misplaced if its species is not the "
    "largest in its row: add up all such counts."
)
def smallest_counts(table):
    return table.min()


@exercise.also_correct
def with_a_dictionary(table):
    stands_for = table.idxmax(axis=1)
    return {name: table.loc[stands_for != name, name].sum() for name in reversed(table.columns)}


# %%
print(f"purity: {labkit.tidy(purity(raw_table.copy())):.3f}")
labkit.tidy(misplaced(raw_table.copy()), names)

# %% [markdown]
"""
The next figure colours the flowers by their true species, which K-means never saw.
"""

# %% tags=["figure"]
# Petal width against petal length: setosa lies apart, and the other two species touch.
import seaborn as sns

ax = sns.scatterplot(
    iris, x="Petal.Length", y="Petal.Width", hue="Species", style="Species", palette="colorblind"
)

# %% [markdown]
"""
Which species is hardest for K-means to keep together, and why? Use your cross-table and the two
figures. Say also whether more restarts would mend it. Three or four sentences are enough.
"""

# %% tags=["spec"]
Written(
    "hardest_species",
    title="The hardest species",
    rubric=[
        (1, "Names virginica, or the pair virginica and versicolor, and quotes the cross-table."),
        (1, "Explains that the two overlap, with no gap in the measurements, unlike setosa."),
        (1, "Says that restarts cannot help: the lowest WCSS is not the split by species."),
    ],
    model_answer="""
    Virginica: 14 of its 50 flowers land in the cluster that is mostly versicolor, against 2 the
    other way and none for setosa. Setosa has far smaller petals and a gap all round it, but
    versicolor and virginica form one long cloud in which a small virginica looks like a large
    versicolor. K-means cuts that cloud where the WCSS is lowest, which need not be where the
    species change. More restarts would only find the same best cut again.
    """,
    why="K-means can only cut where the measurements differ. A full answer therefore ties the "
    "count of stray flowers to the overlap in the plot.",
)

# %% [markdown]
"""
## Raw against scaled

All four columns are in centimetres, but they do not count equally. K-means adds up squared
differences, so a column counts in proportion to its variance.
"""

# %% [markdown]
"""
Write `variance_shares(X)`. It returns a Series with each column's variance divided by the sum of
all the columns' variances. Two columns with variances 1 and 3 have shares 0.25 and 0.75.
"""


# %%
def variance_shares(X):
    """Each column's share of the total variance of the DataFrame `X`."""
    ### BEGIN SOLUTION
    return X.var() / X.var().sum()
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    variance_shares,
    title="See which column counts most",
    points=(1, 1),
    checklist=(
        "Check in turn: you take one variance per column, and divide each by the sum of those same "
        "variances."
    ),
    hints=[
        "Get one variance per column first. The shares must add up to 1.",
        "A DataFrame's var() gives a Series, and a Series can be divided by its own sum().",
    ],
    why="Averaged over all pairs of rows, a column adds twice its variance to the squared "
    "distance. So its share of the total variance is its share of the say.",
)
exercise.visible(
    case(pd.DataFrame({"length": [1.0, 2.0, 3.0], "width": [0.0, 0.0, 3.0]})),
    case(iris[COLUMNS].iloc[::15]),
)


@exercise.hidden
def _(rng):
    return [case(some_flowers(rng, n)[COLUMNS[:d]]) for n, d in ((20, 4), (9, 3))]


@exercise.mistake(
    "These are shares of the standard deviations. K-means adds up squared differences, so take "
    "shares of the variances."
)
def standard_deviations(X):
    return X.std() / X.std().sum()


@exercise.mistake(
    "These are shares of the ranges. A range depends on two flowers only; it is the variance that "
    "drives distance."
)
def ranges(X):
    return (X.max() - X.min()) / (X.max() - X.min()).sum()


@exercise.mistake("You have one variance per row. Take one per column: check the axis.")
def along_rows(X):
    return X.var(axis=1) / X.var(axis=1).sum()


@exercise.mistake("These are the variances themselves. Divide them by their sum.")
def not_divided(X):
    return X.var()


@exercise.mistake(
    "You divided each variance by its column's sum. Divide by the sum of the variances."
)
def over_the_column_sums(X):
    return X.var() / X.sum()


@exercise.mistake(
    "You divided by the variance of all the numbers thrown together. Divide by the sum of the "
    "columns' variances, so that the shares add up to 1."
)
def over_the_pooled_variance(X):
    return X.var() / X.to_numpy().var()


@exercise.also_correct
def with_numpy(X):
    variances = np.var(X.to_numpy(), axis=0)
    return list(variances / variances.sum())


# %%
labkit.tidy(variance_shares(X.copy()), X.columns)

# %% [markdown]
"""
One column has most of the say. A **z-score** is a value minus its column's mean, divided by its
column's standard deviation. Z-scores give every column the same variance, and so the same say.
"""

# %% [markdown]
"""
Write `cluster_scaled(X, k)`. It turns each column of the DataFrame `X` into z-scores, runs K-means
with `k` clusters and 25 starts on those, and returns one label per row. You may use any library.
"""


# %%
def cluster_scaled(X, k):
    """One K-means label per row of `X`, with every column counting equally."""
    ### BEGIN SOLUTION
    Z = (X - X.mean()) / X.std()
    return labkit.KMeans(k, random_state=0).fit(Z).labels_
    ### END SOLUTION


# %% tags=["spec"]
exercise = Exercise(
    cluster_scaled,
    title="Cluster the z-scores",
    points=(1, 2),
    compare=KMeansFit(),
    starts=25,
    checklist=(
        "Check in turn: you subtract each column's mean and divide by its standard deviation; fit "
        "`k` clusters with 25 starts to that result; and return the labels."
    ),
    hints=[
        "There are two steps: make a table of z-scores, then cluster it as you did the raw one.",
        "labkit.zscore returns a new table and leaves X as it was. Fit the model to the new one.",
    ],
    why="Z-scores give every column a variance of 1, and so an equal say. The brackets "
    "matter: subtract the mean first, and then divide.",
)


def scaled_case(X, k, note=""):
    return case(X, k, judged_on=(X - X.mean()) / X.std(), note=note)


exercise.visible(
    scaled_case(beds(np.random.default_rng(2), 2, 6), 2, "one column in much larger numbers"),
    scaled_case(iris[COLUMNS], 3),
)


@exercise.hidden
def _(rng):
    yield scaled_case(beds(rng, 2, 15), 2)
    yield scaled_case(settled(lambda: some_flowers(rng, 60)[COLUMNS], 2, labkit.zscore), 2)
    # In other units the z-scores are the visible ones, so a seed that passes there passes here.
    units = rng.permutation([0.1, 1, 10, 25.4])
    yield scaled_case(iris[COLUMNS] * units + rng.integers(20, size=4), 3)


@exercise.mistake(
    "These are the same clusters as the unscaled data give, so what reaches K-means does not have "
    "equal spreads. See that each whole column is divided by its own standard deviation, and that "
    "the model is fitted to that result."
)
def not_scaled(X, k):
    return labkit.KMeans(k, random_state=0).fit(X).labels_


@exercise.mistake(
    "These are not the clusters of the z-scores, but like those from scaling each row. Take the "
    "mean and the standard deviation within each column."
)
def rows_scaled(X, k):
    Z = X.sub(X.mean(axis=1), axis=0).div(X.std(axis=1), axis=0)
    return labkit.KMeans(k, random_state=0).fit(Z).labels_


@exercise.mistake("You get 3 clusters whatever k is. Pass on the argument k.")
def three_whatever_k(X, k):
    return labkit.KMeans(3, random_state=0).fit(labkit.zscore(X)).labels_


@exercise.mistake(
    "In these clusters the columns that vary least count most, as when you divide by the variance. "
    "Divide each column by its standard deviation."
)
def over_the_variance(X, k):
    return cluster_flowers((X - X.mean()) / X.var(), k)


@exercise.mistake(
    "These are not the clusters of the z-scores, but like those from scaling each column by its "
    "range. Divide each column by its standard deviation."
)
def over_the_range(X, k):
    return cluster_flowers((X - X.min()) / (X.max() - X.min()), k)


@exercise.mistake("These are the z-scores. Run K-means on them, and return its labels.")
def scores_for_labels(X, k):
    return labkit.zscore(X)


@exercise.mistake("This is the fitted model. Return its labels: one cluster number per row.")
def model_for_scaled_labels(X, k):
    return labkit.KMeans(k, random_state=0).fit(labkit.zscore(X))


@exercise.also_correct
def with_standard_scaler(X, k):
    return cluster.KMeans(k, n_init=25).fit_predict(preprocessing.scale(X))


# %%
scaled_labels = pd.factorize(labkit.tidy(cluster_scaled(X.copy(), 3)), sort=True)[0]
scaled_table = labkit.tidy(species_table(scaled_labels, iris["Species"].copy()), [0, 1, 2], names)
print(f"purity: {labkit.tidy(purity(scaled_table.copy())):.3f}")
scaled_table

# %% [markdown]
"""
Compare this table with the one from the raw measurements.
"""

# %% [markdown]
"""
Answer from your results on all 150 flowers with K = 3. Replace each `"?"` with a number, or with an
option's letter in quotation marks.
"""

# %% tags=["spec"]
quiz = Quiz(
    "findings",
    title="Read your results",
    points=(2, 2),
    hints=[
        "Each part can be read from a table or a number that your functions printed above.",
        "For the last part, ask what would change in the distances, and what z-scores undo.",
    ],
    why="Petal length varies most, so it steers the raw clusters, and it happens to separate "
    "the species well. Scaling takes that advantage away. A change of unit alters a "
    "column's variance, but not its z-scores.",
)
quiz.number(
    "astray",
    "With the raw measurements, how many flowers are misplaced in all?",
    right=16,
    wrong={
        134: "That many are rightly placed. Count the others.",
        14: "That is the count for one species. Add up all three.",
        25: "That is the count after scaling. Use the table from the raw measurements.",
    },
)
quiz.choice(
    "loudest",
    "Which column has the most say in the raw distances?",
    {"A": "Sepal.Length", "B": "Sepal.Width", "C": "Petal.Length", "D": "Petal.Width"},
    right="C",
    wrong={
        "A": "It has the largest values, but distance depends on spread, not on size.",
        "B": "It varies least of all, so it has the least say.",
        "D": "It tells the species apart well, but K-means cannot know that. Compare variances.",
    },
)
quiz.choice(
    "scaling",
    "What does scaling do to the match with the species?",
    {
        "A": "It improves it, as scaling always does.",
        "B": "It worsens it, by giving more say to columns in which the species overlap.",
        "C": "Nothing, since all four columns are in centimetres.",
    },
    right="B",
    wrong={
        "A": "Compare the two purities. Scaling is a choice of weights, not a sure improvement.",
        "C": "Equal units do not make equal variances, so z-scores do change the distances.",
    },
    hidden=True,
)
quiz.choice(
    "millimetres",
    "Suppose that `Sepal.Width` alone were in millimetres. Which clusters could change?",
    {
        "A": "Those from the raw data only.",
        "B": "Those from the z-scores only.",
        "C": "Both.",
        "D": "Neither.",
    },
    right="A",
    wrong={
        "B": "Z-scores have no units. It is the raw distances that change.",
        "C": "A column's standard deviation grows with its values, so its z-scores stay the same.",
        "D": "That column's variance would grow a hundredfold, and rule the raw distances.",
    },
    hidden=True,
)

# %% [markdown]
"""
A colleague says: "Always scale before clustering." Reply in three or four sentences, using what you
found here. Would you have known which version to prefer without the species?
"""

# %% tags=["spec"]
Written(
    "always_scale",
    title="Should one always scale?",
    rubric=[
        (
            1,
            "Compares the two results, and ties the drop to the weight of petals or sepals.",
        ),
        (1, "Says when scaling is needed: different or arbitrary units."),
        (1, "Says that without labels the choice rests on the subject, not on a score."),
    ],
    model_answer="""
    Not always: here scaling lowered the purity from 0.89 to 0.83. Petal length has two thirds of
    the raw variance and separates the species well, and scaling hands much of its say to sepal
    width, in which they overlap. When columns are in different units their variances are
    arbitrary, and then I would scale. Without the species I could not have known which was
    better, since the two WCSS values are on different scales; I would have had to decide from
    what the measurements mean.
    """,
    why="Scaling is a choice about how much each column should count. It repairs arbitrary "
    "units, but it can also turn up a column that holds little but noise.",
)

# %% [markdown]
"""
## Recap

- Keep labels and ids out of the data that you cluster.
- Cluster numbers are arbitrary, so compare through a cross-table, never label against label.
- K-means finds tight groups. Whether they are the groups that you care about is another question.
- Variance sets each column's say, and scaling is a choice about that.

Before you hand in, choose **Kernel > Restart Kernel and Run All Cells**, look over the checks, and
save. Then go on to [chapter 4](../chapters/04-choosing-k.ipynb), which judges clusters when no
species are there to compare with.
"""
