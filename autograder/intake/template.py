"""The lab as students get it, with the part that each cell plays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from autograder.intake.code import Names, names_in
from autograder.outline import hidden_id, visible_id
from labkit.checking.records import KEEP_GOING

if TYPE_CHECKING:
    from nbformat import NotebookNode

PROSE, GIVEN, ANSWER, WRITTEN, TEST = "prose", "given", "answer", "written", "test"


@dataclass(eq=False)
class Slot:
    """One of the lab's own cells."""

    cell: "NotebookNode"
    position: int
    role: str
    name: str = ""  # of the exercise or question that it belongs to

    @property
    def id(self) -> str:
        return self.cell.id

    @property
    def source(self) -> str:
        return self.cell.source

    @property
    def names(self) -> Names:
        return names_in(self.source)

    @property
    def is_figure(self) -> bool:
        return "figure" in self.cell.metadata.get("tags", [])

    @property
    def is_groundwork(self) -> bool:
        """A given cell that needs no answer, and that answers may need."""
        tags = self.cell.metadata.get("tags", [])
        return self.role == GIVEN and not self.is_figure and KEEP_GOING not in tags


class Template:
    def __init__(self, lab: str, notebook: "NotebookNode") -> None:
        self.lab, self.notebook = lab, notebook
        self.slots = [Slot(cell, place, _role(cell)) for place, cell in enumerate(notebook.cells)]
        self.by_id = {slot.id: slot for slot in self.slots}
        self.exercises = [slot.id for slot in self.slots if slot.role == ANSWER]
        self.questions = [slot.id for slot in self.slots if slot.role == WRITTEN]
        for name in self.exercises + self.questions:
            for cell_id in name, f"{name}-statement", visible_id(name), hidden_id(name):
                if cell_id in self.by_id:
                    self.by_id[cell_id].name = name
        self.checks = {self.by_id[visible_id(name)].source: name for name in self.exercises}

    def label(self, name: str) -> str:
        """Such as "Exercise 3", from the heading of the statement."""
        statement = self.by_id.get(f"{name}-statement")
        return statement.source.partition(":")[0].lstrip("# ") if statement else name


def _role(cell: "NotebookNode") -> str:
    about, is_code = cell.metadata.get("nbgrader", {}), cell.cell_type == "code"
    if about.get("solution"):
        return ANSWER if is_code else WRITTEN
    if about.get("grade"):
        return TEST
    return GIVEN if is_code else PROSE
