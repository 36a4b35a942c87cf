"""The notebooks that make the book, in reading order."""

from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from labkit.checking.calling import UNANSWERED
from labkit.checking.records import KEEP_GOING
from labkit.checking.release import line_digests, read_release
from labkit.commandline import Refusal

_BLANKS = ("raise NotImplementedError", "YOUR ANSWER HERE", f'"{UNANSWERED}"')


@dataclass
class Page:
    name: str  # its place in the book, such as "chapters/03-kmeans"
    path: Path
    notebook: NotebookNode

    @property
    def is_lab(self) -> bool:
        return self.name.startswith("labs/")

    @property
    def prose(self) -> str:
        return "\n\n".join(c.source for c in self.notebook.cells if c.cell_type == "markdown")


@dataclass
class Book:
    readings: list[Page]
    labs: list[Page]

    @property
    def chapters(self) -> list[Page]:
        return [page for page in self.readings if page.name.startswith("chapters/")]


def uses_answers(cell: NotebookNode) -> bool:
    """Whether a lab's cell is one of those, not graded, that put the student's answers to work."""
    return "nbgrader" not in cell.metadata and KEEP_GOING in cell.metadata.get("tags", [])


def read_book(folder: Path) -> Book:
    """A student bundle may hold only some of the labs, and labs of the instructor's own."""
    paths = [
        *folder.glob("start-here.ipynb"),
        *sorted(folder.glob("chapters/[0-9]*.ipynb")),
        *folder.glob("own-data.ipynb"),
    ]
    readings = [_read(path, folder) for path in paths]
    pages = [_read(path, folder) for path in sorted(folder.glob("labs/*.ipynb"))]
    labs = [_unanswered(page) for page in pages if _is_lab(page.path)]
    book = Book(readings, labs)
    # A lab comes after the last chapter that leads to it, and one with no such chapter at the end.
    prose = "".join(page.prose for page in book.chapters)
    book.labs.sort(key=lambda lab: len(prose.rsplit(f"{lab.name}.ipynb", 1)[0]))
    return book


def _is_lab(path: Path) -> bool:
    """A renamed copy of a lab, such as a worked one, is not."""
    release = read_release(path)
    return release is not None and release.lab == path.stem


def _read(path: Path, folder: Path) -> Page:
    try:
        notebook = nbformat.read(path, 4)
    except ValueError as error:
        raise Refusal(f"{path} is not a readable notebook. Restore it and build again.") from error
    return Page(path.relative_to(folder).with_suffix("").as_posix(), path, notebook)


def _unanswered(lab: Page) -> Page:
    release = read_release(lab.path)
    handed_out = release.cells if release else {}
    for cell in lab.notebook.cells:
        is_answer = cell.metadata.get("nbgrader", {}).get("solution")
        is_blank = handed_out.get(cell.get("id")) == line_digests(cell.source)
        is_blank |= any(blank in cell.source for blank in _BLANKS)
        if (is_answer and not is_blank) or cell.get("outputs") or "### BEGIN " in cell.source:
            raise Refusal(
                f"{lab.path} has been worked in, and the book would give its answers away. "
                "Put the blank lab back and build again."
            )
    return lab
