"""init, build and solutions."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption, LabsArgument
from autograder.upgrade import open_course


def init(
    course: Annotated[Path, typer.Argument(help="The folder to make the course in.")],
    lab: Annotated[
        list[str] | None, typer.Option(help="Include only this lab. May be repeated.")
    ] = None,
) -> None:
    """Make an nbgrader course holding the labs, with hidden cases of its own."""
    from autograder.build.install import create_course

    made = create_course(course, lab or [])
    print(f"Made {made.root} with the labs {', '.join(made.labs())}.")
    print(
        "Keep it from students: it holds the solutions. Hand out what `autograder release` makes."
    )


def build(
    labs: LabsArgument = None,
    course: CourseOption = Path(),
    discard_marks: Annotated[
        bool, typer.Option(help="Drop a question even if it has manual marks or comments.")
    ] = False,
) -> None:
    """Rebuild labs from their masters, after checking that every exercise marks rightly.

    In a course this reads masters/. In labkit's own checkout it renews notebooks/labs, and the
    exercises that end each chapter (name one as chapter3).
    """
    from autograder.build.install import build_checkout, build_course, is_checkout
    from autograder.build.practice import renew_chapters

    if is_checkout(course):
        chapters = [name for name in labs or [] if name.startswith("chapter")]
        others = [name for name in labs or [] if name not in chapters]
        built = build_checkout(others) if others or not labs else []
        if chapters or not labs:
            for practice in renew_chapters(chapters):
                print(f"Built {practice.name}: {len(practice.tasks)} exercises.")
    else:
        built = build_course(open_course(course), labs or [], discard_marks)
    for lab in built:
        mistakes = sum(len(record.explanations) for record in lab.visible.values())
        print(f"Built {lab.master.name}: {len(lab.visible)} exercises, {mistakes} known mistakes.")


def solutions(
    labs: LabsArgument = None,
    course: CourseOption = Path(),
    out: Annotated[Path, typer.Option(help="Where to put them.")] = Path("solutions"),
) -> None:
    """Write worked notebooks: solutions, model answers and outputs, but no hidden cases.

    Outside a course, this uses the labs as shipped.
    """
    from autograder.build.lab import write_worked

    for path in write_worked(course, labs or [], out):
        print(f"Wrote {path}")


COMMANDS = [init, build, solutions]
