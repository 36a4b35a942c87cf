"""The few calls to the Linux kernel that Python's library lacks."""

import ctypes
import os
import signal
import sys
from typing import Any

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 36, 38
_CAPABILITY_VERSION, _READ_ANY_FILE = 0x20080522, 1 << 2


def call(function: str, *arguments: Any) -> int:
    """Call the C library, and raise OSError if it fails."""
    widened = [ctypes.c_long(item) if isinstance(item, int) else item for item in arguments]
    result = getattr(ctypes.CDLL(None, use_errno=True), function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def end_with_parent() -> None:
    if sys.platform == "linux":
        call("prctl", _SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def adopt_orphans() -> None:
    if sys.platform == "linux":
        call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def drop_privileges() -> None:
    """Give up root's powers for good, bar reading Python from a folder that another user owns."""
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header, held = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    call("capget", header, held)
    kept = held[0] & _READ_ANY_FILE
    call("capset", header, (ctypes.c_uint32 * 6)(kept, kept))
