"""Keep what students wrote as text, for whoever still opens a submission in formgrader."""

from html import escape
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode, v4

_UNESCAPED = "first_name", "last_name", "student", "notebook_path"  # by formgrader's template
_HARMLESS = {"image/png", "image/jpeg", "text/markdown", "text/plain"}


class AsText(Preprocessor):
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
