"""How late one submission is and what that costs, where the facts are enough to tell."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from nbgrader.api import SubmittedAssignment

from autograder.deadlines.terms import Deadlines, Extension, Policy, Terms
from autograder.deadlines.times import show_span
from autograder.gradebook import from_gradebook
from autograder.results import Result


@dataclass(frozen=True)
class Lateness:
    due: datetime | None = None  # for this student, with any extension
    submitted_at: datetime | None = None
    late: bool | None = None  # None when nothing shows whether it was
    by: timedelta | None = None  # None unless it is late by a known time
    percent: float | None = 0  # of the lab's maximum; None when it cannot be worked out
    remedy: str = ""  # what the instructor must supply, when `percent` is None

    def describe(self) -> str:
        """A few words for the student or the instructor; empty unless the work is late."""
        if self.by:
            return f"{show_span(self.by)} late"
        return "flagged late by the LMS, which gave no time" if self.late else ""


def digest_of_work(result: Result | None) -> str:
    return result.files_digest if result else ""


def own_due_date(due: datetime | None, extension: Extension) -> datetime | None:
    if due and extension.until:
        return max(due, datetime.fromisoformat(extension.until))
    return due + timedelta(hours=extension.hours) if due else None


def assess(
    deadlines: Deadlines, submission: SubmittedAssignment, result: Result | None
) -> Lateness:
    terms = deadlines.terms(submission.assignment.name)
    policy = terms.policy or Policy()
    granted = (submission.extension or timedelta()) / timedelta(hours=1)
    extension = terms.allowances.get(submission.student_id, Extension(hours=granted))
    if extension.waived:
        policy = Policy()
    due = own_due_date(from_gradebook(submission.assignment.duedate), extension)
    sent = _time_sent(terms, submission, result)
    if sent and not sent.tzinfo:
        if not deadlines.zone:
            if not (due and policy.charges):
                return Lateness(due)
            remedy = "its time has no zone: name one with `autograder due --timezone`"
            return Lateness(due, percent=None, remedy=remedy)
        # In the hour that comes twice in autumn, this is the earlier reading.
        sent = sent.replace(tzinfo=ZoneInfo(deadlines.zone))
    sent = sent.astimezone(UTC) if sent else None
    if sent and due:
        return _timed(policy, due, sent)
    if result and result.flagged_late:
        return _flagged(policy, due, sent, extended=extension != Extension())
    return Lateness(due, sent)


def _time_sent(
    terms: Terms, submission: SubmittedAssignment, result: Result | None
) -> datetime | None:
    receipt = terms.receipts.get(submission.student_id)
    if receipt and receipt.work == digest_of_work(result):
        return datetime.fromisoformat(receipt.time)
    if result:
        return datetime.fromisoformat(result.submitted_at) if result.submitted_at else None
    return from_gradebook(submission.timestamp)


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
