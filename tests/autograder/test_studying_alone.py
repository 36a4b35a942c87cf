"""Solutions and every part of a quiz are there for someone who studies alone, and for no class."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

import labkit
from autograder.build.master import SHIPPED, masters_in
from autograder.build.practice import PRACTICE
from autograder.release.bundle import write_bundle
from autograder.release.exchange import release_to_exchange
from autograder.release.handout import student_files
from labkit.checking import finding
from labkit.checking.feedback import CheckFailed
from labkit.checking.release import CHECKS_CELL, read_notebook, release_in, source_of
from labkit.paths import DATA, NOTEBOOKS, PACKAGE, SOLUTIONS, files_in

LABS = [path.stem for path in masters_in(SHIPPED)]
CHAPTERS = [path.stem.replace("chapter", "chapter ") for path in masters_in(PRACTICE)]
FINDINGS = {"astray": 16, "loudest": "C", "scaling": "B", "millimetres": "A"}


@pytest.fixture(autouse=True)
def new_kernel(monkeypatch):
    monkeypatch.setattr(finding, "_loaded", {})


def stored(name):
    return json.loads((SOLUTIONS / finding.solutions_name(name)).read_bytes())


@pytest.mark.parametrize("name", LABS + CHAPTERS)
def test_every_task_has_a_solution_that_says_why(name, capsys):
    for task, entry in stored(name).items():
        labkit.solution(name, task)
        shown = capsys.readouterr().out
        assert shown.startswith(f"**{entry['label']}: ") and "SOLUTION" not in shown
        assert len(shown.partition("**Why.** ")[2].split()) > 12, task


def test_one_task_is_shown_and_no_other(capsys):
    labkit.solution("iris", "exercise  4")
    shown = capsys.readouterr().out
    assert "table.max(axis=1)" in shown and shown.count("def ") == 1
    labkit.solution("iris", "Question 1")
    shown = capsys.readouterr().out
    assert "- 1 point: " in shown and "**A model answer.** Virginica" in shown
    with pytest.raises(CheckFailed, match=r"no 'purty' in iris.*purity \(Exercise 4\)"):
        labkit.solution("iris", "purty")


@pytest.mark.parametrize("lab", LABS)
def test_every_part_of_every_quiz_is_checked(lab):
    release = finding.installed_release(lab)
    quizzes = [record for record in release.records.values() if record.marked_later]
    assert quizzes
    for quiz in quizzes:
        names = {}
        exec(stored(lab)[quiz.name]["text"].split("```")[1].removeprefix("python"), names)
        right = names[quiz.name]
        labkit.check(lab, quiz.name, right)
        for key in right:
            with pytest.raises(CheckFailed, match=f"Part '{key}'"):
                labkit.check(lab, quiz.name, right | {key: -99})


def test_a_classs_lab_gets_none_of_it_even_where_the_solutions_are_installed(course, capsys):
    notebook = read_notebook(course.release("iris") / "iris.ipynb")
    exec(next(source_of(cell) for cell in notebook["cells"] if cell["id"] == CHECKS_CELL), {})
    with pytest.raises(CheckFailed, match="no solutions"):
        labkit.solution("iris", "purity")
    labkit.hint("iris", "purity", 9)
    labkit.check("iris", "findings", FINDINGS | {"scaling": "A"})
    shown = capsys.readouterr().out
    assert "Not checked until the lab is graded" in shown and "labkit.solution" not in shown


def readable(name, content):
    """A file's text as a determined student could get at it, with packed checks unpacked."""
    if not name.endswith(".ipynb"):
        return content.decode(errors="replace")
    notebook = json.loads(content)
    return "\n".join([*map(source_of, notebook["cells"]), repr(release_in(notebook))])


def secrets():
    """The end of every word on why, model answer and rubric, and the hidden parts' explanations."""
    for entry in (entry for name in LABS + CHAPTERS for entry in stored(name).values()):
        _, *paragraphs = entry["text"].split("\n\n")
        yield from (text for text in paragraphs if text.startswith(("**Why", "**A model", "- 1 p")))
        yield from entry.get("hidden_parts", {}).get("explanations", {}).values()


def letters(text):
    return "".join(filter(str.isalpha, text.replace("\\n", "")))


def assert_safe(files):
    everything = letters("".join(readable(name, content) for name, content in files.items()))
    assert letters("Species is still in the table") in everything  # the packed checks were read
    assert not [name for name in files if "solutions/" in name]
    assert [text for text in secrets() if letters(text)[-80:] in everything] == []


def read_all(*folders):
    paths = (path for folder in folders for path in files_in(folder).values())
    return {path.as_posix(): path.read_bytes() for path in paths}


def test_the_folders_that_are_safe_to_hand_out_hold_none_of_it():
    assert_safe(read_all(PACKAGE, NOTEBOOKS, DATA))
    with pytest.raises(AssertionError):
        assert_safe(read_all(NOTEBOOKS) | {"leak": (SOLUTIONS / "iris.json").read_bytes()})


@pytest.mark.slow
def test_none_of_it_is_in_a_bundle_a_site_or_an_exchange(course, tmp_path):
    write_bundle(course, ["iris"], tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as archive:
        assert_safe({name: archive.read(name) for name in archive.namelist()})
        archive.extractall(tmp_path)
    assert_safe(student_files(course, ["iris"]))  # all that a class's site adds to the library
    if sys.platform != "win32":
        release_to_exchange(course, ["iris"], tmp_path / "exchange")
        assert_safe(read_all(tmp_path / "exchange"))
    script = """
import labkit
for lab, task in ("iris", "purity"), ("chapter 3", "one_round"):
    try:
        labkit.solution(lab, task)
    except AssertionError as refusal:
        print(refusal)
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "bundle")}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert run.stdout.count(b"There are no solutions") == 2
