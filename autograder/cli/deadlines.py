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
    labs = opened.labs([lab] if lab else None)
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
    days: Annotated[float, _amount(365, "Days after the due date, of 24 hours each.")] = 0,
    hours: Annotated[float, _amount(10_000, "Hours after the due date.")] = 0,
    until: Annotated[str | None, typer.Option(help=f"The student's own due date, {_TIME}")] = None,
    waive: Annotated[bool, typer.Option("--waive", help="No penalty, however late.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Take an extension back.")] = False,
) -> None:
    """Give one student longer, before or after they hand in. It replaces an earlier extension."""
    from autograder.deadlines.changes import set_extension
    from autograder.deadlines.terms import Extension

    if sum(map(bool, (days or hours, until, waive, cancel))) != 1:
        raise Refusal("Give one of --days (or --hours), --until, --waive and --cancel.")
    opened = open_course(course)
    set_extension(opened, lab, student, Extension(24 * days + hours, until, waive))
    _show(opened, lab)


def received(
    lab: LabArgument,
    student: StudentArgument,
    when: Annotated[str, typer.Argument(help=f"The time that the LMS shows, {_TIME}")],
    course: CourseOption = Path(),
) -> None:
    """Say when a student's work arrived, where the download did not: Canvas gives no times."""
    from autograder.deadlines.changes import set_received
    from autograder.deadlines.terms import Deadlines
    from autograder.deadlines.times import read_time

    opened = open_course(course)
    set_received(opened, lab, {student: read_time(when, Deadlines.read(opened).zone)})
    _show(opened, lab)


def _show(course: Course, lab: str) -> None:
    from autograder.reports.deadlines import describe_deadlines

    print(*describe_deadlines(course, lab), sep="\n")


COMMANDS = [due, extend, received]
