"""`nbgrader export`, with the course's deadlines applied first."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from autograder.course import Course
from autograder.deadlines.changes import apply_deadlines


class ExportWithDeadlines(CsvExportPlugin):
    """A due date may have been changed in formgrader, which works out no penalties."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course.open(Path(self.config.CourseDirectory.root))
        for lab in course.labs():
            apply_deadlines(course, gradebook, lab)
        gradebook.db.commit()
        super().export(gradebook)
        self.log.warning(
            "This file has 0 for work that is unmarked, unreadable or missing. "
            "To upload grades, use `autograder export`."
        )
