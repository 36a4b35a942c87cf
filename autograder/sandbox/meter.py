"""Measure a run from outside, in a way that does not depend on how busy the machine is."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from autograder.sandbox import limits

INTERVAL = 0.1  # seconds between two samples

OUT_OF_MEMORY = "it ran out of memory"
_NOT_IDLE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Stopped(Exception):
    """A step could not finish. The message completes "was stopped, because ..."."""


class OutOfTime(Stopped):
    pass


def members(group: int) -> list[psutil.Process]:
    """The processes of one run."""
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group:
                found.append(psutil.Process(pid))
    return found


class Meter:
    """Charges a step for processor time and for sleeping, but not for waiting its turn."""

    def __init__(self, group: int, folder: Path, memory_mb: int) -> None:
        self.group, self.folder, self.memory = group, folder, memory_mb * 2**20
        self.copies: set[int] = set()  # waiting for hidden cases; they share the child's memory
        self.libraries = psutil.Process(group).memory_info().vms
        self.most_bytes, self.most_files = limits.FOLDER, limits.FOLDER_FILES
        self.total = 0.0
        self.start(0.0)

    def start(self, seconds: float) -> None:
        self.allowed, self.spent, self.excused, self.compiling = seconds, 0.0, 0.0, False
        self.used: dict[int, float] | None = None

    def sample(self) -> None:
        """Call this every `INTERVAL`. It raises `Stopped` when the step has passed a limit."""
        self.check_holdings()
        used, busy = {}, False
        for process in members(self.group):
            with suppress(psutil.Error), process.oneshot():
                used[process.pid] = sum(process.cpu_times()[:4])
                busy |= process.status() in _NOT_IDLE
        if self.used is not None:
            worked = sum(max(0.0, now - self.used.get(pid, 0.0)) for pid, now in used.items())
            self._charge(worked if worked or busy else INTERVAL)
        self.used = used

    def check_holdings(self) -> None:
        """Raise `Stopped` if the run holds too many processes, or too much memory or disk."""
        threads = memory = 0
        for process in members(self.group):
            with suppress(psutil.Error), process.oneshot():
                if process.pid not in self.copies:
                    threads += process.num_threads()
                    memory += max(0, process.memory_info().vms - self.libraries)
        if threads > limits.PROCESSES:
            raise Stopped("it started too many processes")
        if memory > 2 * self.memory:  # each process has a limit of its own too
            raise Stopped(OUT_OF_MEMORY)
        self._check_folder()

    def _charge(self, seconds: float) -> None:
        if self.compiling and self.excused < limits.COMPILING_SECONDS:
            self.excused += seconds
            return
        self.spent += seconds
        self.total += seconds
        if self.spent > self.allowed:
            raise OutOfTime(f"it ran for more than {self.allowed:g} s")

    def _check_folder(self) -> None:
        size = count = 0
        waiting = [str(self.folder)]
        while waiting:
            with suppress(OSError), os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    size, count = size + entry.stat(follow_symlinks=False).st_size, count + 1
                    waiting += [entry.path] * entry.is_dir(follow_symlinks=False)
        if size > self.most_bytes or count > self.most_files:
            # The hidden tests that are still to come share the folder, and are not to blame.
            self.most_bytes, self.most_files = size + limits.FOLDER, count + limits.FOLDER_FILES
            raise Stopped("it wrote too much to disk")
