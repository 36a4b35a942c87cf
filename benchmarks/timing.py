"""What every benchmark shares: how a call is timed and what a result row holds."""

import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass
class Row:
    work: str
    ours: float  # seconds
    peer: str = ""
    theirs: float | None = None  # seconds
    target: float | None = None  # speed-up over the peer, or a limit in seconds without one
    agrees: bool = True
    note: str = ""


@dataclass
class Options:
    outside: Path | None = None  # a folder holding a3.data.gz
    quick: bool = False  # leave out the largest inputs
    seed: int = 0  # draws the library's tables


def timed(call, budget=1.0):
    """Return the median seconds of `call` and its result.

    Calls repeat for about `budget` seconds. The first only warms up, unless it is very long.
    """
    times = []
    while (sum(times) < budget and len(times) < 50) or (len(times) == 1 and times[0] < 4 * budget):
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return median(times[1:] or times), result
