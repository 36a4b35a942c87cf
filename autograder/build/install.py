"""Put built labs in place: in a course's folders and gradebook, or in labkit's `notebooks/labs`."""

import json
import re
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import api

from autograder.build.lab import BuiltLab, build_in, build_lab, built_before
from autograder.build.leaks import answers_of, gives_away
from autograder.build.master import SHIPPED, Master, masters_in
from autograder.build.notebooks import gradebook_notebook, student_notebook
from autograder.build.solutions import write_solutions
from autograder.course import FORMAT, MARKER, Course, Files, read_folder
from autograder.handmarks import HandMarks
from autograder.lab import Lab
from autograder.results import read_results
from labkit.checking.finding import installed_release
from labkit.checking.records import checks_name
from labkit.checking.release import SELF_STUDY
from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS, files_in
from labkit.staging import staged, write_whole

CONFIG = """\
# nbgrader's settings for this course. Add your own below these lines.
from autograder.plugins import configure

c = get_config()
configure(c, __file__)
"""


def create_course(folder: Path, labs: list[str], last_term: Course | None = None) -> Course:
    """Make the course out of sight, then move it in, so that a failure leaves nothing behind."""
    starting = _carried_over(last_term, labs) if last_term else _as_shipped(labs)
    if (folder / MARKER).exists():
        raise Refusal(f"{folder} is a course already. To rebuild its labs, use `autograder build`.")
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise Refusal(f"{folder} is not an empty folder. Name a new one for the course.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=folder) as scratch:
        draft = Course(Path(scratch).resolve())
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name).strip("-") or "course"
        draft.secret.touch(mode=0o600)
        draft.secret.write_text(secrets.token_hex(32), encoding="utf-8")
        predating = last_term.predating if last_term else {}
        settings = {"format": FORMAT, "id": name, "predating": predating}
        write_whole(
            {
                draft.root / MARKER: json.dumps(settings, indent=1),
                draft.root / "nbgrader_config.py": CONFIG,
                **{draft.root / name: content for name, content in starting.items()},
            }
        )
        build_course(draft, [], discard_marks=False, last_term=last_term)
        for entry in sorted(draft.root.glob("[!.]*"), key=lambda path: path.name == MARKER):
            shutil.move(entry, folder / entry.name)
    return Course.open(folder)


def _as_shipped(labs: list[str]) -> Files:
    masters = {path.name: path.read_bytes() for path in masters_in(SHIPPED, labs)}
    return {f"{top}/{name}": masters[name] for name in masters for top in ("masters", "shipped")}


def _carried_over(old: Course, labs: list[str]) -> Files:
    """What the instructor wrote: masters with their files, and ordinary nbgrader assignments."""
    every, chosen = ({path.stem for path in masters_in(old.masters, named)} for named in ([], labs))
    unwanted = {"masters": every - chosen, "shipped": every - chosen, "source": every}
    return {
        f"{top}/{name}": content
        for top in unwanted
        for name, content in read_folder(old.root / top).items()
        if name.partition("/")[0].removesuffix(".py") not in unwanted[top]
        if top != "source" or not labs
    }


def build_course(
    course: Course, labs: list[str], discard_marks: bool, last_term: Course | None = None
) -> list[BuiltLab]:
    """Rebuild the labs. If one of them is refused, nothing in the course changes."""
    built = [build_in(course, path, last_term) for path in masters_in(course.masters, labs)]
    files: dict[Path, str | bytes] = {}
    for lab in built:
        name, before = lab.master.name, built_before(course, lab.master.name)
        lab.date_after(*((before.release, before.made) if before else ("", "")))
        files |= lab.files(course.source(name), lab.source)
        files |= lab.files(course.release(name), student_notebook(lab.source))
        described = lab.description().after(before) if before else lab.description()
        files[course.lab_file(name)] = described.text()
    with course.lock(), course.gradebook() as gradebook, staged(files):
        for lab in built:
            name = lab.master.name
            results = {result.student: result for result in read_results(course, name)}
            before = built_before(course, name) or Lab(name, name, [], {}, {})
            HandMarks(gradebook.db, before).review(results)
            register(gradebook, name, lab.source, discard_marks)
            gradebook.db.flush()
            HandMarks(gradebook.db, lab.description()).review(results)
        gradebook.db.commit()
    for lab in built:
        _clear_away(course, lab.master)
    return built


