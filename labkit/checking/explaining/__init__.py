"""Say what to change in a wrong answer, from its outcomes on the visible cases.

Every sentence must be true of any code that can lead to it. So a sentence states what the results,
the error or the source show, and offers causes only as things to look for.
"""

import json
import re
from dataclasses import dataclass

from labkit.checking.explaining.errors import explain_error
from labkit.checking.explaining.forms import explain_form
from labkit.checking.explaining.relations import explain_relation, mistakes_case_by_case
from labkit.checking.explaining.whereabouts import narrow_down
from labkit.checking.records import Record
from labkit.checking.rules import Close, Rule
from labkit.checking.rules.order import OUT_OF_ORDER
from labkit.checking.trials import Trial


@dataclass
class Explanation:
    sentences: list[str]
    trial: Trial  # the failing case to show
    names_a_cause: bool = True  # False if the sentences only say where and what to check


def explain(record: Record, trials: list[Trial], mistakes: dict[str, str]) -> Explanation:
    """`mistakes` are the known ones whose results the answer repeats on every case."""
    clues = trials[0].outcome.get("clues", {})

    def read(*kinds: str) -> list[str]:
        return [str(sentence) for kind in kinds for sentence in clues.get(kind, [])]

    failed = sorted((t for t in trials if t.fault), key=lambda t: len(json.dumps(t.case.args)))
    smallest, slips = failed[0], read("slips")
    if mistakes:
        named = "\nOr: ".join(mistakes.values())
        slips = _unsaid(slips, named)
        return Explanation([*slips, named, *([] if slips else read("unused")[:1])], smallest)
    if all(OUT_OF_ORDER in trial.fault for trial in failed):
        return Explanation([*slips, smallest.fault], smallest)
    if record.kind == "variable" and smallest.got is None:
        return Explanation([_no_value(record, smallest)], smallest)
    if stopped := next((trial for trial in failed if "error" in trial.outcome), None):
        errors = _unsaid(explain_error(record, stopped), " ".join(slips))
        known = [*slips, *errors, *read("outside")]
        fallback = [f"{stopped.fault} Its message and its line are below.", record.checklist]
        return Explanation(known or fallback, stopped, bool(known))
    if "blank" in smallest.outcome:
        return Explanation([str(smallest.outcome["blank"])], smallest)
    if empty := next((trial for trial in failed if trial.got is None), None):
        advice = (
            f"{empty.fault} See that every path through it ends in a `return`, and that what you "
            "return has been given a value."
        )
        found = slips + read("no return") or [advice, *narrow_down(record, trials, empty)]
        return Explanation(found, empty)
    slips += read("arguments")[:1] + read("outside")[:1]
    if read("outside"):  # results that do not come from the arguments say nothing more
        return Explanation(slips, smallest)
    if found := slips + explain_relation(record, trials):
        return Explanation(found, smallest)
    if found := explain_form(record, failed):
        return Explanation(found + read("doubts", "unused")[:1], smallest)
    if found := mistakes_case_by_case(record, failed):
        return Explanation(found, smallest)
    found = read("doubts", "unused")[:1] + narrow_down(record, trials, smallest)
    rest = [smallest.fault, record.checklist]
    if isinstance(Rule.named(smallest.case.rule), Close):  # the case shows which values differ
        rest.reverse()
    return Explanation([*found, *filter(None, rest)], smallest, bool(found))


def _unsaid(sentences: list[str], said: str) -> list[str]:
    """Leave out those that share four words in a row with `said`: they give the same advice."""
    return [sentence for sentence in sentences if not _phrases(sentence) & _phrases(said)]


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[at : at + 4]) for at in range(len(words) - 3)}


def _no_value(record: Record, trial: Trial) -> str:
    if "error" in trial.outcome and record.read:
        return (
            f"The check looks at `{record.read}`, which stops with the error below. See that "
            f"`{record.name}` is the very object that is asked for, and that a model is fitted."
        )
    if "error" in trial.outcome:
        return f"`{record.name}` cannot be read. The reason is below."
    return (
        f"`{record.name}` is None, which stands for no value at all. That is what you get from "
        "print(...), from a list's .sort(), and from a method that is given inplace=True."
    )
