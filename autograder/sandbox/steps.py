"""Run a notebook's steps. After a crash or an endless loop, start again without that step."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.sandbox import limits
from autograder.sandbox.limits import OutOfTime, Overdue, Stopped
from autograder.sandbox.runners import CRASHED, Runner, Sandbox
from labkit.checking.records import Question

_SHORT_REPLY = 1000  # bytes; these are kept even when a notebook has shown all that it may
_COPY = {"do": "copy"}


@dataclass(frozen=True, eq=False)
class Code:
    source: str
    shown: bool = True
    defines_answer: bool = False
    goes_on: bool = False  # after a statement that fails
    fallback: "Code | None" = None  # runs in its place once it has been stopped


@dataclass(frozen=True, eq=False)
class Test:
    question: Question
    hidden: bool


Step = Code | Test


@dataclass
class Run:
    """What came of each step. A reply is whatever the student's process chose to send."""

    replies: dict[Step, dict[str, Any]] = field(default_factory=dict)
    stopped: dict[Step, str] = field(default_factory=dict)  # why
    abandoned: str = ""  # why the notebook as a whole could not be finished
    overdue: bool = False  # a step was stopped by the clock alone, which may not be its fault

    def stop(self, step: Step, why: Stopped) -> None:
        self.stopped[step] = str(why)
        self.overdue |= isinstance(why, Overdue)

    def in_place_of(self, step: Step | None) -> Step | None:
        """The step itself or, if that was stopped, what is left to run instead."""
        while step in self.stopped:
            step = step.fallback if isinstance(step, Code) else None
        return step


def run_steps(
    runner: Runner, steps: Sequence[Step], files: Mapping[str, bytes], seconds: float
) -> Run:
    """Run the steps in a folder that holds `files`, giving each of them `seconds`.

    All that the student will see comes first. Only then does any process get hidden inputs.
    """
    # Being careful from the start costs less than one fresh process more.
    run, clock, careful = Run(), _Clock(steps, seconds), not runner.can_copy
    while True:
        left = [step for step in map(run.in_place_of, steps) if step]
        hidden = [step for step in left if _is_hidden(step)]
        first = left if runner.can_copy else [step for step in left if step not in hidden]
        with runner.sandbox(files, len(hidden)) as sandbox:
            finished = _run_in_sight(sandbox, first, run, clock, careful)
            if finished and runner.can_copy:
                _ask_copies(sandbox, hidden, run, clock)
            clock.spent += sandbox.meter.total
        if finished:
            if not runner.can_copy:
                _replay_with_hidden(runner, left, files, run, clock)
            return run
        careful = True
        if len(run.stopped) > limits.STOPS:
            run.abandoned = f"More than {limits.STOPS} of its cells had to be stopped."
        if run.abandoned:
            return run


class _Clock:
    """Gives less time to steps that call a function which has been seen to hang."""

    def __init__(self, steps: Sequence[Step], seconds: float) -> None:
        self.seconds, self.spent = seconds, 0.0
        self.exercises = {step.question.name for step in steps if isinstance(step, Test)}
        self.in_all = seconds * max(limits.NOTEBOOK_TIME_LIMITS, 4 * len(self.exercises))
        self.suspected: Counter[str] = Counter()
        self.hung: set[str] = set()

    def allowance(self, step: Step) -> float:
        if isinstance(step, Test):
            name = step.question.name
            short = name in self.hung and self.suspected[name] > 1
        else:
            short = not step.defines_answer and any(map(self.suspected.get, self._named(step)))
        return self.seconds / 10 if short else self.seconds

    def ran_out(self, step: Step) -> None:
        if self.allowance(step) == self.seconds:
            self.suspected.update(self._named(step))
        if isinstance(step, Test):
            self.hung.add(step.question.name)

    def _named(self, step: Step) -> set[str]:
        if isinstance(step, Test):
            return {step.question.name}
        return self.exercises.intersection(re.findall(r"\w+", step.source))


