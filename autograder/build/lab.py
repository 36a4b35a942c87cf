"""Build one lab from its master: for a course, or as a worked notebook with the solutions."""

import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from threadpoolctl import threadpool_limits

from autograder.authoring import Declared, Quiz, Variable, Written
from autograder.build.leaks import (
    answers_of,
    earned_by_blank,
    lines_left_out,
    refuse_telltale_files,
)
from autograder.build.master import (
    SHIPPED,
    Master,
    digest_of_master,
    masters_in,
    read_master,
    will_fail_elsewhere,
)
from autograder.build.notebooks import (
    model_answer,
    source_notebook,
    student_notebook,
    with_checks,
    worked_notebook,
)
from autograder.build.recording import broken_mistakes, hidden_record, unseen_index, visible_record
from autograder.build.sorting import unsaid_order
from autograder.course import MARKER, Course
from autograder.lab import Lab, Task, hidden_id, visible_id
from labkit.checking.records import Record, pack
from labkit.checking.release import Release, digest_of, file_digest, line_digests
from labkit.commandline import Refusal
from labkit.paths import files_in
from labkit.staging import write_whole


@dataclass
class BuiltLab:
    master: Master
    tasks: list[Task]
    visible: dict[str, Record]
    hidden: dict[str, Record]
    layout: NotebookNode  # the source notebook, less the cell that carries the checks
    release: Release
    notes: list[str]  # for the author
    built_from: str

    @property
    def source(self) -> NotebookNode:
        return with_checks(self.layout, self.release)

    def date_after(self, digest: str, made: str) -> None:
        """Date this release, given the last one's. A lab that has not changed keeps its date."""
        now = datetime.now(UTC)
        if made:  # a clock that is behind must not make a correction look old
            now = max(now, datetime.fromisoformat(made) + timedelta(seconds=1))
        unchanged = made and digest == self.release.digest
        self.release.made = made if unchanged else now.isoformat(timespec="seconds")

    def files(self, folder: Path, notebook: NotebookNode) -> dict[Path, str | bytes]:
        """One version of the notebook, and all that lies beside it."""
        name, extras = self.master.name, self.master.folder
        files: dict[Path, str | bytes] = {
            folder / extra: path.read_bytes() for extra, path in files_in(extras).items()
        }
        files[folder / f"{name}.ipynb"] = nbformat.writes(notebook) + "\n"
        return files

    def description(self) -> Lab:
        tests = {}
        for name in self.visible:
            tests[visible_id(name)] = pack(self.visible[name])
            tests[hidden_id(name)] = pack(self.hidden[name])
        notebook = student_notebook(self.layout)
        lab = Lab(self.master.name, self.master.title, self.tasks, notebook, tests)
        return replace(
            lab, release=self.release.digest, made=self.release.made, built_from=self.built_from
        )


def build_lab(
    path: Path, secret: str, predating: Collection[str] = (), before: Lab | None = None
) -> BuiltLab:
    """Run and verify a master. Hidden inputs are drawn from `secret`.

    The exercises named in `predating` were written in format 1, whose build asked less. What
    would stop a newer master only earns them a note. So does a doubtful blank or index that the
    lab had `before`, when it was last built.
    """
    content = path.read_bytes()  # first, since it may be saved again while it runs
    master = read_master(path)
    built_from = digest_of_master(master.path, content)
    refuse_telltale_files(master.folder, answers_of(master))
    visible, hidden, notes = {}, {}, []

    def object_to(faults: Iterable[tuple[int, str]], is_old: bool) -> None:
        for line, why in faults:
            if not is_old:
                raise Refusal(f"{master.at(line)} {why}")
            notes.append(f"{master.at(line)} {why} It is built as before.")

    object_to(will_fail_elsewhere(master), bool(predating))
    with threadpool_limits(1):  # on cases this small, scikit-learn's threads only wait
        for task in master.tasks:
            if isinstance(task, Written):
                continue
            object_to(unsaid_order(master, task), task.name in predating)
            with master.blaming(task):
                record = visible[task.name] = visible_record(task)
                hidden[task.name] = hidden_record(task, record, f"{secret}/{path.stem}")
            object_to(broken_mistakes(task, record), task.name in predating)
            object_to(earned_by_blank(master, task, record, hidden[task.name]), is_old=False)
            is_old = task.name in predating or _had_unseen_index(task, before)
            object_to(unseen_index(task, record, hidden[task.name]), is_old)
    tasks = [described(master, task) for task in master.tasks]
    layout = source_notebook(master, tasks, hidden)
    notebook = student_notebook(layout)
    had = {(slot.id, slot.source) for slot in before.slots} if before else set()
    as_before = {cell.id for cell in notebook.cells if (cell.id, cell.source) in had}
    for task in master.tasks:
        for line, why, is_last in lines_left_out(master, task):
            if is_last:
                object_to([(line, why)], task.name in {*predating, *as_before})
            else:
                notes.append(f"{master.at(line)} {why}")
    release = _release(master, visible, notebook, secret)
    return BuiltLab(master, tasks, visible, hidden, layout, release, notes, built_from)


