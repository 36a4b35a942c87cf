import numpy as np
import pytest

import labkit
from labkit import median_splits


def test_college_groups_equal_r(reference):
    college = labkit.load("college")
    groups = median_splits(college, ["Top10perc", "Expend"])
    assert groups.tolist() == reference("college_tables")["groups"]
    assert groups.index.equals(college.index)


def test_a_value_at_the_split_goes_up():
    X = [[1, 30], [2, 20], [3, 10]]
    assert median_splits(X).tolist() == ["01", "11", "10"]
    assert median_splits(X, [1, 0], at={0: 3}).tolist() == ["10", "10", "01"]


def test_seventeen_columns_leave_most_colleges_alone():
    groups = median_splits(labkit.load("college").drop(columns="Private"))
    assert set(groups.str.len()) == {17}
    assert (groups.value_counts() == 1).sum() > 777 / 2


@pytest.mark.parametrize(("unit", "shift"), [(1, 1e8), (1e-200, 0)])
def test_order_shifts_and_units_do_not_matter(unit, shift):
    X = np.random.default_rng(0).integers(9, size=(50, 3))
    assert median_splits(X[::-1] * unit + shift).tolist() == median_splits(X).tolist()[::-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "'Private' holds"),
        ({"columns": ["expend"]}, "no column 'expend'.*'Expend'"),
        ({"columns": "Expend", "at": {"Apps": 3}}, "no column 'Apps'"),
        ({"columns": "Expend", "at": {"Expend": "high"}}, "must be a number"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        median_splits(labkit.load("college"), **options)


def test_a_column_whose_median_is_its_lowest_value_is_still_split():
    X = np.transpose([[1, 1, 1, 1, 2, 9], [1, 2, 9, 9, 9, 9]])
    assert median_splits(X).tolist() == ["00", "00", "01", "01", "11", "11"]
    with pytest.raises(ValueError, match="Column 0 has only one value"):
        median_splits(X[:4])
