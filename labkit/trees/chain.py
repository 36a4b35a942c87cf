"""Linkage by a chain of nearest neighbours, with Lance and Williams's updates of the distances.

Step from a cluster to its nearest, and on to that one's nearest, until two are each other's
nearest; merge them and carry on. Only centroid linkage can bring a merged cluster closer than both
its parts were, so for the others these are the usual merges, found in another order.

A row's distances are worked out when the chain first reaches it. The chain stays in one
neighbourhood, so the table holds few lines at a time and they stay in the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from labkit.compute import kernel, progress
from labkit.dissimilarity import (
    Points,
    pair_position,
    require_distances,
    row_count,
    safe_unit,
    sums_from,
    sums_to_distances,
)
from labkit.trees.merges import argmin

METHODS = ("single", "complete", "average", "centroid", "ward")
SINGLE, COMPLETE, AVERAGE, CENTROID, WARD = range(len(METHODS))


class Clusters(NamedTuple):
    """The clusters that remain stand at the front of `rows`, `size`, `line` and each table line."""

    rows: np.ndarray  # one row of each cluster
    size: np.ndarray
    line: np.ndarray  # which line of the table holds the cluster's distances, or -1
    table: np.ndarray
    owner: np.ndarray  # the cluster of each line
    chain: np.ndarray
    counts: np.ndarray  # clusters left, lines in use, links in the chain


def chain_merges(source: Points | np.ndarray, method: int) -> np.ndarray:
    """Find all merges, from points or from condensed distances."""
    if isinstance(source, Points):
        points, given, n = source, np.empty(0), source.columns.shape[1]
    else:
        unit = safe_unit(source.max(initial=0)) if method == WARD else 1.0
        points, given, n = Points(np.empty((0, 0)), 0, unit), source, row_count(source)
    lines = n // 2 + 2  # every merged cluster needs one
    require_distances(lines * n, n)
    table, owner, chain = np.empty((lines, n | 8)), np.zeros(n, np.int64), np.zeros(n, np.int64)
    state = np.arange(n), np.ones(n), np.full(n, -1), table, owner, chain, np.array([n, 0, 0])
    merges, step = np.empty((n - 1, 3)), 10**8 // (points.columns.size + 20 * n) + 1
    with progress("Linkage", n - 1) as advance:
        for batch in np.split(merges, range(step, n - 1, step)):
            _follow_chain(Clusters(*state), points, given, method, batch)
            advance(len(batch))
    if method == WARD:
        merges[:, 2] = np.sqrt(merges[:, 2]) * points.unit
    return merges


@kernel
def _follow_chain(
    clusters: Clusters, points: Points, given: np.ndarray, method: int, merges: np.ndarray
) -> None:
    rows, chain, counts = clusters.rows, clusters.chain, clusters.counts
    for step in range(len(merges)):
        links = max(counts[2], 1)
        while True:
            a, b = chain[links - 1], chain[max(links - 2, 0)]
            from_a = _distances_from(clusters, points, given, method, a, b)
            nearest = argmin(from_a.view(np.int64))
            if from_a[b] == from_a[nearest]:
                break
            chain[links] = nearest
            links += 1
        merges[step, 0], merges[step, 1], merges[step, 2] = rows[a], rows[b], from_a[b]
        _distances_from(clusters, points, given, method, b, a)
        counts[2] = links - 2
        _join(clusters, method, min(a, b), max(a, b))
        _remove(clusters, points.columns, max(a, b))
        if links == 2:
            chain[0] = min(a, b)


@kernel
def _distances_from(
    clusters: Clusters, points: Points, given: np.ndarray, method: int, a: int, needed: int
) -> np.ndarray:
    """Cluster a's line. If the table is full, a lone row other than `needed` gives up its own."""
    rows, size, line, table, owner, _, counts = clusters
    if line[a] < 0:
        if counts[1] == len(table):
            spare = 0
            while size[owner[spare]] > 1 or owner[spare] == needed:
                spare += 1
            _free_line(clusters, owner[spare])
        new = counts[1]
        out = table[new, : counts[0]]
        if len(given):
            for j in range(len(out)):
                out[j] = given[pair_position(rows[a], rows[j], len(rows))]
            for j in range(len(out) if method == WARD else 0):
                out[j] = (out[j] / points.unit) ** 2
        else:
            sums_from(points.columns, a, 0, points.metric, out)
            sums_to_distances(out, points.metric, points.unit)
        for other in range(new):
            out[owner[other]] = table[other, a]
        out[a], line[a], owner[new], counts[1] = np.inf, new, a, new + 1
    return table[line[a], : counts[0]]


@kernel
def _join(clusters: Clusters, method: int, a: int, b: int) -> None:
    """Make a the union of a and b."""
    _, size, line, table, owner, _, counts = clusters
    from_a, from_b = table[line[a], : counts[0]], table[line[b], : counts[0]]
    size_a, size_b, between = size[a], size[b], from_a[b]
    for k in range(len(from_a)):
        near, far = min(from_a[k], from_b[k]), max(from_a[k], from_b[k])
        if method == AVERAGE:
            share = size_a if from_a[k] > from_b[k] else size_b
            from_a[k] = near + (far - near) * (share / (size_a + size_b))
        elif method == WARD:
            total = (size_a + size[k]) * from_a[k] + (size_b + size[k]) * from_b[k]
            from_a[k] = max(near, (total - size[k] * between) / (size_a + size_b + size[k]))
        else:
            from_a[k] = near if method == SINGLE else far
    from_a[a], size[a] = np.inf, size_a + size_b
    for other in range(counts[1]):
        table[other, a] = from_a[owner[other]]


@kernel
def _remove(clusters: Clusters, columns: np.ndarray, b: int) -> None:
    """Put the last cluster in the place of b."""
    rows, size, line, table, owner, chain, counts = clusters
    _free_line(clusters, b)
    last = counts[0] = counts[0] - 1
    rows[b], size[b], line[b] = rows[last], size[last], line[last]
    for c in range(len(columns)):
        columns[c, b] = columns[c, last]
    for other in range(counts[1]):
        table[other, b] = table[other, last]
    if line[b] >= 0:
        owner[line[b]] = b
    for link in range(counts[2]):
        chain[link] = b if chain[link] == last else chain[link]


@kernel
def _free_line(clusters: Clusters, a: int) -> None:
    _, _, line, table, owner, _, counts = clusters
    freed, last = line[a], counts[1] - 1
    for j in range(counts[0] if freed != last else 0):
        table[freed, j] = table[last, j]
    owner[freed], line[owner[last]] = owner[last], freed
    line[a], counts[1] = -1, last
