"""Where each student stands in a lab. Sheets, feedback pages and the class report all read this."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from nbgrader import api
from nbgrader.utils import parse_utc

from autograder.course import Course
from autograder.deadlines.lateness import Lateness, assess, points_off
from autograder.deadlines.terms import Deadlines, Policy
from autograder.gradebook import enrolled, from_gradebook, submissions
from autograder.intake.downloads import TIMESTAMP
from autograder.lab import Lab
from autograder.results import Result, read_results

GRADED, NEEDS_MARKING, UNREADABLE, MISSING = "graded", "needs_marking", "unreadable", "missing"


@dataclass(frozen=True)
class Standing:
    """One student in one lab. A score that is not known is None, never 0."""

    student: str
    lab: str
    auto_max: float
    manual_max: float
    name: str = ""
    status: str = MISSING
    auto_score: float | None = None  # the tests, with any mark that a marker overrode
    manual_score: float | None = None  # the written answers, once all are marked
    penalty: float | None = None  # the points taken off for lateness
    score: float | None = None  # the final score; known exactly when the status is "graded"
    lateness: Lateness = field(default_factory=Lateness)
    # By gradebook name. None where there is no mark, or one given to an earlier answer.
    points: dict[str, float | None] = field(default_factory=dict)
    note: str = ""  # for the instructor: why there is no final score

    @property
    def max_score(self) -> float:
        return self.auto_max + self.manual_max


def standings(
    course: Course, lab: str, roster: Mapping[str, str] | None = None
) -> dict[str, Standing]:
    """The standing of everyone who handed in `lab`, in order of their ids.

    Lateness is worked out afresh, so it follows the due date, extensions and policy as they are.

    Parameters
    ----------
    roster : mapping, optional
        Names by student id. Those of them who sent nothing are included, as missing.
    """
    course.labs([lab])
    roster = roster or {}
    results = {result.student: result for result in read_results(course, lab)}
    collected = {path.parent.name for path in course.root.glob(f"submitted/*/{lab}/")}
    deadlines, stale = Deadlines.read(course), _graded_before_rebuild(course, lab, results)
    with course.gradebook() as gradebook:
        names = enrolled(gradebook)
        cells = {cell.id: cell for cell in _graded_cells(gradebook.find_assignment(lab))}
        worth: dict[bool, float] = defaultdict(float)
        for cell in cells.values():
            worth[_is_test(cell)] += cell.max_score
        sent = submissions(gradebook, lab)
        found = {}
        for student in sorted({*roster, *results, *collected, *sent}):
            result = results.get(student)
            name = roster.get(student) or (result and result.name) or names.get(student, "")
            standing = Standing(student, lab, worth[True], worth[False], name)
            current = not _resubmitted(course, student, lab, result)
            if current and result and result.unreadable:
                standing = replace(standing, status=UNREADABLE, note=result.unreadable)
            elif student in stale:
                note = f"the lab has changed since it was graded: run `autograder grade {lab}`"
                standing = replace(standing, status=NEEDS_MARKING, note=note)
            elif current and student in sent:
                standing = _scored(standing, cells, sent[student], result, deadlines)
            elif student in collected or result:
                standing = replace(standing, status=NEEDS_MARKING, note="not graded yet")
            found[student] = standing
    return found


def _graded_before_rebuild(course: Course, lab: str, results: Mapping[str, Result]) -> set[str]:
    """Their marks may be for other exercises, or out of other points."""
    digests = {student: row.lab_digest for student, row in results.items() if row.lab_digest}
    current = Lab.read(course, lab).digest if digests else ""
    return {student for student, digest in digests.items() if digest != current}


def _resubmitted(course: Course, student: str, lab: str, result: Result | None) -> bool:
    """Whether nbgrader has collected newer work than was graded."""
    collected = _stamp(course.submitted(student, lab))
    graded = _stamp(course.autograded(student, lab))
    if result and result.submitted_at:
        graded = datetime.fromisoformat(result.submitted_at)
    return bool(collected and graded and graded.tzinfo and collected > graded)


def _stamp(folder: Path) -> datetime | None:
    try:
        return from_gradebook(parse_utc((folder / TIMESTAMP).read_text("utf-8-sig").strip()))
    except (OSError, ValueError, OverflowError):
        return None


def _graded_cells(assignment: api.Assignment) -> list[api.GradeCell]:
    return [cell for book in assignment.notebooks for cell in book.grade_cells + book.task_cells]


def _is_test(cell: api.GradeCell) -> bool:
    return isinstance(cell, api.GradeCell) and cell.cell_type == "code"


def _scored(
    standing: Standing,
    cells: dict[str, api.GradeCell],
    submission: api.SubmittedAssignment,
    result: Result | None,
    deadlines: Deadlines,
) -> Standing:
    grades = {grade.cell_id: grade for book in submission.notebooks for grade in book.grades}
    lateness = assess(deadlines, submission, result)
    if not result and all(_mark(grade) is None for grade in grades.values()):
        note = "nbgrader could not grade it; `autograder grade` mends it or says why"
        return replace(standing, status=UNREADABLE, lateness=lateness, note=note)
    points = {
        cell.name: _current_mark(grades[key], cell.name, result) if key in grades else None
        for key, cell in cells.items()
    }
    auto = _total([points[cell.name] for cell in cells.values() if _is_test(cell)])
    manual = _total([points[cell.name] for cell in cells.values() if not _is_test(cell)])
    penalty = points_off(lateness, standing.max_score)
    if deadlines.terms(standing.lab).policy is None:
        penalty = sum(book.late_submission_penalty or 0.0 for book in submission.notebooks)
    standing = replace(standing, auto_score=auto, manual_score=manual, points=points)
    standing = replace(standing, lateness=lateness, penalty=penalty)
    if auto is None or manual is None or penalty is None:
        waiting = ", ".join(name for name, mark in points.items() if mark is None)
        held = {why: None for n, why in result.held.items() if points[n] is None} if result else {}
        note = "; ".join(filter(None, [waiting and f"to mark: {waiting}", *held, lateness.remedy]))
        return replace(standing, status=NEEDS_MARKING, note=note)
    penalty = min(penalty, max(auto + manual, 0.0))
    score = round(max(auto + manual - penalty, 0.0), 6)
    return replace(standing, status=GRADED, penalty=penalty, score=score)


def _mark(grade: api.Grade) -> float | None:
    return None if grade.manual_score is None and grade.auto_score is None else grade.score


def _current_mark(grade: api.Grade, name: str, result: Result | None) -> float | None:
    """The mark, unless it was given to an answer that has since been replaced."""
    if result is None:  # nbgrader alone asks for every manual mark to be confirmed after a regrade
        return None if grade.needs_manual_grade else _mark(grade)
    if name in result.outdated_marks and grade.needs_manual_grade:  # Resolve clears the latter
        comment = next((c.manual_comment for c in grade.notebook.comments if c.name == name), None)
        if tuple(result.outdated_marks[name]) == (grade.manual_score, comment):
            return None
    return _mark(grade)


def _total(marks: list[float | None]) -> float | None:
    known = [mark for mark in marks if mark is not None]
    return round(sum(known, 0.0), 6) if len(known) == len(marks) else None


def untimed_work(deadlines: Deadlines, lab: str, rows: list[Standing]) -> Iterator[str]:
    """Warn where a penalty is set but nothing shows whether the work was late."""
    untimed = [row for row in rows if row.lateness.due and row.lateness.late is None]
    count = sum(bool(row.points) and row.lateness.percent == 0 for row in untimed)
    if count and (deadlines.terms(lab).policy or Policy()).charges:
        yield (
            f"{lab}: {count} sent with no time and no LATE flag, so taken as on time. "
            "To give a time, use `autograder received`."
        )
