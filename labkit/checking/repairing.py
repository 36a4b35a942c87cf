"""Look for one or two small edits that make a wrong answer pass the visible cases, or more of them.

This runs variants of the student's code beside the expected values, so it is for a notebook only.
It decides no verdict. What it reports has been tried, so it is true.
"""

import ast
import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from copy import deepcopy
from dataclasses import dataclass
from inspect import isfunction
from math import inf
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.calling import undisturbed
from labkit.checking.clues import called_names, parsed
from labkit.checking.edits import Edit, edits
from labkit.checking.rules import Close, Rule
from labkit.checking.trials import Trial
from labkit.checking.values import from_plain, to_plain

_FILE = "<variant>"
_FAR = 2.0  # the least gap of a result that has the wrong shape


class _OutOfTime(BaseException):
    """Stops a variant, which may well loop for ever."""


@dataclass
class Repair:
    sentence: str
    whole: bool = True  # False if more is wrong than the sentence mends


@dataclass
class _Try:
    """How a variant fared on the first case, and on the others if it passed that."""

    error: BaseException | None = None
    gap: float = inf  # from the right result, if the two can be compared
    right: tuple[bool, ...] = ()


def find_repair(answer: Any, trials: list[Trial], seconds: float) -> Repair | None:
    """The first trial should be a small one that the answer fails."""
    function = parsed(answer)
    unsafe = ast.Try | ast.Global  # the first could swallow _OutOfTime
    if not function or any(isinstance(node, unsafe) for node in ast.walk(function)):
        return None
    with undisturbed(), redirect_stdout(io.StringIO()):
        return _Search(answer, function, trials, seconds).run()


class _Search:
    def __init__(self, answer: Any, function: ast.FunctionDef, trials: list[Trial], seconds: float):
        self.function, self.trials, self.seconds = function, trials, seconds
        self.namespace, self.deadline = dict(answer.__globals__), time.process_time() + seconds
        self.texts = sorted({arg for t in trials for arg in t.case.args if isinstance(arg, str)})
        loops = any(isinstance(node, ast.For | ast.While) for node in ast.walk(function))
        helpers = any(isfunction(self.namespace.get(name)) for name in called_names(answer))
        self.limited: Any = _limited if loops or helpers else nullcontext  # tracing is slow
        plain = type(Rule.named(trials[0].case.rule)) is Close
        self.by_value = plain and not isinstance(trials[0].expected, pd.Series | pd.DataFrame)

    def run(self) -> Repair | None:
        leads: dict[float, Edit] = {}  # one edit for each distance from the right result
        partial = None
        for likely in True, False:
            for edit, tried in self.tries(likely):
                if tried.right and all(tried.right):
                    return Repair(f"One edit makes your function pass these cases: {edit.words()}")
                if likely and not partial and (gain := self.gain(edit, tried)):
                    sentence = f"More than one thing is wrong. This edit {gain}: {edit.words()}"
                    partial = edit, Repair(sentence, whole=False)
                if tried.gap < inf:
                    leads.setdefault(tried.gap, edit)
            if partial and (pair := self.second_edit(partial[0], likely)):
                return pair
        nearest = [leads[gap] for gap in sorted(leads)]
        for some, likely in (nearest[:3], True), (nearest[:1], False), (nearest[3:12], True):
            for edit in some:
                if pair := self.second_edit(edit, likely):
                    return pair
        return partial[1] if partial else None

    def second_edit(self, first: Edit, likely: bool) -> Repair | None:
        if time.process_time() > self.deadline:
            return None
        start = f"Two edits make your function pass these cases. First {first.words()}."
        with first.applied():
            for edit, tried in self.tries(likely):
                if tried.right and all(tried.right):
                    return Repair(f"{start} Then {edit.words()}")
        return None

    def gain(self, edit: Edit, tried: _Try) -> str:
        """What an edit achieves that does not mend everything, if that cannot be chance."""
        ambiguous = "truth value of"
        if edit.for_arrays and ambiguous in str(self.trials[0].outcome.get("message")):
            stuck = isinstance(tried.error, TypeError | _OutOfTime) or ambiguous in str(tried.error)
            return "" if stuck else "gets past the error"
        cases = list(zip(self.trials, tried.right, strict=False))
        if not (cases and tried.right[0]) or any(
            not (right or trial.fault) for trial, right in cases
        ):
            return ""
        mended = [trial.expected for trial, right in cases if right and trial.fault]
        values = np.unique(np.concatenate([_numbers(value).ravel() for value in mended]))
        if len(values) > 3 or np.any(abs(values - values.round(3)) > 1e-9):
            return f"mends {len(mended)} of the cases that fail"
        return ""

    def tries(self, likely: bool) -> Iterator[tuple[Edit, _Try]]:
        for edit in edits(self.function, self.texts, likely):
            if (left := self.deadline - time.process_time()) < 0:
                return
            with edit.applied():
                tried = self.attempt(min(left, self.seconds / 4))
            yield edit, tried

    def attempt(self, seconds: float) -> _Try:
        first = self.trials[0]
        try:
            exec(compile(ast.Module([self.function], []), _FILE, "exec"), self.namespace)
            variant = self.namespace[self.function.name]
            with self.limited(seconds):
                result = variant(*deepcopy(first.args))
            gap = _gap(result, first.expected)
            if (self.by_value and 0.01 < gap < _FAR) or not _is_right(result, first):
                return _Try(gap=gap)
            with self.limited(self.seconds / 2):
                return _Try(gap=0, right=tuple(_passes(variant, trial) for trial in self.trials))
        except (Exception, SystemExit, _OutOfTime) as error:
            return _Try(error)


def _numbers(value: Any) -> np.ndarray:
    """An empty array, if the value is not made of numbers."""
    with suppress(TypeError, ValueError):
        if (values := np.asarray(value)).dtype.kind in "biuf":
            return values.astype(float)
    return np.empty(0)


def _gap(result: Any, expected: Any) -> float:
    """From 0 for equal numbers to 1 for very different ones; more for another shape or kind."""
    mine, theirs = _numbers(result).squeeze(), _numbers(expected).squeeze()
    if not mine.size:
        return inf
    if mine.shape != theirs.shape:
        return _FAR + abs(mine.size - theirs.size)
    gaps = abs(mine - theirs) / (abs(mine) + abs(theirs) + 1e-3)
    gaps = np.where(np.isfinite(theirs), np.where(np.isnan(gaps), 1, gaps), 0)
    return round(float(gaps.mean()), 9)


def _is_right(result: Any, trial: Trial) -> bool:
    return result is not None and not trial.fault_of(from_plain(to_plain(result)))


def _passes(variant: Any, trial: Trial) -> bool:
    """An edit must not make the function begin to write into its arguments."""
    try:
        args = deepcopy(trial.args)
        if not _is_right(variant(*args), trial):
            return False
        return "changed" in trial.outcome or repr(to_plain(args)) == repr(to_plain(trial.args))
    except Exception:  # a variant can do anything at all
        return False


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    """Stop the notebook's own code at its first line after so long."""
    end, before = time.process_time() + seconds, sys.gettrace()

    def step(frame: FrameType, event: str, _: Any) -> Any:
        if event == "call" and frame.f_code.co_filename != _FILE:
            return step if frame.f_globals.get("__name__") == "__main__" else None
        if time.process_time() > end:
            raise _OutOfTime
        return step

    sys.settrace(step)
    try:
        yield
    finally:
        sys.settrace(before)
