"""Grading again: unchanged work, resubmissions, corrections, and graders that do not finish."""

import shutil
import subprocess
import sys
from datetime import datetime

import psutil
import pytest

from autograder.build.install import build_course
from autograder.course import Course
from autograder.grade.pipeline import grade_class
from autograder.marking.scores import standings
from autograder.results import read_result
from autograder.sandbox import linux
from autograder.sandbox.limits import Limits
from labkit.commandline import Refusal
from tests.autograder.grading.notebooks import autograded, grades, lost, prose, write_class, zipped
from tests.autograder.grading.processes import is_alive, wait_until

pytestmark = pytest.mark.xdist_group("reruns")

STUDENTS = ["ann", "bob", "cyd"]
WRONG = "def purity(table):\n    return 0.5"


def blackboard(path, day, sent):
    files = {}
    for student, content in sent.items():
        stem = f"Iris_{student}_attempt_2026-03-{day:02}-09-00-00"
        files |= {f"{stem}_day{day}.ipynb": content, f"{stem}.txt": f"Name: <b>Jo Lee ({student})"}
    path.write_bytes(zipped(files))
    return path


@pytest.fixture(scope="module")
def first(pristine_course, tmp_path_factory, solved):
    """A course whose three students have been graded, then marked by hand."""
    folder = tmp_path_factory.mktemp("first")
    course = Course.open(shutil.copytree(pristine_course.root, folder / "course"))
    download = blackboard(folder / "first.zip", 2, dict.fromkeys(STUDENTS, solved))
    assert sorted(grade_class(course, "iris", download).graded) == STUDENTS
    with course.gradebook() as gradebook:
        for student in STUDENTS:
            for question in "hardest_species", "always_scale":
                grade = gradebook.find_grade(question, "iris", "iris", student)
                grade.manual_score, grade.needs_manual_grade = 2, False
                gradebook.find_comment(question, "iris", "iris", student).manual_comment = "Good."
        gradebook.db.commit()
    return course, download


@pytest.fixture
def marked(first, tmp_path):
    return Course.open(shutil.copytree(first[0].root, tmp_path / "marked"))


def contents(course):
    return {path: path.is_file() and path.read_bytes() for path in course.root.rglob("*")}


def test_names_are_filled_in_but_a_local_time_is_not_taken_for_utc(marked):
    with marked.gradebook() as gradebook:
        sent = gradebook.find_submission("iris", "ann")
        assert (sent.student.first_name, sent.student.last_name) == ("‹b›Jo", "Lee")
        assert sent.timestamp is None
    assert read_result(marked, "iris", "ann").submitted_at == "2026-03-02T09:00:00"


def test_unchanged_or_older_work_changes_nothing(first, marked, blank, tmp_path):
    before = contents(marked)
    for source in first[1], None:
        assert grade_class(marked, "iris", source).unchanged == STUDENTS
    assert contents(marked) == before
    summary = grade_class(marked, "iris", blackboard(tmp_path / "old.zip", 1, {"ann": blank}))
    assert "older than" in summary.text()
    changed = {path for path, content in contents(marked).items() if before.get(path) != content}
    assert all(path.is_relative_to(marked.versions("ann", "iris")) for path in changed)


def test_resubmissions_and_a_correction(marked, solved, tmp_path):
    second = solved.set("purity", WRONG).set("always_scale", "I have changed my mind.")
    sent = {"ann": second, "bob": solved.bytes()[:999]}
    summary = grade_class(marked, "iris", blackboard(tmp_path / "second.zip", 3, sent))
    assert lost(marked, "ann") == {"purity-visible", "purity-hidden"}
    assert "always_scale: The answer has changed" in standings(marked, "iris")["ann"].note
    assert summary.unreadable == ["bob"] and set(grades(marked, "bob").values()) == {None}
    assert "cut short" in autograded(marked, "bob").cells[0].source
    assert [path.name for path in marked.submitted("ann", "iris").glob("*.ipynb")] == ["day3.ipynb"]
    kept = marked.versions("ann", "iris").glob("*/*.ipynb")
    assert {path.read_bytes() for path in kept} == {solved.bytes(), second.bytes()}

    master = marked.masters / "iris.py"
    master.write_bytes(master.read_bytes().replace(b"points=(1, 1)", b"points=(5, 1)", 1))
    build_course(marked, [], discard_marks=False)
    summary = grade_class(marked, "iris", blackboard(tmp_path / "third.zip", 4, {"bob": solved}))
    assert sorted(summary.graded) == STUDENTS
    for student in STUDENTS:
        assert grades(marked, student)["measurements-visible"] == 5
        assert grades(marked, student, "manual_score")["always_scale"] == 2
        waiting = {
            name for name, due in grades(marked, student, "needs_manual_grade").items() if due
        }
        assert waiting == ({"always_scale"} if student == "ann" else set())
        assert read_result(marked, "iris", student).name == "<b>Jo Lee"
    with marked.gradebook() as gradebook:
        assert gradebook.find_comment("always_scale", "iris", "iris", "bob").comment == "Good."


