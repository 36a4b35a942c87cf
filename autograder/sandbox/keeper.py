"""The unconfined parent of one run. It rations forks, and leaves no process or file behind."""

import json
import os
import select
import signal
import socket
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import psutil

from autograder.sandbox import limits, linux, seccomp
from autograder.sandbox.child import Child
from autograder.sandbox.confinement import confine, limit_resources
from autograder.sandbox.meter import members
from autograder.sandbox.shell import Shell


@dataclass
class Setting:
    shell: Shell
    limits: limits.Limits
    readable: list[tuple[str, int]]


def keep(setting: Setting, lifeline: socket.socket, channels: list[socket.socket]) -> None:
    """Start a child, and end it when the lifeline closes, as it also does if the grader dies."""
    linux.adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="labkit-run-", ignore_cleanup_errors=True) as folder:
        ours, theirs = socket.socketpair()
        if (group := os.fork()) == 0:
            lifeline.close()
            ours.close()
            _become_child(setting, Path(folder), theirs, channels)
        try:
            for channel in theirs, *channels:
                channel.close()
            failure, listeners, _, _ = socket.recv_fds(ours, 1000, 1)
            report = {"group": group, "folder": folder, "state": failure.decode()}
            lifeline.sendall(json.dumps(report).encode() + b"\n")
            _watch(lifeline, listeners, _Ration(group, 2 * limits.PROCESSES + len(channels)))
        finally:
            _end(group)


def _become_child(
    setting: Setting, folder: Path, keeper: socket.socket, channels: list[socket.socket]
) -> NoReturn:
    try:
        try:
            os.setpgid(0, 0)
            linux.end_with_parent()
            os.dup2(1, 2)  # the server's log is not for students to write in
            limit_resources(setting.limits.memory_mb)
            listeners = confine(folder, setting.readable) if setting.limits.confined else []
        except OSError as error:
            keeper.sendall(str(error).encode())
            raise
        if listeners:
            socket.send_fds(keeper, [b"ready"], listeners)
        else:
            keeper.sendall(b"ready")
        for descriptor in keeper.detach(), *listeners:
            os.close(descriptor)
        Child(setting.shell, channels[0], channels[1:]).serve(folder)
    finally:
        os._exit(0)


class _Ration:
    """Counts a run's processes and threads, looking at the system only when near the limit."""

    def __init__(self, group: int, most: int) -> None:
        self.group, self.most, self.at_most = group, most, 1

    def has_room(self) -> bool:
        if self.at_most >= self.most:
            self.at_most = 0
            for process in members(self.group):
                with suppress(psutil.Error):
                    self.at_most += process.num_threads()
        self.at_most += 1
        return self.at_most <= self.most


def _watch(lifeline: socket.socket, listeners: list[int], ration: _Ration) -> None:
    waiting = select.poll()
    for descriptor in lifeline.fileno(), *listeners:
        waiting.register(descriptor, select.POLLIN)
    while lifeline.fileno() not in (events := dict(waiting.poll())):
        for listener, happened in events.items():
            if happened & select.POLLIN:
                seccomp.answer_fork(listener, ration.has_room)
            else:
                waiting.unregister(listener)


def _end(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-group, 0)
