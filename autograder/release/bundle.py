"""The student bundle: a small project that installs `labkit` with the course's own labs."""

import hashlib
import json
import re
from importlib.metadata import distribution
from pathlib import Path
from string import Template

from autograder.course import Course
from autograder.lab import Lab
from autograder.release.handout import student_files
from labkit.commandline import Refusal
from labkit.packing import has_mark, library, requirements, zipped
from labkit.paths import RUN_SCRIPT
from labkit.staging import write_whole

TEMPLATES = Path(__file__).parent / "templates"
INSTRUCTORS_ONLY = """
    alembic babel beautifulsoup4 jinja2 jupytext markdown-it-py markupsafe math-core mdit-py-plugins
    nbclient nbconvert nbgrader psutil pygments sqlalchemy threadpoolctl tornado traitlets tzdata
"""
_WITHOUT_QT = {"matplotlib": "matplotlib-base", "seaborn": "seaborn-base"}  # on conda-forge
_MARK = b"labkit student bundle"


def write_bundle(course: Course, labs: list[str], out: Path) -> None:
    """Write a zip if `out` is named so, and otherwise a folder."""
    as_zip = out.suffix.casefold() == ".zip"
    if out.exists() and not (has_mark(out, _MARK) if as_zip else _is_empty_folder(out)):
        raise Refusal(f"{out} is in the way. Name a new folder or zip with --out.")
    files = {f"notebooks/{name}": content for name, content in student_files(course, labs).items()}
    files |= library() | {"run.py": RUN_SCRIPT.read_bytes()}
    files |= _project(course, labs, files)
    if as_zip:
        inside = {f"{out.stem}/{name}": content for name, content in files.items()}
        write_whole({out: zipped(inside, _MARK)})
    else:
        write_whole({out / name: content for name, content in files.items()})


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _project(course: Course, labs: list[str], files: dict[str, bytes]) -> dict[str, bytes]:
    """The README and the files that install the rest, with labkit's own requirements."""
    labkit = distribution("labkit")
    needed = [line for name, line in requirements().items() if name not in INSTRUCTORS_ONLY.split()]
    conda = [re.sub(r"^[\w.-]+", lambda name: _WITHOUT_QT.get(name[0], name[0]), n) for n in needed]
    # A version of its own makes installers replace an earlier week's bundle.
    digest = hashlib.sha256(b"".join(files.values())).hexdigest()[:8]
    fields = {
        "version": f"{labkit.version.partition('+')[0]}+course{digest}",
        "python": labkit.metadata["Requires-Python"],
        "dependencies": json.dumps(needed, indent=4),
        "book": json.dumps(list(requirements("book").values())),
        "site": json.dumps(list(requirements("site").values())),
        "conda": "\n".join(f"  - {package}" for package in conda),
        "labs": "\n".join(f"- `labs/{lab}.ipynb`: {Lab.read(course, lab).title}" for lab in labs),
    }
    texts = {
        path.stem: Template(path.read_text(encoding="utf-8")).substitute(fields)
        for path in TEMPLATES.glob("*.in")
    }
    texts["LICENSE"] = labkit.read_text("licenses/LICENSE") or ""
    return {name: text.encode() for name, text in texts.items()}
