"""A lab's deadlines in words, for the instructor."""

from collections.abc import Iterator
from datetime import datetime

from autograder.course import Course
from autograder.deadlines.lateness import own_due_date
from autograder.deadlines.terms import Deadlines, Extension, Policy, is_called
from autograder.deadlines.times import show_time
from autograder.gradebook import enrolled, from_gradebook
from autograder.marking.scores import standings, untimed_work
from autograder.results import read_results


def describe_deadlines(course: Course, lab: str) -> Iterator[str]:
    deadlines = Deadlines.read(course)
    terms, handed_in = deadlines.terms(lab), standings(course, lab)
    with course.gradebook() as gradebook:
        due = from_gradebook(gradebook.find_assignment(lab).duedate)
        known = {*enrolled(gradebook), *handed_in}
    when = f"is due {show_time(due, deadlines.zone)}" if due else "has no due date"
    yield f"{lab} {when}. {(terms.policy or Policy()).describe()}"
    for student, extension in terms.allowances.items():
        if granted := _granted(extension, due, deadlines.zone):
            remark = "" if student in known else " No work has come under this id yet: check it."
            if (work := deadlines.members(lab).get(student)) and work != student:
                remark = f" That counts for their work, {work}."
            elif remark and any(is_called(result, student) for result in read_results(course, lab)):
                remark = ""
            yield f"  {student} {granted}.{remark}"
    for standing in handed_in.values():
        if standing.lateness.percent is None:
            yield f"  {standing.student} has no score yet, as {standing.lateness.remedy}."
        elif standing.lateness.late:
            cost = f"{standing.penalty or 0:g} points off"
            yield f"  {standing.student}: {standing.lateness.describe()}, {cost}."
    yield from untimed_work(deadlines, lab, list(handed_in.values()))


def _granted(extension: Extension, due: datetime | None, zone: str | None) -> str:
    if extension.waived:
        return "loses nothing for lateness"
    own = own_due_date(due, extension, zone)
    return f"has until {show_time(own, zone)}" if own and own != due else ""
