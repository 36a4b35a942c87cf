"""Grade an ordinary nbgrader assignment: run its notebooks confined, and score as nbgrader does.

Its tests run in the student's process, and whatever comes back from there may have a hidden test
written into it. So nothing that a student is told quotes a run.
"""

import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from traitlets.config import Config, PyFileConfigLoader

from autograder.course import Course, Files
from autograder.grade import autograded
from autograder.grade.autograded import Output
from autograder.grade.candidates import digest_of_answer
from autograder.grade.doubts import DEFINES_ANYTHING, OUT_OF_TIME, brief, failures_in, is_foreign
from autograder.grade.notebook import Graded, Grader, Job, overlaid
from autograder.intake.documents import Documents
from autograder.intake.matching import Part
from autograder.intake.restoring import Found, find_notebooks, restore
from autograder.lab import ANSWER, TEST, WRITTEN, Lab, Slot, Task
from autograder.results import Result
from autograder.sandbox.runners import CRASHED, Runner
from autograder.sandbox.steps import Code, Run, run_steps
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG, Verdict
from labkit.checking.names import Names, Origins, names_in
from labkit.commandline import Refusal

_COMMAND = re.compile(
    r"(?m)^[ \t]*(?:\w+ *= *)?(?:!(?!=)|%%?(?:sx|system|bash|sh|script)\b).*"
    r"|\b(?:os\.(?:system|popen)|subprocess\.\w+)\(.*"
)
# These only show something, or install it. What an installer leaves undone shows as an error.
_HARMLESS = re.compile(
    r"\s*!\s*(\S+ -m )?(pip3?|conda|mamba|uv|ls|dir|pwd|cat|head|tail|wc|echo|which)\b[^>|;&]*"
)


@dataclass
class Settings:
    """What the course's `nbgrader_config.py` says about autograding."""

    seconds: float  # after which nbgrader gives up on a cell
    own_files: list[str]  # of which the student's copy counts
    harmless: str  # a pattern for standard error that costs no points

    @classmethod
    def read(cls, course: Course, lab: Lab) -> "Settings":
        """This refuses an assignment that the grader cannot run."""
        _require_python(lab)
        config, path = Config(), course.root / "nbgrader_config.py"
        try:
            config = PyFileConfigLoader(str(path)).load_config() if path.is_file() else config
        except Exception as error:
            raise Refusal(f"{path} cannot be read: {error!r}.") from None
        seconds = config.Execute.get("timeout", config.ExecutePreprocessor.get("timeout", 30))
        own_files = config.Autograde.get("exclude_overwriting", {}).get(lab.name, [])
        ignored = config.IgnorePattern.get("enabled") and config.IgnorePattern.get("pattern")
        return cls(float(seconds) if seconds and seconds > 0 else 3600.0, own_files, ignored or "")


def _require_python(lab: Lab) -> None:
    assert lab.ordinary
    for book, kernel in lab.ordinary.kernels.items():
        language = kernel.get("language") or kernel.get("name") or "python"
        if not language.casefold().startswith("python"):
            raise Refusal(
                f"{book}.ipynb of {lab.name} is for {language}, and this grader runs only Python. "
                "nbgrader's own can run it, with no confinement: `nbgrader autograde "
                f"{lab.name} --Autograde.exporter_class=nbconvert.exporters.NotebookExporter`. "
                "You can then mark and export it here."
            )


