"""The fork server: a fresh Python that never sees a solution, a hidden case or a submission.

Its arguments are a socket's descriptor, the limits, and the paths to keep closed. Each request on
the socket brings the descriptors of one run, which it hands to a new keeper unread.
"""

import json
import os
import signal
import socket
import sys
import traceback
from pathlib import Path

from autograder.sandbox import linux
from autograder.sandbox.limits import Limits

_MOST_DESCRIPTORS = 253


def serve(control: socket.socket, limits: Limits, private: list[Path]) -> None:
    linux.end_with_parent()  # at once: the imports and the first compilation take a while
    from autograder.sandbox.keeper import Setting, keep
    from autograder.sandbox.preload import kernel_caches, preload
    from autograder.sandbox.readable import readable

    shell = preload()
    setting = Setting(shell, limits, readable(kernel_caches(), private) if limits.confined else [])
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(control, 1, _MOST_DESCRIPTORS)[1]:
        lifeline, *channels = (socket.socket(fileno=number) for number in descriptors)
        if os.fork() == 0:
            try:
                control.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                keep(setting, lifeline, channels)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(0)
        for channel in lifeline, *channels:
            channel.close()


def main() -> None:
    control, limits, *private = sys.argv[1:]
    del sys.argv[1:]
    serve(socket.socket(fileno=int(control)), Limits(**json.loads(limits)), [*map(Path, private)])
