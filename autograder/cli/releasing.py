"""release and gradescope."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption, LabArgument, LabsArgument
from autograder.course import Course
from autograder.sandbox.limits import Limits
from autograder.upgrade import open_course
from labkit.commandline import PyodideOption, Refusal, quoted


def release(
    labs: LabsArgument = None,
    course: CourseOption = Path(),
    out: Annotated[
        Path | None,
        typer.Option(help="A .zip, or a new folder.", show_default="clustering-course.zip"),
    ] = None,
    exchange: Annotated[
        Path | None,
        typer.Option(help="On a JupyterHub: post the labs in this shared folder, for nbgrader."),
    ] = None,
    site: Annotated[
        Path | None,
        typer.Option(help="Build a website in this folder, where the labs run in the browser."),
    ] = None,
    pyodide: PyodideOption = None,
) -> None:
    """Make the bundle that students install: labs, chapters, labkit and data, but no answers."""
    from autograder.release.bundle import write_bundle
    from autograder.release.handout import student_files
    from labkit.site import build_site

    if pyodide and not site:
        raise Refusal("--pyodide is for a site. Name its folder with --site.")
    opened = open_course(course)
    chosen = opened.labs(labs)
    if site:
        build_site(site, student_files(opened, chosen), pyodide)
    if out or not (exchange or site):
        out = out or Path("clustering-course.zip")
        write_bundle(opened, chosen, out)
        print(f"Wrote {out} with the labs {', '.join(chosen)}. Its README tells students the rest.")
    if exchange:
        _post(opened, chosen, exchange)


def _post(course: Course, labs: list[str], exchange: Path) -> None:
    from autograder.release.exchange import release_to_exchange

    config = quoted(release_to_exchange(course, labs, exchange))
    print(
        f"Posted {', '.join(labs)}, and closed the course folder to other users.",
        "Each student runs this once (or an administrator copies the file to /etc/jupyter):",
        f"  mkdir -p ~/.jupyter && cp -i {config} ~/.jupyter/",
        "They then fetch and submit under Nbgrader > Assignment List in JupyterLab.",
        f"To collect, run `nbgrader collect {labs[0]}` in the course folder.",
        sep="\n",
    )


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
    from autograder.release.gradescope import write_zip

    opened = open_course(course)
    out = out or Path(f"{lab}-gradescope.zip")
    items = write_zip(opened, lab, out, timeout)
    automatic = sum(sum(item.points.values()) for item in items if item.rubric is None)
    print(f"Wrote {out}. Keep it from students: it holds the hidden cases.")
    print(f"On Gradescope, give the autograder {automatic:g} points and at least 2 GB of memory.")
    if questions := [item for item in items if item.rubric is not None]:
        print("Enable manual grading, and add these to the outline:")
    for item in questions:
        print(f"  {item.label}: {item.title} (points: {item.points[item.name]:g})")


COMMANDS = [release, gradescope]
