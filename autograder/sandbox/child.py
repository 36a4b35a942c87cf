"""The confined process: it runs the steps that it is sent and answers each with one message.

At a hidden test's place it leaves a copy of itself waiting. The grader sends the copies their
inputs only when it has all that the student will see, so nothing done with them can come back.
"""

import json
import os
import socket
import sys
import tempfile
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import matplotlib.pyplot as plt
from numba.core import event

from autograder.sandbox import limits
from autograder.sandbox.shell import Shell
from labkit.checking.calling import ask, seed_randomness
from labkit.checking.records import Question

_encode = json.JSONEncoder().encode


class Child(event.Listener):
    def __init__(self, shell: Shell, channel: socket.socket, spares: list[socket.socket]) -> None:
        self.shell, self.channel, self.spares = shell, channel, spares
        self.pid, self.compiling = os.getpid(), 0

    def serve(self, folder: Path) -> None:
        self._move_into(folder)
        event.register("numba:compile", self)
        self._send({})
        for step in chain.from_iterable(iter(self._receive, None)):
            if "code" in step:
                self._send(self.shell.run(step["code"], step["shown"], step["goes_on"]))
            elif "question" in step:
                self._send(self._answer(step["question"]))
            else:
                self._send(self._leave_copy())

    def _move_into(self, folder: Path) -> None:
        os.chdir(folder)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
        sys.path.append("")
        self.shell.user_ns["_dh"] = [folder]
        seed_randomness()

    def _answer(self, question: dict[str, Any]) -> dict[str, Any]:
        self.shell.collect(wanted=False)
        outcomes = ask(self.shell.user_ns, Question(**question))
        plt.close("all")
        if any(outcome.get("error") == "MemoryError" for outcome in outcomes):
            return {"exhausted": True}
        return {"outcomes": outcomes}

    def _leave_copy(self) -> dict[str, Any]:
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
            self._send(self._answer(self._receive()))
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

    def on_start(self, started: Any) -> None:
        self._report_compiling(started, +1)

    def on_end(self, ended: Any) -> None:
        self._report_compiling(ended, -1)

    def _report_compiling(self, change: Any, depth: int) -> None:
        """The time that labkit's kernels take to compile is not the student's."""
        module = str(change.data["dispatcher"].py_func.__module__)
        if module.startswith("labkit.") and os.getpid() == self.pid:
            self.compiling += depth
            self._send({"compiling": self.compiling > 0})
