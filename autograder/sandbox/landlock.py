"""Confine a process's use of files with Linux's Landlock."""

import os
import stat
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress

from autograder.sandbox.linux import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _TRUNCATE = 1, 2, 4, 1 << 14
_DEVICES = 1 << 6 | 1 << 11 | 1 << 15
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_KNOWN = {1: 13, 2: 14, 3: 15, 4: 15}  # by version; later ones know 16

LIST = 8
READ = _EXECUTE | _READ_FILE | LIST
WRITE = 0xFFFF & ~_DEVICES
SCOPES_SIGNALS = 6  # the first version that keeps signals within the confined processes


def version() -> int:
    """The version of Landlock that this system offers, or 0."""
    if sys.platform == "linux":
        with suppress(OSError):
            return call("syscall", _CREATE_RULESET, 0, 0, 1)
    return 0


def restrict(rules: Iterable[tuple[str, int]], level: int) -> None:
    """Leave this process, and all that it starts, only the given rights beneath each path."""
    known = (1 << _RIGHTS_KNOWN.get(level, 16)) - 1
    attributes = struct.pack("QQQ", known, 0, 0b11 if level >= SCOPES_SIGNALS else 0)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in rules:
        with suppress(FileNotFoundError, PermissionError):
            place = os.open(path, os.O_PATH)
            if not stat.S_ISDIR(os.fstat(place).st_mode):
                rights &= _FOR_FILES
            call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & known, place), 0)
            os.close(place)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
