"""Turn what a run sent back for a test into a verdict, trusting nothing in it."""

import hashlib
import marshal
from contextlib import suppress
from typing import Any

from autograder import inert
from labkit.checking.judge import WRONG, Verdict, judge
from labkit.checking.records import Record

_KINDS = {"value", "error", "blank", "delegated"}
_LONGEST_MESSAGE = 5000
_REMEMBERED = 1000


def verdict_on(record: Record, reply: dict[str, Any]) -> Verdict:
    outcomes = reply.get("outcomes")
    whole = isinstance(outcomes, list) and len(outcomes) == len(record.cases)
    with suppress(Exception):  # the student's process can send anything at all
        if whole and outcomes and all(len(_KINDS & outcome.keys()) == 1 for outcome in outcomes):
            verdict = judge(record, outcomes)
            verdict.message = inert.plain(verdict.message[:_LONGEST_MESSAGE])
            return verdict
    return Verdict(WRONG, "Your answer's result could not be read.", fingerprint="unreadable")


class Judge:
    """Remembers recent verdicts, since much of a class gives the very same results."""

    def __init__(self, records: dict[str, Record]) -> None:
        self.records = records
        self._known: dict[tuple[str, bytes], Verdict] = {}

    def verdict(self, test: str, reply: dict[str, Any]) -> Verdict:
        key = test, hashlib.sha256(marshal.dumps(reply, 2)).digest()
        verdict = self._known.pop(key, None) or verdict_on(self.records[test], reply)
        self._known[key] = verdict
        if len(self._known) > _REMEMBERED:
            del self._known[next(iter(self._known))]
        return verdict


def stopped_verdict(why: str) -> Verdict:
    return Verdict(WRONG, f"Your code was stopped, because {why}.", fingerprint="stopped")
