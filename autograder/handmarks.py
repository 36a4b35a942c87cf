"""Marks and comments given by hand, each with a memory of what it was given for.

nbgrader keeps only the number. Our tables, in the same database, keep the answer, the rubric and
the points that it was given for. A mark made in formgrader or through nbgrader's API has no such
record at first. It gets one just before `build` or `grade` changes anything, so until then it is
a mark for things as they stand.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from nbgrader import api
from sqlalchemy import JSON, Boolean, Column, Integer, MetaData, String, Table, select
from sqlalchemy.orm import Session

from autograder.lab import Lab, Task
from autograder.results import Result
from labkit.checking.judge import PASSED, WRONG

SUBMISSION, NOTEBOOK, GRADE, COMMENT, CELL = (
    model.__table__
    for model in (
        api.SubmittedAssignment,
        api.SubmittedNotebook,
        api.Grade,
        api.Comment,
        api.BaseCell,
    )
)
_OURS = MetaData()
_GIVEN = Table(
    "labkit_mark",
    _OURS,
    Column("grade_id", String, primary_key=True),
    Column("given", JSON),
    Column("written", JSON),  # nbgrader's mark and extra credit, as we last left them
)
_EARLIER = Table(
    "labkit_earlier_comment",
    _OURS,
    Column("comment_id", String, primary_key=True),
    Column("answer", String, primary_key=True),
    Column("text", String),
)
RECEIVED = Table(  # each change that came from a marking page
    "labkit_change",
    _OURS,
    Column("submission", String, primary_key=True),
    Column("task", String, primary_key=True),
    Column("thread", String, primary_key=True),
    Column("revision", Integer),
    Column("answer", String),
    Column("change", JSON),
    Column("left", String),  # the state that it left, if it was saved
    Column("waiting", Boolean),  # it was not saved, and nobody has looked at it yet
)

Rubric = list[tuple[float, str]]
Results = Mapping[str, Result]
ANSWER_CHANGED = "The answer has changed since it was marked."
DISPUTED = "Two markers disagree."


@dataclass(frozen=True)
class Basis:
    """What a mark is given for."""

    answer: str  # a digest
    outcome: str  # of a test, if the grader could tell: passed, wrong, or its partial credit
    worth: float
    rubric: Rubric | None

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> "Basis":
        rubric = fields["rubric"] and [(float(n), str(text)) for n, text in fields["rubric"]]
        return cls(str(fields["answer"]), str(fields["outcome"]), float(fields["worth"]), rubric)

    def is_of(self, other: "Basis") -> bool:
        """Whether both are of the same answer, whatever the rubric and the points."""
        return (self.answer, self.outcome) == (other.answer, other.outcome)

    def ticks_under(self, other: "Basis", ticked: list[int]) -> list[int] | None:
        """The same lines' places in another rubric. None if that has a line which this lacks."""
        here, there = _wordings(self.rubric or []), _wordings(other.rubric or [])
        if not there or not set(there) <= set(here):
            return None
        return [place for place, line in enumerate(there) if here.index(line) in ticked]

    def total(self, ticked: list[int]) -> float:
        lines = enumerate(self.rubric or [])
        return round(sum(points for place, (points, _) in lines if place in ticked), 6)


def _wordings(rubric: Rubric) -> list[tuple[str, int]]:
    """What tells each line from the others. Capitals, spacing and a full stop do not."""
    seen: Counter[str] = Counter()
    found = []
    for _, text in rubric:
        words = re.sub(r"\s+", " ", text).strip(". ").casefold()
        seen[words] += 1
        found.append((words, seen[words]))
    return found


@dataclass(frozen=True)
class Given:
    """A mark as a person gave it."""

    basis: Basis
    score: float | None  # None for extra credit on top of the automatic mark
    extra: float = 0.0
    ticked: list[int] | None = None  # places in the rubric; None if only a number was given
    confirmed: bool = False  # it comes from our page, where extra credit is no slip of the hand
    marker: str = ""

    def under(self, now: Basis) -> "Given | None":
        """The mark for today's rubric and points. None where that would be a guess."""
        then = self.basis
        both_have_rubrics = bool(then.rubric and now.rubric)
        same_lines = not both_have_rubrics or then.rubric == now.rubric
        if self.score is None or (same_lines and then.worth == now.worth):
            return self
        if not both_have_rubrics:
            ends = {then.worth: now.worth, 0.0: 0.0}
            known = then.worth and self.score in ends and not now.rubric
            return replace(self, score=ends[self.score], ticked=None) if known else None
        ticked = then.ticks_under(now, self.ticked or [])
        if ticked is None:
            return None
        kept = None if self.ticked is None else ticked
        if self.score == then.total(self.ticked or []):
            return replace(self, score=now.total(ticked), ticked=kept)
        if self.score == then.worth:  # so every line was earned
            return replace(self, score=now.worth, ticked=kept)
        only_moved = sorted(then.rubric or []) == sorted(now.rubric or [])
        return replace(self, ticked=kept) if only_moved else None


