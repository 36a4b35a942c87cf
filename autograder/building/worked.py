"""Worked notebooks: each lab with its solutions and model answers, run from a clean kernel."""

import tempfile
from pathlib import Path

from nbclient import NotebookClient

from autograder.building.lab import build_lab
from autograder.building.master import SHIPPED, masters_in
from autograder.building.notebooks import worked_notebook
from autograder.course import MARKER, Course
from labkit.commandline import Refusal
from labkit.staging import write_whole


def write_worked(course: Path, labs: list[str], out: Path) -> list[Path]:
    """Write `<lab>-worked.ipynb`: the name keeps it from ever replacing a student's notebook."""
    shipped = course == Path() and not (course / MARKER).exists()
    masters = masters_in(SHIPPED if shipped else Course.open(course).masters, labs)
    if any(out.glob("*.checks.json")) and not any(out.glob("*-worked.ipynb")):
        raise Refusal(f"{out} holds labs for students. Name another folder with --out.")
    written = []
    for path in masters:
        lab = build_lab(path, secret="")
        notebook = worked_notebook(lab.source)
        with tempfile.TemporaryDirectory() as scratch:
            write_whole(lab.files(Path(scratch), notebook))
            resources = {"metadata": {"path": scratch}}
            NotebookClient(notebook, resources=resources, record_timing=False).execute()
        files = lab.files(out, notebook)
        written.append(out / f"{path.stem}-worked.ipynb")
        files[written[-1]] = files.pop(out / f"{path.stem}.ipynb")
        write_whole(files)
    return written
