"""Nobody loses marks unnoticed for having followed the release that they had."""

import json
import shutil

import pytest

from autograder.build.install import build_course
from autograder.course import Course
from autograder.grade.pipeline import grade_class
from autograder.results import read_result
from labkit.checking.release import read_notebook
from labkit.student.corrections import bring_up_to_date
from tests.autograder.corrected import answered, cell, corrected, in_format_1, without_ids

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("earlier releases")]
SCALE, COUNT = {"scale-visible", "scale-hidden"}, {"counts-visible"}
STRETCH = {"stretch-visible", "stretch-hidden"}
RIGHT = {
    "scale": "def scale(x, by):\n    return by * x",
    "counts": "counts = dict(rows=17, columns=4)",
}


def release(course, text):
    (course.masters / "tiny.py").write_text(text, encoding="utf-8")
    build_course(course, ["tiny"], discard_marks=False)
    return read_notebook(course.release("tiny") / "tiny.ipynb")


def grade(course, sent):
    for student, notebook in sent.items():
        for part in (part for part in notebook["cells"] if part.get("outputs")):
            part["outputs"] = []  # a saved "Passed" would be a reason of its own to hold
        course.submitted(student, "tiny").mkdir(parents=True)
        (course.submitted(student, "tiny") / "tiny.ipynb").write_text(json.dumps(notebook))
    grade_class(course, "tiny")
    return {student: read_result(course, "tiny", student) for student in sent}


@pytest.fixture(scope="module")
def graded(pristine_course, tmp_path_factory):
    """A lab that was corrected twice, and students who had each of its releases."""
    course = Course.open(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("c") / "c"))
    first = release(course, corrected())
    second = release(course, corrected("key"))
    third = release(course, corrected("key", "inputs", "added", "question"))
    release(course, corrected("key", "inputs", "added", "question"))  # building again adds nothing
    merged = answered(third, **RIGHT)
    cell(merged, "labkit-checks")["source"] += "\nmine = 1\nprint('my own', mine)"
    sent = {
        "first": answered(first),
        "first-blank-question": answered(first, why="YOUR ANSWER HERE"),
        "first-wrong-then-too": answered(first, scale="scale = abs", counts="counts = {'rows': 1}"),
        "first-right-now": answered(first, **RIGHT),
        "first-unnamed": without_ids(in_format_1(answered(first))),
        "second": answered(second),
        "third": answered(third),
        "third-unnamed": without_ids(in_format_1(answered(third))),
        "updated": bring_up_to_date(answered(first), third).notebook,
        "merged": merged,
    }
    return course, grade(course, sent)


@pytest.mark.parametrize(
    ("student", "held"),
    [
        ("first", SCALE | COUNT | STRETCH | {"why"}),
        ("first-blank-question", SCALE | COUNT | STRETCH),
        ("first-wrong-then-too", STRETCH | {"why"}),
        ("first-right-now", STRETCH | {"why"}),
        ("first-unnamed", SCALE | COUNT | STRETCH | {"why"}),
        ("second", SCALE | STRETCH | {"why"}),
        ("third", set()),
        ("third-unnamed", set()),
        ("updated", set()),
    ],
)
def test_what_is_held(graded, student, held):
    assert set(graded[1][student].held) == held


def test_the_reasons_say_what_happened(graded):
    held = graded[1]["first"].held
    assert "Exercise 2 has been corrected since the release of 20" in held["counts-visible"]
    assert "Exercise 3 was not in the release" in held["stretch-hidden"]
    assert held["why"].endswith("It then read: Why scale?")


def test_neither_the_packed_checks_nor_the_note_is_taken_for_the_students(graded):
    course, results = graded
    texts = {
        student: (course.autograded(student, "tiny") / "tiny.ipynb").read_text(encoding="utf-8")
        for student in results
    }
    assert not any("load_checks" in text or "up to date" in text for text in texts.values())
    assert "my own 1" in texts["merged"]
    assert results["third"].repairs == results["updated"].repairs == []


def test_a_correction_that_no_student_could_see_holds_nothing(course):
    first = release(course, corrected())
    release(course, corrected("hint").replace('columns?", 4', 'columns?", 3'))
    result = grade(course, {"first": answered(first)})["first"]
    assert result.verdicts["counts-hidden"].state == "wrong" and not result.held
