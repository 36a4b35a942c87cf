"""From many starts to one answer: plain restarts, or a race followed by relocations."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.random import Generator
from scipy.spatial.distance import cdist

from labkit.compute import in_threads, progress
from labkit.kmeans.data import Data
from labkit.kmeans.run import Run

Start = Callable[[int], Run]
"""Makes a new run from a seed."""

LAPS = (0.02, 0.003, 0.0)
"""A run ends a lap of the race when a step changes no more than this share of the rows."""

MARGIN = 4
"""After a lap, a run whose objective trails by more than this many times the share is dropped."""


def plain_restarts(data: Data, start: Start, seeds: Sequence[int]) -> Run:
    """Take every start to its end, and return the best run."""

    def finish(seed: int) -> Run:
        run = start(seed)
        with progress("Steps", run.max_iter) as advance:
            for kind in run.steps():
                advance(kind != "assign")
        return run

    (best,) = _leaders(data, finish, seeds, places=1).values()
    return best


def race(data: Data, start: Start, seeds: Sequence[int], to_beat: float = np.inf) -> list[Run]:
    """Run the starts lap by lap, dropping laggards. Return the winner alone, or none at all.

    A third of the field goes on each time, and more on a small table, where runs are cheap.
    Nobody wins without matching the objective `to_beat`.
    """
    field: list[Any] = list(seeds)
    for share in LAPS:
        places = max(-(-len(field) // 3), data.cheap_runs)
        ranked = _leaders(data, partial(_lap, start, share), field, places)
        bar = min([to_beat, *ranked]) * (1 + MARGIN * share)
        field = [run for objective, run in ranked.items() if objective <= bar]
    return field


def _lap(start: Start, share: float, entrant: Run | int) -> Run:
    """Start or resume a run, and take it to the end of a lap.

    The first lap is Lloyd's and the others are Hartigan's. But in large clusters one row hardly
    shifts a mean, so there Lloyd's quicker steps go on while more than a handful of rows change.
    """
    run = entrant if isinstance(entrant, Run) else start(entrant)
    few, handful = share * len(run.labels), 10
    if not run.moves or run.n_iter == 0:
        steps = [run.lloyd(few)]
    elif run.sizes.mean() < 200:
        steps = [run.hartigan(few)]
    else:
        steps = [run.lloyd(few)] if few >= handful else [run.lloyd(handful), run.hartigan(few)]
    deque(chain(*steps), maxlen=0)
    return run


def _leaders(
    data: Data, work: Callable[[Any], Run], items: Sequence[Any], places: int
) -> dict[float, Run]:
    """Do `work` on each item, and hold only the best runs, by objective. Of equals, the first."""
    best: dict[float, tuple[int, Run]] = {}
    lock = threading.Lock()

    def enter(number: int) -> None:
        run = work(items[number])
        objective = float(f"{run.objective():.12g}")
        with lock:
            if objective not in best or number < best[objective][0]:
                best[objective] = number, run
            if len(best) > places:
                del best[max(best)]

    small = len(data.X) < 2000 and data.X.size < 20_000  # threads would only queue for Python
    in_threads(enter, range(len(items)), "Runs", small=small)
    return {objective: best[objective][1] for objective in sorted(best)}


def relocate(best: Run, rng: Generator) -> Run:
    """Race two relocations at a time against `best`, until they stop paying.

    A run cannot carry a centroid across the data, so with many clusters most runs end with two
    centroids in one true cluster and one between two others. A relocation can mend that.
    """
    most_tries = min(2 * len(best.centroids) - 2, 20)
    most_iterations = 50 * max(2, best.data.cheap_runs)
    tries = iterations = 0  # both count from the last gain of 0.1%
    while tries < most_tries and iterations < most_iterations:
        rises, costs = _merging_costs(best), np.bincount(best.labels, best.costs())
        if rises.min() > 10 * costs.max():  # clusters this far apart are all needed
            break
        runs = [_relocated(best, rises, costs, rng) for _ in range(2)]
        winners = race(best.data, runs.__getitem__, [0, 1], to_beat=costs.sum())
        tries, iterations = tries + 2, iterations + sum(run.n_iter for run in runs)
        if winners:
            best = winners[0]
            if best.objective() < 0.999 * costs.sum():
                tries = iterations = 0
    return best


def _merging_costs(run: Run) -> ndarray:
    """About how much the objective would rise if two clusters were merged, for each pair."""
    metric = "cityblock" if run.data.manhattan else "sqeuclidean"
    rises = cdist(run.centroids, run.centroids, metric) / np.add.outer(1 / run.sizes, 1 / run.sizes)
    np.fill_diagonal(rises, np.inf)
    return rises


def _relocated(run: Run, rises: ndarray, costs: ndarray, rng: Generator) -> Run:
    """Merge two clusters that are cheap to merge, and put the spare centroid in a costly one."""
    luck = rng.lognormal(size=(2, len(costs)))
    pair = list(np.unravel_index((rises * luck[0]).argmin(), rises.shape))
    costly_rows = np.flatnonzero(run.labels == (costs * luck[1]).argmax())
    centroids = run.centroids.copy()
    merged = np.average(centroids[pair], axis=0, weights=run.sizes[pair])
    centroids[pair] = merged, run.data.X[rng.choice(costly_rows)]
    return Run(run.data, centroids, run.moves, run.max_iter)
