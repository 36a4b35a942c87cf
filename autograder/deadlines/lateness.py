"""How late one submission is and what that costs, where the facts are enough to tell."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from nbgrader.api import SubmittedAssignment

from autograder.deadlines.terms import Deadlines, Extension, Policy, Receipt, Terms, is_called
from autograder.deadlines.times import in_zone, is_stamp, read_stamp, show_span
from autograder.gradebook import from_gradebook
from autograder.results import Result, read_result
from labkit.commandline import quoted


@dataclass(frozen=True)
class Lateness:
    due: datetime | None = None  # for this student, with any extension
    submitted_at: datetime | None = None
    late: bool | None = None  # None when nothing shows whether it was
    by: timedelta | None = None  # None unless it is late by a known time
    percent: float | None = 0  # of the lab's maximum; None when it cannot be worked out
    remedy: str = ""  # what the instructor must supply, when `percent` is None
    has_no_time: bool = False  # nothing at all was said of when it came

    def describe(self) -> str:
        """A few words for the student or the instructor; empty unless the work is late."""
        if self.by:
            return f"{show_span(self.by)} late"
        return "flagged late by the LMS, which gave no time" if self.late else ""


def digest_of_work(result: Result | None) -> str:
    return result.files_digest if result else ""


def own_due_date(due: datetime | None, extension: Extension, zone: str | None) -> datetime | None:
    if due is None:
        return None
    if extension.until:
        return max(due, in_zone(datetime.fromisoformat(extension.until), zone))
    local = due.astimezone(ZoneInfo(zone or "UTC")) + timedelta(days=extension.days)
    return local.astimezone(UTC) + timedelta(hours=extension.hours)


def assess(
    deadlines: Deadlines, submission: SubmittedAssignment, result: Result | None
) -> Lateness:
    lab, student = submission.assignment.name, submission.student_id
    terms = deadlines.terms(lab)
    receipt = terms.receipts.get(student)
    if receipt and receipt.work != digest_of_work(result):
        receipt = None
    lateness = _under_terms(deadlines, terms, submission, result, receipt)
    if receipt and receipt.doubt:
        command = f"autograder received {lab} {quoted(student)} TIME"
        remedy = f"{receipt.doubt}; to let it count, use `{command}`"
        return replace(lateness, percent=None, remedy=remedy, has_no_time=False)
    if result and result.doubt:
        remedy = f"{result.doubt}; pin one with `autograder versions {lab} {quoted(student)}`"
        return replace(lateness, percent=None, remedy=remedy, has_no_time=False)
    for other, remedy in _other_readings(deadlines, lab, student):
        if _under_terms(deadlines, other, submission, result, receipt).percent != lateness.percent:
            return replace(lateness, percent=None, remedy=lateness.remedy or remedy)
    return lateness


def _other_readings(deadlines: Deadlines, lab: str, work: str) -> Iterator[tuple[Terms, str]]:
    """The terms without each extension that is uncertain, and how to settle it."""
    terms = deadlines.terms(lab)
    if work in terms.disputed:
        longer, shorter = terms.lms_extensions[work], terms.disputed[work] or "none"
        remedy = (
            f"Moodle's worksheets differ on its extension ({longer} or {shorter}): "
            "give the right one with `autograder extend`"
        )
        yield replace(terms, lms_extensions=terms.lms_extensions | terms.disputed), remedy
    members = deadlines.members(lab)
    for who in (who for who in terms.allowances if work in (who, members.get(who))):
        if named := deadlines.twofold(lab, who):
            remedy = (
                f"the extension for {who} may be for the student of that number or for "
                f"{named.name}: use `autograder extend {lab} {quoted(who)} --cancel`, "
                "and give it again by the work's name"
            )
            others = {key: value for key, value in terms.allowances.items() if key != who}
            yield replace(terms, allowances=others, lapsed=[work]), remedy


def _under_terms(
    deadlines: Deadlines,
    terms: Terms,
    submission: SubmittedAssignment,
    result: Result | None,
    receipt: Receipt | None,
) -> Lateness:
    zone = deadlines.zone
    extension, unread_extension = _extension(deadlines, terms, submission, result)
    policy = Policy() if extension.waived else terms.policy or Policy()
    due = own_due_date(from_gradebook(submission.assignment.duedate), extension, zone)
    sent, unread = _time_sent(submission, result, receipt, zone)

    def unknown(remedy: str) -> Lateness:
        return (
            Lateness(due, percent=None, remedy=remedy) if due and policy.charges else Lateness(due)
        )

    if sent and not sent.tzinfo and not zone:
        return unknown("its time has no zone: name one with `autograder due --timezone`")
    sent = in_zone(sent, zone) if sent else None
    if sent and due:
        lateness = _timed(policy, due, sent)
        if lateness.percent and unread_extension:
            advice = "give it with `autograder extend`"
            return unknown(f"the date in {unread_extension!r} cannot be read: {advice}")
        return lateness
    if result and result.flagged_late:
        return _flagged(policy, due, sent, extended=extension != Extension())
    if unread:
        return unknown(f"its time, {unread!r}, cannot be read: give it with `autograder received`")
    if result and due and result.source not in ("", "canvas"):  # Canvas would have flagged it
        if result.first_seen and datetime.fromisoformat(result.first_seen) <= due:
            return Lateness(due, late=False)
        remedy = "nothing shows when it arrived: say so with `autograder received`"
        return replace(unknown(remedy), has_no_time=True)
    return Lateness(due, sent, has_no_time=sent is None)


def _extension(
    deadlines: Deadlines, terms: Terms, submission: SubmittedAssignment, result: Result | None
) -> tuple[Extension, str]:
    """The longest that the work or any member has; and the LMS's words, if they cannot be read.

    The work's own is the last that the instructor granted it, or else the LMS's.
    """
    lab, work = submission.assignment.name, submission.student_id
    members, unread = deadlines.members(lab), ""
    granted = [given for who, given in terms.allowances.items() if work == members.get(who) != who]
    own = [
        given
        for who, given in terms.allowances.items()
        if who == work or (is_called(result, who) and not read_result(deadlines.course, lab, who))
    ]
    if own:
        granted.append(own[-1])
    elif is_stamp(terms.lms_extensions.get(work, "")):
        granted.append(Extension(until=terms.lms_extensions[work]))
    elif work in terms.lms_extensions:
        unread = terms.lms_extensions[work]
    elif not granted and work not in terms.lapsed:
        granted.append(Extension(hours=(submission.extension or timedelta()) / timedelta(hours=1)))
    due = from_gradebook(submission.assignment.duedate)

    def length(given: Extension) -> tuple[bool, datetime | int]:
        return given.waived, own_due_date(due, given, deadlines.zone) or 0

    return max(granted, key=length, default=Extension()), unread


def _time_sent(
    submission: SubmittedAssignment,
    result: Result | None,
    receipt: Receipt | None,
    zone: str | None,
) -> tuple[datetime | None, str]:
    """When the work arrived; failing that, any text that should have said so."""
    if receipt:
        return datetime.fromisoformat(receipt.time) if receipt.time else None, receipt.unread_time
    if result is None:
        return from_gradebook(submission.timestamp), ""
    if result.submitted_at:
        return datetime.fromisoformat(result.submitted_at), ""
    return read_stamp(result.unread_time, zone), result.unread_time


def _cost(policy: Policy, days: int) -> float:
    return min(100, policy.penalty + policy.per_day * days)


def _timed(policy: Policy, due: datetime, sent: datetime) -> Lateness:
    if sent <= due:
        return Lateness(due, sent, late=False)
    by = sent - due
    free = by <= timedelta(minutes=policy.grace_minutes)
    percent = 0 if free else _cost(policy, math.ceil(by / timedelta(days=1)))
    return Lateness(due, sent, True, by, percent)


def _flagged(
    policy: Policy, due: datetime | None, sent: datetime | None, extended: bool
) -> Lateness:
    """A flag settles a flat penalty. It cannot count days, or show that an extension was kept."""
    needs_time = policy.per_day or policy.grace_minutes
    if policy.charges and extended:
        other_way = "waive the penalty with `autograder extend --waive`"
    elif policy.charges and needs_time and not policy.flagged_days:
        other_way = "count every such flag alike with `autograder due --flagged-days`"
    else:
        return Lateness(due, sent, True, percent=_cost(policy, policy.flagged_days or 1))
    wanted = "the due date with `autograder due`" if sent else "the time with `autograder received`"
    remedy = f"it is flagged late: give {wanted}, or {other_way}"
    return Lateness(due, sent, True, percent=None, remedy=remedy)


def points_off(lateness: Lateness, max_score: float) -> float | None:
    return None if lateness.percent is None else round(max_score * lateness.percent / 100, 6)
