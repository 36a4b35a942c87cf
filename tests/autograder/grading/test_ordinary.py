"""An ordinary nbgrader assignment beside the labs: two notebooks, whose grade ids repeat."""

import copy
import csv
import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat import v4
from typer.testing import CliRunner

from autograder.cli import app
from autograder.course import Course
from autograder.deadlines.changes import set_due
from autograder.grade.pipeline import grade_class
from autograder.lab import Lab
from autograder.lms.export import export_grades
from autograder.lms.uploads import write_upload
from autograder.marking.changes import Change, receive
from autograder.marking.queue import Queue
from autograder.marking.scores import standings
from autograder.reports.feedback import write_feedback
from autograder.reports.report import write_report
from autograder.results import read_result
from autograder.sandbox.limits import Limits
from labkit.commandline import Refusal

pytestmark = pytest.mark.slow

STOCK = "--Autograde.exporter_class=nbconvert.exporters.NotebookExporter"
SECRETS = "987654", "SCHEME", "MODEL"
DOUBLE = "def double(x):\n    return 2 * x"
RIGHT = {
    "sums": {"answer": DOUBLE, "why": "Since two is two.", "total": "total = sum(rides)"},
    "words": {"answer": "def shout(text):\n    return text.upper()"},
}


def cell(kind, source, name=None, points=None, **flags):
    made = v4.new_code_cell(source) if kind == "code" else v4.new_markdown_cell(source)
    if name:
        about = dict.fromkeys(["grade", "solution", "locked", "task"], False) | flags
        about |= {"grade_id": name, "schema_version": 3}
        made.metadata.nbgrader = about if points is None else about | {"points": points}
    return made


def answer(name, opening, solution):
    source = f"{opening}### BEGIN SOLUTION\n{solution}\n### END SOLUTION"
    return cell("code", source, name, solution=True)


def check(name, points, source):
    return cell("code", source, name, points, grade=True, locked=True)


def source_notebooks():
    hidden = "### BEGIN HIDDEN TESTS\nassert double(987654) == 1975308\n### END HIDDEN TESTS"
    scheme = "=== BEGIN MARK SCHEME ===\nSCHEME\n=== END MARK SCHEME ==="
    sums = [
        cell("code", "rides = list(map(int, open('data/rides.txt')))", "setup", locked=True),
        cell("text", "## Doubling\nDouble a number."),
        answer("answer", "def double(x):\n    ", "    return 2 * x"),
        check("test", 2, f"assert double(2) == 4\n{hidden}"),
        check("share", 2, "sum(double(n) == 2 * n for n in (0, 1))"),
        cell("text", "## Reasons\nWhy does it work?"),
        cell("text", "MODEL", "why", 3, grade=True, solution=True),
        cell("text", "## Rides\nAdd them up."),
        answer("total", "", "total = sum(rides)"),
        check("sum", 1, "### AUTOTEST total"),
        cell("text", f"## More\nSay more.\n{scheme}", "more", 4, task=True, locked=True),
    ]
    mode = "import os\nassert os.environ['NBGRADER_EXECUTION'] == 'autograde'"
    words = [
        cell("text", "# Shouting\nShout a word."),
        answer("answer", "def shout(text):\n    ", "    return text.upper()"),
        check("test", 5, f"{mode}\nassert shout('a') == 'A'"),
    ]
    return {"sums": sums, "words": words}


AUTOTESTS = """
python3:
    setup: "pass"
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
    templates:
        default:
            - test: "{{snippet}}"
              fail: "It is wrong."
"""


def nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    done = subprocess.run(command, cwd=course.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def generated(pristine_course, tmp_path_factory):
    course = Course.open(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("hw") / "c"))
    (course.source("hw") / "data").mkdir(parents=True)
    (course.source("hw") / "data" / "rides.txt").write_text("3\n4\n")
    (course.root / "autotests.yml").write_text(AUTOTESTS)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for name, cells in source_notebooks().items():
        notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, course.source("hw") / f"{name}.ipynb")
    nbgrader(course, "generate_assignment", "hw")
    return course


@pytest.fixture
def course(generated, tmp_path):
    return Course.open(shutil.copytree(generated.root, tmp_path / "my coursé"))


def find(notebook, name):
    return next(c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("grade_id") == name)


