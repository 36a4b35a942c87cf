"""The versions of students' work in words, for the instructor."""

from collections.abc import Iterator
from datetime import datetime

from autograder.course import Course
from autograder.deadlines.terms import Deadlines
from autograder.deadlines.times import show_time
from autograder.inert import plain
from autograder.intake.versions import History, Version
from autograder.results import read_result, read_results
from labkit.commandline import Refusal, quoted
from labkit.paths import files_in, plain_path


def history_of(course: Course, lab: str, student: str) -> History:
    course.assignments([lab])
    result = read_result(course, lab, student)
    if result is None:
        raise Refusal(f"{lab} has no graded work from {student!r}. Give the student's id.")
    return History.read(course, lab, student, result)


def describe_versions(course: Course, lab: str, student: str | None) -> list[str]:
    """One student's versions, or those of everyone who has more than one."""
    course.assignments([lab])
    students = [student] if student else [result.student for result in read_results(course, lab)]
    zone, lines = Deadlines.read(course).zone, []
    for who in students:
        history = history_of(course, lab, who)
        if student or len(history.versions) > 1:
            lines.append(f"{who}: {history.doubt}. Pin one." if history.doubt else f"{who}:")
            for version in history.versions:
                facts = "; ".join(filter(None, _facts(history, version, zone)))
                lines.append(plain(f"  {history.number(version)}. {facts}"))
                lines.append(f"     in {plain_path(history.folder / version.digest)}")
    if not lines:
        return [f"Nobody has more than one version of {lab}."]
    return [
        *lines,
        f"To choose: autograder versions {lab} {quoted(student or 'STUDENT')} --pin NUMBER",
    ]


def _facts(history: History, version: Version, zone: str | None) -> Iterator[str]:
    if version is history.counting:
        yield "COUNTS (pinned)" if history.pinned else "COUNTS"
    yield ", ".join(list(files_in(history.folder / version.digest))[:4]) or version.unreadable
    yield version.source and f"from {version.source}"
    if version.other_lab:
        yield f"it is the {version.other_lab} lab"
    if version.attachment:
        yield f"attachment {version.attachment}"
    if version.flagged_late:
        yield "flagged late"
    times = {"handed in": version.submitted_at, "files dated": version.date[:19]}
    for label, text in (times | {"first seen": version.first_seen}).items():
        if text:
            time = datetime.fromisoformat(text)
            yield f"{label} {show_time(time, zone) if time.tzinfo else time}"
