"""Call an answer on each case and report what came of it, as plain values. Nothing is judged."""

import json
import linecache
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr
from inspect import isfunction
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.clues import nearest_name, read_clues
from labkit.checking.delegation import Watch
from labkit.checking.names import Statement
from labkit.checking.recipes import OTHER_SOURCE, UNREPEATABLE, Recipe, history_of
from labkit.checking.records import Outcome, Question
from labkit.checking.release import digest_of
from labkit.checking.starts import counting_starts
from labkit.checking.values import Plain, from_plain, to_plain

UNANSWERED = "?"
_ENTROPY: Any = np.random.bit_generator  # where an unseeded default_rng() gets its seed


def ask(
    namespace: Mapping[str, Any], question: Question, ran: Sequence[Statement] | None = None
) -> list[Outcome]:
    """Find the answer in `namespace` and return one outcome per case.

    `ran` is the code that filled the namespace, if IPython's history is not to be used.
    """
    if question.name not in namespace:
        why = f"`{question.name}` is not defined. Run the cell that defines it, and keep its name."
        why = _misspelt(namespace, question.name) or why
        return [{"blank": why, "missing": question.name} for _ in question.inputs]
    answer = namespace[question.name]
    if question.kind == "variable":
        return _ask_variable(namespace, question, history_of(namespace) if ran is None else ran)
    attempt = _look_up if question.kind == "quiz" else _call
    outcomes = [_outcome(attempt, answer, args, question) for args in question.inputs]
    if question.read_code and outcomes:
        if "blank" in outcomes[0]:
            outcomes[0]["blank"] = _misspelt(namespace, question.name) or outcomes[0]["blank"]
        elif clues := read_clues(answer, max(map(len, question.inputs))):
            outcomes[0]["clues"] = clues
    return outcomes


def _outcome(
    attempt: Callable[..., Outcome], answer: Any, args: list[Plain], question: Question
) -> Outcome:
    with undisturbed():
        try:
            return attempt(answer, args, question)
        except (Exception, SystemExit) as error:
            return describe_error(error, question.name)


def _ask_variable(
    namespace: Mapping[str, Any], question: Question, ran: Sequence[Statement]
) -> list[Outcome]:
    """A case with no arguments takes the variable as it stands. Any other works it out again."""
    if namespace[question.name] is ...:
        why = f"`{question.name}` is still `...`. Put your code in its place, and run that cell."
        return [{"blank": why} for _ in question.inputs]
    standing = _outcome(_take, namespace, [], question)
    if not any(question.inputs):
        return [standing]
    recipe = Recipe(question.name, ran, question.given, namespace)
    outcomes = [_outcome(_follow, recipe, args, question) for args in question.inputs]
    flaw = recipe.flaw
    if flaw != OTHER_SOURCE:  # a recipe that lacks a step shows it on the lab's own data
        again = _outcome(_follow, Recipe(question.name, ran, {}, namespace), [], question)
        if digest_of(again.get("value")) != digest_of(standing.get("value")):
            flaw = UNREPEATABLE
    if flaw:
        outcomes[0]["flaw"] = flaw
    return outcomes


def _follow(recipe: Recipe, args: list[Plain], question: Question) -> Outcome:
    return _take(recipe.follow(from_plain(args)), [], question)


def _take(names: Mapping[str, Any], args: list[Plain], question: Question) -> Outcome:
    return {"value": to_plain(value_in(names, question.name, question.read))}


def value_in(names: Mapping[str, Any], variable: str, read: str) -> Any:
    """What is judged of a variable: itself, or what the exercise reads from it."""
    if not read or names[variable] is None:
        return names[variable]
    return eval(read, {**names, "np": np, "pd": pd, "__name__": "check"})


def _misspelt(namespace: Mapping[str, Any], name: str) -> str:
    others = [other for other, value in namespace.items() if isfunction(value) and other != name]
    if near := nearest_name(name, others, 0.8):
        return f"The check looks for `{name}`. If `{near}` is your answer, rename it to `{name}`."
    return ""


def _look_up(answer: Any, args: list[Plain], question: Question) -> Outcome:
    (key,) = args
    if not isinstance(answer, Mapping):
        raise TypeError(f"`{question.name}` must stay a dictionary, with one entry for each part")
    value = to_plain(answer.get(key))
    if value is None or (isinstance(value, str) and value.strip() in ("", UNANSWERED)):
        return {"blank": f"Part {key!r} has no answer yet."}
    return {"value": value}


def _call(answer: Any, args: list[Plain], question: Question) -> Outcome:
    if not callable(answer):
        raise TypeError(
            f"`{question.name}` should be a function, but it is a {type(answer).__name__}. "
            "Did a later line reuse its name?"
        )
    arguments = from_plain(args)
    with counting_starts() if question.count_starts else nullcontext() as starts:
        if question.from_scratch:
            watch = Watch(question.allow)
            result = watch.call(answer, arguments, lambda: from_plain(args))
            if watch.used:
                return dict(zip(("delegated", "call"), watch.used, strict=True))
        else:
            result = answer(*arguments)
        outcome = {"value": to_plain(result)}
    if starts:
        outcome["starts"] = min(starts.values())
    if question.notice_changes:
        pairs = enumerate(zip(to_plain(arguments), args, strict=True))
        if changed := [at for at, (now, then) in pairs if json.dumps(now) != json.dumps(then)]:
            outcome["changed"] = changed
    return outcome


def describe_error(error: BaseException, answer: str) -> Outcome:
    """The error, with the deepest line of the notebook that it passed through."""
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in frames if frame.f_globals.get("__name__") == "__main__"]
    frame, line = own[-1] if own else (None, 0)
    if isinstance(error, NotImplementedError) and frame and own[-1] == frames[-1]:
        where = "" if frame.f_code.co_name == answer else f" in `{frame.f_code.co_name}`"
        return {"blank": f"Replace the line `raise NotImplementedError()`{where} with your code."}
    code = linecache.getline(frame.f_code.co_filename, line).strip() if frame else ""
    outcome = {"error": type(error).__name__, "message": str(error)[:300], "line": code[:200]}
    if frame and isinstance(error, ValueError | TypeError):
        outcome["from"] = str(frames[-1][0].f_globals.get("__name__")).partition(".")[0]
    name, known = getattr(error, "name", None), []
    if isinstance(error, NameError | ImportError) and name:
        outcome["missing"] = name
    if isinstance(error, NameError) and frame:
        known = [*frame.f_locals, *frame.f_globals, *frame.f_builtins]
    elif isinstance(error, AttributeError):
        known = dir(error.obj)
    if isinstance(name, str) and (near := nearest_name(name, known, 0.75)):
        outcome["near"] = near
    return outcome


def seed_randomness() -> None:
    """Make code that draws unseeded random numbers get the same ones on every run."""
    random.seed(0)
    np.random.seed(0)
    _ENTROPY.randbits = random.Random(0).getrandbits


@contextmanager
def undisturbed() -> Iterator[None]:
    """Seed and silence warnings, and then leave the notebook's random numbers as they were."""
    states = random.getstate(), np.random.get_state(), _ENTROPY.randbits
    seed_randomness()
    try:
        # Warnings cost nothing, and nbgrader gives no marks to a cell that writes to stderr.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(sys.stdout):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        _ENTROPY.randbits = states[2]
