"""Feedback, the report and formgrader's page, on one class that is really graded."""

import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from nbgrader.server_extensions.formgrader.handlers import template_path
from traitlets.config import Config
from typer.testing import CliRunner

from autograder.cli import app
from autograder.course import Course
from autograder.deadlines.changes import set_due, set_zone
from autograder.grade.pipeline import grade_class
from autograder.lab import Lab
from autograder.plugins import configure
from autograder.reports.report import Distribution
from labkit.commandline import Refusal
from tests.autograder.grading.notebooks import Notebook, prose, write_class

TAG = "<script>alert(1)</script>"
DIAGONAL = "def purity(table):\n    return np.trace(table) / table.to_numpy().sum()"
SPY = """
def purity(table):
    print("saw", len(table), table.to_numpy().tolist())
    raise ValueError(f"saw {table.to_numpy().tolist()}")
"""


@pytest.fixture(scope="module")
def graded(pristine_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    course = Course.open(shutil.copytree(pristine_course.root, folder / "course"))
    solved = Notebook.of(course, "solved").set("always_scale", "It depends on the units.")
    solved = solved.set("hardest_species", f"Virginica, as $d^2 < 1$. {TAG}")
    drawing = f"import matplotlib.pyplot as plt\nplt.plot([1, 2])\nprint({TAG!r})"
    students = {
        "right": solved.add("purity-hidden", drawing, prose("A note to myself.")),
        "slip": {"iris & co.ipynb": solved.set("purity", DIAGONAL)},
        "late": {
            "iris.ipynb": solved.set("purity", DIAGONAL),
            "timestamp.txt": b"2027-02-01 12:00:00 UTC",
        },
        "half": solved.set("purity", f"def purity(table):\n    return 0.5  # {TAG}"),
        "half-too": solved.set("purity", "def purity(table):\n    return 1 / 2"),
        "spy": solved.set("purity", SPY),
        "blank": Notebook.of(course, "blank"),
        "cut": solved.bytes()[:500],
    }
    grade_class(course, "iris", write_class(folder / "sent", students))
    return course


@pytest.fixture
def course(graded, tmp_path):
    return Course.open(shutil.copytree(graded.root, tmp_path / "my coursé"))


def run(course, *arguments):
    arguments = [*arguments, "--course", str(course.root)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def read(path):
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    assert not page("script") and not page("link")
    assert all(image["src"].startswith("data:") for image in page("img"))
    return page


def feedback(course):
    run(course, "feedback")
    return {path.parts[-3]: read(path) for path in course.root.glob("feedback/*/iris/iris.html")}


def words(element):
    return " ".join(element.text.split())


def section(page, title):
    return next(part for part in page("section") if title in part.h2.text)


def mark(course, student, comment=None, **scores):
    with course.gradebook() as gradebook:
        for name, score in scores.items():
            grade = gradebook.find_grade(name, "iris", "iris", student)
            grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.find_comment("always_scale", "iris", "iris", student).manual_comment = comment
        gradebook.db.commit()


def settings(course):
    config = Config()
    configure(config, str(course.root / "nbgrader_config.py"))
    return config


def guides(course):
    """The first words of every model answer and line of a rubric."""
    questions = [item for item in Lab.read(course, "iris").tasks if item.rubric]
    texts = [item.model_answer for item in questions]
    texts += [line for item in questions for _, line in item.rubric]
    return [" ".join(text.split()[:6]) for text in texts]


def test_feedback_shows_each_student_their_own_work_and_nothing_secret(course):
    pages = feedback(course)
    assert len(pages) == 8
    own = section(pages["right"], "Measure the agreement")
    assert own.img and TAG in own.select_one(".output").text and "A note to myself." in own.text
    written = section(pages["right"], "The hardest species")
    assert written.msup and TAG in written.text and "not yet marked" in written.text
    assert "not final yet" in pages["right"].text
    slip = words(section(pages["slip"], "Measure the agreement"))
    assert "0 / 3" in slip and "np.trace" in slip and slip.count("added up the diagonal") == 1
    assert "iris & co.ipynb was recognised" in pages["slip"].text
    assert "No answer was given" in pages["blank"].text
    assert "not valid JSON" in pages["cut"].text and not pages["cut"].select(".tiles")
    visible, hidden = section(pages["spy"], "Measure the agreement").select(".notice")
    assert "saw [[" in visible.text and "saw" not in hidden.text
    for page in pages.values():
        assert not [text for text in [*guides(course), "check_hidden"] if text in words(page)]


def test_feedback_follows_marks_comments_and_lateness(course):
    set_zone(course, "UTC")
    set_due(course, "iris", "2027-01-31 17:00", per_day=10)
    marks = {"always_scale": 2.5, "hardest_species": 3, "purity-hidden": 1}
    mark(course, "late", f"Say why $x_i$ matters. {TAG}", **marks)
    pages = feedback(course)
    tiles = [words(tile) for tile in pages["late"].select(".tiles dd")]
    assert tiles == ["23.6 / 29", "21 / 23", "5.5 / 6", "−2.9"]
    assert "19 hours late. That costs 2.9 points." in words(pages["late"])
    assert "A marker changed" in section(pages["late"], "Measure the agreement").text
    comment = section(pages["late"], "always scale").select_one(".blue")
    assert comment.msub and TAG in comment.text
    assert "not yet marked" not in pages["late"].text and "Say why" not in pages["slip"].text


def test_a_resubmission_does_not_get_the_earlier_verdicts(course):
    (course.submitted("late", "iris") / "timestamp.txt").write_text("2027-03-01 12:00:00 UTC")
    text = feedback(course)["late"].text
    assert "not yet marked" in text and "diagonal" not in text


def test_nbgrader_writes_the_same_page(course):
    ours = course.feedback("slip", "iris") / "iris.html"
    run(course, "feedback", "iris")
    expected = ours.read_bytes()
    shutil.rmtree(course.root / "feedback")
    config = settings(course)
    api = NbGraderAPI(CourseDirectory(config=config), config=config)
    assert api.generate_feedback("iris", "slip")["success"]
    assert [*course.root.glob("feedback/*/*/*")] == [ours] and ours.read_bytes() == expected
    assert api.generate_feedback("iris")["success"]
    assert len([*course.root.glob("feedback/*/iris/iris.html")]) == 8


def test_what_stock_nbgrader_leaves_in_a_notebook_is_not_passed_on(course):
    path = course.autograded("right", "iris") / "iris.ipynb"
    notebook = Notebook.of(course, "source").set("hardest_species", TAG).set("always_scale", "No.")
    shown = {"text/html": TAG, "application/javascript": "alert(1)", "text/plain": "a hidden input"}
    output = nbformat.v4.new_output("display_data", shown)
    raw = {"cell_type": "raw", "id": "raw", "source": TAG, "metadata": {}}
    path.write_bytes(notebook.set("purity", outputs=[output]).add("purity", raw).bytes())
    (course.results("iris") / "right.json").unlink()
    text = words(feedback(course)["right"])
    assert "23 / 23" in text and "check_hidden" not in text and "a hidden input" not in text
    about = {"assignment_id": "iris", "index": 0, "total": 1, "notebook_path": '"><script>alert(1)'}
    about |= {"first_name": TAG, "last_name": TAG, "student": TAG}
    folders = dict.fromkeys(["extra_template_basedirs", "extra_template_paths"], [template_path])
    exporter = HTMLExporter(config=settings(course), template_name="formgrade", **folders)
    view = exporter.from_filename(str(path), about | {"submission_id": "1"})[0]
    page = BeautifulSoup(view, "html.parser")
    assert not [script for script in page("script") if "alert" in script.text]
    assert TAG in page.select_one("#notebook").text


def test_the_report_counts_students_once_and_groups_equal_outputs(course):
    mark(course, "right", always_scale=3, hardest_species=3)
    assert str(course.root / "reports" / "iris.html") in run(course, "report")
    page = read(course.root / "reports" / "iris.html")
    assert [tile.text for tile in page.select(".tiles dd")] == ["8", "2", "5", "1"]
    assert "7 students. Median 20 of 23, from 0 to 23." in words(page)
    (mistake,) = map(words, page.select(".mistakes li"))
    assert "2 students" in mistake and "diagonal" in mistake and mistake.endswith("late, slip")
    rate = next(words(row) for row in page.select(".passes li") if "agreement" in row.text)
    assert rate.endswith("14% 1 passed 5 wrong 1 not attempted")
    halves, spy = map(words, page.select(".unrecognised li"))
    assert "2 students" in halves and TAG in halves and halves.endswith("half, half-too")
    assert "1 student" in spy
    assert [row.strong.text for row in page.select(".attention li")] == ["cut", "blank"]


def test_every_score_falls_in_a_band():
    assert Distribution("", [0, 0.3, 0.9, 2.99, 3, 4], 3).bands == [1, 1, 0, 1, 0, 0, 0, 0, 0, 3]


def test_mistakes_of_use_are_refused(course, pristine_course):
    for command in "feedback", "report":
        with pytest.raises(Refusal, match="autograder grade"):
            run(pristine_course, command)
    for command in "feedback", "report", "mark", "gradescope":
        with pytest.raises(Refusal, match="no lab 'irs'"):
            run(course, command, "irs")
    for command in ["report"], ["gradescope", "iris"]:
        with pytest.raises(Refusal, match="Name a"):
            run(course, *command, "--out", str(course.root / "gradebook.db"))
