"""Where each student stands in a lab. Sheets, feedback pages and the class report all read this."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import api

from autograder.course import Course
from autograder.deadlines.lateness import Lateness, assess, points_off
from autograder.deadlines.terms import Deadlines, Policy
from autograder.deadlines.times import read_stamp
from autograder.gradebook import enrolled, submissions
from autograder.handmarks import HandMarks, Mark
from autograder.intake.downloads import TIMESTAMP
from autograder.lab import Lab
from autograder.marking.work import notebook_paths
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
    # By gradebook name. None where there is no mark, or one that is in doubt.
    points: dict[str, float | None] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)  # what lies behind `points`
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
    course.assignments([lab])
    roster = roster or {}
    results = {result.student: result for result in read_results(course, lab)}
    collected = {path.parent.name for path in course.root.glob(f"submitted/*/{lab}/")}
    deadlines, described = Deadlines.read(course), Lab.read(course, lab)
    stale = _graded_before_rebuild(described, results)
    with course.gradebook() as gradebook:
        names = enrolled(gradebook)
        sent = submissions(gradebook, lab)
        marks: dict[str, list[Mark]] = defaultdict(list)
        for mark in HandMarks(gradebook.db, described).read(results):
            marks[mark.student].append(mark)
        found = {}
        for student in sorted({*roster, *results, *collected, *sent}):
            result = results.get(student)
            name = roster.get(student) or (result and result.name) or names.get(student, "")
            standing = Standing(student, lab, *described.worth, name)
            current = not _resubmitted(course, student, lab, result)
            if current and result and result.unreadable:
                standing = replace(standing, status=UNREADABLE, note=result.unreadable)
            elif student in stale:
                note = f"the lab has changed since it was graded: run `autograder grade {lab}`"
                standing = replace(standing, status=NEEDS_MARKING, note=note)
            elif current and student in sent:
                standing = replace(standing, marks={mark.name: mark for mark in marks[student]})
                standing = _scored(standing, described, sent[student], result, deadlines)
                if not result and not notebook_paths(course, described, student):
                    standing = _unless_marked(standing)
            elif student in collected or result:
                standing = replace(standing, status=NEEDS_MARKING, note="not graded yet")
            found[student] = standing
    return found


def _graded_before_rebuild(lab: Lab, results: Mapping[str, Result]) -> set[str]:
    """Their marks may be for other exercises, or out of other points."""
    return {student for student, row in results.items() if row.lab_digest not in ("", lab.digest)}


def _resubmitted(course: Course, student: str, lab: str, result: Result | None) -> bool:
    """Whether nbgrader has collected other work than was graded."""
    collected = _stamp(course.submitted(student, lab))
    graded = _stamp(course.autograded(student, lab))
    if result and result.submitted_at:
        graded = datetime.fromisoformat(result.submitted_at)
    return bool(collected and graded and graded.tzinfo and collected != graded)


def _stamp(folder: Path) -> datetime | None:
    try:
        return read_stamp((folder / TIMESTAMP).read_text("utf-8-sig").strip())
    except (OSError, ValueError):
        return None


def _unless_marked(standing: Standing) -> Standing:
    """Where nbgrader fails, it leaves a submission with no notebook and no marks."""
    if any(mark.auto is not None or mark.given for mark in standing.marks.values()):
        return standing
    note = "nbgrader could not grade it; `autograder grade` mends it or says why"
    unknown: dict[str, Any] = dict.fromkeys(["auto_score", "manual_score", "penalty", "score"])
    return replace(standing, status=UNREADABLE, note=note, points={}, **unknown)


def _scored(
    standing: Standing,
    lab: Lab,
    submission: api.SubmittedAssignment,
    result: Result | None,
    deadlines: Deadlines,
) -> Standing:
    marks, lateness = standing.marks, assess(deadlines, submission, result)
    points = {name: marks[name].points if name in marks else None for name in lab.points}
    auto = _total([points[name] for name in points if name not in lab.questions])
    manual = _total([points[name] for name in lab.questions])
    penalty = points_off(lateness, standing.max_score)
    if deadlines.terms(standing.lab).policy is None:
        penalty = sum(book.late_submission_penalty or 0.0 for book in submission.notebooks)
    standing = replace(standing, auto_score=auto, manual_score=manual, points=points)
    standing = replace(standing, lateness=lateness, penalty=penalty)
    if auto is None or manual is None or penalty is None:
        note = "; ".join(filter(None, [*_waiting_for(standing, result), lateness.remedy]))
        return replace(standing, status=NEEDS_MARKING, note=note)
    penalty = min(penalty, max(auto + manual, 0.0))
    score = round(max(auto + manual - penalty, 0.0), 6)
    return replace(standing, status=GRADED, penalty=penalty, score=score)


def _waiting_for(standing: Standing, result: Result | None) -> list[str]:
    """What a marker has still to do, and why."""
    waiting = [name for name, points in standing.points.items() if points is None]
    reasons = [f"to mark: {', '.join(waiting)}"] if waiting else []
    for name in waiting:
        if name in standing.marks and (doubt := standing.marks[name].doubt):
            reasons.append(f"{name}: {doubt}")
        elif result and name in result.held:
            reasons.append(result.held[name])
    return list(dict.fromkeys(reasons))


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
