"""The other routes to a grade: stock nbgrader, nbgrader with our settings, and a single file."""

import shutil
import subprocess
import sys
from random import Random

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbgrader.apps.api import NbGraderAPI
from traitlets.config import Config

import labkit
from autograder.authoring import Exercise
from autograder.build.recording import verdict_on
from autograder.course import Course
from autograder.demo import Synthesiser
from autograder.grade.pipeline import grade_class, grade_file
from autograder.lab import Lab
from autograder.plugins import configure
from autograder.results import read_result
from autograder.sandbox.limits import Limits
from tests.autograder.grading.notebooks import Notebook, autograded, grades, lost, write_class

AUTOGRADE = [sys.executable, "-m", "nbgrader", "autograde", "iris"]


def collected(course, students):
    """Put work where nbgrader's exchange puts it."""
    files = {student: {"iris/iris.ipynb": notebook} for student, notebook in students.items()}
    write_class(course.root / "submitted", files)


@pytest.fixture(scope="module")
def synthesiser(pristine_course):
    return Synthesiser(pristine_course, "iris")


def test_scores_equal_stock_nbgraders_test_by_test(course, synthesiser, blank, tmp_path):
    mixed = Notebook(synthesiser.notebook(Random(3), skill=0.5))
    students = {"mixed": mixed.without_pair_plot(), "blank": blank}
    collected(course, students)
    stock = Course.open(shutil.copytree(course.root, tmp_path / "stock"))
    (stock.root / "nbgrader_config.py").write_text("")
    subprocess.run(AUTOGRADE, cwd=stock.root, check=True, capture_output=True)
    subprocess.run(AUTOGRADE, cwd=course.root, check=True, capture_output=True)
    assert 0 < len(lost(course, "mixed")) < 16
    for student in students:
        for column in "auto_score", "needs_manual_grade":
            assert grades(course, student, column) == grades(stock, student, column)
    assert grade_class(course, "iris").unchanged == sorted(students)


def test_synthetic_answers_do_what_the_masters_functions_do(synthesiser, pristine_course):
    records = Lab.read(pristine_course, "iris").records
    for task in (task for task in synthesiser.master.tasks if isinstance(task, Exercise)):
        for mistake, (function, _) in task.mistakes.items():
            names = {"np": np, "pd": pd, "labkit": labkit, "iris": labkit.load("iris")}
            exec(synthesiser.answer(task.name, function), names)
            verdict = verdict_on(records[f"{task.name}-visible"], names[task.name])
            assert list(verdict.mistakes) == [mistake]


def test_formgraders_button_uses_the_confined_grader(course, solved):
    prying = solved.add(None, f"print(open({str(course.secret)!r}).read())", "exit()")
    collected(course, {"ann": prying, "bob": solved})
    config = Config()
    configure(config, str(course.root / "nbgrader_config.py"))
    outcome = NbGraderAPI(config=config).autograde("iris", "ann")
    assert outcome["success"], outcome
    assert lost(course, "ann") == set() and read_result(course, "iris", "bob") is None
    assert "PermissionError" in str(autograded(course, "ann"))
    with course.lock():
        assert not NbGraderAPI(config=config).autograde("iris", "bob")["success"]
    assert not course.autograded("bob", "iris").exists()


def test_one_file_needs_no_course_and_random_numbers_repeat(pristine_course, solved, tmp_path):
    lab = Lab.read(pristine_course, "iris")
    noise = "import numpy as np\nprint(np.random.default_rng().integers(10**9))"
    sent = write_class(tmp_path, {"sent": solved.add(None, noise).set("purity", "")})
    graded = grade_file(sent / "sent/iris.ipynb", lab, Limits(confined=False))
    result, notebook = graded.result, nbformat.from_dict(graded.notebooks["iris"])
    failed = {name for name, verdict in result.verdicts.items() if verdict.state != "passed"}
    assert failed == {"purity-visible", "purity-hidden"}
    expected = np.random.default_rng(Random(0).getrandbits(128)).integers(10**9)
    assert next(c for c in notebook.cells if c.source == noise).outputs[0].text == f"{expected}\n"
