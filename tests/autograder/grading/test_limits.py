"""Limits that hold on every system, also where none says whether a process is asleep."""

import os
import subprocess
import sys

import psutil
import pytest

from autograder.sandbox import limits
from autograder.sandbox.limits import INTERVAL, Limits, OutOfTime, Overdue, Stopwatch
from autograder.sandbox.runners import start_runner
from autograder.sandbox.steps import Code, run_steps
from tests.autograder.grading.processes import is_alive, wait_until

WINDOWS_TICK = 1 / 64


def watch(seconds, share, work=float("inf")):
    """Give a step this share of a core. Return how it ends, and when by the clock."""
    stopwatch, samples, counted = Stopwatch(seconds), 0, 0.0
    while (used := samples * INTERVAL * share) < work:
        samples += 1
        seen = used // WINDOWS_TICK * WINDOWS_TICK
        try:
            stopwatch.add(seen - counted, awake=None)
        except OutOfTime as stop:
            return type(stop), samples * INTERVAL
        counted = seen
    return None, samples * INTERVAL


@pytest.mark.parametrize("share", [1, 0.5, 0.1, 0.04])
def test_a_busy_machine_costs_no_marks_and_a_loop_still_ends(share):
    assert watch(3, share, work=2.8)[0] is None
    assert watch(3, share) == (OutOfTime, pytest.approx(3 / share, rel=0.1))


@pytest.mark.parametrize("share", [0, 0.0005])
def test_sleeping_and_waiting_in_a_loop_are_charged(share):
    assert watch(10, share) == (OutOfTime, pytest.approx(10, abs=0.3))


def test_the_backstop_ends_what_barely_moves():
    assert watch(3, 0.02) == (Overdue, pytest.approx(90, abs=0.3))


@pytest.mark.slow
def test_a_real_sleep_and_a_deadlock_are_stopped(monkeypatch):
    monkeypatch.setattr(limits, "STATUS_IS_TRUE", False)
    sleep = Code("import time; time.sleep(1000)")
    deadlock = Code("import threading; lock = threading.Lock(); lock.acquire(); lock.acquire()")
    work = Code("print(sum(range(10**7)))")
    with start_runner(Limits(confined=False), []) as runner:
        run = run_steps(runner, [sleep, deadlock, work], {}, seconds=1.5)
    assert run.stopped == dict.fromkeys([sleep, deadlock], "it ran for more than 1.5 s")
    assert run.replies[work]["outputs"] == [["stdout", "49999995000000\n"]]


GRADER = """
from autograder.sandbox.limits import Limits
from autograder.sandbox.runners import start_runner
from autograder.sandbox.steps import Code, run_steps
with start_runner(Limits(confined=False), []) as runner:
    run_steps(runner, [Code("open('busy', 'w').close(); sum(range(10**15))")], {}, seconds=1e6)
"""


@pytest.mark.slow
def test_a_portable_worker_ends_with_a_killed_grader(tmp_path):
    own = dict.fromkeys(["TMPDIR", "TEMP"], str(tmp_path)) | {"AUTOGRADER_RUNNER": "portable"}
    with subprocess.Popen([sys.executable, "-c", GRADER], env=os.environ | own) as grader:
        wait_until(lambda: any(tmp_path.glob("*/work/busy")) or grader.poll() is not None)
        started = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()
    wait_until(lambda: not any(map(is_alive, started)))
    assert started
    assert sys.platform == "win32" or not any(tmp_path.iterdir())
