"""Make Gradescope's autograder zip for one lab."""

import json
import re
import sys
from importlib.metadata import version
from pathlib import Path

import nbformat

from autograder.course import Course
from autograder.grading.lab import Lab
from autograder.handout.bundle import library
from autograder.handout.packing import contents, has_mark, requirements, zipped
from autograder.outline import Item, read_outline
from labkit.commandline import Refusal
from labkit.staging import write_whole

_HERE = Path(__file__).parent
_MARK = b"labkit autograder for Gradescope"
_SOLUTION = re.compile(r"(?ms)(BEGIN SOLUTION[^\n]*\n).*?^([^\n]*END SOLUTION)")


def write_zip(course: Course, lab: str, out: Path, seconds: float) -> list[Item]:
    """Write the zip, and return the lab's exercises and questions.

    It holds what the hidden cases expect, but no master, solution, model answer or secret.
    """
    if out.suffix.casefold() != ".zip" or (out.exists() and not has_mark(out, _MARK)):
        raise Refusal(f"{out} is in the way, or is not a zip's name. Name a new zip with --out.")
    with course.lock():
        items = read_outline(course, lab).items
        beside = Lab.read(course.source(lab), lab).files
        files = {f"lab/{name}": content for name, content in beside.items()}
        files[f"lab/{lab}.ipynb"] = _without_solutions(course.source(lab) / f"{lab}.ipynb")
    tasks = {
        item.name: {"title": f"{item.label}: {item.title}", "points": item.points} for item in items
    }
    settings = {"lab": lab, "seconds": seconds, "tasks": tasks}
    files["settings.json"] = json.dumps(settings, indent=1).encode()
    write_whole({out: zipped(files | _software(), _MARK)})
    return items


def _without_solutions(source: Path) -> bytes:
    """The markers stay, so that this strips down to the same student notebook."""
    notebook = nbformat.read(source, 4)
    for cell in notebook.cells:
        if cell.metadata.get("nbgrader", {}).get("solution"):
            emptied, regions = _SOLUTION.subn(r"\1\2", cell.source)
            cell.source = emptied if regions else ""
        if cell.cell_type == "code":
            cell.outputs = []
    return nbformat.writes(notebook).encode()


def _software() -> dict[str, bytes]:
    """The same code as grades here, with the same versions of Python and the libraries."""
    code = library(left_out=("book/",)) | contents(_HERE.parent, "autograder", left_out=("labs/",))
    files = {f"runtime/{name}": content for name, content in code.items()}
    for script in (_HERE / "scripts").iterdir():  # git for Windows may have changed the line ends
        files[script.name] = script.read_text(encoding="utf-8").encode()
    pins = "".join(f"{name}=={version(name).partition('+')[0]}\n" for name in requirements())
    files["requirements.txt"] = pins.encode()
    files["python-version"] = f"{sys.version_info.major}.{sys.version_info.minor}\n".encode()
    return files
