"""Where a container cannot confine: keep students' code from the lab by file permissions alone."""

import os
import pwd
import shutil
import tempfile
from pathlib import Path

from autograder.sandbox import linux

GUEST = "nobody"
_SET_DUMPABLE = 4


def become_guest(root: Path, runtime: Path, needed: list[Path]) -> list[Path]:
    """Close all in `root` but `runtime`, and give up being root for good.

    Returns
    -------
    list of Path
        Copies of the `needed` folders. They are relative to a working folder inside a closed one,
        so this process can read them, and a process that starts elsewhere cannot.
    """
    os.chdir(tempfile.mkdtemp())
    inside = Path("inside")
    os.umask(0o022)
    for folder in needed:
        shutil.copytree(folder, inside / folder.name, symlinks=True)
    for path in {*root.iterdir(), *runtime.parent.iterdir()} - {runtime.parent, runtime}:
        path.chmod(path.stat().st_mode & 0o700)
    home, guest = runtime / "guest", pwd.getpwnam(GUEST)
    home.mkdir(exist_ok=True)
    for path in [home, *home.rglob("*"), inside, *inside.rglob("*")]:
        os.lchown(path, guest.pw_uid, guest.pw_gid)
    os.chdir(inside)
    os.environ |= {"HOME": str(home), "NUMBA_CACHE_DIR": str(home / "numba")}
    os.setgroups([])
    os.setgid(guest.pw_gid)
    os.setuid(guest.pw_uid)
    linux.call("prctl", _SET_DUMPABLE, 0, 0, 0, 0)  # its memory and open files stay its own
    return [Path(folder.name) for folder in needed]
