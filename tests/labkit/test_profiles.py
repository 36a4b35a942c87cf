from io import StringIO

import numpy as np
import pandas as pd
import pytest

import labkit
from labkit import profile

pytestmark = pytest.mark.filterwarnings("error")


def test_college_from_z_scores_to_profiles(reference):
    college = labkit.load("college")
    z = labkit.zscore(college.drop(columns="Private"))
    table = profile(college, labkit.KMeans(4, random_state=0).fit_predict(z))
    expected = pd.DataFrame(reference("college_tables")["profiles"])
    assert list(table) == ["n", *z.columns]
    assert table["n"].dtype.kind == "i"
    np.testing.assert_allclose(table.sort_values("n"), expected.sort_values("n")[table.columns])


@pytest.mark.parametrize("dtypes", [lambda frame: frame, pd.DataFrame.convert_dtypes])
def test_against_the_overall_mean_with_missing_values(dtypes):
    penguins = labkit.load("penguins")
    numbers = penguins.select_dtypes(["number", "bool"]).astype(float)
    means = numbers.groupby(penguins["species"], observed=True).mean()
    expected = {
        "original": means,
        "difference": means - numbers.mean(),
        "ratio": means / numbers.mean(),
        "z": (means - numbers.mean()) / numbers.std(),
    }
    for units, values in expected.items():
        table = profile(dtypes(penguins), penguins["species"], units)
        assert table.pop("n").to_dict() == {"Adelie": 152, "Chinstrap": 68, "Gentoo": 124}
        assert list(table) == list(values)
        np.testing.assert_allclose(table, values, atol=1e-10)


def test_awkward_columns():
    columns = {"n": [1, 3, 8], "same": 0.1, "none": np.nan, "some": [np.nan, np.nan, 2], "t": "x"}
    frame, labels = pd.DataFrame(columns), [0, 0, 1]
    table = profile(frame, labels)
    assert list(table) == ["n", "mean n", "same", "none", "some"]
    np.testing.assert_equal(table.to_numpy(), [[2, 2, 0.1, np.nan, np.nan], [1, 8, 0.1, np.nan, 2]])
    assert profile(frame, labels, "z")["same"].tolist() == [0, 0]
    assert profile(labkit.zscore(frame[["n"]]), labels, "ratio")["mean n"].isna().all()


@pytest.mark.parametrize(("unit", "shift"), [(1, 1e8), (1e-200, 0), (1e200, 0)])
def test_order_names_shifts_and_units_do_not_change_z(unit, shift):
    rng = np.random.default_rng(0)
    X, labels = rng.integers(100, size=(500, 3)), rng.integers(4, size=500)
    shuffled = pd.DataFrame(X * unit + shift).sample(frac=1, random_state=0)
    table = profile(shuffled, pd.Series(-labels), "z")
    np.testing.assert_allclose(table[::-1], profile(X, labels, "z"), atol=1e-12)


@pytest.mark.parametrize(
    ("frame", "units", "message"),
    [
        ({"a": [np.nan, 1], "b": [np.inf, 2]}, "original", "'b' has infinite"),
        ({"a": ["x", "y"]}, "original", "no numbers"),
        ({"a": ["1", "2 kg"]}, "original", "'a' holds numbers, but also '2 kg'"),
        ({"a": ["950", "1,200"]}, "original", "also '1,200'"),
        ({"a": [1, 2, 3]}, "original", "2 labels for 3 rows"),
        ({"a": [1, 2]}, "percent", "'ratio' or 'z', not 'percent'"),
    ],
)
def test_bad_input_is_named(frame, units, message):
    with pytest.raises(ValueError, match=message):
        profile(pd.DataFrame(frame), [0, 1], units)


@pytest.mark.parametrize("gap", ["", " ", "?", "-", ".", "n.a.", "Unknown"])
@pytest.mark.parametrize("dtype", [None, object])
def test_a_gap_does_not_hide_a_column_of_numbers_or_of_true_and_false(gap, dtype):
    lines = f"paid,age,zip,name\nTrue,20,01,a\n{gap},{gap},02,7\nFalse,40,10,c\nTRUE,50,11,d"
    frame = pd.read_csv(StringIO(lines), dtype={"zip": str}).set_axis([7, 7, 8, 9])
    table = profile(frame.astype(dtype) if dtype else frame, [0, 0, 1, 1])
    assert table.to_dict("list") == {"n": [2, 2], "paid": [1, 0.5], "age": [20, 45]}
