"""Put every restriction on the process that is about to run a student's code."""

import os
import resource
import sys
from pathlib import Path

import psutil

from autograder.sandbox import landlock, limits, linux, seccomp


def limit_resources(memory_mb: int) -> None:
    wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: limits.FILE}
    wanted[resource.RLIMIT_NOFILE] = 512
    if sys.platform == "linux":  # elsewhere, only the meter watches memory
        wanted[resource.RLIMIT_AS] = psutil.Process().memory_info().vms + memory_mb * 2**20
    for kind, most in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        most = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
        resource.setrlimit(kind, (most, most))


def confine(folder: Path, readable: list[tuple[str, int]]) -> list[int]:
    """Allow writing in `folder` alone. Return the descriptors on which forks ask for leave."""
    level = landlock.version()
    linux.drop_privileges()
    writable = [(str(folder), landlock.WRITE), (os.devnull, landlock.WRITE)]
    landlock.restrict([*readable, *writable], level)
    return seccomp.restrict(deny_signals=level < landlock.SCOPES_SIGNALS)
