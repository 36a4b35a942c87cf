"""Reach a verdict from plain outcomes and a record. No code of the student's runs here.

An outcome on a hidden case may have anything about that case written into it. So a hidden record's
message is made of the record's own sentences and of fixed words alone.
"""

import hashlib
import json
from dataclasses import dataclass, field, replace

from labkit.checking.delegation import LIBRARIES
from labkit.checking.display import show_case
from labkit.checking.explaining import Explanation, explain
from labkit.checking.recipes import OTHER_SOURCE, TYPED_IN, UNREPEATABLE
from labkit.checking.records import Outcome, Record
from labkit.checking.rules.base import DECIMALS
from labkit.checking.trials import Trial, made

PASSED, NOT_ATTEMPTED, WRONG = "passed", "not attempted", "wrong"
ROUNDED = (
    "Your result is rounded, which is accepted here. It is better to return every digit and round "
    "only what you print: whatever builds on a rounded result comes out a little wrong."
)


@dataclass
class Verdict:
    state: str
    message: str = ""  # fit for the student: for a hidden record it tells nothing of the cases
    mistakes: dict[str, str] = field(default_factory=dict)  # recognised: name and explanation
    fingerprint: str = ""  # equal for wrong answers that gave the same output


def judge(record: Record, outcomes: list[Outcome]) -> Verdict:
    """Compare the outcomes of `calling.ask`, one per case, with the record."""
    verdict, explanation = examine(record, outcomes)
    if explanation and explanation.trial and not verdict.mistakes:
        verdict.message += f"\n\n{show_case(record, explanation.trial)}"
    return verdict


def examine(record: Record, outcomes: list[Outcome]) -> tuple[Verdict, Explanation | None]:
    """The verdict, with its sentences alone. A wrong function's visible cases also explain it."""
    if all("blank" in outcome for outcome in outcomes):
        return Verdict(NOT_ATTEMPTED, "" if record.hidden else str(outcomes[0]["blank"])), None
    if handed := next((outcome for outcome in outcomes if "delegated" in outcome), None):
        return _handed_over(record, handed), None
    trials = [Trial(*pair) for pair in zip(record.cases, outcomes, strict=True)]
    tip = ""
    if any(trial.fault for trial in trials) and not record.exact:
        rounded = [replace(trial, decimals=DECIMALS) if trial.fault else trial for trial in trials]
        if any(trial.fault for trial in rounded) or not _mistakes(record, trials, range(0)):
            trials, tip = rounded, ROUNDED
    unmet = _unmet_demands(record, outcomes)
    if not unmet and not any(trial.fault for trial in trials):
        return Verdict(PASSED, tip), None

    mistakes = _mistakes(record, trials, DECIMALS)
    if len(mistakes) > 1:  # some may be alike only when they are rounded
        mistakes = _mistakes(record, trials, range(0)) or mistakes
    explanation, sentences = None, []
    if record.kind == "quiz":
        sentences = [_part_message(record, trial, mistakes) for trial in trials if trial.fault]
    elif record.hidden and mistakes:
        named = "\nOr: ".join(mistakes.values())
        sentences = [f"On the hidden cases, your results are those of this mistake: {named}"]
    elif record.hidden and not unmet:
        what = "code" if record.kind == "variable" else "function"
        found = flaw_words(record, outcomes[0].get("flaw"))
        usual = f"Your {what} is not right on data that you have not seen. {record.checklist}"
        sentences = [found or usual]
    elif not record.hidden and any(trial.fault for trial in trials):
        explanation = explain(record, trials, mistakes)
        sentences = explanation.sentences
    message = "\n".join([*unmet.values(), *sentences]).strip()
    return Verdict(WRONG, message, mistakes | unmet, _fingerprint(outcomes)), explanation


def _mistakes(record: Record, trials: list[Trial], decimals: range) -> dict[str, str]:
    return {name: why for name, why in record.explanations.items() if made(name, trials, decimals)}


def _handed_over(record: Record, outcome: Outcome) -> Verdict:
    allowed = f" You may call {', '.join(record.allow)}." if record.allow else ""
    rule = (
        "This exercise is from scratch, so handing the work to labkit, SciPy or scikit-learn earns "
        f"nothing. Write it with NumPy, pandas or plain Python.{allowed}"
    )
    library = outcome["delegated"] if outcome["delegated"] in LIBRARIES.values() else "a library"
    call = library if record.hidden else f"`{outcome.get('call')}`, from {library}"
    message = f"Your code calls {call}. {rule}"
    return Verdict(WRONG, message, {"handed_to_a_library": rule}, "delegated")


def _unmet_demands(record: Record, outcomes: list[Outcome]) -> dict[str, str]:
    """What the statement demands, beyond the right values."""
    unmet = {}
    if any(outcome.get("starts", record.starts) < record.starts for outcome in outcomes):
        unmet["too_few_starts"] = (
            f"Your K-means makes fewer than the {record.starts} starts that are asked for, so a "
            f"good result would be luck. Give it n_init={record.starts}: scikit-learn makes one "
            "unless told."
        )
    if record.keeps_arguments and any("changed" in outcome for outcome in outcomes):
        unmet["changes_its_arguments"] = (
            "Your function writes into an array or table that was passed to it, so the caller "
            "loses the old values. Make a copy first, and change and return that."
        )
    if outcomes[0].get("flaw") == TYPED_IN:
        unmet["typed_in"] = flaw_words(record, TYPED_IN)
    return unmet


def flaw_words(record: Record, flaw: object) -> str:
    """Why a variable cannot be worked out again on other data."""
    data = " and ".join(f"`{name}`" for name in record.given)
    if flaw == TYPED_IN:
        return (
            f"`{record.name}` is typed in: no code works it out from {data}. The hidden cases run "
            "your code on other data, so a value that is typed in earns nothing there."
        )
    if flaw == OTHER_SOURCE:
        return (
            f"Your code for `{record.name}` takes data from elsewhere than {data}, so it cannot be "
            f"tried on other data. Start from {data}, and load nothing yourself."
        )
    if flaw == UNREPEATABLE:
        return (
            f"Running your code again does not give the same `{record.name}`, so it cannot be "
            "tried on other data. Fix any seeds, and use named variables, not a cell's output."
        )
    return ""


def _part_message(record: Record, trial: Trial, mistakes: dict[str, str]) -> str:
    explained = [mistakes[name] for name in trial.case.mistakes if name in mistakes]
    why = explained[0] if explained else trial.fault
    if "error" in trial.outcome:
        why = f"`{record.name}` must stay a dictionary, with one entry for each part."
    return f"Part {trial.args[0]!r}: {why}"


def _fingerprint(outcomes: list[Outcome]) -> str:
    results = json.dumps([outcome.get("value", outcome.get("error")) for outcome in outcomes])
    rounded = json.loads(results, parse_float=lambda text: float(f"{float(text):.6g}"))
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest()[:16]
