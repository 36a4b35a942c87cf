import numpy as np
import pandas as pd
import pytest

from labkit.own_data import measurements, read_numbers


def read(cells, decimal=".", thousands=None, marks=()):
    return read_numbers(pd.DataFrame({"a": cells}, dtype=str), decimal, thousands, list(marks))


@pytest.mark.parametrize(
    ("cell", "decimal", "thousands", "value"),
    [
        ("1,234.5", ".", ",", 1234.5),
        ("12,34,567", ".", ",", 1234567),
        ("1.234,5", ",", ".", 1234.5),
        ("1\u202f234,5", ",", " ", 1234.5),
        ("1'234", ".", "'", 1234),
        (" −2.5e3 ", ".", None, -2500),
        (",5", ",", None, 0.5),
    ],
)
def test_a_number_is_read_as_the_settings_say(cell, decimal, thousands, value):
    assert read([cell, "7"], decimal, thousands)["a"].tolist() == [value, 7]


@pytest.mark.parametrize(
    "cell", ["210,37", "1,5", "0,125", "1234,567", "1,2345", "1.234,5", "$5", "5 kg", "?", "inf"]
)
def test_a_cell_that_does_not_fit_is_named(cell):
    with pytest.raises(ValueError, match="column 'a', data row 3") as stop:
        read(["1,000", "2.5", cell], thousands=",")
    assert repr(cell) in str(stop.value)


@pytest.mark.parametrize("form", ["${}", "{} €", "{}%", "{} kg", "({})", "USD {}", "{} m2", "{},5"])
def test_a_column_of_amounts_is_never_taken_for_words(form):
    with pytest.raises(ValueError, match="is not a number"):
        read([form.format(number) for number in (3, 14, 15)])


@pytest.mark.parametrize(
    "cells",
    [
        ["1917", "Acme", "Bodega"],
        ["Shop 1", "Shop 2", "7"],
        ["2024-01-31", "2024-02-01"],
        ["31.01.2024", "01.02.2024"],
        ["1/31/2024", "2/1/2024"],
        ["12 High Street", "3 Mill Lane"],
        ["", "NA"],
    ],
)
def test_words_and_dates_are_left_out(cells):
    assert read(cells).shape == (len(cells), 0)


def test_marks_for_unknown_values():
    values = read(["1,5", "?", "-999,0", "", "NA", "2"], ",", marks=["?", -999])["a"]
    assert values.dropna().to_dict() == {0: 1.5, 5: 2}


def test_the_year_is_left_out_unless_it_is_kept():
    table = pd.DataFrame({"Year": [2001.0, 2002] * 5, "size": np.linspace(0, 1, 10)})
    assert list(measurements(table, [])) == ["size"]
    assert list(measurements(table, ["Year"])) == ["Year", "size"]


def test_dates_that_a_spreadsheet_saved_as_numbers_are_queried():
    table = pd.DataFrame({"opened": 43840.0 + 31 * np.arange(10), "size": np.linspace(0, 1, 10)})
    with pytest.raises(ValueError, match=r"\['opened'\] may be"):
        measurements(table, [])
