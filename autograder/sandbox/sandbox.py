"""The grader's side of the fork server, and of each confined process that it starts."""

import json
import os
import platform
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from autograder.sandbox import landlock, limits, seccomp
from autograder.sandbox.limits import Limits
from autograder.sandbox.meter import INTERVAL, OUT_OF_MEMORY, Meter, Stopped, members
from labkit.commandline import Refusal

CRASHED = "it ended or crashed Python"
_INHERITED = """
    HOME TMPDIR LD_LIBRARY_PATH PYTHONHOME PYTHONUSERBASE PYTHONNOUSERSITE PYTHONPYCACHEPREFIX
    XDG_CACHE_HOME MPLCONFIGDIR NUMBA_CACHE_DIR
"""
# One thread each: there is a run on every core, and a pool of threads does not survive a fork.
_THREADS = ["OMP", "OPENBLAS", "MKL", "NUMBA"]
_FIXED = {
    **{f"{library}_NUM_THREADS": "1" for library in _THREADS},
    "NUMBA_THREADING_LAYER": "workqueue",
    "JOBLIB_MULTIPROCESSING": "0",
    "LOKY_MAX_CPU_COUNT": "1",
    "MALLOC_ARENA_MAX": "1",  # or each thread's reserve would count against the memory limit
    "MPLBACKEND": "agg",
    "NBGRADER_EXECUTION": "autograde",
    "PATH": os.defpath,
    "PIP_NO_INDEX": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "USER": "student",
}


def require_support(confined: bool) -> None:
    if not hasattr(os, "fork"):
        raise Refusal("Grading needs Linux or macOS. On Windows, run it inside WSL 2.")
    if confined and not (landlock.version() and platform.machine() in seccomp.MACHINES):
        raise CannotConfine("it has no Landlock")


class CannotConfine(Refusal):
    def __init__(self, why: str) -> None:
        super().__init__(
            f"This system cannot confine students' code ({why}). Grade on Linux 5.13 or later, on "
            "x86-64 or ARM64; Docker or a virtual machine will do. Or go on with --unconfined, "
            "which lets their code read and change all that you can."
        )


class ForkServer:
    """Starts loading the libraries at once, in the background. Use it in a `with` statement."""

    def __init__(self, settings: Limits, private: Iterable[Path]) -> None:
        require_support(settings.confined)
        self.limits, self.closed = settings, threading.Event()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-c", f"from {__package__}.server import main; main()"]
        command += [str(theirs.fileno()), json.dumps(asdict(settings))]
        with theirs:
            self._process = subprocess.Popen(
                command + [str(path.resolve()) for path in private],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                env=_environment(),
                cwd="/",
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that its keepers live to tidy up after Ctrl-C
            )

    def __enter__(self) -> "ForkServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._control.close()
        self._log.close()

    def stop(self) -> None:
        """Abandon the runs that are under way."""
        self.closed.set()
        self._process.kill()
        self._process.wait()

    @contextmanager
    def sandbox(self, files: Mapping[str, bytes], copies: int) -> Iterator["Sandbox"]:
        """A new confined process in a folder that holds `files`, able to leave `copies`."""
        with ExitStack() as stack:
            ours, theirs = zip(*(socket.socketpair() for _ in range(copies + 2)), strict=True)
            for end in *ours, *theirs:
                stack.enter_context(end)
            with suppress(OSError):  # the silence that follows is reported
                socket.send_fds(self._control, [b"."], [end.fileno() for end in theirs])
            for end in theirs:
                end.close()
            lifeline, *channels = ours
            stack.callback(_let_go, lifeline)
            keeper = self._first_message(lifeline)
            if keeper["state"] != "ready":
                raise CannotConfine(keeper["state"])
            self._first_message(channels[0])
            for name, content in files.items():
                path = Path(keeper["folder"], name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            meter = Meter(keeper["group"], Path(keeper["folder"]), self.limits.memory_mb)
            yield Sandbox([Channel(end, meter, self.closed) for end in channels], meter)

    def _first_message(self, end: socket.socket) -> Any:
        with suppress(ConnectionError), end.makefile("rb") as stream:
            if line := stream.readline():
                return json.loads(line)
        if self.closed.is_set():
            raise CancelledError
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise Refusal(f"The process that runs notebooks has stopped. {last_words}".strip())


def _environment() -> dict[str, str]:
    """Nothing of the instructor's but where to find Python's libraries and their caches."""
    inherited = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
    if extra := os.environ.get("PYTHONPATH"):
        folders = [str(Path(folder).resolve()) for folder in extra.split(os.pathsep)]
        inherited["PYTHONPATH"] = os.pathsep.join(folders)
    return inherited | _FIXED


def _let_go(lifeline: socket.socket) -> None:
    """Tell the keeper to end the run, and wait until it has."""
    with suppress(OSError):
        lifeline.shutdown(socket.SHUT_WR)
        lifeline.recv(1)


class Channel:
    """Lines of JSON to and from a process that cannot be trusted to read, reply or make sense."""

    def __init__(self, end: socket.socket, meter: Meter, abandoned: threading.Event) -> None:
        self._end, self._meter, self._abandoned = end, meter, abandoned
        self._unsent, self._unread = memoryview(b""), bytearray()
        self._due, self.last_size = 0.0, 0
        end.settimeout(INTERVAL)

    def send(self, message: Any) -> None:
        """The message goes out while the next reply is awaited."""
        self._unsent = memoryview(json.dumps(message).encode() + b"\n")

    def reply(self, seconds: float) -> dict[str, Any]:
        """The next step's reply. Raises `Stopped` if none comes within the limits."""
        self._meter.start(seconds)
        self._due = time.monotonic() + INTERVAL
        while "compiling" in (message := self._message()):
            self._meter.compiling = bool(message["compiling"])
        if "exhausted" in message:
            raise Stopped(OUT_OF_MEMORY)
        if "too_large" in message:
            raise Stopped("its result was too large")
        return message

    def _message(self) -> dict[str, Any]:
        while b"\n" not in self._unread:
            if self._abandoned.is_set():
                raise CancelledError
            if time.monotonic() >= self._due:
                self._meter.sample()
                self._due = time.monotonic() + INTERVAL
            self._transfer()
        line, _, self._unread = self._unread.partition(b"\n")
        self.last_size = len(line)
        with suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(line), dict):
                return message
        raise Stopped(CRASHED)

    def _transfer(self) -> None:
        try:
            if self._unsent:
                self._unsent = self._unsent[self._end.send(self._unsent) :]
                return
            received = self._end.recv(1 << 18)
        except TimeoutError:
            return
        except ConnectionError:
            received = b""
        if not received or len(self._unread) > limits.REPLY:
            raise Stopped(CRASHED)
        self._unread += received


class Sandbox:
    def __init__(self, channels: list[Channel], meter: Meter) -> None:
        self.main, *self.copies = channels
        self.meter = meter

    def end_all_but(self, spared: set[int]) -> None:
        for process in members(self.meter.group):
            if process.pid not in spared:
                with suppress(psutil.Error):
                    process.kill()
