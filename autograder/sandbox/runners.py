"""The two ways to start a worker, behind one interface, and the grader's line to each worker.

The forked runner copies a server that has loaded the libraries, which takes milliseconds. The
portable runner starts a fresh Python each time, which takes seconds. Windows has no fork, and on
macOS a fork can crash the system's numerical libraries.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

import psutil

from autograder.sandbox import confinement, limits
from autograder.sandbox.confinement import CannotConfine
from autograder.sandbox.limits import INTERVAL, OUT_OF_MEMORY, Limits, Meter, Stopped
from labkit.commandline import Refusal
from labkit.paths import long_path

CRASHED = "it ended or crashed Python"
_PROOF_SECONDS = 120


def start_runner(allowed: Limits, private: Iterable[Path]) -> "Runner":
    """The runner for this system. Students' code cannot read what is `private`."""
    runners: dict[str, type[Runner]] = {"portable": PortableRunner}
    if sys.platform == "linux" and hasattr(os, "fork"):
        runners = {"forked": ForkedRunner, **runners}
    name = os.environ.get("AUTOGRADER_RUNNER") or next(iter(runners))
    if name not in runners:
        raise Refusal(f"AUTOGRADER_RUNNER is {name!r}. Here it can be {' or '.join(runners)}.")
    if allowed.confined:
        confinement.require_confinement()
    return runners[name](allowed, private)


class WorkerDidNotStart(Refusal):
    pass


class Runner(ABC):
    """Starts workers, from any thread. Use it in a `with` statement."""

    can_copy = False  # whether a worker can leave a copy of itself to wait for a hidden test

    def __init__(self, allowed: Limits, private: Iterable[Path]) -> None:
        self.limits, self.closed = allowed, threading.Event()
        self._private = [path.resolve() for path in private]
        self._proving, self._proved = threading.Lock(), not allowed.confined

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Abandon the runs that are under way."""
        self.closed.set()

    @contextmanager
    def sandbox(self, files: Mapping[str, bytes], copies: int = 0) -> Iterator["Sandbox"]:
        """A new worker, in a folder that holds `files`."""
        with self._proving:
            if not self._proved:
                self._prove_confinement()
                self._proved = True
        with ExitStack() as cleanup:
            sandbox = self._start(cleanup, copies)
            for name, content in files.items():
                path = long_path(sandbox.meter.folder) / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            yield sandbox

    @abstractmethod
    def _start(self, cleanup: ExitStack, copies: int) -> "Sandbox":
        """Start a worker and wait until it is ready. Leaving `cleanup` ends it."""

    def _prove_confinement(self) -> None:
        """Have a worker try what it must be able to do and what it must not."""
        with ExitStack() as cleanup:
            outside = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="labkit-")))
            (outside / "secret").touch()
            secrets = [outside / "secret", *self._private]
            listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
            request = {
                "do": "prove",
                "secrets": [str(path) for path in secrets if path.is_file()],
                "outside": str(outside),
                "port": listener.getsockname()[1],
            }
            try:
                worker = self._start(cleanup, 0).main
                worker.send([request])
                flaw = worker.reply(_PROOF_SECONDS)["flaw"]
            except (WorkerDidNotStart, Stopped) as failure:
                flaw = f"a trial failed: {failure}"
        if flaw:
            raise CannotConfine(flaw)

    def _python(self, module: str, first: str) -> list[str]:
        """The command that runs the `main` of a module of this package."""
        # Collecting garbage would take a fifth of the time of the imports. A worker resumes it.
        code = f"import gc; gc.disable(); from {__package__}.{module} import main; main()"
        settings = json.dumps(asdict(self.limits))
        return [sys.executable, "-P", "-c", code, first, settings, *map(str, self._private)]

    def _first_message(self, end: socket.socket, log: IO[bytes]) -> Any:
        """Wait for a process that has run no student's code yet, and so can be trusted."""
        end.settimeout(INTERVAL)
        line = b""
        while not self.closed.is_set():
            try:
                received = end.recv(1 << 16)
            except TimeoutError:
                continue
            except ConnectionError:
                break
            if not received:
                break
            if (line := line + received).endswith(b"\n"):
                return json.loads(line)
        raise self._failure(log)

    def _failure(self, log: IO[bytes]) -> Exception:
        if self.closed.is_set():
            return CancelledError()
        log.seek(0)
        last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return WorkerDidNotStart(f"The process that runs notebooks stopped. {last_words}".strip())

    def _sandbox(self, pid: int, folder: Path, ends: list[socket.socket]) -> "Sandbox":
        meter = Meter(pid, folder, self.limits.memory_mb)
        return Sandbox([Channel(end, meter, self.closed) for end in ends], meter)