def build_in(course: Course, path: Path, last_term: Course | None = None) -> BuiltLab:
    """Run and verify one of a course's masters. Nothing is put in place."""
    secret = course.secret.read_text(encoding="utf-8").strip()
    before = built_before(last_term or course, path.stem)
    return build_lab(path, secret, course.predating.get(path.stem, []), before)


def built_before(course: Course, name: str) -> Lab | None:
    with suppress(Refusal):
        return Lab.read(course, name)
    return None


def _had_unseen_index(task: Declared, before: Lab | None) -> bool:
    tests = visible_id(task.name), hidden_id(task.name)
    if not before or tests[0] not in before.tests:
        return False
    return any(unseen_index(task, *(before.records[test] for test in tests)))


def _release(
    master: Master, visible: dict[str, Record], notebook: NotebookNode, secret: str
) -> Release:
    """What the student's notebook says of itself. It has no date until it is put in place."""
    cells = {cell.id: line_digests(cell.source) for cell in notebook.cells}
    files = {name: file_digest(path.read_bytes()) for name, path in files_in(master.folder).items()}
    digest = digest_of([[*cells.items()], files, [asdict(record) for record in visible.values()]])
    course = digest_of(["the course whose secret is", secret])
    return Release(master.name, visible, course, "", digest, cells, files)


def described(master: Master, declared: Declared) -> Task:
    """A task as it is stored, with a quiz's questions added to its statement."""
    name = declared.name
    task = Task(name, declared.title, master.labels[name], master.statements[name].source, {})
    if isinstance(declared, Written):
        task.points = {name: declared.points}
        task.rubric, task.model_answer = list(declared.rubric), model_answer(master, declared)
    else:
        task.points = dict(zip((visible_id(name), hidden_id(name)), declared.points, strict=True))
    if isinstance(declared, Variable):
        data = " and ".join(f"`{each}`" for each in declared.given)
        task.statement += (
            f"\n\n*Work out `{name}` from {data}, in as many cells as you like. Grading runs your "
            "code again on other data, so do not type in a result or load the data again.*"
        )
    for part in declared.parts if isinstance(declared, Quiz) else []:
        task.parts[part.key] = {"question": part.question, "options": part.options}
        task.statement += f"\n\n**`{part.key}`.** {part.question}"
        if part.hidden:
            task.statement += " *(In a class, checked only when the lab is graded.)*"
        if options := [f'- `"{key}"` {option}' for key, option in part.options.items()]:
            task.statement += "\n\n" + "\n".join(options)
    return task


def write_worked(course: Path, labs: list[str], out: Path) -> list[Path]:
    """Write `<lab>-worked.ipynb`: the name keeps it from ever replacing a student's notebook."""
    from nbclient import NotebookClient

    shipped = course == Path() and not (course / MARKER).exists()
    folder = SHIPPED if shipped else Course.open(course).masters
    masters = masters_in(folder, labs)
    if any((out / f"{path.stem}.ipynb").exists() for path in masters_in(folder)):
        raise Refusal(f"{out} holds labs for students. Name another folder with --out.")
    written = []
    for path in masters:
        lab = build_lab(path, "") if shipped else build_in(Course.open(course), path)
        notebook = worked_notebook(lab.source)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            write_whole(lab.files(Path(scratch), notebook))
            resources = {"metadata": {"path": scratch}}
            NotebookClient(notebook, resources=resources, record_timing=False).execute()
        files = lab.files(out, notebook)
        written.append(out / f"{path.stem}-worked.ipynb")
        files[written[-1]] = files.pop(out / f"{path.stem}.ipynb")
        write_whole(files)
    return written
