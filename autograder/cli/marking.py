"""mark, split and merge."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption, LabArgument
from autograder.upgrade import open_course
from labkit.commandline import Refusal


def mark(
    lab: Annotated[str | None, typer.Argument(help="The lab. By default, choose there.")] = None,
    course: CourseOption = Path(),
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The port on this machine.", show_default="a free one"),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Mark written answers, and all that is held for a person, in a browser. Ctrl-C stops it."""
    from autograder.marking.server import serve

    opened = open_course(course)
    labs = opened.assignments([lab] if lab else None)
    if not labs:
        raise Refusal("The course has no lab yet. Run `autograder build`.")
    last_graded = max(labs, key=lambda name: _modified(opened.results(name)))
    serve(opened, last_graded, port, browser)


def _modified(folder: Path) -> float:
    return folder.stat().st_mtime if folder.is_dir() else 0.0


class By(StrEnum):
    share = "share"
    question = "question"


def split(
    lab: LabArgument,
    assistants: Annotated[
        list[str], typer.Argument(help="Their names. NAME=TASK,TASK gives one of them those tasks.")
    ],
    course: CourseOption = Path(),
    by: Annotated[
        By, typer.Option(help="An equal share of every question, or whole questions.")
    ] = By.share,
    out: Annotated[
        Path | None, typer.Option(help="The folder to write in.", show_default="COURSE/assistants")
    ] = None,
) -> None:
    """Write each assistant one file of answers to mark. It needs only a browser."""
    from autograder.marking import assistants as sharing

    opened = open_course(course)
    folder = out or opened.root / "assistants"
    for path, counts in sharing.split(opened, lab, assistants, by == By.question, folder).items():
        listed = ", ".join(f"{count} of {task}" for task, count in counts.items())
        print(f"{path}: {listed}" if counts else f"Nothing was left for {path.name}.")
    print("The files hold the model answers. Give `autograder merge` the marks that come back.")


def merge(
    files: Annotated[list[Path], typer.Argument(help="The .json files that assistants sent back.")],
    course: CourseOption = Path(),
) -> None:
    """Save the assistants' marks. A conflict or a changed answer is shown, not overwritten."""
    from autograder.marking import assistants as sharing

    for line in sharing.merge(open_course(course), files):
        print(line)


COMMANDS = [mark, split, merge]
