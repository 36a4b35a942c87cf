"""Reach a verdict from plain outcomes and a record. No code of the student's runs here."""

import hashlib
import json
import warnings
from dataclasses import dataclass, field

from labkit.checking.display import show_case
from labkit.checking.records import Case, Outcome, Record
from labkit.checking.rules import Close, Mismatch, Rule
from labkit.checking.values import from_plain

PASSED, NOT_ATTEMPTED, WRONG = "passed", "not attempted", "wrong"


@dataclass
class Verdict:
    state: str
    message: str = ""  # fit for the student: for a hidden record it tells nothing of the cases
    mistakes: dict[str, str] = field(default_factory=dict)  # recognised: name and explanation
    fingerprint: str = ""  # equal for wrong answers that gave the same output


def judge(record: Record, outcomes: list[Outcome]) -> Verdict:
    """Compare the outcomes of `calling.ask`, one per case, with the record."""
    if all("blank" in outcome for outcome in outcomes):
        return Verdict(NOT_ATTEMPTED, "" if record.hidden else str(outcomes[0]["blank"]))
    if any("delegated" in outcome for outcome in outcomes):
        return _handed_over(record)
    pairs = list(zip(record.cases, outcomes, strict=True))
    faults = [(case, outcome, fault) for case, outcome in pairs if (fault := _fault(case, outcome))]
    if not faults:
        return Verdict(PASSED)
    failed = [case for case, _, _ in faults]
    mistakes = {
        name: explanation
        for name, explanation in record.explanations.items()
        if any(name in case.mistakes for case in failed) and _made(name, pairs)
    }
    if record.kind == "quiz":
        message = "\n".join(_part_message(case, fault, mistakes) for case, _, fault in faults)
    elif mistakes:
        message = "\nOr: ".join(mistakes.values())
    elif record.hidden:
        message = "Your function is not right on data that you have not seen."
    else:
        case, outcome, fault = min(faults, key=lambda failure: len(json.dumps(failure[0].args)))
        if "value" in outcome and _ignores_its_input(record, outcomes):
            fault += " Your result is the same for every input: use the function's arguments."
        message = f"{fault}\n\n{show_case(record, case, outcome)}"
    return Verdict(WRONG, message, mistakes, _fingerprint(outcomes))


def _handed_over(record: Record) -> Verdict:
    allowed = f" You may call {', '.join(record.allow)}." if record.allow else ""
    message = (
        "This exercise is from scratch, so handing the work to labkit, SciPy or scikit-learn earns "
        f"nothing. Write it with NumPy, pandas or plain Python.{allowed}"
    )
    return Verdict(WRONG, message, {"handed_to_a_library": message}, "delegated")


def _ignores_its_input(record: Record, outcomes: list[Outcome]) -> bool:
    constant = all(outcome == outcomes[0] for outcome in outcomes)
    varied = any(case.expected != record.cases[0].expected for case in record.cases)
    return constant and varied and outcomes[0]["value"] is not None


def _fault(case: Case, outcome: Outcome) -> str:
    """How the outcome falls short, or nothing if it is right."""
    if "blank" in outcome:
        return "This is not finished yet."
    if "error" in outcome:
        return "Your code stopped with an error."
    if outcome["value"] is None and case.expected is not None:
        return "Your function returned nothing. Did you print the result, or forget `return`?"
    return _mismatch(Rule.named(case.rule), "require", case, outcome, {"value": case.expected})


def _mismatch(rule: Rule, method: str, case: Case, got: Outcome, known: Outcome) -> str:
    data = from_plain(case.judged_on if case.judged_on is not None else (case.args or [None])[0])
    known_value = from_plain(known["value"])
    try:
        with warnings.catch_warnings(action="ignore"):
            getattr(rule, method)(from_plain(got["value"]), known_value, data)
    except Mismatch as mismatch:
        return str(mismatch)
    except Exception:  # an answer can be anything at all; what cannot be compared is not right
        return "The result is not the kind of value that the exercise asks for."
    return ""


def _made(mistake: str, pairs: list[tuple[Case, Outcome]]) -> bool:
    """Whether the answer did what the mistake does, on every case where that is recorded."""
    trials = [
        (case, got, case.mistakes[mistake]) for case, got in pairs if mistake in case.mistakes
    ]
    # Many slips raise the same kind of error, so errors alone must also agree in their words.
    keys = ["error", "message"] if all("error" in known for _, _, known in trials) else ["error"]
    for case, got, known in trials:
        if got == known:
            continue
        if "value" in got and "value" in known:
            rules = [Rule.named(case.rule), Close()]
            if all(_mismatch(rule, "recognise", case, got, known) for rule in rules):
                return False
        elif any(got.get(key) != known.get(key) for key in keys) or "error" not in got:
            return False
    return True


def _part_message(case: Case, fault: str, mistakes: dict[str, str]) -> str:
    explained = [mistakes[name] for name in case.mistakes if name in mistakes]
    return f"Part {case.args[0]!r}: {explained[0] if explained else fault}"


def _fingerprint(outcomes: list[Outcome]) -> str:
    results = json.dumps([outcome.get("value", outcome.get("error")) for outcome in outcomes])
    rounded = json.loads(results, parse_float=lambda text: float(f"{float(text):.6g}"))
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest()[:16]
