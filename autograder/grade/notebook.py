"""Grade one student's files: prepare them, run them, then judge. No gradebook is involved."""

import hashlib
import os
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autograder import inert
from autograder.course import Files
from autograder.grade import autograded
from autograder.grade.autograded import Output
from autograder.grade.judging import Judge, stopped_verdict
from autograder.intake.files import Unreadable
from autograder.intake.matching import Part
from autograder.intake.reading import recognise
from autograder.intake.rebuilding import Rebuilt, rebuild
from autograder.lab import ANSWER, TEST, WRITTEN, Lab
from autograder.results import Result
from autograder.sandbox.runners import Runner
from autograder.sandbox.steps import Code, Run, Step, Test, run_steps
from labkit.commandline import Refusal

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_GIVEN_SECONDS = 120


@dataclass
class Graded:
    result: Result
    notebook: dict[str, Any]
    scores: dict[str, float | None]  # by gradebook name; None where it is not known
    unanswered: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Job:
    result: Result
    run: Future[Run]
    rebuilt: Rebuilt | None = None
    steps: dict[Part, Step] = field(default_factory=dict)


class Grader:
    """Runs notebooks on every core. Call `start` and `finish` from one thread, within `with`."""

    def __init__(self, server: Runner, lab: Lab) -> None:
        self.server, self.lab = server, lab
        self._pool = ThreadPoolExecutor(CORES + 1)  # one is often starting or ending
        self._judge = Judge(lab.records)
        given = [slot for slot in lab.slots if slot.is_groundwork or slot.is_figure]
        self._given = {slot: Code(slot.source) for slot in given}
        self._given_run: Future[Run] | None = None

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *_: object) -> None:
        self.server.stop()
        self._pool.shutdown(cancel_futures=True)

    def start(self, result: Result, files: Files) -> Job:
        """Find and rebuild the notebook, and queue it to be run."""
        try:
            if result.unreadable:
                raise Unreadable(result.unreadable)
            found = recognise(files, self.lab)
            rebuilt = rebuild(found.notebook, self.lab)
        except Exception as error:  # no one file may hold up a class
            why = error if isinstance(error, Unreadable) else f"It could not be read: {error!r}."
            result.unreadable = inert.plain(str(why))
            nothing: Future[Run] = Future()
            nothing.set_result(Run())
            return Job(result, nothing)
        result.file_name, result.repairs = found.file_name, rebuilt.repairs
        result.incidents = found.doubts
        steps = {part: self._step(part) for part in rebuilt.parts if part.is_code and part.runs}
        if self._given_run is None:
            self._given_run = self._queue([*self._given.values()], {}, _GIVEN_SECONDS)
        run = self._queue([*steps.values()], found.beside, self.server.limits.seconds)
        return Job(result, run, rebuilt, steps)

    def _step(self, part: Part) -> Step:
        if part.slot and part.role == TEST:
            record = self.lab.records[part.slot.id]
            # A quiz's inputs are the names of its parts, which the student has seen.
            return Test(record.question(), hidden=record.hidden and record.kind != "quiz")
        is_given = part.slot is not None and part.source == part.slot.source
        return Code(part.source, part.shown, part.role == ANSWER, goes_on=not is_given)

    def _queue(self, steps: list[Step], beside: Files, seconds: float) -> Future[Run]:
        taken = {name.partition("/")[0].casefold() for name in self.lab.files}
        own = {n: data for n, data in beside.items() if n.partition("/")[0].casefold() not in taken}
        return self._pool.submit(run_steps, self.server, steps, own | self.lab.files, seconds)

    @cached_property
    def _given_outputs(self) -> dict[str, list[Output]]:
        """The figures that are the same for everyone. This also shows that the lab can run here."""
        assert self._given_run is not None
        run, outputs = self._given_run.result(), {}
        for slot, step in self._given.items():
            reply = run.replies.get(step, {})
            outputs[slot.id] = autograded.shown_outputs(reply)
            if slot.is_groundwork and (step in run.stopped or reply.get("error")):
                why = run.stopped.get(step) or outputs[slot.id][-1].get("evalue", reply["error"])
                raise Refusal(
                    f"A cell of the {self.lab.name} lab itself fails when it is graded, so nothing "
                    f"was scored. A lab can read only the files beside it. {' '.join(why.split())}"
                )
        return outputs

    def finish(self, job: Job) -> Graded:
        """Wait for the run, and judge it."""
        result, run, rebuilt = job.result, job.run.result(), job.rebuilt
        result.unreadable = result.unreadable or run.abandoned
        if rebuilt is None or result.unreadable:
            return self._ungraded(result)
        given = self._given_outputs
        outputs = {part: given.get(part.slot.id, []) for part in rebuilt.parts if part.slot}
        for part, step in job.steps.items():
            outputs[part] = self._outputs(part, step, run, result)
        result.incidents = list(dict.fromkeys(result.incidents))
        texts = rebuilt.code | {name: text.part.source for name, text in rebuilt.written.items()}
        result.answers = {name: _digest(text) for name, text in texts.items()}
        blank = {name for name, answer in rebuilt.written.items() if answer.blank}
        scores: dict[str, float | None] = {
            name: 0.0 if name in blank else None for name in rebuilt.written
        }
        scores |= result.scores(self.lab.points)
        slots = self.lab.by_id
        blank |= {name for name, text in rebuilt.code.items() if text == slots[name].source}
        notebook = autograded.lay_out(self.lab, rebuilt.parts, outputs, result)
        return Graded(result, notebook, scores, blank)

    def _outputs(self, part: Part, step: Step, run: Run, result: Result) -> list[Output]:
        """What a cell shows. Its verdict, and any incident, go into `result`."""
        reply, why = run.replies.get(step, {}), run.stopped.get(step)
        if why:
            result.incidents.append(f"{self._call(part)} was stopped, because {why}.")
        if part.slot and part.role == TEST:
            record = self.lab.records[part.slot.id]
            verdict = stopped_verdict(why) if why else self._judge.verdict(part.slot.id, reply)
            result.verdicts[part.slot.id] = verdict
            return [autograded.verdict_output(record, verdict)]
        if why:
            return [autograded.error_output("Stopped", f"This cell was stopped, because {why}.")]
        if reply.get("cut"):
            result.incidents.append(f"{self._call(part)} showed too much. Its output was cut.")
        if reply.get("error") in ("SystemExit", "EOFError"):
            result.incidents.append(f"{self._call(part)} ended early, at exit() or input().")
        return autograded.shown_outputs(reply)

    def _call(self, part: Part) -> str:
        """How a note names a cell."""
        if part.slot and part.slot.name:
            label = self.lab.label(part.slot.name)
            if part.role != TEST:
                return f"The answer to {label}"
            kind = "hidden" if self.lab.records[part.slot.id].hidden else "visible"
            return f"The {kind} test of {label}"
        opening = inert.plain(part.source.strip().partition("\n")[0][:40])
        return f"The cell that begins “{opening}”"

    def _ungraded(self, result: Result) -> Graded:
        """The empty lab, which keeps earlier manual marks and comments within a marker's reach."""
        parts = [Part.restored(slot) for slot in self.lab.slots if slot.name]
        for part in (part for part in parts if part.role in (ANSWER, WRITTEN)):
            part.source = "# " * part.is_code + "The submission could not be graded."
        notebook = autograded.lay_out(self.lab, parts, {}, result)
        return Graded(result, notebook, dict.fromkeys(self.lab.points))


def _digest(answer: str) -> str:
    lines = [line.rstrip() for line in answer.splitlines() if line.strip()]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
