"""Rules for clusterings and trees, where names and routes are free and only the meaning counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.rules.base import Mismatch, Rule
from labkit.checking.rules.forms import as_array, shaped_like


def _codes(labels: np.ndarray) -> np.ndarray:
    """Number clusters by first appearance, so that equal partitions get equal numbers."""
    codes = pd.factorize(labels.ravel())[0]
    if (codes < 0).any():
        raise Mismatch("Some rows have no cluster: the result holds missing values.")
    return codes


def _require_count(mine: np.ndarray, theirs: np.ndarray) -> None:
    if mine.max() != theirs.max():
        raise Mismatch(f"Expected {theirs.max() + 1} clusters, but got {mine.max() + 1}.")


@dataclass
class Partition(Rule):
    """The same rows together, whatever the clusters are called. A `noise` label keeps its name."""

    noise: int | None = None

    def require(self, got: Any, expected: Any, data: Any) -> None:
        mine, theirs = (labels.ravel() for labels in shaped_like(got, expected))
        if self.noise is not None and np.any((mine == self.noise) != (theirs == self.noise)):
            raise Mismatch(f"Other rows than expected are marked as noise ({self.noise}).")
        mine, theirs = _codes(mine), _codes(theirs)
        _require_count(mine, theirs)
        if np.array_equal(mine, theirs):
            return
        row = int(np.argmax(mine != theirs))
        other = int(np.argmax((mine == mine[row]) != (theirs == theirs[row])))
        should = "be in one cluster" if theirs[row] == theirs[other] else "be in different clusters"
        raise Mismatch(f"Rows {other} and {row} should {should}. (Cluster names do not matter.)")


@dataclass
class KMeansFit(Rule):
    """Labels with the expected number of clusters and a WCSS within `slack` of the solution's.

    Another seed, or scikit-learn, may stop in another local minimum: `slack` leaves room for it.
    """

    slack: float = 0.01

    def require(self, got: Any, expected: Any, data: Any) -> None:
        mine, theirs = map(_codes, shaped_like(got, expected))
        _require_count(mine, theirs)
        ours, best = _wcss(data, mine), _wcss(data, theirs)
        if ours > best * (1 + self.slack) + 1e-12:
            raise Mismatch(
                f"These clusters have a WCSS of {ours:.5g}, and K-means can reach {best:.5g}. "
                "(Cluster names do not matter.)"
            )

    def recognise(self, got: Any, recorded: Any, data: Any) -> None:
        """The same mistake from another seed moves a few rows, and the WCSS hardly at all."""
        mine, theirs = map(_codes, shaped_like(got, recorded))
        _require_count(mine, theirs)
        overlap = np.zeros((mine.max() + 1,) * 2)
        np.add.at(overlap, (mine, theirs), 1)
        shared = min(overlap.max(axis=0).sum(), overlap.max(axis=1).sum()) / len(mine)
        if shared < 0.95 or not np.isclose(_wcss(data, mine), _wcss(data, theirs), rtol=0.03):
            raise Mismatch("These are other clusters.")


def _wcss(data: Any, codes: np.ndarray) -> float:
    X = as_array(data.select_dtypes("number") if isinstance(data, pd.DataFrame) else data)
    clusters = (X[codes == code] for code in range(codes.max() + 1))
    return float(sum(((rows - rows.mean(axis=0)) ** 2).sum() for rows in clusters))


@dataclass
class DistinctRows(Rule):
    """As many different rows of the data as the solution drew, as for a random start."""

    def require(self, got: Any, expected: Any, data: Any) -> None:
        mine, _ = shaped_like(as_array(got), as_array(expected))
        if fault := _start_fault(mine, data):
            raise Mismatch(fault)

    def recognise(self, got: Any, recorded: Any, data: Any) -> None:
        mine, theirs = shaped_like(as_array(got), as_array(recorded))
        if _start_fault(mine, data) != _start_fault(theirs, data):
            raise Mismatch("This start has another fault.")


def _start_fault(start: np.ndarray, data: Any) -> str:
    rows = set(map(tuple, np.atleast_2d(start).tolist()))
    if not rows <= set(map(tuple, as_array(data).tolist())):
        return "Every row of the result must be a row of the data."
    return "Two rows of the result are the same." if len(rows) < len(start) else ""


@dataclass
class Tree(Rule):
    """Linkage matrices that form the same clusters at the same heights. Use data without ties."""

    rtol: float = 1e-6

    def require(self, got: Any, expected: Any, data: Any) -> None:
        mine, theirs = shaped_like(as_array(got), as_array(expected))
        merges = _merges(mine)
        for step, (members, (height, *size)) in enumerate(_merges(theirs).items()):
            rows = str(sorted(members))[:80]
            if members not in merges:
                raise Mismatch(f"Merge {step} should form the cluster of rows {rows}.")
            if not np.isclose(merges[members][0], height, rtol=self.rtol):
                raise Mismatch(
                    f"Rows {rows} should join at height {height:.6g}, not {merges[members][0]:.6g}."
                )
            if merges[members][1:] != size:
                raise Mismatch(f"The size given for the cluster of rows {rows} is wrong.")
        if not np.allclose(mine[:, 2], theirs[:, 2], rtol=self.rtol):
            raise Mismatch("The merges are right, but not in the order in which they happen.")

    def recognise(self, got: Any, recorded: Any, data: Any) -> None:
        mine, theirs = shaped_like(as_array(got), as_array(recorded))
        if not np.allclose(np.sort(mine[:, :2]), np.sort(theirs[:, :2])):
            self.require(got, recorded, data)
        elif not np.allclose(mine[:, 2:], theirs[:, 2:], rtol=self.rtol, equal_nan=True):
            raise Mismatch("These are other heights or sizes.")


def _merges(Z: np.ndarray) -> dict[frozenset[int], list[float]]:
    n = len(Z) + 1
    clusters = {float(row): frozenset([row]) for row in range(n)}
    merges = {}
    for step, (left, right, *rest) in enumerate(Z.tolist()):
        if left == right or left not in clusters or right not in clusters:
            raise Mismatch(
                f"Merge {step} joins clusters {left:g} and {right:g}, which are not two of those "
                f"left. The cluster that merge i forms gets the number {n} + i."
            )
        clusters[n + step] = clusters.pop(left) | clusters.pop(right)
        merges[clusters[n + step]] = rest
    return merges