def _clear_away(course: Course, master: Master) -> None:
    """Remove an earlier build's copies of the files that the master no longer has.

    Those that tell no answer stay in `source/`, since work from an earlier release may read them.
    """
    source, release = course.source(master.name), course.release(master.name)
    for folder in source, release:
        (folder / checks_name(master.name)).unlink(missing_ok=True)  # left by format 1
    current = {f"{master.name}.ipynb", *files_in(master.folder)}
    kept, released = read_folder(source), read_folder(release)
    gone = [name for name in kept.keys() - current if kept[name] == released.get(name)]
    for name in gone:
        (release / name).unlink()
        if gives_away(source / name, answers_of(master)):
            (source / name).unlink()


def is_checkout(folder: Path) -> bool:
    return (folder / "autograder" / "labs").resolve() == SHIPPED.resolve() and (
        folder / "pyproject.toml"
    ).is_file()


def build_checkout(labs: list[str]) -> list[BuiltLab]:
    """Renew the student notebooks that labkit ships. Hidden cases are verified, then dropped."""
    built = [build_lab(path, secret="") for path in masters_in(SHIPPED, labs)]
    for lab in built:
        before = installed_release(lab.master.name)
        lab.release.course = SELF_STUDY
        lab.date_after(*((before.digest, before.made) if before else ("", "")))
        write_solutions(lab.master.name, lab.master)
        write_whole(lab.files(NOTEBOOKS / "labs", student_notebook(lab.source)))
    return built


def register(gradebook: api.Gradebook, lab: str, source: NotebookNode, discard_marks: bool) -> None:
    """Make the changes in the gradebook's session. The caller commits them."""
    session = gradebook.db
    assignment = session.query(api.Assignment).filter_by(name=lab).one_or_none()
    assignment = assignment or api.Assignment(lab, course_id=gradebook.course_id)
    session.add(assignment)
    notebook = next((known for known in assignment.notebooks if known.name == lab), None)
    notebook = notebook or api.Notebook(name=lab, assignment=assignment)
    notebook.kernelspec = json.dumps(source.metadata.kernelspec)
    session.add(notebook)
    session.flush()
    for table, wanted in _rows(source).items():
        for row in session.query(table).filter_by(notebook_id=notebook.id).all():
            if row.name not in wanted:
                _drop(session, row, discard_marks)
            for key, value in wanted.pop(row.name, {}).items():
                setattr(row, key, value)
        for name, fields in wanted.items():
            _add(session, table(name=name, notebook_id=notebook.id, **fields), notebook)


def _rows(source: NotebookNode) -> dict[type, dict[str, dict[str, Any]]]:
    rows: dict[type, dict[str, Any]] = {api.GradeCell: {}, api.SolutionCell: {}, api.SourceCell: {}}
    for cell in gradebook_notebook(source).cells:
        if not (about := cell.metadata.get("nbgrader")):
            continue
        kind = {"cell_type": cell.cell_type}
        kept = {"locked": about.locked, "source": cell.source, "checksum": about.checksum}
        rows[api.SourceCell][about.grade_id] = kind | kept
        if about.grade:
            rows[api.GradeCell][about.grade_id] = kind | {"max_score": float(about.points)}
        if about.solution:
            rows[api.SolutionCell][about.grade_id] = {}
    return rows


def _add(session: Any, cell: Any, notebook: api.Notebook) -> None:
    """A new cell needs an empty grade or comment in every submission."""
    session.add(cell)
    session.flush()
    entry = {api.GradeCell: api.Grade, api.SolutionCell: api.Comment}.get(type(cell))
    if entry:
        session.add_all(
            entry(cell_id=cell.id, notebook_id=sent.id) for sent in notebook.submissions
        )


def _drop(session: Any, cell: Any, discard_marks: bool) -> None:
    grades, comments = getattr(cell, "grades", None) or [], getattr(cell, "comments", None) or []
    marked = any(grade.manual_score is not None or grade.extra_credit for grade in grades)
    if (marked or any(comment.manual_comment for comment in comments)) and not discard_marks:
        raise Refusal(
            f"Dropping {cell.name!r} would delete manual marks or comments. "
            "Put it back, or build with --discard-marks."
        )
    for row in [*grades, *comments, cell]:
        session.delete(row)
