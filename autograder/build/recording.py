"""Record what a solution and its known mistakes give, and refuse an exercise that marks wrongly."""

import hashlib
import inspect
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from autograder.authoring import Computed, Declared, Exercise, Inputs, Quiz, Variable
from autograder.build.faults import Fault, line_defining
from autograder.build.variables import as_function
from labkit.checking.calling import ask
from labkit.checking.judge import PASSED, WRONG, Verdict, judge
from labkit.checking.records import Case, Outcome, Record
from labkit.checking.values import Other, from_plain, to_plain

HIDDEN_DRAWS = 20
# A statement with such words has its own rule on rounding, so the judge allows none of its own.
_ON_ROUNDING = re.compile(
    r"\b(not|never|without|no|avoid)(\s+(be|any))?\s+round(ed|ing)?\b(?!\s+(clusters|groups))"
    r"|n['’]t\s+round|unrounded|full\s+precision|\bround\w*\s[^.]{0,40}decimal",
    re.IGNORECASE,
)
_NOT_DATA = r'"type": "other", "name": "(\w+)"'
_TABLES = pd.DataFrame, pd.Series
_RECORDED = ("value", "error", "message", "blank", "delegated")  # nothing that quotes code


def visible_record(task: Exercise | Variable | Quiz) -> Record:
    if isinstance(task, Quiz):
        return _quiz_record(task, hidden=False)
    inputs = task.cases
    if isinstance(task, Variable):
        inputs = [_on_own_data(task)]
    if not inputs:
        raise Fault(f"{task.name} has no visible cases. Add exercise.visible(case(...)).")
    return _verified(task, _record(task, inputs, hidden=False))


def _on_own_data(task: Variable) -> Inputs:
    """The one visible case of a variable. It has no arguments, for the notebook has the data."""
    if len(task.cases) > 1 or any(item.args for item in task.cases):
        raise Fault(
            f"{task.name} is checked on the lab's own data. Take out its `visible` line, or leave "
            "only one case with no arguments, such as case(judged_on=Z)."
        )
    item = task.cases[0] if task.cases else Inputs((), None, "", None)
    if item.judged_on is None and (item.compare or task.compare).needs_data:
        return replace(item, judged_on=task.data[0])
    return item


def hidden_record(task: Exercise | Variable | Quiz, visible: Record, secret: str) -> Record:
    """Draw hidden cases from `secret`, again if by chance a draw would mark some answer wrongly."""
    if isinstance(task, Quiz):
        return _quiz_record(task, hidden=True)
    if task.draw is None:
        raise Fault(
            f"{task.name} has no hidden cases. Put @exercise.hidden on a function that takes `rng` "
            "and returns a list of case(...)."
        )
    for attempt in range(HIDDEN_DRAWS):
        try:
            return draw_hidden(task, visible, f"{secret}/{task.name}/{attempt}")
        except Fault as fault:
            last = fault
    raise last


def draw_hidden(task: Exercise | Variable, visible: Record, seed: str) -> Record:
    """One draw of hidden cases, verified."""
    assert task.draw is not None
    rng = np.random.default_rng(list(hashlib.sha256(seed.encode()).digest()))
    line = line_defining(task.draw)
    try:
        drawn = task.draw(rng)
        cases = list(drawn) if isinstance(drawn, Iterable) else []
    except Exception as error:
        raise Fault(f"{task.name}: drawing hidden cases from `rng` fails.", line) from error
    if not cases or not all(isinstance(item, Inputs) for item in cases):
        raise Fault(f"{task.name}: return the hidden cases as a list, each in case(...).", line)
    if isinstance(task, Variable) and {len(item.args) for item in cases} != {len(task.given)}:
        names = ", ".join(task.given)
        raise Fault(f"{task.name}: give each hidden case other values for case({names}).", line)
    if isinstance(task, Variable):
        cases = [replace(item, args=(*map(_numbered_as, task.data, item.args),)) for item in cases]
    record = _verified(task, _record(task, cases, hidden=True))
    for outcomes in parroted(visible, len(cases)):
        if judge(record, outcomes).state == PASSED:
            raise Fault(
                f"{task.name}: repeating the visible answers passes the hidden cases. Draw cases "
                "whose answers differ from those.",
                line,
            )
    return record


