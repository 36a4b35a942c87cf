"""Make nbgrader's commands and formgrader's buttons as safe as `autograder`'s own.

A course's `nbgrader_config.py` calls `configure`. The rest is what that points nbgrader to.
"""

from fnmatch import fnmatchcase
from html import escape
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode, v4
from nbgrader.api import Gradebook
from nbgrader.converters import BaseConverter, NbGraderException
from nbgrader.plugins import CsvExportPlugin
from sqlalchemy import URL
from traitlets.config import Config

from autograder.course import Course
from autograder.deadlines.changes import apply_deadlines
from autograder.grade.pipeline import grade_class
from autograder.reports.feedback import write_feedback
from autograder.upgrade import open_course
from labkit.commandline import Refusal

_UNESCAPED = "first_name", "last_name", "student", "notebook_path"  # by formgrader's template
_HARMLESS = {"image/png", "image/jpeg", "text/markdown", "text/plain"}


def configure(config: Config, config_file: str) -> None:
    course = open_course(Path(config_file).parent)
    config.CourseDirectory.root = str(course.root)
    config.CourseDirectory.course_id = course.settings["id"]
    if {"%", "?"} & set(str(course.root)):  # nbgrader would put the path in an address as it is
        path = (course.root / "gradebook.db").as_uri()
        config.CourseDirectory.db_url = str(URL.create("sqlite", database=path, query={"uri": "1"}))
    config.GenerateAssignment.preprocessors = [  # to give the notebook that our build gives
        "nbgrader.preprocessors.IncludeHeaderFooter",
        "nbgrader.preprocessors.InstantiateTests",
        "nbgrader.preprocessors.LockCells",
        "autograder.build.notebooks.ClearAnswers",
        "nbgrader.preprocessors.ClearOutput",
        "nbgrader.preprocessors.CheckCellMetadata",
        "nbgrader.preprocessors.ComputeChecksums",
        "nbgrader.preprocessors.SaveCells",
        "nbgrader.preprocessors.ClearHiddenTests",
        "nbgrader.preprocessors.ClearMarkScheme",
        "nbgrader.preprocessors.ComputeChecksums",
    ]
    config.Autograde.exporter_class = ConfinedGrading
    config.GenerateFeedback.exporter_class = FeedbackPages
    config.ExportApp.plugin_class = ExportWithDeadlines
    _use_exchange(config, course)
    config.HTMLExporter.preprocessors = ["autograder.plugins.AsText"]
    config.HTMLExporter.filters = {"markdown2html": "autograder.markup.markdown"}


def _use_exchange(config: Config, course: Course) -> None:
    if root := course.settings.get("exchange"):
        config.Exchange.root = root
    config.ExchangeFactory.release_assignment = "autograder.release.exchange.ReleaseAssignment"
    config.ExchangeFactory.collect = "autograder.release.exchange.Collect"
    config.ExchangeFactory.release_feedback = "autograder.release.exchange.ReleaseFeedback"
    config.ExchangeCollect.update = True  # otherwise a resubmission is passed over


class _StandIn(NotebookExporter):
    """Puts our own work in the place of a converter's `convert_notebooks`.

    nbgrader has no setting for the converter itself, and its hooks swallow errors. But a converter
    shows itself to the exporter that the settings name, before it touches any submission.
    """

    def __init__(self, parent: BaseConverter, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        self.converter, parent.convert_notebooks = parent, self.convert

    def convert(self) -> None:
        course = Course.open(Path(self.converter.coursedir.root))
        try:
            for lab in sorted({Path(folder).name for folder in self.converter.assignments}):
                for line in self.work(course, lab).splitlines():
                    self.converter.log.info("%s", line)
        except (Refusal, OSError) as refusal:
            self.converter.log.error("%s", refusal)
            raise NbGraderException(str(refusal)) from None

    def wanted(self, student: str) -> bool:
        asked = self.converter.coursedir
        excluded = asked.student_id_exclude.split(",")
        return fnmatchcase(student, asked.student_id) and student not in excluded

    def work(self, course: Course, lab: str) -> str:
        """Do the converter's job for one lab, and return what to log."""
        raise NotImplementedError


class ConfinedGrading(_StandIn):
    def work(self, course: Course, lab: str) -> str:
        return grade_class(course, lab, force=self.converter.force, only=self.wanted).text()


class FeedbackPages(_StandIn):
    """nbgrader's own page would show the hidden tests."""

    def work(self, course: Course, lab: str) -> str:
        return f"Feedback pages written for {lab}: {len(write_feedback(course, lab, self.wanted))}"


class ExportWithDeadlines(CsvExportPlugin):
    """A due date may have been changed in formgrader, which works out no penalties."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course.open(Path(self.config.CourseDirectory.root))
        for lab in course.assignments():
            apply_deadlines(course, gradebook, lab)
        gradebook.db.commit()
        super().export(gradebook)
        self.log.warning(
            "This file has 0 for work that is unmarked, unreadable or missing. "
            "To upload grades, use `autograder export`."
        )


class AsText(Preprocessor):
    """Keeps what students wrote as text, for whoever opens a submission in formgrader."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if "submission_id" not in resources:  # only formgrader's own page has one
            return nb, resources
        for key in _UNESCAPED:
            resources[key] = escape(resources[key] or "")
        nb.cells = [_as_text(cell) for cell in nb.cells]
        nb.metadata.pop("widgets", None)
        return nb, resources


def _as_text(cell: NotebookNode) -> NotebookNode:
    """Our grader keeps no HTML or script of a student's, but stock nbgrader does."""
    if cell.cell_type == "raw":
        return v4.new_markdown_cell(cell.source)
    for output in cell.get("outputs", []):
        if "data" in output:
            output.data = {kind: output.data[kind] for kind in _HARMLESS & output.data.keys()}
            output.metadata = {}
    return cell