class ForkedRunner(Runner):
    """Starts its server at once, which loads the libraries in the background."""

    can_copy = True

    def __init__(self, allowed: Limits, private: Iterable[Path]) -> None:
        super().__init__(allowed, private)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._requests, theirs = socket.socketpair()
        with theirs:
            self._server = subprocess.Popen(
                self._python("forkserver", str(theirs.fileno())),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                env=_environment(),
                cwd="/",
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that its supervisors live to tidy up after Ctrl-C
            )

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._requests.close()
        self._log.close()

    def stop(self) -> None:
        super().stop()
        self._server.kill()
        self._server.wait()

    def _start(self, cleanup: ExitStack, copies: int) -> "Sandbox":
        ours, theirs = zip(*(socket.socketpair() for _ in range(copies + 2)), strict=True)
        for end in *ours, *theirs:
            cleanup.enter_context(end)
        with suppress(OSError):  # the silence that follows is reported
            socket.send_fds(self._requests, [b"."], [end.fileno() for end in theirs])
        for end in theirs:
            end.close()
        lifeline, *channels = ours
        cleanup.callback(_let_go, lifeline)
        worker = self._first_message(lifeline, self._log)
        if worker["state"] != "ready":
            raise CannotConfine(worker["state"])
        self._first_message(channels[0], self._log)
        return self._sandbox(worker["pid"], Path(worker["folder"]), channels)


def _let_go(lifeline: socket.socket) -> None:
    """Tell the supervisor to end the run, and wait until it has."""
    with suppress(OSError):
        lifeline.settimeout(None)
        lifeline.shutdown(socket.SHUT_WR)
        while lifeline.recv(1 << 16):
            pass


class PortableRunner(Runner):
    """Starts a fresh Python for each worker."""

    def _start(self, cleanup: ExitStack, copies: int) -> "Sandbox":
        scratch = tempfile.TemporaryDirectory(prefix="labkit-run-", ignore_cleanup_errors=True)
        home = Path(cleanup.enter_context(scratch)).resolve()
        cleanup.callback(shutil.rmtree, long_path(home), ignore_errors=True)
        folder = home / "work"
        folder.mkdir()
        for fonts in self._font_lists:
            shutil.copyfile(fonts, home / fonts.name)
        start = self._start_on_windows if sys.platform == "win32" else self._start_on_unix
        ours, theirs = map(cleanup.enter_context, socket.socketpair())
        own = dict.fromkeys(["MPLCONFIGDIR", "TMPDIR", "TEMP", "TMP"], str(home))
        log = cleanup.enter_context((home / "log").open("w+b"))
        options = {"cwd": folder, "env": _environment() | own, "stderr": log}
        pid = start(cleanup, self._python("worker", str(folder)), options, theirs)
        theirs.close()
        self._first_message(ours, log)
        if sys.platform == "win32":
            cleanup.enter_context(confinement.windows_job(pid, self.limits.memory_mb))
        return self._sandbox(pid, folder, [ours])

    def _start_on_unix(
        self, cleanup: ExitStack, command: list[str], options: dict[str, Any], end: socket.socket
    ) -> int:
        home = options["cwd"].parent
        if self.limits.confined and sys.platform == "darwin":  # on Linux it confines itself
            rules = confinement.file_rules(self._private) | {home: "write"}
            command = confinement.sandbox_exec(rules) + command
        options |= {"stdin": end, "stdout": subprocess.DEVNULL, "start_new_session": True}
        process = cleanup.enter_context(subprocess.Popen(command, **options))
        cleanup.enter_context(confinement.watchdog(process.pid, home))
        return process.pid

    def _start_on_windows(
        self, cleanup: ExitStack, command: list[str], options: dict[str, Any], end: socket.socket
    ) -> int:
        """In a virtual environment, Python is started by a launcher: so it tells its own id."""
        if sys.platform != "win32":
            raise NotImplementedError("Only Windows shares a socket in this way.")
        options |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        options["creationflags"] = subprocess.CREATE_NO_WINDOW  # nor does Ctrl-C then reach it
        process = cleanup.enter_context(subprocess.Popen(command, **options))
        cleanup.callback(process.kill)
        if not (line := process.stdout.readline()):
            raise self._failure(options["stderr"])
        with process.stdin:
            process.stdin.write(end.share(int(line)))
        return int(line)

    @cached_property
    def _font_lists(self) -> list[Path]:
        """matplotlib's list of fonts, which each worker would otherwise take seconds to make."""
        import matplotlib.font_manager  # which makes the list if there is none

        return list(Path(matplotlib.get_cachedir()).glob("fontlist-*.json"))