def _is_hidden(step: Step) -> bool:
    return isinstance(step, Test) and step.hidden


def _request(step: Step, shown: bool = True) -> dict[str, Any]:
    if isinstance(step, Test):
        return {"do": "ask", "question": vars(step.question), "hidden": step.hidden}
    shown = shown and step.shown
    return {"do": "run", "code": step.source, "shown": shown, "goes_on": step.goes_on}


def _run_in_sight(
    sandbox: Sandbox, steps: list[Step], run: Run, clock: _Clock, careful: bool
) -> bool:
    """Run the steps, leaving a copy at each hidden test's place. Return whether all finished.

    At first the steps go in one batch, which is quicker. But a step may then fail for what an
    earlier one left behind, so blame waits for a `careful` run, which looks after each step.
    """
    run.replies.clear()
    room = limits.NOTEBOOK_OUTPUT
    for position, step in enumerate(steps):
        if careful or position == 0:
            batch = [step] if careful else steps
            sandbox.main.send([_COPY if _is_hidden(each) else _request(each) for each in batch])
        try:
            reply = _reply_to(step, sandbox, clock)
            if careful or step is steps[-1]:
                sandbox.meter.check_holdings()
        except Stopped as stop:
            if careful or isinstance(stop, OutOfTime):
                run.stop(step, stop)
            if isinstance(stop, OutOfTime):
                clock.ran_out(step)
            return False
        if clock.spent + sandbox.meter.total > clock.in_all:
            run.abandoned = f"It needs more than {clock.in_all:g} s to run."
            return False
        if isinstance(step, Code) and (size := sandbox.main.last_size) > _SHORT_REPLY:
            if size <= room:
                room -= size
            else:
                reply = {"cut": True} | {
                    key: reply.get(key) for key in ("error", "failures", "signs")
                }
        run.replies[step] = reply
    return True


def _reply_to(step: Step, sandbox: Sandbox, clock: _Clock) -> dict[str, Any]:
    reply = sandbox.main.reply(clock.allowance(step))
    if _is_hidden(step):
        if not isinstance(reply.get("pid"), int):
            raise Stopped(CRASHED)
        sandbox.meter.copies.add(reply["pid"])
    return reply


def _ask_copies(sandbox: Sandbox, tests: list[Step], run: Run, clock: _Clock) -> None:
    """Give each waiting copy its hidden test. Nothing but outcomes is taken from them."""
    waiting = [run.replies.pop(test)["pid"] for test in tests]
    for position, (test, copy) in enumerate(zip(tests, sandbox.copies, strict=True)):
        sandbox.end_all_but(set(waiting[position:]))
        copy.send([_request(test)])
        try:
            run.replies[test] = copy.reply(clock.allowance(test))
        except Stopped as stop:
            run.stop(test, stop)


def _replay_with_hidden(
    runner: Runner, steps: list[Step], files: Mapping[str, bytes], run: Run, clock: _Clock
) -> None:
    """Where no copy can wait: run the notebook again in a new worker, with the hidden tests.

    Nothing but their outcomes is taken from it. Each new start has one step fewer to run.
    """
    steps = list(steps)
    while hidden := [step for step in steps if _is_hidden(step)]:
        asked = False
        with runner.sandbox(files) as sandbox:
            for step in steps[: steps.index(hidden[-1]) + 1]:
                sandbox.main.send([_request(step, shown=False)])
                try:
                    # A step that has finished once should not now miss the limit by a hair.
                    seconds = clock.allowance(step) if step in hidden else 2 * clock.seconds
                    reply = sandbox.main.reply(seconds)
                except Stopped as stop:
                    hangs = step in hidden and isinstance(stop, OutOfTime)
                    if hangs or not asked:  # or else an earlier hidden test may be to blame
                        steps.remove(step)
                        run.overdue |= isinstance(stop, Overdue)
                        if step in hidden:
                            run.stop(step, stop)
                    break
                if step in hidden:
                    run.replies[step], asked = reply, True
                    steps.remove(step)
