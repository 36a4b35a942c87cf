"""Find the failed tests that may be the grader's doing and not the student's.

A score is final only if nothing that the grader guessed, skipped or could not reproduce could have
changed it. A doubt earns nothing: it sends the test to a person. So it does no harm that the
student's process can report any failure that it likes. Students may read the reasons, so none of
them quotes what happened on a hidden case.
"""

import ast
import builtins
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from autograder import inert
from autograder.course import Files
from autograder.intake.matching import Part
from autograder.intake.rebuilding import MOST_TRIALS, Rebuilt, Trial
from autograder.lab import TEST
from autograder.sandbox.steps import Code, Run, Step, Test
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, Verdict
from labkit.checking.names import Names, Origins, called, names_in
from labkit.checking.recipes import COURSE_PACKAGES, OTHER_SOURCE, UNREPEATABLE
from labkit.checking.rules.tables import UNREAD

_NOT_TRIED = {
    OTHER_SOURCE: "its code loads data by itself, so it could not be tried on other data.",
    UNREPEATABLE: "its code gives another value when run again, so other data cannot test it.",
}
_OTHER_MACHINE = {"EOFError", "UsageError", "URLError", "gaierror", "CalledProcessError"}
DEFINES_ANYTHING = re.compile(r"import \*|run_line_magic\('run'|\bexec\(")
OUT_OF_TIME = "it ran for more than"


