"""Solve for many lambdas, by splitting their range at one anchor after another."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial

import numpy as np

from labkit.compute import progress
from labkit.convex.graph import contract, overlay
from labkit.convex.problem import lambda_range
from labkit.convex.solver import Anchor, Solution, Solver, position, relative_gaps

GRID_SIZE = 50

Outcome = tuple[list[Solution], list[Callable]]
"""What a step found, and the steps that follow from it, which do not depend on each other."""


def run_steps(solver: Solver, first: Callable[[], Outcome], total: int) -> list[Solution]:
    """Run `first` and all that follows from it on every core. Solutions come sorted by lambda."""
    waiting, threads = [first], 2
    found: list[Solution] = []
    running: set[Future] = set()
    with ThreadPoolExecutor(threads) as pool, progress("Convex clustering", total) as advance:
        try:
            while waiting or running:
                while waiting and len(running) < threads:  # newest first, to hold few anchors
                    running.add(pool.submit(waiting.pop()))
                finished, running = wait(running, 0.5, FIRST_COMPLETED)
                before = min(len(found), total)
                for solutions, steps in (step.result() for step in finished):
                    found += solutions
                    waiting += steps
                advance(min(len(found), total) - before)
        except BaseException:  # only this thread hears Ctrl-C
            solver.stop.set()
            raise
    return sorted(found, key=lambda solution: solution.lam)


def along(solver: Solver, lambdas: np.ndarray) -> list[Solution]:
    """Solve for `lambdas`, which are sorted and distinct."""
    zero, positive = solver.at_zero(), lambdas[lambdas > 0]
    found = run_steps(solver, partial(_fill, solver, positive, [], zero, zero), len(positive))
    return [zero.solution] * (len(lambdas) - len(positive)) + found


def _fill(
    solver: Solver, lambdas: np.ndarray, guesses: list[Solution], left: Anchor, right: Anchor
) -> Outcome:
    """Solve for the lambdas between two anchors, or beyond `left` if it is also `right`."""
    if not len(lambdas):
        return [], []
    guesses = guesses or _guess(solver, lambdas, left, right)
    if guesses:
        bounds = _mixed_bounds(lambdas, left, right)
        gaps = relative_gaps(np.array([guess.objective for guess in guesses]), bounds)
        split = int(gaps.argmax())
        if gaps[split] <= solver.tol:
            return [g._replace(bound=b) for g, b in zip(guesses, bounds, strict=True)], []
        if split and len(guesses[split - 1].centres) > len(guesses[split].centres):
            split -= 1  # flows from just before a fusion also suit the lambdas just after it
    else:
        split = int(np.searchsorted(lambdas[:-1], _midway(lambdas[0], lambdas[-1])))
    middle = solver.anchor(lambdas[split], left, right, guesses[split] if guesses else None)
    if guesses and len(middle.solution.centres) != len(guesses[split].centres):
        guesses = []  # a cluster has split, so the guesses nearby are suspect
    before, after, end = slice(split), slice(split + 1, None), middle if right is left else right
    return [middle.solution], [
        partial(_fill, solver, lambdas[before], guesses[before], left, middle),
        partial(_fill, solver, lambdas[after], guesses[after], middle, end),
    ]


def _mixed_bounds(lambdas: np.ndarray, left: Anchor, right: Anchor) -> np.ndarray:
    """The anchors' flows, mixed in the proportions that give a lambda, keep within its limits."""
    t, bend = position(lambdas, left, right), 0.5 * np.sum((left.U - right.U) ** 2)
    return (1 - t) * left.solution.bound + t * right.solution.bound + t * (1 - t) * bend


def _guess(solver: Solver, lambdas: np.ndarray, left: Anchor, right: Anchor) -> list[Solution]:
    """Solutions that keep together the rows fused at both anchors, if they are cheap to find."""
    groups = overlay(left.solution.groups, right.solution.groups)
    if 4 * groups.max() * min(len(lambdas), 20) >= len(groups):
        return []
    small, flows = contract(solver.graph, left.flows, groups)
    guesses: list[Solution] = []
    for lam in lambdas:
        if not guesses or len(guesses[-1].centres) > solver.fewest:
            found, flows = solver.settle(small, groups, lam, flows)
        guesses.append(found._replace(lam=lam))
    return guesses


def across(solver: Solver) -> list[Solution]:
    """Choose lambdas from all apart to all fused, closest where most changes."""
    first = partial(bracket, solver, partial(_spread, count=GRID_SIZE - 2))
    found = run_steps(solver, first, GRID_SIZE)
    return found[: np.argmin([len(each.centres) for each in found]) + 1]


def bracket(solver: Solver, then: Callable[[Solver, Anchor, Anchor], Outcome]) -> Outcome:
    """Solve at both ends of the range in which clusters form, and `then` work between them."""
    zero, (low, high) = solver.at_zero(), lambda_range(solver.graph)
    left = solver.anchor(low, zero, zero)
    right = solver.anchor(high, left, left)
    return [left.solution, right.solution], [partial(then, solver, left, right)]


def halve(solver: Solver, left: Anchor, right: Anchor) -> Anchor:
    """Solve half way between two anchors, on a logarithmic scale."""
    return solver.anchor(_midway(left.solution.lam, right.solution.lam), left, right)


def _spread(solver: Solver, left: Anchor, right: Anchor, count: int) -> Outcome:
    if count == 0 or right.solution.lam <= 1.001 * left.solution.lam:
        return [], []
    middle = halve(solver, left, right)
    if len(middle.solution.centres) == solver.fewest:  # it takes the place of `right`
        return [middle.solution], [partial(_spread, solver, left, middle, count)]
    before, after = _change(solver, left, middle), _change(solver, middle, right)
    earlier = round((count - 1) * before / (before + after or 1))
    return [middle.solution], [
        partial(_spread, solver, left, middle, earlier),
        partial(_spread, solver, middle, right, count - 1 - earlier),
    ]


def _change(solver: Solver, left: Anchor, right: Anchor) -> float:
    """The share of the path between two anchors, by the clusters lost and the distance moved."""
    points = solver.graph.points
    lost = np.log(len(left.solution.centres) / len(right.solution.centres)) / np.log(len(points))
    return abs(lost) + 0.3 * np.sqrt(np.sum((left.U - right.U) ** 2) / np.sum(points**2))


def _midway(low: float, high: float) -> float:
    return np.sqrt(low) * np.sqrt(high)
