"""Solve for one lambda.

Sweeps over all the edges give a lower bound and show which rows are safely fused. Those are
contracted, and the small problem that remains is solved far more exactly to settle the clusters.
"""

from collections.abc import Iterator
from copy import copy
from numbers import Real
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from labkit.convex.dual import Ascent, ascend, begin
from labkit.convex.graph import Graph, components, contract, objective, overlay, pooled

SAFE_LOAD = 0.9  # an edge nearer its limit than this may yet part, so it is not contracted
PATIENCE = 5 * 10**7  # updates of one value of a flow, about a tenth of a second
VALUES_PER_CALL = 10**8  # keeps each compiled call well under a second


class Solution(NamedTuple):
    """Row r has the centroid `centres[labels[groups[r]]]`; nearby lambdas share `groups`."""

    lam: float
    groups: np.ndarray
    labels: np.ndarray
    centres: np.ndarray
    objective: float
    bound: float


class Anchor(NamedTuple):
    """A solution with the flows that certify it, from which others start."""

    solution: Solution
    flows: np.ndarray
    U: np.ndarray


class Solver:
    """Finds solutions on `graph` with a relative duality gap of at most `tol`."""

    def __init__(self, graph: Graph, tol: float) -> None:
        if not (isinstance(tol, Real) and 1e-12 <= tol < 1):
            raise ValueError(f"tol must be a number from 1e-12 to below 1, not {tol!r}.")
        self.graph: Graph = graph
        self.tol: float = float(tol)
        self.stop: Event = Event()
        self.fewest: int = components(graph, np.zeros(len(graph.ends)), 1.0).max() + 1

    def stricter(self) -> "Solver":
        """A solver for a second opinion, which is stopped together with this one."""
        other = copy(self)
        other.tol = min(self.tol, 1e-9)
        return other

    def at_zero(self) -> Anchor:
        """With no penalty each row is its own centroid."""
        points, rows = self.graph.points, np.arange(len(self.graph.points))
        flows = np.zeros((len(self.graph.ends), points.shape[1]))
        return Anchor(Solution(0.0, rows, rows, points, 0.0, 0.0), flows, points)

    def anchor(
        self, lam: float, left: Anchor, right: Anchor, guess: Solution | None = None
    ) -> Anchor:
        """Solve, starting between two anchors. Rows apart in `guess` are not contracted."""
        upper = guess.objective if guess else np.inf
        start = left.flows + position(lam, left, right) * (right.flows - left.flows)
        now = begin(self.graph, start, 0.9)
        share = 1 - 0.7 * self.tol  # the rest of the tolerance is left for the lambdas nearby
        for sweeps in self._rounds(self.graph, 40, 10**6):
            # In a long round, rounding blurs the running bound too much to stop by it.
            now = ascend(self.graph, lam, now, sweeps, share * upper if sweeps < 200 else np.inf)
            groups = components(self.graph, now.loads, SAFE_LOAD)
            groups = overlay(groups, guess.labels[guess.groups]) if guess else groups
            small, flows = contract(self.graph, now.flows, groups)
            if now.bound < share * upper:  # a few sweeps' worth of work may lower `upper`
                glance = min(1 + 3 * len(now.flows) // (len(flows) + 1), 100)
                found, flows = self.settle(small, groups, lam, flows, glance)
                upper = min(upper, found.objective)
            if now.bound >= share * upper:
                found, _ = self.settle(small, groups, lam, flows)
                upper = found.objective
                if now.bound >= (1 - self.tol) * upper:
                    return Anchor(found._replace(bound=now.bound), now.flows, now.U)
        raise RuntimeError(f"The duality gap would not fall to tol={self.tol:g}. Use a larger tol.")

    def settle(
        self, small: Graph, groups: np.ndarray, lam: float, flows: np.ndarray, most: int = 20_000
    ) -> tuple[Solution, np.ndarray]:
        """Solve a contracted problem closely. Its bound holds only if no group should split."""
        now, work = begin(small, flows, 0.25), 0
        for sweeps in self._rounds(small, 20, most):
            now = ascend(small, lam, now, sweeps, np.inf)
            work += sweeps * flows.size
            # Where hundreds of centroids nearly meet, the last digits are slow and decide little.
            gap = max(self.tol * (1e-4 if work < PATIENCE else 1e-2), 1e-13)
            found = _read_off(small, groups, lam, now, self.tol)
            if found.bound >= (1 - gap) * found.objective:
                break
        return found, now.flows

    def _rounds(self, graph: Graph, first: int, most: int) -> Iterator[int]:
        """How many sweeps to make between one look at the gap and the next."""
        done, longest = 0, VALUES_PER_CALL // (1 + len(graph.ends) * graph.points.shape[1])
        while done < most:
            if self.stop.is_set():
                raise InterruptedError
            sweeps = max(1, min(first + done // 3, longest, most - done))
            done += sweeps
            yield sweeps


def relative_gaps(objectives: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The share of each objective that its lower bound leaves unproved."""
    return np.maximum(objectives - bounds, 0) / np.where(objectives > 0, objectives, 1)


def position(lam: Any, left: Anchor, right: Anchor) -> Any:
    """How far `lam` is from `left` (0) towards `right` (1); 0 when they are the same anchor."""
    return (lam - left.solution.lam) / (right.solution.lam - left.solution.lam or np.inf)


def _read_off(small: Graph, groups: np.ndarray, lam: float, now: Ascent, tol: float) -> Solution:
    """Fuse along edges within their limits, give or take an error too small to spoil `tol`."""
    labels = components(small, now.loads, 1 + min(0.1 * tol, 1e-7))
    centres = pooled(now.U, small.sizes, labels)[0]
    value = objective(small, lam, labels, centres)
    return Solution(lam, groups, labels, centres, value, now.bound)
