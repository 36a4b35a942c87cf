import subprocess
import sys

import nbformat
import pytest
from typer.testing import CliRunner

from labkit.commandline import Refusal
from labkit.student.cli import app
from labkit.student.workspace import copy_course


def labkit(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_starting_again_keeps_saved_work_and_restores_what_is_missing(tmp_path):
    folder = tmp_path / "mes études"
    labkit("start", folder, "--no-launch")
    (folder / "labs/iris.ipynb").write_text("my work")
    (folder / "labs/iris.checks.json").write_text("the checks that go with it")
    (folder / "start-here.ipynb").unlink()
    assert "1 notebooks copied" in labkit("start", folder, "--no-launch")
    assert (folder / "labs/iris.ipynb").read_text() == "my work"
    assert (folder / "labs/iris.checks.json").read_text() == "the checks that go with it"
    assert (folder / "start-here.ipynb").exists()


def test_progress_counts_the_latest_check_of_each_exercise(tmp_path):
    copy_course(tmp_path)

    def shown(text, count):
        output = nbformat.v4.new_output("stream", text=text)
        return nbformat.v4.new_code_cell(outputs=[output], execution_count=count)

    cells = [
        shown("✓ Passed: Choose the columns\n", 1),
        shown("✗ Wrong: Measure the agreement\n", 3),
        shown("✓ Passed: Measure the agreement\n", 2),
    ]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"labkit": {"lab": "iris"}}),
        tmp_path / "labs/iris.ipynb",
    )
    (tmp_path / "labs/kmeans.ipynb").write_text("{")
    lines = {line.split()[0]: line.split() for line in labkit("progress", tmp_path).splitlines()}
    assert lines["iris"] == ["iris", "1", "of", "8", "purity", "cluster_flowers"]
    assert lines["kmeans"][1] == "?" and lines["college"][1] == "0"


def test_progress_outside_a_working_folder_says_so(tmp_path):
    with pytest.raises(Refusal, match="no labs"):
        labkit("progress", tmp_path)


def test_importing_labkit_loads_nothing_heavy():
    code = "import labkit, sys; labkit.KMeans; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "sklearn" in loaded.split()
    assert not {"seaborn", "ipywidgets", "matplotlib", "autograder"} & set(loaded.split())
