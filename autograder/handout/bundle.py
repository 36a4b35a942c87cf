"""The student bundle: a small project that installs `labkit` with the course's own labs."""

import hashlib
import io
import json
import re
import zipfile
from importlib.metadata import distribution
from pathlib import Path
from string import Template

from autograder.course import Course
from autograder.handout.released import files_in, released_files
from autograder.outline import read_outline
from autograder.staging import write_whole
from labkit.commandline import Refusal
from labkit.paths import DATA, NOTEBOOKS, PACKAGE

TEMPLATES = Path(__file__).parent / "templates"
INSTRUCTORS_ONLY = {"babel", "beautifulsoup4", "jupytext", "nbgrader", "py-landlock"}
_WITHOUT_QT = {"matplotlib": "matplotlib-base", "seaborn": "seaborn-base"}  # on conda-forge
_MARK = b"labkit student bundle"


def write_bundle(course: Course, labs: list[str], out: Path) -> None:
    """Write a zip if `out` is named so, and otherwise a folder."""
    zipped = out.suffix.casefold() == ".zip"
    if out.exists() and not (_is_bundle(out) if zipped else _is_empty_folder(out)):
        raise Refusal(f"{out} is in the way. Name a new folder or zip with --out.")
    with course.lock():
        files = _library() | _labs(course, labs)
    files |= _project(course, labs, files)
    if zipped:
        write_whole({out: _zipped(files, out.stem)})
    else:
        write_whole({out / name: content for name, content in files.items()})


def _is_bundle(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == _MARK


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _library() -> dict[str, bytes]:
    """Laid out as in a checkout. An installed wheel has the data and notebooks in the package."""
    files = {
        f"{top}/{name}": path
        for top, folder in {"labkit": PACKAGE, "data": DATA, "notebooks": NOTEBOOKS}.items()
        for name, path in files_in(folder).items()
    }
    left_out = ("labkit/data/", "labkit/notebooks/", "notebooks/labs/")
    return {
        name: path.read_bytes()
        for name, path in files.items()
        if not name.startswith(left_out) and not name.endswith("-worked.ipynb")
    }


def _labs(course: Course, labs: list[str]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for lab in labs:
        for name, path in released_files(course, lab).items():
            content = path.read_bytes()
            if files.setdefault(f"notebooks/labs/{name}", content) != content:
                raise Refusal(f"Two labs have different files called {name}. Rename {lab}'s.")
    return files


def _project(course: Course, labs: list[str], files: dict[str, bytes]) -> dict[str, bytes]:
    """The README and the files that install the rest, with labkit's own requirements."""
    labkit = distribution("labkit")
    requirements = [line.partition(";") for line in labkit.requires or []]
    needed = [
        package
        for package, _, marker in requirements
        if "extra" not in marker and re.split(r"[^\w.-]", package)[0] not in INSTRUCTORS_ONLY
    ]
    book = [package for package, _, marker in requirements if re.search("extra.*book", marker)]
    conda = [re.sub(r"^[\w.-]+", lambda name: _WITHOUT_QT.get(name[0], name[0]), n) for n in needed]
    # A version of its own makes installers replace an earlier week's bundle.
    digest = hashlib.sha256(b"".join(files.values())).hexdigest()[:8]
    fields = {
        "version": f"{labkit.version.partition('+')[0]}+course{digest}",
        "python": labkit.metadata["Requires-Python"],
        "dependencies": json.dumps(needed, indent=4),
        "book": json.dumps(book),
        "conda": "\n".join(f"  - {package}" for package in conda),
        "labs": "\n".join(
            f"- `labs/{lab}.ipynb`: {read_outline(course, lab).title}" for lab in labs
        ),
    }
    texts = {
        path.stem: Template(path.read_text(encoding="utf-8")).substitute(fields)
        for path in TEMPLATES.glob("*.in")
    }
    texts["LICENSE"] = labkit.read_text("licenses/LICENSE") or ""
    return {name: text.encode() for name, text in texts.items()}


def _zipped(files: dict[str, bytes], top: str) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = _MARK
        for name in sorted(files):
            archive.writestr(f"{top}/{name}", files[name])
            archive.filelist[-1].external_attr = 0o100644 << 16  # readable by a hub's users
    return content.getvalue()
