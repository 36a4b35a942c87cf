"""Read nbgrader's gradebook, and write automatic marks into it, leaving manual ones alone.

Writing goes through the tables: nbgrader's objects load every total with each row, and its methods
commit halfway through a student.
"""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from nbgrader import api
from sqlalchemy import Table, bindparam, insert, select, update
from sqlalchemy.orm import selectinload

from autograder import inert
from autograder.handmarks import COMMENT, GRADE, NOTEBOOK, SUBMISSION, HandMarks
from autograder.lab import Lab
from autograder.results import Result
from labkit.commandline import Refusal

STUDENT = api.Student.__table__


class Marks:
    """One lab's part of the gradebook. The caller commits the session."""

    def __init__(self, gradebook: api.Gradebook, lab: Lab) -> None:
        self.session, self.lab = gradebook.db, lab
        self.by_hand = HandMarks(self.session, lab)
        self.assignment_id = self.session.scalar(select(api.Assignment.id).filter_by(name=lab.name))
        self._this_lab = NOTEBOOK.c.notebook_id.in_(self.by_hand.books)
        graded = {self.by_hand.names[cell] for cell in self._cells(GRADE, self.by_hand.books)}
        if graded != lab.points.keys() or not self.by_hand.books:
            raise Refusal(
                f"The gradebook's {lab.name} is not the source's. Run `autograder build`."
            )

    def has(self, student: str) -> bool:
        return bool(self._rows(SUBMISSION, assignment_id=self.assignment_id, student_id=student))

    def scores(self, student: str) -> dict[str, float | None]:
        """The automatic marks that the gradebook holds."""
        query = select(GRADE).select_from(GRADE.join(NOTEBOOK).join(SUBMISSION))
        rows = self.session.execute(query.where(SUBMISSION.c.student_id == student, self._this_lab))
        return {self.by_hand.names[row.cell_id]: row.auto_score for row in rows}

    def count_unmarked(self) -> int:
        waiting = select(NOTEBOOK.c.assignment_id).join(GRADE).where(GRADE.c.needs_manual_grade)
        return len(self.session.execute(waiting.where(self._this_lab).distinct()).all())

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
        grades, comments = dict[str, Any](), dict[str, Any]()
        for book in self.by_hand.books:
            notebook = self._row(NOTEBOOK, notebook_id=book, assignment_id=sent.id).id
            grades |= self._entries(GRADE, notebook, self._cells(GRADE, [book]))
            comments |= self._entries(COMMENT, notebook, self._cells(COMMENT, [book]))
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

    def _cells(self, table: Table, books: Collection[str]) -> list[str]:
        """The ids of the cells in these notebooks that take a grade, or a comment."""
        kinds = "TaskCell", "GradeCell" if table is GRADE else "SolutionCell"
        cells = self.by_hand.cells.values()
        return [cell.id for cell in cells if cell.type in kinds and cell.notebook_id in books]

    def _entries(self, table: Table, notebook: str, cells: list[str]) -> dict[str, Any]:
        """A submitted notebook's grades or comments by name, made where they are missing."""
        known = {row.cell_id for row in self._rows(table, notebook_id=notebook)}
        if new := [cell for cell in cells if cell not in known]:
            rows = [{"cell_id": cell, "notebook_id": notebook} for cell in new]
            self.session.execute(insert(table), rows)
        by_cell = {row.cell_id: row for row in self._rows(table, notebook_id=notebook)}
        return {self.by_hand.names[cell]: by_cell[cell] for cell in cells}

    def _change(self, table: Table, rows: list[dict[str, Any]]) -> None:
        if rows:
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
