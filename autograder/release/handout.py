"""The notebooks that students may have: the chapters, and labs that nobody has worked in."""

from pathlib import Path

import nbformat

from autograder.course import Course
from autograder.lab import Lab
from labkit.checking.records import checks_name
from labkit.checking.release import without_checks
from labkit.commandline import Refusal
from labkit.packing import contents
from labkit.paths import NOTEBOOKS, files_in


def student_files(course: Course, labs: list[str]) -> dict[str, bytes]:
    """What a student's working folder is filled with, by names such as "labs/iris.ipynb"."""
    chapters = contents(NOTEBOOKS, left_out=("labs/", "solutions/"))
    files = {name: data for name, data in chapters.items() if not name.endswith("-worked.ipynb")}
    with course.lock():
        for lab in labs:
            for name, path in released_files(course, lab).items():
                content = path.read_bytes()
                if files.setdefault(f"labs/{name}", content) != content:
                    raise Refusal(f"Two labs have different files called {name}. Rename {lab}'s.")
    return files


def released_files(course: Course, lab: str) -> dict[str, Path]:
    """What is in `release/<lab>`, provided that nobody has tried the lab out in there."""
    files = files_in(course.release(lab))
    notebook = f"{lab}.ipynb"
    built = {notebook, *files_in(course.masters / lab)}
    if strays := sorted(files.keys() - built - {checks_name(lab)}):  # format 1 made that too
        raise Refusal(
            f"The build did not make {files[strays[0]]}, which might hold answers. Move it away, "
            f"or into masters/{lab}/ if students should have it."
        )
    if built - files.keys() or not _is_blank(files[notebook], Lab.read(course, lab)):
        raise Refusal(
            f"{course.release(lab)} has changed since it was built, and might hold answers. "
            f"Renew it with `autograder build {lab}`."
        )
    return files


def _is_blank(released: Path, lab: Lab) -> bool:
    try:
        cells = nbformat.read(released, as_version=4).cells
    except ValueError:
        return False
    sources = [without_checks(cell.source) for cell in cells]
    same = list(filter(None, sources)) == [slot.source for slot in lab.slots]
    return same and not any(cell.get("outputs") for cell in cells)
