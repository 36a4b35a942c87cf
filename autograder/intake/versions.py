"""Every version of a student's work that the grader has seen, and which of them counts.

Work never goes backwards unasked: what is older, or was seen before, does not replace what counts.
Where the dates leave the order open, both versions are graded, and `History.weigh` decides.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autograder.course import Course, Files, digest_of, read_folder
from autograder.intake.collecting import Holds
from autograder.intake.downloads import FOLDER, Origin, Submission, date_of
from autograder.intake.files import Room, Unreadable, read_entries
from autograder.results import Result

_SAME_SITTING = timedelta(minutes=10)  # files dated closer than this say nothing of their order

Look = Callable[[Files], Holds]


@dataclass(eq=False, kw_only=True)
class Version(Origin):
    digest: str  # of the files; it names their folder
    first_seen: str = ""  # by the grader, in UTC
    unreadable: str = ""  # why the files could not even be copied
    saved: str = ""  # the latest date of its files, with no offset
    copied: bool = False  # that date is only when they were put on this disk: they may be older
    other_lab: str = ""  # the one that it is, if it was sent or graded here by mistake

    @property
    def date(self) -> str:
        return self.downloaded or self.saved

    @property
    def attachment(self) -> int:
        """Canvas numbers its uploads in the order in which they arrive."""
        return max(self.attachments.values(), default=0)

    def is_later_than(self, other: "Version") -> bool:
        """For certain."""
        if self.attachment and other.attachment:
            return self.attachment > other.attachment
        if self.submitted_at and other.submitted_at:
            mine, theirs = map(datetime.fromisoformat, (self.submitted_at, other.submitted_at))
            return bool(mine.tzinfo) == bool(theirs.tzinfo) and mine > theirs
        return self.source == other.source and not self.copied and self.is_dated_after(other)

    def is_dated_after(self, other: "Version") -> bool:
        if not (self.date and other.date):
            return False
        mine, theirs = map(datetime.fromisoformat, (self.date, other.date))
        return mine > theirs + _SAME_SITTING

    def seems_later_than(self, other: "Version") -> bool:
        """Its files are dated well after the other's, or after the grader first saw those."""
        if other.source == FOLDER != self.source:  # an upload may be far older than its download
            return False
        if self.is_dated_after(other):
            return True
        if self.date <= other.date or not other.first_seen:
            return False
        mine, seen = map(datetime.fromisoformat, (self.date, other.first_seen))
        return mine.astimezone(UTC) > seen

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
    rival: Version | None = None  # what counted before this run, if it may yet be the later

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
        latest = _latest([version for version in self.versions if version.source == source])
        return latest[-1] if latest else None

    def pin(self, number: int | None, look: Look) -> None:
        """Let this version count whatever arrives. With None, go back to the latest."""
        self.pinned, self.doubt, self.rival = number is not None, "", None
        if number is not None:
            self.counting = self.versions[number - 1]
            return
        self._find_other_labs(look)
        latest = _latest([version for version in self.versions if version.source])
        latest = [v for v in latest if look(self.files(v)).this_lab] or latest[-1:]
        latest = [v for v in latest if not any(o.seems_later_than(v) for o in latest)] or latest
        self.counting = latest[-1] if latest else self.counting
        if len(latest) > 1:
            self.doubt = self._no_order(latest[-1], latest[-2])

    def receive(self, sent: Submission, look: Look) -> str:
        """Take in what has arrived. If it does not count, return a note that says so.

        If this leaves a `rival`, grade both that and what now counts, and call `weigh`.
        """
        before = self.counting
        notes = [self._take(attempt, look) for attempt in [*sent.earlier, sent]]
        if before and self.counting and self.counting is not before:
            if sent.in_course or self._replaces(self.counting, before, look):
                self.doubt = ""
            else:
                self.rival = before
        return notes[-1]

    def weigh(self, gains: bool, loses: bool, reworded: bool) -> str:
        """Choose between what has arrived and its rival, and return what to tell the instructor.

        Parameters
        ----------
        gains, loses : bool
            Whether some test or question stands better, or worse, in what has arrived.
        reworded : bool
            Whether a question that both answer is answered differently.
        """
        new, old, self.rival = self.counting, self.rival, None
        assert new is not None and old is not None
        this, that = self._name(new), self._name(old)
        if new.seems_later_than(old):
            if not loses:
                self.doubt = ""
                return ""
            if new.source == FOLDER:
                self.doubt = ""
                return f"This is {this}. It earns less than {that}, but was added later and counts."
        elif old.seems_later_than(new):
            if not gains:
                self.counting = old
                return f"This is {this}, whose files are older than {that}'s. That still counts."
        elif not reworded and not (gains and loses):
            self.counting = new if gains else old
            why = "which earns more" if gains or loses else "which earns the same"
            order = self._no_order(new, old).capitalize()
            return f"{order}, so {self._name(self.counting)} counts, {why}."
        self.counting, self.doubt = old, self._no_order(new, old)
        return ""

    def _take(self, sent: Submission, look: Look) -> str:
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
        this, that = self._name(version), self._name(now)
        self._find_other_labs(look)
        if self.pinned:
            return f"This is {this}. You pinned {that}, which still counts."
        if version.other_lab:
            return f"This is the {version.other_lab} lab, so {that} still counts."
        latest = _latest(self.versions)
        if now.other_lab:
            self.counting = version if version in latest else latest[-1]
            return ""
        if known and _goes_back(arrived, now):
            self.doubt = f"a newer download has gone back from {that} to {this}"
        if version not in latest and (known or not self._stands_in(version, now, look)):
            return f"This is {this}, which is older than {that}. That still counts."
        if known:
            return f"This is {this}, which was seen before. {that.capitalize()} still counts."
        # Work that came by hand usually stands in for what the LMS has.
        by_hand = now.source == FOLDER != version.source
        if by_hand and not version.is_later_than(now) and look(self.files(now)).this_lab:
            if look(self.files(version)).this_lab:
                self.doubt = f"{self._no_order(version, now)}, sent by hand"
            return f"This is {this}. {that.capitalize()}, sent by hand, still counts."
        self.counting = version
        return ""

    def _stands_in(self, new: Version, old: Version, look: Look) -> bool:
        """A notebook sent by hand, whatever its date, for work that has none."""
        has_notebook = [look(self.files(version)).this_lab for version in (new, old)]
        return new.source == FOLDER and has_notebook == [True, False]

    def _replaces(self, new: Version, old: Version, look: Look) -> bool:
        """Whether it counts whatever it earns."""
        if old.other_lab or new.is_later_than(old):
            return True
        if new.source == old.source and not new.copied and new.seems_later_than(old):
            return True
        return not look(self.files(old)).this_lab

    def _find_other_labs(self, look: Look) -> None:
        for version in self.versions:
            version.other_lab = look(self.files(version)).other_lab

    def _name(self, version: Version) -> str:
        return f"version {self.number(version)}"

    def _no_order(self, new: Version, old: Version) -> str:
        return f"nothing shows whether {self._name(new)} is later than {self._name(old)}"

    def _read(self, sent: Submission) -> Version:
        try:
            files, why = read_entries(sent.entries, Room()), ""
        except Unreadable as fault:
            files, why = {}, str(fault)
        origin = {fact.name: getattr(sent, fact.name) for fact in fields(Origin)}
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        version = Version(**origin, digest=digest_of(files), first_seen=now, unreadable=why)
        if sent.entries and not sent.in_course:
            newest = max(sent.entries, key=date_of)
            version.saved = date_of(newest)
            # A file that kept its date when it was unzipped or copied has two different times.
            stat = newest.on_disk
            version.copied = stat is not None and abs(stat.st_ctime - stat.st_mtime) < 2
        self.arrived[version.digest] = files
        if sent.in_course and sent.lms_id == sent.student:
            self.in_submitted = version.digest
        return version


def _latest(versions: list[Version]) -> list[Version]:
    """Those of this lab that none of the others is known to follow."""
    ours = [version for version in versions if not version.other_lab]
    return [v for v in ours if not any(other.is_later_than(v) for other in ours)] or ours


def _goes_back(copy: Version, now: Version) -> bool:
    """Whether a student may have handed in these earlier files again, after `now`."""
    is_numbered = copy.attachment or copy.submitted_at
    if is_numbered and not (copy.downloaded and now.downloaded):
        return False
    return copy.source == now.source and copy.is_dated_after(now)


def _learn(known: Version, copy: Version, in_course: bool) -> None:
    """The same files have come again, perhaps with more, or newer, facts from the LMS."""
    if in_course or copy.source == FOLDER:
        if copy.submitted_at or copy.unread_time:
            known.submitted_at, known.unread_time = copy.submitted_at, copy.unread_time
    elif known.source != copy.source or not known.is_later_than(copy):
        if copy.copied and known.date:
            copy = replace(
                copy, downloaded=known.downloaded, saved=known.saved, copied=known.copied
            )
        vars(known).update(vars(replace(copy, first_seen=known.first_seen)))
