"""What a lab's cells call: `check`, `hint` and, when the lab is graded, `check_hidden`."""

import io
import sys
import textwrap
from collections import Counter
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from typing import Any

from labkit.checking.advising import UNFINISHED, advise
from labkit.checking.calling import ask
from labkit.checking.card import card
from labkit.checking.display import show_case
from labkit.checking.finding import find_record, folder_of, solutions_to
from labkit.checking.history import note_check
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG, Verdict, judge
from labkit.checking.practice import is_practice
from labkit.checking.records import Record, unpack
from labkit.checking.release import UnusableChecks

HEADINGS = {
    PASSED: "✓ Passed",
    NOT_ATTEMPTED: "○ Not attempted",
    UNFINISHED: "◐ Not finished",
    WRONG: "✗ Wrong",
}
_hints_given: Counter[tuple[str, str]] = Counter()


class CheckFailed(AssertionError):
    """An answer did not pass. A notebook shows the message alone, without a traceback."""

    drawn = False  # whether a card above the error has said it all

    def _render_traceback_(self) -> list[str]:
        lines = str(self).splitlines()
        return lines[:1] if self.drawn else lines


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
        If the answer is wrong or not attempted. This is how nbgrader learns of it. A chapter's
        exercises, such as ``check("chapter 3", "one_round")``, only show their verdict.
    """
    notebook = sys._getframe(1).f_globals
    record = _find(lab, exercise, notebook)
    namespace = notebook if answer is None else {exercise: answer}
    failure = _try_and_show(lab, record, namespace)
    if failure and not is_practice(lab):
        raise failure
    if failure and not failure.drawn:
        print(failure)


def _try_and_show(lab: str, record: Record, namespace: Mapping[str, Any]) -> CheckFailed | None:
    """Show what can be shown without an error, and return the error if the answer did not pass."""
    advice = advise(record, namespace, lambda name: _other_record(lab, name, namespace))
    state, lines, trial = advice.state, advice.sentences, advice.trial
    heading = _heading(record, state)
    if state != NOT_ATTEMPTED and has_a_front_end():
        note_check(folder_of(namespace), lab, record, state)
    if advice.verdict.state == PASSED:
        print(heading, *map(_wrapped, lines), sep="\n")
        return None
    tip = f'For a hint, run `labkit.hint("{lab}", "{record.name}")` in a new cell.'
    footer = tip if state == WRONG else ""
    paragraphs = ["\n".join([heading, *lines]), show_case(record, trial) if trial else "", footer]
    failure = CheckFailed("\n\n".join(filter(None, paragraphs)))
    if has_a_front_end():
        from IPython.display import display

        html = card(heading, lines, record, trial, footer, wrong=state == WRONG)
        display({"text/html": html, "text/plain": str(failure)}, raw=True)
        failure.drawn = True
    return failure


def _other_record(lab: str, name: str, notebook: Mapping[str, Any]) -> Record | None:
    with suppress(CheckFailed), redirect_stdout(io.StringIO()):  # any notice has been shown
        return _find(lab, name, notebook)
    return None


def has_a_front_end() -> bool:
    """Whether this runs in a notebook's kernel, and not in a terminal or a script."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def check_hidden(packed: str) -> None:
    """Try the caller's answer on hidden cases, showing nothing that it prints or draws."""
    from IPython.utils.capture import capture_output

    record = unpack(packed)
    notebook = sys._getframe(1).f_globals
    with capture_output():
        outcomes = ask(notebook, record.question())
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")  # or they would be shown when the cell ends
    verdict = judge(record, outcomes)
    if verdict.state != PASSED:
        raise CheckFailed(report(record, verdict))
    print(report(record, verdict))


def hint(lab: str, exercise: str, number: int | None = None) -> None:
    """Show a hint for an exercise. Each call shows one more, from a nudge to nearly the method.

    Parameters
    ----------
    lab, exercise : str
        As for `check`.
    number : int, optional
        Show the hints up to this one instead.
    """
    notebook = sys._getframe(1).f_globals
    hints = _find(lab, exercise, notebook).hints
    _hints_given[lab, exercise] += number is None
    shown = hints[: max(1, _hints_given[lab, exercise] if number is None else number)]
    for position, text in enumerate(shown, 1):
        print(_wrapped(f"Hint {position} of {len(hints)}: {text}"))
    if len(shown) < len(hints):
        print("Run this again for the next hint.")
    elif exercise in solutions_to(lab, notebook):
        print(f'Still stuck? labkit.solution("{lab}", "{exercise}") shows a solution.')


def report(record: Record, verdict: Verdict) -> str:
    """A verdict as text, under its heading."""
    return f"{_heading(record, verdict.state)}\n{verdict.message}".rstrip()


def _wrapped(text: str) -> str:
    """JupyterLab breaks printed lines in the middle of a word. These fit a window of 960 pixels."""
    return textwrap.fill(text, 60, break_long_words=False, break_on_hyphens=False)


def _heading(record: Record, state: str) -> str:
    side = " (hidden cases)" if record.hidden else ""
    return f"{HEADINGS[state]}: {record.title}{side}"


def _find(lab: str, exercise: str, notebook: Mapping[str, Any]) -> Record:
    try:
        return find_record(lab, exercise, notebook)
    except UnusableChecks as why:
        raise CheckFailed(str(why)) from None
