"""Tell whose each file is in an LMS's download, and the id under which the course keeps it."""

import hashlib
import os.path
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from statistics import median

from autograder.deadlines.times import read_in_words
from autograder.intake.files import DAMAGE, Entry, Unreadable
from labkit.commandline import Refusal
from labkit.paths import is_reserved

TIMESTAMP = "timestamp.txt"  # nbgrader's exchange writes this beside the files


FOLDER, EXCHANGE = "folder", "exchange"
CANVAS, MOODLE, BLACKBOARD, BRIGHTSPACE = "canvas", "moodle", "blackboard", "brightspace"


@dataclass(eq=False)
class Origin:
    """What came with a student's files."""

    lms_id: str = ""  # or the name of the student's folder
    source: str = ""  # one of the six above
    name: str = ""  # of the student or the group, as the LMS gave it
    submitted_at: str | None = None  # ISO 8601; with no offset when the LMS gave none
    unread_time: str = ""  # a time that could not be read for certain
    flagged_late: bool = False
    attachments: dict[str, int] = field(default_factory=dict)  # Canvas's id for each file
    downloaded: str = ""  # the date inside the LMS's zip


@dataclass(eq=False)
class Submission(Origin):
    entries: list[Entry] = field(default_factory=list)
    earlier: list["Submission"] = field(default_factory=list)  # attempts that this one replaces
    in_course: bool = False  # it lies in the course's own submitted/ folder
    group: str = ""  # the id of its group's earlier work, if that came under another member's

    @property
    def student(self) -> str:
        if self.group:
            return self.group
        return self.lms_id if self.in_course and is_safe(self.lms_id) else safe_id(self.lms_id)

    def add(self, entry: Entry, file: str) -> None:
        """Add a file of a download under the student's own name for it."""
        self.entries.append(renamed(entry, file))
        if entry.zipped:
            self.downloaded = max(self.downloaded, date_of(entry))


def date_of(entry: Entry) -> str:
    """When the file was last changed, in ISO 8601 with no offset. Empty if it has no true date."""
    with suppress(TypeError, ValueError, OverflowError, OSError):
        if entry.on_disk:
            date = datetime.fromtimestamp(entry.on_disk.st_mtime)
        else:
            date = datetime(*entry.zipped)  # type: ignore[arg-type]
        if date.year > 1980:  # a zip's first year, which stands for no date
            return date.isoformat()
    return ""


def renamed(entry: Entry, file: str) -> Entry:
    """The file under the student's own name for it, unless that could pass for the exchange's."""
    name = f"sent-{file}" if file.lower() == TIMESTAMP else file
    return replace(entry, parts=tuple(name.split("/")))


_UNSAFE = re.compile(r"[^\w.@+,'() -]|^[. ]|[. ]$")
_LONGEST = 100  # bytes


def safe_id(lms_id: str) -> str:
    """An id fit for a folder's name and for formgrader's pages. Different ids stay different."""
    escaped = _UNSAFE.sub(lambda odd: f"~{ord(odd[0]):x}~", lms_id)
    if is_reserved(escaped):
        escaped = f"~{ord(escaped[0]):x}~{escaped[1:]}"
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
    r"(?P<id>anon_[A-Za-z0-9]{5}|\d+)_(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
_MOODLE = re.compile(
    r"(?:[^/]*/)??(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)",
    re.DOTALL,
)
_BLACKBOARD = re.compile(
    r"(?P<who>.+?_.+?)_attempt_(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d)"
    r"(?:\.txt|_(?P<file>.+))",
    re.DOTALL,
)
_BRIGHTSPACE = re.compile(
    r"(?:[^/]*/)??(?P<id>\d+)-\d+ - (?P<name>[^/]+?) ?- "
    r"(?P<time>(?:(?! - )[^/]){0,20}\d{4}(?:(?! - )[^/]){2,20}?)(?:/| - )(?P<file>.+)",
    re.DOTALL,
)
_RECEIPT = re.compile(r"[^:\n]*:\s*(?P<name>.*) \((?P<username>[^()\n]+)\)\s*")


def sort_download(entries: list[Entry]) -> Sorted | None:
    """Sort an LMS's download by student. Return None if this is not one."""
    for system in _moodle, _brightspace, _blackboard, _canvas:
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
    matches = list(_flat(_CANVAS, entries, claimed))
    meant = _canvas_readings([match for match, _ in matches])
    for match, entry in matches:
        parts = meant[match.string]
        sent = found.setdefault(parts["id"], Submission(parts["id"], CANVAS, parts["name"] or ""))
        sent.flagged_late |= bool(parts["late"])
        sent.add(entry, parts["file"] or parts["page"])
        if parts["attachment"]:
            sent.attachments[parts["file"]] = int(parts["attachment"][:18])
    yield from found.values()


