from dataclasses import replace
from datetime import datetime

import nbformat
import pytest

from autograder.build.install import register
from autograder.deadlines.times import read_in_words
from autograder.handmarks import HandMarks
from autograder.lab import Lab
from labkit.commandline import Refusal

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),Lab 1: Iris (71),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Müller, Zoë",1,0001,zoe,A,4.50,,90.00
=1+1,2,0002,bob,A,EX,,
"Cy, C",3,0003,cy,A,,7.00,
"Di, D",4,0004,di,A,1.00,EX,
"Ed, E",5,0005,ed,A,,,
"Flo, F",6,0006,flo,A,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 1,Zoë,zoe@example.org,Submitted,,10.00,Yes,"Monday, 11 January 2027, 12:15 AM",-,
Participant 2,=1+1,bob@example.org,Submitted,,10.00,Yes,"Sunday, 10 January 2027, 3:15 PM",-,
Participant 3,Cy,cy@example.org,Submitted,7.50,10.00,Yes,-,-,- a good start
Participant 6,Flo,flo@example.org,No submission,,10.00,Yes,-,-,
"""
GERMAN_MOODLE = """\
ID;Vollständiger Name;Matrikelnummer;Status;Bewertung;Bestwertung;Bewertung kann geändert werden;\
Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);Feedback als Kommentar
Teilnehmer/in1;Zoë;2;Abgegeben;;10;Ja;Montag, 11. Januar 2027, 00:15;-;
Teilnehmer/in2;=1+1;3;Abgegeben;;10;Ja;Sonntag, 10. Januar 2027, 15:15;-;
;;;;;;;;;
Teilnehmer/in3;Cy;4;Abgegeben;7,5;10;Ja;-;-;- a good start
Teilnehmer/in6;Flo;5;Keine Abgabe;;10;Ja;-;-;
"""
IRIS = "Iris [Total Pts: 10 Score] |52"
BLACKBOARD = f"""\
Last Name\tFirst Name\tUsername\tStudent ID\tTotal [Total Pts: up to 15 Score] |50\t\
Quiz [Total Pts: 5 Score] |51\t{IRIS}
Müller\tZoë\t1\t\t4.5\t4.5\tNeeds Grading
=1+1\tBob\t2\t\t\t\tNeeds Grading
Cy\tC\t3\t\t\t\tNeeds Grading
Di\tD\t4\t\t\t\tExempt
Bond\tJ\t7\t\t\t\t
"""


@pytest.fixture
def a_class(hand_in):
    hand_in("1", name="Zoë")
    hand_in("2", tests=0.25, written=0.25, name="=1+1")
    hand_in("3", written=None)
    hand_in("4")
    hand_in("5", unreadable="It is a PDF.")
    hand_in("007", name="Stranger")


def column(rows, heading):
    return [row[heading] for row in rows]


def test_the_plain_csv(a_class, export, worth):
    rows, printed = export("student;name\n1;Zoë\n2;\n3;\n4;\n5;\n6;Flo\n")
    assert [(row["student"], row["status"], row["score"]) for row in rows] == [
        ("007", "graded", f"{worth:g}"),
        ("1", "graded", f"{worth:g}"),
        ("2", "graded", f"{worth / 4:g}"),
        ("3", "needs_marking", ""),
        ("4", "graded", f"{worth:g}"),
        ("5", "unreadable", ""),
        ("6", "missing", ""),
    ]
    assert rows[2]["name"] == "'=1+1"
    assert rows[3]["auto_score"] == rows[3]["auto_max"]
    assert rows[5]["auto_score"] == rows[6]["auto_score"] == ""
    assert "1 not on the roster: 007 (Stranger)" in printed


def test_canvas_changes_only_the_known_scores(a_class, export):
    rows, printed = export(CANVAS, "--format", "canvas")
    grades = ["Manual Posting", "10.00", "10", "2.5", "7.00", "EX", "", ""]
    assert column(rows, "Lab 1: Iris (71)") == grades
    assert column(rows, "Quiz (70)") == ["", "5.00", "4.50", "EX", "", "1.00", "", ""]
    assert column(rows, "SIS User ID")[2] == "0001"
    assert column(rows, "Student")[2:4] == ["Müller, Zoë", "'=1+1"]
    assert "Scaled" in printed and "Excused, and left so: 4" in printed


def test_canvas_by_login_and_into_a_named_column(hand_in, export):
    hand_in("zoe")
    rows, printed = export(CANVAS, "--format", "canvas", "--column", "70")
    assert column(rows, "Quiz (70)")[2:4] == ["5", "EX"]
    assert "zoe (was 4.50)" in printed


def two_columns(title, *cells, other=29):
    head = f"Student,ID,SIS User ID,SIS Login ID,Section,{title} (54),Homework 3 (55)\n"
    rows = (f"S{n},{n},,,A,{cell},\n" for n, cell in enumerate(cells, 1))
    return f"{head}    Points Possible,,,,,5,{other}\n{''.join(rows)}"


@pytest.mark.parametrize(
    "sheet",
    [
        two_columns("Iris pre-lab quiz", "4", "", other=10),
        two_columns("Iris pre-lab quiz", "", "4", other=10),
        two_columns("Iris pre-lab quiz", "", ""),
        two_columns("Lab 1: Iris", "B+", ""),
    ],
)
def test_a_guessed_column_that_may_be_other_work_is_not_written(hand_in, export, tmp_path, sheet):
    hand_in("1")
    with pytest.raises(Refusal, match=r"only a guess.*--column.*'Homework 3' \(55\)"):
        export(sheet, "--format", "canvas")
    assert not (tmp_path / "out.csv").exists()
    points, first, _ = column(
        export(sheet, "--format", "canvas", "--column", "55")[0], "Homework 3 (55)"
    )
    assert first == points


def test_a_letter_grade_that_is_replaced_is_listed(hand_in, export):
    hand_in("1")
    _, printed = export(two_columns("Quiz", "B+", ""), "--format", "canvas", "--column", "54")
    assert "1 (was B+)" in printed


def test_a_guessed_column_takes_corrections_to_our_own_grades(hand_in, export):
    hand_in("1", tests=0.5, written=0.5)

    def grades(*cells):
        rows, _ = export(two_columns("Iris flowers", *cells, other=10), "--format", "canvas")
        return column(rows, "Iris flowers (54)")[1:]

    assert grades("", "") == ["2.5", ""]
    hand_in("1")
    assert grades("2.50", "0") == ["5", "0"]
    with pytest.raises(Refusal, match="did not write"):
        grades("3", "")


def test_canvas_without_its_sheet_leaves_out_whoever_has_no_score(a_class, export, worth):
    rows, _ = export(None, "--format", "canvas")
    assert column(rows, "ID") == ["", "007", "1", "2", "4"]
    assert (rows[0]["Student"], rows[0]["iris"]) == ("Points Possible", f"{worth:g}")


def test_each_lab_goes_to_its_own_column(course, hand_in, export):
    course.lab_file("kmeans").write_text(replace(Lab.read(course, "iris"), name="kmeans").text())
    with course.gradebook() as gradebook:
        register(gradebook, "kmeans", nbformat.read(course.source("iris") / "iris.ipynb", 4), False)
        gradebook.db.commit()
    hand_in("1")
    assert column(export()[0], "lab") == ["iris"]
    hand_in("2", lab="kmeans")
    assert "kmeans: NOT written" in export(CANVAS, "--format", "canvas")[1]
    rows, _ = export(CANVAS.replace("Quiz", "K-means lab").replace("EX", ""), "--format", "canvas")
    assert column(rows, "K-means lab (70)")[2:4] == ["4.50", "5"]
    assert column(rows, "Lab 1: Iris (71)")[2:4] == ["10", ""]


@pytest.mark.parametrize(
    ("sheet", "grade"), [(MOODLE.encode(), "Grade"), (GERMAN_MOODLE.encode("cp1252"), "Bewertung")]
)
def test_moodle_takes_lateness_from_the_worksheet(a_class, autograder, export, sheet, grade):
    autograder("due", "iris", "2027-01-10", "--timezone", "Europe/Berlin", "--per-day", 10)
    rows, _ = export(sheet, "--format", "moodle")
    assert column(rows, grade)[:2] == ["9", "2.5"]
    assert float(rows[2][grade]) == 7.5 and rows[3][grade] == ""
    assert list(rows[0].values())[1] == "Zoë" and list(rows[1].values())[1] == "'=1+1"
    assert list(rows[2].values())[-1] == "- a good start"


def test_moodle_would_skip_a_grade_over_its_maximum(course, hand_in, export):
    hand_in("1")
    with course.gradebook() as gradebook:
        marks = HandMarks(gradebook.db, Lab.read(course, "iris"))
        mark = next(mark for mark in marks.read({}) if mark.given)
        marks.write(replace(mark, given=replace(mark.given, extra=2, confirmed=True)))
        gradebook.db.commit()
    rows, printed = export(MOODLE, "--format", "moodle")
    assert rows[0]["Grade"] == "10" and "Capped" in printed


def test_moodle_times():
    for text in [
        "Thursday, March 4, 2027, 3:05 PM",
        "jeudi 4 mars 2027, 15:05",
        "jueves, 4 de marzo de 2027, 15:05",
        "czwartek, 4 marca 2027, 15:05",
    ]:
        assert read_in_words(text) == datetime(2027, 3, 4, 15, 5)
    assert read_in_words("04/03/2027 15:05") is read_in_words("-") is None


@pytest.mark.parametrize("out", ["out.xls", "out.csv"])
def test_blackboard(a_class, export, out):
    rows, _ = export(BLACKBOARD.encode("utf-16"), "--format", "blackboard", out=out)
    assert column(rows, IRIS) == ["10", "2.5", "Needs Grading", "Exempt", "10"]
    assert column(rows, "Username") == ["1", "2", "3", "4", "007"]
    assert column(rows, "Last Name")[:2] == ["Müller", "'=1+1"]
    assert rows[0]["Quiz [Total Pts: 5 Score] |51"] == "4.5"


@pytest.mark.parametrize(
    ("sheet", "form", "cause"),
    [
        (None, "moodle", "Download grading worksheet"),
        (CANVAS, "moodle", "Canvas's sheet"),
        ("id\n1\n", "blackboard", "lacks the columns"),
        (CANVAS.replace("Iris", "Flowers"), "canvas", "No column is named"),
        (CANVAS.replace("Quiz", "Iris quiz"), "canvas", "Several columns"),
        (MOODLE.replace("Participant ", "Participant 9"), "moodle", "another class"),
        (MOODLE.replace("10.00", "#REF!"), "moodle", "not a number"),
        (MOODLE.replace("10.00", "20.00", 1), "moodle", "from row to row"),
        (MOODLE.replace("Maximum grade", "Scale"), "moodle", "takes a scale"),
        (BLACKBOARD.replace("10 Score", "10 Letter"), "blackboard", "display to Score"),
    ],
)
def test_a_sheet_that_does_not_fit_writes_nothing(hand_in, export, tmp_path, sheet, form, cause):
    hand_in("1")
    with pytest.raises(Refusal, match=cause):
        export(sheet, "--format", form)
    assert not (tmp_path / "out.csv").exists()


def test_export_replaces_neither_the_roster_nor_the_gradebook(course, export):
    with pytest.raises(Refusal, match="is the roster"):
        export(CANVAS, out="roster.csv")
    with pytest.raises(Refusal, match="grades.csv"):
        export(out=str(course.root / "gradebook.db"))
