"""Describe an ordinary nbgrader assignment, one with no master, in the terms of a lab.

The gradebook has the cells that nbgrader knows, as `generate_assignment` saved them. The released
notebooks add the text between them. A grade id may repeat in another notebook, so here each cell
is called `<notebook>/<grade id>`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from autograder.course import Course, Files
from labkit.paths import files_in

Cell = dict[str, Any]

_SAVED_NOTEBOOKS = """
    SELECT notebook.id, notebook.name, kernelspec FROM notebook
    JOIN assignment ON assignment.id = assignment_id WHERE assignment.name = ? ORDER BY 2"""
_SAVED_CELLS = "SELECT * FROM source_cell WHERE notebook_id = ? ORDER BY rowid"
_SAVED_KINDS = """
    SELECT name, type, coalesce(grade_cells.max_score, task_cells.max_score) FROM base_cell
    LEFT JOIN grade_cells USING (id) LEFT JOIN task_cells USING (id) WHERE notebook_id = ?"""
_FLAGS = {"grade": "GradeCell", "solution": "SolutionCell", "task": "TaskCell"}
_WITHHELD = re.compile(r"(?ms)^[^\n]*BEGIN (HIDDEN TESTS|MARK SCHEME).*?END \1[^\n]*\n?")
_HEADING = re.compile(r"(?m)^#+ +(.+?)[ #]*$")


@dataclass
class Ordinary:
    """What such an assignment has that a lab has not."""

    kernels: dict[str, dict[str, str]] = field(default_factory=dict)  # by notebook, in order
    # Each cell that nbgrader knows, with its hidden tests or its mark scheme.
    whole: dict[str, str] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)  # the task of every cell


def full_name(notebook: str, cell: str) -> str:
    return f"{notebook}/{cell}"


def describe(course: Course, name: str) -> dict[str, Any]:
    """The fields of a `Lab`. Its one notebook has the cells of all, as students get them."""
    ordinary, cells, tasks = Ordinary(), list[Cell](), list[dict[str, Any]]()
    for book_id, book, kernel in course.query(_SAVED_NOTEBOOKS, name):
        ordinary.kernels[book] = json.loads(kernel or "{}")
        saved = dict(_saved_cells(course, book_id))
        ordinary.whole |= {full_name(book, key): cell["source"] for key, cell in saved.items()}
        source = _read(course, "source", name, book)
        own = list(_handed_out(saved, _read(course, "release", name, book), source))
        for place, cell in enumerate(own):
            cell["id"] = full_name(book, _grade_id(cell) or f"#{place}")
        solved = {full_name(book, _grade_id(cell)): cell["source"] for cell in source}
        for number, group in enumerate(_groups(own), 1):
            tasks.append(_task(f"{book}, part {number}", group, solved, ordinary.whole))
            ordinary.owners |= {cell["id"]: tasks[-1]["name"] for cell in group}
        cells += own
    metadata = {"kernelspec": next(iter(ordinary.kernels.values()))}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    given = {"notebook": notebook, "source": _other_files(course, name), "ordinary": ordinary}
    return {"name": name, "title": name, "tasks": tasks, "tests": {}, **given}


def _other_files(course: Course, name: str) -> Files:
    paths = files_in(course.source(name))
    return {file: path.read_bytes() for file, path in paths.items() if path.suffix != ".ipynb"}


def _saved_cells(course: Course, book_id: str) -> Iterator[tuple[str, Cell]]:
    kinds = {(name, kind): points for name, kind, points in course.query(_SAVED_KINDS, book_id)}
    for row in course.query(_SAVED_CELLS, book_id):
        name = row["name"]
        about: dict[str, Any] = {flag: (name, kind) in kinds for flag, kind in _FLAGS.items()}
        about |= {"grade_id": name, "locked": bool(row["locked"]), "schema_version": 3}
        about |= {"cell_type": row["cell_type"], "checksum": row["checksum"]}
        if about["grade"] or about["task"]:
            about["points"] = kinds[name, "GradeCell" if about["grade"] else "TaskCell"]
        cell = {"cell_type": row["cell_type"], "source": row["source"] or ""}
        yield name, cell | {"metadata": {"nbgrader": about}}


def _read(course: Course, folder: str, name: str, book: str) -> list[Cell]:
    """The gradebook is enough to grade by, so a notebook that cannot be read counts as empty."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        cells = json.loads((course.root / folder / name / f"{book}.ipynb").read_bytes())["cells"]
        return [cell | {"source": "".join(cell["source"])} for cell in cells]
    return []