def work(course, answers=RIGHT, **changes):
    """The released notebooks by file name, with these answers, and these changes to `sums`."""
    files = {}
    for book in RIGHT:
        files[f"{book}.ipynb"] = notebook = nbformat.read(course.release("hw") / f"{book}.ipynb", 4)
        for name, text in (answers.get(book, {}) | (changes if book == "sums" else {})).items():
            find(notebook, name).source = text
    return files


def hand_in(course, students):
    for student, files in students.items():
        shutil.rmtree(course.submitted(student, "hw"), ignore_errors=True)
        for name, content in files.items():
            path = course.submitted(student, "hw") / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def graded(course, students, seconds=None):
    hand_in(course, students)
    grade_class(course, "hw", limits=seconds and Limits(seconds))
    return {student: row.points for student, row in standings(course, "hw").items()}


def points(**changes):
    """Those of right answers, before any marking."""
    full = {"test": 2, "share": 2, "why": None, "sum": 1, "more": None}
    words = changes.pop("words", 5)
    return {f"sums/{name}": n for name, n in (full | changes).items()} | {"words/test": words}


def gradebook_rows(course):
    with course.gradebook() as gradebook:
        return {
            (sent.student_id, book.name): (
                {grade.name: (grade.auto_score, grade.needs_manual_grade) for grade in book.grades},
                {comment.name: comment.auto_comment for comment in book.comments},
            )
            for sent in gradebook.assignment_submissions("hw")
            for book in sent.notebooks
        }


def mark(course, student, task, score, comment=""):
    """As the marking page does."""
    rows = standings(course, "hw").values()
    with course.gradebook() as gradebook:
        queue = Queue(course, gradebook.db, "hw")
        own = [a for a in queue.answers(rows) if (a.student, a.task.name) == (student, task)]
        (entry,) = queue.entries(own)
        marks = {task: {"score": score, "extra": 0, "ticked": None}}
        sent = {"thread": "t", "revision": 1, "marker": "m", "marks": marks, "comment": comment}
        assert set(receive(queue, Change.parse(entry | sent)).values()) == {"saved"}
        gradebook.db.commit()
        return str(queue.work(entry["submissions"][0], task)["answer"])


def test_marks_equal_stock_nbgraders_and_either_graders_work_is_returned(course, tmp_path):
    mixed = work(course, answer="def double(x):\n    return x * x", test="pass", setup="rides = []")
    mixed["data/rides.txt"] = "100\n"
    warns = "import warnings\ndef shout(text):\n    warnings.warn('hm')\n    return text.upper()"
    find(mixed["words.ipynb"], "answer").source = warns
    mixed["sums.ipynb"].cells.append(cell("text", "Here is more."))
    hand_in(course, {"mixed": mixed, "half": {"sums.ipynb": work(course, {})["sums.ipynb"]}})
    stock = Course.open(shutil.copytree(course.root, tmp_path / "stock"))
    nbgrader(stock, "autograde", "hw", STOCK)
    nbgrader(course, "autograde", "hw")
    assert gradebook_rows(course) == gradebook_rows(stock)
    assert standings(course, "hw")["mixed"].points == points(test=0, share=1, words=0)
    assert grade_class(course, "hw").unchanged == ["half", "mixed"]
    for each in course, stock:
        assert "Since two is two" in mark(each, "mixed", "sums/why", 2, "Say why.")
        assert "Here is more" in mark(each, "mixed", "sums/more", 4, "Plenty.")
        export_grades(each, tmp_path / "grades.csv")
        rows = csv.DictReader(io.StringIO((tmp_path / "grades.csv").read_text("utf-8-sig")))
        shown = [(row["status"], row["auto_score"], row["score"], row["max_score"]) for row in rows]
        assert shown == [("needs_marking", "0", "", "17"), ("graded", "2", "8", "17")]
        write_feedback(each, "hw")
        page = (each.feedback("mixed", "hw") / "hw.html").read_text("utf-8")
        assert all(text in page for text in ["Say why.", "Plenty.", "Here is more", "Doubling"])
        assert not any(text in page for text in [*SECRETS, "A marker changed"])
        assert "Shouting" in write_report(each, ["hw"]).read_text("utf-8")
    nbformat.validate(nbformat.read(course.autograded("mixed", "hw") / "sums.ipynb", 4))


