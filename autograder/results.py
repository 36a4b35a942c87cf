"""What grading found, beyond the points in the gradebook: one file per student and lab.

Everything in a result may be shown to its student.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from autograder.course import Course
from labkit.checking.judge import PASSED, Verdict


@dataclass
class Result:
    student: str  # the LMS's id, or the name of the student's folder
    lab: str
    name: str = ""  # as the LMS gave it
    file_name: str = ""  # as submitted
    submitted_at: str | None = None  # ISO 8601; with no offset when the LMS gave none
    flagged_late: bool = False  # by Canvas, which gives no time
    unread_time: str = ""  # a time that came with the work and could not be read for certain
    source: str = ""  # the LMS that it came from, "exchange" or "folder"; empty in format 1
    first_seen: str = ""  # by the grader, in UTC
    doubt: str = ""  # why a person must say which version counts
    unreadable: str = ""  # why nothing could be graded; then there are no verdicts
    repairs: list[str] = field(default_factory=list)  # what was mended before running
    incidents: list[str] = field(default_factory=list)  # cells stopped, output cut
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by the test's gradebook name
    partial: dict[str, float] = field(default_factory=dict)  # credit for tests that did not pass
    # Marks that a person must settle, by gradebook name, and why. They have no automatic score.
    held: dict[str, str] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # a digest of each answer, by name
    digest: str = ""  # of the submission and the lab, so that unchanged work is skipped
    lms_id: str = ""  # `student` before characters unfit for a folder's name were escaped
    files_digest: str = ""  # of the files as submitted; it names their folder in versions/
    lab_digest: str = ""  # of the lab's source when this was graded

    def scores(self, points: Mapping[str, float]) -> dict[str, float | None]:
        """What each test earned, and None for whatever is held."""
        earned = {n: points[n] if v.state == PASSED else 0.0 for n, v in self.verdicts.items()}
        return {**earned, **self.partial, **dict.fromkeys(self.held)}

    def path(self, course: Course) -> Path:
        return course.results(self.lab) / f"{self.student}.json"

    def text(self) -> str:
        return json.dumps(asdict(self), indent=1)


def read_result(course: Course, lab: str, student: str) -> Result | None:
    path = Result(student, lab).path(course)
    if not path.is_file():
        return None
    fields = json.loads(path.read_bytes())
    verdicts = {name: Verdict(**verdict) for name, verdict in fields["verdicts"].items()}
    fields.pop("outdated_marks", None)  # of format 1; the gradebook has them now
    return Result(**{**fields, "verdicts": verdicts})


def read_results(course: Course, lab: str) -> Iterator[Result]:
    for path in sorted(course.results(lab).glob("*.json")):
        if result := read_result(course, lab, path.stem):
            yield result
