"""Grade in place of nbgrader's `Autograde` converter.

The converter makes its exporter after choosing the submissions and before touching any. That is its
one extension point whose errors are not swallowed, so the exporter does the grading and leaves the
converter nothing to run.
"""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import Autograde, NbGraderException

from autograder.course import Course
from autograder.grading.batch import grade_batch
from labkit.commandline import Refusal


class ConfinedGrading(NotebookExporter):
    def __init__(self, parent: Autograde, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        labs = sorted({Path(folder).name for folder in parent.assignments})
        parent.assignments = {}
        try:
            for lab in labs:
                _grade(parent, lab)
        except (Refusal, OSError) as refusal:
            parent.log.error("%s", refusal)
            raise NbGraderException(str(refusal)) from None


def _grade(converter: Autograde, lab: str) -> None:
    asked = converter.coursedir
    excluded = asked.student_id_exclude.split(",")

    def wanted(student: str) -> bool:
        return fnmatchcase(student, asked.student_id) and student not in excluded

    summary = grade_batch(Course.open(Path(asked.root)), lab, force=converter.force, only=wanted)
    for line in summary.text().splitlines():
        converter.log.info("%s", line)
