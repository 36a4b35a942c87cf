"""What a student wrote and drew, taken from their autograded notebook and sorted by exercise.

Test cells are left out whole: stock nbgrader writes the hidden cases into them.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from autograder.course import Course
from autograder.grading import inert
from autograder.grading.autograded import NOTES
from autograder.intake.template import PROSE, TEST, Template

ELSEWHERE = ""  # in place of an exercise's name


@dataclass
class Cell:
    source: str
    is_code: bool
    is_answer: bool
    given: bool  # it is as the lab had it
    outputs: list[tuple[str, str]]  # "picture", "markdown", "error" or "text", and the content


def read_work(course: Course, template: Template, student: str) -> dict[str, list[Cell]]:
    """The answers, the student's own cells and every figure, by the exercise they follow."""
    path = course.autograded(student, template.lab) / f"{template.lab}.ipynb"
    given = {slot.source for slot in template.slots}
    work: dict[str, list[Cell]] = defaultdict(list)
    owner = ELSEWHERE
    for fields in json.loads(path.read_bytes())["cells"] if path.is_file() else []:
        about = fields["metadata"].get("nbgrader", {})
        slot = template.by_id.get(about.get("grade_id", fields.get("id")))
        if slot and (slot.name or slot.role == PROSE):
            owner = slot.name
        is_answer = bool(about.get("solution"))
        is_test = (slot and slot.role == TEST) or (about.get("grade") and not is_answer)
        if is_test or fields.get("id") == NOTES:
            continue
        source, outputs = "".join(fields["source"]), list(_outputs(fields.get("outputs", [])))
        cell = Cell(source, fields["cell_type"] == "code", is_answer, source in given, outputs)
        if is_answer or "picture" in dict(outputs) or (source.strip() and not cell.given):
            work[owner].append(cell)
    return work


def _outputs(outputs: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for output in outputs:
        data = output.get("data", {})
        pictures = {kind: inert.picture(kind, content) for kind, content in data.items()}
        if kind := next(filter(pictures.get, pictures), None):
            yield "picture", f"data:{kind};base64,{pictures[kind]}"
        elif "text/markdown" in data:
            yield "markdown", "".join(data["text/markdown"])
        elif "traceback" in output:
            yield "error", inert.plain("\n".join(output["traceback"]))
        elif text := output.get("text") or data.get("text/plain"):
            yield "text", inert.plain("".join(text))
