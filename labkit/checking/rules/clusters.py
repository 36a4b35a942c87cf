"""Rules for clusterings and trees, where names and routes are free and only the meaning counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.rules.base import Mismatch, Rule, near
from labkit.checking.rules.forms import as_array, counted, shaped_like


def _codes(labels: np.ndarray) -> np.ndarray:
    """Number clusters by first appearance, so that equal partitions get equal numbers."""
    codes = pd.factorize(labels.ravel())[0]
    if (codes < 0).any():
        raise Mismatch("Some rows have no cluster: the result holds missing values.")
    return codes


def _require_count(mine: np.ndarray, theirs: np.ndarray) -> None:
    if mine.max() != theirs.max():
        count = theirs.max() + 1
        raise Mismatch(f"Expected {counted(count, 'cluster')}, but got {mine.max() + 1}.")


@dataclass
class Partition(Rule):
    """The same rows together, whatever the clusters are called. A `noise` label keeps its name."""

    noise: int | None = None

    def require(self, got: Any, expected: Any, data: Any) -> None:
        try:
            mine, theirs = (labels.ravel() for labels in shaped_like(got, expected))
        except Mismatch as mismatch:
            raise Mismatch(f"{mismatch} Return one label for each row.") from None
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
    needs_data = True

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
    """As many different rows of the data as the solution drew, as for a random start.

    A stack of starts must also vary, and use every row: ask for enough that a fair draw would.
    """

    needs_data = True

    def require(self, got: Any, expected: Any, data: Any) -> None:
        if isinstance(got, list) and len({np.shape(start) for start in got}) > 1:
            raise Mismatch(
                "Your starts differ in size. Dropping repeated rows after a draw leaves too few."
            )
        mine, _ = shaped_like(as_array(got), as_array(expected))
        if fault := _start_fault(mine, data):
            raise Mismatch(fault)

    def recognise(self, got: Any, recorded: Any, data: Any) -> None:
        mine, theirs = shaped_like(as_array(got), as_array(recorded))
        if _start_fault(mine, data) != _start_fault(theirs, data):
            raise Mismatch("This start has another fault.")


def _start_fault(drawn: np.ndarray, data: Any) -> str:
    stack = np.array(drawn, ndmin=3)
    starts = {frozenset(map(tuple, start)) for start in stack.tolist()}
    used, rows = frozenset().union(*starts), set(map(tuple, as_array(data).tolist()))
    if not used <= rows:
        return "Every row of a start must be a row of the data."
    if min(map(len, starts)) < stack.shape[1]:
        return "Two rows of one start are the same."
    if len(stack) == 1 or used == rows:
        return ""
    if (stack == stack[0]).all():
        return "All the starts are the same."
    return "Some rows of the data are never drawn."


@dataclass
class Inversion(Rule):
    """A point that joins the two in the data last, yet lower, under centroid linkage."""

    shows_expected = False
    needs_data = True

    def require(self, got: Any, expected: Any, data: Any) -> None:
        pair, nearer, middle = _triangle(got, expected, data)
        if not nearer > pair * (1 + 1e-9):
            raise Mismatch(
                f"Your point is {nearer:.4g} from one of the two, which are {pair:.4g} apart. "
                "It must be further away than that, or they need not merge first."
            )
        if not middle < pair * (1 - 1e-9):
            raise Mismatch(
                f"The first merge is at height {pair:.4g} and the second at {middle:.4g}. "
                "The second must be lower."
            )

    def recognise(self, got: Any, recorded: Any, data: Any) -> None:
        """A mirror image is the same answer."""
        if not np.allclose(_triangle(got, recorded, data), _triangle(recorded, recorded, data)):
            raise Mismatch("This is another triangle.")


def _triangle(got: Any, expected: Any, data: Any) -> tuple[float, float, float]:
    """How far apart the pair is, and how far the point is from the nearer and from their mean."""
    point, pair = shaped_like(got, expected)[0], as_array(data)
    lengths = np.linalg.norm([pair[0] - pair[1], *(pair - point), pair.mean(0) - point], axis=1)
    return lengths[0], lengths[1:3].min(), lengths[3]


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
                raise Mismatch(f"Merge {step}, counting from 0, should join the rows {rows}.")
            if not self._equal(merges[members][0], height):
                raise Mismatch(
                    f"Rows {rows} should join at height {height:.6g}, not {merges[members][0]:.6g}."
                )
            if merges[members][1:] != size:
                raise Mismatch(
                    f"The cluster of rows {rows} has size {size[0]:g}, not {merges[members][1]:g}. "
                    "In the last column, count all the rows of the new cluster."
                )
        if not self._equal(mine[:, 2], theirs[:, 2]):
            raise Mismatch("The merges are right, but not in the order in which they happen.")

    def recognise(self, got: Any, recorded: Any, data: Any) -> None:
        mine, theirs = shaped_like(as_array(got), as_array(recorded))
        if not np.allclose(np.sort(mine[:, :2]), np.sort(theirs[:, :2])):
            self.require(got, recorded, data)
        elif not self._equal(mine[:, 2:], theirs[:, 2:]):
            raise Mismatch("These are other heights or sizes.")

    def _equal(self, mine: Any, theirs: Any) -> bool:
        return bool(near(mine, theirs, self.rtol, 1e-8, self.decimals).all())


def _merges(Z: np.ndarray) -> dict[frozenset[int], list[float]]:
    n = len(Z) + 1
    clusters = {float(row): frozenset([row]) for row in range(n)}
    merges = {}
    for step, (left, right, *rest) in enumerate(Z.tolist()):
        merge = f"The merge in row {step} (counting from 0)"
        if left == right:
            raise Mismatch(
                f"{merge} joins cluster {left:g} to itself. Compare only different clusters."
            )
        for cluster in (cluster for cluster in (left, right) if cluster not in clusters):
            if cluster in range(n + step):
                raise Mismatch(
                    f"{merge} uses cluster {cluster:g}, which an earlier merge has used up. Remove "
                    f"both clusters once they are merged, and number new ones from {n} on."
                )
            raise Mismatch(
                f"{merge} uses cluster {cluster:g}, which does not exist yet. With {n} rows, give "
                f"the first new cluster the number {n}, the next {n + 1}, and so on."
            )
        clusters[n + step] = clusters.pop(left) | clusters.pop(right)
        merges[clusters[n + step]] = rest
    return merges
