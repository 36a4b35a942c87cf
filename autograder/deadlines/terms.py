"""What the gradebook has no place for, kept in the course's `deadlines.json`.

That is the time zone, the late policy, and what is granted to a student, since nbgrader can extend
only work that it has already graded. The due date itself is the gradebook's.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from autograder.course import Course
from autograder.results import Result, read_result


@dataclass
class Policy:
    """What late work loses, in per cent of the lab's maximum."""

    penalty: float = 0  # once
    per_day: float = 0  # for each 24 hours begun
    grace_minutes: float = 0
    flagged_days: int | None = None  # how late to count work that has a flag but no time

    @property
    def charges(self) -> bool:
        return bool(self.penalty or self.per_day)

    def describe(self) -> str:
        if not self.charges:
            return "Late work loses nothing."
        costs = {f"{self.penalty:g}%": self.penalty, f"{self.per_day:g}% a day": self.per_day}
        text = " plus ".join(words for words, cost in costs.items() if cost)
        text = f"Late work loses {text}, of the lab's maximum."
        if self.grace_minutes:
            text += f" Up to {self.grace_minutes:g} minutes late is free."
        if self.flagged_days:
            text += f" A LATE flag with no time counts as day {self.flagged_days}."
        return text


@dataclass
class Extension:
    """One student's departure from the lab's terms. It is a span, a time or a waiver."""

    hours: float = 0  # added to the due date, and so moving with it
    until: str | None = None  # ISO 8601
    waived: bool = False
    days: float = 0  # by the calendar, so to the same time of day when the clocks change


@dataclass
class Receipt:
    """When work arrived, where the download did not say."""

    time: str | None  # ISO 8601
    work: str  # a digest of the files: the time does not pass to a resubmission
    from_lms: bool = False  # read from Moodle's worksheet; what the instructor gives outranks it
    unread_time: str = ""
    doubt: str = ""  # why the work has no score, whatever the late policy


@dataclass
class Terms:
    policy: Policy | None = None  # with none, a penalty set through nbgrader stands
    allowances: dict[str, Extension] = field(default_factory=dict)
    receipts: dict[str, Receipt] = field(default_factory=dict)
    # The extensions in Moodle's worksheet: ISO 8601 with no offset, or text that is not a time.
    lms_extensions: dict[str, str] = field(default_factory=dict)
    # The shorter one, or "" for none, where two worksheets differ and either may be the newer.
    disputed: dict[str, str] = field(default_factory=dict)
    # Of the newest worksheet seen: the last submission time in it, and the date of its file.
    worksheet: list[str] = field(default_factory=list)
    # The work of each student whom a roster put with work under another id; "" if they have none.
    rostered: dict[str, str] = field(default_factory=dict)
    # Work whose extension in the gradebook was written for a student who is no longer its owner.
    lapsed: list[str] = field(default_factory=list)


@dataclass
class Deadlines:
    course: Course
    zone: str | None = None  # of every time that has no offset
    labs: dict[str, Terms] = field(default_factory=dict)
    stated: dict[str, dict[str, str]] = field(default_factory=dict)  # as `Course.members` gives

    @staticmethod
    def path(course: Course) -> Path:
        return course.root / "deadlines.json"

    @classmethod
    def read(cls, course: Course) -> "Deadlines":
        if not cls.path(course).is_file():
            return cls(course, stated=course.members())
        fields = json.loads(cls.path(course).read_bytes())
        labs = {lab: _terms(**terms) for lab, terms in fields["labs"].items()}
        return cls(course, fields["zone"], labs, course.members())

    def terms(self, lab: str) -> Terms:
        return self.labs.setdefault(lab, Terms())

    def text(self) -> str:
        labs = {lab: asdict(terms) for lab, terms in self.labs.items()}
        return json.dumps({"zone": self.zone, "labs": labs}, indent=1)

    def members(self, lab: str) -> dict[str, str]:
        """The work of each student who is known to be in a group, or to go by another id."""
        return self.terms(lab).rostered | self.stated.get(lab, {})

    def lapse(self, lab: str, members_before: dict[str, str]) -> None:
        """An extension goes with a student who has left a group."""
        terms, members = self.terms(lab), self.members(lab)
        left = (who for who in terms.allowances if members_before.get(who) != members.get(who))
        terms.lapsed = sorted(
            {*terms.lapsed, *(members_before.get(who, "") for who in left)} - {""}
        )

    def twofold(self, lab: str, who: str) -> Result | None:
        """The work numbered `who`, if that is also the number of a student whose work it is not."""
        if self.members(lab).get(who, who) == who:
            return None
        result = read_result(self.course, lab, who)
        return result if result and result.source in ("moodle", "brightspace") else None


def is_called(result: Result | None, name: str) -> bool:
    """Whether the work has this name, whatever its case, spaces and punctuation."""
    if result is None or name.isdecimal():
        return False
    ours, theirs = ([*filter(str.isalnum, text.casefold())] for text in (result.name, name))
    return bool(ours) and ours == theirs


def _terms(policy: dict | None, allowances: dict, receipts: dict, **rest: Any) -> Terms:
    return Terms(
        Policy(**policy) if policy else None,
        {student: Extension(**fields) for student, fields in allowances.items()},
        {student: Receipt(**fields) for student, fields in receipts.items()},
        **rest,
    )
