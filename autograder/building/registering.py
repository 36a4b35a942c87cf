"""Bring the gradebook's list of a lab's cells up to date, keeping every mark that still applies.

nbgrader's own `SaveCells` refuses to add or drop a cell once there are submissions.
"""

import json
from typing import Any

from nbformat import NotebookNode
from nbgrader import api

from autograder.building.notebooks import gradebook_notebook
from labkit.commandline import Refusal


def register(gradebook: api.Gradebook, lab: str, source: NotebookNode, discard_marks: bool) -> None:
    """Make the changes in the gradebook's session. The caller commits them."""
    session = gradebook.db
    assignment = session.query(api.Assignment).filter_by(name=lab).one_or_none()
    assignment = assignment or api.Assignment(lab, course_id=gradebook.course_id)
    session.add(assignment)
    notebook = next((known for known in assignment.notebooks if known.name == lab), None)
    notebook = notebook or api.Notebook(name=lab, assignment=assignment)
    notebook.kernelspec = json.dumps(source.metadata.kernelspec)
    session.add(notebook)
    session.flush()
    for table, wanted in _rows(source).items():
        for row in session.query(table).filter_by(notebook_id=notebook.id).all():
            if row.name not in wanted:
                _drop(session, row, discard_marks)
            for key, value in wanted.pop(row.name, {}).items():
                setattr(row, key, value)
        for name, fields in wanted.items():
            _add(session, table(name=name, notebook_id=notebook.id, **fields), notebook)


def _rows(source: NotebookNode) -> dict[type, dict[str, dict[str, Any]]]:
    rows: dict[type, dict[str, Any]] = {api.GradeCell: {}, api.SolutionCell: {}, api.SourceCell: {}}
    for cell in gradebook_notebook(source).cells:
        if not (about := cell.metadata.get("nbgrader")):
            continue
        kind = {"cell_type": cell.cell_type}
        kept = {"locked": about.locked, "source": cell.source, "checksum": about.checksum}
        rows[api.SourceCell][about.grade_id] = kind | kept
        if about.grade:
            rows[api.GradeCell][about.grade_id] = kind | {"max_score": float(about.points)}
        if about.solution:
            rows[api.SolutionCell][about.grade_id] = {}
    return rows


def _add(session: Any, cell: Any, notebook: api.Notebook) -> None:
    """A new cell needs an empty grade or comment in every submission."""
    session.add(cell)
    session.flush()
    entry = {api.GradeCell: api.Grade, api.SolutionCell: api.Comment}.get(type(cell))
    if entry:
        session.add_all(
            entry(cell_id=cell.id, notebook_id=sent.id) for sent in notebook.submissions
        )


def _drop(session: Any, cell: Any, discard_marks: bool) -> None:
    grades, comments = getattr(cell, "grades", None) or [], getattr(cell, "comments", None) or []
    marked = any(grade.manual_score is not None or grade.extra_credit for grade in grades)
    if (marked or any(comment.manual_comment for comment in comments)) and not discard_marks:
        raise Refusal(
            f"Dropping {cell.name!r} would delete manual marks or comments. "
            "Put it back, or build with --discard-marks."
        )
    for row in [*grades, *comments, cell]:
        session.delete(row)