class Submitted:
    """One of a student's notebooks, ready to run."""

    def __init__(self, found: Found, lab: Lab, book: str, documents: Documents) -> None:
        assert lab.ordinary
        self.book, self.copy = book, found.copies[book]
        self.restored = restore(self.copy.notebook, lab, book)
        self.parts, self.steps = self.restored.parts, dict[Part, Code]()
        for part in self.parts:
            if part.slot and part.slot.is_locked:
                part.source = lab.ordinary.whole[part.slot.id]
            elif not part.is_code and not part.is_unchanged:
                documents.attach(part)
            skipped = part.slot and "skip-execution" in part.slot.tags and part.role != TEST
            if part.is_code and part.runs and not skipped:
                definitions = [each.text for each in part.names.statements if each.is_definition]
                rescue = 0 < len(definitions) < len(part.names.statements)
                fallback = Code("\n".join(definitions), shown=False) if rescue else None
                self.steps[part] = Code(part.source, fallback=fallback)

    def work(self, task: Task) -> list[Part]:
        """The student's own cells within a task."""
        own, owner = [], ""
        for part in self.parts:
            owner = part.slot.name if part.slot else owner
            if owner == task.name and _is_own(part):
                own.append(part)
        return own

    def may_answer(self, blank: Part, lab: Lab) -> bool:
        """Whether a cell of the student's beside a blank one, or text below, may answer it."""
        assert blank.slot
        place, own_task = self.parts.index(blank), lab.task(blank.slot.name)
        near = [*self.parts[:place][-1:], *set(self.parts[place:]) & set(self.work(own_task))]
        closed = [task for task in lab.tasks if not lab.is_open(task)]
        texts = {part for task in closed for part in self.work(task) if not part.is_code}
        others = near + [part for part in self.parts[place:] if part in texts]
        return any(_is_own(part) and not part.slot for part in others)

    def digest(self, task: Task) -> str:
        """Of all that a person's mark may rest on. With no answer cell, that is everything."""
        own = self.work(task)
        if not any(part.role in (ANSWER, WRITTEN) for part in own) and task.rubric is not None:
            own = [part for part in self.parts if _is_own(part)]
        origins, helpers = Origins(), set[str]()
        for part in self.parts:
            if part in own or (part.slot and part.slot.id in task.points and part.is_code):
                needed = (origins.needs(name)[1] for name in names_in(part.source).reads)
                helpers |= {statement.text for statements in needed for statement in statements}
            origins.read(part.names)
        return digest_of_answer("\n".join([*(part.source for part in own), *sorted(helpers)]))


def _is_own(part: Part) -> bool:
    locked = part.slot and part.slot.is_locked
    return bool(part.source.strip()) and not part.is_unchanged and not locked


@dataclass(eq=False)
class _Job(Job):
    notebooks: list[Submitted] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # by notebook
    documents: list[str] = field(default_factory=list)  # that came along, and may hold answers


