"""Write feedback in place of nbgrader's `GenerateFeedback`, whose page shows the hidden tests.

As in `takeover`, the exporter does the work when it is made, and leaves the converter none.
"""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter
from nbgrader.converters import GenerateFeedback, NbGraderException

from autograder.course import Course
from autograder.pages.feedback import write_feedback
from labkit.commandline import Refusal


class FeedbackPages(HTMLExporter):
    def __init__(self, parent: GenerateFeedback, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        self.asked, folders, parent.assignments = parent.coursedir, parent.assignments, {}
        for lab in sorted({Path(folder).name for folder in folders}):
            try:
                written = write_feedback(Course.open(Path(self.asked.root)), lab, self._wanted)
            except (Refusal, OSError) as refusal:
                parent.log.error("%s", refusal)
                raise NbGraderException(str(refusal)) from None
            parent.log.info("Feedback pages written for %s: %d", lab, len(written))

    def _wanted(self, student: str) -> bool:
        excluded = self.asked.student_id_exclude.split(",")
        return fnmatchcase(student, self.asked.student_id) and student not in excluded
