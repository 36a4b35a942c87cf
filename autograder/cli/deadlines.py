"""due, extend and received."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption, LabArgument, StudentArgument
from autograder.course import Course
from autograder.upgrade import open_course
from labkit.commandline import Refusal

_TIME = 'as in "2027-01-31 17:00". A date alone means the end of that day.'


def _number(value: float | str | None) -> float | str | None:
    if value != value:
        raise typer.BadParameter("It must be a number.")
    return value


def _amount(limit: float, help: str) -> typer.models.OptionInfo:
    return typer.Option(min=0, max=limit, callback=_number, help=help)


def due(
    lab: Annotated[str | None, typer.Argument(help="The lab. By default, show them all.")] = None,
    when: Annotated[str | None, typer.Argument(help=f"`none`, or a time, {_TIME}")] = None,
    course: CourseOption = Path(),
    timezone: Annotated[
        str | None,
        typer.Option(help="The zone of your times and your LMS's, such as Europe/London."),
    ] = None,
    penalty: Annotated[float | None, _amount(100, "Per cent that late work loses once.")] = None,
    per_day: Annotated[float | None, _amount(100, "Per cent lost for each day begun.")] = None,
    grace_minutes: Annotated[float | None, _amount(10_000, "Lateness that is free.")] = None,
    flagged_days: Annotated[
        int | None, _amount(365, "Days to count for Canvas's LATE flag, which has no time.")
    ] = None,
) -> None:
    """Set or show a lab's due date and late policy. Scores follow at once, with no regrading.

    Percentages are of the lab's maximum. Whatever you leave out stays as it was.
    """
    from autograder.deadlines.changes import set_due, set_zone

    opened = open_course(course)
    labs = opened.assignments([lab] if lab else None)
    options = {
        "penalty": penalty,
        "per_day": per_day,
        "grace_minutes": grace_minutes,
        "flagged_days": flagged_days,
    }
    policy = {name: value for name, value in options.items() if value is not None}
    if timezone:
        set_zone(opened, timezone)
    for name in labs:
        if when or policy:
            set_due(opened, name, when, **policy)
        _show(opened, name)


def extend(
    lab: LabArgument,
    student: StudentArgument,
    course: CourseOption = Path(),
    days: Annotated[float, _amount(365, "Days after the due date, to the same hour.")] = 0,
    hours: Annotated[float, _amount(10_000, "Hours after the due date.")] = 0,
    until: Annotated[str | None, typer.Option(help=f"The student's own due date, {_TIME}")] = None,
    waive: Annotated[bool, typer.Option("--waive", help="No penalty, however late.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Take an extension back.")] = False,
) -> None:
    """Give one student longer, before or after they hand in. It replaces an earlier extension.

    A group has the longest extension of any of its members.
    """
    from autograder.deadlines.changes import set_extension
    from autograder.deadlines.terms import Deadlines, Extension
    from autograder.lms.members import Owners

    if sum(map(bool, (days or hours, until, waive, cancel))) != 1:
        raise Refusal("Give one of --days (or --hours), --until, --waive and --cancel.")
    opened = open_course(course)
    owners, deadlines = Owners(opened, opened.assignments([lab])[0]), Deadlines.read(opened)
    if not cancel:
        owners.work_meant(student, deadlines)  # refuses whatever could mean two works
    set_extension(opened, lab, student, Extension(hours, until, waive, days))
    _show(opened, lab)


def received(
    lab: LabArgument,
    student: Annotated[
        str | None, typer.Argument(help="A student's id, or a file of times for the class.")
    ] = None,
    when: Annotated[str | None, typer.Argument(help=f"What the LMS shows, {_TIME}")] = None,
    course: CourseOption = Path(),
    file: Annotated[
        Path | None, typer.Option(help="A table of ids and times, or Moodle's worksheet.")
    ] = None,
    rest: Annotated[
        str | None, typer.Option(help="The time of all the work that still has none.")
    ] = None,
) -> None:
    """Say when work arrived, where the download did not: Canvas and Moodle give no times."""
    from autograder.deadlines.changes import set_received
    from autograder.deadlines.terms import Deadlines
    from autograder.deadlines.times import read_time
    from autograder.lms.arrivals import read_arrivals
    from autograder.lms.members import Owners
    from autograder.marking.scores import standings

    if student and not when and not file and Path(student).is_file():
        file, student = Path(student), None
    if sum(map(bool, (student, file, rest))) != 1 or bool(student) != bool(when):
        raise Refusal("Give a student and a time, or a --file of times, or --rest with a time.")
    opened = open_course(course)
    if file:
        print(
            *read_arrivals(opened, opened.assignments([lab])[0], file) or ["No new times."],
            sep="\n",
        )
    else:
        deadlines = Deadlines.read(opened)
        time = read_time(when or rest or "", deadlines.zone)
        student = student and Owners(opened, lab).work_meant(student, deadlines)
        rows = [] if student else standings(opened, lab).values()
        untimed = [row.student for row in rows if row.points and row.lateness.has_no_time]
        set_received(opened, lab, dict.fromkeys([student] if student else untimed, time))
    _show(opened, lab)


def _show(course: Course, lab: str) -> None:
    from autograder.reports.deadlines import describe_deadlines

    print(*describe_deadlines(course, lab), sep="\n")


COMMANDS = [due, extend, received]
