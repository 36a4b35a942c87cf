"""Confine a process on Linux: Landlock guards the files, and a seccomp filter all the rest."""

import ctypes
import errno
import os
import platform
import signal
import stat
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

Access = Literal["none", "list", "read", "write"]
"""What may be done at a path and below it. The rule with the longest path decides."""


def can_confine() -> bool:
    return landlock_version() > 0 and platform.machine() in MACHINES


def confine(rules: Iterable[tuple[str, Access]], supervised: bool) -> int | None:
    """Confine this process, and all that it starts, for good. See `landlock_rules`.

    If it is `supervised`, each new process or thread waits until `answer_fork` is called with the
    file descriptor that is returned. If not, it can start threads but no processes.
    """
    version = landlock_version()
    _drop_privileges()
    _restrict_files(rules, version)
    deny_signals = version < _SCOPES_SIGNALS
    if not supervised:
        _install(_program(deny_signals, _DENY, _ALLOW), 0)
        return None
    try:
        return _install(_program(deny_signals, _ASK_SUPERVISOR, _ASK_SUPERVISOR), _WITH_LISTENER)
    except OSError as error:
        if error.errno != errno.EBUSY:  # Linux allows one supervisor, and a container may be it
            raise
    _install(_program(deny_signals, _ALLOW, _ALLOW), 0)
    return None


# Calls that Python's library lacks

_SET_PDEATHSIG, _SET_DUMPABLE, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 4, 36, 38
_CAPABILITY_VERSION, _READ_ANY_FILE = 0x20080522, 1 << 2


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: Any) -> int:
    """Call the C library, and raise OSError if it fails."""
    widened = [ctypes.c_long(item) if isinstance(item, int) else item for item in arguments]
    result = getattr(_c_library(), function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def end_with_parent() -> None:
    _call("prctl", _SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def adopt_orphans() -> None:
    _call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def hide_memory() -> None:
    """Keep this process's memory and open files from other processes of the same user."""
    _call("prctl", _SET_DUMPABLE, 0, 0, 0, 0)


def _drop_privileges() -> None:
    """Give up root's powers for good, bar reading Python from a folder that another user owns."""
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header, held = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    _call("capget", header, held)
    kept = held[0] & _READ_ANY_FILE
    _call("capset", header, (ctypes.c_uint32 * 6)(kept, kept))


# Landlock

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _LIST, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_DEVICES = 1 << 6 | 1 << 11 | 1 << 15
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS = {"list": _LIST, "read": _EXECUTE | _READ_FILE | _LIST, "write": 0xFFFF & ~_DEVICES}
_RIGHTS_KNOWN = {1: 13, 2: 14, 3: 15, 4: 15}  # by version; later ones know 16
_SCOPES_SIGNALS = 6  # the first version that keeps signals within the confined processes


def landlock_version() -> int:
    """The version of Landlock that this system offers, or 0."""
    if sys.platform == "linux":
        with suppress(OSError):
            return _call("syscall", _CREATE_RULESET, 0, 0, 1)
    return 0


def landlock_rules(rules: dict[Path, Access]) -> list[tuple[str, Access]]:
    """Landlock knows no exceptions, so a folder with a closed part is opened entry by entry."""
    closed = [str(path) for path, access in rules.items() if access == "none"]
    importing = {os.path.realpath(entry) for entry in sys.path}

    def around(path: str) -> Iterator[str]:
        if not any(each.startswith(path + os.sep) for each in closed):
            yield path
            return
        for entry in os.scandir(path):
            if entry.path not in closed and not entry.is_symlink():
                yield from around(entry.path)

    granted: list[tuple[str, Access]] = []
    for path, access in rules.items():
        if access == "read":
            granted += [(part, access) for part in around(str(path))]
            if str(path) in importing:  # Python lists a folder to find a module in it
                granted.append((str(path), "list"))
        elif access != "none":
            granted.append((str(path), access))
    return granted


def _restrict_files(rules: Iterable[tuple[str, Access]], version: int) -> None:
    known = (1 << _RIGHTS_KNOWN.get(version, 16)) - 1
    attributes = struct.pack("QQQ", known, 0, 0b11 if version >= _SCOPES_SIGNALS else 0)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, access in rules:
        with suppress(FileNotFoundError, PermissionError):
            place, rights = os.open(path, os.O_PATH), _RIGHTS[access] & known
            if not stat.S_ISDIR(os.fstat(place).st_mode):
                rights &= _FOR_FILES
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, place), 0)
            os.close(place)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