def _canvas_readings(matches: list[re.Match[str]]) -> dict[str, dict[str, str]]:
    """The parts of each file's name.

    In `team_1_1042_9001_a.ipynb` the first number ends a group's name. In `lee_1042_9001_1_a.ipynb`
    the last begins the file's. The ids in one download are of a size, which tells the two apart.
    """
    usual = {match.string: match.groupdict() for match in matches}
    other = {name: moved for name, parts in usual.items() if (moved := _as_group(parts))}
    plain = [parts for name, parts in usual.items() if name not in other and parts["attachment"]]
    sizes = {
        key: median(digits)
        for key in ("id", "attachment")
        if (digits := [len(parts[key]) for parts in plain if parts[key].isdecimal()])
    }

    def misfit(parts: dict[str, str]) -> float:
        return sum(abs(len(parts[key]) - size) for key, size in sizes.items() if parts[key])

    for name, group in other.items():
        person = usual[name]
        if abs(misfit(person) - misfit(group)) > 1:
            is_group = misfit(group) < misfit(person)
        else:  # groups have small numbers, or share the rest of their name
            rivals = [usual[rival] for rival in other]
            shared = any(r["name"] == person["name"] and r["id"] != person["id"] for r in rivals)
            in_order = not group["attachment"] or len(group["attachment"]) >= len(group["id"])
            small = len(person["id"]) < min(3, len(group["id"]))
            is_group = in_order and (small or (shared and len(person["id"]) <= len(group["id"])))
        other[name] = group if is_group else person
    return usual | other


def _as_group(parts: dict[str, str]) -> dict[str, str] | None:
    """The other reading of a name, if it has one."""
    rest = re.fullmatch(r"([1-9]\d*)_(.+)|((?:text|link)\.html)", parts["file"] or "", re.DOTALL)
    if not rest or parts["late"] or not parts["id"].isdecimal():
        return None
    name = "_".join(filter(None, [parts["name"], parts["id"]]))
    moved = {"attachment": rest[1], "file": rest[2], "page": rest[3]}
    return parts | {"name": name, "id": parts["attachment"]} | moved


def _moodle(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    """The number is a participant's or a group's: only the worksheet says which."""
    found: dict[str, Submission] = {}
    for entry in entries:
        if match := _MOODLE.fullmatch("/".join(entry.parts)):
            claimed.add(entry)
            who = match["id"] or match["name"]  # the default group has no number
            found.setdefault(who, Submission(who, MOODLE, match["name"])).add(entry, match["file"])
    # Blind marking calls everyone "Participant", in the site's language.
    names = [sent.name for sent in found.values()]
    blind = len(set(names)) == 1 and (len(names) > 1 or names == ["Participant"])
    return (
        replace(sent, name="") if blind and " " not in sent.name else sent
        for sent in found.values()
    )


def _brightspace(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    """Each upload is a submission of its own, which adds to those before it."""
    uploads: dict[str, dict[str, Submission]] = defaultdict(dict)
    for entry in entries:
        if match := _BRIGHTSPACE.fullmatch("/".join(entry.parts)):
            claimed.add(entry)
            sent = Submission(match["id"], BRIGHTSPACE, match["name"])
            if time := read_in_words(match["time"]):
                sent.submitted_at = time.isoformat()
            else:
                sent.unread_time = match["time"]
            uploads[match["id"]].setdefault(match["time"], sent).add(entry, match["file"])
        elif entry.parts[-1] == "index.html" and len(entry.parts) <= 2:  # its own list
            claimed.add(entry)
    for by_time in uploads.values():
        attempts = sorted(by_time.values(), key=lambda sent: sent.submitted_at or "")
        for before, sent in pairwise(attempts):
            own = {entry.parts for entry in sent.entries}
            replaces = any(map(_may_hold_lab, sent.entries))
            kept = [old for old in before.entries if not (replaces and _may_hold_lab(old))]
            sent.entries += [old for old in kept if old.parts not in own]
        if len(attempts) > 1 and any(sent.unread_time for sent in attempts):
            raise Refusal(
                f"{attempts[0].name} uploaded more than once, and {attempts[0].unread_time!r} "
                "cannot be read as a time. Set Brightspace's locale to English and download again."
            )
        yield replace(attempts[-1], earlier=attempts[:-1])


def _may_hold_lab(entry: Entry) -> bool:
    return bool(re.search(r"(?i)\.(ipynb|zip$|tar$|t?gz$)", entry.parts[-1]))


def _blackboard(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    attempts: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    people: dict[str, re.Match[str]] = {}
    for match, entry in _flat(_BLACKBOARD, entries, claimed):
        files = attempts[match["who"]][f"{match['day']}T{match['time'].replace('-', ':')}"]
        files.append(renamed(entry, match["file"] or "Blackboard receipt.txt"))
        person = None if match["file"] else _RECEIPT.fullmatch(first_line(entry))
        if person and match["who"].endswith(f"_{person['username']}"):
            people[match["who"]] = person
    # Both the assignment's title and a username may hold underscores. A receipt tells them apart.
    titles = [who.removesuffix(person["username"]) for who, person in people.items()]
    shared = os.path.commonprefix(titles or list(attempts))
    title = shared[: shared.rfind("_") + 1]
    for who, by_time in attempts.items():
        person = people.get(who)
        student = person["username"] if person else who.removeprefix(title)
        *earlier, latest = (
            Submission(student, BLACKBOARD, person["name"] if person else "", time, entries=files)
            for time, files in sorted(by_time.items())
        )
        yield replace(latest, earlier=earlier)


def first_line(entry: Entry) -> str:
    with suppress(*DAMAGE, Unreadable, OSError), entry.open() as stream:
        return stream.readline(1000).decode("utf-8-sig", "replace")
    return ""
