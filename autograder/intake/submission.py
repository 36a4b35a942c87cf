"""One student's work as it arrived, and the id under which the course keeps it."""

import hashlib
import re
from dataclasses import dataclass, field, replace

from autograder.intake.files import Entry

TIMESTAMP = "timestamp.txt"  # nbgrader's exchange writes this beside the files


@dataclass
class Submission:
    lms_id: str  # or the name of the student's folder
    entries: list[Entry] = field(default_factory=list)
    name: str = ""  # as the LMS gave it
    full_name: bool = False  # whether that is a person's name, with the words apart
    submitted_at: str | None = None  # ISO 8601; with no offset when the LMS gave none
    flagged_late: bool = False
    earlier: list[list[Entry]] = field(default_factory=list)  # attempts that this one replaces
    in_course: bool = False  # it lies in the course's own submitted/ folder

    @property
    def student(self) -> str:
        return self.lms_id if self.in_course and is_safe(self.lms_id) else safe_id(self.lms_id)


def renamed(entry: Entry, file: str) -> Entry:
    """The file under the student's own name for it, unless that could pass for the exchange's."""
    return replace(entry, parts=tuple(("sent-" * (file.lower() == TIMESTAMP) + file).split("/")))


_UNSAFE = re.compile(r"[^\w.@+,'() -]|^[. ]|[. ]$")
_LONGEST = 100  # bytes


def safe_id(lms_id: str) -> str:
    """An id fit for a folder's name and for formgrader's pages. Different ids stay different."""
    escaped = _UNSAFE.sub(lambda odd: f"~{ord(odd[0]):x}~", lms_id)
    if len(escaped.encode()) <= _LONGEST:
        return escaped
    digest = hashlib.sha256(escaped.encode()).hexdigest()[:16]
    return f"{escaped.encode()[: _LONGEST - 20].decode(errors='ignore')}~~~{digest}"


def is_safe(student: str) -> bool:
    """Whether `safe_id` could have given this."""
    return not _UNSAFE.search(student.replace("~", "_")) and len(student.encode()) <= _LONGEST
