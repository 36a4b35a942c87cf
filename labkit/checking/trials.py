"""One case with what an answer gave on it, and whether that is right or is a known mistake's."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from labkit.checking.records import Case, Outcome
from labkit.checking.rules import Close, Mismatch, Rule
from labkit.checking.rules.base import DECIMALS
from labkit.checking.values import Other, Plain, from_plain


@dataclass
class Trial:
    case: Case
    outcome: Outcome
    decimals: range = range(0)  # the roundings that count as right

    @cached_property
    def args(self) -> list[Any]:
        return list(from_plain(self.case.args))

    @cached_property
    def expected(self) -> Any:
        return from_plain(self.case.expected)

    @cached_property
    def got(self) -> Any:
        """The answer's value, or None if it gave none."""
        try:
            return from_plain(self.outcome.get("value"))
        except Exception:  # the description comes from the student's process
            return Other("malformed")

    @cached_property
    def fault(self) -> str:
        """How the outcome falls short, or nothing if it is right."""
        if "blank" in self.outcome:
            return "This is not finished yet."
        if "error" in self.outcome:
            return "Your code stopped with an error."
        if self.got is None and self.expected is not None:
            return "Your function gave back None, which stands for no value at all."
        return self.fault_of(self.got)

    def fault_of(self, value: Any) -> str:
        """How another value would fall short on this case."""
        rule = Rule.named(self.case.rule, self.decimals)
        return self._mismatch(rule.require, value, self.expected)

    def repeats(self, known: Plain, decimals: range = DECIMALS) -> bool:
        """Whether the answer's value means the same as one that a known mistake gave."""
        if self.outcome["value"] == known:
            return True
        rules = [Rule.named(Close().describe(), decimals), Rule.named(self.case.rule, decimals)]
        value = from_plain(known)
        # Taken for labels, any two single numbers would be the same clustering.
        stray = isinstance(value, int | float) and not isinstance(self.expected, int | float)
        if stray or rules[0] == rules[1]:
            rules.pop()
        elif rules[-1].heeds_order:
            del rules[0]
        return any(not self._mismatch(rule.recognise, self.got, value) for rule in rules)

    @cached_property
    def _data(self) -> Any:
        if self.case.judged_on is not None:
            return from_plain(self.case.judged_on)
        return self.args[0] if self.args else None

    def _mismatch(self, compare: Any, value: Any, known: Any) -> str:
        try:
            with warnings.catch_warnings(action="ignore"):
                compare(value, known, self._data)
        except Mismatch as mismatch:
            return str(mismatch)
        except Exception:  # an answer can be anything at all; what cannot be compared is not right
            return "The result is not the kind of value that the exercise asks for."
        return ""


def made(mistake: str, trials: list[Trial], decimals: range = DECIMALS) -> bool:
    """Whether the answer did what the mistake does, on every case where that is recorded."""
    pairs = [(t, t.case.mistakes[mistake]) for t in trials if mistake in t.case.mistakes]
    # Many slips raise the same kind of error. With no wrong value to go by, the words must agree.
    by_value = any(trial.fault and "value" in known for trial, known in pairs)
    keys = ["error"] if by_value else ["error", "message"]
    for trial, known in pairs:
        if "value" in known:
            same = "value" in trial.outcome and trial.repeats(known["value"], decimals)
        elif "error" in known:
            same = all(trial.outcome.get(key) == known[key] for key in keys)
        else:
            same = bool(known.keys() & trial.outcome.keys())
        if not same:
            return False
    return any(trial.fault for trial, _ in pairs)