@dataclass(frozen=True)
class Mark:
    """One student's mark for one test or question."""

    id: str  # of nbgrader's grade
    submission: str  # nbgrader's id for the student's work in this lab
    student: str
    name: str
    auto: float | None
    given: Given | None
    now: Basis
    flag: str = ""  # a reason for doubt that lies outside the mark itself

    @cached_property
    def mended(self) -> Given | None:
        return self.given and self.given.under(self.now)

    @cached_property
    def doubt(self) -> str:
        """Why the mark given by hand does not count until someone looks at it. Empty if it does."""
        if self.flag or not self.given:
            return self.flag
        then, now, mark = self.given.basis, self.now, self.mended
        as_the_grader_says = mark and mark.score == self.auto and not mark.extra
        if then.answer != now.answer and not as_the_grader_says:
            return ANSWER_CHANGED
        if now.outcome and then.outcome != now.outcome and not as_the_grader_says:
            return "The test's result has changed since it was marked."
        if not mark and then.worth != now.worth:
            return f"It was marked out of {then.worth:g}, and is now worth {now.worth:g}."
        if not mark:
            return "The rubric has changed since it was marked."
        if mark.score is not None and not 0 <= mark.score <= now.worth + 1e-6:
            return f"Its mark, {mark.score:g}, is not between 0 and {now.worth:g}."
        if mark.extra and not mark.confirmed:
            return f"It has extra credit of {mark.extra:g}, which nobody has confirmed."
        return ""

    @property
    def points(self) -> float | None:
        """What counts. None while it waits for a person."""
        mark = self.mended
        score = self.auto if not mark or mark.score is None else mark.score
        if self.doubt or score is None:
            return None
        return score + (mark.extra if mark else 0.0)


@dataclass(frozen=True)
class Comment:
    id: str
    text: str
    earlier: dict[str, str]  # on other versions of the answer, by their digests


def answer_of(task: Task | None, result: Result | None) -> str:
    """A digest of the answer. When it is held, a person judges from all that was handed in."""
    if not task or not result:
        return ""
    if not result.held.keys().isdisjoint(task.points):
        return result.files_digest
    return result.answers.get(task.name, "")


