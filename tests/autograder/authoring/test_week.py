"""The week that docs/writing-exercises.md describes, with its lab and its commands."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from typer.testing import CliRunner

from autograder.cli import app
from autograder.course import Course
from autograder.marking.server import Requests
from tests.autograder.authoring.guide import GUIDE, MASTER, solved_and_blank, write_master
from tests.autograder.grading.notebooks import Notebook, zipped

COMMANDS = {line.split()[0]: line for line in re.findall(r"(?m)^autograder (.*?) *#", GUIDE)}
TASKS = "spread", "by_station", "model", "facts", "weather_plot", "cause"
TYPED = 'by_station = {"Market": 93, "Park": 62, "Harbour": 49}'


def autograder(command):
    arguments = shlex.split(COMMANDS.get(command, command))
    outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.output


def install(folder):
    """Unpack the latest bundle, and do with it what `labkit start` does before it serves."""
    shutil.unpack_archive("course.zip", folder.parent / "bundle")
    start = f"from labkit.student.workspace import Path, fill; fill(Path({str(folder)!r}))"
    command = [sys.executable, "-c", start]
    folder.mkdir(exist_ok=True)
    subprocess.run(command, cwd=folder.parent / "bundle" / "course", check=True)
    return Notebook(json.loads((folder / "labs" / "rides.ipynb").read_bytes()))


def answered(notebook, course, **answers):
    solved, _ = solved_and_blank(course)
    for name in TASKS:
        notebook = notebook.set(name, answers.get(name, solved[name]["source"]))
    return notebook


def exported():
    autograder("export")
    with Path("grades.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["lab"] == "rides"]
    return {row["student"]: (row["status"], row["score"]) for row in rows}


def mark_everything(course):
    """Give full marks to all that waits, by the marking page's requests. Return what it showed."""
    shown = defaultdict(str)
    with course.gradebook() as gradebook:
        page = Requests(course, gradebook.db, "rides")
        queue = json.loads(json.dumps(page.queue()))
        for entry in queue["entries"]:
            work = page.work(entry["task"], entry["submissions"][0])
            shown[entry["task"]] += "".join(work["answer"])
            marks = {
                name: {"score": basis["worth"], "extra": 0, "ticked": None}
                for name, basis in entry["bases"].items()
            }
            if "YOUR CODE HERE" not in "".join(work["answer"]):
                own = {"thread": "zoe", "revision": 1, "marker": "zoe", "comment": "Clear."}
                assert set(page.save(**entry | own, marks=marks)["outcomes"]) == {"saved"}
    return shown


@pytest.mark.slow
def test_a_new_lab_is_written_released_corrected_graded_marked_and_exported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    autograder("init")
    monkeypatch.chdir("my-course")
    course = Course.open(Path())
    write_master(course.masters, MASTER.replace('["rides"].mean()', '["rides"].median()'))
    autograder("build")
    autograder("release")
    monday = install(tmp_path / "ada")
    ada, bob = (answered(monday, course) for _ in range(2))
    (tmp_path / "ada" / "labs" / "rides.ipynb").write_bytes(ada.bytes())

    write_master(course.masters)  # the statement asked for the mean all along
    autograder("build")
    autograder("release")
    updated = install(tmp_path / "ada")
    assert "median" in "".join(updated["by_station"]["source"])
    assert "plt.scatter" in "".join(updated["weather_plot"]["source"])
    ada = answered(updated, course)
    cyd = answered(updated, course, by_station=TYPED, weather_plot="# YOUR CODE HERE")

    sent = {"ada/rides.ipynb": ada, "bob/rides.ipynb": bob, "cyd/rides.ipynb": cyd}
    Path("submissions.zip").write_bytes(zipped(sent))
    assert "has been corrected since" in autograder("grade")
    assert exported() == dict.fromkeys(["ada", "bob", "cyd"], ("needs_marking", ""))

    assert "data:image/png;base64" in mark_everything(course)["weather_plot"]
    assert exported() == {"ada": ("graded", "15"), "bob": ("graded", "15"), "cyd": ("graded", "10")}
    autograder("feedback")
    pages = {name: Path("feedback", name, "rides", "rides.html") for name in ("ada", "cyd")}
    ada, cyd = (path.read_text(encoding="utf-8") for path in pages.values())
    assert "data:image/png;base64" in ada and "data:image/png" not in cyd
    assert "is typed in" in cyd and "plt.scatter" not in cyd
