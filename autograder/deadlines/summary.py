"""A lab's deadlines in words, for the instructor."""

from collections.abc import Iterator
from datetime import datetime

from autograder.course import Course
from autograder.lateness.assessing import own_due_date
from autograder.lateness.terms import Allowance, Deadlines, Policy
from autograder.lateness.times import from_gradebook, show_time
from autograder.standing import Standing, enrolled, standings


def describe_deadlines(course: Course, lab: str) -> Iterator[str]:
    deadlines = Deadlines.read(course)
    terms, handed_in = deadlines.terms(lab), standings(course, lab)
    with course.gradebook() as gradebook:
        due = from_gradebook(gradebook.find_assignment(lab).duedate)
        known = {*enrolled(gradebook), *handed_in}
    when = f"is due {show_time(due, deadlines.zone)}" if due else "has no due date"
    yield f"{lab} {when}. {(terms.policy or Policy()).describe()}"
    for student, allowance in terms.allowances.items():
        if granted := _granted(allowance, due, deadlines.zone):
            unknown = " No work has come under this id yet: check it." * (student not in known)
            yield f"  {student} {granted}.{unknown}"
    for standing in handed_in.values():
        if standing.lateness.percent is None:
            yield f"  {standing.student} has no score yet, as {standing.lateness.remedy}."
        elif standing.lateness.late:
            cost = f"{standing.penalty or 0:g} points off"
            yield f"  {standing.student}: {standing.lateness.describe()}, {cost}."
    yield from untimed_work(deadlines, lab, list(handed_in.values()))


def _granted(allowance: Allowance, due: datetime | None, zone: str | None) -> str:
    if allowance.waived:
        return "loses nothing for lateness"
    own = own_due_date(due, allowance)
    return f"has until {show_time(own, zone)}" if own and own != due else ""


def untimed_work(deadlines: Deadlines, lab: str, rows: list[Standing]) -> Iterator[str]:
    """Warn where a penalty is set but nothing shows whether the work was late."""
    untimed = [row for row in rows if row.lateness.due and row.lateness.late is None]
    count = sum(bool(row.points) and row.lateness.percent == 0 for row in untimed)
    if count and (deadlines.terms(lab).policy or Policy()).charges:
        yield (
            f"{lab}: {count} sent with no time and no LATE flag, so taken as on time. "
            "To give a time, use `autograder received`."
        )
