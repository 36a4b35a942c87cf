"""What one run of a notebook may use, and the meter that watches it from outside."""

import os
import sys
from collections import deque
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MB = 1_000_000

CELL_TEXT = 20_000  # characters shown for one cell
CELL_OUTPUTS = 100
NOTEBOOK_OUTPUT = 20 * MB  # figures and text together
REPLY = 16 * MB  # one cell's outputs, or one test's results
FILE = 64 * MB
FOLDER, FOLDER_FILES = 512 * MB, 20_000
PROCESSES = 64  # threads count too
NOTEBOOK_TIME_LIMITS = 60  # a whole notebook gets the time of this many cells
STOPS = 60
BACKSTOP_TIME_LIMITS, BACKSTOP_SECONDS = 30, 60  # by the clock, a step gets the longer of these


@dataclass(frozen=True)
class Limits:
    """The limits that an instructor can set."""

    seconds: float = 10.0  # for each cell and each test
    memory_mb: int = 2048  # on top of what the libraries take
    confined: bool = True


OUT_OF_MEMORY = "it ran out of memory"


class Stopped(Exception):
    """A step could not finish. The message completes "was stopped, because ..."."""


class OutOfTime(Stopped):
    pass


class Overdue(OutOfTime):
    """The backstop: the step has time left, yet has taken far too long. The machine may be why."""


def processes_of(leader: int, but: Container[int] = ()) -> list[psutil.Process]:
    """The processes of one run. On Windows, its job allows only the first."""
    found = []
    for pid in [leader] if sys.platform == "win32" else psutil.pids():
        with suppress(OSError, psutil.Error):
            if pid not in but and (sys.platform == "win32" or os.getpgid(pid) == leader):
                found.append(psutil.Process(pid))
    return found


def memory_of(process: psutil.Process) -> int:
    """The bytes that it has asked for. On macOS that figure means little, so those in use."""
    info = process.memory_info()
    return info.rss if sys.platform == "darwin" else info.vms


def _processor_time(process: psutil.Process) -> float:
    if sys.platform == "win32":  # Wine gets a thread's time right, but not a process's
        return sum(thread.user_time + thread.system_time for thread in process.threads())
    return sum(process.cpu_times()[:4])


INTERVAL = 0.1  # seconds between two samples
STATUS_IS_TRUE = sys.platform == "linux"  # elsewhere, psutil calls a sleeping process "running"
_NOT_ASLEEP = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
# Where the status says nothing, a step is asleep if it gets less than this in so many samples.
# One that is only waiting its turn gets more, unless a hundred others want the same core.
_STILL_SECONDS, _STILL_SAMPLES = 0.015, 20


class Stopwatch:
    """Charges one step for processor time and for sleeping, but not for waiting its turn.

    It counts samples and never reads a clock, so closing the laptop costs nobody anything.
    """

    def __init__(self, seconds: float) -> None:
        self.allowed, self.spent, self._samples = seconds, 0.0, 0
        self._recent: deque[float] = deque(maxlen=_STILL_SAMPLES)
        self._asleep = False

    def add(self, worked: float, awake: bool | None) -> None:
        """Count one sample, in which the step `worked` so many seconds. None is "not known"."""
        self._samples += 1
        if awake is None:
            self.spent += worked + self._time_still(worked)
        else:
            self.spent += worked if worked or awake else INTERVAL
        if self.spent > self.allowed:
            raise OutOfTime(f"it ran for more than {self.allowed:g} s")
        backstop = max(BACKSTOP_TIME_LIMITS * self.allowed, BACKSTOP_SECONDS)
        if self._samples * INTERVAL > backstop:
            raise Overdue(f"it ran for more than {backstop:g} s by the clock")

    def _time_still(self, worked: float) -> float:
        """Once the step is seen to be asleep, the time that it took to see this counts too."""
        self._recent.append(worked)
        was_asleep = self._asleep
        self._asleep = len(self._recent) == _STILL_SAMPLES and sum(self._recent) < _STILL_SECONDS
        if self._asleep:
            return INTERVAL if was_asleep else INTERVAL * _STILL_SAMPLES
        if was_asleep:
            self._recent.clear()
        return 0.0


class Meter:
    """Watches the time, memory, processes and files of one run."""

    def __init__(self, leader: int, folder: Path, memory_mb: int) -> None:
        self.leader, self.folder = leader, folder
        self.copies: set[int] = set()  # waiting for hidden cases; they share the worker's memory
        self._libraries = memory_of(psutil.Process(leader))
        # Except on macOS, the system holds each process to the limit, and this is for their sum.
        self._most_memory = memory_mb * 2**20 * (1 if sys.platform == "darwin" else 2)
        self._most_bytes, self._most_files = FOLDER, FOLDER_FILES
        self._earlier_steps, self._watch = 0.0, Stopwatch(0.0)
        self._used: dict[int, float] | None = None

    @property
    def total(self) -> float:
        """The seconds charged for all steps so far."""
        return self._earlier_steps + self._watch.spent

    def start_step(self, seconds: float) -> None:
        self._earlier_steps, self._watch, self._used = self.total, Stopwatch(seconds), None

    def sample(self) -> None:
        """Call this every `INTERVAL`. It raises `Stopped` when the step has passed a limit."""
        processes = processes_of(self.leader)
        self._check(processes)
        used, awake = {}, False
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                used[process.pid] = _processor_time(process)
                awake |= STATUS_IS_TRUE and process.status() in _NOT_ASLEEP
        before, self._used = self._used, used
        if before is not None:
            worked = sum(max(0.0, now - before.get(pid, 0.0)) for pid, now in used.items())
            self._watch.add(worked, awake if STATUS_IS_TRUE else None)

    def check_holdings(self) -> None:
        """Raise `Stopped` if the run holds too many processes, or too much memory or disk."""
        self._check(processes_of(self.leader, but=self.copies))

    def _check(self, processes: list[psutil.Process]) -> None:
        threads = memory = 0
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                if process.pid not in self.copies:
                    threads += process.num_threads()
                    memory += max(0, memory_of(process) - self._libraries)
        if threads > PROCESSES:
            raise Stopped("it started too many processes")
        if memory > self._most_memory:
            raise Stopped(OUT_OF_MEMORY)
        self._check_folder()

    def _check_folder(self) -> None:
        size = count = 0
        waiting = [str(self.folder)]
        while waiting:
            with suppress(OSError), os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    # Not entry.stat(): on Windows that lags behind a file that is being written.
                    size, count = size + os.lstat(entry).st_size, count + 1
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        if size > self._most_bytes or count > self._most_files:
            # The hidden tests that are still to come share the folder, and are not to blame.
            self._most_bytes, self._most_files = size + FOLDER, count + FOLDER_FILES
            raise Stopped("it wrote too much to disk")
