"""Make Gradescope's autograder zip for one lab."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

from autograder.course import Course
from autograder.lab import Task
from autograder.release.handout import as_built
from labkit.commandline import Refusal
from labkit.packing import contents, has_mark, library, requirements, zipped
from labkit.staging import write_whole

_HERE = Path(__file__).parent
_MARK = b"labkit autograder for Gradescope"


def write_zip(course: Course, lab: str, out: Path, seconds: float) -> list[Task]:
    """Write the zip, and return the lab's exercises and questions.

    It holds what the hidden cases expect, but no master, solution, model answer or secret.
    """
    if out.suffix.casefold() != ".zip" or (out.exists() and not has_mark(out, _MARK)):
        raise Refusal(f"{out} is in the way, or is not a zip's name. Name a new zip with --out.")
    with course.lock():
        described = as_built(course, course.labs([lab])[0])
    files = {f"lab/files/{name}": content for name, content in described.files.items()}
    files["lab/lab.json"] = described.without_model_answers().text().encode()
    files["settings.json"] = json.dumps({"seconds": seconds}).encode()
    write_whole({out: zipped(files | _software(), _MARK)})
    return described.tasks


def _software() -> dict[str, bytes]:
    """The same code as grades here, with the same versions of Python and the libraries."""
    code = library(left_out=("book/", "site/"))
    code |= contents(_HERE.parent, "autograder/", left_out=("labs/",))
    files = {f"runtime/{name}": content for name, content in code.items()}
    for script in (_HERE / "scripts").iterdir():  # git for Windows may have changed the line ends
        files[script.name] = script.read_text(encoding="utf-8").encode()
    pins = "".join(f"{name}=={version(name).partition('+')[0]}\n" for name in requirements())
    files["requirements.txt"] = pins.encode()
    files["python-version"] = f"{sys.version_info.major}.{sys.version_info.minor}\n".encode()
    return files
