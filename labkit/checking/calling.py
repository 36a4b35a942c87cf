"""Call an answer on each case and report what came of it, as plain values. Nothing is judged."""

import json
import linecache
import random
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from typing import Any

import numpy as np

from labkit.checking.delegation import Watch
from labkit.checking.records import Outcome, Question
from labkit.checking.values import Plain, from_plain, to_plain

UNANSWERED = "?"
_ENTROPY: Any = np.random.bit_generator  # where an unseeded default_rng() gets its seed


def ask(namespace: Mapping[str, Any], question: Question) -> list[Outcome]:
    """Find the answer in `namespace` and return one outcome per case."""
    if question.name not in namespace:
        why = f"`{question.name}` is not defined. Run the cell that defines it, and keep its name."
        return [{"blank": why} for _ in question.inputs]
    answer = namespace[question.name]
    attempt = _look_up if question.kind == "quiz" else _call
    outcomes = []
    for args in question.inputs:
        # Warnings cost nothing, and nbgrader gives no marks to a cell that writes to stderr.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(sys.stdout), _seeded():
            try:
                outcomes.append(attempt(answer, args, question))
            except (Exception, SystemExit) as error:
                outcomes.append(_describe(error))
    return outcomes


def _look_up(answer: Any, args: list[Plain], question: Question) -> Outcome:
    (key,) = args
    if not isinstance(answer, Mapping):
        raise TypeError(f"`{question.name}` must stay a dictionary, with one entry for each part")
    value = to_plain(answer.get(key))
    if value in (None, "", UNANSWERED):
        return {"blank": f"Part {key!r} has no answer yet."}
    return {"value": value}


def _call(answer: Any, args: list[Plain], question: Question) -> Outcome:
    if not callable(answer):
        raise TypeError(
            f"`{question.name}` should be a function, but it is a {type(answer).__name__}. "
            "Did a later line reuse its name?"
        )
    arguments = from_plain(args)
    watch = Watch(question.allow) if question.from_scratch else None
    result = watch.call(answer, arguments) if watch else answer(*arguments)
    if watch and watch.used:
        return {"delegated": watch.used}
    if question.notice_changes and json.dumps(to_plain(arguments)) != json.dumps(args):
        return {"value": to_plain(result), "changed": True}
    return {"value": to_plain(result)}


def _describe(error: BaseException) -> Outcome:
    """The error, with the deepest line of the notebook that it passed through."""
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in frames if frame.f_globals.get("__name__") == "__main__"]
    if isinstance(error, NotImplementedError) and own[-1:] == frames[-1:]:
        return {"blank": "Replace the line `raise NotImplementedError()` with your code."}
    code = linecache.getline(own[-1][0].f_code.co_filename, own[-1][1]).strip() if own else ""
    return {"error": type(error).__name__, "message": str(error)[:300], "line": code[:200]}


def seed_randomness() -> None:
    """Make code that draws unseeded random numbers get the same ones on every run."""
    random.seed(0)
    np.random.seed(0)
    _ENTROPY.randbits = random.Random(0).getrandbits


@contextmanager
def _seeded() -> Iterator[None]:
    """Seed for one call, and leave the notebook's own random numbers as they were."""
    states = random.getstate(), np.random.get_state(), _ENTROPY.randbits
    seed_randomness()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        _ENTROPY.randbits = states[2]
