"""Grade a class. This starts the fork server first, so that it loads while nbgrader does."""

from collections.abc import Callable
from pathlib import Path

from autograder.course import Course
from autograder.grading.summary import Summary
from autograder.intake.collecting import collect, submitted_folder
from autograder.running.limits import Limits
from autograder.running.sandbox import ForkServer
from labkit.commandline import Refusal

Progress = Callable[[int, int], None]


def grade_batch(
    course: Course,
    lab: str,
    submissions: Path | None = None,
    limits: Limits | None = None,
    *,
    force: bool = False,
    only: Callable[[str], bool] | None = None,
    progress: Progress = lambda done, total: None,
) -> Summary:
    """Grade every submission that is new or changed, and commit each student as they finish.

    Parameters
    ----------
    course, lab
    submissions : Path, optional
        A folder of `<student>/<file>`, or an LMS's zip. By default, the course's submitted/.
    limits : Limits, optional
    force : bool
        Grade unchanged work too, and let older work replace newer.
    only : callable, optional
        Says by id which students to grade. Without it, everyone who was graded against an earlier
        version of the lab is graded again, in `submissions` or not.
    progress : callable
        Called with the number of students dealt with, and their total.
    """
    course.labs([lab])
    source = submissions or submitted_folder(course)
    with (
        course.lock(),
        ForkServer(limits or Limits(), [course.root, source]) as server,
        collect(source, course, lab) as (arrived, strays),
    ):
        from sqlalchemy.exc import OperationalError

        from autograder.grading.marking_run import MarkingRun

        summary = Summary(lab, strays=["/".join(entry.parts) for entry in strays])
        try:
            with course.gradebook() as gradebook:
                run = MarkingRun(course, gradebook, server, summary, force)
                chosen = [sent for sent in arrived if only is None or only(sent.student)]
                run.grade(chosen if only else chosen + run.out_of_date(chosen), progress)
        except OperationalError as error:
            raise Refusal(
                f"Cannot write the gradebook: {error.orig}. The same command will finish the job."
            ) from None
    return summary
