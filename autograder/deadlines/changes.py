"""Change a lab's deadlines, and bring the gradebook into line without regrading."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from nbgrader.api import Gradebook

from autograder.course import Course
from autograder.deadlines.lateness import assess, digest_of_work, points_off
from autograder.deadlines.terms import Deadlines, Extension, Policy, Receipt
from autograder.deadlines.times import known_zone, read_time
from autograder.gradebook import for_gradebook, from_gradebook, submissions
from autograder.results import read_result
from labkit.commandline import Refusal
from labkit.staging import staged


def apply_deadlines(course: Course, gradebook: Gradebook, lab: str) -> None:
    """Give nbgrader each submission's time, extension and penalty. The caller commits."""
    _apply(course, gradebook, lab, Deadlines.read(course))


def _apply(course: Course, gradebook: Gradebook, lab: str, deadlines: Deadlines) -> None:
    assignment, terms = gradebook.find_assignment(lab), deadlines.terms(lab)
    due, max_score = from_gradebook(assignment.duedate), assignment.max_score
    for student, submission in submissions(gradebook, lab).items():
        lateness = assess(deadlines, submission, read_result(course, lab, student))
        submission.timestamp = for_gradebook(lateness.submitted_at) or submission.timestamp
        submission.extension = (lateness.due - due or None) if due and lateness.due else None
        if terms.policy:
            # Not capped at the score, as nbgrader's export does that: marks given later count.
            penalty = points_off(lateness, max_score) or None
            for notebook in submission.notebooks:  # nbgrader adds theirs up, so one has it all
                is_first = notebook.notebook is assignment.notebooks[0]
                notebook.late_submission_penalty = penalty if is_first else None


@contextmanager
def changing(course: Course, lab: str | None) -> Iterator[tuple[Deadlines, Gradebook]]:
    """The file and the gradebook change together or not at all."""
    labs = course.assignments([lab] if lab else None)
    with course.lock(), course.gradebook() as gradebook:
        deadlines = Deadlines.read(course)
        yield deadlines, gradebook
        for name in labs:
            _apply(course, gradebook, name, deadlines)
        with staged({Deadlines.path(course): deadlines.text()}):
            gradebook.db.commit()


def set_zone(course: Course, zone: str) -> None:
    """Due dates already set stay at the same instant."""
    with changing(course, None) as (deadlines, _):
        deadlines.zone = known_zone(zone)


def set_due(course: Course, lab: str, when: str | None, **policy: Any) -> None:
    """Set the due date, if given ("none" removes it), and the named fields of the `Policy`."""
    with changing(course, lab) as (deadlines, gradebook):
        terms = deadlines.terms(lab)
        if when is not None:
            due = None if when.casefold() == "none" else read_time(when, deadlines.zone)
            gradebook.find_assignment(lab).duedate = for_gradebook(due)
        if policy:
            terms.policy = replace(terms.policy or Policy(), **policy)


def set_extension(course: Course, lab: str, student: str, extension: Extension) -> None:
    """Replace what the student was granted before. They need not have handed anything in."""
    with changing(course, lab) as (deadlines, gradebook):
        due = from_gradebook(gradebook.find_assignment(lab).duedate)
        if not due and (extension.days or extension.hours or extension.until):
            raise Refusal(f"{lab} has no due date to extend. Set one with `autograder due`.")
        if due and extension.until:
            until = read_time(extension.until, deadlines.zone)
            if until <= due:
                raise Refusal(f"{extension.until} is no later than {lab} is due for everyone.")
            extension = Extension(until=until.isoformat())
        terms = deadlines.terms(lab)
        terms.allowances.pop(student, None)  # the last in the file is the last granted
        if extension == Extension() and deadlines.twofold(lab, student):
            terms.lapsed = sorted({*terms.lapsed, student, deadlines.members(lab)[student]} - {""})
        else:
            terms.allowances[student] = extension


def set_received(course: Course, lab: str, times: Mapping[str, datetime]) -> None:
    """Record when the work now in the gradebook arrived, by student."""
    with changing(course, lab) as (deadlines, gradebook):
        sent = submissions(gradebook, lab)
        for student, time in times.items():
            if student not in sent:
                raise Refusal(f"{lab} has no graded work from {student!r}. Give the student's id.")
            work = digest_of_work(read_result(course, lab, student))
            deadlines.terms(lab).receipts[student] = Receipt(time.isoformat(), work)
