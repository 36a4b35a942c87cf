"""What leaves the course: the files that students may have, labkit's own, and the zip for them."""

import io
import re
import zipfile
from importlib.metadata import requires
from pathlib import Path

import nbformat

from autograder.course import Course
from autograder.lab import Lab
from labkit.checking.records import checks_name
from labkit.commandline import Refusal
from labkit.paths import files_in


def contents(folder: Path, top: str, left_out: tuple[str, ...] = ()) -> dict[str, bytes]:
    """A folder's files, named as if it were `top`, less those whose names begin as `left_out`."""
    kept = {name: path for name, path in files_in(folder).items() if not name.startswith(left_out)}
    return {f"{top}/{name}": path.read_bytes() for name, path in kept.items()}


def requirements(extra: str = "") -> dict[str, str]:
    """What labkit needs, or what one of its extras adds, by the package's name."""
    lines = [line.partition(";") for line in requires("labkit") or []]
    return {
        re.split(r"[^\w.-]", package)[0]: package
        for package, _, marker in lines
        if (re.search(f"extra.*{extra}", marker) if extra else "extra" not in marker)
    }


def zipped(files: dict[str, bytes], mark: bytes) -> bytes:
    """A zip whose files everyone may read, and whose scripts everyone may run."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = mark
        for name in sorted(files):
            archive.writestr(name, files[name])
            mode = 0o100755 if files[name].startswith(b"#!") else 0o100644
            archive.filelist[-1].external_attr = mode << 16
            archive.filelist[-1].create_system = 3  # Unix, or the mode would be ignored
    return content.getvalue()


def has_mark(path: Path, mark: bytes) -> bool:
    """Whether `zipped` made this file, so that it may be replaced."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == mark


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
    same = [cell.source for cell in cells] == [slot.source for slot in lab.slots]
    return same and not any(cell.get("outputs") for cell in cells)