def _about(cell: Cell) -> dict[str, Any]:
    return cell.get("metadata", {}).get("nbgrader", {})


def _grade_id(cell: Cell) -> str:
    known = any(map(_about(cell).get, [*_FLAGS, "locked"]))
    return _about(cell).get("grade_id", "") if known else ""


def _handed_out(saved: dict[str, Cell], released: list[Cell], source: list[Cell]) -> Iterator[Cell]:
    """The released cells or, if those are gone, the nearest to them that shows no more."""
    layouts = released, source, list(saved.values())
    layout = next(
        cells for cells in layouts if sorted(filter(None, map(_grade_id, cells))) == sorted(saved)
    )
    for cell in layout:
        text = cell["source"]
        own: Cell = {"cell_type": cell["cell_type"], "metadata": {}}
        if key := _grade_id(cell):
            own = {"cell_type": saved[key]["cell_type"], "metadata": {**saved[key]["metadata"]}}
            if layout is not released or _about(own)["solution"]:
                text = saved[key]["source"]
        if tags := cell.get("metadata", {}).get("tags"):
            own["metadata"]["tags"] = tags
        yield own | {"source": _WITHHELD.sub("", text)}


def _is_test(cell: Cell) -> bool:
    return bool(_about(cell).get("grade") and not _about(cell)["solution"])


def _groups(cells: list[Cell]) -> Iterator[list[Cell]]:
    """Cut a notebook into tasks: a cell that a person marks, or answers and their tests.

    The cells between two tasks go with the second, from their first heading on if they have one.
    """
    scored = [place for place, cell in enumerate(cells) if "points" in _about(cell)]
    start = 0
    for last, following in zip(scored, scored[1:], strict=False):
        between = range(last + 1, following + 1)
        answers = [place for place in between if _about(cells[place]).get("solution")]
        if _is_test(cells[last]) and _is_test(cells[following]) and not answers:
            continue
        headed = [
            place
            for place in between[: min(answers, default=following) - last]
            if _heading(cells[place])
        ]
        end = min(headed, default=last + 1)
        yield cells[start:end]
        start = end
    if scored:
        yield cells[start:]


def _heading(cell: Cell) -> str:
    found = cell["cell_type"] == "markdown" and _HEADING.findall(cell["source"].partition("```")[0])
    return found[-1] if found and not _about(cell).get("solution") else ""


def _task(
    label: str, cells: list[Cell], solved: dict[str, str], whole: dict[str, str]
) -> dict[str, Any]:
    """The fields of a `Task`. It has the name of the cell that takes the marker's comment."""
    scored = [cell for cell in cells if "points" in _about(cell)]
    above = cells[: cells.index(scored[0]) + 1]
    answers = [cell for cell in above if _about(cell).get("solution")]
    named = answers[-1] if answers and _is_test(scored[0]) else scored[0]
    asking = [cell for cell in cells[: cells.index(named) + 1] if not _about(cell).get("solution")]
    asking = [cell for cell in asking if cell["cell_type"] == "markdown" or cell is named]
    for_markers = [(cell, solved.get(cell["id"], "")) for cell in answers]
    for_markers += [
        (cell, whole[cell["id"]])
        for cell in scored
        if _is_test(cell) or whole[cell["id"]] != cell["source"]
    ]
    return {
        "name": named["id"],
        "title": next(filter(None, map(_heading, reversed(asking))), _grade_id(named)),
        "label": label,
        "statement": "\n\n".join(_as_markdown(cell, cell["source"]) for cell in asking),
        "points": {cell["id"]: _about(cell)["points"] for cell in scored},
        "rubric": None if _is_test(scored[0]) else [],
        "model_answer": "\n\n".join(_as_markdown(*pair) for pair in for_markers if pair[1]),
    }


def _as_markdown(cell: Cell, text: str) -> str:
    return f"````python\n{text}\n````" if cell["cell_type"] == "code" else text
