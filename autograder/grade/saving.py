"""Put one student's files, notebook, marks and result into the course, all or nothing."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import Course, Files, digest_of, read_folder
from autograder.grade.notebook import Graded
from autograder.intake.downloads import CANVAS, TIMESTAMP
from autograder.intake.versions import History
from autograder.results import Result
from labkit.paths import long_path
from labkit.staging import staged, write_whole

if TYPE_CHECKING:
    from autograder.gradebook import Marks


@dataclass
class Arrival:
    history: History  # with what has just come
    files: Files  # of the version that counts
    before: Result | None  # from the last time that this student's work was graded
    result: Result  # so far, only what came with the files


def save(course: Course, marks: "Marks", arrival: Arrival, graded: Graded) -> None:
    result, before = graded.result, arrival.before
    files, superseded = _as_submitted(course, arrival)
    marks.enrol(result, full_name=result.source != CANVAS)  # Canvas runs the words together
    if result.unreadable and before:  # what the manual marks were given for
        result.answers = before.answers
    elif before and _same_files(course, before, result):
        # A stored digest may lack the second half, for what the answer points to.
        known = before.answers.items()
        result.answers |= {n: old for n, old in known if result.answers.get(n, "")[:16] == old}
    # In nbgrader's gradebook, an empty submission would read as 0.
    if not result.unreadable or marks.has(result.student):
        marks.record(result, graded.scores, graded.unanswered, before)
        folder = course.autograded(result.student, result.lab)
        for name, notebook in graded.notebooks.items():
            files[folder / f"{name}.ipynb"] = json.dumps(notebook, indent=1, sort_keys=True) + "\n"
        files |= {folder / name: data for name, data in marks.lab.pictures.items()}
        if stamp := arrival.files.get(TIMESTAMP):
            files[folder / TIMESTAMP] = stamp
        else:
            superseded.append(folder / TIMESTAMP)
    with staged({result.path(course): result.text()}):  # last: it says that the work is done
        with staged(files):
            marks.session.commit()
        for path in superseded:
            _remove(path)


def _same_files(course: Course, before: Result, now: Result) -> bool:
    folder = long_path(course.submitted(now.student, now.lab))  # format 1 kept no digest of it
    files = before.files_digest or digest_of(read_folder(folder))
    return (files, before.submitted_at) == (now.files_digest, now.submitted_at)


def save_versions(course: Course, arrival: Arrival) -> None:
    """Keep what has come although the marks stand: it may be pinned later."""
    files, superseded = _as_submitted(course, arrival)
    write_whole(files)
    for path in superseded:
        _remove(path)


def _as_submitted(course: Course, arrival: Arrival) -> tuple[dict[Path, str | bytes], list[Path]]:
    """The files to write so that submitted/ is current and no version is lost, and those to go."""
    history, result = arrival.history, arrival.result
    current = long_path(course.submitted(result.student, result.lab))
    files: dict[Path, str | bytes] = {}
    # What nbgrader has collected stays where it is, also when it is too large to copy.
    in_place = result.files_digest == history.in_submitted
    old = {} if in_place else read_folder(current)
    for digest, version in {digest_of(old): old, **history.arrived}.items():
        paths = {history.folder / digest / name: data for name, data in version.items()}
        files |= {path: data for path, data in paths.items() if not path.exists()}
    if not history.index.is_file() or history.index.read_bytes() != history.text().encode():
        files[history.index] = history.text()
    if in_place or old == arrival.files:
        return files, []
    new = {current / name: data for name, data in arrival.files.items()}
    if any(path.is_dir() or any(map(Path.is_file, path.parents)) for path in new):
        write_whole(files)  # a file has become a folder, or the reverse, so the old must go first
        shutil.rmtree(current)
        return {**new}, []
    return {**files, **new}, [current / name for name in old if name not in arrival.files]


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    with suppress(OSError):
        path.parent.rmdir()
