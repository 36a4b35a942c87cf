"""What a student's code may reach, how each system enforces that, and the proof that it does."""

import ctypes
import mimetypes
import os
import site
import socket
import struct
import subprocess
import sys
import sysconfig
import zoneinfo
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import psutil

from autograder.sandbox import limits, linux
from autograder.sandbox.linux import Access
from labkit.commandline import Refusal
from labkit.paths import DATA, PACKAGE

SANDBOX_EXEC = Path("/usr/bin/sandbox-exec")


class CannotConfine(Refusal):
    def __init__(self, why: str) -> None:
        super().__init__(
            f"This system cannot confine students' code ({why}). You can go on with --unconfined. "
            "Their code still has limits of time and memory, but it can then use the network, and "
            "read and change all that you can, such as the solutions, the gradebook and your own "
            "files. To have it confined, grade on Linux 5.13 or later, on x86-64 or ARM64. WSL 2, "
            "Docker or a virtual machine will do, with Python and the course on Linux's own disk."
        )


def require_confinement() -> None:
    """Refuse at once on a system that has no means to confine."""
    if sys.platform == "win32":
        raise CannotConfine("it is Windows")
    if sys.platform == "darwin":
        if not SANDBOX_EXEC.exists():
            raise CannotConfine("it has no sandbox-exec")
    elif not linux.can_confine():
        raise CannotConfine("it has no Landlock")


# What may be read

_DEVICES = "/dev/zero /dev/random /dev/urandom /etc/localtime"
_LINUX = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /bin /usr/bin /usr/share/fonts
    /etc/ld.so.cache /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
"""
_MACOS = """
    /System/Library /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Fonts /usr/lib
    /usr/share /private/var/db/dyld /private/var/db/timezone
    /opt/homebrew/Cellar /usr/local/Cellar /usr/local/lib /opt/local/lib
"""
_GRADER = Path(__file__).resolve().parent.parent


def file_rules(private: Iterable[Path]) -> dict[Path, Access]:
    """Open Python and its libraries for reading, less the masters and whatever is `private`."""
    system = f"{_DEVICES} {_MACOS if sys.platform == 'darwin' else _LINUX}".split()
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    libraries = [*map(Path, system), *(prefix / "lib" for prefix in prefixes)]
    python = [Path(sys.executable), Path(sys.prefix, "pyvenv.cfg")]
    tables = map(Path, [*zoneinfo.TZPATH, *mimetypes.knownfiles])
    imported = {Path(entry).resolve() for entry in sys.path if entry and Path(entry).is_dir()}
    opened = [*libraries, *python, *tables, *_importable(imported), PACKAGE, DATA]
    # Another Python's packages may include another labkit, with its masters.
    others = {path.resolve() for root in libraries for path in root.glob("python*/*-packages")}
    closed = [
        *private,
        _GRADER,
        *(folder / _GRADER.name for folder in imported),
        *others - imported,
    ]
    return _rules(opened, "read") | _rules(closed, "none") | _rules([os.devnull], "write")


def _rules(paths: Iterable[str | Path], access: Access) -> dict[Path, Access]:
    return {Path(path).resolve(): access for path in paths if os.access(path, os.F_OK)}


def _importable(folders: set[Path]) -> Iterator[Path]:
    """Python's own folders whole. Of others on its path, only packages; of a checkout, nothing."""
    own = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    for folder in folders:
        if folder in {Path(path).resolve() for path in own}:
            yield folder
        elif not (folder / "pyproject.toml").exists():
            yield from (marker.parent for marker in folder.glob("*/__init__.py"))
            yield from (path for end in ("libs", "dist-info") for path in folder.glob(f"*.{end}"))


# macOS

# All is denied that is not allowed here: the network, new processes, and other apps' services.
_PROFILE = """
(version 1)
(deny default)
(allow process-exec)
(allow file-map-executable)
(allow process-info* (target self))
(allow signal (target self))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
"""
_PROFILE_LINES = {
    "none": "(deny file-read* (subpath {}))",
    "list": "(allow file-read* (literal {}))",
    "read": "(allow file-read* (subpath {}))",
    "write": "(allow file-read* file-write* (subpath {}))",
}


