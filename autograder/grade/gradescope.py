"""Grade the submission in Gradescope's container, which starts in /autograder, and write its
results.json."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from autograder.course import read_folder
from autograder.grade.pipeline import grade_file
from autograder.lab import Lab, Task, hidden_id, visible_id
from autograder.results import Result
from autograder.sandbox import linux
from autograder.sandbox.confinement import CannotConfine
from autograder.sandbox.limits import Limits
from labkit.checking.feedback import HEADINGS
from labkit.checking.judge import PASSED

GUEST = "nobody"
_HELD = "Held for a person"
_UNFINISHED = "The autograder did not finish. Please tell your instructor."


def main(root: Path) -> None:
    settings = json.loads((root / "source" / "settings.json").read_bytes())
    (root / "results").mkdir(exist_ok=True)
    with (root / "results" / "results.json").open("w", encoding="utf-8") as results:
        _write(results, unscored(_UNFINISHED))  # this stands if the container is killed
        folder = root / "source" / "lab"
        lab = Lab.parse((folder / "lab.json").read_bytes(), read_folder(folder / "files"))
        result = _grade(root, lab, settings["seconds"])
        for name, why in result.held.items():
            print(f"{_HELD}: {name}. {why}")  # for instructors, who see it at once
        _write(results, scored(result, lab))


def _write(results: TextIO, content: dict[str, Any]) -> None:
    results.seek(0)
    json.dump(content, results, indent=1)
    results.truncate()


def _grade(root: Path, lab: Lab, seconds: float) -> Result:
    """What is printed here reaches instructors only."""
    submitted, source = root / "submission", root / "source" / "lab"
    try:
        result = grade_file(submitted, lab, Limits(seconds), [source, source / "lab.json"]).result
        print("The student's code was confined.")
        return result
    except CannotConfine:
        if os.geteuid() != 0:
            raise
    print(
        f"This container cannot confine code, so the student's runs as the user {GUEST}. It cannot "
        "read the expected answers or change the score, but it can use the network.",
        flush=True,
    )
    (submitted,) = become_guest(root, root / "source" / "runtime", [submitted])
    return grade_file(submitted, lab, Limits(seconds, confined=False)).result


def become_guest(root: Path, runtime: Path, needed: list[Path]) -> list[Path]:
    """Close all in `root` but `runtime`, and give up being root for good.

    This is for a container that cannot confine: file permissions then keep code from the lab.

    Returns
    -------
    list of Path
        Copies of the `needed` folders. They are relative to a working folder inside a closed one,
        so this process can read them, and a process that starts elsewhere cannot.
    """
    import pwd  # Windows has none, and can still import this module

    os.chdir(tempfile.mkdtemp())
    inside = Path("inside")
    os.umask(0o022)
    for folder in needed:
        shutil.copytree(folder, inside / folder.name, symlinks=True)
    for path in {*root.iterdir(), *runtime.parent.iterdir()} - {runtime.parent, runtime}:
        path.chmod(path.stat().st_mode & 0o700)
    home, guest = runtime / "guest", pwd.getpwnam(GUEST)
    home.mkdir(exist_ok=True)
    for path in [home, *home.rglob("*"), inside, *inside.rglob("*")]:
        os.lchown(path, guest.pw_uid, guest.pw_gid)
    os.chdir(inside)
    os.environ["HOME"] = str(home)
    os.setgroups([])
    os.setgid(guest.pw_gid)
    os.setuid(guest.pw_uid)
    linux.hide_memory()
    return [Path(folder.name) for folder in needed]


_AS_TEXT = dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text")


def unscored(why: str) -> dict[str, Any]:
    """Gradescope shows no message unless there is a score."""
    note = "Nothing was graded. The 0 only stands in for a score."
    return {"score": 0, "output": f"{why}\n{note}", **_AS_TEXT}


def scored(result: Result, lab: Lab) -> dict[str, Any]:
    if result.unreadable:
        return unscored(f"{result.unreadable} Save your notebook and submit its .ipynb file again.")
    lines = [*result.repairs, *(note for note in result.incidents if "hidden test" not in note)]
    if held := [lab.label(name) for name in lab.exercises if visible_id(name) in result.held]:
        lines.insert(0, f"{_HELD}, so this score is not final: {', '.join(held)}.")
    lines += [result.held[name] for name in lab.questions if name in result.held]
    if written := [_title(lab.task(name)) for name in lab.questions]:
        lines.append(f"To be marked by hand: {'; '.join(written)}")
    lines.append("The hidden cases are shown when the grades are published.")
    return {"output": "\n".join(lines), "tests": list(_tests(result, lab)), **_AS_TEXT}


def _tests(result: Result, lab: Lab) -> Iterator[dict[str, Any]]:
    sides = {"visible": (visible_id, "visible"), "hidden": (hidden_id, "after_published")}
    for task in lab.tasks:
        for side, (test_id, visibility) in sides.items():
            if verdict := result.verdicts.get(test_id(task.name)):
                worth, passed = task.points[test_id(task.name)], verdict.state == PASSED
                name = f"{_title(task)} ({side} cases)"
                output = f"{HEADINGS[verdict.state]}\n{verdict.message}".strip()
                if why := result.held.get(test_id(task.name)):  # Gradescope has no "not known"
                    name, passed = f"{_HELD}: {name}", False
                    output = f"{why}\nThe 0 stands in until your instructor has looked.\n\n{output}"
                yield {
                    "name": name,
                    "score": worth if passed else 0,
                    "max_score": worth,
                    "status": "passed" if passed else "failed",
                    "output": output,
                    "visibility": visibility,
                }


def _title(task: Task) -> str:
    return f"{task.label}: {task.title}"


if __name__ == "__main__":
    main(Path.cwd())
