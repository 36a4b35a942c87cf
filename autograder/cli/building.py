"""init, build, update and solutions."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption, LabsArgument
from autograder.course import Course
from autograder.upgrade import open_course
from labkit.commandline import Refusal


def init(
    course: Annotated[Path, typer.Argument(help="The folder to make the course in.")],
    lab: Annotated[
        list[str] | None, typer.Option(help="Include only this lab. May be repeated.")
    ] = None,
    last_term: Annotated[
        Path | None,
        typer.Option("--from", help="Start a new term with this course's masters, not labkit's."),
    ] = None,
) -> None:
    """Make an nbgrader course holding the labs, with hidden cases of its own."""
    from autograder.build.install import create_course

    made = create_course(course, lab or [], Course.open(last_term) if last_term else None)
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
        for note in lab.notes:
            print(f"  Note: {note}")


def update(
    labs: LabsArgument = None,
    course: CourseOption = Path(),
    diff: Annotated[bool, typer.Option("--diff", help="Show labkit's changes.")] = False,
    take: Annotated[bool, typer.Option("--take", help="Merge them in, and rebuild.")] = False,
    skip: Annotated[bool, typer.Option("--skip", help="Do not offer them again.")] = False,
) -> None:
    """After an upgrade, show which shipped labs have changed, or take the changes.

    Your own edits stay. To add a shipped lab that the course lacks, name it with --take.
    """
    from autograder.build.updating import updates

    if take and skip:
        raise Refusal("Give either --take or --skip.")
    found = updates(open_course(course), labs or [])
    for each in found:
        if take and (each.is_new or (labs and each.own is None)):
            print(*each.take(), sep="\n", flush=True)
        elif skip and each.is_new:
            each.skip()
            print(f"{each.name}: left as you have it.")
        else:
            print(each.describe(), *(each.diff() if diff and each.is_new else []), sep="\n")
    if any(each.is_new for each in found) and not skip:
        then = "Release the labs again, and grade again any that have work."
        print(then if take else "See the changes with --diff, and take them with --take.")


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


COMMANDS = [init, build, update, solutions]
