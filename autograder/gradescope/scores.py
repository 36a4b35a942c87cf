"""A result in the form of Gradescope's results.json."""

from collections.abc import Iterator
from typing import Any

from autograder.outline import hidden_id, visible_id
from autograder.results import Result
from labkit.checking.feedback import HEADINGS
from labkit.checking.judge import PASSED

Tasks = dict[str, dict[str, Any]]  # by name: the title, and the points by gradebook name
_AS_TEXT = dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text")


def unscored(why: str) -> dict[str, Any]:
    """Gradescope shows no message unless there is a score."""
    note = "Nothing was graded. The 0 only stands in for a score."
    return {"score": 0, "output": f"{why}\n{note}", **_AS_TEXT}


def scored(result: Result, tasks: Tasks) -> dict[str, Any]:
    if result.unreadable:
        return unscored(f"{result.unreadable} Save your notebook and submit its .ipynb file again.")
    lines = [*result.repairs, *(note for note in result.incidents if "hidden test" not in note)]
    if written := [task["title"] for name, task in tasks.items() if name in task["points"]]:
        lines.append(f"To be marked by hand: {'; '.join(written)}")
    lines.append("The hidden cases are shown when the grades are published.")
    return {"output": "\n".join(lines), "tests": list(_tests(result, tasks)), **_AS_TEXT}


def _tests(result: Result, tasks: Tasks) -> Iterator[dict[str, Any]]:
    sides = {"visible": (visible_id, "visible"), "hidden": (hidden_id, "after_published")}
    for name, task in tasks.items():
        for side, (test_id, visibility) in sides.items():
            if verdict := result.verdicts.get(test_id(name)):
                worth, passed = task["points"][test_id(name)], verdict.state == PASSED
                yield {
                    "name": f"{task['title']} ({side} cases)",
                    "score": worth * passed,
                    "max_score": worth,
                    "status": "passed" if passed else "failed",
                    "output": f"{HEADINGS[verdict.state]}\n{verdict.message}".strip(),
                    "visibility": visibility,
                }
