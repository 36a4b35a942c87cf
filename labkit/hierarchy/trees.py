"""The linkage matrix: cut one into clusters, or make one from a list of merges."""

from numbers import Real

import numpy as np
import pandas as pd

from labkit.inputs import Table, check_count


def cut(Z: Table, n_clusters: int | None = None, height: float | None = None) -> np.ndarray:
    """Return each row's cluster, numbered from 0 in order of first appearance.

    Parameters
    ----------
    Z : array of shape (n - 1, 4)
        A tree from `linkage`, `divisive` or SciPy.
    n_clusters : int, optional
        Undo the last `n_clusters - 1` merges. This gives exactly that many clusters, whatever ties
        and inversions the tree has.
    height : float, optional
        Keep the merges at or below this height instead. A height that passes through an inversion,
        keeping a merge but not one that it rests on, is refused.
    """
    children, heights = _read_tree(Z)
    n = len(heights) + 1
    if (n_clusters is None) == (height is None):
        raise ValueError("Give either n_clusters or height, as in cut(Z, n_clusters=3).")
    if height is not None:
        kept = _merges_below(children, heights, height)
    elif (k := check_count(n_clusters, "n_clusters")) <= n:
        kept = np.arange(n - k)
    else:
        raise ValueError(f"n_clusters={k} is more than the {n:,} rows of the tree.")
    top = np.arange(2 * n - 1)
    top[children[kept]] = n + kept[:, None]
    for _ in range(n.bit_length()):  # each round doubles how far up the tree `top` points
        top = top[top]
    return pd.factorize(top[:n])[0]


def _read_tree(Z: Table) -> tuple[np.ndarray, np.ndarray]:
    tree = np.asarray(Z)
    if tree.ndim == 2 and tree.shape[1] == 4 and tree.dtype.kind in "iuf":
        children, heights, m = tree[:, :2], tree[:, 2], len(tree)
        each_used_once = np.array_equal(np.sort(children, axis=None), np.arange(2 * m))
        made_earlier = (m + np.arange(m) >= children.T).all()
        if each_used_once and made_earlier and (heights >= 0).all():
            return children.astype(np.intp), heights
    raise ValueError("Z is not a tree. Pass the result of labkit.linkage or labkit.divisive.")


def _merges_below(children: np.ndarray, heights: np.ndarray, height: float) -> np.ndarray:
    if not isinstance(height, Real) or not float(height) >= 0:
        raise ValueError(f"height must be a number of at least 0, not {height!r}.")
    kept = np.flatnonzero(heights <= height)
    beneath = np.append(np.zeros(len(heights) + 1), heights)[children[kept]].max(axis=1)
    if (beneath > height).any():
        worst = beneath.argmax()
        raise ValueError(
            f"A cut at height {height:g} is ambiguous, because of an inversion: the merge at "
            f"{heights[kept[worst]]:g} rests on a higher one, at {beneath[worst]:g}. "
            "Cut by n_clusters instead, or at another height."
        )
    return kept


def as_tree(merges: np.ndarray) -> np.ndarray:
    """The linkage matrix of `merges`, each given as a row from either side and the height."""
    n = len(merges) + 1
    above, sizes, tree = list(range(2 * n - 1)), [1] * n, []

    def top(cluster: int) -> int:
        while above[cluster] != cluster:
            above[cluster] = above[above[cluster]]  # a short cut for next time
            cluster = above[cluster]
        return cluster

    for i, j, height in merges[np.argsort(merges[:, 2], kind="stable")].tolist():
        a, b = sorted([top(int(i)), top(int(j))])
        above[a] = above[b] = len(sizes)
        sizes.append(sizes[a] + sizes[b])
        tree.append((a, b, height, sizes[-1]))
    return np.array(tree, dtype=float)


def require_two_rows(n: int) -> int:
    """Return `n` if a tree can have that many rows."""
    if n < 2:
        raise ValueError("A tree needs at least 2 rows, and X has 1.")
    return n
