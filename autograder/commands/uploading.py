"""due, extend, received and export."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from autograder.commands import CourseOption, LabArgument
from autograder.course import Course
from labkit.commandline import Refusal

StudentArgument = Annotated[str, typer.Argument(help="The student's id, as `export` shows it.")]
_TIME = 'as in "2027-01-31 17:00". A date alone means the end of that day.'


class Format(StrEnum):
    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"
    blackboard = "blackboard"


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

    opened = Course.open(course)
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
    from autograder.deadlines.changes import set_allowance
    from autograder.lateness.terms import Allowance

    if sum(map(bool, (days or hours, until, waive, cancel))) != 1:
        raise Refusal("Give one of --days (or --hours), --until, --waive and --cancel.")
    opened = Course.open(course)
    set_allowance(opened, lab, student, Allowance(24 * days + hours, until, waive))
    _show(opened, lab)


def received(
    lab: LabArgument,
    student: StudentArgument,
    when: Annotated[str, typer.Argument(help=f"The time that the LMS shows, {_TIME}")],
    course: CourseOption = Path(),
) -> None:
    """Say when a student's work arrived, where the download did not: Canvas gives no times."""
    from autograder.deadlines.changes import set_received
    from autograder.lateness.terms import Deadlines
    from autograder.lateness.times import read_time

    opened = Course.open(course)
    set_received(opened, lab, {student: read_time(when, Deadlines.read(opened).zone)})
    _show(opened, lab)


def _show(course: Course, lab: str) -> None:
    from autograder.deadlines.summary import describe_deadlines

    print(*describe_deadlines(course, lab), sep="\n")


def export(
    out: Annotated[Path, typer.Option(help="The file to write.")],
    course: CourseOption = Path(),
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="A plain CSV, or an LMS's.")
    ] = Format.csv,
    roster: Annotated[
        Path | None, typer.Option(help="The class list. For an LMS, the sheet downloaded from it.")
    ] = None,
    lab: Annotated[
        list[str] | None,
        typer.Option(help="Only this lab; may be repeated. By default, all that have work."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(help="The title or id of the lab's column in the LMS's sheet.")
    ] = None,
) -> None:
    """Write the grades as a CSV, or fill in the sheet that your LMS takes back.

    Work that is unmarked, unreadable or missing gets no score, never 0.
    """
    from autograder.lms.export import export_grades

    notes = export_grades(Course.open(course), out, form, roster, lab, column)
    print(*notes, f"Wrote {out}", sep="\n")


COMMANDS = [due, extend, received, export]
