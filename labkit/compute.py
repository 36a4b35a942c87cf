"""How heavy work runs: compiled, spread over threads, with a progress bar and a memory limit.

Kernels release the interpreter lock and ordinary threads run them. Unlike numba's parallel loops,
this survives a fork, and Ctrl-C is heard between two calls.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

QUIET_SECONDS = 2.0
DEFAULT_MEMORY_GB = 4.0

_compiled = partial(numba.njit, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
_ANY_ORDER = {"reassoc", "contract", "nsz"}

kernel: Any = _compiled()
"""Decorator for a hot loop. Its compiled code is kept on disk."""

summing_kernel: Any = _compiled(fastmath=_ANY_ORDER)
"""A `kernel` whose sums may be reordered, so that the processor can add several terms at once."""

inner_kernel: Any = _compiled(fastmath=_ANY_ORDER, forceinline=True)
"""A small `summing_kernel` that is copied into the kernels that call it, to save the call."""

_worker = threading.local()


def thread_count() -> int:
    """Threads free for this work: NUMBA_NUM_THREADS or every core, and 1 inside a worker."""
    cores = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return 1 if getattr(_worker, "busy", False) else cores


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], title: str, *, small: bool = False
) -> list[Result]:
    """Return `[work(item) for item in items]`, computed on all cores unless the work is `small`."""
    threads = 1 if small else min(thread_count(), len(items))
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(max(threads, 1), initializer=_enlist, initargs=(abandoned,))
    results = []
    try:
        with progress(title, len(items)) as advance:
            for result in pool.map(work, items) if threads > 1 else map(work, items):
                results.append(result)
                advance(1)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
    return results


def _enlist(abandoned: threading.Event) -> None:
    _worker.busy, _worker.abandoned = True, abandoned


def stop_if_abandoned() -> None:
    """Call this between the steps of a long item of `in_threads`: only the caller hears Ctrl-C."""
    if getattr(_worker, "busy", False) and _worker.abandoned.is_set():
        raise CancelledError


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`. A bar appears only once the work has taken `QUIET_SECONDS`."""
    started, done, bar = time.monotonic(), 0, None

    def advance(steps: int) -> None:
        nonlocal done, bar
        done += steps
        if bar is not None:
            bar.update(steps)
        elif time.monotonic() - started > QUIET_SECONDS and not getattr(_worker, "busy", False):
            from tqdm import tqdm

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
