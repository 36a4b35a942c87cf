"""What a lab's cells call: `check`, `hint` and, when the lab is graded, `check_hidden`."""

import sys
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from labkit.checking.calling import ask
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG, Verdict, judge
from labkit.checking.records import Record, checks_name, read_checks, unpack
from labkit.paths import NOTEBOOKS

HEADINGS = {PASSED: "✓ Passed", NOT_ATTEMPTED: "○ Not attempted", WRONG: "✗ Wrong"}
_hints_given: Counter[tuple[str, str]] = Counter()


class CheckFailed(AssertionError):
    """An answer did not pass. A notebook shows the message alone, without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def check(lab: str, exercise: str, answer: Any = None) -> None:
    """Try your answer on an exercise's visible cases, and say what is wrong with it, if anything.

    Parameters
    ----------
    lab, exercise : str
        For example ``check("iris", "species_table")``.
    answer : optional
        What to check. By default, whatever has the exercise's name in your notebook.

    Raises
    ------
    CheckFailed
        If the answer is wrong or not attempted. This is how nbgrader learns of it.
    """
    notebook = sys._getframe(1).f_globals
    record = _find(lab, exercise, notebook)
    namespace = notebook if answer is None else {exercise: answer}
    outcomes = ask(namespace, replace(record.question(), notice_changes=True))
    changed = [outcome.pop("changed", False) for outcome in outcomes]
    verdict = judge(record, outcomes)
    if verdict.state == WRONG:
        tip = f'For a hint, run labkit.hint("{lab}", "{exercise}") in a new cell.'
        verdict.message += f"\n\n{tip}"
    elif verdict.state == PASSED and record.marked_later:
        verdict.message = _reminder(record, namespace)
    elif verdict.state == PASSED and any(changed):
        verdict.message = (
            "But your function changes what is passed to it, which can spoil whatever uses that "
            "next. Work on a copy."
        )
    _announce(record, verdict)


def check_hidden(packed: str) -> None:
    """Try the caller's answer on hidden cases, showing nothing that it prints or draws."""
    from IPython.utils.capture import capture_output

    record = unpack(packed)
    notebook = sys._getframe(1).f_globals
    with capture_output():
        outcomes = ask(notebook, record.question())
    _announce(record, judge(record, outcomes))


def hint(lab: str, exercise: str, number: int | None = None) -> None:
    """Show a hint for an exercise. Each call shows one more, from a nudge to nearly the method.

    Parameters
    ----------
    lab, exercise : str
        As for `check`.
    number : int, optional
        Show the hints up to this one instead.
    """
    hints = _find(lab, exercise, sys._getframe(1).f_globals).hints
    _hints_given[lab, exercise] += number is None
    shown = hints[: max(1, _hints_given[lab, exercise] if number is None else number)]
    for position, text in enumerate(shown, 1):
        print(textwrap.fill(f"Hint {position} of {len(hints)}: {text}", 90))
    if len(shown) < len(hints):
        print("Run this again for the next hint.")


def report(record: Record, verdict: Verdict) -> str:
    """The text that a check's cell shows."""
    heading = f"{HEADINGS[verdict.state]}: {record.title}{' (hidden cases)' * record.hidden}"
    prose, gap, case = verdict.message.partition("\n\n")
    wrapped = [textwrap.fill(line, 90) for line in prose.splitlines()]
    return "\n".join([heading, *wrapped]) + gap + case


def _announce(record: Record, verdict: Verdict) -> None:
    if verdict.state != PASSED:
        raise CheckFailed(report(record, verdict))
    print(report(record, verdict))


def _reminder(record: Record, namespace: Mapping[str, Any]) -> str:
    keys = record.marked_later
    outcomes = ask(namespace, replace(record.question(), inputs=[[key] for key in keys]))
    blank = "".join(f" {outcome['blank']}" for outcome in outcomes if "blank" in outcome)
    return f"Not checked until the lab is graded: {', '.join(map(repr, keys))}.{blank}"


def _find(lab: str, exercise: str, notebook: Mapping[str, Any]) -> Record:
    """Look beside the notebook (IPython keeps where it started in `_dh`), then in the package."""
    folders = [*map(Path, notebook.get("_dh", [])[:1]), Path(), NOTEBOOKS / "labs"]
    for path in (folder / checks_name(lab) for folder in folders):
        if not path.is_file():
            continue
        records = read_checks(path)
        if exercise not in records:
            raise CheckFailed(f"The {lab} lab has no {exercise!r}. It has: {', '.join(records)}.")
        return records[exercise]
    raise CheckFailed(f"Cannot find {checks_name(lab)}. Put it in the same folder as the notebook.")
