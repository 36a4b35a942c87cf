"""Nobody loses marks unnoticed for having followed the release that they had."""

import json
import re
import shutil

import pytest

from autograder.build.install import build_course
from autograder.course import Course
from autograder.grade.pipeline import grade_class
from autograder.results import read_result
from labkit.checking.release import read_notebook
from labkit.student.corrections import bring_up_to_date
from tests.autograder.authoring.guide import CSV, MASTER, RANKED, solved_and_blank, write_master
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
        ("first-wrong-then-too", SCALE | STRETCH | {"why"}),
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


SPREAD, RANKING, MODEL, FACTS = (
    {f"{name}-visible", f"{name}-hidden"} for name in ("spread", "by_station", "model", "facts")
)
QUESTIONS = {"weather_plot", "cause"}
WRONG = {
    "spread": "def spread(values):\n    return 0",
    "by_station": f"by_station = {RANKED} * 2",
    "model": 'model = LinearRegression().fit(rides[["rides"]], rides["degrees"] + spread([1]))',
    "facts": 'facts = {"stations": 4, "warmer": "B"}',
}


def held_after(course, old, new, forget=()):
    """What is held of right, wrong and blank work on the guide's lab, once it is corrected."""
    path = write_master(course.masters)
    build_course(course, ["rides"], discard_marks=False)
    right, blank = solved_and_blank(course)
    wrong = right
    for name, answer in WRONG.items():
        wrong = wrong.set(name, answer)
    for student, notebook in {"right": right, "wrong": wrong, "blank": blank}.items():
        course.submitted(student, "rides").mkdir(parents=True)
        (course.submitted(student, "rides") / "rides.ipynb").write_bytes(notebook.bytes())
    assert old in MASTER + CSV
    outside_backticks = f"(?<!`){re.escape(old)}"
    path.write_text(re.sub(outside_backticks, new, MASTER), encoding="utf-8")
    (course.masters / "rides" / "rides.csv").write_text(CSV.replace(old, new), encoding="utf-8")
    build_course(course, ["rides"], discard_marks=False)
    described = json.loads(course.lab_file("rides").read_bytes())
    for field in forget:
        del described["earlier"][0][field]
    course.lab_file("rides").write_text(json.dumps(described))
    grade_class(course, "rides")
    right, wrong, blank = (
        read_result(course, "rides", student).held for student in ("right", "wrong", "blank")
    )
    assert not blank
    return right, wrong


@pytest.mark.parametrize(
    ("old", "new", "held", "reason"),
    [
        ("busiest first", "the busiest at the top", RANKING, "It then read: Make `by_station`"),
        ("of an array", "of a sample", SPREAD | MODEL, "It then read: Write `spread"),
        ('"more rides"', '"more trips"', FACTS, '"A"` more rides'),
        ("def spread(values):", "def spread(values, /):", SPREAD | MODEL, "another blank"),
        (
            "one day at",
            "one week at",
            SPREAD | RANKING | MODEL | FACTS,
            "It then read: Each row is one day",
        ),
        ("Does warm", 'Think.\n"""\n\n# %% [markdown]\n"""\nDoes warm', {"cause"}, "text above"),
        ("rides.head()", "rides.tail()", FACTS | QUESTIONS, "own code above"),
        ("deviation of an array, ", "deviation of an array,\n", set(), ""),
        ("# Bike rides", "# Bicycle rides", set(), ""),
    ],
)
def test_a_failure_is_held_if_what_the_student_went_by_has_changed(course, old, new, held, reason):
    right, wrong = held_after(course, old, new)
    assert set(wrong) == held and set(right) == held & QUESTIONS
    assert all(reason in why for why in wrong.values())


@pytest.mark.parametrize("forget", [(), ("files", "prose", "code")], ids=["now", "stored"])
def test_work_on_earlier_data_is_held(course, forget):
    right, wrong = held_after(course, "degrees", "celsius", forget)
    assert set(right) == MODEL | QUESTIONS and "rides.csv" in right["model-hidden"]
    assert set(wrong) == RANKING | MODEL | FACTS | QUESTIONS


def test_a_stored_release_whose_files_are_unchanged_holds_no_more(course):
    _, wrong = held_after(course, "busiest first", "top down", ("files", "prose", "code"))
    assert set(wrong) == RANKING
