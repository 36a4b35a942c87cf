"""Build one lab from its master, in memory."""

from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from threadpoolctl import threadpool_limits

from autograder.authoring import Task, Written
from autograder.building.master import Master, read_master
from autograder.building.notebooks import source_notebook
from autograder.building.recording import hidden_record, visible_record
from autograder.outline import Item, Outline, hidden_id, visible_id
from labkit.checking.records import Record, checks_name, dump_checks
from labkit.commandline import Refusal


@dataclass
class BuiltLab:
    master: Master
    visible: dict[str, Record]
    hidden: dict[str, Record]
    source: NotebookNode

    def files(self, folder: Path, notebook: NotebookNode) -> dict[Path, str | bytes]:
        """One version of the notebook, and all that lies beside it."""
        name, extras = self.master.name, self.master.folder
        files: dict[Path, str | bytes] = {
            folder / path.relative_to(extras): path.read_bytes()
            for path in extras.rglob("*")
            if path.is_file()
        }
        files[folder / checks_name(name)] = dump_checks(list(self.visible.values()))
        files[folder / f"{name}.ipynb"] = nbformat.writes(notebook) + "\n"
        return files

    def outline(self) -> Outline:
        items = []
        for task in self.master.tasks:
            item = Item(task.name, task.title, self.master.labels[task.name], {})
            if isinstance(task, Written):
                item.points = {task.name: task.points}
                item.rubric, item.model_answer = list(task.rubric), task.model_answer
            else:
                tests = visible_id(task.name), hidden_id(task.name)
                item.points = dict(zip(tests, task.points, strict=True))
            items.append(item)
        return Outline(self.master.name, self.master.title, items)


def build_lab(path: Path, secret: str) -> BuiltLab:
    """Run and verify a master. Hidden inputs are drawn from `secret`."""
    master = read_master(path)
    visible, hidden = {}, {}
    try:
        with threadpool_limits(1):  # on cases this small, scikit-learn's threads only wait
            for task in master.tasks:
                _check_points(task)
                if not isinstance(task, Written):
                    record = visible[task.name] = visible_record(task)
                    hidden[task.name] = hidden_record(task, record, f"{secret}/{path.stem}")
    except Refusal as refusal:
        raise Refusal(f"{path.name}: {refusal}") from refusal
    return BuiltLab(master, visible, hidden, source_notebook(master, hidden))


def _check_points(task: Task) -> None:
    points = [worth for worth, _ in task.rubric] if isinstance(task, Written) else task.points
    if not isinstance(task, Written) and not (
        isinstance(points, tuple | list) and len(points) == 2
    ):
        raise Refusal(f"{task.name}: give points for the visible and hidden cases, as in (1, 2).")
    if not all(isinstance(worth, int | float) and 0 <= worth < float("inf") for worth in points):
        raise Refusal(f"{task.name}: points must be numbers, 0 or more.")
