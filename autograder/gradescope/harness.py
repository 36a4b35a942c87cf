"""Grade the submission in Gradescope's container. It starts in /autograder."""

import json
import os
from pathlib import Path
from typing import Any, TextIO

from autograder.gradescope.guest import GUEST, become_guest
from autograder.gradescope.scores import scored, unscored
from autograder.grading.single import grade_file
from autograder.results import Result
from autograder.running.limits import Limits
from autograder.running.sandbox import CannotConfine

_UNFINISHED = "The autograder did not finish. Please tell your instructor."


def main(root: Path) -> None:
    settings = json.loads((root / "source" / "settings.json").read_bytes())
    (root / "results").mkdir(exist_ok=True)
    with (root / "results" / "results.json").open("w", encoding="utf-8") as results:
        _write(results, unscored(_UNFINISHED))  # this stands if the container is killed
        result = _grade(root, settings["lab"], settings["seconds"])
        _write(results, scored(result, settings["tasks"]))


def _write(results: TextIO, content: dict[str, Any]) -> None:
    results.seek(0)
    json.dump(content, results, indent=1)
    results.truncate()


def _grade(root: Path, lab: str, seconds: float) -> Result:
    """What is printed here reaches instructors only."""
    submitted, source = root / "submission", root / "source" / "lab"
    try:
        result, _ = grade_file(submitted, source, lab, Limits(seconds))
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
    submitted, source = become_guest(root, root / "source" / "runtime", [submitted, source])
    return grade_file(submitted, source, lab, Limits(seconds, confined=False))[0]


if __name__ == "__main__":
    main(Path.cwd())