class Doubts:
    def __init__(
        self, rebuilt: Rebuilt, steps: Mapping[Part, Step], run: Run, others: Files
    ) -> None:
        self.rebuilt, self.steps, self.run, self.others = rebuilt, steps, run, others
        # Names that the notebook sets somewhere, and with no error of the student's own.
        self.expected = {name for part in rebuilt.parts for name in part.names.binds}
        cells = {part: step for part, step in steps.items() if isinstance(step, Code)}
        failures = {part: list(self._failures(part, step)) for part, step in cells.items()}
        for failed in failures.values():
            for lost, code, error, message in failed:
                if not is_foreign(code, error, message):
                    self.expected -= lost.binds
        self.lacking: dict[Part, dict[str, str]] = {}  # at each test: why a name is not as meant
        origins, lacking = Origins(), dict[str, str]()
        for part in steps:
            if part not in cells:
                self.lacking[part] = lacking
                continue
            origins.read(part.names)
            lacking = {name: why for name, why in lacking.items() if name not in part.names.binds}
            for lost, why in self._losses(part, cells[part], failures[part]):
                lacking |= dict.fromkeys(sorted(origins.set_by(lost)), why)

    def about(self, exercise: str, verdicts: Mapping[Part, Verdict], hidden: bool) -> str:
        """Why one of an exercise's tests, which failed, should not be final; or nothing."""
        trials = self.rebuilt.trials[exercise]
        if self.run.overdue:
            return "the machine was too busy to run the notebook properly. Grade it with --force."
        for trial in trials:
            if why := self._about_trial(exercise, trial, verdicts, hidden):
                return why
        visible = verdicts[trials[0].visible]
        if visible.state != PASSED and exercise in self.rebuilt.saved_passes:
            return "the saved notebook shows its check as passed, but that check fails here."
        if exercise in self.rebuilt.untried:
            return f"it is defined more often than the {MOST_TRIALS + 1} times that are tested."
        if visible.state == NOT_ATTEMPTED and (place := self._not_run(exercise)):
            return f"it seems to be answered in {place}, which is not run."
        test = trials[0].hidden if hidden else trials[0].visible
        step = self.steps[test]
        if isinstance(step, Test) and step.question.kind == "quiz":
            if hidden and UNREAD in verdicts[test].message:
                return "a part that the student could not check is in an unknown form."
            outcomes = _outcomes(self.run.replies.get(step, {}))
            if any("blank" in each for each in outcomes) and self._has_remarks(exercise, step):
                return "a part is blank, but may be answered in the student's text or comments."
        return ""

    def _about_trial(
        self, exercise: str, trial: Trial, verdicts: Mapping[Part, Verdict], hidden: bool
    ) -> str:
        test, lacking = trial.hidden if hidden else trial.visible, self.lacking[trial.visible]
        if first := next((name for name in lacking if name in trial.names), None):
            what = "its answer" if first == exercise else f"`{first}`, which it needs,"
            return f"{what} comes from {lacking[first]}."
        outcomes = _outcomes(self.run.replies.get(self.steps[test], {}))
        if exercise in self.expected and any(_is_absent(exercise, each) for each in outcomes):
            return "it is defined in code that did not run here."
        flaw = str(outcomes[0].get("flaw")) if outcomes else ""
        if flaw in _NOT_TRIED and not verdicts[trial.visible].mistakes:
            return _NOT_TRIED[flaw]
        errors = [
            (str(each.get("line")), str(each["error"]), str(each.get("message")))
            for each in outcomes
            if "error" in each
        ]
        undefined = any(error == "NameError" for _, error, _ in errors)
        if "*" in lacking and (undefined or verdicts[test].state == NOT_ATTEMPTED):
            return f"it may need {lacking['*']}."
        for code, error, message in errors:
            if is_foreign(code, error, message) or self._is_out_of_order(error, message):
                seen = " on the hidden cases" if hidden else f" ({brief(f'{error}: {message}')})"
                return f"it needs something that the grader lacks{seen}."
        if verdicts[test].state != NOT_ATTEMPTED and (code := _guarded(trial)):
            return f"it catches errors from `{brief(code)}`, which may fail only here."
        why = self.run.stopped.get(self.steps[test])
        if why and _may_be_right(trial, why, verdicts[trial.visible].state == PASSED):
            advice = " Try a larger --timeout." if why.startswith(OUT_OF_TIME) else ""
            return f"it was stopped, because {why}, but may be right.{advice}"
        return ""

    def _failures(self, part: Part, step: Code) -> Iterator[tuple[Names, str, str, str]]:
        """What each of a cell's failures left unset, with its code, error and message."""
        ran = self.run.in_place_of(step)
        reply = self.run.replies.get(ran, {}) if ran else {}
        failures = failures_in(reply)
        for code, error, message in failures:
            whole_cell = not step.goes_on or "run_cell_magic" in code
            yield part.names if whole_cell else names_in(code), code, error, message
        if reply.get("error") and not failures:  # it is not valid Python
            yield part.names, "", "SyntaxError", ""

    def _losses(
        self, part: Part, step: Code, failures: list[tuple[Names, str, str, str]]
    ) -> Iterator[tuple[Names, str]]:
        """The code of a cell that may have worked for the student and did not here, and why."""
        if why := self.run.stopped.get(step):
            ran = self.run.in_place_of(step)
            rescued = names_in(ran.source).statements if isinstance(ran, Code) else []
            done = {statement.text for statement in rescued}
            for statement in part.names.statements:
                if statement.text not in done:
                    yield statement.names, f"a cell that was stopped, because {why}"
        for lost, code, error, message in failures:
            if is_foreign(code, error, message) or self._is_out_of_order(error, message):
                why = f"`{brief(code)}`, which fails here ({brief(f'{error}: {message}')})"
                yield Names(binds={"*"}) if DEFINES_ANYTHING.search(code) else lost, why

    def _is_out_of_order(self, error: str, message: str) -> bool:
        """Whether a name is missing here that the student's kernel may well have had."""
        name = re.match(r"name '(\w+)' is not defined", message)
        return error == "NameError" and name is not None and name[1] in self.expected

    def _not_run(self, exercise: str) -> str:
        """Where else there is a definition of the exercise: in text, or in a script."""
        definition = re.compile(rf"(?m)^\s*(def {exercise}\(|{exercise} *=(?!=| *\.\.\.))")
        for part in self.rebuilt.parts:
            if not (part.is_code or part.is_unchanged) and definition.search(part.source):
                return "a text cell"
        for name, content in self.others.items():
            if name.endswith((".py", ".txt")):
                script = content.decode("utf-8", "replace")
                if definition.search(script) and exercise not in names_in(script).blank:
                    return name
        return ""

    def _has_remarks(self, quiz: str, test: Test) -> bool:
        """Whether the student wrote anything beside a quiz, or named one of its parts in text."""
        keys = "|".join(re.escape(str(key)) for (key,) in test.question.inputs)
        inside, named = False, re.compile(rf"\b({keys})\W{{0,3}}[:=]")
        for part in self.rebuilt.parts:
            inside = part.slot.name == quiz if part.slot else inside
            if part.is_unchanged or part.of_lab or part.role == TEST:
                continue
            given = part.slot.source if part.slot else ""
            remarks = re.findall("#.*", part.source) if part.is_code else [part.source]
            if any(text not in given and (inside or named.search(text)) for text in remarks):
                return True
        return False


