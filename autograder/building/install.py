"""Put built labs in place: in a new course, an existing one, or labkit's own `notebooks/labs`."""

import json
import re
import secrets
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path

from autograder.building.lab import BuiltLab, build_lab
from autograder.building.master import SHIPPED, masters_in
from autograder.building.notebooks import student_notebook
from autograder.building.registering import register
from autograder.course import FORMAT, MARKER, Course
from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS
from labkit.staging import staged, write_whole

CONFIG = """\
# nbgrader's settings for this course. Add your own below these lines.
from autograder.plugins import configure

c = get_config()
configure(c, __file__)
"""


def create_course(folder: Path, labs: list[str]) -> Course:
    """Make the course out of sight, then move it in, so that a failure leaves nothing behind."""
    masters = masters_in(SHIPPED, labs)
    if (folder / MARKER).exists():
        raise Refusal(f"{folder} is a course already. To rebuild its labs, use `autograder build`.")
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise Refusal(f"{folder} is not an empty folder. Name a new one for the course.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=folder) as scratch:
        draft = Course(Path(scratch).resolve())
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name).strip("-") or "course"
        draft.secret.touch(mode=0o600)
        draft.secret.write_text(secrets.token_hex(32), encoding="utf-8")
        write_whole(
            {
                draft.root / MARKER: json.dumps({"format": FORMAT, "id": name}, indent=1),
                draft.root / "nbgrader_config.py": CONFIG,
                **{draft.masters / path.name: path.read_bytes() for path in masters},
            }
        )
        build_course(draft, [], discard_marks=False)
        for entry in sorted(draft.root.glob("[!.]*"), key=lambda path: path.name == MARKER):
            shutil.move(entry, folder / entry.name)
    return Course.open(folder)


def build_course(course: Course, labs: list[str], discard_marks: bool) -> list[BuiltLab]:
    """Rebuild the labs. If one of them is refused, nothing in the course changes."""
    secret = course.secret.read_text(encoding="utf-8").strip()
    built = [build_lab(path, secret) for path in masters_in(course.masters, labs)]
    files: dict[Path, str | bytes] = {}
    for lab in built:
        name = lab.master.name
        files |= lab.files(course.source(name), lab.source)
        files |= lab.files(course.release(name), student_notebook(lab.source))
        files[course.outline(name)] = json.dumps(asdict(lab.outline()), indent=1)
    with course.lock(), course.gradebook() as gradebook, staged(files):
        for lab in built:
            register(gradebook, lab.master.name, lab.source, discard_marks)
        gradebook.db.commit()
    return built


def is_checkout(folder: Path) -> bool:
    return (folder / "autograder" / "labs").resolve() == SHIPPED.resolve() and (
        folder / "pyproject.toml"
    ).is_file()


def build_checkout(labs: list[str]) -> list[BuiltLab]:
    """Renew the student notebooks that labkit ships. Hidden cases are verified, then dropped."""
    built = [build_lab(path, secret="") for path in masters_in(SHIPPED, labs)]
    for lab in built:
        write_whole(lab.files(NOTEBOOKS / "labs", student_notebook(lab.source)))
    return built
