"""mark, feedback, report and gradescope."""

import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from autograder.commands import CourseOption, LabArgument
from autograder.course import Course
from autograder.running.limits import Limits
from labkit.commandline import Refusal, serve_jupyterlab

LabsWithWork = Annotated[
    list[str] | None, typer.Argument(help="Which labs. By default, all that have work.")
]
OpenOption = Annotated[bool, typer.Option("--open/--no-open", help="Show it in a browser.")]


def mark(
    lab: Annotated[str | None, typer.Argument(help="The lab. By default, choose there.")] = None,
    jupyter: Annotated[
        list[str] | None, typer.Argument(help="Options for Jupyter, such as --port=8890.")
    ] = None,
    course: CourseOption = Path(),
) -> None:
    """Open formgrader, to mark written answers beside their rubrics. Ctrl-C stops it."""
    opened, options = Course.open(course), jupyter or []
    if lab and lab.startswith("-"):  # no lab was named, so this is Jupyter's first option
        options, lab = [lab, *options], None
    page = "/formgrader/gradebook" + (f"/{opened.labs([lab])[0]}/{lab}" if lab else "")
    # A login on one of formgrader's pages would otherwise hold for that page's folder alone.
    one_login = "--IdentityProvider.cookie_options=path=/"
    serve_jupyterlab(opened.root, page, [one_login, *options])


def feedback(labs: LabsWithWork = None, course: CourseOption = Path()) -> None:
    """Write each student a page with their marks, mistakes and comments. It needs no network."""
    from autograder.pages.feedback import write_feedback
    from autograder.standing import NEEDS_MARKING

    opened = Course.open(course)
    for lab in _with_work(opened, labs):
        written = write_feedback(opened, lab)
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
    from autograder.pages.report import write_report

    opened = Course.open(course)
    page = write_report(opened, _with_work(opened, labs), out).resolve()
    print(f"The class report is {page}", flush=True)
    if show:
        webbrowser.open(page.as_uri())


def _with_work(course: Course, chosen: list[str] | None) -> list[str]:
    from autograder.standing import standings

    labs = [lab for lab in course.labs(chosen) if standings(course, lab)]
    if idle := [lab for lab in chosen or [] if lab not in labs] or ([] if labs else ["any lab"]):
        raise Refusal(f"There is no work for {idle[0]} yet. Run `autograder grade` first.")
    return labs


def gradescope(
    lab: LabArgument,
    course: CourseOption = Path(),
    out: Annotated[
        Path | None, typer.Option(help="The zip to write.", show_default="LAB-gradescope.zip")
    ] = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds for each cell and each test.")
    ] = Limits.seconds,
) -> None:
    """Make an autograder zip for a Gradescope programming assignment."""
    from autograder.gradescope.packing import write_zip

    opened = Course.open(course)
    out = out or Path(f"{lab}-gradescope.zip")
    items = write_zip(opened, lab, out, timeout)
    automatic = sum(sum(item.points.values()) for item in items if item.rubric is None)
    print(f"Wrote {out}. Keep it from students: it holds the hidden cases.")
    print(f"On Gradescope, give the autograder {automatic:g} points and at least 2 GB of memory.")
    if questions := [item for item in items if item.rubric is not None]:
        print("Enable manual grading, and add these to the outline:")
    for item in questions:
        print(f"  {item.label}: {item.title} (points: {item.points[item.name]:g})")


COMMANDS = [mark, feedback, report, gradescope]
