"""Record what a solution and its known mistakes give, and refuse an exercise that marks wrongly."""

import hashlib
import inspect
import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from autograder.authoring import Exercise, Inputs, Quiz
from labkit.checking.calling import ask
from labkit.checking.judge import PASSED, WRONG, Verdict, judge
from labkit.checking.records import Case, Outcome, Record
from labkit.checking.values import to_plain
from labkit.commandline import Refusal

HIDDEN_DRAWS = 20
# A statement with such words has its own rule on rounding, so the judge allows none of its own.
_ON_ROUNDING = re.compile(
    r"\b(not|never|without|no|avoid)(\s+(be|any))?\s+round(ed|ing)?\b(?!\s+(clusters|groups))"
    r"|n['’]t\s+round|unrounded|full\s+precision|\bround\w*\s[^.]{0,40}decimal",
    re.IGNORECASE,
)
_RECORDED = ("value", "error", "message", "blank", "delegated")  # nothing that quotes code


def visible_record(task: Exercise | Quiz) -> Record:
    if isinstance(task, Quiz):
        return _quiz_record(task, hidden=False)
    return _verified(task, _function_record(task, task.cases, hidden=False))


def hidden_record(task: Exercise | Quiz, visible: Record, secret: str) -> Record:
    """Draw hidden cases from `secret`, again if by chance a draw would mark some answer wrongly."""
    if isinstance(task, Quiz):
        return _quiz_record(task, hidden=True)
    if task.draw is None:
        raise Refusal(f"{task.name} has no hidden cases. Add a function decorated with `hidden`.")
    for attempt in range(HIDDEN_DRAWS):
        try:
            return draw_hidden(task, visible, f"{secret}/{task.name}/{attempt}")
        except Refusal as refusal:
            last = refusal
    raise last


def draw_hidden(task: Exercise, visible: Record, seed: str) -> Record:
    """One draw of hidden cases, verified."""
    assert task.draw is not None
    rng = np.random.default_rng(list(hashlib.sha256(seed.encode()).digest()))
    try:
        cases = list(task.draw(rng))
    except Exception as error:
        raise Refusal(f"{task.name}: drawing hidden cases raised {error!r}.") from error
    record = _verified(task, _function_record(task, cases, hidden=True))
    for outcomes in parroted(visible, len(cases)):
        if judge(record, outcomes).state == PASSED:
            raise Refusal(f"{task.name}: repeating the visible answers passes the hidden cases.")
    return record


def parroted(visible: Record, count: int) -> Iterator[list[Outcome]]:
    """What answers that only repeat the visible results would give on `count` other cases."""
    answers: list[Outcome] = [{"value": case.expected} for case in visible.cases]
    yield [answers[i % len(answers)] for i in range(count)]
    yield from ([answer] * count for answer in answers)


def verdict_on(record: Record, answer: Any) -> Verdict:
    return judge(record, _outcomes(record, answer))


def _outcomes(record: Record, answer: Any) -> list[Outcome]:
    with redirect_stdout(io.StringIO()):
        return ask({record.name: answer}, record.question())


def _function_record(task: Exercise, inputs: list[Inputs], hidden: bool) -> Record:
    if not inputs or not all(isinstance(item, Inputs) for item in inputs):
        raise Refusal(f"{task.name} needs {_side(hidden)} cases, each made with case(...).")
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
    record = Record(
        task.name,
        task.title,
        "function",
        hidden,
        cases,
        explanations={name: sentence for name, (_, sentence) in task.mistakes.items()},
        parameters=list(inspect.signature(task.solution).parameters),
        hints=[] if hidden else list(task.hints),
        from_scratch=task.from_scratch,
        allow=list(task.allow),
        exact=bool(_ON_ROUNDING.search(task.statement.replace("*", ""))),
        starts=task.starts,
        keeps_arguments=task.keeps_arguments,
        checklist=task.checklist,
    )
    solved = _outcomes(record, task.solution)
    for case, outcome in zip(cases, solved, strict=True):
        if outcome.get("value") is None:
            why = ", ".join(f"{key}: {text}" for key, text in outcome.items() if text)
            raise Refusal(
                f"{task.name}: the solution fails on a {_side(hidden)} case "
                f"({why or 'it returns nothing'})."
            )
        case.expected = outcome["value"]
    _require_right(record, "the solution", solved)
    for name, (wrong, _) in task.mistakes.items():
        for case, outcome in zip(cases, _outcomes(record, wrong), strict=True):
            case.mistakes[name] = {key: outcome[key] for key in _RECORDED if key in outcome}
    return record


def _require_right(record: Record, name: str, outcomes: list[Outcome]) -> None:
    if (verdict := judge(record, outcomes)).state != PASSED:
        side, why = _side(record.hidden), " ".join(verdict.message.partition("\n\n")[0].split())
        raise Refusal(f"{record.name}: {name} should be right, but fails the {side} cases. {why}")


def _verified(task: Exercise, record: Record) -> Record:
    side = f"the {_side(record.hidden)} cases"
    for name, other in task.alternatives.items():
        _require_right(record, f"`{name}`", _outcomes(record, other))
    for name in task.mistakes:
        verdict = judge(record, [case.mistakes[name] for case in record.cases])
        if verdict.state != WRONG:
            raise Refusal(
                f"{task.name}: the mistake `{name}` passes {side}. Add one that it fails."
            )
        if not record.hidden and list(verdict.mistakes) != [name]:
            others = ", ".join(other for other in verdict.mistakes if other != name) or "nothing"
            raise Refusal(f"{task.name}: on {side}, the mistake `{name}` is taken for {others}.")
    return record


def _quiz_record(quiz: Quiz, hidden: bool) -> Record:
    parts = [part for part in quiz.parts if part.hidden == hidden]
    if not parts:
        raise Refusal(f"{quiz.name} needs at least one {_side(hidden)} part.")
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
                raise Refusal(
                    f"{quiz.name}: in part {part.key!r}, the wrong answer {value!r} cannot be told "
                    "from another answer."
                )
    return record


def _side(hidden: bool) -> str:
    return "hidden" if hidden else "visible"
