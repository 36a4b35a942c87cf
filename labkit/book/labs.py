"""A lab as a page to read: statements, stubs and folded hints, with the lab itself to download."""

import re
import shutil
import zipfile
from html import escape
from pathlib import Path

from nbformat import NotebookNode

from labkit.book.sources import Page
from labkit.checking.records import checks_name, read_checks

_OFFER = """
```{{admonition}} Do this lab in JupyterLab
{{download}}`Download the lab <downloads/{lab}.zip>`, unzip it and open `{lab}.ipynb` where `labkit`
is installed. Keep its files together: the checks read `{checks}`. If you have that file already,
take {{download}}`the notebook alone <downloads/{lab}.ipynb>`.

On this page, the cells that need your answers show no output.
```
"""


def present_lab(lab: Page, source: Path) -> None:
    """Change the lab's cells for reading, and write its downloads in the book's `source`."""
    name = lab.path.stem
    _write_downloads(lab.path, source / "labs" / "downloads")
    records = read_checks(lab.path.with_name(checks_name(name)))
    cells = [cell for cell in lab.notebook.cells if not _is_hidden_test(cell)]
    for cell in cells:
        if cell.cell_type == "markdown" and "nbgrader" in cell.metadata:
            cell.source = "*Write your answer in the notebook.*"
        elif cell.cell_type == "markdown":
            cell.source = re.sub(
                r'(?m)^\*Stuck\? Run `labkit\.hint\(".*", "(\w+)"\)`.*',
                lambda match: _folded(records[match[1]].hints),
                cell.source,
            )
    opening = next(cell for cell in cells if cell.cell_type == "markdown")
    title, _, rest = opening.source.partition("\n")
    opening.source = "\n".join([title, _OFFER.format(lab=name, checks=checks_name(name)), rest])
    lab.notebook.cells = cells


def _is_hidden_test(cell: NotebookNode) -> bool:
    marks = cell.metadata.get("nbgrader", {})
    return bool(marks.get("locked")) and marks["grade_id"].endswith("-hidden")


def _folded(hints: list[str]) -> str:
    return "\n".join(
        f'<details class="lab-hint"><summary>Hint {number} of {len(hints)}</summary>'
        f"<p>{escape(' '.join(hint.split()))}</p></details>"
        for number, hint in enumerate(hints, 1)
    )


def _write_downloads(notebook: Path, folder: Path) -> None:
    """The zip also takes any data that an instructor has put beside the labs."""
    lab, beside = notebook.stem, notebook.parent
    data = [
        path
        for path in sorted(beside.rglob("*"))
        if path.is_file()
        and not path.name.endswith((".ipynb", checks_name("")))
        and not any(part.startswith(".") for part in path.relative_to(beside).parts)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(notebook, folder / notebook.name)
    with zipfile.ZipFile(folder / f"{lab}.zip", "w") as archive:
        for path in [notebook, beside / checks_name(lab), *data]:
            entry = zipfile.ZipInfo(f"{lab}/{path.relative_to(beside).as_posix()}")
            entry.external_attr = 0o100644 << 16  # writable, even from a read-only install
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
