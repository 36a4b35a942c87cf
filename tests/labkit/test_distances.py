import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import labkit

IN_SCIPY = {
    "euclidean": "euclidean",
    "sqeuclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "maximum": "chebyshev",
    "correlation": "correlation",
}
POWER_OF_UNIT = {"sqeuclidean": 2, "correlation": 0, "gower": 0}
METRICS = [*IN_SCIPY, "gower"]
TABLE = pd.DataFrame({"a": [0, 3, 1], "b": [0, 4, 5], "c": [1, 1, 3]}, index=["x", "y", "z"])


@pytest.mark.parametrize("metric", IN_SCIPY)
@pytest.mark.parametrize("shape", [(1, 3), (2, 4), (31, 7), (150, 70)])
def test_equals_scipy_with_and_without_weights(metric, shape):
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=shape), rng.uniform(0.1, 3, shape[1])
    assert_allclose(labkit.distances(X, metric), pdist(X, IN_SCIPY[metric]), atol=1e-13)
    expected = pdist(X * w, "chebyshev") if metric == "maximum" else pdist(X, IN_SCIPY[metric], w=w)
    assert_allclose(labkit.distances(X, metric, w), expected, atol=1e-13)


@pytest.mark.parametrize("metric", IN_SCIPY)
def test_a_large_table_with_near_and_far_rows_equals_scipy(metric):
    X = np.random.default_rng(0).normal(size=(1100, 12))
    X[::3] += 1e5 * X[0]
    X[10:20], X[20:30] = X[:10], X[:10] + 1e-6
    assert_allclose(labkit.distances(X, metric), pdist(X, IN_SCIPY[metric]), 1e-8, atol=1e-13)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weights", [None, [0.3, 0, 2, 1, 7]])
def test_row_order_shift_and_units(metric, weights):
    rng = np.random.default_rng(1)
    X, order = rng.integers(0, 1000, (40, 5)) / 64, rng.permutation(40)
    D = squareform(labkit.distances(X, metric, weights))
    assert_allclose(squareform(labkit.distances(X[order], metric, weights)), D[order][:, order])
    assert_allclose(squareform(labkit.distances(X + 1e8, metric, weights)), D, rtol=1e-12)
    for unit in [1e-12, 1e-100, 1e100] + [1e-250, 1e250] * (metric != "sqeuclidean"):
        scaled = squareform(labkit.distances(X * unit, metric, weights))
        assert_allclose(scaled, D * unit ** POWER_OF_UNIT.get(metric, 1), rtol=1e-10)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", ["uint8", "Int64", "Float32", object])
def test_the_dtype_of_numbers_does_not_matter(metric, dtype):
    expected = labkit.distances(TABLE.to_numpy(float), metric)
    assert_array_equal(labkit.distances(TABLE.astype(dtype), metric), expected)


def test_named_weights_are_paired_by_name():
    expected = labkit.distances(TABLE, weights=[4, 1, 0])
    assert_array_equal(labkit.distances(TABLE, weights={"c": 0, "a": 4}), expected)
    assert_array_equal(
        labkit.distances(TABLE, weights=pd.Series({"c": 0, "b": 1, "a": 4})), expected
    )


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (TABLE, {"metric": "cosine"}, "no metric 'cosine'. Choose from euclidean"),
        (TABLE.assign(name="text"), {}, "Column 'name'"),
        (TABLE.assign(d=[1, np.nan, 2]), {}, "Column 'd' has missing"),
        (TABLE, {"weights": [1, 2]}, "2 weights for 3 columns"),
        (TABLE, {"weights": [1, -1, 1]}, "0 or more"),
        (TABLE, {"weights": [1, np.nan, 1]}, "finite"),
        (TABLE, {"weights": [0, 0, 0]}, "not all 0"),
        (TABLE, {"weights": {"d": 1}}, "'d', which is not a column"),
        (TABLE, {"asymmetric": ["a"]}, "need metric='gower'"),
        (TABLE[["a", "b"]], {"metric": "correlation"}, "Row x has the same value"),
        (TABLE * 1e200, {"metric": "sqeuclidean"}, "too large"),
        (np.zeros((100_000, 1)), {}, "100,000 rows needs about 40.0 GB.*sample"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        labkit.distances(X, **options)
