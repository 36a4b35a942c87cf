"""A course saved in each released format opens whole. Add archives to `stored/`; never renew one.

`format-N` holds the iris lab and four synthetic students, who are named for their state. `late`
has one known mistake, and missed a day's extension by an hour.
"""

import csv
import tarfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import labkit
from autograder.build.install import build_course
from autograder.grade.pipeline import grade_class
from autograder.lms.export import export_grades
from autograder.reports.feedback import write_feedback
from autograder.reports.report import write_report
from autograder.upgrade import open_course
from labkit.checking.feedback import CheckFailed

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "stored"
COLUMNS = "status", "auto_score", "manual_score", "penalty", "score"
GRADES = {
    "late": ["graded", "20", "2", "2.9", "19.1"],
    "marked": ["graded", "23", "3.5", "0", "26.5"],
    "unmarked": ["needs_marking", "23", "", "0", ""],
    "unreadable": ["unreadable", "", "", "", ""],
}
MISTAKE, COMMENT = "You added up the diagonal", "Say when the units agree."


@pytest.fixture(params=[1])
def stored(request, tmp_path):
    with tarfile.open(STORED / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path / "course", filter="data")
    return open_course(tmp_path / "course")


def exported(course):
    out = course.root.parent / "grades.csv"
    export_grades(course, out)
    rows = csv.DictReader(out.read_text(encoding="utf-8").splitlines())
    return {row["student"]: [row[column] for column in COLUMNS] for row in rows}


def feedback(course, student):
    write_feedback(course, "iris", only=student.__eq__)
    return (course.feedback(student, "iris") / "iris.html").read_text(encoding="utf-8")


def test_grades_comments_and_mistakes_are_read_back(stored):
    assert exported(stored) == GRADES
    assert COMMENT in feedback(stored, "marked")
    assert MISTAKE in feedback(stored, "late")
    assert MISTAKE in write_report(stored, ["iris"]).read_text(encoding="utf-8")


@pytest.mark.parametrize("rebuild", [False, True], ids=["as built then", "rebuilt"])
def test_grading_again_gives_the_same_grades(stored, rebuild):
    if rebuild:
        build_course(stored, [], discard_marks=False)
    assert set(grade_class(stored, "iris", force=True).graded) == {"late", "marked", "unmarked"}
    assert exported(stored) == GRADES
    assert COMMENT in feedback(stored, "marked")


def test_a_students_notebook_is_checked_by_the_file_that_came_with_it(stored, monkeypatch, capsys):
    monkeypatch.chdir(stored.release("iris"))
    notebook = nbformat.read(stored.submitted("late", "iris") / "iris (1).ipynb", 4)
    cells, names = {cell.id: cell.source for cell in notebook.cells}, {"labkit": labkit}
    exec("\n".join([notebook.cells[1].source, cells["measurements"], cells["purity"]]), names)
    exec(cells["measurements-visible"], names)
    assert "Passed" in capsys.readouterr().out
    with pytest.raises(CheckFailed, match=MISTAKE):
        exec(cells["purity-visible"], names)


@pytest.fixture(params=["format-1-all-labs", "format-2-college"])
def term(request, tmp_path):
    """Labs graded from Canvas's zips and marked, their export, and a student's folder."""
    with tarfile.open(STORED / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return open_course(tmp_path / "course")


def every_grade(path):
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    return {(row["student"], row["lab"]): [row[column] for column in COLUMNS] for row in rows}


@pytest.mark.parametrize("steps", ["", "grade", "build grade"])
def test_a_whole_term_keeps_its_grades(term, tmp_path, steps):
    if "build" in steps:
        build_course(term, [], discard_marks=False)
    for lab in term.labs() if "grade" in steps else []:
        assert {"101", "102"} <= set(grade_class(term, lab, force=True).graded)
    export_grades(term, tmp_path / "now.csv")
    assert every_grade(tmp_path / "now.csv") == every_grade(tmp_path / "grades.csv")


def test_a_notebook_of_format_2_checks_its_answers_alone(tmp_path, monkeypatch):
    with tarfile.open(STORED / "format-2-college.tar.xz") as archive:
        notebook = nbformat.read(archive.extractfile("student/labs/college.ipynb"), 4)
    monkeypatch.chdir(tmp_path)
    NotebookClient(notebook, record_timing=False).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum(output.get("text", "").count("✓ Passed") for output in outputs) == 10
