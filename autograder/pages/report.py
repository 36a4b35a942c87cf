"""Write the page on a whole class."""

from pathlib import Path

from autograder.course import Course
from autograder.pages.rendering import render
from autograder.pages.tally import Tally
from labkit.commandline import Refusal
from labkit.staging import write_whole


def write_report(course: Course, labs: list[str], out: Path | None = None) -> Path:
    """Write one page on `labs`, by default in the course's reports/ folder. Return its path."""
    out = out or course.root / "reports" / f"{labs[0] if len(labs) == 1 else 'all-labs'}.html"
    if out.suffix.casefold() not in (".html", ".htm"):
        raise Refusal(f"The report is a web page. Name a file such as report.html, not {out}.")
    with course.lock():
        tallies = [Tally(course, lab) for lab in labs]
        page = render("report.html", tallies=tallies, synthetic=course.settings.get("synthetic"))
    write_whole({out: page})
    return out
