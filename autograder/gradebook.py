"""Read nbgrader's gradebook, and write automatic marks into it, leaving manual ones alone.

Writing goes through the tables: nbgrader's objects load every total with each row, and its methods
commit halfway through a student.
"""

from datetime import UTC, datetime
from typing import Any

from nbgrader import api
from sqlalchemy import Table, bindparam, insert, select, update
from sqlalchemy.orm import selectinload

from autograder import inert
from autograder.handmarks import CELL, COMMENT, GRADE, NOTEBOOK, SUBMISSION, HandMarks
from autograder.lab import Lab
from autograder.results import Result
from labkit.commandline import Refusal

STUDENT = api.Student.__table__


class Marks:
    """One lab's part of the gradebook. The caller commits the session."""

    def __init__(self, gradebook: api.Gradebook, lab: Lab) -> None:
        self.session, self.lab = gradebook.db, lab
        notebooks, assignments = api.Notebook.__table__, api.Assignment.__table__
        both = select(notebooks.c.id, notebooks.c.assignment_id).join(assignments)
        ids = self.session.execute(
            both.where(assignments.c.name == lab.name, notebooks.c.name == lab.name)
        ).first()
        self.notebook_id, self.assignment_id = map(str, ids or ("", ""))
        self._this_lab = NOTEBOOK.c.notebook_id == self.notebook_id
        cells = self._rows(CELL, notebook_id=self.notebook_id)
        self.graded = {cell.name: cell.id for cell in cells if cell.type == "GradeCell"}
        self.commented = {cell.name: cell.id for cell in cells if cell.type == "SolutionCell"}
        if self.graded.keys() != lab.points.keys():
            raise Refusal(
                f"The gradebook's {lab.name} is not the source's. Run `autograder build`."
            )
        self.by_hand = HandMarks(self.session, lab)

    def has(self, student: str) -> bool:
        return bool(self._rows(SUBMISSION, assignment_id=self.assignment_id, student_id=student))

    def scores(self, student: str) -> dict[str, float | None]:
        """The automatic marks that the gradebook holds."""
        query = select(CELL.c.name, GRADE.c.auto_score).select_from(
            GRADE.join(CELL).join(NOTEBOOK, NOTEBOOK.c.id == GRADE.c.notebook_id).join(SUBMISSION)
        )
        rows = self.session.execute(query.where(SUBMISSION.c.student_id == student, self._this_lab))
        return {row.name: row.auto_score for row in rows}

    def count_unmarked(self) -> int:
        waiting = select(NOTEBOOK.c.id).join(GRADE).where(GRADE.c.needs_manual_grade).distinct()
        return len(self.session.execute(waiting.where(self._this_lab)).all())

    def enrol(self, result: Result, full_name: bool) -> None:
        """Add the student. A name that the gradebook has already is kept."""
        student = self._row(STUDENT, id=result.student)
        if full_name and result.name and not (student.first_name or student.last_name):
            first, _, last = inert.name(result.name).rpartition(" ")
            self._change(STUDENT, [{"row": student.id, "first_name": first, "last_name": last}])

    def record(
        self,
        result: Result,
        scores: dict[str, float | None],
        unanswered: set[str],
        before: Result | None,
    ) -> None:
        """Replace the automatic marks, and flag those given by hand that are now in doubt."""
        sent = self._row(SUBMISSION, assignment_id=self.assignment_id, student_id=result.student)
        self._change(SUBMISSION, [{"row": sent.id, "timestamp": _utc(result.submitted_at)}])
        notebook = self._row(NOTEBOOK, notebook_id=self.notebook_id, assignment_id=sent.id).id
        grades = self._entries(GRADE, notebook, self.graded)
        comments = self._entries(COMMENT, notebook, self.commented)
        changes = [
            {"row": grade.id, "auto_score": scores[n], "needs_manual_grade": scores[n] is None}
            for n, grade in grades.items()
        ]
        self._change(GRADE, changes)
        self.by_hand.follow(before or result, result)
        remarks = dict.fromkeys(unanswered, "No response.")
        self._change(
            COMMENT,
            [{"row": row.id, "auto_comment": remarks.get(n)} for n, row in comments.items()],
        )

    def _rows(self, table: Table, **wanted: Any) -> list[Any]:
        return self.session.execute(select(table).filter_by(**wanted)).all()

    def _row(self, table: Table, **wanted: Any) -> Any:
        if not self._rows(table, **wanted):
            self.session.execute(insert(table).values(**wanted))
        return self._rows(table, **wanted)[0]

    def _entries(self, table: Table, notebook: str, cells: dict[str, str]) -> dict[str, Any]:
        """A submitted notebook's grades or comments by name, made where they are missing."""
        known = {row.cell_id for row in self._rows(table, notebook_id=notebook)}
        if new := [cell for cell in cells.values() if cell not in known]:
            rows = [{"cell_id": cell, "notebook_id": notebook} for cell in new]
            self.session.execute(insert(table), rows)
        by_cell = {row.cell_id: row for row in self._rows(table, notebook_id=notebook)}
        return {name: by_cell[cell] for name, cell in cells.items()}

    def _change(self, table: Table, rows: list[dict[str, Any]]) -> None:
        self.session.execute(update(table).where(table.c.id == bindparam("row")), rows)


def _utc(submitted_at: str | None) -> datetime | None:
    """A time with no offset is some server's local time, and the gradebook holds only UTC."""
    time = datetime.fromisoformat(submitted_at) if submitted_at and "+" in submitted_at else None
    return for_gradebook(time)


def enrolled(gradebook: api.Gradebook) -> dict[str, str]:
    """The name of every student whom the gradebook knows, by id."""
    rows = gradebook.db.query(api.Student.id, api.Student.first_name, api.Student.last_name)
    return {student: " ".join(filter(None, names)) for student, *names in rows}


def submissions(gradebook: api.Gradebook, lab: str) -> dict[str, api.SubmittedAssignment]:
    """A lab's submissions by student, with their notebooks fetched in a few queries."""
    notebooks = selectinload(api.SubmittedAssignment.notebooks)
    query = gradebook.db.query(api.SubmittedAssignment).options(notebooks)
    rows = query.filter_by(assignment_id=gradebook.find_assignment(lab).id)
    return {row.student_id: row for row in rows}


def from_gradebook(moment: datetime | None) -> datetime | None:
    """nbgrader keeps times in UTC, without saying so."""
    return moment.replace(tzinfo=UTC) if moment else None


def for_gradebook(moment: datetime | None) -> datetime | None:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment else None
