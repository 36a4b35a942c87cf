"""Lay a master out as nbgrader's source notebook, and strip that into the student's."""

import copy
import json
import re
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode, v4
from nbgrader.preprocessors import (
    ClearHiddenTests,
    ClearSolutions,
    ComputeChecksums,
    LockCells,
)

from autograder.authoring import Computed, Declared, Exercise, MarkedCode, Quiz, Variable, Written
from autograder.build.master import Cell, Master
from autograder.lab import Task, content_id, hidden_id, statement_id, visible_id
from labkit.checking.calling import UNANSWERED
from labkit.checking.names import names_in
from labkit.checking.records import KEEP_GOING, Record, pack
from labkit.checking.release import CHECKS_CELL, Release

KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def source_notebook(master: Master, tasks: list[Task], hidden: dict[str, Record]) -> NotebookNode:
    """The instructor's notebook, with solutions, model answers and hidden cases."""
    cells: list[NotebookNode] = []
    stated = {id(cell): task for cell, task in zip(master.statements.values(), tasks, strict=True)}
    for cell in master.cells:
        if id(cell) in stated:
            cells.append(_statement_cell(stated[id(cell)], master.name))
        elif cell.kind != "spec":
            cells.append(_plain_cell(cell))
        for task in cell.tasks:
            if isinstance(task, Computed | MarkedCode):
                _claim([item for item in cells if "nbgrader" in item.metadata][-1], task)
            if not isinstance(task, MarkedCode):
                cells += _task_cells(task, master.name, hidden)
    _separate_equal_ids(cells)
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return v4.new_notebook(cells=cells, metadata=metadata | {"labkit": {"lab": master.name}})


def _claim(solved: NotebookNode, task: Exercise | Variable | MarkedCode) -> None:
    """Make the cell that holds a solution the task's own."""
    points = task.points if isinstance(task, MarkedCode) else None
    solved.id, solved.metadata = task.name, _nbgrader(task.name, solution=True, points=points)
    if not isinstance(task, Exercise):  # the lines around the blank may need it filled in
        solved.metadata.tags = ["variable" if isinstance(task, Variable) else "marked", KEEP_GOING]


def with_checks(source: NotebookNode, release: Release) -> NotebookNode:
    """The notebook with the cell that carries its checks, folded away below the opening text."""
    notebook = copy.deepcopy(source)
    folded = {"jupyter": {"source_hidden": True}, "cellView": "form"}  # in JupyterLab; in Colab
    metadata = _nbgrader(CHECKS_CELL, solution=False) | folded
    cell = v4.new_code_cell(release.cell_source(), id=CHECKS_CELL, metadata=metadata)
    opens_with_prose = source.cells[0].cell_type == "markdown"
    is_title = opens_with_prose and source.cells[0].id == content_id(source.cells[0].source)
    notebook.cells.insert(1 if is_title else 0, cell)
    notebook.metadata.labkit = release.stamp
    return notebook


def _plain_cell(cell: Cell) -> NotebookNode:
    name = content_id(cell.source)
    if cell.kind == "prose":
        return v4.new_markdown_cell(cell.source, id=name)
    if cell.kind == "answer":
        return v4.new_code_cell(cell.source, id=name, metadata=_nbgrader(name, solution=True))
    tags = cell.tags + [KEEP_GOING] * cell.uses_answer
    metadata: dict[str, Any] = {"tags": tags} if tags else {}
    if "figure" in tags and (caption := re.match("# (.+)", cell.source)):
        metadata["mystnb"] = {"image": {"alt": caption[1]}}
    return v4.new_code_cell(cell.source, id=name, metadata=metadata)


def _separate_equal_ids(cells: list[NotebookNode]) -> None:
    seen: set[str] = set()
    for cell in cells:
        while cell.id in seen:
            cell.id += "x"
        seen.add(cell.id)


def points_text(points: float) -> str:
    return "1 point" if points == 1 else f"{points:g} points"


def _statement_cell(task: Task, lab: str) -> NotebookNode:
    """The statement, with its numbered heading above and the way to hints below."""
    text = [
        f"### {task.label}: {task.title} ({points_text(sum(task.points.values()))})",
        task.statement,
    ]
    if task.rubric is None:
        text.append(f'*Stuck? Run `labkit.hint("{lab}", "{task.name}")` in a new cell.*')
    return v4.new_markdown_cell("\n\n".join(text), id=statement_id(task.name))


