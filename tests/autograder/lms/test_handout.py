import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from nbgrader import apps

from autograder.lab import Lab
from autograder.marking.scores import standings
from autograder.release import handout
from labkit import packing, paths
from labkit.commandline import Refusal
from labkit.paths import files_in

needs_exchange = pytest.mark.skipif(sys.platform == "win32", reason="nbgrader has none there")


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def test_the_bundle_holds_the_course_and_no_answers(course, autograder, tmp_path):
    autograder("release", "--out", tmp_path / "week 1.zip")
    files = unzipped(tmp_path / "week 1.zip")
    assert {name.partition("/")[0] for name in files} == {
        *("labkit", "data", "notebooks"),
        *("README.md", "LICENSE", "pyproject.toml", "environment.yml", "run.py"),
    }
    labs = {name: content for name, content in files.items() if name.startswith("notebooks/labs/")}
    assert labs == {
        f"notebooks/labs/{path.name}": path.read_bytes()
        for path in course.release("iris").iterdir()
    }
    tests = Lab.read(course, "iris").tests
    hidden = [packed[:60] for name, packed in tests.items() if name.endswith("-hidden")]
    everything = b"".join(files.values())
    for secret in [course.secret.read_text(), "BEGIN SOLUTION", *hidden]:
        assert secret.encode() not in everything
    needed = " ".join(tomllib.loads(files["pyproject.toml"].decode())["project"]["dependencies"])
    assert "numpy" in needed and "nbgrader" not in needed and "pytest" not in needed
    assert b"MIT" in files["LICENSE"]


def test_a_check_runs_from_the_bundle_alone(autograder, tmp_path):
    autograder("release", "iris", "--out", tmp_path / "bundle")
    script = """
import sys; sys.modules.update(autograder=None, nbgrader=None, jupytext=None)
import pathlib, labkit
from labkit.checking.release import read_release
from labkit.student.workspace import copy_course
copy_course(pathlib.Path("work"))
print(labkit.__file__, len(labkit.load("iris")))
labkit.check("iris", next(iter(read_release(pathlib.Path("work/labs/iris.ipynb")).records)))
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "bundle"), "PYTHONUTF8": "1"}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert f"{tmp_path / 'bundle' / 'labkit' / '__init__.py'} 150".encode() in run.stdout
    assert b"Not attempted" in run.stderr


def test_an_installed_wheel_makes_the_same_bundle(autograder, tmp_path, monkeypatch):
    autograder("release", "--out", tmp_path / "checkout.zip")
    package = shutil.copytree(paths.PACKAGE, tmp_path / "labkit")
    shutil.copy(paths.RUN_SCRIPT, package)
    monkeypatch.setattr(packing, "PACKAGE", package)
    monkeypatch.setattr(packing, "DATA", shutil.copytree(paths.DATA, package / "data"))
    notebooks = shutil.copytree(paths.NOTEBOOKS, package / "notebooks")
    monkeypatch.setattr(handout, "NOTEBOOKS", notebooks)
    autograder("release", "--out", tmp_path / "wheel.zip")
    assert unzipped(tmp_path / "wheel.zip") == unzipped(tmp_path / "checkout.zip")


@pytest.mark.parametrize("name", ["iris.ipynb", "iris-Copy1.ipynb"])
def test_answers_left_in_the_release_folder_stay_there(course, autograder, tmp_path, name):
    shutil.copy(course.source("iris") / "iris.ipynb", course.release("iris") / name)
    with pytest.raises(Refusal, match="might hold answers"):
        autograder("release", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_only_an_earlier_bundle_is_replaced(course, autograder, tmp_path):
    zipfile.ZipFile(tmp_path / "submissions.zip", "w").close()
    for out in (tmp_path / "submissions.zip", course.root):
        with pytest.raises(Refusal, match="in the way"):
            autograder("release", "--out", out)
    for _ in range(2):
        assert "Wrote" in autograder("release", "--out", tmp_path / "bundle.zip")


@needs_exchange
def test_a_folder_with_other_uses_is_not_opened_to_everyone(course, autograder, tmp_path):
    (tmp_path / "home" / "letters").mkdir(parents=True)
    (tmp_path / "home").chmod(0o700)
    for folder in (tmp_path, course.root / "source", tmp_path / "home"):
        with pytest.raises(Refusal, match="Name a"):
            autograder("release", "--exchange", folder)
    assert (tmp_path / "home").stat().st_mode & 0o777 == 0o700


@needs_exchange
def test_the_exchange_there_and_back_with_a_resubmission(
    course, autograder, nbgrader, hand_in, tmp_path
):
    autograder("release", "iris", "--exchange", tmp_path / "exchange")
    assert course.root.stat().st_mode & 0o007 == 0
    home = tmp_path / "ada"
    home.mkdir()
    shutil.copy(tmp_path / "exchange" / course.settings["id"] / "nbgrader_config.py", home)
    nbgrader(apps.FetchAssignmentApp, home, "iris")
    assert files_in(home / "iris").keys() == files_in(course.release("iris")).keys()
    collected, page = course.submitted("ada", "iris"), course.feedback("ada", "iris") / "iris.html"
    page.parent.mkdir(parents=True)

    def submit_and_collect():
        nbgrader(apps.SubmitApp, home, "iris", "--student", "ada")
        nbgrader(apps.CollectApp, course.root, "iris")
        assert standings(course, "iris")["ada"].note == "not graded yet"

    def grade(feedback):
        hand_in("ada", stock=True, timestamp=(collected / "timestamp.txt").read_text())
        shutil.copytree(collected, course.autograded("ada", "iris"), dirs_exist_ok=True)
        assert standings(course, "iris")["ada"].status == "graded"
        page.write_text(feedback)

    def returned():
        nbgrader(apps.ReleaseFeedbackApp, course.root, "iris")
        nbgrader(apps.FetchFeedbackApp, home, "iris")
        return [path.read_text() for path in sorted(home.glob("iris/feedback/*/*.html"))]

    submit_and_collect()
    grade("first")
    assert returned() == ["first"]
    (home / "iris" / "iris.ipynb").rename(home / "iris" / "iris (1).ipynb")
    submit_and_collect()
    assert (collected / "iris (1).ipynb").exists() and not (collected / "iris.ipynb").exists()
    assert returned() == ["first"]  # the old page is not passed off as being on the new work
    grade("second")
    assert returned() == ["first", "second"]


@needs_exchange
def test_collecting_follows_no_link(course, autograder, nbgrader, tmp_path):
    autograder("release", "--exchange", tmp_path / "exchange")
    inbound = tmp_path / "exchange" / course.settings["id"] / "inbound"
    sent = inbound / "ada+iris+2027-01-10 10:00:00.0 UTC+x"
    sent.mkdir()
    (sent / "notes.txt").touch()
    (sent / "iris.ipynb").symlink_to(course.source("iris") / "iris.ipynb")
    (inbound / "bob+iris+2027-01-10 10:00:00.0 UTC+x").symlink_to(course.source("iris"))
    nbgrader(apps.CollectApp, course.root, "iris")
    assert [path.name for path in course.root.glob("submitted/*/iris/*")] == ["notes.txt"]
