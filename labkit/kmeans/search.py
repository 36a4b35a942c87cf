"""Restarts: run from many starts, and keep the result with the lowest WCSS.

By default, starts that fall far behind are dropped, and then a few of the winner's centroids are
relocated. On a large table, much of the work is done on fewer rows that stand for them all.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy import ndarray
from numpy.random import Generator, default_rng
from scipy.spatial.distance import cdist

from labkit.compute import progress, tracked
from labkit.kmeans.algorithm import lloyd, steps
from labkit.kmeans.rows import Rows, Run, means
from labkit.kmeans.starts import plus_plus

SAMPLE = 2000  # on a table of twice as many rows, the starts take their first steps on a sample
SMALL = 400_000  # below this much work in a step, every close run can afford its moves


@dataclass
class Search:
    """The search for `k` clusters of `rows`. `guess` is one of the functions in `starts`."""

    rows: Rows
    k: int
    guess: Callable[[Rows, int, list[Generator]], ndarray]
    moves: bool
    max_iter: int
    thorough: bool = True
    steps_taken: int = 0

    def restarts(self, seeds: list[int]) -> Run:
        """Take every start to its end, and keep the best."""
        ends = (self.finish(self.rows, run) for run in self.starts(self.rows, seeds))
        return min(ends, key=self.rows.objective)

    def starts(self, rows: Rows, seeds: list[int]) -> Iterator[Run]:
        """A new run for each seed. Several are made at a time if the table is small."""
        step = 1 + 20_000 // len(rows)
        for first in tracked(range(0, len(seeds), step), "Starts"):
            rngs = [default_rng(seed) for seed in seeds[first : first + step]]
            yield from (Run("start", None, guess) for guess in self.guess(rows, self.k, rngs))

    def finish(self, rows: Rows, run: Run) -> Run:
        """Take steps until nothing changes, or `max_iter` is reached."""
        following = steps(rows, run, self.moves)
        with progress("Steps", 0) as advance:
            while run.n_iter < self.max_iter and (step := next(following, None)):
                run = step
                advance(1)
        return run

    def best(self, seeds: list[int]) -> Run:
        """Race the starts against each other, and relocate the winner's centroids."""
        rows, rng, size = self.rows, default_rng(seeds), max(SAMPLE, 40 * self.k)
        if len(rows) < 2 * size:
            field = list(self.starts(rows, seeds))
        else:
            sample = _sample(rows, self.k, size, rng)
            tried = [self.descend(sample, run, 3e-3) for run in self.starts(sample, seeds)]
            leaders = sorted(tried, key=sample.objective)[: 1 + len(tried) // 2]
            field = [Run("start", None, run.centroids) for run in leaders]
        best = field[0]
        for run in tracked(field, "Runs"):
            best = self.challenge(best, run)
        if self.thorough:
            return self.polish(self.relocate(best, rng))
        return self.finish(rows, best) if len(rows) < 300 else best

    def challenge(self, best: Run, run: Run) -> Run:
        """Take `run` on while it may yet beat `best`, and return the better of the two."""
        rows = self.rows
        to_beat = np.inf if best.kind == "start" else rows.objective(best)
        if self.thorough and len(rows) * self.k * (rows.X.shape[1] + 10) < SMALL:
            run = self.descend(rows, run, 0, 1.02 * to_beat, overshoot=0)
            if rows.objective(run) <= 1.02 * to_beat:  # moves can make up that much
                run = self.finish(rows, run)
        else:
            run = self.descend(rows, run, 1e-6 if self.thorough else 3e-4, 0.99999 * to_beat)
        return best if rows.objective(run) >= to_beat * (1 - 1e-11) else run

    def descend(
        self, rows: Rows, run: Run, tol: float, to_beat: float = np.inf, overshoot: float = 0.8
    ) -> Run:
        """Take Lloyd's steps while the WCSS falls by a share `tol`, and may yet reach `to_beat`.

        Assigning rows to centroids that `overshoot` their last move saves nearly half the steps.
        """
        wcss, aim = np.inf, run.centroids
        while run.n_iter < self.max_iter:
            if not (two_steps := list(islice(lloyd(rows, run._replace(centroids=aim)), 2))):
                break
            run, self.steps_taken = two_steps[1], self.steps_taken + (rows is self.rows)
            aim = run.centroids + (run.centroids - aim) * (overshoot if run.n_iter > 1 else 0)
            before, wcss = wcss, rows.objective(run)
            fall, steps_to_come = abs(before - wcss), 10 + run.n_iter / 2
            if fall <= tol * wcss or wcss - steps_to_come * fall > to_beat:
                break
        return run

    def relocate(self, best: Run, rng: Generator) -> Run:
        """Split some costly clusters and merge as many cheap pairs, for as long as that pays.

        Steps seldom carry a centroid across the data. So with many clusters, most runs end with
        two centroids sharing one group, and one stranded between two others.
        """
        rows, allowance = self.rows, 1.5 * self.steps_taken
        tries = self.steps_taken = 0  # both count from the last good gain
        with progress("Relocating", 0) as advance:
            while tries < min(2 * self.k - 2, 20) and self.steps_taken <= allowance:
                costs = np.bincount(best.labels, rows.own_costs(best.labels, best.centroids))
                if self._rises(best.centroids, rows.sizes(best.labels)).min() >= 10 * costs.max():
                    break  # clusters this far apart are all needed
                count = min(int(rng.integers(1, 2 + self.k // 4)), len(rows) - self.k)
                costly = np.argsort(costs * rng.lognormal(0, 0.5, self.k))[-count:]
                extra = rows.X[[rng.choice(np.flatnonzero(best.labels == c)) for c in costly]]
                grown = self.descend(
                    rows, Run("start", None, np.vstack([best.centroids, extra])), 2e-3
                )
                best, tries = self.challenge(best, self._merged(grown, rng)), tries + 1
                if rows.objective(best) < 0.997 * costs.sum():
                    tries = self.steps_taken = 0
                advance(1)
        return best

    def _merged(self, run: Run, rng: Generator) -> Run:
        """A new start, made by merging cheap pairs of the run's clusters until K are left."""
        centroids, sizes = run.centroids.copy(), self.rows.sizes(run.labels)
        while len(sizes) > self.k:
            rises = self._rises(centroids, sizes) * rng.lognormal(0, 0.2, len(sizes))
            a, b = np.unravel_index(rises.argmin(), rises.shape)
            sizes[a] += sizes[b]
            centroids[a] += (centroids[b] - centroids[a]) * sizes[b] / sizes[a]
            centroids, sizes = np.delete(centroids, b, axis=0), np.delete(sizes, b)
        return Run("start", None, centroids)

    def _rises(self, centroids: ndarray, sizes: ndarray) -> ndarray:
        """What merging each pair of clusters would add to the WCSS."""
        rises = cdist(centroids, centroids, self.rows.metric) / np.add.outer(1 / sizes, 1 / sizes)
        np.fill_diagonal(rises, np.inf)
        return rises

    def polish(self, run: Run) -> Run:
        """Finish a run. This late only rows near a border change, so the rest can be pooled."""
        while self.moves and len(self.rows) > 2 * SAMPLE:
            pooled, places, labels = _pool(self.rows, run)
            end = self.finish(pooled, run._replace(labels=labels))
            if end.n_iter == run.n_iter:
                break
            run = end._replace(labels=end.labels[places])
        return self.finish(self.rows, run)


def quick_run(rows: Rows, k: int, seeds: list[int]) -> Run:
    """A fit that is good enough for one trial among many, whose results will be averaged."""
    return Search(rows, k, plus_plus, moves=True, max_iter=10_000, thorough=False).best(seeds)


def _sample(rows: Rows, k: int, size: int, rng: Generator) -> Rows:
    """About `size` rows, weighted to stand for all. Far rows and small groups are not missed."""
    centroids = plus_plus(rows, k, [rng])[0]
    labels = rows.nearest(centroids)
    costs = rows.own_costs(labels, centroids)
    shares = costs / (costs.sum() or 1) + rows.weights / rows.sizes(labels)[labels] / k
    chances = np.minimum(shares * size / 2, 1)
    drawn = np.flatnonzero(rng.random(len(rows)) < chances)
    return type(rows)(rows.X[drawn], rows.weights[drawn] / chances[drawn])


def _pool(rows: Rows, run: Run) -> tuple[Rows, ndarray, ndarray]:
    """Keep the rows nearest a border, and put one heavy row in place of the rest of each cluster.

    Return those rows, where each old row is among them, and their labels.
    """
    falls, rises = rows.falls_and_rises(run)
    margins = np.sqrt(rises) - np.sqrt(falls)
    border = np.argpartition(margins, len(rows) // 8)[: len(rows) // 8]
    places = run.labels.copy()
    places[border] = len(run.centroids) + np.arange(len(border))
    places = (np.bincount(places) > 0).cumsum()[places] - 1
    pooled = Rows(means(rows.X, places, rows.weights, exact=False), rows.sizes(places))
    labels = np.empty(len(pooled), np.intp)
    labels[places] = run.labels
    return pooled, places, labels
