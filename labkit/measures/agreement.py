"""How far two clusterings of the same rows agree.

The indices count pairs of rows, so the clusters' names and their number do not matter.
"""

import numpy as np
import pandas as pd

from labkit.compute import require_memory
from labkit.inputs import Labels, as_labels


def jaccard(a: Labels, b: Labels) -> float:
    """Of the pairs of rows that either clustering puts together, the share that both do.

    It is 1 when the two are the same partition. Unrelated clusterings score about
    `jaccard_chance(a, b)`, not 0. Two Series are paired by index.
    """
    both, in_a, in_b, _ = _pair_counts(a, b)
    return _share(both, in_a + in_b - both)


def jaccard_chance(a: Labels, b: Labels) -> float:
    """The Jaccard index of unrelated clusterings with the cluster sizes of `a` and `b`.

    This is the index at the number of shared pairs expected when one clustering is shuffled:
    about 1 / (2K - 1) for K clusters of equal size.
    """
    _, in_a, in_b, pairs = _pair_counts(a, b)
    return _share(in_a * in_b, (in_a + in_b) * pairs - in_a * in_b)


def adjusted_rand(a: Labels, b: Labels) -> float:
    """Agreement on pairs of rows, scaled so that chance is 0 and the same partition is 1."""
    both, in_a, in_b, pairs = _pair_counts(a, b)
    chance = 2 * in_a * in_b
    return _share(2 * both * pairs - chance, (in_a + in_b) * pairs - chance)


def crosstab(a: Labels, b: Labels) -> pd.DataFrame:
    """Count the rows in each cluster of `a` (down the side) and of `b` (along the top)."""
    (a_codes, a_names), (b_codes, b_names) = as_labels(a), as_labels(b, a)
    height, width = len(a_names), len(b_names)
    require_memory(
        8 * height * width,
        f"A cross-table of {height:,} by {width:,} clusters",
        "Check that both hold cluster labels, not ids, or compare them with jaccard().",
    )
    counts = np.bincount(a_codes * width + b_codes, minlength=height * width)
    return pd.DataFrame(
        counts.reshape(height, width),
        index=a_names.rename(getattr(a, "name", None)),
        columns=b_names.rename(getattr(b, "name", None)),
        copy=False,
    )


def _pair_counts(a: Labels, b: Labels) -> tuple[int, int, int, int]:
    """Pairs together in both, in `a`, in `b`, and all pairs: Python integers cannot overflow."""
    (a_codes, a_names), (b_codes, b_names) = as_labels(a), as_labels(b, a)
    n = len(a_codes)
    if n == 0:
        raise ValueError("The labels are empty, so there is nothing to compare.")
    cells = a_codes.astype(np.int64) * len(b_names) + b_codes
    if len(a_names) * len(b_names) <= n:
        shared = np.bincount(cells.astype(np.intp))
    else:  # most cells of the cross-table are empty
        shared = np.unique(cells, return_counts=True)[1]
    groups = shared, np.bincount(a_codes), np.bincount(b_codes)
    both, in_a, in_b = (int(sizes.astype(np.int64) @ (sizes - 1)) // 2 for sizes in groups)
    return both, in_a, in_b, n * (n - 1) // 2


def _share(part: int, whole: int) -> float:
    """`whole` is 0 only when the two partitions cannot differ, as when every row is alone."""
    return part / whole if whole else 1.0
