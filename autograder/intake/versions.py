"""Every version of a student's work that the grader has seen, and which of them counts.

Work never goes backwards unasked: what is older, or was seen before, does not replace what counts.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autograder.course import Course, Files, digest_of, read_folder
from autograder.intake.downloads import FOLDER, Origin, Submission
from autograder.intake.files import Room, Unreadable, read_entries
from autograder.results import Result

_SAME_SITTING = timedelta(minutes=10)  # zips dated closer than this say nothing of their order


@dataclass(eq=False, kw_only=True)
class Version(Origin):
    digest: str  # of the files; it names their folder
    first_seen: str = ""  # by the grader, in UTC
    unreadable: str = ""  # why the files could not even be copied

    @property
    def attachment(self) -> int:
        """Canvas numbers its uploads in the order in which they arrive."""
        return max(self.attachments.values(), default=0)

    def is_later_than(self, other: "Version") -> bool:
        if self.attachment and other.attachment:
            return self.attachment > other.attachment
        if self.submitted_at and other.submitted_at:
            mine, theirs = map(datetime.fromisoformat, (self.submitted_at, other.submitted_at))
            return bool(mine.tzinfo) == bool(theirs.tzinfo) and mine > theirs
        return self.was_downloaded_after(other)

    def was_downloaded_after(self, other: "Version") -> bool:
        if self.source != other.source or not (self.downloaded and other.downloaded):
            return False
        mine, theirs = map(datetime.fromisoformat, (self.downloaded, other.downloaded))
        return mine > theirs + _SAME_SITTING

    def is_copy_of(self, other: "Version") -> bool:
        """The same files, unless the LMS shows that they were handed in a second time."""
        again = (self.attachment, self.submitted_at) != (other.attachment, other.submitted_at)
        return self.digest == other.digest and not (again and self.source == other.source != FOLDER)


@dataclass
class History:
    folder: Path
    versions: list[Version] = field(default_factory=list)  # in the order in which they were seen
    counting: Version | None = None
    pinned: bool = False
    doubt: str = ""  # why a person must say which version counts
    arrived: dict[str, Files] = field(default_factory=dict)  # in this run, by digest
    in_submitted: str = ""  # the digest of what has just been read from submitted/

    @property
    def index(self) -> Path:
        return self.folder / "versions.json"

    @classmethod
    def read(cls, course: Course, lab: str, student: str, graded: Result | None) -> "History":
        history = cls(course.versions(student, lab))
        if history.index.is_file():
            stored = json.loads(history.index.read_bytes())
            history.versions = [Version(**version) for version in stored["versions"]]
            history.counting = history.versions[stored["counts"] - 1]
            history.pinned, history.doubt = stored["pinned"], stored["doubt"]
        listed = {version.digest for version in history.versions}
        folders = sorted(history.folder.glob("*/"), key=lambda path: (path.stat().st_mtime, path))
        history.versions += [
            Version(digest=path.name) for path in folders if path.name not in listed
        ]
        if graded and not history.counting:  # format 1 kept the files, and facts about the latest
            for version in (v for v in history.versions if v.digest == graded.files_digest):
                version.lms_id, version.name = graded.lms_id, graded.name
                version.submitted_at, version.flagged_late = (
                    graded.submitted_at,
                    graded.flagged_late,
                )
                history.counting = version
        return history

    def text(self) -> str:
        assert self.counting is not None
        stored = {"counts": self.number(self.counting), "pinned": self.pinned, "doubt": self.doubt}
        return json.dumps(stored | {"versions": [*map(asdict, self.versions)]}, indent=1)

    def number(self, version: Version) -> int:
        return self.versions.index(version) + 1

    def files(self, version: Version) -> Files:
        return self.arrived.get(version.digest) or read_folder(self.folder / version.digest)

    def latest_from(self, source: str) -> Version | None:
        own = [version for version in self.versions if version.source == source]
        return next((v for v in reversed(own) if not any(o.is_later_than(v) for o in own)), None)

    def pin(self, number: int | None) -> None:
        """Let this version count whatever arrives. With None, go back to the latest."""
        self.pinned, self.doubt = number is not None, ""
        if number is None:
            latest = [v for v in self.versions if v.source and not self._has_later(v)]
            self.counting = latest[-1] if latest else self.counting
        else:
            self.counting = self.versions[number - 1]

    def receive(self, sent: Submission, has_notebook: Callable[[Files], bool]) -> str:
        """Take in what has arrived. If it does not count, return a note that says so."""
        for attempt in sent.earlier:
            self.receive(attempt, has_notebook)
        arrived, now = self._read(sent), self.counting
        candidates = [now, *reversed(self.versions)] if now else self.versions
        known = next((version for version in candidates if arrived.is_copy_of(version)), None)
        if known:
            _learn(known, arrived, sent.in_course)
        else:
            self.versions.append(arrived)
        version = known or arrived
        if now is None or version is now:
            self.counting = version
            return ""
        this, that = f"version {self.number(version)}", f"version {self.number(now)}"
        if self.pinned:
            return f"This is {this}. You pinned {that}, which still counts."
        if known or self._has_later(version):
            if arrived.was_downloaded_after(now):
                self.doubt = f"a newer download has gone back from {that} to {this}"
            return f"This is {this}, which is older than {that}. That still counts."
        # Work that came by hand usually stands in for what the LMS has.
        by_hand = now.source == FOLDER and version.source != FOLDER
        if by_hand and not version.is_later_than(now) and has_notebook(self.files(now)):
            if has_notebook(self.files(version)):
                self.doubt = f"nothing shows whether {this} is later than {that}, sent by hand"
            return f"This is {this}. {that.capitalize()}, sent by hand, still counts."
        self.counting, self.doubt = version, ""
        return ""

    def _has_later(self, version: Version) -> bool:
        return any(other.is_later_than(version) for other in self.versions)

    def _read(self, sent: Submission) -> Version:
        try:
            files, why = read_entries(sent.entries, Room()), ""
        except Unreadable as fault:
            files, why = {}, str(fault)
        origin = {fact.name: getattr(sent, fact.name) for fact in fields(Origin)}
        now = datetime.now(UTC).isoformat(timespec="seconds")
        version = Version(**origin, digest=digest_of(files), first_seen=now, unreadable=why)
        self.arrived[version.digest] = files
        if sent.in_course and sent.lms_id == sent.student:
            self.in_submitted = version.digest
        return version


def _learn(known: Version, copy: Version, in_course: bool) -> None:
    """The same files have come again, perhaps with more, or newer, facts from the LMS."""
    if in_course or copy.source == FOLDER:
        if copy.submitted_at or copy.unread_time:
            known.submitted_at, known.unread_time = copy.submitted_at, copy.unread_time
    elif not known.was_downloaded_after(copy):
        vars(known).update(vars(replace(copy, first_seen=known.first_seen)))
