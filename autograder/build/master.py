"""Read a master, run its cells, and collect the tasks that it declares."""

import io
import linecache
import re
import traceback
import warnings
from collections import Counter
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any

from autograder import authoring
from autograder.authoring import Declared, Exercise, Written
from autograder.course import choose
from autograder.names import names_in
from labkit.commandline import Refusal

SHIPPED = Path(__file__).parent.parent / "labs"
_MARKERS = re.compile(r"(?im)^\s*#+\s*(begin|end)\W*solution.*$")


@dataclass
class Cell:
    kind: str  # "prose", "given", "answer" (it holds a solution) or "spec" (instructors only)
    source: str
    line: int
    tags: list[str]
    tasks: list[Declared] = field(default_factory=list)  # declared here
    uses_answer: bool = False
    binds: set[str] = field(default_factory=set)


@dataclass
class Master:
    path: Path
    cells: list[Cell]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        heading = re.search(r"(?m)^# (.+)", self.cells[0].source) if self.cells else None
        return heading[1] if heading else self.name

    @property
    def tasks(self) -> list[Declared]:
        return [task for cell in self.cells for task in cell.tasks]

    @property
    def labels(self) -> dict[str, str]:
        """Such as "Exercise 3" or "Question 1", by the task's name."""
        counts: Counter[str] = Counter()
        labels = {}
        for task in self.tasks:
            word = "Question" if isinstance(task, Written) else "Exercise"
            counts[word] += 1
            labels[task.name] = f"{word} {counts[word]}"
        return labels

    @property
    def statements(self) -> dict[str, Cell]:
        """The prose just before each task, by the task's name."""
        found, prose = {}, None
        for cell in self.cells:
            prose = cell if cell.kind == "prose" else prose
            for task in cell.tasks:
                if prose is None:
                    raise self.refuse(cell, f"{task.name} needs a markdown cell that states it.")
                found[task.name], prose = prose, None
        return found

    @property
    def folder(self) -> Path:
        """Files in this folder, if it exists, are handed out beside the notebook."""
        return self.path.with_suffix("")

    def refuse(self, cell: Cell, why: str) -> Refusal:
        return Refusal(f"{self.path.name}, line {cell.line}: {why}")


def masters_in(folder: Path, chosen: list[str] | None = None) -> list[Path]:
    names = sorted(path.stem for path in folder.glob("[!.]*.py"))
    return [folder / f"{name}.py" for name in choose(names, chosen)]


def read_master(path: Path) -> Master:
    """Run the master. Cells that students get cannot see names that only spec cells define."""
    import matplotlib.pyplot as plt

    if not re.fullmatch(r"[A-Za-z][\w-]*", path.stem):
        raise Refusal(f"{path.name}: name a master with letters, digits, - and _ only.")
    master = Master(path.resolve(), _cells(path))
    student: dict[str, Any] = {"__name__": "__main__", "display": print}
    instructor: dict[str, Any] = dict(student)
    plt.switch_backend("agg")
    for cell in master.cells:
        if cell.kind == "prose":
            continue
        before = dict(student)
        with chdir(master.folder if master.folder.is_dir() else Path()):
            _run(master, cell, instructor if cell.kind == "spec" else student)
        instructor.update((k, v) for k, v in student.items() if before.get(k) is not v)
        plt.close("all")
    _check_independence(master)
    _check_names(master)
    return master


def _cells(path: Path) -> list[Cell]:
    import jupytext

    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{path.name} is not UTF-8 text. Save it with that encoding.") from None
    cells, position = [], 0
    for cell in jupytext.reads(text, "py:percent").cells:
        if not cell.source.strip():
            continue
        position = max(position, text.find(cell.source.strip().splitlines()[0], position))
        tags = cell.metadata.get("tags", [])
        if cell.cell_type != "code":
            kind = "prose"
        elif "spec" in tags:
            kind = "spec"
        else:
            kind = "answer" if _MARKERS.search(cell.source) else "given"
        cells.append(Cell(kind, cell.source.strip("\n"), text.count("\n", 0, position) + 1, tags))
    return cells


def _compile(master: Master, cell: Cell) -> CodeType:
    """Compile with the lines numbered as in the file."""
    return compile("\n" * (cell.line - 1) + cell.source, str(master.path), "exec")


def _run(master: Master, cell: Cell, namespace: dict[str, Any]) -> None:
    linecache.checkcache(str(master.path))
    authoring.declared.clear()
    try:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            exec(_compile(master, cell), namespace)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(master.path)]
        where = f"{master.path.name}, line {lines[-1] if lines else cell.line}"
        raise Refusal(f"{where}: {type(error).__name__}: {error}") from error
    if cell.kind != "spec" and (authoring.declared or re.search(r"\bautograder\.", cell.source)):
        raise master.refuse(cell, 'students would see this cell. Begin it: # %% tags=["spec"]')
    for task in authoring.declared:
        if not any(task is known for known in master.tasks):
            cell.tasks.append(task)


def _check_independence(master: Master) -> None:
    """Find the cells that use an answer, and refuse a solution that would fail with another."""
    from_answers: set[str] = set()
    from_figures: set[str] = set()
    for cell in master.cells:
        if cell.kind not in ("given", "answer"):
            continue
        names = names_in(cell.source)
        cell.binds, reads, imported = names.binds, names.reads, names.imports
        borrowed = sorted((reads - cell.binds) & from_answers)
        cell.uses_answer = bool(borrowed)
        if borrowed and (cell.kind == "answer" or "figure" in cell.tags):
            raise master.refuse(
                cell, f"this cell uses `{borrowed[0]}`, so one wrong answer would spoil it too."
            )
        if drawn := sorted((reads - cell.binds) & from_figures):
            raise master.refuse(cell, f"`{drawn[0]}` comes from a figure cell, which only draws.")
        from_answers -= cell.binds
        from_figures -= cell.binds
        if cell.kind == "answer" or cell.uses_answer:
            from_answers |= cell.binds - imported
        elif "figure" in cell.tags:
            from_figures |= cell.binds - imported


def _check_names(master: Master) -> None:
    """Each solution belongs to one exercise, is properly marked, and has a name of its own."""
    seen: set[str] = set()
    unclaimed: Cell | None = None
    for cell in master.cells:
        if cell.kind == "answer":
            marks = [match[0].strip() for match in _MARKERS.finditer(cell.source)]
            if marks != ["### BEGIN SOLUTION", "### END SOLUTION"] * (len(marks) // 2):
                raise master.refuse(cell, "wrap each solution in ### BEGIN SOLUTION and its END.")
            if unclaimed:
                break
            unclaimed = cell
        for task in cell.tasks:
            if task.name in seen or not (task.name.isidentifier() and task.name.isascii()):
                raise master.refuse(cell, f"{task.name!r} must be a Python name, used once.")
            seen.add(task.name)
            if isinstance(task, Exercise):
                if unclaimed is None or task.name not in unclaimed.binds:
                    raise master.refuse(
                        cell,
                        f"`{task.name}` must be defined just above, with its body between "
                        "### BEGIN SOLUTION and ### END SOLUTION.",
                    )
                unclaimed = None
    if unclaimed:
        raise master.refuse(unclaimed, "no Exercise is declared for this solution.")
    if not seen:
        raise Refusal(f"{master.path.name} declares no Exercise, Quiz or Written question.")
