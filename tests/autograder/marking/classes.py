"""A small class to mark, and what happens to it during a week."""

import tempfile
from pathlib import Path

from typer.testing import CliRunner

from autograder.build.install import build_course
from autograder.cli import app
from autograder.grade.pipeline import grade_class
from autograder.marking.scores import standings
from autograder.reports.feedback import write_feedback
from tests.autograder.grading.notebooks import Notebook, write_class

TAG = "<video src=x onerror=alert(1)>"
SLIP = "def misplaced(table):\n    return 0"
ANSWERS = {
    "ann": f"Virginica, as $d^2 < 1$. {TAG}",
    "bob": "Setosa, I think.",
    "cyd": "Setosa, I think.",
    "dee": "See my table:\n\nspecies      0   1   2\nvirginica    0  14  36",
}


def answering(course, student):
    notebook = Notebook.of(course, "solved").set("hardest_species", ANSWERS[student])
    return notebook.set("always_scale", f"It depends on the units, says {student[::-1]}.")


def small_class(course):
    """`bob` and `cyd` give the same first answer, `bob` has a slip, and `eve` does nothing."""
    sent = {student: answering(course, student) for student in ANSWERS}
    return sent | {"bob": sent["bob"].set("misplaced", SLIP), "eve": Notebook.of(course, "blank")}


def resubmit(course, **notebooks):
    with tempfile.TemporaryDirectory() as folder:
        return grade_class(course, "iris", write_class(Path(folder), notebooks), force=True)


def correct(course, old, new):
    """Change the master, build it, and grade again."""
    master = course.masters / "iris.py"
    assert old.encode() in master.read_bytes()
    master.write_bytes(master.read_bytes().replace(old.encode(), new.encode(), 1))
    build_course(course, ["iris"], discard_marks=False)
    return grade_class(course, "iris")


def through_nbgrader(course, student, name, score=None, extra=None, comment=None):
    """Give a mark as formgrader does."""
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade(name, "iris", "iris", student)
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade = score, extra, False
        if comment:
            task = name.partition("-")[0]
            gradebook.find_comment(task, "iris", "iris", student).manual_comment = comment
        gradebook.db.commit()


def points(course, name="hardest_species"):
    return {student: row.points[name] for student, row in standings(course, "iris").items()}


def autograder(course, *arguments):
    arguments = [*map(str, arguments), "--course", str(course.root)]
    outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.output


def feedback(course, student):
    write_feedback(course, "iris", only=student.__eq__)
    return (course.feedback(student, "iris") / "iris.html").read_text(encoding="utf-8")
