"""Build the exercises that end each chapter. They are checked as a lab's are, but never graded."""

import re
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from autograder.authoring import Written
from autograder.build.lab import described
from autograder.build.master import SHIPPED, Master, masters_in, read_master
from autograder.build.notebooks import source_notebook, student_notebook
from autograder.build.recording import visible_record
from autograder.build.solutions import write_solutions
from autograder.lab import Task
from labkit.checking.practice import practice_file
from labkit.checking.records import Record, dump_checks
from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS
from labkit.staging import write_whole

PRACTICE = SHIPPED.parent / "practice"
PREFIX = "practice-"  # begins the id of each cell that the build writes into a chapter
OPENING = """\
## Exercises

These take about 15 minutes, and are not graded. Answer in the cell below each one, in place of the
question marks or the `raise` line. Run that cell, and then its check. If you have just opened this
notebook, first run the cells above.

If you are studying alone, `labkit.solution("{chapter}", "Exercise 1")` shows one solution."""


@dataclass
class Practice:
    master: Master
    tasks: list[Task]
    visible: dict[str, Record]

    @property
    def number(self) -> int:
        return int(self.master.name.removeprefix("chapter"))

    @property
    def name(self) -> str:
        """What `labkit.check` is given. No lab's name has a space."""
        return f"chapter {self.number}"

    def files(self) -> dict[Path, str | bytes]:
        """The records, and the chapter with its exercises just before its last cell."""
        (path,) = (NOTEBOOKS / "chapters").glob(f"{self.number:02}-*.ipynb")
        chapter = nbformat.read(path, 4)
        *reading, onward = (cell for cell in chapter.cells if not cell.id.startswith(PREFIX))
        chapter.cells = [*reading, *self._cells(), onward]
        return {
            path: nbformat.writes(chapter) + "\n",
            practice_file(self.name): dump_checks(list(self.visible.values())),
        }

    def _cells(self) -> list[NotebookNode]:
        as_a_lab = student_notebook(source_notebook(self.master, self.tasks, self.visible))
        blank = {cell.id: cell.source for cell in as_a_lab.cells}
        cells = [v4.new_markdown_cell(OPENING.format(chapter=self.name), id=f"{PREFIX}opening")]
        for task in self.tasks:
            arguments, name = f'("{self.name}", "{task.name}")', PREFIX + task.name
            statement = [
                f"### {task.label}: {task.title}",
                task.statement,
                f"*Stuck? Run `labkit.hint{arguments}` in a new cell.*",
            ]
            check = f"labkit.check{arguments}"
            cells += [
                v4.new_markdown_cell("\n\n".join(statement), id=f"{name}-statement"),
                v4.new_code_cell(blank[task.name], id=name),
                v4.new_code_cell(check, id=f"{name}-check", metadata={"tags": ["check"]}),
            ]
        return cells


def renew_chapters(chosen: list[str]) -> list[Practice]:
    """Write the exercises of these masters, or of all, into labkit's own checkout."""
    built = [build_practice(path) for path in masters_in(PRACTICE, chosen)]
    for practice in built:
        write_whole(practice.files())
        write_solutions(practice.name, practice.master)
    return built


def build_practice(path: Path) -> Practice:
    """Run and verify the master of a chapter's exercises, such as practice/chapter3.py."""
    master = read_master(path)
    if not re.fullmatch(r"chapter\d+", master.name):
        raise Refusal(f"{path.name}: name it after its chapter, as in chapter3.py.")
    visible = {}
    for task in master.tasks:
        if isinstance(task, Written):
            raise Refusal(f"{path.name}: nobody marks a chapter, so {task.name} cannot be Written.")
        with master.blaming(task):
            visible[task.name] = visible_record(task)
    return Practice(master, [described(master, task) for task in master.tasks], visible)
