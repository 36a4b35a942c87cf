from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import squareform

import labkit

FLOWER = Path(__file__).parents[1] / "reference" / "flower.csv"
DTYPES = {"numeric": float, "nominal": "category", "symmetric": bool, "asymmetric": bool}


def gower(columns, **options):
    return labkit.distances(pd.DataFrame(columns), "gower", **options)


@pytest.mark.parametrize("dataset", ["flower", "penguins"])
@pytest.mark.parametrize("variant", range(4))
def test_equals_daisy_and_its_medoids_cost_no_more_than_pam(reference, dataset, variant):
    values = reference(f"{dataset}_gower")
    result = values["results"][variant]
    table = pd.read_csv(FLOWER) if dataset == "flower" else labkit.load(dataset)
    dtypes = {name: DTYPES.get(kind) for name, kind in result["types"].items()}
    for name, levels in values["ordinal_levels"].items():
        dtypes[name] = pd.CategoricalDtype(levels, ordered=True)
    asymmetric = [name for name, kind in result["types"].items() if kind == "asymmetric"]
    table = table[values["columns"]].astype(dtypes)
    D = squareform(gower(table, weights=result["weights"], asymmetric=asymmetric))
    assert_allclose(squareform(D[np.ix_(values["rows"], values["rows"])]), result["condensed"])
    assert_allclose(D.sum(axis=1), result["row_sums"])
    assert labkit.KMedoids(3, metric="precomputed").fit(D).inertia_ <= result["pam"]["cost"] + 1e-9


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([0, 1, 4], [0.25, 1, 0.75]),
        ([0.1, 0.1, 0.1], [0, 0, 0]),
        ([False, False, True], [0, 1, 1]),
        (["a", "b", "a"], [1, 0, 1]),
        (pd.Categorical([0, 1, 4]), [1, 1, 1]),
        (pd.Categorical(["s", "m", "xl"], ["xs", "s", "m", "l", "xl"], True), [1 / 3, 1, 2 / 3]),
        (pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-05"]), [0.25, 1, 0.75]),
    ],
)
def test_the_dtype_gives_the_kind(column, expected):
    assert_allclose(gower({"only": column}), expected)


@pytest.mark.parametrize(
    "column",
    [
        [0, np.nan, 1],
        pd.array([0, None, 1], "Int64"),
        pd.array([False, None, True], "boolean"),
        pd.Series([2.5, None, 3], dtype=object),
        ["a", None, "b"],
        pd.Categorical(["a", None, "b"], ordered=True),
        pd.to_datetime(["2020-01-01", None, "2021-01-01"]),
    ],
)
def test_a_missing_value_leaves_its_column_out_of_the_pair(column):
    table = {"size": [0, 4, 2], "gappy": column, "empty": np.nan}
    assert_allclose(gower(table), [1, 0.75, 0.5])


def test_two_false_values_count_unless_the_column_is_asymmetric():
    table = {"size": [0, 4, 2], "rare": [False, False, True], "always": True}
    assert_allclose(gower(table), [1 / 3, 0.5, 0.5])
    assert_allclose(gower(table, asymmetric=["rare", "always"]), [0.5, 0.5, 0.5])


@pytest.mark.parametrize(
    ("table", "asymmetric", "message"),
    [
        ({"a": [1, 2, None, 3], "b": [1, 2, 3, None]}, [], "positions 2 and 3 have no column"),
        ({"a": [False, True, False]}, "a", "positions 0 and 2 have no column"),
        ({"a": [1, np.inf]}, [], "Column 'a' has infinite"),
        ({"a": [1, 2]}, ["a"], "'a' must hold True and False"),
        ({"a": [1, 0]}, ["b"], "'b', which is not a column"),
        ({"a": []}, [], "empty"),
    ],
)
def test_refusals(table, asymmetric, message):
    with pytest.raises(ValueError, match=message):
        gower(table, asymmetric=asymmetric)