def test_damage_stops_no_batch_and_earns_nothing(course):
    names = "copied", "stripped", "deleted", "renamed", "old"
    students = {name: work(course) for name in names} | {"skips": work(course, {})}
    sums = {name: files["sums.ipynb"] for name, files in students.items()}
    for name in "answer", "test", "why":
        twin = copy.deepcopy(find(sums["copied"], name))
        sums["copied"].cells.insert(sums["copied"].cells.index(twin), twin)
    for name in "setup", "test", "sum":
        sums["deleted"].cells.remove(find(sums["deleted"], name))
    for notebook in students["stripped"].values():
        for each in notebook.cells:
            each.metadata, each.id = {}, "x"
    for each in students["skips"]["words.ipynb"].cells + sums["skips"].cells:
        each.metadata.tags = ["skip-execution"]
    find(sums["old"], "test").metadata.nbgrader.update(schema_version=1, points=99, grade=False)
    swapped = [json.dumps(notebook) for notebook in students["renamed"].values()]
    students["renamed"] = {"words.ipynb": swapped[0], "work/mine (1).json": "\ufeff" + swapped[1]}
    students["crashes"] = work(course, total="import os\nos._exit(0)")
    students["cut"] = {"sums.ipynb": swapped[0][:200]}
    students["other"] = {"sums.ipynb": (course.release("iris") / "iris.ipynb").read_text("utf-8")}
    header = v4.new_notebook(cells=[students["old"]["words.ipynb"].cells[0]])
    students["header"] = {"words.ipynb": header}
    assert graded(course, students) == {
        **dict.fromkeys(names, points()),
        "skips": points(test=0, share=0, why=0, sum=0, words=0),
        "crashes": points(sum=0),
        **dict.fromkeys(["cut", "other", "header"], {}),
    }
    assert standings(course, "hw")["other"].status == "unreadable"


def test_what_the_grader_could_not_reproduce_is_held(course):
    wrong = "def double(x):\n    return 0"
    students = {
        "package": work(course, answer=f"import absent\n{DOUBLE}", total="total = 0"),
        "shell": work(course, total="!python add.py\ntotal = 0"),
        "installs": work(course, total="!pip install numpy\ntotal = 0"),
        "slow": work(course, answer="def double(x):\n    while x > 9: pass\n    return 2 * x"),
        "beside": work(course, RIGHT | {"sums": {"answer": DOUBLE, "total": "total = 7"}}),
        "damaged": work(course) | {"words.ipynb": '{"cells": ['},
        "twice": work(course, answer=wrong) | {"final.ipynb": work(course)["sums.ipynb"]},
    }
    for name in "typed", "last", "signed":
        students[name] = copy.deepcopy(students["beside"])
    students["beside"]["sums.ipynb"].cells.insert(7, cell("text", "Because."))
    students["typed"]["sums.ipynb"].cells[5].source += "\n\nBecause."
    students["last"]["sums.ipynb"].cells.insert(-1, cell("text", "As for why: because."))
    students["signed"]["sums.ipynb"].cells.insert(0, cell("text", "By Ann"))
    assert graded(course, students, seconds=1) == {
        "package": points(test=None, share=None, sum=0),
        "shell": points(sum=None),
        "installs": points(sum=0),
        "slow": points(test=None),
        **dict.fromkeys(["beside", "typed", "last"], points()),
        "signed": points(why=0),
        "damaged": points(words=None),
        "twice": points(test=None, share=None),
    }
    assert "No module named 'absent'" in read_result(course, "hw", "package").held["sums/test"]
    assert "--timeout 30" in read_result(course, "hw", "slow").held["sums/test"]


def test_what_only_the_clock_has_stopped_is_held(course, monkeypatch):
    monkeypatch.setattr("autograder.sandbox.limits.BACKSTOP_TIME_LIMITS", 0)
    monkeypatch.setattr("autograder.sandbox.limits.BACKSTOP_SECONDS", 2)
    endless = work(course, answer="def double(x):\n    while x > 9: pass\n    return 2 * x")
    assert graded(course, {"ann": endless}, seconds=1000)["ann"]["sums/test"] is None
    assert "too busy" in read_result(course, "hw", "ann").held["sums/test"]


def test_nbgraders_settings_count(course):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(
            "c.Execute.timeout = 1\n"
            "c.Autograde.exclude_overwriting = {'hw': ['data/rides.txt']}\n"
            "c.IgnorePattern.enabled, c.IgnorePattern.pattern = True, 'harmless'\n"
        )
    noisy = "import sys\ndef double(x):\n    print('harmless', file=sys.stderr)\n    return 2 * x"
    students = {
        "own": work(course, answer=noisy) | {"data/rides.txt": "1\n"},
        "endless": work(course, answer="def double(x):\n    while x > 9: pass\n    return 2 * x"),
    }
    assert graded(course, students) == {"own": points(sum=0), "endless": points(test=0)}


