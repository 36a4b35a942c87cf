import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import labkit
from labkit import adjusted_rand, crosstab, jaccard, jaccard_chance

INDICES = [jaccard, jaccard_chance, adjusted_rand]


def test_college_groups_against_clusters(reference):
    expected = reference("college_tables")
    groups = labkit.median_splits(labkit.load("college"), ["Top10perc", "Expend"])
    clusters = expected["clusters"]
    table = crosstab(groups, clusters)
    assert list(table.index) == expected["crosstab"]["rows"]
    assert list(table.columns) == expected["crosstab"]["columns"]
    assert table.to_numpy().tolist() == expected["crosstab"]["counts"]
    assert jaccard(groups, clusters) == pytest.approx(expected["jaccard"], rel=1e-12)
    assert adjusted_rand(groups, clusters) == pytest.approx(expected["adjusted_rand"], rel=1e-12)
    assert round(jaccard_chance(groups, clusters), 3) == 0.184


@pytest.mark.parametrize("seed", range(10))
def test_indices_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.integers(k, size=40) for k in rng.integers(1, 20, size=2))
    in_a, in_b = (np.equal.outer(each, each)[np.triu_indices(40, 1)] for each in (a, b))
    assert jaccard(a, b) == pytest.approx((in_a & in_b).sum() / (in_a | in_b).sum())
    assert adjusted_rand(a, b) == pytest.approx(adjusted_rand_score(a, b))


@pytest.mark.parametrize("index", INDICES)
@pytest.mark.parametrize("seed", range(3))
def test_order_of_rows_and_names_of_clusters_do_not_matter(index, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(5, size=(2, 60))
    order, names = rng.permutation(60), rng.permutation(list("vwxyz"))
    assert index(a, b) == index(b, a) == index(names[a][order], list(7 - 2 * b[order]))


def test_chance_is_what_shuffling_gives():
    rng = np.random.default_rng(0)
    a, b = rng.choice(3, 500, p=[0.7, 0.2, 0.1]), rng.integers(4, size=500)
    shuffled = np.mean([jaccard(a, rng.permutation(b)) for _ in range(200)])
    assert jaccard_chance(a, b) == pytest.approx(shuffled, abs=0.001)


@pytest.mark.parametrize("index", INDICES)
@pytest.mark.parametrize("labels", [[0], [3, 3, 3], [0, 1, 2]])
def test_partitions_that_cannot_differ_score_one(index, labels):
    assert index(labels, labels) == 1


def test_a_million_labels():
    rows = np.arange(1_000_000)
    a, b = (rows % 2).astype(np.int8), (rows % 4).astype(np.int8)
    assert jaccard(a, b) == 249_999 / 499_999
    assert adjusted_rand(a, b) == pytest.approx(0.5, abs=1e-5)
    assert jaccard_chance(a, b) == pytest.approx(0.2, abs=1e-5)
    assert crosstab(a, b).to_numpy().tolist() == [[250_000, 0] * 2, [0, 250_000] * 2]


def test_a_million_distinct_labels():
    rows = np.arange(1_000_000)
    assert jaccard(rows, rows[::-1]) == 1
    assert adjusted_rand(rows, rows // 2) == 0
    with pytest.raises(ValueError, match="1,000,000 by 1,000,000 .* not ids"):
        crosstab(rows, rows)


@pytest.mark.parametrize("compare", [*INDICES, crosstab])
def test_series_are_paired_by_index_or_refused(compare):
    a = pd.Series([0, 0, 0, 1, 2], index=list("abcde"))
    assert np.all(compare(a, a[::-1]) == compare(a, a))
    with pytest.raises(ValueError, match="indexes differ"):
        compare(a, a.reset_index(drop=True))
    with pytest.raises(ValueError, match="4 labels for 5 rows"):
        compare(a, [0, 0, 1, 1])


def test_crosstab_keeps_names_and_the_order_of_categories():
    size = pd.Series(pd.Categorical(["big", "small", "big"], ["small", "mid", "big"]), name="size")
    table = crosstab(size, pd.Series([1, 1, -1], name="run"))
    assert (table.index.name, table.columns.name) == ("size", "run")
    assert list(table.index) == ["small", "big"]
    assert table.to_numpy().tolist() == [[0, 1], [1, 1]]


def test_empty_labels_are_refused():
    with pytest.raises(ValueError, match="empty"):
        jaccard([], [])
