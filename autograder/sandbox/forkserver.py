"""The forked runner's server: a Python that loads the libraries once and is copied for each run.

It never sees a solution, a hidden case or a submission. For each run it forks a supervisor, which
forks the confined worker, limits its processes, and leaves no process or file behind.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import psutil

from autograder.sandbox import confinement, limits, linux
from autograder.sandbox.shell import Shell
from autograder.sandbox.worker import Worker, close_standard_streams, load_libraries

_MOST_SOCKETS = 253  # in one message
# The first table, fit, figure and formula (as on a log scale) of a process are slow, so they are
# made before it is copied.
_REHEARSAL = """
import matplotlib.pyplot as plt, pandas as pd, seaborn as sns, sklearn.cluster, sklearn.mixture
import labkit
table = labkit.load("iris")[::10]
display(pd.crosstab(table["Species"], table["Petal.Width"] > 1))
sklearn.cluster.KMeans(2).fit(table.iloc[:, :4])
labkit.KMeans(3).fit(labkit.zscore(table.drop(columns="Species")))
sns.scatterplot(table, x="Petal.Length", y="Petal.Width", hue="Species").set(yscale="log")
labkit.plots.clusters(table, table["Species"], "Petal.Length", "Petal.Width")
"""


@dataclass
class Setup:
    """What is the same for every run."""

    shell: Shell
    allowed: limits.Limits
    rules: list[tuple[str, linux.Access]]


def main() -> None:
    """Each request from the grader brings the sockets of one run, which are handed on unread."""
    number, settings, *private = sys.argv[1:]
    del sys.argv[1:]
    requests = socket.socket(fileno=int(number))
    rules = linux.landlock_rules(confinement.file_rules(map(Path, private)))
    setup = Setup(rehearse(), limits.Limits(**json.loads(settings)), rules)
    signal.signal(signal.SIGCHLD, _collect_ended)
    while numbers := socket.recv_fds(requests, 1, _MOST_SOCKETS)[1]:
        lifeline, *channels = (socket.socket(fileno=number) for number in numbers)
        if os.fork() == 0:
            try:
                requests.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                supervise(setup, lifeline, channels)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(0)
        for channel in lifeline, *channels:
            channel.close()


def _collect_ended(*_: object) -> None:
    """Ignoring the signal would also do, but `time` would then miss what the runs have used."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def rehearse() -> Shell:
    shell = load_libraries()
    shell.run(_REHEARSAL, shown=True, goes_on=True)
    # `reset` collects garbage. That would leave gaps in old pages, which each worker would copy
    # in order to fill them.
    gc.freeze()
    shell.reset()
    shell.ran.clear()
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    return shell


def supervise(setup: Setup, lifeline: socket.socket, channels: list[socket.socket]) -> None:
    """Start a worker, and end it when the lifeline closes, as it also does if the grader dies."""
    linux.adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="labkit-run-", ignore_cleanup_errors=True) as folder:
        ours, theirs = socket.socketpair()
        if (worker := os.fork()) == 0:
            lifeline.close()
            ours.close()
            _become_worker(setup, Path(folder), theirs, channels)
        try:
            for channel in theirs, *channels:
                channel.close()
            state, listeners, _, _ = socket.recv_fds(ours, 1000, 1)
            report = {"pid": worker, "folder": folder, "state": state.decode()}
            lifeline.sendall(json.dumps(report).encode() + b"\n")
            count = _ProcessCount(worker, 2 * limits.PROCESSES + len(channels))
            _answer_forks(lifeline, listeners, count.has_room)
        finally:
            _end_group(worker)


def _become_worker(
    setup: Setup, folder: Path, supervisor: socket.socket, channels: list[socket.socket]
) -> NoReturn:
    try:
        listener = None
        try:
            os.setpgid(0, 0)
            linux.end_with_parent()
            close_standard_streams()
            confinement.limit_resources(setup.allowed.memory_mb)
            if setup.allowed.confined:
                listener = linux.confine([*setup.rules, (str(folder), "write")], supervised=True)
        except OSError as error:
            supervisor.sendall(str(error).encode())
            raise
        if listener is None:
            supervisor.sendall(b"ready")
        else:
            socket.send_fds(supervisor, [b"ready"], [listener])
            os.close(listener)
        supervisor.close()
        Worker(setup.shell, channels[0], channels[1:]).serve(folder)
    finally:
        os._exit(0)


class _ProcessCount:
    """Counts a run's processes and threads, looking at the system only when near the limit."""

    def __init__(self, leader: int, most: int) -> None:
        self.leader, self.most, self.at_most = leader, most, 1

    def has_room(self) -> bool:
        if self.at_most >= self.most:
            self.at_most = 0
            for process in limits.processes_of(self.leader):
                with suppress(psutil.Error):
                    self.at_most += process.num_threads()
        self.at_most += 1
        return self.at_most <= self.most


def _answer_forks(
    lifeline: socket.socket, listeners: list[int], has_room: Callable[[], bool]
) -> None:
    """Allow or refuse each new process and thread, until the lifeline closes."""
    waiting = select.poll()
    for number in lifeline.fileno(), *listeners:
        waiting.register(number, select.POLLIN)
    while lifeline.fileno() not in (events := dict(waiting.poll())):
        for listener, happened in events.items():
            if happened & select.POLLIN:
                linux.answer_fork(listener, has_room)
            else:
                waiting.unregister(listener)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-leader, 0)
