"""mark."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption
from autograder.upgrade import open_course
from labkit.commandline import serve_jupyterlab


def mark(
    lab: Annotated[str | None, typer.Argument(help="The lab. By default, choose there.")] = None,
    jupyter: Annotated[
        list[str] | None, typer.Argument(help="Options for Jupyter, such as --port=8890.")
    ] = None,
    course: CourseOption = Path(),
) -> None:
    """Open formgrader, to mark written answers beside their rubrics. Ctrl-C stops it."""
    opened, options = open_course(course), jupyter or []
    if lab and lab.startswith("-"):  # no lab was named, so this is Jupyter's first option
        options, lab = [lab, *options], None
    page = "/formgrader/gradebook" + (f"/{opened.labs([lab])[0]}/{lab}" if lab else "")
    # A login on one of formgrader's pages would otherwise hold for that page's folder alone.
    one_login = "--IdentityProvider.cookie_options=path=/"
    serve_jupyterlab(opened.root, page, [one_login, *options])


COMMANDS = [mark]