def _guarded(trial: Trial) -> str:
    """Code in a `try` that asks the machine for a package or a file, so a failure goes unseen."""
    nodes = (node for statement in trial.statements for node in ast.walk(statement.node))
    tried = (line for node in nodes if isinstance(node, ast.Try) for line in node.body)
    known = COURSE_PACKAGES | sys.stdlib_module_names
    for node in (node for line in tried for node in ast.walk(line)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [getattr(node, "module", None) or alias.name for alias in node.names]
            if any(module.partition(".")[0] not in known for module in modules):
                return ast.unparse(node)
        elif isinstance(node, ast.Call) and re.fullmatch(r"open|input|read_\w+", called(node)):
            return ast.unparse(node)
    return ""


def failures_in(reply: dict[str, Any]) -> list[list[str]]:
    """The statement, the error and the message of each failure that a cell reports."""
    sent = reply.get("failures")
    lists = [each for each in sent if isinstance(each, list)] if isinstance(sent, list) else []
    return [each for each in lists if [type(text) for text in each] == [str] * 3]


def _outcomes(reply: dict[str, Any]) -> list[dict[str, Any]]:
    sent = reply.get("outcomes")
    return [each for each in sent if isinstance(each, dict)] if isinstance(sent, list) else []


def _is_absent(exercise: str, outcome: dict[str, Any]) -> bool:
    return "blank" in outcome and outcome.get("missing") == exercise


def is_foreign(code: str, error: str, message: str) -> bool:
    """Whether an error comes from the machine: its packages, files, network or keyboard."""
    if error == "ModuleNotFoundError":  # every student has the course's packages
        return not any(f"'{package}." in message for package in COURSE_PACKAGES)
    if error == "ImportError":
        return not any(f"from '{package}" in message for package in COURSE_PACKAGES)
    kind = getattr(builtins, error, None)
    if error in _OTHER_MACHINE or (isinstance(kind, type) and issubclass(kind, OSError)):
        return True
    return "run_line_magic('run'" in code or (error == "KeyError" and "environ" in code)


def _may_be_right(trial: Trial, why: str, passed_visible: bool) -> bool:
    """Whether an answer that was stopped may only be slow or large, and not endless.

    The visible cases are tiny, so a loop with no set end that is still running on them is stuck,
    unless it waits on purpose.
    """
    nodes = [node for statement in trial.statements for node in ast.walk(statement.node)]
    loops = [node for node in nodes if isinstance(node, ast.While)]
    if any(map(_has_no_way_out, loops)):
        return False
    code = "\n".join(statement.text for statement in trial.statements)
    open_ended = loops or ("itertools" in code and re.search(r"\b(count|cycle|repeat)\(", code))
    waits = re.search(r"\b(sleep|time|perf_counter|monotonic|process_time)\(", code) is not None
    return passed_visible or (why.startswith(OUT_OF_TIME) and (not open_ended or waits))


def _has_no_way_out(loop: ast.While) -> bool:
    exits = (ast.Break, ast.Return, ast.Raise, ast.Yield)
    always = isinstance(loop.test, ast.Constant) and bool(loop.test.value)
    return always and not any(isinstance(node, exits) for node in ast.walk(loop))


def brief(text: str) -> str:
    return inert.plain(text.strip().partition("\n")[0][:100])
