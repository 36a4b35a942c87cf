"""Say what to change in a wrong answer, from its outcomes on the visible cases.

Every sentence must be true of any code that can lead to it. So a sentence states what the results,
the error or the source show, and offers causes only as things to look for.
"""

import json
from dataclasses import dataclass

from labkit.checking.explaining.errors import explain_error
from labkit.checking.explaining.forms import explain_form
from labkit.checking.explaining.relations import explain_relation, mistakes_on_one_case
from labkit.checking.explaining.whereabouts import narrow_down
from labkit.checking.records import Record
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
        return Explanation([*slips, "\nOr: ".join(mistakes.values())], smallest)
    if stopped := next((trial for trial in failed if "error" in trial.outcome), None):
        known = [*slips, *explain_error(record, stopped), *read("outside")]
        fallback = [f"{stopped.fault} Its message and its line are below.", record.checklist]
        return Explanation(known or fallback, stopped, bool(known))
    if "blank" in smallest.outcome:
        return Explanation([str(smallest.outcome["blank"])], smallest)
    if empty := next((trial for trial in failed if trial.got is None), None):
        advice = (
            f"{empty.fault} See that every path through it ends in a `return`, and that what you "
            "return has been given a value."
        )
        return Explanation(slips or read("no return") or [advice], empty)

    in_the_code = slips + read("arguments", "outside")
    in_the_results = explain_relation(record, trials) or explain_form(record, failed)
    if in_the_code or in_the_results:
        return Explanation(in_the_code + in_the_results, smallest)
    for trial in failed:
        if partly := mistakes_on_one_case(record, trial):
            return Explanation(partly, trial)
    found = narrow_down(record, trials, smallest) + read("doubts")
    checklist = [record.checklist] if record.checklist else []
    return Explanation([*found, smallest.fault, *checklist], smallest, bool(found))
