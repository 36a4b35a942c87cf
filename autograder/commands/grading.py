"""grade."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.commands import CourseOption, LabArgument
from autograder.running.limits import Limits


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

    from autograder.course import Course
    from autograder.grading.batch import grade_batch

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Grading", total=None)
        summary = grade_batch(
            Course.open(course),
            lab,
            submissions,
            Limits(timeout, memory, confined=not unconfined),
            force=force,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    print(summary.text())


COMMANDS = [grade]
