"""Two courtesies of heavy work: a progress bar, and a memory limit."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 2.0
DEFAULT_MEMORY_GB = 4.0


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`. A bar appears only once the work has taken `QUIET_SECONDS`."""
    started, done, bar = time.monotonic(), 0, None

    def advance(steps: int) -> None:
        nonlocal done, bar
        done += steps
        if bar is not None:
            bar.update(steps)
        elif time.monotonic() - started > QUIET_SECONDS:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its monitor is a thread, and a browser has none
            # A notebook paints stderr red, and nbgrader reads it as a failure.
            stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
            bar = tqdm(desc=title, total=total, initial=done, leave=False, file=stream)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def tracked(items: Sequence[Item], title: str) -> Iterator[Item]:
    """Yield the items, with a progress bar if working through them takes long."""
    with progress(title, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


def require_memory(n_bytes: float, job: str, instead: str) -> None:
    """Refuse a job that needs more than LABKIT_MEMORY_GB (4 by default) before it starts."""
    limit = float(os.environ.get("LABKIT_MEMORY_GB", DEFAULT_MEMORY_GB))
    if n_bytes > limit * 1e9:
        raise ValueError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, and the limit is {limit:g} GB. "
            f"{instead} To raise the limit, set the environment variable LABKIT_MEMORY_GB."
        )
