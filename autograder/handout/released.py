"""The files of a lab that students may have."""

from pathlib import Path

import nbformat

from autograder.building.notebooks import student_notebook
from autograder.course import Course
from labkit.checking.records import checks_name
from labkit.commandline import Refusal


def files_in(folder: Path) -> dict[str, Path]:
    """A folder's files by relative name, without hidden ones and caches."""
    named = {path.relative_to(folder): path for path in sorted(folder.rglob("*"))}
    return {
        name.as_posix(): path
        for name, path in named.items()
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }


def released_files(course: Course, lab: str) -> dict[str, Path]:
    """What is in `release/<lab>`, provided that nobody has tried the lab out in there."""
    files = files_in(course.release(lab))
    notebook = f"{lab}.ipynb"
    built = {notebook, checks_name(lab), *files_in(course.masters / lab)}
    if strays := sorted(files.keys() - built):
        raise Refusal(
            f"The build did not make {files[strays[0]]}, which might hold answers. Move it away, "
            f"or into masters/{lab}/ if students should have it."
        )
    if built - files.keys() or not _is_blank(files[notebook], course.source(lab) / notebook):
        raise Refusal(
            f"{course.release(lab)} has changed since it was built, and might hold answers. "
            f"Renew it with `autograder build {lab}`."
        )
    return files


def _is_blank(released: Path, source: Path) -> bool:
    try:
        cells = nbformat.read(released, as_version=4).cells
        blank = student_notebook(nbformat.read(source, as_version=4)).cells
    except ValueError:
        return False
    same = [cell.source for cell in cells] == [cell.source for cell in blank]
    return same and not any(cell.get("outputs") for cell in cells)
