"""Build one lab from its master: for a course, or as a worked notebook with the solutions."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from threadpoolctl import threadpool_limits

from autograder.authoring import Declared, Exercise, Quiz, Written
from autograder.build.master import SHIPPED, Master, masters_in, read_master
from autograder.build.notebooks import source_notebook, student_notebook, worked_notebook
from autograder.build.recording import hidden_record, visible_record
from autograder.course import MARKER, Course
from autograder.lab import Lab, Task, hidden_id, visible_id
from labkit.checking.records import Record, checks_name, dump_checks, pack
from labkit.commandline import Refusal
from labkit.paths import files_in
from labkit.staging import write_whole


@dataclass
class BuiltLab:
    master: Master
    tasks: list[Task]
    visible: dict[str, Record]
    hidden: dict[str, Record]
    source: NotebookNode

    def files(self, folder: Path, notebook: NotebookNode) -> dict[Path, str | bytes]:
        """One version of the notebook, and all that lies beside it."""
        name, extras = self.master.name, self.master.folder
        files: dict[Path, str | bytes] = {
            folder / extra: path.read_bytes() for extra, path in files_in(extras).items()
        }
        files[folder / checks_name(name)] = dump_checks(list(self.visible.values()))
        files[folder / f"{name}.ipynb"] = nbformat.writes(notebook) + "\n"
        return files

    def description(self) -> Lab:
        tests = {}
        for name in self.visible:
            tests[visible_id(name)] = pack(self.visible[name])
            tests[hidden_id(name)] = pack(self.hidden[name])
        notebook = student_notebook(self.source)
        return Lab(self.master.name, self.master.title, self.tasks, notebook, tests)


def build_lab(path: Path, secret: str) -> BuiltLab:
    """Run and verify a master. Hidden inputs are drawn from `secret`."""
    master = read_master(path)
    visible, hidden = {}, {}
    try:
        with threadpool_limits(1):  # on cases this small, scikit-learn's threads only wait
            for task in master.tasks:
                _check_points(task)
                if isinstance(task, Exercise):
                    task.statement = master.statements[task.name].source
                if not isinstance(task, Written):
                    record = visible[task.name] = visible_record(task)
                    hidden[task.name] = hidden_record(task, record, f"{secret}/{path.stem}")
    except Refusal as refusal:
        raise Refusal(f"{path.name}: {refusal}") from refusal
    tasks = [_described(master, task) for task in master.tasks]
    return BuiltLab(master, tasks, visible, hidden, source_notebook(master, tasks, hidden))


def _described(master: Master, declared: Declared) -> Task:
    name = declared.name
    task = Task(name, declared.title, master.labels[name], master.statements[name].source, {})
    if isinstance(declared, Written):
        task.points = {name: declared.points}
        task.rubric, task.model_answer = list(declared.rubric), declared.model_answer
    else:
        task.points = dict(zip((visible_id(name), hidden_id(name)), declared.points, strict=True))
    for part in declared.parts if isinstance(declared, Quiz) else []:
        task.parts[part.key] = {"question": part.question, "options": part.options}
        task.statement += f"\n\n**`{part.key}`.** {part.question}"
        if part.hidden:
            task.statement += " *(Checked only when the lab is graded.)*"
        if options := [f'- `"{key}"` {option}' for key, option in part.options.items()]:
            task.statement += "\n\n" + "\n".join(options)
    return task


def _check_points(task: Declared) -> None:
    points = [worth for worth, _ in task.rubric] if isinstance(task, Written) else task.points
    if not isinstance(task, Written) and not (
        isinstance(points, tuple | list) and len(points) == 2
    ):
        raise Refusal(f"{task.name}: give points for the visible and hidden cases, as in (1, 2).")
    if not all(isinstance(worth, int | float) and 0 <= worth < float("inf") for worth in points):
        raise Refusal(f"{task.name}: points must be numbers, 0 or more.")


def write_worked(course: Path, labs: list[str], out: Path) -> list[Path]:
    """Write `<lab>-worked.ipynb`: the name keeps it from ever replacing a student's notebook."""
    from nbclient import NotebookClient

    shipped = course == Path() and not (course / MARKER).exists()
    masters = masters_in(SHIPPED if shipped else Course.open(course).masters, labs)
    if any(out.glob("*.checks.json")) and not any(out.glob("*-worked.ipynb")):
        raise Refusal(f"{out} holds labs for students. Name another folder with --out.")
    written = []
    for path in masters:
        lab = build_lab(path, secret="")
        notebook = worked_notebook(lab.source)
        with tempfile.TemporaryDirectory() as scratch:
            write_whole(lab.files(Path(scratch), notebook))
            resources = {"metadata": {"path": scratch}}
            NotebookClient(notebook, resources=resources, record_timing=False).execute()
        files = lab.files(out, notebook)
        written.append(out / f"{path.stem}-worked.ipynb")
        files[written[-1]] = files.pop(out / f"{path.stem}.ipynb")
        write_whole(files)
    return written
