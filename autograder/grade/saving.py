"""Put one student's files, notebook, marks and result into the course, all or nothing."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import Course, Files, digest_of, read_folder
from autograder.grade.notebook import Graded
from autograder.intake.downloads import TIMESTAMP, Submission
from autograder.intake.files import (
    Entry,
    Room,
    Unreadable,
    read_entries,
)
from autograder.results import Result
from labkit.staging import staged, write_whole

if TYPE_CHECKING:
    from autograder.gradebook import Marks


@dataclass
class Arrival:
    submission: Submission
    files: Files
    before: Result | None  # from the last time that this student's work was graded


def versions_folder(course: Course, student: str, lab: str) -> Path:
    """Holds a folder for each version of a student's files that the grader has seen."""
    return course.root / "versions" / student / lab


def save(course: Course, marks: "Marks", arrival: Arrival, graded: Graded) -> None:
    result, before = graded.result, arrival.before
    files, superseded = _as_submitted(course, arrival, result)
    marks.enrol(result, arrival.submission.full_name)
    if result.unreadable and before:  # what the manual marks were given for
        result.answers = before.answers
    # In nbgrader's gradebook, an empty submission would read as 0.
    if not result.unreadable or marks.has(result.student):
        marks.record(result, graded.scores, graded.unanswered, before)
        folder = course.autograded(result.student, result.lab)
        text = json.dumps(graded.notebook, indent=1, sort_keys=True) + "\n"
        files[folder / f"{result.lab}.ipynb"] = text
        files |= {folder / name: data for name, data in marks.lab.pictures.items()}
        if TIMESTAMP in arrival.files:
            files[folder / TIMESTAMP] = arrival.files[TIMESTAMP]
        else:
            superseded.append(folder / TIMESTAMP)
    with staged({result.path(course): result.text()}):  # last: it says that the work is done
        with staged(files):
            marks.session.commit()
        for path in superseded:
            _remove(path)


def _as_submitted(
    course: Course, arrival: Arrival, result: Result
) -> tuple[dict[Path, str | bytes], list[Path]]:
    """The files to write so that submitted/ is current and no version is lost, and those to go."""
    current = course.submitted(result.student, result.lab)
    in_place = arrival.submission.in_course and arrival.submission.lms_id == result.student
    old = read_folder(current) if current.is_dir() and not in_place else {}
    files: dict[Path, str | bytes] = {}
    for version in old, *map(_read, arrival.submission.earlier), arrival.files:
        folder = versions_folder(course, result.student, result.lab) / digest_of(version)
        files |= {folder / n: data for n, data in version.items() if not (folder / n).exists()}
    new = {} if in_place else {current / name: data for name, data in arrival.files.items()}
    if any(path.is_dir() or any(map(Path.is_file, path.parents)) for path in new):
        write_whole(files)  # a file has become a folder, or the reverse, so the old must go first
        shutil.rmtree(current)
        return {**new}, []
    return {**files, **new}, [current / name for name in old if name not in arrival.files]


def _read(entries: list[Entry]) -> Files:
    with suppress(Unreadable):
        return read_entries(entries, Room())
    return {}


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    with suppress(OSError):
        path.parent.rmdir()
