"""Try an answer in the student's own notebook, where more can be found out than the judge sees."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from inspect import isfunction
from typing import Any

from labkit.checking.calling import ask, describe_error
from labkit.checking.clues import called_names
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG, Verdict, examine, flaw_words
from labkit.checking.recipes import Recipe, history_of
from labkit.checking.records import Outcome, Record
from labkit.checking.repairing import find_repair
from labkit.checking.trials import Trial

SECONDS = 0.11  # of processor time for a check: the search for an edit gets what is left
UNFINISHED = "unfinished"  # shown for a quiz with no part wrong and some blank; never a verdict


@dataclass
class Advice:
    verdict: Verdict
    state: str  # the one to show
    sentences: list[str]
    trial: Trial | None = None  # the failing case to show
    names_a_cause: bool = True


def advise(
    record: Record, namespace: Mapping[str, Any], lab_record: Callable[[str], Record | None]
) -> Advice:
    """`lab_record` finds the lab's other exercises by name."""
    began = time.process_time()
    question = replace(record.question(), notice_changes=True, read_code=record.kind == "function")
    try:
        outcomes = ask(namespace, question)
    except KeyboardInterrupt as stop:
        return _interrupted(describe_error(stop, record.name))
    verdict, explanation = examine(record, outcomes)
    advice = Advice(verdict, verdict.state, verdict.message.splitlines())
    if record.kind == "quiz" and verdict.state != NOT_ATTEMPTED:
        return _on_a_quiz(record, namespace, outcomes, advice)
    if verdict.state == PASSED and any("changed" in outcome for outcome in outcomes):
        advice.sentences.append(
            "But your function changes what is passed to it, which can spoil whatever uses that "
            "next. Work on a copy."
        )
    if verdict.state == PASSED and record.kind == "variable":
        recipe = Recipe(record.name, history_of(namespace), record.given, namespace)
        if recipe.statements and recipe.flaw:
            advice.sentences.append(f"But take care. {flaw_words(record, recipe.flaw)}")
    if not explanation:
        return advice
    advice.trial, advice.names_a_cause = explanation.trial, explanation.names_a_cause
    if record.kind == "variable":
        return advice
    answer, clues = namespace[record.name], outcomes[0].get("clues", {})
    if helper := _failing_helper(answer, namespace, lab_record):
        advice.names_a_cause = True
        advice.sentences = [
            f"Your function calls your `{helper}`, which does not pass its own check. Mend that "
            "first, or do without it here, and then run this check again."
        ]
    # A variant of code that reaches for the notebook's tables might write into them.
    elif not (verdict.mistakes or clues.keys() & {"slips", "outside", "no return"}):
        pairs = zip(record.cases, outcomes, strict=True)
        others = [Trial(case, got) for case, got in pairs if case is not advice.trial.case]
        left = SECONDS - (time.process_time() - began)
        if repair := find_repair(answer, [advice.trial, *others], left):
            kept = advice.sentences[:1] if advice.names_a_cause else []
            rest = [] if repair.whole else [record.checklist]
            advice.sentences = [*kept, repair.sentence, *filter(None, rest)]
            advice.names_a_cause = True
    return advice


def _interrupted(outcome: Outcome) -> Advice:
    where = f" at the line `{outcome['line']}`" if outcome["line"] else ""
    sentence = (
        f"You stopped the check{where}. A check takes under a second: if this one did not, look "
        "for a loop whose condition never changes, or a list that grows as fast as you empty it."
    )
    return Advice(Verdict(WRONG, sentence), WRONG, [sentence])


def _failing_helper(
    answer: Any, namespace: Mapping[str, Any], lab_record: Callable[[str], Record | None]
) -> str:
    """The first of the lab's other exercises that the answer calls and that does not pass."""
    for name in called_names(answer):
        helper = namespace.get(name)
        own = isfunction(helper) and helper.__globals__ is namespace and helper is not answer
        if own and (record := lab_record(name)):
            outcomes = ask(namespace, record.question())
            if examine(record, outcomes)[0].state != PASSED:
                return name
    return ""


def _on_a_quiz(
    record: Record, namespace: Mapping[str, Any], outcomes: list[Outcome], advice: Advice
) -> Advice:
    pairs = zip(record.cases, outcomes, strict=True)
    if any(Trial(case, outcome).fault for case, outcome in pairs if "blank" not in outcome):
        return advice
    later = replace(record.question(), inputs=[[key] for key in record.marked_later])
    if blanks := [got["blank"] for got in outcomes + ask(namespace, later) if "blank" in got]:
        advice.state, advice.sentences = UNFINISHED, blanks
    elif record.marked_later:
        keys = ", ".join(map(repr, record.marked_later))
        advice.sentences = [f"Not checked until the lab is graded: {keys}."]
    return advice
