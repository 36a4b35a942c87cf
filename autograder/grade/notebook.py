"""Grade one student's files: prepare them, run them, then judge. No gradebook is involved."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from autograder import inert
from autograder.course import Files
from autograder.grade import autograded
from autograder.grade.autograded import Output
from autograder.grade.candidates import Candidate, best_of
from autograder.grade.judging import Judge
from autograder.intake.files import Unreadable
from autograder.intake.matching import Part
from autograder.intake.reading import recognise
from autograder.lab import ANSWER, WRITTEN, Lab
from autograder.results import Result
from autograder.sandbox.runners import Runner
from autograder.sandbox.steps import Code, Run, Step, run_steps
from labkit.commandline import Refusal

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_GIVEN_SECONDS = 120


@dataclass
class Graded:
    result: Result
    notebooks: dict[str, dict[str, Any]]  # for markers, by name
    scores: dict[str, float | None]  # by gradebook name; None where it is not known
    unanswered: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Job:
    result: Result
    run: Future[list[Run]]  # one for each candidate
    candidates: list[Candidate] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def overlaid(own: Files, given: Files) -> Files:
    """The course's files, and those of the student's that would clash with none on any disk."""

    def folders(name: str) -> set[str]:
        return {str(folder) for folder in PurePosixPath(name).parents}

    files = {name.casefold() for name in given}
    taken = files.union(*map(folders, files))
    free = (n for n in own if n.casefold() not in taken and files.isdisjoint(folders(n.casefold())))
    return {name: own[name] for name in free} | given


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
        """Find and rebuild the student's notebooks, and queue them to be run."""
        try:
            if result.unreadable:
                raise Unreadable(result.unreadable)
            return self._start(result, files)
        except Exception as error:  # no one file may hold up a class
            why = error if isinstance(error, Unreadable) else f"It could not be read: {error!r}."
            result.unreadable = inert.plain(str(why))
            nothing: Future[list[Run]] = Future()
            nothing.set_result([])
            return Job(result, nothing)

    def _start(self, result: Result, files: Files) -> Job:
        found = recognise(files, self.lab)
        candidates = [Candidate(copy, self.lab, found.others) for copy in found.copies]
        if self._given_run is None:
            given: list[Step] = [*self._given.values()]
            self._given_run = self._pool.submit(self._run, given, {}, _GIVEN_SECONDS)
        seconds = self.server.limits.seconds
        runs = self._pool.submit(
            lambda: [self._run(each.earlier.steps, each.beside, seconds) for each in candidates]
        )
        return Job(result, runs, candidates, found.left_out)

    def _run(self, steps: list[Step], beside: Files, seconds: float) -> Run:
        return run_steps(self.server, steps, overlaid(beside, self.lab.files), seconds)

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
        """Wait for the runs, judge them, and let the best notebook count."""
        result, runs = job.result, job.run.result()
        if not runs:
            return self._ungraded(result)
        for candidate, run in zip(job.candidates, runs, strict=True):
            candidate.judge(run, self._judge, self._given_outputs)
        best = best_of(job.candidates, job.left_out)
        result.file_name, result.verdicts, result.held = best.file_name, best.verdicts, best.held
        result.repairs, result.incidents = best.rebuilt.repairs, [*dict.fromkeys(best.incidents)]
        result.answers, blank = best.digests(), best.unanswered()
        scores: dict[str, float | None] = {
            name: 0.0 if name in blank else None for name in self.lab.questions
        }
        scores |= result.scores(self.lab.points)
        notebook = autograded.lay_out(self.lab, best.rebuilt.parts, best.outputs, result)
        return Graded(result, {self.lab.name: notebook}, scores, blank)

    def _ungraded(self, result: Result) -> Graded:
        """The empty lab, which keeps earlier manual marks and comments within a marker's reach."""
        parts = [Part.restored(slot) for slot in self.lab.slots if slot.name]
        for part in (part for part in parts if part.role in (ANSWER, WRITTEN)):
            part.source = f"{'# ' if part.is_code else ''}The submission could not be graded."
        notebook = autograded.lay_out(self.lab, parts, {}, result)
        return Graded(result, {self.lab.name: notebook}, dict.fromkeys(self.lab.points))