class OrdinaryGrader(Grader):
    def __init__(self, server: Runner, lab: Lab, settings: Settings) -> None:
        super().__init__(server, lab)
        self.settings = settings

    def _start(self, result: Result, files: Files) -> Job:
        found = find_notebooks(files, self.lab)
        documents = Documents(found.others, self.lab)
        notebooks = [Submitted(found, self.lab, book, documents) for book in found.copies]
        runs = self._pool.submit(lambda: list(map(self._run_notebook, notebooks)))
        unused = documents.unused()
        return _Job(result, runs, notebooks=notebooks, doubts=found.doubts, documents=unused)

    def _run_notebook(self, notebook: Submitted) -> Run:
        if not notebook.steps:
            return Run()
        own, given = notebook.copy.beside, self.lab.files
        given = {
            name: own.get(name, data) if name in self.settings.own_files else data
            for name, data in given.items()
        }
        return run_steps(
            self.server,
            [*notebook.steps.values()],
            overlaid(own, given),
            self.server.limits.seconds,
        )

    def finish(self, job: Job) -> Graded:
        result, runs, lab = job.result, job.run.result(), self.lab
        graded = Graded(result, {}, dict.fromkeys(lab.points))
        parts = {book: _stand_ins(lab, book, result) for book in lab.notebooks}
        outputs: dict[Part, list[Output]] = {}
        if isinstance(job, _Job):
            result.file_name = ", ".join(each.copy.file_name for each in job.notebooks)
            for notebook, run in zip(job.notebooks, runs, strict=True):
                parts[notebook.book] = notebook.parts
                result.repairs += notebook.restored.repairs
                outputs |= self._score_tests(notebook, run, result)
                self._look_at_answers(notebook, graded, job.documents)
            self._settle(job, graded)
        for book in lab.notebooks:
            graded.notebooks[book] = _lay_out(lab, book, parts[book], outputs, result)
        return graded

    def _score_tests(
        self, notebook: Submitted, run: Run, result: Result
    ) -> dict[Part, list[Output]]:
        """Reach a verdict on each test, and return what every cell shows."""
        outputs, doubts = {}, dict(self._doubts(notebook, run))
        for part, step in notebook.steps.items():
            called = f"In {notebook.book}, {_call(part)}"
            outputs[part], incidents = autograded.of_cell(part, step, run, part.role == WRITTEN)
            if why := run.stopped.get(step):
                incidents.insert(0, f"was stopped, because {why}.")
            result.incidents += [f"{called} {incident}" for incident in incidents]
            if not (part.slot and part.role == TEST):
                continue
            name, worth = part.slot.id, self.lab.points[part.slot.id]
            reply = run.replies.get(step, {})
            earned = 0.0 if why else self._earned(reply, worth)
            doubt = doubts.get(part, "") if earned != worth else ""
            if run.abandoned:
                doubt = f"the notebook could not be run to its end. {run.abandoned[:-1]}"
            elif earned is None:
                doubt = f"it does not end in a number of points from 0 to {worth:g}"
            elif _has_command(part.source) or "%timeit" in part.source:
                doubt = "it has a shell command or %timeit, which is not run here"
            if doubt:
                result.held[name] = f"The test {name}: {doubt}."
            if earned and earned < worth:
                result.partial[name] = earned
            passed = earned == worth and not why and not reply.get("error")
            blank = not notebook.work(self.lab.task(part.slot.name)) and not earned
            message = f"It was stopped, because {why}." if why else _message(part.slot, reply)
            state = PASSED if passed else NOT_ATTEMPTED if blank else WRONG
            result.verdicts[name] = Verdict(state, "" if passed or doubt else message)
        return outputs

    def _earned(self, reply: dict[str, Any], worth: float) -> float | None:
        """What nbgrader gives for these outputs. None where it would give up on the student."""
        from nbformat import from_dict
        from nbgrader.utils import determine_grade

        outputs = []
        try:
            for kind, text in reply["signs"]:
                if kind == "value":
                    outputs.append({"output_type": "execute_result", "data": {"text/plain": text}})
                elif kind == "error":
                    outputs.append({"output_type": "error"})
                elif not (self.settings.harmless and re.search(self.settings.harmless, text)):
                    outputs.append({"output_type": "stream", "name": "stderr"})
            if reply.get("error"):
                outputs.append({"output_type": "error"})
            metadata = {"nbgrader": {"grade": True, "points": worth}}
            cell = from_dict({"cell_type": "code", "metadata": metadata, "outputs": outputs})
            return determine_grade(cell)[0]
        except (KeyError, TypeError, ValueError):  # the student's process can send anything
            return None

    def _doubts(self, notebook: Submitted, run: Run) -> Iterator[tuple[Part, str]]:
        """Why each test, if it loses points, may do so through the grader's doing."""
        origins, lacking = Origins(), dict[str, str]()  # why a name is not as it was meant to be
        everything = "the machine was too busy. Grade it with --force" if run.overdue else ""

        def lacks(names: Names) -> str:
            needed = {name for read in names.reads for name in origins.needs(read)[0]}
            return next((lacking[name] for name in sorted(needed & lacking.keys())), "")

        for part, step in notebook.steps.items():
            names = names_in(part.source)
            origins.read(names)
            lacking = {n: why for n, why in lacking.items() if n not in names.binds - names.reads}
            why, lost = self._why_stopped(run.stopped.get(step, "")), names.statements
            if step in run.stopped:
                lost = [each for each in lost if not (step.fallback and each.is_definition)]
                why = (
                    why if part.role == TEST else f"a cell was stopped, because {run.stopped[step]}"
                )
            for code, error, message in failures_in(run.replies.get(step, {}))[:1]:
                texts = [each.text for each in lost]
                lost, why = lost[texts.index(code) if code in texts else 0 :], lacks(names_in(code))
                if is_foreign(code, error, message) or error == "UnsupportedOperation":
                    what = "a test" if part.role == TEST else f"`{brief(code)}`"
                    why = f"{what} fails here ({brief(f'{error}: {message}')})"
            if part.role == TEST:
                yield part, why or lacks(names) or everything or _misplaced(notebook, part)
            for statement in lost if why else []:
                lacking |= dict.fromkeys(origins.set_by(statement.names), why)
                if DEFINES_ANYTHING.search(statement.text):
                    everything = why
            if _has_command(part.source):
                everything = f"{_call(part)} has a shell command, which is not run here"

    def _why_stopped(self, why: str) -> str:
        """A crash is lost under nbgrader too, and so is a cell that outlasts its time limit."""
        if why.startswith(OUT_OF_TIME) and self.server.limits.seconds < self.settings.seconds:
            return f"it was stopped, because {why}. Try --timeout {self.settings.seconds:g}"
        is_final = why in ("", CRASHED) or why.startswith(OUT_OF_TIME)
        return "" if is_final else f"it was stopped, because {why}"

    def _look_at_answers(self, notebook: Submitted, graded: Graded, documents: list[str]) -> None:
        """A question is given 0 if its cell is as handed out, and nothing else could answer it."""
        result = graded.result
        for part in (part for part in notebook.parts if part.slot and part.slot.name):
            assert part.slot
            name = part.slot.id
            if name == part.slot.name:
                result.answers[name] = notebook.digest(self.lab.task(name))
            if part.role not in (ANSWER, WRITTEN) or not part.is_unchanged:
                continue
            doubt = ""
            if part.slot in notebook.restored.missing:
                doubt = "its cell was not found"
            elif notebook.may_answer(part, self.lab):
                doubt = "its cell is blank, but the student has written elsewhere"
            elif documents:
                doubt = f"its cell is blank, but {documents[0]} was handed in too"
            if not doubt:
                graded.unanswered.add(name)
            elif name in self.lab.points:
                result.held[name] = f"The question {name}: {doubt}."

    def _settle(self, job: _Job, graded: Graded) -> None:
        """Give 0 for a missing notebook, and hold what another file may do better."""
        result, lab = job.result, self.lab
        zeros = graded.unanswered & lab.points.keys()
        for book in lab.notebooks:
            slots = [slot for slot in lab.slots_in(book) if slot.id in lab.points]
            doubt = job.doubts.get(book)
            if slots and all(each.book != book for each in job.notebooks):
                result.incidents.append(f"{book}.ipynb was not handed in.")
                zeros |= {slot.id for slot in slots}
                tests = [slot.id for slot in slots if slot.role == TEST]
                result.verdicts |= dict.fromkeys(tests, Verdict(NOT_ATTEMPTED))
                if job.documents and not doubt:
                    doubt = f"{book}.ipynb is missing, but {job.documents[0]} was handed in."
            for slot in slots if doubt else []:
                if slot.role != TEST or result.verdicts[slot.id].state != PASSED:
                    result.held.setdefault(slot.id, str(doubt))
        result.incidents = list(dict.fromkeys(result.incidents))
        graded.scores |= dict.fromkeys(zeros, 0.0) | result.scores(lab.points)


