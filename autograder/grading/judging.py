"""Turn what a run sent back for a test into a verdict, trusting nothing in it."""

from contextlib import suppress
from typing import Any

from autograder.grading import inert
from labkit.checking.judge import WRONG, Verdict, judge
from labkit.checking.records import Record

_KINDS = {"value", "error", "blank", "delegated"}
_LONGEST_MESSAGE = 5000


def verdict_on(record: Record, reply: dict[str, Any]) -> Verdict:
    outcomes = reply.get("outcomes")
    whole = isinstance(outcomes, list) and len(outcomes) == len(record.cases)
    with suppress(Exception):  # the student's process can send anything at all
        if whole and outcomes and all(len(_KINDS & outcome.keys()) == 1 for outcome in outcomes):
            verdict = judge(record, outcomes)
            verdict.message = inert.plain(verdict.message[:_LONGEST_MESSAGE])
            return verdict
    return Verdict(WRONG, "Your answer's result could not be read.", fingerprint="unreadable")


def stopped_verdict(why: str) -> Verdict:
    return Verdict(WRONG, f"Your code was stopped, because {why}.", fingerprint="stopped")
