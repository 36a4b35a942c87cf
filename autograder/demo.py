"""A synthetic class, made of a master's solutions and known mistakes, and really graded."""

import ast
import copy
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import nbformat
from nbformat import NotebookNode

from autograder.authoring import Computed, Exercise, MarkedCode, Quiz, Variable, Written
from autograder.build.install import create_course
from autograder.build.master import Master, read_master
from autograder.build.notebooks import quiz_text, student_notebook, worked_notebook
from autograder.course import MARKER, Course
from autograder.grade.pipeline import grade_class
from autograder.grade.summary import Summary
from autograder.sandbox.confinement import CannotConfine
from autograder.sandbox.limits import Limits
from autograder.upgrade import open_course
from labkit.checking.names import first_line, names_in
from labkit.commandline import Refusal
from labkit.staging import write_whole

_LEFT_BLANK = 0.2  # of the answers that are not right


class Synthesiser:
    """Writes notebooks for one lab of a course."""

    def __init__(self, course: Course, lab: str) -> None:
        self.lab, self.master = lab, read_master(course.masters / f"{lab}.py")
        source = nbformat.read(course.source(lab) / f"{lab}.ipynb", 4)
        self.blank, self.solved = student_notebook(source), worked_notebook(source)
        self._private = list(_private_statements(self.master))

    def notebook(self, rng: Random, skill: float) -> NotebookNode:
        """A notebook in which each answer is right with probability `skill`."""
        notebook = copy.deepcopy(self.solved)
        cells = {cell.id: cell for cell in notebook.cells}
        blanks = {cell.id: cell.source for cell in self.blank.cells}
        for task in self.master.tasks:
            cell, right = cells[task.name], rng.random() < skill
            if not right and rng.random() < _LEFT_BLANK:
                cell.source = blanks[task.name]
            elif isinstance(task, MarkedCode):
                continue  # the solution, which the notebook holds already
            elif isinstance(task, Written):
                sentences = re.split(r"(?<=\.)\s+", " ".join(task.model_answer.split()))
                cell.source = " ".join(sentences if right else sentences[:1])
            elif isinstance(task, Quiz):
                cell.source = quiz_text(task.name, _choices(task, rng, skill))
            elif other := rng.choice(_functions(task, right)):
                cell.source = self.cell(task, other)
        return notebook

    def cell(self, task: Exercise | Variable, function: Callable[..., Any]) -> str:
        """The cell of a student who answers as one of the master's functions does."""
        if isinstance(task, Exercise):
            return self.answer(task.name, function)
        finder = f"find_{task.name}"
        call = f"{finder}({', '.join(f'deepcopy({name})' for name in task.given)})"
        code = "from copy import deepcopy", self.answer(finder, function), f"{task.name} = {call}"
        return "\n\n\n".join(code)

    def answer(self, name: str, function: Callable[..., Any]) -> str:
        """One of the master's functions as a student's cell, with the helpers that it needs."""
        line = function.__code__.co_firstlineno
        place = max(n for n, (first, _) in enumerate(self._private) if first <= line)
        statements = [copy.deepcopy(self._private[place][1])]
        missing, renames = names_in(ast.unparse(statements[0])).reads, {function.__name__: name}
        given = {bound for cell in self.master.cells for bound in cell.binds}
        for _, statement in reversed(self._private[:place]):
            if (names := names_in(ast.unparse(statement))).binds & missing:
                statements.insert(0, copy.deepcopy(statement))
                missing = (missing - names.binds) | names.reads
                if not isinstance(statement, ast.Import | ast.ImportFrom):
                    # A mistake may build on a solution, whose name now belongs to the student.
                    renames |= {taken: f"usual_{taken}" for taken in names.binds & given}
        return "\n\n\n".join(_renamed(statement, renames) for statement in statements)

    def write_class(self, folder: Path, size: int, seed: int = 0) -> list[str]:
        """Write `<student>/<lab>.ipynb` for students of mixed ability, and return their ids."""
        rng = Random(seed)
        students = [f"synthetic-{number:0{len(str(size))}}" for number in range(1, size + 1)]
        for student in students:
            notebook = self.notebook(rng, skill=rng.betavariate(5, 2))
            (folder / student).mkdir(parents=True, exist_ok=True)
            nbformat.write(notebook, folder / student / f"{self.lab}.ipynb")
        return students


def _private_statements(master: Master) -> Iterator[tuple[int, ast.stmt]]:
    """Each statement that students do not get, and the line of the master on which it begins."""
    for cell in master.cells:
        for node in ast.parse(cell.source).body if cell.kind in ("spec", "answer") else []:
            line = cell.line + first_line(node)
            if isinstance(node, ast.FunctionDef):
                node.decorator_list = []  # these register a mistake, which no student does
            yield line, node


def _renamed(statement: ast.stmt, renames: dict[str, str]) -> str:
    fields = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}
    for node in ast.walk(statement):
        if (field := fields.get(type(node))) and getattr(node, field) in renames:
            setattr(node, field, renames[getattr(node, field)])
    return ast.unparse(statement)


def _functions(task: Computed, right: bool) -> list[Callable[..., Any] | None]:
    """The ways to answer. None stands for the solution, which the notebook holds already."""
    wrong: list[Any] = [function for function, _ in task.mistakes.values()]
    return wrong if wrong and not right else [None, *task.alternatives.values()]


def _choices(quiz: Quiz, rng: Random, skill: float) -> dict[str, Any]:
    return {
        part.key: part.right if rng.random() < skill else rng.choice([*part.wrong] or [part.right])
        for part in quiz.parts
    }


LAB, SIZE = "iris", 16
# What the master's known mistakes do not cover, by the student's number.
_FORGET_RETURN, _RENAMES_FILE, _SENDS_HALF = {3, 9, 14}, 5, 12


def demo_course(folder: Path) -> Course:
    """Make the demo's course, or open it again. Its pages say that the class is synthetic."""
    if (folder / MARKER).is_file() and open_course(folder).settings.get("synthetic"):
        return open_course(folder)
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
            return grade_class(course, LAB, Path(scratch), only=ours)
        except CannotConfine:  # the code is our own
            return grade_class(course, LAB, Path(scratch), Limits(confined=False), only=ours)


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
