"""Do the work of one of nbgrader's converters in its place.

A converter makes its exporter after choosing the submissions and before touching any. That is its
one extension point whose errors are not swallowed, so our exporters do the work when they are made,
and leave the converter nothing to run.
"""

from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import Autograde, BaseConverter, GenerateFeedback, NbGraderException

from autograder.course import Course
from autograder.grading.batch import grade_batch
from autograder.pages.feedback import write_feedback
from labkit.commandline import Refusal

Wanted = Callable[[str], bool]


class ConfinedGrading(NotebookExporter):
    def __init__(self, parent: Autograde, **options: Any) -> None:
        super().__init__(parent=parent, **options)

        def grade(course: Course, lab: str, wanted: Wanted) -> str:
            return grade_batch(course, lab, force=parent.force, only=wanted).text()

        _take_over(parent, grade)


class FeedbackPages(HTMLExporter):
    """nbgrader's own page would show the hidden tests."""

    def __init__(self, parent: GenerateFeedback, **options: Any) -> None:
        super().__init__(parent=parent, **options)

        def write(course: Course, lab: str, wanted: Wanted) -> str:
            return f"Feedback pages written for {lab}: {len(write_feedback(course, lab, wanted))}"

        _take_over(parent, write)


def _take_over(converter: BaseConverter, work: Callable[[Course, str, Wanted], str]) -> None:
    """Do `work` on each lab that the converter was asked for, and log what it returns."""
    asked, folders, converter.assignments = converter.coursedir, converter.assignments, {}
    excluded = asked.student_id_exclude.split(",")

    def wanted(student: str) -> bool:
        return fnmatchcase(student, asked.student_id) and student not in excluded

    try:
        for lab in sorted({Path(folder).name for folder in folders}):
            for line in work(Course.open(Path(asked.root)), lab, wanted).splitlines():
                converter.log.info("%s", line)
    except (Refusal, OSError) as refusal:
        converter.log.error("%s", refusal)
        raise NbGraderException(str(refusal)) from None
