"""Lay the executed notebooks and the book's own pages out for Sphinx, and run it."""

import os
import posixpath
import re
import subprocess
import sys
from pathlib import Path

import nbformat

from labkit.book.labs import fold_hints, present_lab
from labkit.book.offers import LIVE, add_offers
from labkit.book.sources import Book, Page
from labkit.commandline import Refusal
from labkit.paths import DATA

HERE = Path(__file__).parent
FORMULAS = "chapters/formula-sheet"
_HOW_TO_RUN = """To have your answers checked and your mistakes named, or to change a chapter's
code, run `labkit start` and work in JupyterLab.
"""
_HOW_TO_RUN_LIVE = """The button at the top of a lab opens it in your browser, where your answers
are checked and your mistakes named. Chapters have one too. [Your work](your-work.md) says where
your notebooks are kept, and how to hand one in.
"""


def write_pages(book: Book, source: Path, built: Path, live: bool) -> None:
    """Write Sphinx's input in `source` and its output in `built`."""
    for lab in book.labs:
        present_lab(lab)
    notebooks = book.readings + book.labs
    for page in notebooks:
        _unlink_absent(page, {other.name for other in notebooks})
        _prepare_outputs(page)
        fold_hints(page)
        add_offers(page, built, live)
    texts = {f"{page.name}.ipynb": nbformat.writes(page.notebook) for page in notebooks}
    for name, text in (texts | _own_pages(book, built, live)).items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text, encoding="utf-8")
    _run_sphinx(source, built)


def _unlink_absent(page: Page, present: set[str]) -> None:
    """A link to a notebook that is not in this course becomes its text."""

    def mend(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page.name), link[2]))
        return link[0] if target in present else link[1]

    for cell in page.notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"\[([^\]]*)\]\(([^):]+)\.ipynb(#[^)]*)?\)", mend, cell.source)


def _prepare_outputs(page: Page) -> None:
    """Drop live widgets, which need the network, and see that every picture has alt text."""
    for cell in page.notebook.cells:
        for shown in (output.get("data", {}) for output in cell.get("outputs", [])):
            shown.pop("application/vnd.jupyter.widget-view+json", None)
            if "image/png" in shown:
                cell.metadata.setdefault("mystnb", {"image": {"alt": shown["text/plain"]}})


def _own_pages(book: Book, built: Path, live: bool) -> dict[str, str]:
    pages = {path.name: path.read_text(encoding="utf-8") for path in (HERE / "pages").iterdir()}
    pages["data.md"] = (DATA / "README.md").read_text(encoding="utf-8")
    pages["glossary.md"] += "".join(
        f"\n[Chapter {page.path.stem.partition('-')[0].lstrip('0')}]: {page.name}.ipynb"
        for page in book.chapters
    )
    reference = ["glossary", "api", "data"]
    if formulas := _formula_sheet(book):
        pages[f"{FORMULAS}.md"] = formulas
        reference.insert(0, FORMULAS)
    your_work = pages.pop("your-work.md")
    if live:
        (wheel,) = (built / LIVE).glob("wheels/labkit-*.whl")
        pages["your-work.md"] = your_work.replace("LABKIT-WHEEL", wheel.name)
        reference.insert(0, "your-work")
    pages["index.md"] += _HOW_TO_RUN_LIVE if live else _HOW_TO_RUN
    parts = {
        "Course": [page.name for page in book.readings],
        "Labs": [page.name for page in book.labs],
        "Reference": reference,
    }
    pages["index.md"] += "".join(_contents(*part) for part in parts.items() if part[1])
    return pages


def _formula_sheet(book: Book) -> str:
    """That section of the last chapter, with its headings raised to make a page."""
    prose = "\n\n".join(page.prose for page in book.chapters)
    section = re.search(r"(?ms)^## Formula sheet$.*?(?=^##? |\Z)", prose)
    return re.sub(r"(?m)^#(?=#+ )", "", section[0]) if section else ""


def _contents(caption: str, names: list[str]) -> str:
    return "\n".join(["", "```{toctree}", f":caption: {caption}", ":maxdepth: 1", *names, "```\n"])


def _run_sphinx(source: Path, built: Path) -> None:
    options = ["--quiet", "--no-color", "-c", HERE / "sphinx", "-d", source.with_name("doctrees")]
    finished = subprocess.run(
        [sys.executable, "-m", "sphinx", *map(str, [*options, source, built])],
        env=os.environ | {"PYTHONUTF8": "1"},
        cwd=source,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    print(finished.stderr.replace(f"{source}{os.sep}", ""), end="", file=sys.stderr)
    if finished.returncode:
        raise Refusal("Sphinx failed, for the reason above, so the book was not built.")
