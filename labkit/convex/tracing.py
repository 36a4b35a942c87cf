"""Follow the path: solve for many lambdas, each starting from those on either side of it."""

from collections.abc import Callable
from copy import copy
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from labkit.convex.algorithm import Progress, Solution, solve, with_momentum
from labkit.convex.graph import Graph, lambda_range, overlay, squares
from labkit.primitives import fastest

GRID_SIZE = 50
FEW_NODES = 150  # a graph of so many nodes is quick to solve closely
PATIENCE = 1.5e7  # numbers to update, about a tenth of a second's worth, on digits beyond `tol`


class Anchor(NamedTuple):
    """A solution with the pulls that prove it, and the groups of rows that are firmly fused."""

    solution: Solution
    pulls: ndarray
    groups: ndarray

    @property
    def lam(self) -> float:
        return self.solution.lam

    @property
    def n_clusters(self) -> int:
        return len(self.solution.centres)


class Tracer:
    """Finds about `count` solutions on `graph`, each with a duality gap of at most `tol`."""

    def __init__(self, graph: Graph, tol: float, count: int, advance: Callable) -> None:
        if not (isinstance(tol, int | float | np.number) and 1e-12 <= tol < 1):
            raise ValueError(f"tol must be a number from 1e-12 to below 1, not {tol!r}.")
        self.graph, self.tol, self.advance = graph, float(tol), advance
        self.fine = max(self.tol**2 / 10, 1e-13)  # a gap that also tells near centroids apart
        self.patience = PATIENCE * max(1, 25 / count) * min(1, 1e-6 / self.tol) ** 0.25
        work = 300.0 * graph.row_differences.size * min(count, GRID_SIZE)
        self.repeat = fastest(with_momentum, work)
        self.fewest = graph.joined_by(graph.weights > 0).max() + 1
        rows = np.arange(len(graph.X))
        self.zero = Anchor(Solution(0.0, rows, graph.X, 0.0, 0.0), 0 * graph.row_differences, rows)

    def anchor(
        self, lam: float, left: Anchor, right: Anchor, guess: Solution | None = None
    ) -> Anchor:
        """Solve on the whole graph to prove the gap, then settle the clusters on a smaller one."""
        graph, share = self.graph, _position(lam, left, right)
        for now in solve(graph, lam, left.pulls + share * (right.pulls - left.pulls), self.repeat):
            self.advance(0)
            best, cheap = _better(guess, now.solution), _work(graph, now) < PATIENCE / 20
            if best.gap <= (self.fine if cheap else 0.7 * self.tol):  # the rest is for `along`
                break
            if now.steps > 10**6:
                raise RuntimeError(
                    f"The duality gap would not fall to tol={self.tol:g}. Use a larger tol."
                )

        def held(load: float) -> ndarray:
            return overlay(graph.joined_by(now.strengths < load * graph.limits(lam)), best.labels)

        groups = firm = held(0.9)
        if best.gap > self.fine:
            # An edge near its limit may yet part, so trust as few as still leave a small graph.
            for load in (0.7, 0.5, 0):
                if groups.max() >= FEW_NODES or (finer := held(load)).max() >= FEW_NODES:
                    break
                groups = finer
            settled, _ = self._settle(*graph.contracted(groups, now.pulls), groups, lam)
            best = _better(best._replace(doubtful=True), settled._replace(floor=best.floor))
        self.advance(1)
        return Anchor(best, now.pulls, firm)

    def _settle(
        self, small: Graph, pulls: ndarray, groups: ndarray, lam: float
    ) -> tuple[Solution, ndarray]:
        """Solve closely, with each of `groups` as one node. The floor holds only if none splits."""
        for now in solve(small, lam, pulls, self.repeat):
            if (found := now.solution).gap <= self.fine or _work(small, now) > self.patience:
                break
        found = found._replace(labels=found.labels[groups], doubtful=found.gap > self.fine)
        return found, now.pulls

    def along(self, lambdas: ndarray) -> list[Solution]:
        """Solve for `lambdas`, which are sorted and distinct."""
        found = [self.zero.solution] if lambdas[0] == 0 else []
        # Lambdas, with any guesses, between two anchors or beyond one that is given twice.
        waiting: list[tuple] = [(lambdas[len(found) :], [], self.zero, self.zero)]
        while waiting:
            lambdas, guesses, left, right = waiting.pop()
            guesses = self._with_floors(guesses or self._guess(lambdas, left, right), left, right)
            if sum(guess.gap <= self.tol for guess in guesses) == len(lambdas):
                self.advance(len(guesses))
                found += guesses
                continue
            k = _next_anchor(lambdas, guesses, left, right)
            middle = self.anchor(lambdas[k], left, right, guesses[k] if guesses else None)
            found.append(middle.solution)
            if guesses and middle.n_clusters != len(guesses[k].centres):
                guesses = []  # a cluster has split, so the guesses nearby are suspect
            before = lambdas[:k], guesses[:k], left, middle
            after = lambdas[k + 1 :], guesses[k + 1 :], middle, middle if right is left else right
            # Taking the shorter side first keeps few anchors in memory.
            sides = (after, before) if 2 * k < len(lambdas) else (before, after)
            waiting += [side for side in sides if len(side[0])]
        return sorted(found, key=lambda each: each.lam)

    def _guess(self, lambdas: ndarray, left: Anchor, right: Anchor) -> list[Solution]:
        """Solutions that keep together the rows fused at both anchors, if that saves much work."""
        groups = overlay(left.groups, right.groups)
        if len(groups) < 200 or 4 * groups.max() * min(len(lambdas), 20) >= len(groups):
            return []
        small, pulls = self.graph.contracted(groups, left.pulls)
        guesses, start = list[Solution](), pulls
        for lam in lambdas:
            if not guesses or len(guesses[-1].centres) > self.fewest:
                found, new = self._settle(small, start, groups, lam)
                pulls, start = new, 2 * new - pulls  # they will change much as they just did
            guesses.append(found._replace(lam=lam))
        return guesses

    def _with_floors(self, guesses: list[Solution], left: Anchor, right: Anchor) -> list[Solution]:
        """The anchors' pulls, mixed to suit a lambda, keep within its limits and prove a floor."""
        t = _position(np.array([guess.lam for guess in guesses]), left, right)
        floors = (1 - t) * left.solution.floor + t * right.solution.floor
        floors += t * (1 - t) * 0.5 * squares(self.graph.moves(right.pulls - left.pulls)).sum()
        return [guess._replace(floor=f) for guess, f in zip(guesses, floors, strict=True)]

    def ends(self) -> tuple[Anchor, Anchor]:
        """Solve at both ends of the range in which clusters form."""
        low, high = lambda_range(self.graph)
        left = self.anchor(low, self.zero, self.zero)
        return left, self.anchor(high, left, left)

    def halve(self, left: Anchor, right: Anchor) -> Anchor:
        """Solve half way between two anchors, on a logarithmic scale."""
        return self.anchor(np.sqrt(left.lam) * np.sqrt(right.lam), left, right)

    def second_opinion(self, anchor: Anchor) -> Anchor:
        """Solve again at the same lambda, with far more patience."""
        other = copy(self)
        other.patience *= 20
        return other.anchor(anchor.lam, anchor, anchor)

    def across(self) -> list[Solution]:
        """Choose lambdas from all apart to all fused, closest where most changes."""
        left, right = self.ends()
        found = [left.solution, *self._spread(left, right, GRID_SIZE - 2), right.solution]
        found = found[: np.argmin([len(each.centres) for each in found]) + 1]
        # Among few clusters a miscount would matter, and the lambdas on either side will serve.
        unsure = [each.doubtful and len(each.centres) < 100 for each in found[1:-1]]
        return list(compress(found, [True, *np.logical_not(unsure), True]))

    def _spread(self, left: Anchor, right: Anchor, count: int) -> list[Solution]:
        if count == 0 or right.lam <= 1.001 * left.lam:
            return []
        middle = self.halve(left, right)
        if middle.n_clusters == self.fewest:  # it takes the place of `right`
            return [*self._spread(left, middle, count), middle.solution]
        before, after = self._change(left, middle), self._change(middle, right)
        earlier = round((count - 1) * before / (before + after or 1))
        later = count - 1 - earlier
        return [
            *self._spread(left, middle, earlier),
            middle.solution,
            *self._spread(middle, right, later),
        ]

    def _change(self, left: Anchor, right: Anchor) -> float:
        """The share of the path between two anchors, by clusters lost and distance moved."""
        X, moved = self.graph.X, self.graph.moves(right.pulls - left.pulls)
        lost = np.log(left.n_clusters / right.n_clusters) / np.log(len(X))
        return abs(lost) + 0.3 * np.sqrt(squares(moved).sum() / squares(X).sum())


