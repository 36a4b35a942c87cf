import csv
import io
import itertools

import pytest

from autograder.intake.downloads import safe_id
from autograder.lms.roster import plain_roster
from autograder.lms.sheet import as_text, read_maximum, read_sheet
from labkit.commandline import Refusal


@pytest.fixture
def read(tmp_path):
    def run(content, students=("007", "ada")):
        path = tmp_path / "class.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        roster = plain_roster(read_sheet(path), students)
        return dict(zip(roster.identify(students), roster.names, strict=True))

    return run


def test_a_roster_reads_alike_however_excel_saves_it(read):
    people = {"007": "Müller, Zoë", "ada": 'Ada "A;B" Núñez', "012": "Bo"}
    for encoding, delimiter, ending, above in itertools.product(
        ["utf-8", "utf-8-sig", "utf-16", "cp1252"],
        ",;\t",
        ["\n", "\r\n", "\r"],
        [[], [["Class of 2027", "", ""], ["", "", ""]]],
    ):
        text = io.StringIO()
        rows = [*above, [" Student ID", "Name", ""], [], *people.items(), ["", "", ""]]
        csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
        assert read(text.getvalue().encode(encoding)) == people


@pytest.mark.parametrize(
    "content",
    [
        "007\nada\n12\n",
        "student\n7\nADA\n12\n",
        'id\n="007"\n\'ada\n 12 \n',
        "sep=;\nid;name\n7.0;\nada;\n12;\n",
        "id,email\n1,007@example.org\n2,ada@example.org\n3,12@example.org\n",
        "id,login\n1,007\n2,ada\n3,12\n",
    ],
)
def test_ids_are_found_and_respelt(read, content):
    assert list(read(content)) == ["007", "ada", "12"]


def test_headings_in_another_language(read):
    assert list(read("Nachname;Matrikelnummer\nBond;007\nBo;12\n")) == ["007", "12"]


def test_ids_match_the_folders_made_for_them(read):
    students = [safe_id("a#b"), safe_id("zoe\u0308")]
    assert list(read("id\na#b\nzo\xeb\n", students)) == students


def test_ids_that_differ_only_by_zeros_stay_apart(read):
    assert list(read("id\n7\n007\n", ["007"])) == ["7", "007"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (b"PK\x03\x04rest", "workbook"),
        ("id;name\n1,23457E+11;Ann\n", "rounded an id"),
        ("id,name\n7,Ann\n7,Bob\n", "both 'Ann' and 'Bob'"),
        ("id\n7\n07\n", "Cannot tell which"),
        ('id,name\n7,"Ann\n8,Bob\n', "line 2"),
        ("bob\nada\n", "heading or a student"),
        ("colour,size\nred,3\n", "no column of student ids"),
    ],
)
def test_what_is_ambiguous_is_named(read, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_maxima():
    assert [read_maximum(text) for text in ("12,5", "1,000.00", "1.000,00", "")] == [
        *(12.5, 1000, 1000, None)
    ]
    with pytest.raises(Refusal, match="thousands"):
        read_maximum("1,000")


def test_formulas_become_text_and_numbers_do_not():
    for cell in ["=1+1", " =1", "\t@SUM(A1)", "+A1", "-2+3"]:
        assert as_text(cell) == f"'{cell}"
    for cell in ["-2.5", "-", "Anne-Marie", "007"]:
        assert as_text(cell) == cell
