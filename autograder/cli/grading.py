"""grade, versions and demo."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseOption, LabArgument, OpenOption
from autograder.cli.returning import report
from autograder.sandbox.limits import Limits
from autograder.upgrade import open_course
from labkit.commandline import Refusal, quoted

TimeoutOption = Annotated[
    float | None,
    typer.Option(
        min=0.1,
        help="Seconds for each cell and each test.",
        show_default=f"{Limits.seconds:g}; for an assignment with no master, nbgrader's",
    ),
]
MemoryOption = Annotated[int, typer.Option(min=200, help="Megabytes for each notebook.")]
UnconfinedOption = Annotated[
    bool, typer.Option("--unconfined", help="Let students' code read and change all that you can.")
]


def grade(
    lab: LabArgument,
    submissions: Annotated[
        Path | None,
        typer.Argument(
            help="A folder of <student>/<file>, or the zip from your LMS. "
            "By default, the course's own submitted/ folder."
        ),
    ] = None,
    course: CourseOption = Path(),
    timeout: TimeoutOption = None,
    memory: MemoryOption = Limits.memory_mb,
    force: Annotated[
        bool, typer.Option("--force", help="Grade unchanged work too. Manual marks are kept.")
    ] = False,
    unconfined: UnconfinedOption = False,
) -> None:
    """Grade a class's notebooks into the gradebook, and say who needs attention.

    It is safe to run again: unchanged work is skipped, and manual marks are kept.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from autograder.grade.pipeline import grade_class, usual_seconds

    opened, console = open_course(course), Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Grading", total=None)
        summary = grade_class(
            opened,
            lab,
            submissions,
            Limits(timeout or usual_seconds(opened, lab), memory, confined=not unconfined),
            force=force,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    print(summary.text())


def versions(
    lab: LabArgument,
    student: Annotated[
        str | None,
        typer.Argument(help="A student's id, or a group's name. By default, all with several."),
    ] = None,
    course: CourseOption = Path(),
    pin: Annotated[
        int | None, typer.Option(min=1, help="Let this version count, whatever comes later.")
    ] = None,
    unpin: Annotated[bool, typer.Option("--unpin", help="Let the latest count again.")] = False,
    timeout: TimeoutOption = None,
    memory: MemoryOption = Limits.memory_mb,
    unconfined: UnconfinedOption = False,
) -> None:
    """List the versions of students' work, or choose the one that counts and grade it."""
    from autograder.deadlines.terms import Deadlines
    from autograder.grade.pipeline import grade_class, usual_seconds
    from autograder.lms.members import Owners
    from autograder.reports.versions import describe_versions, history_of

    opened = open_course(course)
    student = student and Owners(opened, lab).work_meant(student, Deadlines.read(opened))
    if pin or unpin:
        if not student or (pin and unpin):
            raise Refusal("Name one student, and give either --pin or --unpin.")
        if len(history_of(opened, lab, student).versions) < (pin or 0):
            raise Refusal(f"{student} has no version {pin}. List them without --pin.")
        limits = Limits(timeout or usual_seconds(opened, lab), memory, confined=not unconfined)
        summary = grade_class(opened, lab, limits=limits, pins={student: pin}, only=student.__eq__)
        print(summary.text())
    print(*describe_versions(opened, lab, student), sep="\n")


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to make its course.")] = Path("labkit-demo"),
    show: OpenOption = True,
) -> None:
    """Make up a class from the iris lab's solutions and known mistakes, grade it, and report."""
    print("Making a synthetic class and grading it.", flush=True)
    from autograder.demo import LAB, demo_course, grade_demo
    from autograder.reports.feedback import write_feedback

    course = demo_course(folder)
    print(grade_demo(course).text())
    write_feedback(course, LAB)
    print(f"Each synthetic student's feedback is in {course.root / 'feedback'}")
    print(f"To mark their written answers: autograder mark --course {quoted(folder)}")
    report([LAB], course.root, show=show)


COMMANDS = [grade, versions, demo]
