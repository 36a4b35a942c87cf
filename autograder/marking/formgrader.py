"""The marker's view: add each rubric while formgrader renders a submission. Nothing is saved."""

from html import escape
from pathlib import Path
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode, v4

from autograder.course import Course
from autograder.lab import Lab
from autograder.markup import render

_UNESCAPED = "first_name", "last_name", "student", "notebook_path"  # by formgrader's template
_HARMLESS = {"image/png", "image/jpeg", "text/markdown", "text/plain"}


class MarkersView(Preprocessor):
    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if "submission_id" not in resources:  # only formgrader's own page has one
            return nb, resources
        for key in _UNESCAPED:
            resources[key] = escape(resources[key] or "")
        resources["guides"] = self._guides(resources["assignment_id"])
        nb.cells = [_as_text(cell) for cell in nb.cells]
        nb.metadata.pop("widgets", None)
        return nb, resources

    def _guides(self, lab: str) -> dict[str, str]:
        """By the question's name. A course may also hold assignments that are not labs."""
        course = Course(Path(self.config.CourseDirectory.root))
        items = Lab.read(course, lab).tasks if lab in course.labs() else []
        questions = [item for item in items if item.rubric is not None]
        return {item.name: render("rubric.html", item=item).decode() for item in questions}


def _as_text(cell: NotebookNode) -> NotebookNode:
    """Our grader keeps no HTML or script of a student's, but stock nbgrader does."""
    if cell.cell_type == "raw":
        return v4.new_markdown_cell(cell.source)
    for output in cell.get("outputs", []):
        if "data" in output:
            output.data = {kind: output.data[kind] for kind in _HARMLESS & output.data.keys()}
            output.metadata = {}
    return cell