def _nbgrader(name: str, solution: bool, points: float | None = None) -> dict[str, Any]:
    flags = {"grade": points is not None, "solution": solution, "locked": not solution}
    worth = {} if points is None else {"points": points}
    return {"nbgrader": {"schema_version": 3, "grade_id": name, "task": False, **flags, **worth}}


def _task_cells(task: Declared, lab: str, hidden: dict[str, Record]) -> Iterator[NotebookNode]:
    if isinstance(task, Written):
        metadata = _nbgrader(task.name, solution=True, points=task.points)
        yield v4.new_markdown_cell(task.model_answer, id=task.name, metadata=metadata)
        return
    if isinstance(task, Quiz):
        metadata = _nbgrader(task.name, solution=True) | {"tags": ["quiz"]}
        yield v4.new_code_cell(_quiz_source(task), id=task.name, metadata=metadata)
    hidden_lines = [
        f"# Hidden cases ({points_text(task.points[1])}) run here when the lab is graded.",
        "### BEGIN HIDDEN TESTS",
        "from labkit.checking.feedback import check_hidden",
        f'check_hidden("{pack(hidden[task.name])}")',
        "### END HIDDEN TESTS",
    ]
    tests = {
        visible_id(task.name): f'labkit.check("{lab}", "{task.name}")',
        hidden_id(task.name): "\n".join(hidden_lines),
    }
    for (name, source), points in zip(tests.items(), task.points, strict=True):
        metadata = _nbgrader(name, solution=False, points=points) | {"tags": [KEEP_GOING]}
        yield v4.new_code_cell(source, id=name, metadata=metadata)


def quiz_text(name: str, answers: dict[str, Any]) -> str:
    """The code that answers a quiz."""
    entries = [
        f'    "{key}": {json.dumps(value, default=float)},' for key, value in answers.items()
    ]
    return "\n".join([f"{name} = {{", *entries, "}"])


def _quiz_source(quiz: Quiz) -> str:
    return "\n".join(
        [
            quiz_text(quiz.name, {part.key: UNANSWERED for part in quiz.parts}),
            "### BEGIN SOLUTION",
            quiz_text(quiz.name, {part.key: part.right for part in quiz.parts}),
            "### END SOLUTION",
        ]
    )


class ClearAnswers(ClearSolutions):
    """nbgrader's `ClearSolutions`, except that only a function's blank raises an error.

    A quiz keeps its dictionary to fill in, and a variable is set to `...`.
    """

    def preprocess_cell(self, cell: NotebookNode, resources: Any, cell_index: int) -> Any:
        cell, resources = super().preprocess_cell(cell, resources, cell_index)
        tags = cell.metadata.get("tags", [])
        if "quiz" in tags:
            cell.source = cell.source.removesuffix(self.code_stub["python"]).rstrip()
        elif "variable" in tags or "marked" in tags:
            name = cell.metadata.nbgrader.grade_id
            *before, last = re.split(r"(?m)\nraise NotImplementedError\(\)$", cell.source)
            is_unset = "variable" in tags and name not in names_in(cell.source).binds
            cell.source = "".join([*before, f"\n{name} = ..." if is_unset else "", last])
        return cell, resources


def _through(notebook: NotebookNode, *steps: type) -> NotebookNode:
    notebook = copy.deepcopy(notebook)
    for step in steps:
        notebook, _ = step().preprocess(notebook, {})
    return notebook


def gradebook_notebook(source: NotebookNode) -> NotebookNode:
    """The cells as nbgrader's gradebook keeps them: without solutions, with hidden tests."""
    return _through(source, LockCells, ClearAnswers, ComputeChecksums)


def student_notebook(source: NotebookNode) -> NotebookNode:
    return _through(gradebook_notebook(source), ClearHiddenTests, ComputeChecksums)


def worked_notebook(source: NotebookNode) -> NotebookNode:
    """The lab as a student who got everything right would hand it in."""
    notebook = student_notebook(source)
    for cell, solved in zip(notebook.cells, source.cells, strict=True):
        if cell.metadata.get("nbgrader", {}).get("solution"):
            quiz = "quiz" in cell.metadata.get("tags", [])
            text = solved.source.partition("### BEGIN SOLUTION\n")[2] if quiz else solved.source
            cell.source = without_markers(text)
    return notebook


def without_markers(solution: str) -> str:
    return re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION *\n?", "", solution).rstrip()


def model_answer(master: Master, task: Written) -> str:
    """What a marker is shown, in Markdown."""
    if not isinstance(task, MarkedCode):
        return task.model_answer
    code = without_markers(master.solutions[task.name].source)
    return f"{task.model_answer}\n\n```python\n{code}\n```"
