"""export."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.commands import CourseOption


def export(
    out: Annotated[Path, typer.Option(help="The file to write.")], course: CourseOption = Path()
) -> None:
    """Write the grades as a CSV with one row for each student and lab."""
    from autograder.course import Course
    from autograder.lms.plain import plain_csv
    from autograder.staging import write_whole
    from autograder.standing import standings

    opened = Course.open(course)
    rows = [row for lab in opened.labs() for row in standings(opened, lab).values()]
    write_whole({out: plain_csv(rows)})
    print(f"Wrote {out}: {len(rows)} rows.")


COMMANDS = [export]
