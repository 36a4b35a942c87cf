"""What a student wrote and drew, and what its tests found, sorted by exercise.

Test cells are left out whole: stock nbgrader writes the hidden cases into them.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder import inert
from autograder.course import Course
from autograder.grade.autograded import NOTES
from autograder.lab import PROSE, TEST, Lab, hidden_id, visible_id
from autograder.results import Result
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG, Verdict

ELSEWHERE = ""  # in place of an exercise's name


@dataclass(frozen=True)
class ShownCell:
    source: str
    is_code: bool
    is_answer: bool
    given: bool  # it is as the lab had it
    outputs: tuple[tuple[str, str], ...]  # "picture", "markdown", "error" or "text", and content
    task: str = ELSEWHERE  # the one that it answers or follows

    @property
    def is_students(self) -> bool:
        return self.is_answer or (bool(self.source.strip()) and not self.given)

    @property
    def draws(self) -> bool:
        return "picture" in dict(self.outputs) or "](data:image/" in self.source


def notebook_paths(course: Course, lab: Lab, student: str) -> list[Path]:
    """The student's graded notebooks. nbgrader writes none for one that was not handed in."""
    paths = (course.autograded(student, lab.name) / f"{name}.ipynb" for name in lab.notebooks)
    return [path for path in paths if path.is_file()]


def read_cells(course: Course, lab: Lab, student: str) -> Iterator[ShownCell]:
    """The graded notebooks from top to bottom, without their tests."""
    for path in notebook_paths(course, lab, student):
        yield from _cells_of(path, lab)


def _cells_of(path: Path, lab: Lab) -> Iterator[ShownCell]:
    given = {slot.source for slot in lab.slots}
    owner, position = ELSEWHERE, -1
    for fields in json.loads(path.read_bytes())["cells"]:
        about = fields["metadata"].get("nbgrader", {})
        source, outputs = "".join(fields["source"]), tuple(_outputs(fields.get("outputs", [])))
        slot = lab.by_id.get(lab.name_of(path.stem, about.get("grade_id", fields.get("id"))))
        if lab.ordinary and not slot:  # its other cells have no names
            ahead = [each for each in lab.slots_in(path.stem) if each.position > position]
            slot = next((s for s in ahead if not s.grade_id and s.source == source != ""), None)
        position = slot.position if slot else position
        if slot and (slot.name or slot.role == PROSE):
            owner = slot.name
        is_answer = bool(about.get("solution"))
        is_test = (slot and slot.role == TEST) or (about.get("grade") and not is_answer)
        if is_test or fields.get("id") == NOTES:
            continue
        if slot and slot.is_locked:  # the graded notebook has its mark scheme
            source = slot.source
        as_given = source in given or bool(slot and slot.role == PROSE)
        yield ShownCell(source, fields["cell_type"] == "code", is_answer, as_given, outputs, owner)


def read_work(course: Course, lab: Lab, student: str) -> dict[str, list[ShownCell]]:
    """The answers, the student's own cells and every figure, by the exercise they follow."""
    work: dict[str, list[ShownCell]] = defaultdict(list)
    for cell in read_cells(course, lab, student):
        if cell.is_students or (cell.is_code and cell.draws):
            work[cell.task].append(cell)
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


VISIBLE_ONLY = "visible only"


@dataclass
class Attempt:
    visible: Verdict
    hidden: Verdict

    @classmethod
    def at(cls, exercise: str, result: Result | None) -> "Attempt | None":
        """None for a question, an ordinary assignment, and work that nbgrader graded by itself."""
        if not result or not {visible_id(exercise), hidden_id(exercise)} <= result.verdicts.keys():
            return None
        return cls(result.verdicts[visible_id(exercise)], result.verdicts[hidden_id(exercise)])

    @property
    def state(self) -> str:
        if self.visible.state == PASSED:
            return PASSED if self.hidden.state == PASSED else VISIBLE_ONLY
        blank = self.visible.state == self.hidden.state == NOT_ATTEMPTED
        return NOT_ATTEMPTED if blank else WRONG

    @property
    def same_fault(self) -> bool:
        """Whether the hidden cases add nothing. They need not tell two mistakes apart."""
        named = self.visible.mistakes.keys()
        return bool(named) and named <= self.hidden.mistakes.keys()

    @property
    def mistakes(self) -> dict[str, str]:
        return self.visible.mistakes | ({} if self.same_fault else self.hidden.mistakes)