def _next_anchor(lambdas: ndarray, guesses: list[Solution], left: Anchor, right: Anchor) -> int:
    """Which of `lambdas` to solve in full, so that the others have the least left to do."""
    if guesses:  # the path bends where the count changes: go just before that, near the worst guess
        worst = np.argmax([guess.gap for guess in guesses])
        bends = np.flatnonzero(np.diff([len(each.centres) for each in [*guesses, right.solution]]))
        return int(min(bends, key=lambda k: abs(k - worst), default=worst))
    if right is left:  # large clusters are slow to form from scratch, so work up to them
        return max(int(lambdas.searchsorted(4 * left.lam, "right")) - 1, 0)
    return len(lambdas) // 2


def _better(old: Solution | None, new: Solution) -> Solution:
    """Whichever has the lower F, give or take rounding, with the new floor."""
    keep = old and old.objective < new.objective * (1 - 1e-14)
    return old._replace(floor=new.floor) if old and keep else new


def _position(lam: float | ndarray, left: Anchor, right: Anchor) -> float | ndarray:
    """How far `lam` is from `left` (0) towards `right` (1); 0 when they are the same anchor."""
    return (lam - left.lam) / (right.lam - left.lam or np.inf)


def _work(graph: Graph, now: Progress) -> int:
    """Numbers updated so far, with an allowance for what any step costs."""
    return now.steps * (graph.row_differences.size + 4000)
