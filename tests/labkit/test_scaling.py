import numpy as np
import pandas as pd
import pytest

import labkit
from labkit import zscore


@pytest.mark.parametrize("name", ["college", "iris", "usarrests"])
def test_equal_to_r(name, reference):
    values = reference(f"{name}_zscore")
    table = labkit.load(name)[values["columns"]]
    expected = (table - values["mean"]) / values["sd"]
    pd.testing.assert_frame_equal(zscore(table), expected, rtol=0, atol=1e-10)


def test_a_single_variable_keeps_its_form():
    series = pd.Series([1, 2, 3], index=list("xyz"), name="age", dtype="Int64")
    pd.testing.assert_series_equal(zscore(series), (series - 2).astype(float))
    assert zscore(series.rename(None)).name is None
    assert zscore([1, 2, 3]).tolist() == zscore(np.arange(3)).tolist() == [-1, 0, 1]


@pytest.mark.parametrize("constant", [0, 0.1, -1e8 / 3])
@pytest.mark.parametrize("rows", [1, 3, 777])
def test_a_constant_column_is_zero(constant, rows):
    assert not zscore(np.full((rows, 2), constant)).any()


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e14)])
def test_units_and_offsets_change_nothing(scale, shift):
    X = np.random.default_rng(0).integers(100, size=(50, 3))
    np.testing.assert_allclose(zscore(X * scale + shift), zscore(X), atol=1e-12)


def test_the_input_is_left_alone():
    X = np.array([[1.0], [5.0]])
    zscore(X)
    assert X.tolist() == [[1], [5]]


def test_a_text_column_is_named():
    with pytest.raises(ValueError, match="'Species'"):
        zscore(labkit.load("iris"))
