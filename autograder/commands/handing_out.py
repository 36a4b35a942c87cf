"""release."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from autograder.commands import CourseOption, LabsArgument
from autograder.course import Course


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
) -> None:
    """Make the bundle that students install: labs, chapters, labkit and data, but no answers."""
    from autograder.handout.bundle import write_bundle

    opened = Course.open(course)
    chosen = opened.labs(labs)
    if out or not exchange:
        out = out or Path("clustering-course.zip")
        write_bundle(opened, chosen, out)
        print(f"Wrote {out} with the labs {', '.join(chosen)}. Its README tells students the rest.")
    if exchange:
        _post(opened, chosen, exchange)


def _post(course: Course, labs: list[str], exchange: Path) -> None:
    from autograder.handout.hub import release_to_exchange

    config = shlex.quote(str(release_to_exchange(course, labs, exchange)))
    print(
        f"Posted {', '.join(labs)}, and closed the course folder to other users.",
        "Each student runs this once (or an administrator copies the file to /etc/jupyter):",
        f"  mkdir -p ~/.jupyter && cp -i {config} ~/.jupyter/",
        "They then fetch and submit under Nbgrader > Assignment List in JupyterLab.",
        f"To collect, run `nbgrader collect {labs[0]}` in the course folder.",
        sep="\n",
    )


COMMANDS = [release]
