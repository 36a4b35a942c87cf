"""What grading needs of a lab, read from its source folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import nbformat

from autograder.building.notebooks import hidden_records, student_notebook
from autograder.intake.files import Files, read_folder
from autograder.intake.template import PROSE, TEST, WRITTEN, Template
from autograder.outline import hidden_id, visible_id
from labkit.checking.records import Record, checks_name, read_checks
from labkit.commandline import Refusal


@dataclass
class Lab:
    name: str
    template: Template
    records: dict[str, Record]  # by the test's name in the gradebook
    points: dict[str, float]  # of every test and written question
    files: Files  # what lies beside the notebook
    digest: str

    @property
    def pictures(self) -> Files:
        """The files that the lab's prose points to, which formgrader seeks beside a notebook."""
        prose = "\n".join(slot.source for slot in self.template.slots if slot.role == PROSE)
        return {name: data for name, data in self.files.items() if name in prose}

    @classmethod
    def read(cls, folder: Path, name: str) -> "Lab":
        files = read_folder(folder)
        try:
            source = nbformat.reads(files[f"{name}.ipynb"].decode(), 4)
            template = Template(name, student_notebook(source))
            visible, hidden = read_checks(folder / checks_name(name)), hidden_records(source)
            records = {visible_id(task): visible[task] for task in template.exercises}
            records |= {hidden_id(task): hidden[task] for task in template.exercises}
            graded = [slot for slot in template.slots if slot.role in (TEST, WRITTEN)]
            if {slot.id for slot in graded} != {*records, *template.questions}:
                raise ValueError("a graded cell belongs to no exercise")
        except (KeyError, ValueError, OSError) as error:
            raise Refusal(f"{folder} is not as it was built. Run `autograder build`.") from error
        points = {slot.id: float(slot.cell.metadata.nbgrader.points) for slot in graded}
        beside = {path: data for path, data in files.items() if not path.endswith(".ipynb")}
        return cls(name, template, records, points, beside, digest_of(files))


def digest_of(files: Files) -> str:
    total = hashlib.sha256()
    for name in sorted(files):
        total.update(f"{name}\0{len(files[name])}\0".encode())
        total.update(files[name])
    return total.hexdigest()[:20]
