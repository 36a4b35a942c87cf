"""Run a notebook's steps. After a crash or an endless loop, start again without that step."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.sandbox import limits
from autograder.sandbox.meter import OutOfTime, Stopped
from autograder.sandbox.sandbox import CRASHED, ForkServer, Sandbox
from labkit.checking.records import Question

_SHORT_REPLY = 1000  # bytes; these are kept even when a notebook has shown all that it may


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

    def in_place_of(self, step: Step | None) -> Step | None:
        """The step itself or, if that was stopped, what is left to run instead."""
        while step in self.stopped:
            step = step.fallback if isinstance(step, Code) else None
        return step


def run_steps(
    server: ForkServer, steps: Sequence[Step], files: Mapping[str, bytes], seconds: float
) -> Run:
    """Run the steps in a folder that holds `files`, giving each of them `seconds`."""
    run, clock, careful = Run(), _Clock(steps, seconds), False
    while True:
        left = [step for step in map(run.in_place_of, steps) if step]
        hidden = [step for step in left if isinstance(step, Test) and step.hidden]
        with server.sandbox(files, len(hidden)) as sandbox:
            if _run_in_sight(sandbox, left, run, clock, careful):
                _run_hidden(sandbox, hidden, run, clock)
                return run
            clock.spent += sandbox.meter.total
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


def _request(step: Step) -> dict[str, Any]:
    if isinstance(step, Code):
        return {"code": step.source, "shown": step.shown, "goes_on": step.goes_on}
    return {} if step.hidden else {"question": vars(step.question)}


def _run_in_sight(
    sandbox: Sandbox, steps: list[Step], run: Run, clock: _Clock, careful: bool
) -> bool:
    """Run all but the hidden cases. Return whether every step finished.

    At first the steps go in one batch, which is quicker. But a step may then fail for what an
    earlier one left behind, so blame waits for a `careful` run, which looks after each step.
    """
    run.replies.clear()
    room = limits.NOTEBOOK_OUTPUT
    for position, step in enumerate(steps):
        if careful or position == 0:
            sandbox.main.send([_request(each) for each in ([step] if careful else steps)])
        try:
            reply = _reply_to(step, sandbox, clock)
            if careful or step is steps[-1]:
                sandbox.meter.check_holdings()
        except Stopped as stop:
            if careful or isinstance(stop, OutOfTime):
                run.stopped[step] = str(stop)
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
                reply = {"cut": True, "failures": reply.get("failures")}
        run.replies[step] = reply
    return True


def _reply_to(step: Step, sandbox: Sandbox, clock: _Clock) -> dict[str, Any]:
    reply = sandbox.main.reply(clock.allowance(step))
    if isinstance(step, Test) and step.hidden:
        if not isinstance(reply.get("pid"), int):
            raise Stopped(CRASHED)
        sandbox.meter.copies.add(reply["pid"])
    return reply


def _run_hidden(sandbox: Sandbox, tests: list[Test], run: Run, clock: _Clock) -> None:
    """Question the waiting copies. From here on, nothing but outcomes is taken from the sandbox."""
    waiting = [run.replies.pop(test)["pid"] for test in tests]
    for position, (test, copy) in enumerate(zip(tests, sandbox.copies, strict=True)):
        sandbox.end_all_but(set(waiting[position:]))
        copy.send(vars(test.question))
        try:
            run.replies[test] = copy.reply(clock.allowance(test))
        except Stopped as stop:
            run.stopped[test] = str(stop)