def _has_command(source: str) -> bool:
    return not all(map(_HARMLESS.fullmatch, _COMMAND.findall(source)))


def _misplaced(notebook: Submitted, test: Part) -> str:
    """Why a test that was put back may stand too early."""
    below = notebook.parts[notebook.parts.index(test) :]
    reads = names_in(test.source).reads
    if test.slot in notebook.restored.missing and any(
        _is_own(part) and part.names.binds & reads for part in below
    ):
        return "it was missing, and was put back above code that it may need"
    return ""


def _message(test: Slot, reply: dict[str, Any]) -> str:
    """Why a test lost points, in fixed words and in those of the cell as it was handed out."""
    if not reply.get("error"):
        wrote = "stderr" in str(reply.get("signs"))
        return "It printed a warning or an error message, which costs its points." if wrote else ""
    error = reply["error"] if str(reply["error"]) in vars(builtins) else "an error"
    visible = [statement.text for statement in names_in(test.source).statements]
    failed = [code for code, _, _ in failures_in(reply)[:1] if code in visible]
    return f"It ended in {error}, here:\n\n{failed[0]}" if failed else f"It ended in {error}."


def _call(part: Part) -> str:
    if part.slot and part.slot.grade_id:
        return f"the cell {part.slot.grade_id}"
    return f"the cell that begins “{brief(part.source)[:40]}”"


def _stand_ins(lab: Lab, book: str, result: Result) -> list[Part]:
    """In place of a notebook that is not there, so that its marks stay within a marker's reach."""
    parts = [Part.restored(slot) for slot in lab.slots_in(book)]
    why = "could not be graded" if result.unreadable else "was not handed in"
    for part in (part for part in parts if part.role in (ANSWER, WRITTEN)):
        part.source = f"{'# ' if part.is_code else ''}This notebook {why}."
    return parts


def _lay_out(
    lab: Lab, book: str, parts: list[Part], outputs: dict[Part, list[Output]], result: Result
) -> dict[str, Any]:
    assert lab.ordinary
    notebook = autograded.lay_out(lab, parts, outputs, result)
    for place, cell in enumerate(notebook["cells"]):  # a full name is no valid id
        cell["id"] = cell["id"] if cell["id"] == autograded.NOTES else f"cell-{place}"
    return notebook | {"metadata": {"kernelspec": lab.ordinary.kernels[book]}}