class HandMarks:
    """One lab's marks and comments. The caller commits the session."""

    def __init__(self, session: Session, lab: Lab) -> None:
        self.session, self.lab = session, lab
        _OURS.create_all(session.connection())
        self._tasks = {name: task for task in lab.tasks for name in task.points}
        books = select(api.Notebook.id, api.Notebook.name).join(api.Assignment)
        rows = session.execute(books.where(api.Assignment.name == lab.name))
        self.books = {book.id: book.name for book in rows}
        cells = session.execute(select(CELL).where(CELL.c.notebook_id.in_(self.books)))
        self.cells = {cell.id: cell for cell in cells}
        self.names = {
            cell.id: lab.name_of(self.books[cell.notebook_id], cell.name)
            for cell in self.cells.values()
        }
        self._worth = {
            cell.id: cell.max_score
            for model in (api.GradeCell, api.TaskCell)
            for cell in session.execute(select(model.__table__))
        }

    def read(self, results: Results, student: str | None = None) -> list[Mark]:
        """Everyone's marks, or one student's."""
        query = self._rows(GRADE, student).add_columns(_GIVEN.c.given, _GIVEN.c.written)
        rows = self.session.execute(query.outerjoin(_GIVEN, _GIVEN.c.grade_id == GRADE.c.id)).all()
        waiting = select(RECEIVED.c.submission, RECEIVED.c.task, RECEIVED.c.answer)
        if student and rows:
            waiting = waiting.filter_by(submission=rows[0].submission)
        disputes = {tuple(row) for row in self.session.execute(waiting.filter_by(waiting=True))}
        marks = []
        for row in rows:
            name = self.names[row.cell_id]
            task, result = self._tasks.get(name), results.get(row.student_id)
            now = self._basis(name, self._worth[row.cell_id], result)
            given, flag = _given(row, now), ""
            if task and (row.submission, task.name, now.answer) in disputes:
                flag = DISPUTED
            elif given and row.needs_manual_grade and not result:  # nbgrader alone has graded it
                flag = "nbgrader asks for this mark to be confirmed."
            whose = row.id, row.submission, row.student_id, name
            marks.append(Mark(*whose, row.auto_score, given, now, flag))
        return marks

    def comments(self, student: str | None = None) -> dict[tuple[str, str], Comment]:
        """By student and task."""
        query = self._rows(COMMENT, student).add_columns(_EARLIER.c.answer, _EARLIER.c.text)
        query = query.outerjoin(_EARLIER, _EARLIER.c.comment_id == COMMENT.c.id)
        found: dict[tuple[str, str], Comment] = {}
        for row in self.session.execute(query):
            key = row.student_id, self.names[row.cell_id]
            comment = found.setdefault(key, Comment(row.id, row.manual_comment or "", {}))
            if row.text:
                comment.earlier[row.answer] = row.text
        return found

    def write(self, mark: Mark) -> None:
        """Remember the mark as it was given, and give nbgrader what it comes to now."""
        shown = mark.mended or mark.given
        score, extra = (shown.score, shown.extra) if shown else (None, 0.0)
        self.session.execute(_GIVEN.delete().filter_by(grade_id=mark.id))
        if mark.given:
            memory = {"given": asdict(mark.given), "written": [score, extra]}
            self.session.execute(_GIVEN.insert().values(grade_id=mark.id, **memory))
        change = GRADE.update().filter_by(id=mark.id).values(needs_manual_grade=mark.points is None)
        self.session.execute(change.values(manual_score=score, extra_credit=extra or None))

    def write_comment(self, comment: Comment, text: str) -> None:
        change = COMMENT.update().filter_by(id=comment.id)
        self.session.execute(change.values(manual_comment=text or None))

    def put_aside(self, comment: Comment, answer: str) -> None:
        """Take a comment off the student's work, and keep it with the answer that it was about."""
        self.session.execute(_EARLIER.delete().filter_by(comment_id=comment.id, answer=answer))
        if comment.text:
            kept = {"comment_id": comment.id, "answer": answer, "text": comment.text}
            self.session.execute(_EARLIER.insert().values(**kept))
        self.write_comment(comment, "")

    def take_turn(self) -> None:
        """Keep other programs from writing until the commit, so that what is read stays true."""
        self.session.execute(_GIVEN.delete().filter_by(grade_id=""))

    def review(self, results: Results) -> None:
        """Remember new marks, and rescore old ones. Call it before and after the lab changes."""
        self.take_turn()
        for mark in self.read(results):
            if mark.given:
                self.write(mark)

    def follow(self, before: Result, after: Result) -> None:
        """Carry one student's marks and comments over to their newly graded work."""
        # A newer grader may read the same file a little differently. It is still the same answer.
        same_file = (before.files_digest, before.file_name) == (after.files_digest, after.file_name)
        for mark in self.read({after.student: before}, after.student):
            if given := mark.given:
                now = self._basis(mark.name, mark.now.worth, after)
                if same_file and given.basis.answer == mark.now.answer:
                    given = replace(given, basis=replace(given.basis, answer=now.answer))
                self.write(replace(mark, given=given, now=now, flag=""))
        comments = {} if same_file else self.comments(after.student)
        for task in self.lab.tasks:
            old, new = answer_of(task, before), answer_of(task, after)
            comment = comments.get((after.student, task.name))
            if comment and (comment.text or comment.earlier) and old != new:
                self.put_aside(comment, old)
                self.write_comment(comment, comment.earlier.get(new, ""))

    def doubts(self, results: Results) -> dict[str, list[str]]:
        """The students whose marks by hand are held, by the mark's name and the reason."""
        found = defaultdict(list)
        for mark in self.read(results):
            result = results.get(mark.student)
            if mark.doubt and not (result and result.unreadable):
                found[f"{mark.name}: {mark.doubt}"].append(mark.student)
        return found

    def _basis(self, name: str, worth: float, result: Result | None) -> Basis:
        task, outcome = self._tasks.get(name), ""
        if result and name in result.verdicts and name not in result.held:
            outcome = PASSED if result.verdicts[name].state == PASSED else WRONG
            outcome = str(result.partial.get(name, outcome))
        lines = task.rubric if task else None
        rubric = lines and [(float(points), text) for points, text in lines]
        return Basis(answer_of(task, result), outcome, worth, rubric)

    def _rows(self, table: Table, student: str | None) -> Any:
        whose = SUBMISSION.c.student_id, SUBMISSION.c.id.label("submission")
        query = select(table, *whose).select_from(table.join(NOTEBOOK).join(SUBMISSION))
        query = query.where(NOTEBOOK.c.notebook_id.in_(self.books))
        query = query.where(table.c.cell_id.in_(self.names))
        return query.where(SUBMISSION.c.student_id == student) if student else query


def _given(row: Any, now: Basis) -> Given | None:
    """If nbgrader's numbers are not as we left them, someone has given a new mark there."""
    score, extra = row.manual_score, row.extra_credit or 0.0
    if score is None and not extra:
        return None
    if not row.given:
        return Given(now, score, extra)
    known = Given(**row.given | {"basis": Basis.parse(row.given["basis"])})
    if [score, extra] == row.written:
        return known
    if score is not None and score == row.written[0]:
        return replace(known, extra=extra, confirmed=False)
    return Given(now, score, extra)
