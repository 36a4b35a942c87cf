"""Grade one submission against a lab's source folder, without a course."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.intake.files import Allowance, Unreadable, file_entry, folder_entries, read_entries
from autograder.results import Result
from autograder.running.limits import Limits
from autograder.running.sandbox import ForkServer

if TYPE_CHECKING:
    from nbformat import NotebookNode


def grade_file(
    submitted: Path,
    source: Path,
    lab: str | None = None,
    limits: Limits | None = None,
    private: Iterable[Path] = (),
) -> tuple[Result, "NotebookNode"]:
    """Return what grading found, and the autograded notebook.

    Parameters
    ----------
    submitted : Path
        A notebook, an archive, or a folder of one student's files.
    source : Path
        A copy of a course's `source/<lab>` folder.
    lab : str, optional
        The lab's name, if that is not the folder's.
    limits : Limits, optional
    private : paths
        Anything else that lies among Python's libraries and that students must not read.
    """
    result = Result("student", lab or source.name)
    with ForkServer(limits or Limits(), [source, submitted, *private]) as server:
        from autograder.grading.grader import Grader  # slow, so it loads beside the server
        from autograder.grading.lab import Lab

        alone = not submitted.is_dir()
        entries = [file_entry(submitted, submitted.parent)] if alone else folder_entries(submitted)
        try:
            files = read_entries(list(entries), Allowance())
        except Unreadable as why:
            files, result.unreadable = {}, str(why)
        with Grader(server, Lab.read(source, result.lab)) as grader:
            graded = grader.finish(grader.start(result, files))
    return graded.result, graded.notebook
