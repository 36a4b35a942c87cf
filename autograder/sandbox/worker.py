"""The student's process: it runs the steps that it is sent, and answers each with one message.

It never holds a solution or an expected result. It gets hidden inputs only after the grader has
all that the student will see, so nothing done with them can come back.
"""

import gc
import json
import os
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import matplotlib.pyplot as plt
from threadpoolctl import ThreadpoolController

import labkit
from autograder.sandbox import confinement, limits, linux
from autograder.sandbox.shell import Shell
from labkit.checking.calling import ask, seed_randomness
from labkit.checking.records import Question

_encode = json.JSONEncoder().encode


def load_libraries() -> Shell:
    """Import what every notebook uses, so that no student is charged the time or the memory."""
    # threadpoolctl would look for thread pools in /proc, which is closed. Each has one thread.
    ThreadpoolController.__init__ = lambda self: setattr(self, "lib_controllers", [])
    shell = Shell.start()
    for name in set(labkit.__all__) - {"widgets"}:
        getattr(labkit, name)
    return shell


class Worker:
    """Talks to the grader over `channel`. Each of `spares` is for a copy of this process."""

    def __init__(
        self, shell: Shell, channel: socket.socket, spares: Sequence[socket.socket] = ()
    ) -> None:
        self.shell, self.channel, self.spares = shell, channel, list(spares)
        self.pid = os.getpid()

    def serve(self, folder: Path) -> None:
        self._move_into(folder)
        self._send({})
        for request in chain.from_iterable(iter(self._receive, None)):
            self._send(self._reply_to(**request))

    def _reply_to(self, do: str, **details: Any) -> dict[str, Any]:
        match do:
            case "run":
                return self.shell.run(**details)
            case "ask":
                return self._answer(**details)
            case "copy":
                return self._leave_copy()
            case _:
                return {"flaw": confinement.find_flaw(**details)}

    def _move_into(self, folder: Path) -> None:
        os.chdir(folder)
        tempfile.tempdir = str(folder)
        os.environ |= dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"], str(folder))
        sys.path.append("")
        self.shell.user_ns["_dh"] = [folder]
        seed_randomness()
        gc.freeze()  # collections need not look through the libraries, again and again
        gc.set_threshold(20_000)
        gc.enable()

    def _answer(self, question: dict[str, Any], hidden: bool) -> dict[str, Any]:
        names = self.shell.user_ns
        before = dict(names)
        self.shell.collect(wanted=False)
        outcomes = ask(names, Question(**question), self.shell.ran)
        plt.close("all")
        if hidden:  # later steps get the global variables that they had without this one
            names.clear()
            names.update(before)
        if any(outcome.get("error") == "MemoryError" for outcome in outcomes):
            return {"exhausted": True}
        return {"outcomes": outcomes}

    def _leave_copy(self) -> dict[str, Any]:
        """Fork a copy of the notebook as it is now, which waits for one hidden test."""
        spare = self.spares.pop(0)
        pid = os.fork()
        if pid == 0:
            self._wait_for_question(spare)
        spare.close()
        return {"pid": pid}

    def _wait_for_question(self, spare: socket.socket) -> NoReturn:
        with suppress(BaseException):
            for other in self.channel, *self.spares:
                other.close()
            self.pid, self.channel = os.getpid(), spare
            self._send(self._reply_to(**self._receive()[0]))
        os._exit(0)

    def _receive(self) -> Any:
        with self.channel.makefile("rb") as stream:
            return json.loads(stream.readline())

    def _send(self, message: dict[str, Any]) -> None:
        if os.getpid() != self.pid:  # the student's code has forked, and this is the double
            os._exit(0)
        text = _encode(message)
        if len(text) > limits.REPLY:
            text = _encode({"too_large": True})
        self.channel.sendall(text.encode() + b"\n")


def close_standard_streams() -> None:
    """Leave the student's code nothing to read, and no way to write in the grader's log."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in 0, 1, 2:
        os.dup2(nothing, stream)
    os.close(nothing)


def main() -> None:
    """A fresh worker. Its standard input is its channel or, on Windows, brings it."""
    folder, settings, *private = sys.argv[1:]
    del sys.argv[1:]
    allowed = limits.Limits(**json.loads(settings))
    if sys.platform == "win32":
        print(os.getpid(), flush=True)
        channel = socket.fromshare(sys.stdin.buffer.read())
    else:
        channel = socket.socket(fileno=os.dup(0))
    channel.setblocking(True)
    shell = load_libraries()
    confinement.limit_resources(allowed.memory_mb)
    if allowed.confined and sys.platform == "linux":
        rules = confinement.file_rules(map(Path, private))
        linux.confine([*linux.landlock_rules(rules), (folder, "write")], supervised=False)
    close_standard_streams()
    try:
        Worker(shell, channel).serve(Path(folder))
    finally:
        os._exit(0)