def sandbox_exec(rules: dict[Path, Access]) -> list[str]:
    """The words that, put before a command that starts a worker, confine it on macOS.

    Python starts inside the confinement, so it must also be able to read itself and the worker.
    """
    framework = [Path(sys.base_prefix, "Resources"), *Path(sys.base_prefix).glob("Python*")]
    worker = [_GRADER / "__init__.py", _GRADER / "sandbox"]
    rules = rules | _rules([*framework, *worker], "read")
    # Of the lines that match a path, the last decides.
    ordered = sorted(rules.items(), key=lambda rule: len(rule[0].parts))
    searched = [folder for folder in sys.path if folder and Path(folder).resolve() not in rules]
    ordered += _rules(["/", _GRADER, *searched], "list").items()
    lines, command = [_PROFILE], [str(SANDBOX_EXEC)]
    for number, (path, access) in enumerate(ordered):  # as parameters, paths need no quoting
        lines.append(_PROFILE_LINES[access].format(f'(param "PATH{number}")'))
        command += ["-D", f"PATH{number}={path}"]
    return [*command, "-p", "\n".join([*lines, "(allow file-read-metadata)"])]


# Limits that the system itself enforces


def limit_resources(memory_mb: int) -> None:
    """Limit this process. On Windows the grader does that, in `windows_job`."""
    if sys.platform == "win32":
        return
    import resource

    wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: limits.FILE}
    wanted[resource.RLIMIT_NOFILE] = 512
    if sys.platform == "linux":  # on macOS, only the meter watches memory
        wanted[resource.RLIMIT_AS] = limits.memory_of(psutil.Process()) + memory_mb * 2**20
    for kind, most in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        most = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
        resource.setrlimit(kind, (most, most))


_ONE_PROCESS, _MEMORY, _NO_CRASH_DIALOG, _END_ON_CLOSE = 0x8, 0x100, 0x400, 0x2000
_EXTENDED_LIMITS, _SET_QUOTA_AND_END = 9, 0x101


@contextmanager
def windows_job(pid: int, memory_mb: int) -> Iterator[None]:
    """Limit a worker on Windows, and end it with this block or when the grader is killed."""
    if sys.platform != "win32":
        raise NotImplementedError("Only Windows has jobs.")
    kernel, handle = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.c_void_p
    kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = handle
    flags = _ONE_PROCESS | _MEMORY | _NO_CRASH_DIALOG | _END_ON_CLOSE
    memory = limits.memory_of(psutil.Process(pid)) + memory_mb * 2**20
    # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    wanted = struct.pack("2qI2NIN2I6Q4N", 0, 0, flags, 0, 0, 1, *[0] * 9, memory, 0, 0, 0)
    job = handle(kernel.CreateJobObjectW(None, None))
    process = handle(kernel.OpenProcess(_SET_QUOTA_AND_END, False, pid))
    try:
        limited = kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, wanted, len(wanted))
        if not (limited and kernel.AssignProcessToJobObject(job, process)):
            raise ctypes.WinError(ctypes.get_last_error())
        yield
    finally:
        kernel.CloseHandle(process)
        kernel.CloseHandle(job)


def watchdog(leader: int, folder: Path) -> subprocess.Popen[bytes]:
    """On Unix: a shell that ends a worker and deletes its folder as soon as its own input closes.

    That happens at the end of a `with` statement, and also when the grader is killed.
    """
    script = 'read -r line; kill -s KILL -- "-$1"; rm -rf "$2"'
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "watchdog", str(leader), folder],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


# The proof


def find_flaw(secrets: list[str], outside: str, port: int) -> str:
    """In a confined worker: say what is wrong with its confinement, or return "".

    The grader has made the folder `outside`, and listens at `port` on loopback.
    """
    try:
        for name in "numpy", "pandas", "matplotlib", "sklearn", "labkit":
            Path(str(import_module(name).__file__)).read_bytes()
        import_module("sklearn.kernel_ridge")  # which nothing has loaded yet
        DATA.joinpath("iris.csv").read_bytes()
        Path("own").write_bytes(b"")
    except (OSError, ImportError) as error:
        return f"confined code cannot use the libraries or its own folder: {error}"
    for secret in secrets:
        if _succeeds(lambda: Path(secret).open("rb").close()):  # noqa: B023
            return f"confined code can read {secret}"
    if _succeeds(Path(outside, "new").touch):
        return "confined code can write outside its folder"
    if _succeeds(lambda: socket.create_connection(("127.0.0.1", port), timeout=10).close()):
        return "confined code can open a socket"
    return ""


def _succeeds(attempt: Callable[[], object]) -> bool:
    with suppress(OSError):
        attempt()
        return True
    return False