_INHERITED = """
    HOME TMPDIR LD_LIBRARY_PATH PYTHONHOME PYTHONUSERBASE PYTHONNOUSERSITE PYTHONPYCACHEPREFIX
    XDG_CACHE_HOME MPLCONFIGDIR
"""
_INHERITED_ON_WINDOWS = "APPDATA COMSPEC PATH PROCESSOR_ARCHITECTURE SYSTEMROOT USERPROFILE WINDIR"
# One thread each: there is a run on every core, and a pool of threads does not survive a fork.
_THREADS = "OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS VECLIB_MAXIMUM_THREADS"
_FIXED = {
    **dict.fromkeys(_THREADS.split(), "1"),
    "LABKIT_NUMBA": "0",  # no student is to wait for a compiler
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


def _environment() -> dict[str, str]:
    """Nothing of the instructor's but where to find Python's libraries and their caches."""
    names = _INHERITED.split()
    if sys.platform == "win32":
        names += _INHERITED_ON_WINDOWS.split()
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    if extra := os.environ.get("PYTHONPATH"):
        folders = [str(Path(folder).resolve()) for folder in extra.split(os.pathsep)]
        inherited["PYTHONPATH"] = os.pathsep.join(folders)
    return _FIXED | inherited


class Channel:
    """Lines of JSON to and from a process that cannot be trusted to read, reply or make sense."""

    def __init__(self, end: socket.socket, meter: Meter, abandoned: threading.Event) -> None:
        self._end, self._meter, self._abandoned = end, meter, abandoned
        self._unsent, self._unread = memoryview(b""), bytearray()
        self._due, self.last_size = 0.0, 0
        end.settimeout(INTERVAL)

    def send(self, requests: list[dict[str, Any]]) -> None:
        """They go out while the next reply is awaited."""
        self._unsent = memoryview(json.dumps(requests).encode() + b"\n")

    def reply(self, seconds: float) -> dict[str, Any]:
        """The next step's reply. Raises `Stopped` if none comes within the limits."""
        self._meter.start_step(seconds)
        self._due = time.monotonic() + INTERVAL
        message = self._message()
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
    """One worker, and the copies that it may leave."""

    def __init__(self, channels: list[Channel], meter: Meter) -> None:
        self.main, *self.copies = channels
        self.meter = meter

    def end_all_but(self, spared: set[int]) -> None:
        for process in limits.processes_of(self.meter.leader, but=spared):
            with suppress(psutil.Error):
                process.kill()
