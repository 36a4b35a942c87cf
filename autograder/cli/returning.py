"""feedback, report, export and members."""

import webbrowser
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption, LabArgument, OpenOption
from autograder.course import Course
from autograder.upgrade import open_course
from labkit.commandline import Refusal

LabsWithWork = Annotated[
    list[str] | None, typer.Argument(help="Which labs. By default, all that have work.")
]


class Upload(StrEnum):
    canvas = "canvas"
    moodle = "moodle"


def feedback(
    labs: LabsWithWork = None,
    course: CourseOption = Path(),
    form: Annotated[
        Upload | None,
        typer.Option("--format", case_sensitive=False, help="Also make this LMS's bulk upload."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The zip to write.", show_default="LAB-feedback.zip")
    ] = None,
) -> None:
    """Write each student a page with their marks, mistakes and comments. It needs no network."""
    from autograder.lms.members import Owners
    from autograder.lms.uploads import write_upload
    from autograder.marking.scores import NEEDS_MARKING, standings
    from autograder.reports.feedback import write_feedback

    opened = open_course(course)
    chosen = _with_work(opened, labs)
    if (form and len(chosen) > 1) or (out and not form):
        raise Refusal("A zip is for one lab and one LMS, as in `feedback iris --format canvas`.")
    for lab in chosen:
        if form:
            print(*write_upload(opened, lab, form, out or Path(f"{lab}-feedback.zip")), sep="\n")
        current = standings(opened, lab).keys() - Owners(opened, lab).replaced
        written = write_feedback(opened, lab, current.__contains__)
        print(f"{lab}: wrote {len(written)} as {opened.feedback('STUDENT', lab) / lab}.html")
        if waiting := sum(row.status == NEEDS_MARKING for row in written):
            print(f"  With no final score yet: {waiting}. Run this again when they are marked.")


def report(
    labs: LabsWithWork = None,
    course: CourseOption = Path(),
    out: Annotated[
        Path | None, typer.Option(help="The page to write.", show_default="in COURSE/reports")
    ] = None,
    show: OpenOption = False,
) -> None:
    """Write one page on the class: scores, pass rates, common mistakes, who needs attention."""
    from autograder.reports.report import write_report

    opened = open_course(course)
    page = write_report(opened, _with_work(opened, labs), out).resolve()
    print(f"The class report is {page}", flush=True)
    if show:
        webbrowser.open(page.as_uri())


def _with_work(course: Course, chosen: list[str] | None) -> list[str]:
    from autograder.marking.scores import standings

    labs = [lab for lab in course.assignments(chosen) if standings(course, lab)]
    if idle := [lab for lab in chosen or [] if lab not in labs] or ([] if labs else ["any lab"]):
        raise Refusal(f"There is no work for {idle[0]} yet. Run `autograder grade` first.")
    return labs


class Format(StrEnum):
    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"
    blackboard = "blackboard"
    brightspace = "brightspace"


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

    notes = export_grades(open_course(course), out, form, roster, lab, column)
    print(*notes, f"Wrote {out}", sep="\n")


def members(
    lab: LabArgument,
    work: Annotated[
        str | None,
        typer.Argument(help="A work's id or its group's name; or a file of students and groups."),
    ] = None,
    students: Annotated[
        list[str] | None, typer.Argument(help="Their ids, as in your grade sheet.")
    ] = None,
    course: CourseOption = Path(),
    clear: Annotated[bool, typer.Option("--clear", help="Forget whose this work is.")] = False,
) -> None:
    """Say whose a group's work is, so that every member gets its mark. With no WORK, show that."""
    from autograder.inert import plain
    from autograder.lms.export import read_roster
    from autograder.lms.members import Owners, members_in, set_members

    opened = open_course(course)
    owners = Owners(opened, opened.assignments([lab])[0])
    if work and not students and not clear:
        if not Path(work).is_file():
            raise Refusal(f"There is no file {work}. Name one, or give a work and its students.")
        work_of = members_in(opened, lab, read_roster(Path(work), set())[0])
        set_members(opened, lab, work_of, replacing=work_of.values())
    elif work:
        called = [each for each in owners.works_called(work) if each not in owners.replaced]
        found = [work] if work in owners.results else called
        if len(found) != 1:
            raise Refusal(f"{len(found)} works in {lab} are called {work!r}. Give the work's id.")
        set_members(opened, lab, dict.fromkeys(students or [], found[0]), replacing=found)
    print(*map(plain, Owners(opened, lab).describe()), sep="\n")


COMMANDS = [feedback, report, export, members]
