import numpy as np
import pandas as pd
import pytest

import labkit
from labkit import choose_k, gap_statistic, stability

QUICK = {"n_references": 3, "n_resamples": 3}


@pytest.fixture(scope="module")
def blobs():
    corners = np.array([[0, 0], [10, 0], [5, 9]]).repeat(30, axis=0)
    return corners + np.random.default_rng(0).normal(size=(90, 2))


def one_standard_error_rule(table):
    return (table["gap"] >= (table["gap"] - table["gap_se"]).shift(-1)).idxmax()


def test_wcss_and_silhouette_equal_r(reference, reference_rows):
    values = reference("usarrests_kmeans")
    table = choose_k(reference_rows("usarrests", values), range(1, 5), random_state=0, **QUICK)
    expected = pd.DataFrame(values["results"][:4])
    assert list(table) == ["wcss", "silhouette", "gap", "stability", "gap_se"]
    assert (table.index.name, list(table.index)) == ("K", [1, 2, 3, 4])
    np.testing.assert_allclose(table["wcss"], expected["wcss"])
    np.testing.assert_allclose(table["silhouette"], expected["mean_silhouette"])
    assert table.loc[1].isna().tolist() == [False, True, False, True, False]


def test_every_measure_finds_three_clear_clusters(blobs):
    table = choose_k(blobs, range(1, 6), random_state=0)
    assert one_standard_error_rule(table) == table["silhouette"].idxmax() == 3
    assert table["stability"][3] == 1
    assert table["stability"].drop(3).max() < 0.95


def test_the_gap_finds_no_clusters_in_a_tilted_uniform_strip():
    strip = np.random.default_rng(0).random((400, 2)) @ [[10, 10], [1, -1]]
    table = gap_statistic(strip, range(1, 5), random_state=0)
    assert one_standard_error_rule(table) == 1
    assert table["gap"].abs().max() < 0.25


def test_the_gap_of_many_uniform_rows_is_near_zero():
    line = np.random.default_rng(0).random((6000, 1))
    assert gap_statistic(line, [1, 4], random_state=0)["gap"].abs().max() < 0.04


def test_gap_and_its_error_match_theory_for_one_cluster():
    x = np.random.default_rng(0).normal(size=(500, 1))
    row = gap_statistic(x, [1], n_references=200, random_state=0).loc[1]
    assert row["gap"] == pytest.approx(np.log(np.ptp(x) ** 2 / 12 / x.var(ddof=1)), abs=0.01)
    assert row["gap_se"] == pytest.approx(np.sqrt(0.8 / 500), rel=0.2)


def test_a_seed_fixes_each_row_whatever_else_is_asked(blobs):
    table = choose_k(blobs, [2, 6], random_state=5, **QUICK)
    assert table["wcss"][6] == pytest.approx(labkit.KMeans(6, random_state=5).fit(blobs).inertia_)
    assert gap_statistic(blobs, 6, n_references=3, random_state=5)["gap"][6] == table["gap"][6]
    assert stability(blobs, [6], n_resamples=3, random_state=5)[6] == table["stability"][6]
    assert gap_statistic(blobs, 6, n_references=3, random_state=6)["gap"][6] != table["gap"][6]


@pytest.mark.parametrize("source", [np.random.default_rng, np.random.RandomState, np.random.seed])
def test_other_sources_of_randomness_repeat(blobs, source):
    first, second = (choose_k(blobs, [2], random_state=source(1), **QUICK) for _ in range(2))
    assert first.equals(second)


@pytest.mark.parametrize(("unit", "shift"), [(1, 1e8), (1e-12, 0), (1e-200, 0)])
def test_order_shifts_and_units_do_not_matter(blobs, unit, shift):
    expected = choose_k(blobs, [1, 3], random_state=0, **QUICK)
    table = choose_k(blobs[::-1] * unit + shift, [1, 3], random_state=0, **QUICK)
    np.testing.assert_allclose(table, expected * [unit**2, 1, 1, 1, 1], rtol=1e-6)


@pytest.mark.filterwarnings("error")
def test_as_many_clusters_as_distinct_rows():
    table = choose_k([[0, 1], [0, 1], [0, 1], [4, 1], [9, 1]], [3], random_state=0)
    assert table.loc[3, ["wcss", "gap"]].tolist() == [0, np.inf]
    assert 0 < table["stability"][3] <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ks": range(3)}, "at least 1, not 0"),
        ({"ks": [2.5]}, "not 2.5"),
        ({"ks": []}, "ks is empty"),
        ({"ks": [2, 91]}, "90 distinct"),
        ({"n_references": 1}, "n_references"),
        ({"n_resamples": 0}, "n_resamples"),
    ],
)
def test_bad_options_are_named(blobs, options, message):
    with pytest.raises(ValueError, match=message):
        choose_k(blobs, **options)
