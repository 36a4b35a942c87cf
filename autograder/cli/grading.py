"""grade and demo."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption, LabArgument, OpenOption
from autograder.cli.returning import report
from autograder.sandbox.limits import Limits
from autograder.upgrade import open_course


def grade(
    lab: LabArgument,
    submissions: Annotated[
        Path | None,
        typer.Argument(
            help="A folder of <student>/<file>, or the zip from Canvas, Moodle or Blackboard. "
            "By default, the course's own submitted/ folder."
        ),
    ] = None,
    course: CourseOption = Path(),
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds for each cell and each test.")
    ] = Limits.seconds,
    memory: Annotated[
        int, typer.Option(min=200, help="Megabytes for each notebook.")
    ] = Limits.memory_mb,
    force: Annotated[
        bool, typer.Option("--force", help="Grade unchanged work too. Manual marks are kept.")
    ] = False,
    unconfined: Annotated[
        bool,
        typer.Option("--unconfined", help="Let students' code read and change all that you can."),
    ] = False,
) -> None:
    """Grade a class's notebooks into the gradebook, and say who needs attention.

    It is safe to run again: unchanged work is skipped, and manual marks are kept.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from autograder.grade.pipeline import grade_class

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Grading", total=None)
        summary = grade_class(
            open_course(course),
            lab,
            submissions,
            Limits(timeout, memory, confined=not unconfined),
            force=force,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    print(summary.text())


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to make its course.")] = Path("labkit-demo"),
    show: OpenOption = True,
) -> None:
    """Make up a class from the iris lab's solutions and known mistakes, grade it, and report."""
    print(
        "Making a synthetic class and grading it. The first run also compiles labkit.", flush=True
    )
    from autograder.demo import LAB, demo_course, grade_demo
    from autograder.reports.feedback import write_feedback

    course = demo_course(folder)
    print(grade_demo(course).text())
    write_feedback(course, LAB)
    print(f"Each synthetic student's feedback is in {course.root / 'feedback'}")
    print(f"To mark their written answers: autograder mark --course {shlex.quote(str(folder))}")
    report([LAB], course.root, show=show)


COMMANDS = [grade, demo]
