"""demo."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from autograder.commands.returning import OpenOption, report


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to make its course.")] = Path("labkit-demo"),
    show: OpenOption = True,
) -> None:
    """Make up a class from the iris lab's solutions and known mistakes, grade it, and report."""
    print(
        "Making a synthetic class and grading it. The first run also compiles labkit.", flush=True
    )
    from autograder.demo import LAB, demo_course, grade_demo
    from autograder.pages.feedback import write_feedback

    course = demo_course(folder)
    print(grade_demo(course).text())
    write_feedback(course, LAB)
    print(f"Each synthetic student's feedback is in {course.root / 'feedback'}")
    print(f"To mark their written answers: autograder mark --course {shlex.quote(str(folder))}")
    report([LAB], course.root, show=show)


COMMANDS = [demo]
