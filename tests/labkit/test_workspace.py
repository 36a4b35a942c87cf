"""The working folder, a lab that has left it, and progress."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from typer.testing import CliRunner

from labkit.checking import finding
from labkit.checking.release import CHECKS_CELL
from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS, files_in
from labkit.student.cli import app
from labkit.student.workspace import copy_course

RIGHT = "def purity(table):\n    return table.max(axis=1).sum() / table.sum().sum()"
CHECK = 'labkit.check("iris", "purity")'


def labkit(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def progress(*folder):
    return {line.split()[0]: line.split()[1:] for line in labkit("progress", *folder).splitlines()}


@pytest.fixture
def folder(tmp_path):
    copy_course(tmp_path / "labkit-course")
    return tmp_path / "labkit-course"


def test_starting_again_keeps_saved_work_and_restores_what_is_missing(tmp_path):
    folder = tmp_path / "mes études"
    labkit("start", folder, "--no-launch")
    (folder / "labs/iris.ipynb").write_text("my work")
    (folder / "start-here.ipynb").unlink()
    said = labkit("start", folder, "--no-launch")
    assert "1 notebooks copied" in said and "labs/iris.ipynb cannot be read" in said
    assert (folder / "labs/iris.ipynb").read_text() == "my work"
    assert (folder / "start-here.ipynb").exists()


@pytest.mark.parametrize("inside", ["", "labs"])
@pytest.mark.parametrize("named", [[], ["."], ["labkit-course"]])
def test_commands_run_inside_the_working_folder_mean_that_one(folder, inside, named, monkeypatch):
    before = files_in(folder)
    monkeypatch.chdir(folder / inside)
    assert f"{folder}: 0 notebooks copied" in labkit("start", *named, "--no-launch")
    assert files_in(folder) == before and len(progress(*named)) == 8


def shown(text, count):
    output = nbformat.v4.new_output("stream", text=text)
    return nbformat.v4.new_code_cell(outputs=[output], execution_count=count)


def test_progress_reads_the_saved_checks_of_every_copy_that_was_worked_in(folder):
    notebook = nbformat.read(folder / "labs/iris.ipynb", 4)
    shutil.copy(folder / "labs/iris.ipynb", folder / "spare.ipynb")
    notebook.cells += [
        shown("✓ Passed: Choose the columns\n", 1),
        shown("✗ Wrong: Measure the agreement\n", 3),
        shown("✓ Passed: Measure the agreement\n", 2),
    ]
    nbformat.write(notebook, folder / "mine.ipynb")
    (folder / "labs/kmeans.ipynb").write_text("{")
    lines = progress(folder)
    assert lines["mine.ipynb"] == ["1", "of", "8", "purity", "cluster_flowers"]
    assert lines["kmeans"][0] == "?" and lines["iris"][0] == "0" and "spare.ipynb" not in lines


@pytest.mark.slow
def test_progress_follows_the_latest_check_across_restarts_and_wiped_outputs(folder):
    path = folder / "labs/iris.ipynb"
    notebook = nbformat.read(path, 4)
    cells = {cell.id: cell for cell in notebook.cells}
    added = nbformat.v4.new_code_cell(f"import labkit\n{CHECK}")
    notebook.cells.append(added)

    def session(*run):
        part = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import labkit")])
        part.cells += run
        resources = {"metadata": {"path": str(path.parent)}}
        NotebookClient(part, allow_errors=True, resources=resources).execute()
        nbformat.write(notebook, path)

    cells["purity"].source = "def purity(table):\n    return 1"
    session(
        *(nbformat.v4.new_code_cell("1") for _ in range(5)),
        cells["purity"],
        cells["purity-visible"],
    )
    assert progress(folder)["iris"][:4] == ["0", "of", "8", "purity"]
    cells["purity"].source = RIGHT
    session(cells["purity"], added)
    assert added.execution_count < cells["purity-visible"].execution_count
    assert progress(folder)["iris"][0] == "1"
    added.outputs = cells["purity-visible"].outputs = []  # as when Run All stops at an error above
    nbformat.write(notebook, path)
    assert progress(folder)["iris"][0] == "1"
    shutil.copy(NOTEBOOKS / "labs/iris.ipynb", path)
    assert progress(folder)["iris"][0] == "0"


def test_progress_outside_a_working_folder_says_so(tmp_path):
    with pytest.raises(Refusal, match="no labs"):
        labkit("progress", tmp_path)


@pytest.mark.parametrize("first_cell_run", [True, False])
def test_a_lab_is_checked_alone_under_any_name(tmp_path, monkeypatch, capsys, first_cell_run):
    moved = shutil.copy(NOTEBOOKS / "labs/iris.ipynb", tmp_path / "Copy of iris (1).ipynb")
    monkeypatch.setattr(finding, "_loaded", {})
    monkeypatch.setattr(finding, "NOTEBOOKS", tmp_path / "none installed")
    loading = next(cell for cell in nbformat.read(moved, 4).cells if cell.id == CHECKS_CELL)
    assert len(loading.source.splitlines()) < 6 and loading.metadata.jupyter.source_hidden
    if first_cell_run:
        exec(loading.source, {})
    else:
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("JPY_SESSION_NAME", str(moved))
    exec(f"import labkit\n{RIGHT}\n{CHECK}", {})
    assert "✓ Passed" in capsys.readouterr().out


def test_importing_labkit_loads_nothing_heavy():
    code = "import labkit, sys; labkit.KMeans; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "sklearn" in loaded.split()
    assert not {"seaborn", "ipywidgets", "matplotlib", "autograder"} & set(loaded.split())


def test_what_a_notebook_calls_needs_nothing_that_a_browser_lacks():
    lacking = "typer=None, rich=None, nbformat=None, autograder=None"
    code = (
        f"import sys; sys.modules.update({lacking}); from labkit import progress, update, solution"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
