"""A lab as a page to read: statements, stubs and folded hints."""

import re
from html import escape

from nbformat import NotebookNode, v4

from labkit.book.sources import Page, uses_answers
from labkit.checking.practice import practice_record
from labkit.checking.release import CHECKS_CELL, read_release

_NO_OUTPUT = """<div class="needs-answers">
<p>This cell runs on your answers, so its output appears only when you do the lab.</p>
{comment}
</div>"""
_STUCK = re.compile(r'(?m)^\*Stuck\? Run `labkit\.hint\("([^"]*)", "(\w+)"\)`.*')
_COMMENT = "<details><summary>What to look for once it has run</summary>\n\n{}\n\n</details>"


def present_lab(lab: Page) -> None:
    """Change the lab's cells for reading."""
    cells = [cell for cell in lab.notebook.cells if not _is_machinery(cell)]
    for cell in cells:
        if cell.cell_type == "markdown" and "nbgrader" in cell.metadata:
            cell.source = "*Write your answer in the notebook.*"
    lab.notebook.cells = []
    for cell, following in zip(cells, [*cells[1:], None], strict=True):
        lab.notebook.cells.append(cell)
        if uses_answers(cell):
            note = _NO_OUTPUT.format(comment=_take_comment(following))
            lab.notebook.cells.append(v4.new_markdown_cell(note))


def fold_hints(page: Page) -> None:
    """In a lab or a chapter, put an exercise's hints in place of the line on how to ask for one."""
    release = read_release(page.path)

    def hints(line: re.Match[str]) -> str:
        owner, exercise = line.groups()
        record = release.records[exercise] if release else practice_record(owner, exercise)
        return _folded(record.hints)

    for cell in page.notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _STUCK.sub(hints, cell.source)


def _take_comment(cell: NotebookNode | None) -> str:
    """Cut out and fold the paragraph that describes the output above this cell, if there is one."""
    if cell is None or cell.cell_type != "markdown" or "nbgrader" in cell.metadata:
        return ""
    paragraph, _, rest = cell.source.partition("\n\n")
    if re.search(r"\A#|\bnext\s+(figure|cell)", paragraph):
        return ""
    cell.source = rest
    return _COMMENT.format(paragraph)


def _is_machinery(cell: NotebookNode) -> bool:
    """A hidden test, or the cell that carries the checks."""
    marks = cell.metadata.get("nbgrader", {})
    return bool(marks.get("locked")) and marks["grade_id"].endswith(("-hidden", CHECKS_CELL))


def _folded(hints: list[str]) -> str:
    return "\n".join(
        f'<details class="lab-hint"><summary>Hint {number} of {len(hints)}</summary>'
        f"<p>{escape(' '.join(hint.split()))}</p></details>"
        for number, hint in enumerate(hints, 1)
    )
