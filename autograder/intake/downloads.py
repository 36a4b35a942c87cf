"""Tell whose each file is in an LMS's download, and the id under which the course keeps it."""

import hashlib
import os.path
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from autograder.intake.files import DAMAGE, Entry, Unreadable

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


Sorted = tuple[list[Submission], list[Entry]]
"""The submissions, and the files that are nobody's."""

# Canvas puts names in lower case, so LATE is never part of one.
_CANVAS = re.compile(
    r"(?:(?!LATE_|anon_[A-Za-z0-9]{5}_)(?P<name>.*?)_)?(?P<late>(?:LATE|late)_)?"
    r"(?P<id>anon_[A-Za-z0-9]{5}|\d+)_(?:\d+_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
_MOODLE = re.compile(
    r"(?:[^/]*/)??(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)",
    re.DOTALL,
)
_BLACKBOARD = re.compile(
    r"(?P<who>.+?_.+?)_attempt_(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d)"
    r"(?:\.txt|_(?P<file>.+))",
    re.DOTALL,
)
_RECEIPT = re.compile(r"[^:\n]*:\s*(?P<name>.*) \((?P<username>[^()\n]+)\)\s*")


def sort_download(entries: list[Entry]) -> Sorted | None:
    """Sort an LMS's download by student. Return None if this is not one."""
    for system in _moodle, _blackboard, _canvas:
        claimed: set[Entry] = set()
        submissions = list(system(entries, claimed))
        if submissions and 2 * len(claimed) >= len(entries):
            return submissions, [entry for entry in entries if entry not in claimed]
    return None


def _flat(
    pattern: re.Pattern[str], entries: list[Entry], claimed: set[Entry]
) -> Iterator[tuple[re.Match[str], Entry]]:
    for entry in entries:
        if len(entry.parts) == 1 and (match := pattern.fullmatch(entry.parts[0])):
            claimed.add(entry)
            yield match, entry


def _canvas(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    found: dict[str, Submission] = {}
    for match, entry in _flat(_CANVAS, entries, claimed):
        sent = found.setdefault(match["id"], Submission(match["id"], name=match["name"] or ""))
        sent.flagged_late |= bool(match["late"])
        sent.entries.append(renamed(entry, match["file"] or match["page"]))
    yield from found.values()


def _moodle(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    found: dict[str, Submission] = {}
    for entry in entries:
        if match := _MOODLE.fullmatch("/".join(entry.parts)):
            claimed.add(entry)
            sent = found.setdefault(match["id"], Submission(match["id"], name=match["name"]))
            sent.full_name = True
            sent.entries.append(renamed(entry, match["file"]))
    # Blind marking calls everyone "Participant", in the site's language.
    names = {sent.name for sent in found.values()}
    blind = len(names) == 1 and " " not in names.pop()
    return (replace(sent, name="") if blind else sent for sent in found.values())


def _blackboard(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    attempts: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    people: dict[str, re.Match[str]] = {}
    for match, entry in _flat(_BLACKBOARD, entries, claimed):
        files = attempts[match["who"]][f"{match['day']}T{match['time'].replace('-', ':')}"]
        files.append(renamed(entry, match["file"] or "Blackboard receipt.txt"))
        person = None if match["file"] else _RECEIPT.fullmatch(_first_line(entry))
        if person and match["who"].endswith(f"_{person['username']}"):
            people[match["who"]] = person
    # Both the assignment's title and a username may hold underscores. A receipt tells them apart.
    titles = [who.removesuffix(person["username"]) for who, person in people.items()]
    shared = os.path.commonprefix(titles or list(attempts))
    title = shared[: shared.rfind("_") + 1]
    for who, by_time in attempts.items():
        *earlier, latest = sorted(by_time)
        person = people.get(who)
        yield Submission(
            person["username"] if person else who.removeprefix(title),
            by_time[latest],
            name=person["name"] if person else "",
            full_name=True,
            submitted_at=latest,
            earlier=[by_time[time] for time in earlier],
        )


def _first_line(entry: Entry) -> str:
    with suppress(*DAMAGE, Unreadable), entry.open() as stream:
        return stream.readline(1000).decode("utf-8-sig", "replace")
    return ""