def test_a_flood_of_output_hides_no_error_and_no_partial_credit(course):
    floods = "def double(x):\n    print('x' * 50_000)\n    return 0"
    assert graded(course, {"a": work(course, answer=floods)}) == {"a": points(test=0, share=1)}


def test_no_hidden_test_reaches_feedback_from_a_download(course, tmp_path):
    tells = "seen = []\ndef double(x):\n    seen.append(x)\n    assert x < 9, x\n    return 2 * x"
    files = work(course, answer=tells, total="print(seen)\ntotal = 7")
    with zipfile.ZipFile(tmp_path / "canvas.zip", "w") as download:
        for number, (name, notebook) in enumerate(files.items()):
            download.writestr(f"leeann_1042_900{number}_{name}", json.dumps(notebook))
    grade_class(course, "hw", tmp_path / "canvas.zip")
    mark(course, "1042", "sums/why", 3)
    mark(course, "1042", "sums/more", 0)
    assert standings(course, "hw")["1042"].score == 11
    write_feedback(course, "hw")
    write_upload(course, "hw", "canvas", tmp_path / "back.zip")
    with zipfile.ZipFile(tmp_path / "back.zip") as upload:
        (returned,) = (upload.read(name).decode() for name in upload.namelist())
    assert "987654" in (course.autograded("1042", "hw") / "sums.ipynb").read_text("utf-8")
    for text in returned, (course.feedback("1042", "hw") / "hw.html").read_text("utf-8"):
        assert "AssertionError" in text
        assert not any(secret in text for secret in SECRETS)


def test_a_late_resubmission_keeps_marks_and_loses_no_notebook_unasked(course):
    def at(hour):
        return {"timestamp.txt": f"2027-01-02 {hour}:00:00.000000 UTC"}

    graded(course, {"a": work(course) | at(10)})
    mark(course, "a", "sums/why", 3)
    mark(course, "a", "sums/more", 4)
    again = {"sums.ipynb": work(course)["sums.ipynb"]} | at(11)
    assert graded(course, {"a": again}) == {"a": points(why=3, more=4, words=None)}
    assert graded(course, {"a": work(course) | at(12)}) == {"a": points(why=3, more=4)}
    set_due(course, "hw", "2027-01-02T00:00+00:00", per_day=10)
    assert standings(course, "hw")["a"].score == 15.3
    with course.gradebook() as gradebook:
        assert gradebook.find_submission("hw", "a").late_submission_penalty == pytest.approx(1.7)


def test_without_the_release_nothing_hidden_is_shown(course):
    before = Lab.read(course, "hw")
    for folder in course.release("hw"), course.source("hw"):
        for path in folder.glob("*.ipynb"):
            path.unlink()
        lab = Lab.read(course, "hw")
        assert (lab.points, lab.digest) == (before.points, before.digest)
        shown = str([lab.notebook, [task.statement for task in lab.tasks]])
        assert not any(secret in shown for secret in SECRETS)


def test_another_language_is_refused(course):
    with course.gradebook() as gradebook:
        kernel = json.dumps({"name": "ir", "language": "R"})
        gradebook.update_or_create_notebook("words", "hw", kernelspec=kernel)
    with pytest.raises(Refusal, match="words.ipynb of hw is for R, and this grader runs only Py"):
        grade_class(course, "hw")


def test_release_takes_only_labs(course, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, [*arguments, "--course", str(course.root)])

    assert run("release", "--out", str(tmp_path / "all.zip")).exit_code == 0
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        assert not {"hw", "sums"} & {Path(name).stem for name in bundle.namelist()}
    for command in "release", "gradescope":
        refused = run(command, "hw", "--out", str(tmp_path / "hw.zip"))
        assert "ordinary nbgrader assignment" in f"{refused.output}{refused.exception}"
    assert not (tmp_path / "hw.zip").exists()


def test_export_names_what_it_leaves_out(course, tmp_path):
    shutil.copytree(course.source("hw"), course.source("hw2"))
    (course.submitted("a", "iris")).mkdir(parents=True)
    notes = [note for note in export_grades(course, tmp_path / "grades.csv") if "NOT" in note]
    assert [note.partition(":")[0] for note in notes] == ["hw", "hw2"]
    with pytest.raises(Refusal, match="nbgrader generate_assignment hw2"):
        grade_class(course, "hw2")
