import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from labkit.inputs import as_generator, as_labels, as_matrix, check_n_clusters


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": [1], "city": ["Leeds"]}), "'city' holds .* such as 'Leeds'"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01"])}), "'day' holds datetime"),
        (pd.DataFrame({"a": [1, None]}, ["x", "y"], dtype="Int64"), "'a' has missing .* row y"),
        ([[1, 2], [3, np.inf]], "Column 1 has infinite .* row 1"),
        ([[1, None]], "Column 1 has missing"),
        (np.array([["2020-01-01"]], "datetime64[D]"), "Column 0 holds datetime"),
        (np.ma.masked_equal([[1.0, -999]], -999), "Column 1 has missing"),
        ([[1, 2], [3]], "different lengths"),
        ([1, 2, 3], "Reshape your data"),
        (np.empty((0, 2)), "empty"),
        (sparse.eye(2), "toarray"),
    ],
)
def test_a_bad_table_is_explained(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_matrix(X)


def test_every_kind_of_number_becomes_a_float():
    frame = pd.DataFrame({"a": [1], "b": [True], "c": pd.array([2.5], "Float64")})
    assert as_matrix(frame).tolist() == as_matrix(frame.astype(object)).tolist() == [[1, 1, 2.5]]


def test_labels_are_numbered_in_sorted_order_and_paired_by_index():
    rows = pd.DataFrame({"a": [1, 2, 3]}, index=list("xyz"))
    codes, names = as_labels(pd.Series({"z": "b", "x": "c", "y": "b"}), rows)
    assert (codes.tolist(), list(names)) == ([1, 0, 0], ["b", "c"])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1, 1], "3 labels for 2 rows"),
        (pd.Series([0, 1]), "indexes differ"),
        ([0, None], "position 1 is missing"),
        (np.zeros((2, 1)), "one value per row"),
    ],
)
def test_bad_labels_are_explained(labels, message):
    with pytest.raises(ValueError, match=message):
        as_labels(labels, pd.Series([5, 6], index=["x", "y"]))


def test_zero_and_minus_zero_are_one_row():
    with pytest.raises(ValueError, match="the 1 distinct"):
        check_n_clusters(2, np.array([[0.0], [-0.0]]))


@pytest.mark.parametrize(
    "state", [int, np.random.RandomState, np.random.default_rng, np.random.seed]
)
def test_every_kind_of_random_state_repeats(state):
    first, again, other = (as_generator(state(seed)).random() for seed in (1, 1, 2))
    assert first == again != other