def _numbered_as(own: Any, other: Any) -> Any:
    """Where the lab's table is numbered from 0, so is a sample or a shuffle that replaces it."""
    if not (isinstance(own, _TABLES) and isinstance(other, _TABLES)) or _oddities(own):
        return other
    if not pd.api.types.is_integer_dtype(other.index):
        return other
    return other.set_axis(pd.RangeIndex(len(other), name=own.index.name))


def _oddities(value: Any) -> set[str]:
    """What code that goes by a table's row labels may trip over."""
    if not isinstance(value, _TABLES):
        return set()
    found = {
        "whose rows are not numbered in order from 0": list(value.index) != list(range(len(value))),
        "whose row labels repeat": not value.index.is_unique,
    }
    return {oddity for oddity, is_so in found.items() if is_so}


def unseen_index(task: Declared, visible: Record, hidden: Record) -> Iterator[tuple[int, str]]:
    """A kind of index that only hidden cases have: the line that draws them, and what to do."""
    if not isinstance(task, Exercise | Variable) or task.draw is None:
        return

    def oddities(cases: Iterable[Iterable[Any]]) -> set[tuple[int, str]]:
        return {(n, odd) for args in cases for n, arg in enumerate(args) for odd in _oddities(arg)}

    shown, drawn = ([from_plain(case.args) for case in each.cases] for each in (visible, hidden))
    advice = "End the table with .reset_index(drop=True), or add a visible case like it."
    if isinstance(task, Variable):
        shown, advice = [task.data], "Label its rows as the lab's own table has them."
    if unseen := oddities(drawn) - oddities(shown):
        yield (
            line_defining(task.draw),
            f"{task.name}: a hidden case has a table {min(unseen)[1]}, and no visible case does, "
            f"so an answer that is right for all that students see may fail. {advice}",
        )


def parroted(visible: Record, count: int) -> Iterator[list[Outcome]]:
    """What answers that only repeat the visible results would give on `count` other cases."""
    answers: list[Outcome] = [{"value": case.expected} for case in visible.cases]
    yield [answers[i % len(answers)] for i in range(count)]
    yield from ([answer] * count for answer in answers)


def verdict_on(record: Record, answer: Any) -> Verdict:
    """For a variable, the answer is a function that `variables.as_function` has made."""
    return judge(record, _outcomes(record, answer))


def _outcomes(record: Record, answer: Any) -> list[Outcome]:
    question = replace(record.question(), kind="quiz" if record.kind == "quiz" else "function")
    with redirect_stdout(io.StringIO()):
        return ask({record.name: answer}, question)


def _record(task: Exercise | Variable, inputs: list[Inputs], hidden: bool) -> Record:
    cases = [
        Case(
            args=to_plain(list(item.args)),
            expected=None,
            rule=(item.compare or task.compare).describe(),
            mistakes={},
            judged_on=to_plain(item.judged_on),
            note=item.note,
        )
        for item in inputs
    ]
    own: dict[str, Any] = (
        {"kind": "variable", "given": task.setup, "read": task.read}
        if isinstance(task, Variable)
        else {
            "kind": "function",
            "parameters": list(inspect.signature(task.solution).parameters),
            "from_scratch": task.from_scratch,
            "allow": list(task.allow),
            "starts": task.starts,
            "keeps_arguments": task.keeps_arguments,
        }
    )
    record = Record(
        task.name,
        task.title,
        hidden=hidden,
        cases=cases,
        explanations={name: sentence for name, (_, sentence) in task.mistakes.items()},
        hints=[] if hidden else list(task.hints),
        exact=bool(_ON_ROUNDING.search(task.statement.replace("*", ""))),
        checklist=task.checklist,
        **own,
    )
    solved = _outcomes(record, as_function(task, task.solution))
    for case, outcome in zip(cases, solved, strict=True):
        _require_a_value(task, record, case, outcome)
        case.expected = outcome["value"]
    _require_right(record, "the solution", solved, line_defining(task.solution))
    for name, (wrong, _) in task.mistakes.items():
        for case, outcome in zip(cases, _outcomes(record, as_function(task, wrong)), strict=True):
            case.mistakes[name] = {key: outcome[key] for key in _RECORDED if key in outcome}
    return record