def test_a_full_disk_leaves_the_course_as_it_was(marked, tmp_path):
    before = contents(marked)
    (marked.autograded("ann", "iris") / ".iris.ipynb.partial").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        grade_class(marked, "iris", write_class(tmp_path / "class", {"ann": b"cut short"}))
    assert contents(marked) == before


def test_without_confinement_nothing_is_run(course, tmp_path, monkeypatch):
    monkeypatch.setattr(linux, "landlock_version", lambda: 0)
    folder = write_class(tmp_path / "class", {"ann": b""})
    with pytest.raises(Refusal, match="--unconfined"):
        grade_class(course, "iris", folder)
    assert grade_class(course, "iris", folder, Limits(confined=False)).unreadable == ["ann"]


def test_a_killed_grader_leaves_no_child_and_the_same_command_finishes(course, solved, tmp_path):
    slow = solved.add(None, "import time\nopen('asleep', 'w').close()\ntime.sleep(4)")
    stamp = {"timestamp.txt": b"2026-03-01 12:00:00 Europe/Paris"}
    students = {"ann": {"iris.ipynb": solved, **stamp}, "bob": slow, "cyd": slow, "dee": b""}
    folder = write_class(tmp_path / "class", students)
    program = [sys.executable, "-c", "from autograder.cli import main; main()"]
    command = [*program, "grade", "iris", folder, "--course", course.root]
    runs = tmp_path / "runs"
    runs.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(runs))
        grader = psutil.Popen(command)
    try:
        wait_until(lambda: read_result(course, "iris", "ann") and any(runs.glob("*/asleep")))
        with pytest.raises(Refusal, match="Another autograder command"):
            grade_class(course, "iris", folder)
        children = grader.children(recursive=True)
    finally:
        grader.kill()
        grader.wait()
    assert len(children) >= 3
    wait_until(lambda: not any(map(is_alive, children)))
    assert list(runs.iterdir()) == []

    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "1 unreadable" in finished.stdout and " 0 unchanged" not in finished.stdout
    assert [lost(course, student) for student in STUDENTS] == [set()] * 3
    with course.gradebook() as gradebook:
        assert gradebook.find_submission("iris", "ann").timestamp == datetime(2026, 3, 1, 11)


@pytest.mark.slow
def test_a_stored_mark_that_knows_only_the_answers_cell_stands_until_the_work_changes(
    pristine_course, solved, tmp_path
):
    course = Course.open(shutil.copytree(pristine_course.root, tmp_path / "course"))

    def hand_in(day, text):
        notebook = solved.set("always_scale", "See the top.").add(None, prose(text))
        sent = blackboard(tmp_path / f"{day}.zip", day, {"ann": notebook})
        grade_class(course, "iris", sent, force=True)
        return standings(course, "iris")["ann"].points["always_scale"]

    hand_in(2, "Yes, one should always scale the columns.")
    result = read_result(course, "iris", "ann")
    result.answers["always_scale"], result.files_digest = result.answers["always_scale"][:16], ""
    result.path(course).write_text(result.text(), encoding="utf-8")
    with course.gradebook() as gradebook:
        gradebook.find_grade("always_scale", "iris", "iris", "ann").manual_score = 0
        gradebook.db.commit()
    assert hand_in(2, "Yes, one should always scale the columns.") == 0
    assert hand_in(3, "No, scaling made the clusters worse here.") is None
