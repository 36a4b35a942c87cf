"""Look for one small edit that makes a wrong answer pass the visible cases.

This runs variants of the student's code beside the expected values, so it is for a notebook only.
It decides no verdict. What it reports has been tried, so it is true.
"""

import ast
import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from copy import deepcopy
from inspect import isfunction
from types import FrameType
from typing import Any

from labkit.checking.calling import undisturbed
from labkit.checking.clues import called_names, parsed
from labkit.checking.edits import edits
from labkit.checking.trials import Trial
from labkit.checking.values import from_plain, to_plain

_FILE = "<variant>"


class _OutOfTime(BaseException):
    """Stops a variant, which may well loop for ever."""


def find_repair(answer: Any, trials: list[Trial], seconds: float) -> str:
    """A sentence, or nothing. The first trial should be a small one that the answer fails."""
    function = parsed(answer)
    unsafe = ast.Try | ast.Global  # the first could swallow _OutOfTime
    if not function or any(isinstance(node, unsafe) for node in ast.walk(function)):
        return ""
    namespace, deadline = dict(answer.__globals__), time.process_time() + seconds
    module = ast.Module([function], [])
    texts = sorted({arg for trial in trials for arg in trial.case.args if isinstance(arg, str)})
    loops = any(isinstance(node, ast.For | ast.While) for node in ast.walk(function))
    helpers = any(isfunction(namespace.get(name)) for name in called_names(answer))
    limited: Any = _limited if loops or helpers else nullcontext  # tracing slows pandas down
    with undisturbed(), redirect_stdout(io.StringIO()):
        for edit in edits(function, texts):
            if (left := deadline - time.process_time()) < 0:
                break
            try:
                with edit.applied(), limited(min(left, seconds / 3)):
                    exec(compile(module, _FILE, "exec"), namespace)
                    if not _passes(namespace[function.name], trials[0]):
                        continue
                with limited(seconds / 2):
                    if all(_passes(namespace[function.name], trial) for trial in trials[1:]):
                        return f"One edit makes your function pass these cases: {edit.words()}"
            except (Exception, SystemExit, _OutOfTime):
                continue
    return ""


def _passes(variant: Any, trial: Trial) -> bool:
    result = variant(*deepcopy(trial.args))
    return result is not None and not trial.fault_of(from_plain(to_plain(result)))


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    """Stop the notebook's own code at its first line after so long."""
    end, before = time.process_time() + seconds, sys.gettrace()

    def step(frame: FrameType, event: str, _: Any) -> Any:
        if event == "call" and frame.f_code.co_filename != _FILE:
            return step if frame.f_globals.get("__name__") == "__main__" else None
        if time.process_time() > end:
            raise _OutOfTime
        return step

    sys.settrace(step)
    try:
        yield
    finally:
        sys.settrace(before)