def _require_a_value(task: Exercise | Variable, record: Record, case: Case, got: Outcome) -> None:
    value = from_plain(got.get("value"))
    line = task.line if isinstance(task, Variable) else line_defining(task.solution)
    fails = f"{task.name}: the solution fails on a {_side(record.hidden)} case."
    if isinstance(value, Other):
        advice = "Return its values instead."
        if isinstance(task, Variable):
            advice, line = f'Say what to compare, as in read="{task.name}.labels_".', 0
        raise Fault(f"{task.name} gives a {value.name}, which is not data. {advice}", line)
    if "delegated" in got:
        raise Fault(f"{fails} It calls {got['call']}: add that to `allow`, or do without.", line)
    if value is None and (other := re.search(_NOT_DATA, json.dumps(case.args))):
        raise Fault(f"{fails} A case holds a {other[1]}. Pass only numbers, text and tables.")
    if "error" in got:
        try:
            as_function(task, task.solution)(*from_plain(case.args))
        except Exception as error:
            raise Fault(fails, line) from error
        raise Fault(f"{fails} Mend it: {got['message']}.", line)
    if value is None:
        raise Fault(f"{fails} It gives None. See that it ends by giving its result.", line)


def _require_right(record: Record, name: str, outcomes: list[Outcome], line: int) -> None:
    if (verdict := judge(record, outcomes)).state != PASSED:
        side, why = _side(record.hidden), " ".join(verdict.message.partition("\n\n")[0].split())
        raise Fault(
            f"{record.name}: {name} should be right, but fails the {side} cases. Mend it, or "
            f"choose another rule with `compare`. A student would be told: {why}",
            line,
        )


def _verified(task: Exercise | Variable, record: Record) -> Record:
    side = f"the {_side(record.hidden)} cases"
    for name, other in task.alternatives.items():
        outcomes = _outcomes(record, as_function(task, other))
        _require_right(record, f"`{name}`", outcomes, line_defining(other))
    for name, (wrong, _) in task.mistakes.items():
        verdict = judge(record, [case.mistakes[name] for case in record.cases])
        if verdict.state != WRONG:
            raise Fault(
                f"{task.name}: the mistake `{name}` passes {side}. Add a case that it fails, use "
                "a stricter rule such as InOrder(), or take the mistake out.",
                line_defining(wrong),
            )
        if not record.hidden and list(verdict.mistakes) != [name]:
            others = ", ".join(other for other in verdict.mistakes if other != name) or "nothing"
            errors = [
                got["message"] for case in record.cases if "error" in (got := case.mistakes[name])
            ]
            raise Fault(
                f"{task.name}: on {side}, the mistake `{name}` is taken for {others}. "
                + (f"See why it fails: {errors[0]}" if errors else "Add a case that parts them."),
                line_defining(wrong),
            )
    return record


def broken_mistakes(task: Declared, visible: Record) -> Iterator[tuple[int, str]]:
    """Those that never get as far as their mistake: the line of each, and what to do."""
    for name, (wrong, _) in task.mistakes.items() if isinstance(task, Computed) else ():
        errors = {case.mistakes[name].get("message", "") for case in visible.cases}
        slip = rf"name '\w+' is not defined|{re.escape(name)}\(\) (takes|missing) .*"
        if all(re.fullmatch(slip, error) for error in errors):
            why = f"the mistake `{name}` cannot run: {errors.pop()}. Mend its names and arguments."
            yield line_defining(wrong), why


def _quiz_record(quiz: Quiz, hidden: bool) -> Record:
    parts = [part for part in quiz.parts if part.hidden == hidden]
    if not parts:
        how = "with" if hidden else "without"
        raise Fault(f"{quiz.name} has no {_side(hidden)} part. Add one {how} hidden=True.")
    record = Record(quiz.name, quiz.title, "quiz", hidden, [], {})
    if not hidden:
        record.hints = list(quiz.hints)
        record.marked_later = [part.key for part in quiz.parts if part.hidden]
    for part in parts:
        names = {
            value: f"{part.key}={value if part.options else f'{value:g}'}" for value in part.wrong
        }
        mistakes = {name: {"value": to_plain(value)} for value, name in names.items()}
        record.cases.append(Case([part.key], to_plain(part.right), part.rule.describe(), mistakes))
        record.explanations |= {name: part.wrong[value] for value, name in names.items()}
    right = {part.key: part.right for part in parts}
    for part in parts:
        for value in part.wrong:
            if len(verdict_on(record, right | {part.key: value}).mistakes) != 1:
                raise Fault(
                    f"{quiz.name}: in part {part.key!r}, the wrong answer {value!r} cannot be told "
                    "from another answer. Take it out, or make `within` smaller."
                )
    return record


def _side(hidden: bool) -> str:
    return "hidden" if hidden else "visible"
