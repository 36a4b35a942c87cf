"""A synthetic class, really graded, for trying the instructor's side without students."""

import json
import tempfile
from pathlib import Path
from random import Random

import nbformat

from autograder.building.install import create_course
from autograder.course import MARKER, Course
from autograder.grading.batch import grade_batch
from autograder.grading.summary import Summary
from autograder.running.limits import Limits
from autograder.running.sandbox import CannotConfine, require_support
from autograder.synthetic import Synthesiser
from labkit.commandline import Refusal
from labkit.staging import write_whole

LAB, SIZE = "iris", 16
# What the master's known mistakes do not cover, by the student's number.
_FORGET_RETURN, _RENAMES_FILE, _SENDS_HALF = {3, 9, 14}, 5, 12


def demo_course(folder: Path) -> Course:
    """Make the demo's course, or open it again. Its pages say that the class is synthetic."""
    require_support(confined=False)
    if (folder / MARKER).is_file() and Course.open(folder).settings.get("synthetic"):
        return Course.open(folder)
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise Refusal(f"{folder} is in use. Name a new folder: `autograder demo FOLDER`.")
    course = create_course(folder, [LAB])
    write_whole({course.root / MARKER: json.dumps(course.settings | {"synthetic": True}, indent=1)})
    return course


def grade_demo(course: Course, size: int = SIZE) -> Summary:
    """Grade the synthetic class and nobody else, confined if this system can."""
    synthesiser, rng = Synthesiser(course, LAB), Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        files: dict[Path, str | bytes] = {}
        for number in range(1, size + 1):
            name, text = _submission(synthesiser, rng, number)
            files[Path(scratch, f"Synthetic student {number:02}", name)] = text
        write_whole(files)
        ours = {path.parent.name for path in files}.__contains__
        try:
            return grade_batch(course, LAB, Path(scratch), only=ours)
        except CannotConfine:  # the code is our own
            return grade_batch(course, LAB, Path(scratch), Limits(confined=False), only=ours)


def _submission(synthesiser: Synthesiser, rng: Random, number: int) -> tuple[str, str]:
    """A file's name and its text."""
    notebook = synthesiser.notebook(rng, skill=rng.betavariate(4, 2))
    if number in _FORGET_RETURN:
        first = synthesiser.master.tasks[0].name
        place = [cell.id for cell in notebook.cells].index(first)
        solution = synthesiser.solved.cells[place].source
        notebook.cells[place].source = solution.replace("return ", "chosen = ")
    text = nbformat.writes(notebook)
    name = f"{LAB} (1).ipynb" if number == _RENAMES_FILE else f"{LAB}.ipynb"
    return name, text[: len(text) // 2] if number == _SENDS_HALF else text