# Seccomp

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# fmt: off
# Each call's number on x86-64 and on ARM64, which lacks some.
_DENIED = {
    # Sockets of every kind
    "socket": (41, 198), "connect": (42, 203), "bind": (49, 200),
    # A file's mode, owner, times, attributes and length
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "truncate": (76, 45), "fallocate": (285, 47),
    # Other ways to files
    "open_by_handle_at": (304, 265), "inotify_add_watch": (254, 27), "fanotify_init": (300, 262),
    # Leaving the process group by which a run is measured and ended
    "setsid": (112, 157), "setpgid": (109, 154), "unshare": (272, 97), "setns": (308, 268),
    # Other processes
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "setpriority": (141, 140), "ioprio_set": (251, 30), "sched_setaffinity": (203, 122),
    "sched_setparam": (142, 118), "sched_setscheduler": (144, 119), "sched_setattr": (314, 274),
    # Storage that outlasts a run, or that no limit counts
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "mq_open": (240, 180), "mq_unlink": (241, 181), "memfd_create": (319, 279),
    # The kernel itself
    "bpf": (321, 280), "perf_event_open": (298, 241), "userfaultfd": (323, 282),
    "syslog": (103, 116),
}
_SIGNALS = {
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
}
_INSPECTED = {
    "socketpair": (53, 199), "prlimit64": (302, 261), "ioctl": (16, 29), "fcntl": (72, 25),
    "open": (2, None), "openat": (257, 56), "seccomp": (317, 277),
    "clone": (56, 220), "fork": (57, None), "vfork": (58, None),
}
# fmt: on
_FIRST_RECENT = 424  # From here on (io_uring, clone3, openat2...) callers have an older way.

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ASK_SUPERVISOR, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_DENY = _FAIL | errno.EPERM
_ALL, _NEW_THREAD, _NEW_USER_NAMESPACE, _WITH_LISTENER = 0xFFFFFFFF, 0x10000, 0x10000000, 8
_RECEIVE, _SEND = 0xC0502100, 0xC0182101

Instruction = tuple[int, int, int, int]


def _number(name: str) -> int | None:
    return (_DENIED | _SIGNALS | _INSPECTED)[name][list(MACHINES).index(platform.machine())]


def _on(name: str, *body: Instruction) -> list[Instruction]:
    number = _number(name)
    return [] if number is None else [(_LOAD, 0, 0, 0), (_IF_EQUAL, 0, len(body), number), *body]


def _deny_if(name: str, argument: int, mask: int, value: int, equal: bool) -> list[Instruction]:
    """Deny a call if the masked argument is equal, or unequal, to `value`."""
    test = (_IF_EQUAL, int(not equal), int(equal), value)
    load = (_LOAD, 0, 0, 16 + 8 * argument)
    return _on(name, load, (_AND, 0, 0, mask), test, (_RETURN, 0, 0, _DENY))


def _program(deny_signals: bool, new_process: int, new_thread: int) -> list[Instruction]:
    program = [
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 1, 0, MACHINES[platform.machine()]),
        (_RETURN, 0, 0, _DENY),
        (_LOAD, 0, 0, 0),
        (_IF_AT_LEAST, 0, 1, _FIRST_RECENT),
        (_RETURN, 0, 0, _FAIL | errno.ENOSYS),
    ]
    for name in _DENIED | (_SIGNALS if deny_signals else {}):
        program += _on(name, (_RETURN, 0, 0, _DENY))
    program += _deny_if("socketpair", 1, 0xF, 1, equal=False)  # a datagram can go to any address
    program += _deny_if("prlimit64", 0, _ALL, 0, equal=False)  # another process's limits
    program += _deny_if("ioctl", 1, 0xFFFFFF00, 0x5400, equal=False)  # all but a terminal's
    for set_owner in 8, 15:  # has the kernel signal another process
        program += _deny_if("fcntl", 1, _ALL, set_owner, equal=True)
    for name, place in ("open", 1), ("openat", 2):  # old Landlocks let a reader truncate
        for access in os.O_RDONLY, os.O_ACCMODE:
            program += _deny_if(name, place, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | access, True)
    program += _deny_if("clone", 0, _NEW_USER_NAMESPACE, 0, equal=False)
    flags = (_LOAD, 0, 0, 16), (_AND, 0, 0, _NEW_THREAD)
    program += _on("clone", *flags, (_IF_EQUAL, 0, 1, _NEW_THREAD), (_RETURN, 0, 0, new_thread))
    for name in "clone", "fork", "vfork":
        program += _on(name, (_RETURN, 0, 0, new_process))
    return [*program, (_RETURN, 0, 0, _ALLOW)]


def _install(program: list[Instruction], flags: int) -> int:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return _call("syscall", _number("seccomp"), 1, flags, header)


def answer_fork(listener: int, has_room: Callable[[], bool]) -> None:
    """Let one waiting fork or new thread go ahead, or make it fail."""
    request = ctypes.create_string_buffer(80)
    with suppress(FileNotFoundError, InterruptedError):  # the caller has gone
        _call("ioctl", listener, _RECEIVE, request)
        error, go_ahead = (0, 1) if has_room() else (-errno.EAGAIN, 0)
        _call("ioctl", listener, _SEND, request.raw[:8] + struct.pack("qiI", 0, error, go_ahead))
